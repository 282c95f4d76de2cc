//! Rebuilds a stored world from its last snapshot and the segments since, and reopens its journal.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use spritecast_engine::{World, spec::Name};

use super::{
    batch::Batch,
    commit::Commit,
    listener::StorageListener,
    playback::{Playback, ReplayReport},
    reader::JournalReader,
    record::Progress,
    recorder::JournalRecorder,
    storage::Storage,
    tick_limit::tick_limit,
    timeout::with_timeout,
    writer::JournalWriter,
};
use crate::{
    limits::EVENT_JUMP,
    store::{Position, StoreError, StoreWriter},
};

/// The result of playing a world's journal to its end.
pub(super) struct StoredState {
    /// `None` if the world was deleted, or never stored.
    pub world: Option<Box<World>>,
    /// The position of the next segment.
    pub end: Position,
    exited_cleanly: bool,
    report: ReplayReport,
}

/// How far a world is run past the end of its journal, unless it is paused.
#[derive(Clone, Copy)]
pub(super) enum RunTo {
    Tick(u64),
    /// Past every tick that its previous owner can have shown.
    PastPreviousOwner,
}

/// A stored world that has been claimed and read. Nothing has been written for it yet.
pub struct Recovered {
    storage: Arc<Storage>,
    name: Name,
    store: Arc<dyn StoreWriter>,
    state: StoredState,
}

/// A recovered world whose journal is open again. It has to stay stalled until its listener is told to resume it.
pub(crate) struct ResumingWorld {
    pub world: Box<World>,
    pub journal: JournalRecorder,
    /// Resolves when the world has been resumed, or to an error if it stays stalled for the time being.
    pub started: Commit,
}

impl Storage {
    /// Claims a stored world, which fences its last writer, and loads the world and its receipts.
    pub fn recover(self: &Arc<Self>, name: Name) -> BoxFuture<'_, Result<Recovered, StoreError>> {
        Box::pin(async move {
            let (store, _) = with_timeout(0, self.store.claim(&name)).await?;
            let run_to = if self.is_shared(&name) { RunTo::PastPreviousOwner } else { RunTo::Tick(0) };
            let state = self.load(&name, run_to).await?;
            Ok(Recovered { storage: Arc::clone(self), name, store, state })
        })
    }

    /// Plays a world's journal from its last snapshot, and adds its receipts to the server's.
    pub(super) async fn load(self: &Arc<Self>, name: &Name, run_to: RunTo) -> Result<StoredState, StoreError> {
        let (storage, world) = (Arc::clone(self), name.clone());
        self.run_blocking(name, move || storage.load_blocking(&world, run_to)).await
    }

    fn load_blocking(&self, name: &Name, run_to: RunTo) -> Result<StoredState, StoreError> {
        let reader = JournalReader::open(&*self.store, name)?;
        let end = reader.positions().end;
        let mut playback = Playback::from_last_snapshot(&reader, self.tuning)?;
        playback.collect_receipts();
        playback.play_to_end()?;
        for receipt in playback.take_receipts() {
            self.receipts.insert(name, receipt);
        }
        let exited_cleanly = playback.is_at_clean_exit();
        let (mut world, report) = playback.finish();
        if let Some(world) = &mut world {
            let ticks = match run_to {
                _ if world.settings().paused => 0,
                RunTo::Tick(tick) => tick.saturating_sub(world.current_tick()),
                RunTo::PastPreviousOwner if exited_cleanly => 1,
                RunTo::PastPreviousOwner => tick_limit(world) + 1 - world.current_tick(),
            };
            // The record of this server's tuning comes after these ticks, so a replay runs them with the stored one.
            world.skip(ticks);
            world.retune(self.tuning);
        }
        Ok(StoredState { world, end, exited_cleanly, report })
    }
}

impl Recovered {
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether there is a world to run, and not only what is left of a deleted one.
    pub fn exists(&self) -> bool {
        self.state.world.is_some()
    }

    /// Reopens the world's journal. For a deleted world, drops all but its unexpired receipts, and returns `None`.
    pub(crate) async fn resume(self, listener: Box<dyn StorageListener>) -> Option<ResumingWorld> {
        let Self { storage, name, store, state: StoredState { world, end, exited_cleanly, report } } = self;
        let Some(mut world) = world else {
            storage.erase(&name, &*store, end).await;
            return None;
        };
        if !exited_cleanly {
            // Clients may have seen events that were not stored yet, whose numbers must not be used again.
            world.skip_events_to(world.seq() + EVENT_JUMP);
        }
        log_recovery(&name, &world, exited_cleanly, &report);
        let progress = Progress::of(&world);
        let (waiter, started) = Commit::channel();
        let mut journal = storage.open_journal(name, listener, async move |context| {
            let mut writer = JournalWriter::new(context, store, end);
            let mut start = Batch { waiters: vec![waiter], ..Batch::default() };
            match writer.resume(&progress).await {
                Ok(()) => start.notify_waiters(&Ok(())),
                Err(error) => {
                    if writer.handle_outage(error, start).await.is_err() {
                        return;
                    }
                }
            }
            writer.run().await;
        });
        if !exited_cleanly {
            journal.request_snapshot();
        }
        Some(ResumingWorld { world, journal, started })
    }
}

fn log_recovery(name: &Name, world: &World, exited_cleanly: bool, report: &ReplayReport) {
    let (tick, objects) = (world.current_tick(), world.object_count());
    let how = if exited_cleanly { "opened the stored world" } else { "recovered the stored world from its journal" };
    tracing::info!(world = %name, tick, objects, "{how}");
    let ReplayReport { difference: Some(difference), left_out, release, .. } = report else { return };
    let exceptions = match left_out {
        0 => String::new(),
        count => format!(", except for {count} that acted on something which is no longer there"),
    };
    tracing::warn!(
        world = %name,
        "the journal of release {release} cannot be replayed exactly: {difference}. Every stored command was \
         applied{exceptions}. To avoid this, stop the server with SIGTERM before an upgrade"
    );
}
