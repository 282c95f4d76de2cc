//! The pixels of one frame of a sprite: a plain image, or for a large one a pyramid of tiles.

use std::sync::Arc;

use spritecast_protocol::{Image, ImageId, Pixmap, ViewRect};

use super::pyramid::Pyramid;
use crate::{limits::PLAIN_IMAGE_PIXELS, transform::crop};

/// One frame's pixels. Cheap to clone.
#[derive(Clone, Debug)]
pub enum FrameImage {
    /// An image that is small enough to keep and to send whole.
    Plain(Arc<Image>),
    /// A large image.
    Tiled(Arc<Pyramid>),
}

impl FrameImage {
    pub(super) fn new(image: &Arc<Image>) -> Self {
        match image.pixmap().bounds().area() > PLAIN_IMAGE_PIXELS {
            true => Self::Tiled(Arc::new(Pyramid::new(image.pixmap(), image.id()))),
            false => Self::Plain(image.clone()),
        }
    }

    /// The hash of the pixels, which does not depend on how they are stored.
    #[inline]
    pub(crate) fn id(&self) -> ImageId {
        match self {
            Self::Plain(image) => image.id(),
            Self::Tiled(pyramid) => pyramid.id(),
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
    pub(crate) fn read(&self, level: u32, area: ViewRect) -> Pixmap {
        match self {
            Self::Plain(image) => crop(image.pixmap(), area),
            Self::Tiled(pyramid) => pyramid.read(level, area),
        }
    }
}
