//! Supplies the pixels of an image, a mosaic or a grid at a level of detail, making coarser levels as they are needed.

use std::sync::Arc;

use super::cache::{Key, Purpose, RasterCache};
use super::grid;
use super::work::{DrawError, Work};
use crate::display::{Grid, Mosaic, TILE_SIDE, Tile, halve, level_size};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::limits::MAX_GRID_SIDE;
use crate::pixmap::Pixmap;

/// A figure that is made of pixels.
#[derive(Clone, Copy)]
pub(crate) enum Texture<'a> {
    Image(&'a Arc<Image>),
    Mosaic(&'a Mosaic),
    Grid(&'a Grid),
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
            Self::Grid(grid) => grid.layout().size,
        }
    }

    /// The nearest level to `wanted` that can be made. Levels end where the image, or a tile, is one pixel.
    pub(crate) fn nearest_level(self, wanted: u32) -> u32 {
        match self {
            Self::Image(image) => wanted.min(image.size()[0].max(image.size()[1]).next_power_of_two().ilog2()),
            Self::Mosaic(mosaic) => wanted.clamp(mosaic.level(), mosaic.level() + TILE_SIDE.ilog2()),
            Self::Grid(grid) => wanted.clamp(grid.layout().level, MAX_GRID_SIDE.ilog2()),
        }
    }

    /// A hash of all that the pixels of `area` of a level depend on. That of a mosaic covers only the tiles under the
    /// area, so that it stays the same while other tiles come and go.
    pub(super) fn id_of(self, level: u32, area: ViewRect, work: &mut Work) -> Result<u128, DrawError> {
        let mosaic = match self {
            Self::Image(image) => return Ok(image.id().0),
            Self::Grid(grid) => return grid::id_of(grid, level, area, work),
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
        let mut joined = Joined { area, whole: None, parts: None };
        match self {
            Self::Image(image) => {
                return Ok(Texels { image: reduced(&Tile::Plain(image.clone()), level, cache, work)?, corner: [0; 2] });
            }
            Self::Mosaic(mosaic) => {
                for (tile, place) in tiles_under(mosaic, level, area) {
                    let Some(tile) = tile else { continue };
                    joined.add(reduced(tile, level - mosaic.level(), cache, work)?, place)?;
                }
            }
            Self::Grid(grid) => {
                for (_, place) in squares_under(area, TILE_SIDE, level_size(self.size(), level)) {
                    joined.add(composed(grid, level, place, cache, work)?, place)?;
                }
            }
        }
        joined.finish(work)
    }
}

/// An area of a level, as it is put together from squares.
struct Joined {
    area: ViewRect,
    /// A square that has all of the area.
    whole: Option<Texels>,
    parts: Option<Pixmap>,
}

impl Joined {
    fn take_parts(&mut self) -> Result<Pixmap, DrawError> {
        let blank = || Pixmap::new(self.area.width(), self.area.height()).map_err(|_| DrawError::Work);
        self.parts.take().map_or_else(blank, Ok)
    }

    fn add(&mut self, image: Arc<Image>, place: ViewRect) -> Result<(), DrawError> {
        let (area, part) = (self.area, place.intersection(self.area));
        if part == area {
            self.whole = Some(Texels { image, corner: [place.x(), place.y()] });
            return Ok(());
        }
        let (mut parts, [from, to]) = (self.take_parts()?, [place, area].map(|rect| (part.x() - rect.x()) as usize));
        for y in part.y()..part.bottom() {
            let row = &image.pixmap().row((y - place.y()) as u32)[from..][..part.width() as usize];
            parts.row_mut((y - area.y()) as u32)[to..][..row.len()].copy_from_slice(row);
        }
        self.parts = Some(parts);
        Ok(())
    }

    fn finish(mut self, work: &mut Work) -> Result<Texels, DrawError> {
        if let Some(whole) = self.whole {
            return Ok(whole);
        }
        work.charge(self.area.area())?;
        Ok(Texels { image: Arc::new(Image::new(self.take_parts()?)), corner: [self.area.x(), self.area.y()] })
    }
}

/// The column, the row and the pixels of each square under `area` of an image that is cut into squares of `side`.
fn squares_under(area: ViewRect, side: u32, [width, height]: [u32; 2]) -> impl Iterator<Item = ([u32; 2], ViewRect)> {
    let span = move |start: i32, end: i32| start as u32 / side..(end as u32).div_ceil(side);
    span(area.y(), area.bottom()).flat_map(move |row| {
        span(area.x(), area.right()).map(move |column| {
            let place = ViewRect::new((column * side) as i32, (row * side) as i32, side, side);
            ([column, row], place.intersection(ViewRect::new(0, 0, width, height)))
        })
    })
}

/// Each place for a tile under `area` of a level, with its tile if that is present.
fn tiles_under(mosaic: &Mosaic, level: u32, area: ViewRect) -> impl Iterator<Item = (Option<&Tile>, ViewRect)> {
    squares_under(area, TILE_SIDE >> (level - mosaic.level()), level_size(mosaic.size(), level))
        .map(|(index, place)| (mosaic.tile(index), place))
}

/// A square of a level of a grid.
fn composed(
    grid: &Grid,
    level: u32,
    place: ViewRect,
    cache: &RasterCache,
    work: &mut Work,
) -> Result<Arc<Image>, DrawError> {
    let key = Key::new(Purpose::Composed, grid::id_of(grid, level, place, work)?);
    let raster = cache.get_or(key.with(&[level.into(), place.x().into(), place.y().into()]), &mut || {
        work.charge(place.area())?;
        let reduce =
            |image: &Arc<Image>, halvings, work: &mut Work| reduced(&Tile::Plain(image.clone()), halvings, cache, work);
        Ok(Some((Arc::new(Image::new(grid::compose(grid, level, place, &reduce, work)?)), [0; 2])))
    })?;
    raster.map(|(image, _)| image).ok_or(DrawError::Malformed)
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
