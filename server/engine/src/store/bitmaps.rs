//! Numbers the distinct bitmaps of a world's objects, so that collision and display can name one with an index.

use std::sync::Arc;

use foldhash::HashMap;
use spritecast_graphics::Bitmap;

use super::{SmallMask, columns::NONE};
use crate::model::Collide;

/// A bitmap, and how much of it is solid. Objects that agree in both share an entry.
pub(crate) struct BitmapEntry {
    pub bitmap: Arc<Bitmap>,
    pub solidity: Collide,
    users: u32,
}

#[derive(Default)]
pub(crate) struct BitmapTable {
    entries: Vec<Option<BitmapEntry>>,
    /// The mask of each entry that is solid and small enough, and an empty mask for any other.
    small_masks: Vec<SmallMask>,
    indexes: HashMap<(usize, Collide), u32>,
    /// The indexes of the entries that are `None`.
    free: Vec<u32>,
}

impl BitmapTable {
    /// A bound on the indexes in use.
    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&BitmapEntry> {
        self.entries.get(index as usize)?.as_ref()
    }

    /// By the index of the entry.
    #[inline]
    pub fn small_masks(&self) -> &[SmallMask] {
        &self.small_masks
    }

    /// The sizes of the bitmaps that collide.
    pub fn solid_sizes(&self) -> impl Iterator<Item = [u32; 2]> {
        self.entries.iter().flatten().filter(|entry| entry.solidity != Collide::None).map(|entry| entry.bitmap.size)
    }

    /// Releases the entry `old`, and returns the index of the entry for `bitmap`.
    pub(super) fn exchange(&mut self, old: u32, bitmap: Option<&Arc<Bitmap>>, solidity: Collide) -> u32 {
        if let (Some(entry), Some(bitmap)) = (self.get(old), bitmap)
            && Arc::ptr_eq(&entry.bitmap, bitmap)
            && entry.solidity == solidity
        {
            return old;
        }
        self.release(old);
        bitmap.map_or(NONE, |bitmap| self.acquire(bitmap, solidity))
    }

    fn acquire(&mut self, bitmap: &Arc<Bitmap>, solidity: Collide) -> u32 {
        let index = *self.indexes.entry(key(bitmap, solidity)).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.entries.push(None);
                self.small_masks.push(SmallMask::EMPTY);
                (self.entries.len() - 1) as u32
            })
        });
        let entry = self.entries[index as usize].get_or_insert_with(|| {
            self.small_masks[index as usize] = match solidity {
                Collide::Box if SmallMask::fits(bitmap.size) => SmallMask::filled(bitmap.size),
                Collide::Pixel if SmallMask::fits(bitmap.size) => SmallMask::new(bitmap.mask()),
                _ => SmallMask::EMPTY,
            };
            BitmapEntry { bitmap: bitmap.clone(), solidity, users: 0 }
        });
        entry.users += 1;
        index
    }

    /// Counts one user fewer, and frees the entry after its last. `index` may be [`NONE`].
    pub(super) fn release(&mut self, index: u32) {
        let Some(place) = self.entries.get_mut(index as usize) else { return };
        let unused = place.take_if(|entry| {
            entry.users -= 1;
            entry.users == 0
        });
        if let Some(entry) = unused {
            self.indexes.remove(&key(&entry.bitmap, entry.solidity));
            self.free.push(index);
        }
    }
}

fn key(bitmap: &Arc<Bitmap>, solidity: Collide) -> (usize, Collide) {
    (Arc::as_ptr(bitmap).addr(), solidity)
}
