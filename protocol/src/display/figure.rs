//! Figures, which are what items draw, and the resources that they are made of.

use std::sync::Arc;

use super::FIGURE_UNITS;
use super::drawing::Drawing;
use super::glyph::Glyph;
use super::grid::Grid;
use super::mosaic::{Mosaic, Tile};
use crate::image::{Image, ImageId, PackedImage};

/// What an item draws, in a box whose top-left is 0,0. Cheap to clone.
#[derive(Clone, Debug)]
pub enum Figure {
    /// Pixels.
    Image(Arc<Image>),
    /// Some tiles of a large image.
    Mosaic(Arc<Mosaic>),
    /// Some cells of a tile map.
    Grid(Arc<Grid>),
    /// A text or a shape.
    Drawing(Arc<Drawing>),
}

impl Figure {
    /// The hash of the figure's content.
    #[inline]
    pub fn id(&self) -> u128 {
        match self {
            Self::Image(image) => image.id().0,
            Self::Mosaic(mosaic) => mosaic.id(),
            Self::Grid(grid) => grid.id(),
            Self::Drawing(drawing) => drawing.id(),
        }
    }

    /// The size of the box, in [`FIGURE_UNITS`].
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        match self {
            Self::Image(image) => image.size().map(|side| side * FIGURE_UNITS as u32),
            Self::Mosaic(mosaic) => mosaic.size().map(|side| side * FIGURE_UNITS as u32),
            Self::Grid(grid) => grid.layout().size.map(|side| side * FIGURE_UNITS as u32),
            Self::Drawing(drawing) => drawing.size(),
        }
    }

    /// The size of the box, rounded to whole pixels. An item without a size of its own has this one.
    #[inline]
    pub fn pixel_size(&self) -> [u32; 2] {
        self.size().map(|side| side.saturating_add(FIGURE_UNITS as u32 / 2) / FIGURE_UNITS as u32)
    }

    /// Whether the figure is stretched so that its edges lie between the picture's pixels. That leaves no seam between
    /// neighbouring tiles or panels. Text and lines keep their proportions instead.
    pub(crate) fn snaps_to_pixels(&self) -> bool {
        match self {
            Self::Image(_) | Self::Mosaic(_) | Self::Grid(_) => true,
            Self::Drawing(drawing) => drawing.has_only_boxes(),
        }
    }

    /// The bytes that the figure holds beside its resources.
    pub fn memory(&self) -> usize {
        match self {
            Self::Image(_) => 0,
            Self::Mosaic(mosaic) => size_of::<Mosaic>() + size_of_val(mosaic.tiles()),
            Self::Grid(grid) => grid.memory(),
            Self::Drawing(drawing) => drawing.memory(),
        }
    }
}

/// What a viewer keeps in a slot. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) enum Resource {
    Image(Arc<Image>),
    Packed(Arc<PackedImage>),
    Glyph(Arc<Glyph>),
}

impl Resource {
    #[inline]
    pub(crate) fn id(&self) -> ImageId {
        match self {
            Self::Image(image) => image.id(),
            Self::Packed(packed) => packed.id(),
            Self::Glyph(glyph) => ImageId(glyph.id()),
        }
    }

    /// The bytes that count against the limits on slots.
    pub(crate) fn bytes(&self) -> u64 {
        match self {
            Self::Image(image) => image.bytes(),
            Self::Packed(packed) => packed.data().len() as u64,
            Self::Glyph(glyph) => glyph.memory() as u64,
        }
    }
}

impl From<&Tile> for Resource {
    fn from(tile: &Tile) -> Self {
        match tile {
            Tile::Plain(image) => Self::Image(image.clone()),
            Tile::Packed(packed) => Self::Packed(packed.clone()),
        }
    }
}
