//! A large image as compressed tiles, at its own size and at each half of that.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, OnceLock},
};

use spritecast_protocol::{
    Image, ImageId, PackedImage, Pixel, Pixmap, ViewRect,
    display::{Mosaic, TILE_SIDE, Tile, level_size, mip_level},
};
use spritecast_values::{Error, limits::LOOK_SIDE};
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

use crate::transform::canvas;

/// The most tiles that a view is sent of one image. Past that it gets a coarser level.
const MAX_TILES: usize = 1_024;
/// An image that is turning or growing is sent whole, at the finest level that it is going to need, up to this many
/// tiles. It then costs no bytes while it changes.
const MAX_ANTICIPATED_TILES: usize = 64;

/// The tiles of every level of an image.
#[derive(Debug)]
pub struct Pyramid {
    size: [u32; 2],
    /// The tiles of each level, row by row. The last level is one tile.
    pub(super) levels: Vec<Vec<HashedTile>>,
    /// The level and the number of each tile that is not compressed, the least recently painted first.
    pub(super) plain: VecDeque<[usize; 2]>,
    id: ImageId,
    /// See [`Self::image_hash`]. After painting it is worked out only on demand, since it takes every pixel.
    image_hash: OnceLock<ImageId>,
    memory: usize,
}

/// A tile, and the hash of its pixels, which is the same whether it is compressed or not.
#[derive(Clone, Debug)]
pub(super) struct HashedTile {
    pub hash: ImageId,
    pub tile: Tile,
}

impl HashedTile {
    /// The hash that the pixels have as an [`Image`].
    pub fn hash_of(pixmap: &Pixmap) -> ImageId {
        ImageId(xxh3_128_with_seed(pixmap.bytes(), pixmap.width().into()))
    }

    pub fn packed(pixmap: &Pixmap, hash: ImageId) -> Self {
        Self { hash, tile: Tile::Packed(Arc::new(PackedImage::pack(pixmap))) }
    }

    pub fn plain(image: Image) -> Self {
        Self { hash: image.id(), tile: Tile::Plain(Arc::new(image)) }
    }

    pub fn pixels(&self) -> Cow<'_, Pixmap> {
        match &self.tile {
            Tile::Plain(image) => Cow::Borrowed(image.pixmap()),
            Tile::Packed(packed) => Cow::Owned(packed.unpack().expect("a tile was packed or checked here")),
        }
    }

    pub fn memory(&self) -> usize {
        match &self.tile {
            Tile::Plain(image) => image.memory(),
            Tile::Packed(packed) => size_of::<PackedImage>() + packed.data().len(),
        }
    }
}

/// The part of a large image that a view shows.
pub struct TileQuery<'a> {
    /// Pixels of the picture for each pixel of the image, along its x and its y.
    pub scales: [f64; 2],
    /// If the image is turning or growing, the largest scales that it will reach.
    pub anticipated_scales: Option<[f64; 2]>,
    /// The visible parts, in pixels of the image.
    pub areas: &'a [ViewRect],
}

impl Pyramid {
    /// `levels` has a tile for each of the [`level_places`] of each level. `image_hash` is given if it is known.
    pub(super) fn new(
        size: [u32; 2],
        levels: Vec<Vec<HashedTile>>,
        plain: VecDeque<[usize; 2]>,
        image_hash: Option<ImageId>,
    ) -> Self {
        let hashes: Vec<_> = levels[0].iter().map(|tile| tile.hash.0.to_le_bytes()).collect();
        let id = ImageId(xxh3_128_with_seed(hashes.as_flattened(), u64::from(size[0]) << 32 | u64::from(size[1])));
        let mut counted = foldhash::HashSet::default();
        let distinct = levels.iter().flatten().filter(|tile| {
            counted.insert(match &tile.tile {
                Tile::Plain(image) => Arc::as_ptr(image).addr(),
                Tile::Packed(packed) => Arc::as_ptr(packed).addr(),
            })
        });
        let places: usize = levels.iter().map(Vec::len).sum();
        let memory = places * size_of::<HashedTile>() + distinct.map(HashedTile::memory).sum::<usize>();
        Self { size, levels, plain, id, image_hash: image_hash.map_or_else(OnceLock::new, OnceLock::from), memory }
    }

    /// A hash of the pixels, made from those of the tiles.
    pub(super) fn id(&self) -> ImageId {
        self.id
    }

    /// The hash of the pixels that enters the hash of a world. Up to the size that the first release takes, it is the
    /// one that they would have as one [`Image`].
    pub(super) fn image_hash(&self) -> ImageId {
        *self.image_hash.get_or_init(|| {
            let Some(mut hasher) = image_hasher(self.size) else { return self.id };
            let mut hash_row = |row: &[Pixel]| {
                hasher.update(bytemuck::cast_slice(row));
                Ok(())
            };
            self.for_each_row(&mut hash_row).expect("hashing a row cannot fail");
            ImageId(hasher.digest128())
        })
    }

