//! Makes and caches stencils.
//!
//! A stencil is an image whose opaque pixels are blanked. It tells a viewer which pixels of a sprite to copy from the
//! previous picture, and supplies the translucent ones, which that picture has blended with what lay behind them.

use std::sync::Arc;

use foldhash::HashMap;

use super::shape::BLANK;
use crate::image::{Image, ImageId};

/// A stencil that no frame has used for this many frames is dropped.
const MAX_UNUSED_FRAMES: u64 = 120;
/// Beyond this many bytes, only the stencils of the previous frame are kept.
const MAX_BYTES: u64 = 48 << 20;

struct Entry {
    stencil: Arc<Image>,
    last_used: u64,
}

/// The stencils that recent frames have used.
#[derive(Default)]
pub(super) struct StencilCache {
    frame: u64,
    by_image: HashMap<ImageId, Entry>,
    /// The last stencil of each large item, by the item's key, so that after a stroke of paint the next can be sent as
    /// an edit.
    by_key: HashMap<u64, Entry>,
}

impl StencilCache {
    pub(super) fn memory(&self) -> usize {
        self.by_image.values().chain(self.by_key.values()).map(|entry| entry.stencil.bytes() as usize).sum()
    }

    pub(super) fn start_frame(&mut self) {
        self.frame += 1;
        let is_full = self.memory() as u64 > MAX_BYTES;
        let oldest = self.frame.saturating_sub(if is_full { 1 } else { MAX_UNUSED_FRAMES });
        self.by_image.retain(|_, entry| entry.last_used >= oldest);
        self.by_key.retain(|_, entry| !is_full || entry.last_used >= oldest);
    }

    /// Returns the stencil of `image`, and makes it if necessary.
    pub(super) fn get(&mut self, image: &Image) -> Arc<Image> {
        let entry = self.by_image.entry(image.id()).or_insert_with(|| {
            let mut stencil = image.pixmap().clone();
            stencil.pixels_mut().iter_mut().for_each(|pixel| *pixel = if pixel.is_opaque() { BLANK } else { *pixel });
            Entry { stencil: Arc::new(Image::new(stencil)), last_used: 0 }
        });
        entry.last_used = self.frame;
        entry.stencil.clone()
    }

    /// Whether the item with this key has had a stencil.
    pub(super) fn has_item(&self, key: u64) -> bool {
        self.by_key.contains_key(&key)
    }

    /// Records an item's stencil, and returns the one that it had before.
    pub(super) fn replace(&mut self, key: u64, stencil: &Arc<Image>) -> Option<Arc<Image>> {
        let old = self.by_key.insert(key, Entry { stencil: stencil.clone(), last_used: self.frame })?.stencil;
        if old.id() != stencil.id() {
            self.by_image.retain(|_, entry| !Arc::ptr_eq(&entry.stencil, &old));
        }
        Some(old)
    }
}
