//! Saves and restores the serial numbers of objects. They are the cursors of pages, which outlast a restart.

use serde::{Deserialize, Serialize};

use super::Store;

/// The serial numbers of a store's objects, in spawn order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Serials {
    /// The first number and the length of each run of consecutive numbers.
    runs: Vec<(u64, u64)>,
    /// The highest number that any object has had.
    last: u64,
}

impl Store {
    pub fn serials(&self) -> Serials {
        let mut runs: Vec<(u64, u64)> = Vec::new();
        for serial in self.objects.slots().map(|slot| self.objects.columns.serial[slot as usize]) {
            match runs.last_mut() {
                Some((first, length)) if *first + *length == serial => *length += 1,
                _ => runs.push((serial, 1)),
            }
        }
        Serials { runs, last: self.objects.last_serial }
    }

    /// Gives the objects of a store that has just been loaded the numbers that they were saved with.
    pub fn restore_serials(&mut self, Serials { runs, last }: &Serials) {
        let saved = runs.iter().flat_map(|&(first, length)| first..first + length);
        self.objects.columns.serial.iter_mut().zip(saved).for_each(|(serial, saved)| *serial = saved);
        self.objects.last_serial = *last;
    }

    /// Numbers the objects after those of the store that this one replaces, so that an old cursor skips none of them.
    pub fn continue_serials_of(&mut self, replaced: &Self) {
        let offset = replaced.objects.last_serial;
        self.objects.columns.serial.iter_mut().for_each(|serial| *serial += offset);
        self.objects.last_serial += offset;
    }
}
