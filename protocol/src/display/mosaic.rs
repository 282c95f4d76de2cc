//! The part of a large image that a view needs: some tiles of one level of its pyramid.
//!
//! Level 0 is the image, and each further level is the one before it, halved by [`halve`]. A viewer can therefore make
//! the coarser levels itself, and gets the same pixels as if they had been sent.

use std::sync::Arc;

use super::digest;
use crate::image::{Image, ImageId, PackedImage};
use crate::limits::MAX_MOSAIC_SIDE;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// The side of a tile. Those at the right and the bottom may be smaller.
pub const TILE_SIDE: u32 = 256;

/// One tile. Cheap to clone.
#[derive(Clone, Debug)]
pub enum Tile {
    /// Uncompressed, so that a change to it can be sent as an edit.
    Plain(Arc<Image>),
    /// Compressed.
    Packed(Arc<PackedImage>),
}

impl Tile {
    /// The hash of the tile as it is stored.
    pub fn id(&self) -> ImageId {
        match self {
            Self::Plain(image) => image.id(),
            Self::Packed(packed) => packed.id(),
        }
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        match self {
            Self::Plain(image) => image.size(),
            Self::Packed(packed) => packed.size(),
        }
    }
}

/// Tiles of one level of an image. The image is transparent where a tile is absent.
#[derive(Debug)]
pub struct Mosaic {
    id: u128,
    size: [u32; 2],
    level: u32,
    tiles: Vec<(u32, Tile)>,
}

impl Mosaic {
    /// `size` is that of level 0. Each tile comes with its number, counted row by row in its level. Returns `None` unless
    /// the numbers rise, and each tile has the size of its place.
    pub fn new(size: [u32; 2], level: u32, tiles: Vec<(u32, Tile)>) -> Option<Self> {
        if size.iter().any(|side| !(1..=MAX_MOSAIC_SIDE).contains(side)) || level > MAX_MOSAIC_SIDE.ilog2() {
            return None;
        }
        let [width, height] = level_size(size, level);
        let columns = width.div_ceil(TILE_SIDE);
        let fits = |(number, tile): &(u32, Tile)| {
            let rest = |side: u32, index: u32| side.saturating_sub(index.saturating_mul(TILE_SIDE)).min(TILE_SIDE);
            tile.size() == [rest(width, number % columns), rest(height, number / columns)]
        };
        let is_valid = tiles.is_sorted_by(|a, b| a.0 < b.0) && tiles.iter().all(fits);
        is_valid.then(|| Self { id: digest::id(|words| words.mosaic(size, level, &tiles)), size, level, tiles })
    }

    /// The hash of the content.
    #[inline]
    pub fn id(&self) -> u128 {
        self.id
    }

    /// The size of level 0.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The level of the tiles.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// The tiles and their numbers.
    pub fn tiles(&self) -> &[(u32, Tile)] {
        &self.tiles
    }

    /// The tile in this column and row, if it is present.
    pub(crate) fn tile(&self, [column, row]: [u32; 2]) -> Option<&Tile> {
        let number = row * level_size(self.size, self.level)[0].div_ceil(TILE_SIDE) + column;
        self.tiles.binary_search_by_key(&number, |tile| tile.0).ok().map(|index| &self.tiles[index].1)
    }
}

/// The size of a level of an image.
pub fn level_size(size: [u32; 2], level: u32) -> [u32; 2] {
    size.map(|side| side.div_ceil(1 << level))
}

/// The level that an image is sampled from, when its axes are drawn at these scales, which have 32 fraction bits.
///
/// It is the coarsest that is not enlarged along either axis, unless that would have to shrink more than 16 times along
/// the other.
pub fn mip_level(scales: [u64; 2]) -> u32 {
    let halvings = |scale: u64| ((1 << 32) / scale.max(1)).checked_ilog2().unwrap_or(0);
    halvings(scales[0].max(scales[1])).max(halvings(scales[0].min(scales[1])).saturating_sub(3))
}

/// The next level of an image: each pixel is the mean of four. An odd last column or row counts twice.
pub fn halve(source: &Pixmap) -> Pixmap {
    let [width, height] = level_size([source.width(), source.height()], 1);
    let mut half = Pixmap::new(width, height).expect("half a picture is a picture");
    for y in 0..height {
        let rows = [source.row(2 * y), source.row((2 * y + 1).min(source.height() - 1))];
        for (pixel, (upper, lower)) in half.row_mut(y).iter_mut().zip(rows[0].chunks(2).zip(rows[1].chunks(2))) {
            let last = upper.len() - 1;
            let sum = upper[0].to_lanes() + upper[last].to_lanes() + lower[0].to_lanes() + lower[last].to_lanes();
            *pixel = Pixel::from_lanes((sum + 2 * Pixel::LANE_ONES) >> 2);
        }
    }
    half
}