    /// The width and the height of the image.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(super) fn memory(&self) -> usize {
        self.memory
    }

    pub(crate) fn last_level(&self) -> u32 {
        self.levels.len() as u32 - 1
    }

    /// The pixels of `area` of a level. The area must lie inside the level, and have a size that a picture may have.
    pub(crate) fn read(&self, level: u32, area: ViewRect) -> Pixmap {
        let mut picture = canvas(area.size());
        for (number, place) in places(level_size(self.size, level), area) {
            let pixels = self.levels[level as usize][number as usize].pixels();
            let part = place.intersection(area);
            let [from, to] = [place, area].map(|rect| (part.x() - rect.x()) as usize);
            for y in part.y()..part.bottom() {
                let row = &pixels.row((y - place.y()) as u32)[from..][..part.width() as usize];
                picture.row_mut((y - area.y()) as u32)[to..][..row.len()].copy_from_slice(row);
            }
        }
        picture
    }

    /// Passes each row of the image to `visit`, and holds one row of tiles at a time.
    pub(super) fn for_each_row(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), Error>) -> Result<(), Error> {
        let mut row = Vec::new();
        for tiles in self.levels[0].chunks(self.size[0].div_ceil(TILE_SIDE) as usize) {
            let tiles: Vec<_> = tiles.iter().map(HashedTile::pixels).collect();
            for y in 0..tiles[0].height() {
                row.clear();
                tiles.iter().for_each(|tile| row.extend_from_slice(tile.row(y)));
                visit(&row)?;
            }
        }
        Ok(())
    }

    /// The tiles that a view needs.
    pub fn mosaic(&self, query: &TileQuery<'_>) -> Mosaic {
        let level_for = |scales: [f64; 2]| {
            // A little is added for the rounding of the image's edges to whole pixels of the picture.
            let fixed =
                [0, 1].map(|axis| ((scales[axis] + 0.5 / f64::from(self.size[axis])) * (1_u64 << 32) as f64) as u64);
            let exact = scales.map(|scale| (scale * (1_u64 << 32) as f64) as u64);
            let is_whole = (0..2).all(|axis| (scales[axis] * f64::from(self.size[axis])).fract() == 0.0);
            mip_level(if is_whole { exact } else { fixed }).min(self.last_level())
        };
        let needed = level_for(query.scales);
        let anticipated = query.anticipated_scales.map(|scales| level_for(scales).min(needed));
        let (level, numbers) =
            match anticipated.filter(|&level| self.levels[level as usize].len() <= MAX_ANTICIPATED_TILES) {
                Some(level) => (level, (0..self.levels[level as usize].len() as u32).collect()),
                None => (needed..=self.last_level())
                    .map(|level| (level, self.numbers_under(level, query.areas)))
                    .find(|(_, numbers)| numbers.len() <= MAX_TILES)
                    .expect("the last level is one tile"),
            };
        let tiles =
            numbers.into_iter().map(|number| (number, self.levels[level as usize][number as usize].tile.clone()));
        Mosaic::new(self.size, level, tiles.collect()).expect("a pyramid's tiles fit their places")
    }

    /// The numbers of a level's tiles under some areas of level 0, in order. A filter reads a little past its pixel.
    fn numbers_under(&self, level: u32, areas: &[ViewRect]) -> Vec<u32> {
        const MARGIN: i32 = 4;
        let size @ [width, height] = level_size(self.size, level);
        let mut numbers = Vec::new();
        for area in areas.iter().filter(|area| !area.is_empty()) {
            let [left, top, right, bottom] =
                [area.x(), area.y(), area.right(), area.bottom()].map(|edge| edge >> level);
            let area = ViewRect::from_edges(left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN);
            numbers
                .extend(places(size, area.intersection(ViewRect::new(0, 0, width, height))).map(|(number, _)| number));
        }
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

/// The number and the rectangle of each tile under `area`, which lies inside a level of this size.
pub(super) fn places([width, height]: [u32; 2], area: ViewRect) -> impl Iterator<Item = (u32, ViewRect)> {
    let span = move |start: i32, end: i32| {
        start as u32 / TILE_SIDE..if area.is_empty() { 0 } else { (end as u32).div_ceil(TILE_SIDE) }
    };
    span(area.y(), area.bottom()).flat_map(move |row| {
        span(area.x(), area.right()).map(move |column| {
            let place = ViewRect::new((column * TILE_SIDE) as i32, (row * TILE_SIDE) as i32, TILE_SIDE, TILE_SIDE);
            (row * width.div_ceil(TILE_SIDE) + column, place.intersection(ViewRect::new(0, 0, width, height)))
        })
    })
}

/// The number and the rectangle of every tile of a level.
pub(super) fn level_places(size: [u32; 2], level: u32) -> impl Iterator<Item = (u32, ViewRect)> {
    let size @ [width, height] = level_size(size, level);
    places(size, ViewRect::new(0, 0, width, height))
}

/// The number of levels of an image of this size.
pub(super) fn level_count([width, height]: [u32; 2]) -> u32 {
    width.max(height).div_ceil(TILE_SIDE).next_power_of_two().ilog2() + 1
}

/// What makes [`Pyramid::image_hash`] from the rows, if that of an image of this size is made from them.
pub(super) fn image_hasher([width, height]: [u32; 2]) -> Option<Xxh3> {
    (width.max(height) <= LOOK_SIDE).then(|| Xxh3::with_seed(width.into()))
}
