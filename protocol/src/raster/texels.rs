//! Supplies the pixels of an image or a mosaic at a level of detail, making coarser levels as they are needed.

use std::sync::Arc;

use super::cache::{Key, Purpose, RasterCache};
use super::work::{DrawError, Work};
use crate::display::{Mosaic, TILE_SIDE, Tile, halve, level_size};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::pixmap::Pixmap;

/// A figure that is made of pixels.
#[derive(Clone, Copy)]
pub(crate) enum Texture<'a> {
    Image(&'a Arc<Image>),
    Mosaic(&'a Mosaic),
}

/// Some pixels of a level, and where in the level the first of them lies.
pub(super) struct Texels {
    pub(super) image: Arc<Image>,
    pub(super) corner: [i32; 2],
}

impl Texture<'_> {
    /// The size of level 0.
    pub(crate) fn size(self) -> [u32; 2] {
        match self {
            Self::Image(image) => image.size(),
            Self::Mosaic(mosaic) => mosaic.size(),
        }
    }

    /// The nearest level to `wanted` that can be made. Levels end where the image, or a tile, is one pixel.
    pub(crate) fn nearest_level(self, wanted: u32) -> u32 {
        match self {
            Self::Image(image) => wanted.min(image.size()[0].max(image.size()[1]).next_power_of_two().ilog2()),
            Self::Mosaic(mosaic) => wanted.clamp(mosaic.level(), mosaic.level() + TILE_SIDE.ilog2()),
        }
    }

    /// A hash of all that the pixels of `area` of a level depend on. That of a mosaic covers only the tiles under the
    /// area, so that it stays the same while other tiles come and go.
    pub(super) fn id_of(self, level: u32, area: ViewRect, work: &mut Work) -> Result<u128, DrawError> {
        let mosaic = match self {
            Self::Image(image) => return Ok(image.id().0),
            Self::Mosaic(mosaic) => mosaic,
        };
        let [width, height] = mosaic.size().map(i64::from);
        let mut key = Key::new(Purpose::Tiles, 0).with(&[width, height, mosaic.level().into()]);
        for (tile, _) in tiles_under(mosaic, level, area) {
            work.charge(Work::EDGE)?;
            key = key.with_id(tile.map_or(0, |tile| tile.id().0));
        }
        Ok(key.id())
    }

    /// Pixels of a level that include `area`, which must lie inside the level and not be empty.
    pub(super) fn texels(
        self,
        level: u32,
        area: ViewRect,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<Texels, DrawError> {
        let mosaic = match self {
            Self::Image(image) => {
                return Ok(Texels { image: reduced(&Tile::Plain(image.clone()), level, cache, work)?, corner: [0; 2] });
            }
            Self::Mosaic(mosaic) => mosaic,
        };
        let mut joined = None;
        for (tile, place) in tiles_under(mosaic, level, area) {
            let Some(tile) = tile else { continue };
            let (image, part) = (reduced(tile, level - mosaic.level(), cache, work)?, place.intersection(area));
            if part == area {
                return Ok(Texels { image, corner: [place.x(), place.y()] });
            }
            let joined = match &mut joined {
                Some(joined) => joined,
                None => joined.insert(Pixmap::new(area.width(), area.height()).map_err(|_| DrawError::Work)?),
            };
            let [from, to] = [place, area].map(|rect| (part.x() - rect.x()) as usize);
            for y in part.y()..part.bottom() {
                let row = &image.pixmap().row((y - place.y()) as u32)[from..][..part.width() as usize];
                joined.row_mut((y - area.y()) as u32)[to..][..row.len()].copy_from_slice(row);
            }
        }
        work.charge(area.area())?;
        let joined =
            joined.map_or_else(|| Pixmap::new(area.width(), area.height()).map_err(|_| DrawError::Work), Ok)?;
        Ok(Texels { image: Arc::new(Image::new(joined)), corner: [area.x(), area.y()] })
    }
}

/// Each place for a tile under `area` of a level, with its tile if that is present.
fn tiles_under(mosaic: &Mosaic, level: u32, area: ViewRect) -> impl Iterator<Item = (Option<&Tile>, ViewRect)> {
    let (side, [width, height]) = (TILE_SIDE >> (level - mosaic.level()), level_size(mosaic.size(), level));
    let span = move |start: i32, end: i32| start as u32 / side..(end as u32).div_ceil(side);
    span(area.y(), area.bottom()).flat_map(move |row| {
        span(area.x(), area.right()).map(move |column| {
            let place = ViewRect::new((column * side) as i32, (row * side) as i32, side, side);
            (mosaic.tile([column, row]), place.intersection(ViewRect::new(0, 0, width, height)))
        })
    })
}

/// The pixels of a tile, halved so many times.
fn reduced(tile: &Tile, halvings: u32, cache: &RasterCache, work: &mut Work) -> Result<Arc<Image>, DrawError> {
    if let (Tile::Plain(image), 0) = (tile, halvings) {
        return Ok(image.clone());
    }
    let raster = cache.get_or(Key::new(Purpose::Level, tile.id().0).with(&[halvings.into()]), &mut || {
        let [width, height] = level_size(tile.size(), halvings).map(u64::from);
        work.charge(Work::SAMPLE * width * height)?;
        let pixmap = match (tile, halvings) {
            (Tile::Packed(packed), 0) => packed.unpack().ok_or(DrawError::Malformed)?,
            _ => halve(reduced(tile, halvings - 1, cache, work)?.pixmap()),
        };
        Ok(Some((Arc::new(Image::new(pixmap)), [0; 2])))
    })?;
    raster.map(|(image, _)| image).ok_or(DrawError::Malformed)
}
