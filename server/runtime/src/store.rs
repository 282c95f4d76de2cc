//! What a place has to do to keep worlds. It sees only bytes.
//!
//! A world's journal is a row of segments, numbered without a gap. It alone says what happened. A snapshot at a
//! position stands for all the segments before that position, so one that is late or lost costs only time.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use spritecast_engine::spec::Name;

use crate::lock::lock;

/// The version of all that is stored. It rises when an older release would misread what a newer one writes.
pub const FORMAT: u32 = 1;

/// The number of a segment in a world's journal.
pub type Position = u64;

/// The answer of a store, once it has one.
pub type Answer<'a, T> = BoxFuture<'a, Result<T, StoreError>>;

/// Why a store did not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// It may work again later. An append that failed in this way may still have been stored.
    #[error("nothing can be stored now ({0}); the world is paused, and goes on by itself when it can be stored again")]
    Unavailable(String),
    /// The world was claimed again, and this writer can never add to it.
    #[error("another owner has taken the world over; send the request again")]
    Fenced,
    #[error(
        "{place} is damaged ({cause}), and was left as it is; restore it from a backup, or move it away to start afresh"
    )]
    Damaged { place: String, cause: String },
    #[error(
        "{place} has format {found}, and this release reads up to format {FORMAT}; it was left as it is, so use a newer release"
    )]
    Newer { place: String, found: u32 },
}

impl StoreError {
    /// The message, without what an outage means for a running world.
    pub fn cause(&self) -> String {
        match self {
            Self::Unavailable(cause) => cause.clone(),
            other => other.to_string(),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<tokio::task::JoinError> for StoreError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Unavailable(format!("an internal error: {error}"))
    }
}

/// Where a snapshot stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// The first segment that it does not cover.
    pub position: Position,
    pub tick: u64,
    /// The world was created or replaced here, so its ticks count anew.
    pub begins: bool,
}

/// What is stored of one world. The default is a world of which nothing is.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    /// The oldest segment, or `end` if there is none.
    pub start: Position,
    /// Where the next segment goes.
    pub end: Position,
    /// In order of position.
    pub snapshots: Vec<Point>,
    /// What [`Log::note`] was last given.
    pub note: Option<(Position, Bytes)>,
}

/// A place that keeps worlds.
pub trait Store: Send + Sync {
    /// What messages call it.
    fn place(&self) -> String;

    /// The worlds of which anything is stored. It may block.
    fn worlds(&self) -> Result<Vec<Name>, StoreError>;

    /// Opens a world for reading. It may block.
    fn history(&self, world: &Name) -> Result<Box<dyn History>, StoreError>;

    /// Becomes the one writer of a world, which need not exist, and answers where its journal ends.
    /// From then on, every earlier [`Log`] of it fails with [`StoreError::Fenced`].
    fn claim<'a>(&'a self, world: &'a Name) -> Answer<'a, (Arc<dyn Log>, Position)>;

    /// How long a world is safe from other servers. None if they cannot take it over.
    fn lease_deadline(&self, _world: &Name) -> Option<Arc<LeaseDeadline>> {
        None
    }

    /// Leaves the place in order, after the last write. It may block.
    fn close(&self);
}

/// Reads one world, also while it is written. Its calls may block, and are never made on an async thread.
pub trait History {
    fn extent(&self) -> Result<Extent, StoreError>;

    /// The snapshot at this position, unless it has been dropped.
    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError>;

    /// The segment at this position and as many of the next as are handy. None if it is not there.
    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError>;
}

/// Writes one world. A call answers once what it wrote would outlast a crash.
///
/// Segments and snapshots come in any size. Calls come one at a time, except that a snapshot may be under way.
pub trait Log: Send + Sync {
    /// Adds a segment at the end of the journal, whole or not at all.
    fn append(&self, position: Position, segment: Bytes) -> Answer<'_, ()>;

    /// Replaces a few bytes that say how far the world has ticked since the segment before `position`.
    fn note(&self, position: Position, note: Bytes) -> Answer<'_, ()>;

    /// Adds a snapshot, in place of any at the same position. The store may then drop what lies before any snapshot.
    fn snapshot(&self, point: Point, snapshot: Bytes) -> Answer<'_, ()>;

    /// Drops the segments and snapshots before this position. If that leaves nothing, the world is forgotten.
    fn drop_before(&self, position: Position) -> Answer<'_, ()>;

    /// After a failure: succeeds once it is worth writing again and no earlier append can still arrive, and answers
    /// where the journal ends.
    fn probe(&self) -> Answer<'_, Position>;
}

/// The time until which nobody else can own a server's worlds. At first there is none.
#[derive(Default)]
pub struct LeaseDeadline(Mutex<Option<Instant>>);

impl LeaseDeadline {
    pub fn extend_to(&self, time: Instant) {
        *lock(&self.0) = Some(time);
    }

    pub fn end(&self) {
        *lock(&self.0) = None;
    }

    pub fn holds_at(&self, now: Instant) -> bool {
        lock(&self.0).is_some_and(|end| now < end)
    }
}
