//! Makes the bitmap for a look in a pose, and shares it among all the objects that ask for the same.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use spritecast_values::{Error, Name};

use super::{
    Bitmap,
    key::{BitmapSource, Key},
    memory::Budget,
    recent::RecentBitmaps,
};
use crate::{
    formats::font::Font,
    limits::{CACHED_ROTATED_BYTES, CACHED_UPRIGHT_BYTES},
    look::Pose,
    text::TextLayouter,
    transform::rotation::Rotation,
    vector::shape::shape_image,
};

/// Dead entries are not removed from an index that is smaller than this.
const MIN_PRUNE_LEN: usize = 1_024;

/// The bitmaps of one world, and the fonts that its text is laid out in.
#[derive(Default)]
pub struct BitmapCache {
    /// Every live bitmap, and dead entries that have not been pruned yet.
    index: foldhash::HashMap<Key, Weak<Bitmap>>,
    /// The length at which the index is pruned next.
    prune_at: usize,
    budget: Budget,
    /// Separate from `recent_rotated`, so that texts which never repeat do not evict a sprite's rotations, which do.
    recent_upright: RecentBitmaps<CACHED_UPRIGHT_BYTES>,
    recent_rotated: RecentBitmaps<CACHED_ROTATED_BYTES>,
    layouter: TextLayouter,
}

impl BitmapCache {
    /// Sets the fonts that a text may name or fall back on. Existing bitmaps keep the fonts that they were made with.
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>) {
        self.layouter.set_fonts(fonts);
    }

    /// The bitmap of `source` in `pose`. Equal requests return the same bitmap for as long as it is cached or held.
    pub fn get(&mut self, source: BitmapSource<'_>, pose: &Pose) -> Result<Arc<Bitmap>, Error> {
        let key = Key::upright(source, pose, self.layouter.fonts_hash());
        let upright = match self.find(key) {
            Some(bitmap) => bitmap,
            None => self.insert_upright(key, source, pose)?,
        };
        let pivot = pose.pivot.map(|fraction| fraction.0);
        let Some(rotation) = Rotation::new(pose.angle.0, upright.upright_size, pivot) else { return Ok(upright) };
        let key = key.rotated(&rotation);
        match self.find(key) {
            Some(bitmap) => Ok(bitmap),
            None => self.insert(key, Bitmap::rotated(upright, rotation)?),
        }
    }

    /// The bytes that the live bitmaps hold once they are all drawn, whether objects or only the cache keep them.
    pub fn memory(&self) -> usize {
        let frames = self.recent_upright.frame_bytes() + self.recent_rotated.frame_bytes();
        self.budget.used() + frames + self.index.capacity() * size_of::<(Key, Weak<Bitmap>)>() + self.layouter.memory()
    }

    /// Rejects new bitmaps once they would take `bytes` more than are in use at this moment. `None` lifts that limit.
    pub fn limit_growth(&mut self, bytes: Option<usize>) {
        self.budget.limit_growth(bytes);
    }

    /// Drops everything that only the cache keeps alive.
    pub fn shrink(&mut self) {
        self.clear_recent();
        self.prune();
        self.index.shrink_to_fit();
        self.layouter.shrink();
    }

    #[inline]
    fn find(&self, key: Key) -> Option<Arc<Bitmap>> {
        self.index.get(&key).and_then(Weak::upgrade)
    }

    fn insert_upright(&mut self, key: Key, source: BitmapSource<'_>, pose: &Pose) -> Result<Arc<Bitmap>, Error> {
        let bitmap = match source {
            BitmapSource::Frame(sprite, frame) => Bitmap::from_image(sprite.image(frame), pose),
            BitmapSource::Text(text, style) => Bitmap::from_vector(self.layouter.lay_out(text, style)?, pose, "text"),
            BitmapSource::Shape(shape, style) => Bitmap::from_vector(shape_image(shape, style), pose, "shape"),
        };
        self.insert(key, bitmap?)
    }

    fn insert(&mut self, key: Key, mut bitmap: Bitmap) -> Result<Arc<Bitmap>, Error> {
        let bytes = bitmap.memory();
        // Evicting first makes a rejection depend only on what objects hold, so that a replay meets the same one.
        if !self.budget.has_room(bytes) {
            self.clear_recent();
        }
        bitmap.reservation = Some(self.budget.reserve(bytes)?);
        let bitmap = Arc::new(bitmap);
        if self.index.len() >= self.prune_at {
            self.prune();
        }
        self.index.insert(key, Arc::downgrade(&bitmap));
        if bitmap.is_rotated() {
            self.recent_rotated.push(&bitmap);
        } else {
            self.recent_upright.push(&bitmap);
        }
        Ok(bitmap)
    }

    fn clear_recent(&mut self) {
        self.recent_upright = RecentBitmaps::default();
        self.recent_rotated = RecentBitmaps::default();
    }

    /// Removes the entries of bitmaps that have been dropped.
    fn prune(&mut self) {
        self.index.retain(|_, bitmap| bitmap.strong_count() > 0);
        self.prune_at = MIN_PRUNE_LEN.max(2 * self.index.len());
    }
}
