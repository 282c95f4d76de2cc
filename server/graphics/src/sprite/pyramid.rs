//! A large image as compressed tiles, at its own size and at each half of that.

use std::sync::Arc;

use spritecast_protocol::{
    ImageId, PackedImage, Pixmap, ViewRect,
    display::{Mosaic, TILE_SIDE, Tile, halve, level_size, mip_level},
};

use crate::transform::{canvas, crop};

/// The most tiles that a view is sent of one image. Past that it gets a coarser level.
const MAX_TILES: usize = 1_024;
/// An image that is turning or growing is sent whole, at the finest level that it is going to need, up to this many
/// tiles. It then costs no bytes while it changes.
const MAX_ANTICIPATED_TILES: usize = 64;

/// The tiles of every level of an image.
#[derive(Debug)]
pub struct Pyramid {
    id: ImageId,
    size: [u32; 2],
    /// The tiles of each level, row by row. The last level is one tile.
    levels: Vec<Vec<Tile>>,
    memory: usize,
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
    /// `id` is the hash that the pixels would have as one image.
    pub(super) fn new(pixmap: &Pixmap, id: ImageId) -> Self {
        let (mut levels, mut reduced) = (Vec::<Vec<Tile>>::new(), None);
        loop {
            let level = reduced.as_ref().unwrap_or(pixmap);
            let pack = |(_, place)| Tile::Packed(Arc::new(PackedImage::pack(&crop(level, place))));
            levels.push(places([level.width(), level.height()], level.bounds()).map(pack).collect());
            if level.width().max(level.height()) <= TILE_SIDE {
                return Self { id, size: [pixmap.width(), pixmap.height()], memory: tile_bytes(&levels), levels };
            }
            reduced = Some(halve(level));
        }
    }

    pub(super) fn id(&self) -> ImageId {
        self.id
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
            let unpacked;
            let pixels = match &self.levels[level as usize][number as usize] {
                Tile::Plain(image) => image.pixmap(),
                Tile::Packed(packed) => {
                    unpacked = packed.unpack().expect("a tile that was packed here unpacks");
                    &unpacked
                }
            };
            let part = place.intersection(area);
            let [from, to] = [place, area].map(|rect| (part.x() - rect.x()) as usize);
            for y in part.y()..part.bottom() {
                let row = &pixels.row((y - place.y()) as u32)[from..][..part.width() as usize];
                picture.row_mut((y - area.y()) as u32)[to..][..row.len()].copy_from_slice(row);
            }
        }
        picture
    }

    /// The tiles that a view needs.
    pub fn mosaic(&self, query: &TileQuery<'_>) -> Mosaic {
        let level_for = |scales: [f64; 2]| {
            // A little is added for the rounding of the image's edges to whole pixels of the picture.
            let fixed = [0, 1].map(|axis| ((scales[axis] + 0.5 / f64::from(self.size[axis])) * 2_f64.powi(32)) as u64);
            let exact = scales.map(|scale| (scale * 2_f64.powi(32)) as u64);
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
        let tiles = numbers.into_iter().map(|number| (number, self.levels[level as usize][number as usize].clone()));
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
fn places([width, height]: [u32; 2], area: ViewRect) -> impl Iterator<Item = (u32, ViewRect)> {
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

fn tile_bytes(levels: &[Vec<Tile>]) -> usize {
    let bytes = |tile: &Tile| match tile {
        Tile::Plain(image) => image.memory(),
        Tile::Packed(packed) => size_of::<PackedImage>() + packed.data().len(),
    };
    levels.iter().flatten().map(|tile| size_of::<Tile>() + bytes(tile)).sum()
}
