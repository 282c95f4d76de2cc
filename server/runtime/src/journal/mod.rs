//! Persists worlds across crashes and restarts. `docs/storage.md` gives the guarantees and the format.
//!
//! ```text
//! world ─► JournalRecorder ─ batches ─► JournalWriter ─ segments, snapshots ─► Store ─► JournalReader ─► Playback
//! ```
//!
//! The recorder runs on the world's thread and only copies. The writer, one task for each world, encodes and stores.
//! A [`Playback`] runs the stored records again. Only the [`Store`](crate::store::Store) knows where the bytes go.

mod batch;
mod commit;
mod divergence;
mod encoding;
mod generation;
mod import;
mod listener;
mod outage;
mod playback;
mod queue;
mod reader;
mod record;
mod recorder;
mod recovery;
mod shared;
mod snapshot;
mod storage;
mod tick_limit;
mod timeout;
mod writer;

pub(crate) use self::{
    commit::Commit,
    listener::{StorageEvent, StorageListener},
    record::Progress,
    recorder::JournalRecorder,
    recovery::ResumingWorld,
};
pub use self::{
    generation::Generation,
    import::import_world,
    playback::{Playback, ReplayReport},
    reader::JournalReader,
    recovery::Recovered,
    storage::Storage,
};
