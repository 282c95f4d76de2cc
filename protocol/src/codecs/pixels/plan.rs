//! The plan of a `pixels` frame: the shapes that a viewer takes from its previous picture or its slots, and where it
//! draws copies of them.

use std::sync::Arc;

use crate::blit_list::{Blit, BlitList};
use crate::damage::{Damage, TILE_SIZE};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::limits::MAX_ITEMS;

/// A copy costs about as many bytes as this many dirty pixels.
const PIXELS_PER_COPY: usize = 8;
/// How many times over the copies of a frame may cover the view.
const MAX_LAYERS: u64 = 64;

/// A small picture that copies can draw: a piece of the previous picture, or an image stored in a slot.
#[derive(Clone)]
pub(super) struct Shape {
    /// What the viewer needs in a slot: the shape's stencil, or the image itself if there is no `source`.
    pub(super) slot_image: Option<Arc<Image>>,
    /// An earlier stencil, of which the new one may be sent as an edit.
    pub(super) predecessor: Option<Arc<Image>>,
    /// The slot of `slot_image`, once it has been assigned one.
    pub(super) slot: Option<u32>,
    /// The part of the item's image that the shape stands for.
    pub(super) crop: ViewRect,
    /// The shape's position in the previous picture, or `None` for a stored image.
    pub(super) source: Option<[i32; 2]>,
    /// The shape's pixels, as the viewer will have them.
    pub(super) image: Arc<Image>,
    /// Whether the shape equals the item's whole image, and would do so from any source at which nothing covers that
    /// image.
    pub(super) is_whole_image: bool,
}

/// The shapes and copies of a frame.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) shapes: Vec<Shape>,
    /// The copies from back to front. The `image` of each is an index into `shapes`.
    pub(super) copies: Vec<Blit>,
    /// The tiles in which the copies may leave pixels to correct, or `None` if that is any dirty tile.
    pub(super) inexact: Option<Damage>,
}

impl Plan {
    /// Whether the copies are cheaper to send than the dirty pixels, and within the limits on a viewer's work.
    pub(super) fn is_worthwhile(&self, list: &BlitList, damage: &Damage) -> bool {
        let overdraw = || self.copies.iter().map(|copy| self.shapes[copy.image as usize].crop.area()).sum::<u64>();
        self.copies.len() * PIXELS_PER_COPY <= damage.count() * (TILE_SIZE * TILE_SIZE) as usize
            && self.copies.len() as u64 <= MAX_ITEMS
            && overdraw() <= MAX_LAYERS * list.view.area()
    }
}
