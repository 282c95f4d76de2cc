//! The record of which objects have been written, from which scripts learn what to drop from their caches.

use super::Slot;

/// Past this many slots, dropping a whole cache is quicker than dropping its entries one by one.
const MAX_SLOTS: usize = 16_384;

/// The objects whose fields have been written since some earlier moment. One that was only moved may be left out.
#[derive(Debug)]
pub enum WrittenObjects {
    /// These slots, in any order and perhaps repeated.
    Slots(Vec<Slot>),
    /// Any object may have been written, or moved to another slot.
    All,
}

impl Default for WrittenObjects {
    fn default() -> Self {
        Self::Slots(Vec::new())
    }
}

impl WrittenObjects {
    pub(super) fn push(&mut self, slot: Slot) {
        match self {
            Self::Slots(slots) if slots.len() < MAX_SLOTS => slots.push(slot),
            _ => *self = Self::All,
        }
    }

    /// Adds the objects of `other`.
    pub fn merge(&mut self, other: Self) {
        match other {
            Self::Slots(slots) => slots.into_iter().for_each(|slot| self.push(slot)),
            Self::All => *self = Self::All,
        }
    }
}
