//! Outlines: images with their opaque pixels blanked, which leaves a mask and a soft edge.

use std::sync::Arc;

use foldhash::HashMap;

use super::shape::BLANK;
use crate::{Image, ImageId};

/// An outline that no frame used for this long is made again if it is needed.
const KEPT_FRAMES: u64 = 120;
const MAX_KEPT_BYTES: u64 = 48 << 20;

struct Kept {
    outline: Arc<Image>,
    used: u64,
}

/// The outlines of recent frames.
#[derive(Default)]
pub(super) struct Outlines {
    frame: u64,
    by_image: HashMap<ImageId, Kept>,
    /// The last outline of each large item, so that after a stroke of paint the next travels as an edit of it.
    by_key: HashMap<u64, Kept>,
}

impl Outlines {
    pub(super) fn memory(&self) -> usize {
        self.by_image.values().chain(self.by_key.values()).map(|kept| kept.outline.bytes() as usize).sum()
    }

    pub(super) fn start_frame(&mut self) {
        self.frame += 1;
        let is_full = self.memory() as u64 > MAX_KEPT_BYTES;
        let oldest = self.frame.saturating_sub(if is_full { 1 } else { KEPT_FRAMES });
        self.by_image.retain(|_, kept| kept.used >= oldest);
        self.by_key.retain(|_, kept| !is_full || kept.used >= oldest);
    }

    pub(super) fn of(&mut self, image: &Image) -> Arc<Image> {
        let kept = self.by_image.entry(image.id()).or_insert_with(|| {
            let mut outline = image.pixmap().clone();
            outline.pixels_mut().iter_mut().for_each(|pixel| *pixel = if pixel.is_opaque() { BLANK } else { *pixel });
            Kept { outline: Arc::new(Image::new(outline)), used: 0 }
        });
        kept.used = self.frame;
        kept.outline.clone()
    }

    pub(super) fn knows(&self, key: u64) -> bool {
        self.by_key.contains_key(&key)
    }

    /// Notes an item's outline, and gives the one that it had before.
    pub(super) fn replace(&mut self, key: u64, outline: &Arc<Image>) -> Option<Arc<Image>> {
        let old = self.by_key.insert(key, Kept { outline: outline.clone(), used: self.frame })?.outline;
        if old.id() != outline.id() {
            self.by_image.retain(|_, kept| !Arc::ptr_eq(&kept.outline, &old));
        }
        Some(old)
    }
}
