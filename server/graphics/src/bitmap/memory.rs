//! Counts the memory of the live bitmaps of one cache, and limits its growth.
//!
//! The count includes bitmaps that only other threads still hold, so no tick may depend on it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use spritecast_values::{Error, ErrorKind};

/// The bytes that live bitmaps have reserved, and how far that may grow.
#[derive(Default)]
pub(super) struct Budget {
    used: Arc<AtomicUsize>,
    /// A temporary limit on `used`, which the server sets from its free memory.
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

    /// Fails if so many more bytes would pass the limit on growth.
    pub fn check(&self, bytes: usize) -> Result<(), Error> {
        if self.ceiling.is_some_and(|ceiling| self.used() + bytes > ceiling) {
            return Err(Error::new(ErrorKind::Memory, "the server has no memory for this look; try again later"));
        }
        Ok(())
    }

    pub fn reserve(&mut self, bytes: usize) -> Reservation {
        self.used.fetch_add(bytes, Relaxed);
        Reservation { bytes, used: self.used.clone() }
    }
}

/// One bitmap's share of a [`Budget`]. Dropping it frees the share.
#[derive(Debug)]
pub(super) struct Reservation {
    bytes: usize,
    used: Arc<AtomicUsize>,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Relaxed);
    }
}
