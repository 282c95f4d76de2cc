//! What a viewer asks to see: an area of the world, which may depend on the world's size, and a scale.

use crate::geometry::WorldRect;
use crate::limits::{DEFAULT_VIEW, MAX_AUTO_SIDE, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE};
use crate::zoom::{Scale, is_picture_size};

/// The part of a world that a viewer wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Area {
    /// The world's top-left corner, at most 1920 by 1080 pixels.
    #[default]
    Corner,
    /// The whole world.
    World,
    /// The whole world if it has at most 4,096 pixels a side, and otherwise its corner.
    Auto,
    /// This rectangle.
    Rect(WorldRect),
}

impl Area {
    /// The area of a viewer that has named none.
    pub fn default_for(scale: Scale) -> Self {
        match scale {
            Scale::Zoom(_) => Self::Corner,
            Scale::Fit(_) => Self::World,
        }
    }

    /// The view that this area means in a world of the given size.
    pub fn resolve(self, [width, height]: [u32; 2]) -> WorldRect {
        match self {
            Self::Rect(rect) => rect,
            Self::World => WorldRect::new(0, 0, width, height),
            Self::Auto if width.max(height) <= MAX_AUTO_SIDE => WorldRect::new(0, 0, width, height),
            Self::Auto | Self::Corner => WorldRect::new(0, 0, width.min(DEFAULT_VIEW[0]), height.min(DEFAULT_VIEW[1])),
        }
    }
}

/// A view that would give too large a picture at its scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the size is past the limit of a view, {MAX_PICTURE_PIXELS} pixels and {MAX_PICTURE_SIDE} a side as drawn; ask for \
     a smaller one, or a lower zoom"
)]
pub struct PictureTooLarge;

/// The size of the picture of `view` at `scale`, if a viewer may ask for it.
pub fn picture_size(view: WorldRect, scale: Scale) -> Result<[u32; 2], PictureTooLarge> {
    let size = scale.camera(view).zoom.picture_size(view.size());
    if is_picture_size(size) { Ok(size) } else { Err(PictureTooLarge) }
}
