//! The traits through which worlds are persisted. A store sees only names, positions and bytes.
//!
//! A world's journal is a sequence of segments, numbered without a gap, and is the sole record of what happened. A
//! snapshot at a position stands for all segments before that position, so a late or lost snapshot only makes recovery
//! slower.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use spritecast_engine::{FeatureLevel, spec::Name};

use crate::lock::lock;

/// The newest stored format that this release reads. A world is stored in the format of its feature level, so an older
/// release opens a world that uses nothing new, and refuses any other.
pub const FORMAT: u32 = FeatureLevel::LATEST.0 as u32;
/// Where a segment, a snapshot or a progress record has its format, which is one byte.
const FORMAT_OFFSET: usize = 8;

/// The feature level that it takes to read a segment, a snapshot or a progress record.
pub fn feature_level_of(stored: &[u8]) -> FeatureLevel {
    stored.get(FORMAT_OFFSET).copied().map_or(FeatureLevel::V1, FeatureLevel)
}

/// The number of a segment in a world's journal.
pub type Position = u64;

/// The result of an asynchronous call to a store.
pub type StoreFuture<'a, T> = BoxFuture<'a, Result<T, StoreError>>;

/// Why a call to a store failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The store may work again later. An append that failed in this way may still have been stored.
    #[error("nothing can be stored now ({0}); the world is paused, and goes on by itself when it can be stored again")]
    Unavailable(String),
    /// A segment was not stored, since it does not fit. The store still takes what keeps a world going.
    #[error("the store has no room for this write ({0}), so it was not applied")]
    Full(String),
    /// The world was claimed again, so this writer can never write to it any more.
    #[error("another owner has taken the world over; send the request again")]
    Fenced,
    /// Stored data is corrupt or missing.
    #[error(
        "{location} is damaged ({cause}), and was left as it is; restore it from a backup, or move it away to start afresh"
    )]
    Damaged { location: String, cause: String },
    /// Stored data has a format above [`FORMAT`].
    #[error(
        "{location} has format {found}, and this release reads up to format {FORMAT}; it was left as it is, so use a newer release"
    )]
    Newer { location: String, found: u32 },
}

impl StoreError {
    /// The error's message, without the part that explains what an outage means for a running world.
    pub fn cause(&self) -> String {
        match self {
            Self::Unavailable(cause) | Self::Full(cause) => cause.clone(),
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

/// Where in a world's history a snapshot was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SnapshotInfo {
    /// The first segment that the snapshot does not cover.
    pub position: Position,
    pub tick: u64,
    /// The world was created or replaced here, so its ticks count anew. The world's state is then in the segment at
    /// `position`, and the snapshot holds only receipts.
    pub starts_generation: bool,
}

/// Lists what is stored of one world. The default describes a world of which nothing is stored.
#[derive(Clone, Debug, Default)]
pub struct JournalIndex {
    /// The oldest segment, or `end` if there is none.
    pub start: Position,
    /// The position of the next segment to be appended.
    pub end: Position,
    /// The snapshots, in order of position.
    pub snapshots: Vec<SnapshotInfo>,
    /// The arguments of the last call of [`StoreWriter::put_progress`].
    pub progress: Option<(Position, Bytes)>,
}

/// Durable storage for the journals and snapshots of any number of worlds.
pub trait Store: Send + Sync {
    /// Names the store in error messages, for example by its path or URL.
    fn location(&self) -> String;

    /// Lists the worlds of which anything is stored. May block.
    fn worlds(&self) -> Result<Vec<Name>, StoreError>;

    /// Opens a world for reading. May block.
    fn reader(&self, world: &Name) -> Result<Box<dyn StoreReader>, StoreError>;

    /// Makes the caller the only writer of a world, which need not exist, and returns where its journal ends.
    /// From then on, every earlier [`StoreWriter`] of that world fails with [`StoreError::Fenced`].
    fn claim<'a>(&'a self, world: &'a Name) -> StoreFuture<'a, (Arc<dyn StoreWriter>, Position)>;

    /// The time until which no other server can take the world over, or `None` if no other server ever can.
    fn lease_deadline(&self, _world: &Name) -> Option<Arc<LeaseDeadline>> {
        None
    }

    /// Shuts the store down cleanly, after the last write. May block.
    fn close(&self);
}

/// Reads one world, even while it is being written. The methods may block, and are never called on an async thread.
pub trait StoreReader {
    fn index(&self) -> Result<JournalIndex, StoreError>;

    /// The snapshot at this position, unless it has been dropped.
    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError>;

    /// The segment at `from`, followed by as many consecutive segments as the store cares to read at once. The list is
    /// empty if there is no segment at `from`.
    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError>;
}

/// Writes one world. A call completes once what it wrote would survive a crash.
///
/// Segments and snapshots may have any size. Calls are made one at a time, except that [`Self::put_snapshot`] may run
/// alongside the others.
pub trait StoreWriter: Send + Sync {
    /// Adds a segment at the end of the journal, atomically.
    fn append(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()>;

    /// Like [`Self::append`], for a short segment that keeps a world going or deletes it. A store that keeps some room
    /// free may use it for this.
    fn append_essential(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        self.append(position, segment)
    }

    /// Overwrites the world's progress: a few bytes that say how far it has ticked since the segment before `position`.
    fn put_progress(&self, position: Position, progress: Bytes) -> StoreFuture<'_, ()>;

    /// Adds a snapshot, replacing any at the same position. The store may then drop what lies before any snapshot.
    fn put_snapshot(&self, info: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()>;

    /// Drops the segments and snapshots before this position. If that leaves nothing, the store forgets the world.
    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()>;

    /// Checks whether the store has recovered from a failure, and returns where the journal ends. Succeeds only once
    /// writing is likely to work again and no earlier append can still arrive.
    fn probe(&self) -> StoreFuture<'_, Position>;
}

/// The time until which no other server can own this server's worlds. The default is a lease that does not hold.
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
