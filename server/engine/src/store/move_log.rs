//! The record of which objects have changed their place, from which the index of places is kept up to date.

use super::Slot;

#[derive(Default)]
pub(crate) struct MoveLog {
    /// In any order, and perhaps repeated.
    pub(super) slots: Vec<Slot>,
    /// Whether every change since the index was built has been recorded. If not, nothing is.
    pub(super) is_complete: bool,
    /// How many searches have gone through all objects since the log was given up.
    scans: usize,
    /// Whether anything has changed since [`Self::take_has_moved`]. This is recorded in any case.
    has_moved: bool,
}

impl MoveLog {
    /// Records a change, in a world of so many slots.
    #[inline]
    pub(super) fn push(&mut self, slot: Slot, slot_count: usize) {
        self.has_moved = true;
        if self.is_complete {
            self.slots.push(slot);
            if self.slots.len() > 2 * slot_count + 64 {
                self.give_up();
            }
        }
    }

    /// Records that any object may have changed.
    pub(super) fn give_up(&mut self) {
        *self = Self { has_moved: true, ..Self::default() };
    }

    pub(super) fn take_has_moved(&mut self) -> bool {
        std::mem::take(&mut self.has_moved)
    }

    /// Counts a search without the index, and returns how many there have been.
    pub(super) fn count_scan(&mut self) -> usize {
        self.scans += 1;
        self.scans
    }
}
