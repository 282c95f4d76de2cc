//! Counts the memory of the live bitmaps of one cache, and limits it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use spritecast_values::{Error, ErrorKind};

use crate::limits::BITMAP_BYTES;

/// The bytes that live bitmaps have reserved, and how far that may grow.
#[derive(Default)]
pub(super) struct Budget {
    used: Arc<AtomicUsize>,
    /// A temporary limit on `used` besides [`BITMAP_BYTES`], which the server sets from its free memory.
    ceiling: Option<usize>,
}

impl Budget {
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Allows `bytes` more than are in use at this moment, or with `None` lifts that limit.
    pub fn limit_growth(&mut self, bytes: Option<usize>) {
        self.ceiling = bytes.map(|bytes| self.used().saturating_add(bytes));
    }

    /// Whether [`Self::reserve`] would succeed.
    pub fn has_room(&self, bytes: usize) -> bool {
        self.used() + bytes <= self.ceiling.map_or(BITMAP_BYTES, |ceiling| ceiling.min(BITMAP_BYTES))
    }

    pub fn reserve(&mut self, bytes: usize) -> Result<Reservation, Error> {
        let needed = self.used() + bytes;
        if needed > BITMAP_BYTES {
            return Err(Error::limit(format!(
                "the looks of this world are past the limit of {} MiB for looks; use fewer or smaller ones that differ",
                BITMAP_BYTES >> 20
            )));
        }
        if self.ceiling.is_some_and(|ceiling| needed > ceiling) {
            return Err(Error::new(ErrorKind::Memory, "the server has no memory for this look; try again later"));
        }
        self.used.fetch_add(bytes, Relaxed);
        Ok(Reservation { bytes, used: self.used.clone() })
    }
}

/// One bitmap's share of a [`Budget`]. Dropping it frees the share.
#[derive(Debug)]
pub(super) struct Reservation {
    bytes: usize,
    used: Arc<AtomicUsize>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Relaxed);
    }
}
