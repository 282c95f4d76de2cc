//! What a scribe does when the store fails: it stalls the world, takes back what was not stored, and waits.

use std::sync::atomic::Ordering::Relaxed;

use tokio::time::timeout;

use super::{
    StorageEvent,
    batch::Batch,
    record::{Note, Record, seal},
    scribe::{Ended, Scribe, patiently},
};
use crate::limits::STORE_RETRY;
use crate::store::StoreError;

impl Scribe {
    /// Answers once the world goes on.
    pub(super) async fn ride_out(&mut self, error: StoreError, mut failed: Batch) -> Result<(), Ended> {
        let refusal = Err(error.clone());
        if error == StoreError::Fenced {
            let ended = self.desk.give_up(error).await;
            failed.answer(&refusal);
            return Err(ended);
        }
        tracing::error!(world = %self.desk.name, "{error}");
        let stalled = self.desk.host.notify(StorageEvent::Stall(error)).await;
        let mut waiting = self.desk.clear();
        let mut undo = failed.changes_after.or_else(|| waiting.iter().find_map(|batch| batch.changes_after));

        // The refusals wait for this first try, so that whoever gets one can read that nothing has changed.
        let position = self.position;
        let note = match stalled {
            Some(note) => self.take_back(&mut undo, note).await,
            None => Err(Ended),
        };
        failed.answer(if self.position > position { &Ok(()) } else { &refusal });
        waiting.iter_mut().for_each(|batch| batch.answer(&refusal));
        drop((failed, waiting));

        self.wait_for_store(undo, note?).await?;
        tracing::info!(world = %self.desk.name, "the world can be stored again, and goes on");
        Ok(())
    }

    async fn wait_for_store(&mut self, mut undo: Option<u64>, mut note: Note) -> Result<(), Ended> {
        loop {
            // A stalled world takes nothing down, so all that can come is the end of its journal.
            if let Ok(None) = timeout(STORE_RETRY, self.desk.queue.recv()).await {
                return Err(Ended);
            }
            let end = patiently(0, self.log.probe()).await;
            if end.as_ref().is_ok_and(|&end| end != self.position) {
                undo.get_or_insert(0);
            }
            note = self.take_back(&mut undo, note).await?;
            let resumed = match end {
                Ok(_) if undo.is_some() => continue,
                Ok(_) => self.resume(&note).await,
                Err(error) => Err(error),
            };
            match resumed {
                Ok(()) => return Ok(()),
                Err(StoreError::Fenced) => return Err(self.desk.give_up(StoreError::Fenced).await),
                Err(_) => {}
            }
        }
    }

    /// Puts the stored world in the place of the stalled one, if there is something to `undo` and the store can be read.
    /// It is run up to the tick in `undo`, so that its viewers do not see it jump back.
    async fn take_back(&mut self, undo: &mut Option<u64>, note: Note) -> Result<Note, Ended> {
        let Some(mut tick) = *undo else { return Ok(note) };
        if self.desk.storage.is_shared(&self.desk.name) {
            // Otherwise the next owner could show a tick that this one has shown while it waited for the store.
            tick = tick.max(note.tick.min(self.desk.gauges.horizon.load(Relaxed)));
        }
        let recovery = match self.desk.storage.read_back(&self.desk.name, tick).await {
            Ok(recovery) => recovery,
            Err(StoreError::Unavailable(_)) => return Ok(note),
            Err(error) => return Err(self.desk.give_up(error).await),
        };
        (self.position, *undo) = (recovery.end, None);
        match recovery.world {
            Some(world) => self.desk.host.notify(StorageEvent::Restore(world)).await.ok_or(Ended),
            None => {
                self.remove().await;
                Err(Ended)
            }
        }
    }

    /// Stores where the stalled world stands, and then lets it go on.
    pub(super) async fn resume(&mut self, note: &Note) -> Result<(), StoreError> {
        let max_objects = self.desk.storage.tuning.max_objects;
        self.append(seal([Record::Resume { tick: note.tick, seq: note.seq, max_objects }])?).await?;
        self.finish_snapshot().await;
        // A snapshot that was asked for may have been among what was lost.
        self.desk.gauges.snapshot_under_way.store(false, Relaxed);
        self.desk.host.notify(StorageEvent::Resume).await;
        Ok(())
    }
}
