//! Numbers the distinct bitmaps of a world's objects, so that collision and display can name one with an index.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use spritecast_graphics::{Bitmap, limits::LOOKS_WEIGHT};
use spritecast_values::Error;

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
    /// For each index, how many entries have had it.
    serials: Vec<u64>,
    indexes: HashMap<(usize, Collide), u32>,
    /// The indexes of the entries that are `None`.
    free: Vec<u32>,
    /// The sum of the entries' [`Bitmap::weight`].
    weight: u64,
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

    /// For each index, a number that changes when the index goes to another entry.
    pub fn serials(&self) -> impl Iterator<Item = u64> {
        self.serials.iter().copied()
    }

    /// Whether the looks in use are past their limit. A write cannot bring that about, but turning and growing can.
    pub fn is_overweight(&self) -> bool {
        self.weight > LOOKS_WEIGHT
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
                self.serials.push(0);
                (self.entries.len() - 1) as u32
            })
        });
        let entry = self.entries[index as usize].get_or_insert_with(|| {
            self.small_masks[index as usize] = match solidity {
                _ if bitmap.tile_solids().is_some() => SmallMask::EMPTY,
                Collide::Box if SmallMask::fits(bitmap.size) => SmallMask::filled(bitmap.size),
                Collide::Pixel if SmallMask::fits(bitmap.size) => SmallMask::new(bitmap.mask()),
                _ => SmallMask::EMPTY,
            };
            self.serials[index as usize] += 1;
            self.weight += bitmap.weight();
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
            self.weight -= entry.bitmap.weight();
            self.free.push(index);
        }
    }
}

/// Counts the bitmaps that one write adds to a table, against the limit on looks. Only what objects hold counts, and not
/// what a cache or another thread does, so a replay meets the same refusals.
#[derive(Default)]
pub(super) struct AddedBitmaps {
    counted: HashSet<(usize, Collide)>,
    weight: u64,
}

impl AddedBitmaps {
    /// `replaced` is the index of the entry that the object has had so far.
    pub fn admit(
        &mut self,
        table: &BitmapTable,
        bitmap: Option<&Arc<Bitmap>>,
        solidity: Collide,
        replaced: u32,
    ) -> Result<(), Error> {
        let Some(bitmap) = bitmap else { return Ok(()) };
        let old = table.get(replaced);
        if old.is_some_and(|old| Arc::ptr_eq(&old.bitmap, bitmap))
            || table.indexes.contains_key(&key(bitmap, solidity))
            || !self.counted.insert(key(bitmap, solidity))
        {
            return Ok(());
        }
        let freed = old.filter(|old| old.users == 1).map_or(0, |old| old.bitmap.weight());
        self.weight += bitmap.weight().saturating_sub(freed);
        if self.weight > 0 && table.weight + self.weight > LOOKS_WEIGHT {
            return Err(Error::limit(format!(
                "the looks of this world are past the limit of {} MiB for looks; use fewer or smaller ones that differ",
                LOOKS_WEIGHT >> 20
            )));
        }
        Ok(())
    }
}

fn key(bitmap: &Arc<Bitmap>, solidity: Collide) -> (usize, Collide) {
    (Arc::as_ptr(bitmap).addr(), solidity)
}
