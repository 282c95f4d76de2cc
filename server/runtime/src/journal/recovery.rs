//! Bringing a stored world back: its last snapshot, and the journal since.

use std::sync::Arc;

use spritecast_engine::{World, spec::Name};

use super::{
    Commit, Journal, JournalReader, Playback, ReplayReport, Storage, StorageListener,
    batch::Batch,
    horizon::horizon,
    record::Note,
    scribe::{Desk, Scribe},
};
use crate::limits::EVENT_JUMP;
use crate::store::{Position, StoreError, StoreWriter};

/// What the journal of a world comes to.
pub(super) struct Recovery {
    /// There is none if it was deleted, or never stored.
    pub world: Option<Box<World>>,
    pub end: Position,
    closed: bool,
    verdict: ReplayReport,
}

impl Recovery {
    /// Runs a world that is not paused beyond any tick that its last owner can have shown.
    fn past_its_last_owner(mut self) -> Self {
        if let Some(world) = self.world.as_mut().filter(|world| !world.settings().paused) {
            world.skip(if self.closed { 1 } else { horizon(world) + 1 - world.current_tick() });
        }
        self
    }
}

/// A stored world that has been claimed and read. Nothing has been written for it yet.
pub struct Recovered {
    storage: Arc<Storage>,
    name: Name,
    log: Arc<dyn StoreWriter>,
    recovery: Recovery,
}

impl Storage {
    /// Takes a stored world from whoever wrote it last, and reads it back along with its receipts.
    pub async fn recover(self: &Arc<Self>, name: Name) -> Result<Recovered, StoreError> {
        let (log, _) = self.store.claim(&name).await?;
        let mut recovery = self.read_back(&name, 0).await?;
        if self.is_shared(&name) {
            recovery = self.compute(move || Ok(recovery.past_its_last_owner())).await?;
        }
        Ok(Recovered { storage: Arc::clone(self), name, log, recovery })
    }

    /// A world that is not paused is also run up to `tick`.
    pub(super) async fn read_back(self: &Arc<Self>, name: &Name, tick: u64) -> Result<Recovery, StoreError> {
        let (storage, name) = (Arc::clone(self), name.clone());
        self.compute(move || {
            let reel = JournalReader::open(&*storage.store, &name)?;
            let start = reel.extent.snapshots.last().map_or(reel.extent.start, |point| point.position);
            let mut playback = Playback::new(&reel, start, reel.extent.end, storage.tuning)?;
            playback.receipts = Some(Vec::new());
            while let Some(next) = playback.settle()? {
                playback.world.iter_mut().for_each(|world| world.skip(next - world.current_tick()));
            }
            let Playback { mut world, verdict, receipts, closed, .. } = playback;
            receipts.into_iter().flatten().for_each(|receipt| storage.receipts.keep(&name, receipt));
            if let Some(world) = &mut world {
                world.retune(storage.tuning);
                world.skip(if world.settings().paused { 0 } else { tick.saturating_sub(world.current_tick()) });
            }
            Ok(Recovery { world, end: reel.extent.end, closed, verdict })
        })
        .await
    }
}

/// A recovered world on its way to its host, who keeps it stalled until [`super::StorageEvent::Resume`].
pub(crate) struct Resumption {
    pub world: Box<World>,
    pub journal: Journal,
    /// Says when the world goes on, or that it stays stalled for now.
    pub started: Commit,
}

impl Recovered {
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether there is a world to run, and not only the traces of a deleted one.
    pub fn exists(&self) -> bool {
        self.recovery.world.is_some()
    }

    /// Opens the journal again. Of a deleted world it drops all but the receipts that still count.
    pub(crate) async fn resume(self, host: Box<dyn StorageListener>) -> Option<Resumption> {
        let Self { storage, name, log, recovery: Recovery { world, end, closed, verdict } } = self;
        let Some(mut world) = world else {
            storage.erase(&name, &*log, end).await;
            return None;
        };
        if !closed {
            // Readers may have seen events that were not stored yet.
            world.skip_events_to(world.seq() + EVENT_JUMP);
        }
        report(&name, &world, closed, &verdict);
        let (note, (waiter, started)) = (Note::of(&world), Commit::channel());
        let mut journal = Desk::open(&storage, name, host, async move |desk| {
            let mut scribe = Scribe::new(desk, log, end);
            let mut start = Batch { waiters: vec![waiter], ..Batch::default() };
            match scribe.resume(&note).await {
                Ok(()) => start.answer(&Ok(())),
                Err(error) if scribe.ride_out(error.clone(), start).await.is_err() => return,
                Err(_) => {}
            }
            scribe.run().await;
        });
        if !closed {
            journal.want_snapshot();
        }
        Some(Resumption { world, journal, started })
    }
}

fn report(name: &Name, world: &World, closed: bool, verdict: &ReplayReport) {
    let (tick, objects) = (world.current_tick(), world.object_count());
    let how = if closed { "opened the stored world" } else { "recovered the stored world from its journal" };
    tracing::info!(world = %name, tick, objects, "{how}");
    let ReplayReport { difference: Some(difference), left_out, release, .. } = verdict else { return };
    let but = match left_out {
        0 => String::new(),
        count => format!(", except for {count} that acted on something which is no longer there"),
    };
    tracing::warn!(
        world = %name,
        "the journal of release {release} cannot be replayed exactly: {difference}. Every stored command was applied{but}. \
         To avoid this, stop the server with SIGTERM before an upgrade"
    );
}
