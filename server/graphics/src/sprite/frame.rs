//! The pixels of one frame of a sprite: a plain image, or for a large one a pyramid of tiles.

use std::sync::Arc;

use spritecast_protocol::{Image, ImageId, Pixel, Pixmap, ViewRect, display::TILE_SIDE};
use spritecast_values::{Error, limits::LOOK_SIDE};

use super::pyramid::Pyramid;
use crate::{
    formats::pixels::{Rows, area},
    limits::PLAIN_IMAGE_PIXELS,
    transform::crop,
};

/// One frame's pixels. Cheap to clone.
#[derive(Clone, Debug)]
pub enum FrameImage {
    /// An image that is small enough to keep and to send whole.
    Plain(Arc<Image>),
    /// A large image.
    Tiled(Arc<Pyramid>),
}

impl FrameImage {
    pub(super) fn plain(pixmap: Pixmap) -> Self {
        Self::Plain(Arc::new(Image::new(pixmap)))
    }

    /// Whether a frame of this size is a pyramid.
    pub(super) fn is_large(size: [u32; 2]) -> bool {
        area(size) > PLAIN_IMAGE_PIXELS || size[0].max(size[1]) > LOOK_SIDE
    }

    /// Identifies the pixels, whichever of their tiles are compressed.
    #[inline]
    pub(crate) fn id(&self) -> ImageId {
        match self {
            Self::Plain(image) => image.id(),
            Self::Tiled(pyramid) => pyramid.id(),
        }
    }

    /// The hash of the pixels that enters the hash of a world.
    pub(super) fn image_hash(&self) -> ImageId {
        match self {
            Self::Plain(image) => image.id(),
            Self::Tiled(pyramid) => pyramid.image_hash(),
        }
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        match self {
            Self::Plain(image) => image.size(),
            Self::Tiled(pyramid) => pyramid.size(),
        }
    }

    pub(crate) fn memory(&self) -> usize {
        match self {
            Self::Plain(image) => image.memory(),
            Self::Tiled(pyramid) => pyramid.memory(),
        }
    }

    /// The pixels of `area` of a level. A plain image has only level 0.
    pub fn read(&self, level: u32, area: ViewRect) -> Pixmap {
        match self {
            Self::Plain(image) => crop(image.pixmap(), area),
            Self::Tiled(pyramid) => pyramid.read(level, area),
        }
    }
}

impl Rows for FrameImage {
    fn size(&self) -> [u32; 2] {
        self.size()
    }

    fn reading_cost(&self) -> usize {
        match self {
            Self::Plain(_) => 0,
            Self::Tiled(pyramid) => size_of::<Pixel>() * area([pyramid.size()[0], TILE_SIDE]) as usize,
        }
    }

    fn for_each_row(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), Error>) -> Result<(), Error> {
        match self {
            Self::Plain(image) => image.pixmap().for_each_row(visit),
            Self::Tiled(pyramid) => pyramid.for_each_row(visit),
        }
    }
}
