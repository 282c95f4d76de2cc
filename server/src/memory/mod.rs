//! `--max-memory`: one ledger for the process.
//!
//! Whatever takes much memory holds a [`Lease`] for it, and asks for that before it takes the memory. The ledger adds
//! up estimates and does not ask the system, whose figure is too late to refuse anything and slow to fall again.

mod allocator;
mod parcel;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use spritecast_engine::{Error, ErrorKind};

pub(crate) use self::{allocator::sweep, parcel::until_sent};
use crate::limits::{CONNECTIONS_SHARE, UPKEEP_SHARE};

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static TOTAL: AtomicUsize = AtomicUsize::new(0);
static BY_USE: [AtomicUsize; Use::ALL.len()] = [const { AtomicUsize::new(0) }; _];

/// What memory is held for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    Worlds,
    Views,
    Requests,
    Connections,
    /// Answers and frames on their way out.
    Sending,
    Receipts,
}

impl Use {
    pub const ALL: [(Self, &str); 6] = [
        (Self::Worlds, "worlds"),
        (Self::Views, "views"),
        (Self::Requests, "requests"),
        (Self::Connections, "connections"),
        (Self::Sending, "sending"),
        (Self::Receipts, "idempotency"),
    ];

    pub fn held(self) -> usize {
        BY_USE[self as usize].load(Relaxed)
    }
}

/// How far up to the limit something may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// It adds to what the server holds, and has to leave a share of the limit free.
    Growth,
    /// It reads, changes or shows what is there, which a full server should go on doing.
    Upkeep,
}

impl Need {
    fn ceiling(self) -> usize {
        limit() - if self == Self::Growth { limit() / UPKEEP_SHARE } else { 0 }
    }

    /// The bytes that are still to be had.
    pub fn room(self) -> usize {
        self.ceiling().saturating_sub(TOTAL.load(Relaxed))
    }

    /// For memory that is held only for a moment, or that somebody else is about to count.
    pub fn check(self, bytes: usize) -> Result<(), Full> {
        if bytes < self.room() { Ok(()) } else { Err(Full) }
    }
}

/// The refusal of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "this is past the server's limit of {} MiB of memory; try again later, delete something, or raise --max-memory",
    limit() >> 20
)]
pub(crate) struct Full;

impl From<Full> for Error {
    fn from(full: Full) -> Self {
        Self::new(ErrorKind::Memory, full.to_string())
    }
}

/// Asks for so many bytes in all, on behalf of one piece of work.
pub(crate) type Hold<'a> = &'a dyn Fn(usize) -> Result<(), Full>;

pub(crate) fn set_limit(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
}

pub(crate) fn limit() -> usize {
    LIMIT.load(Relaxed)
}

/// Some of the server's memory, until it is dropped.
#[derive(Debug)]
pub(crate) struct Lease {
    purpose: Use,
    bytes: AtomicUsize,
}

impl Lease {
    pub const fn new(purpose: Use) -> Self {
        Self { purpose, bytes: AtomicUsize::new(0) }
    }

    /// A connection's. They have a share of their own, so that a full server can still be told to delete something.
    pub fn for_connection(bytes: usize) -> Result<Self, Full> {
        if Use::Connections.held() + bytes > limit() / CONNECTIONS_SHARE {
            Need::Upkeep.check(bytes)?;
        }
        let lease = Self::new(Use::Connections);
        lease.set(bytes);
        Ok(lease)
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Holds `bytes` in all, if there is room. Holding less is never refused.
    pub fn resize(&self, need: Need, bytes: usize) -> Result<(), Full> {
        let more = bytes.saturating_sub(self.bytes());
        if more == 0 {
            self.set(bytes);
            return Ok(());
        }
        let fitted = |total: usize| total.checked_add(more).filter(|&total| total <= need.ceiling());
        allocator::follow(TOTAL.fetch_update(Relaxed, Relaxed, fitted).map_err(|_| Full)? + more, limit());
        BY_USE[self.purpose as usize].fetch_add(more, Relaxed);
        self.bytes.fetch_add(more, Relaxed);
        Ok(())
    }

    /// Holds `bytes` in all, whatever the limit. It is for memory that has been taken already.
    pub fn set(&self, bytes: usize) {
        let change = bytes.wrapping_sub(self.bytes.swap(bytes, Relaxed));
        if change != 0 {
            allocator::follow(TOTAL.fetch_add(change, Relaxed).wrapping_add(change), limit());
            BY_USE[self.purpose as usize].fetch_add(change, Relaxed);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.set(0);
    }
}
