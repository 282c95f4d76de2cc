//! Handles a failure of the store: stalls the world, rolls back the changes that were not stored, and retries until the
//! store works again.

use std::sync::atomic::Ordering::Relaxed;

use spritecast_engine::{FeatureLevel, Tuning};
use tokio::time::timeout;

use super::{
    batch::Batch,
    encoding::encode,
    listener::StorageEvent,
    record::{Progress, Record},
    recovery::RunTo,
    timeout::with_timeout,
    writer::{Ended, JournalWriter},
};
use crate::{limits::STORE_RETRY, store::StoreError};

impl JournalWriter {
    /// Deals with a batch that failed to be stored. Returns once the world runs again, or has ended.
    pub(super) async fn handle_outage(&mut self, error: StoreError, mut failed: Batch) -> Result<(), Ended> {
        let failure = Err(error.clone());
        if error == StoreError::Fenced {
            let ended = self.context.abort(error).await;
            failed.notify_waiters(&failure);
            return Err(ended);
        }
        tracing::error!(world = %self.context.name, "{error}");
        let outage = StoreError::Unavailable(error.cause());
        let stalled = self.context.listener.notify(StorageEvent::Stall(outage.clone())).await;
        let mut queued = self.context.drain_queue();
        let mut rollback_tick = failed.changes_after.or_else(|| queued.iter().find_map(|batch| batch.changes_after));

        // The writes fail only after this first attempt to roll back, so that their callers read a world without them.
        let failed_position = self.position;
        let progress = match stalled {
            Some(progress) => self.roll_back(&mut rollback_tick, progress).await,
            None => Err(Ended),
        };
        let was_stored_after_all = self.position > failed_position;
        // A store that has only refused one segment still works, so the world goes on before the caller's next write.
        let has_resumed = match (&error, &progress) {
            (StoreError::Full(_), Ok(progress)) if rollback_tick.is_none() => self.resume(progress).await.is_ok(),
            _ => false,
        };
        failed.notify_waiters(if was_stored_after_all { &Ok(()) } else { &failure });
        for batch in &mut queued {
            batch.notify_waiters(&Err(outage.clone()));
        }
        drop((failed, queued));

        if !has_resumed {
            self.wait_for_store(rollback_tick, progress?).await?;
        }
        tracing::info!(world = %self.context.name, "the world can be stored again, and goes on");
        Ok(())
    }

    /// Probes the store periodically, and resumes the world once any pending rollback is done and a write succeeds.
    async fn wait_for_store(&mut self, mut rollback_tick: Option<u64>, mut progress: Progress) -> Result<(), Ended> {
        loop {
            // A stalled world records nothing, so the queue can only report the end of the journal.
            if let Ok(None) = timeout(STORE_RETRY, self.context.queue.next()).await {
                return Err(Ended);
            }
            let end = with_timeout(0, self.store.probe()).await;
            if end.as_ref().is_ok_and(|&end| end != self.position) {
                // An append that seemed to fail has arrived late, so the world has to be read back.
                rollback_tick.get_or_insert(0);
            }
            progress = self.roll_back(&mut rollback_tick, progress).await?;
            let resumed = match end {
                Ok(_) if rollback_tick.is_some() => continue,
                Ok(_) => self.resume(&progress).await,
                Err(error) => Err(error),
            };
            match resumed {
                Ok(()) => return Ok(()),
                Err(StoreError::Fenced) => return Err(self.context.abort(StoreError::Fenced).await),
                Err(_) => {}
            }
        }
    }

    /// Replaces the stalled world with the stored one, if `rollback_tick` is set and the store can be read, and then
    /// clears `rollback_tick`. The stored world is run up to that tick, so that viewers do not see time jump back.
    ///
    /// Takes the world's progress before the rollback, and returns its progress afterwards.
    async fn roll_back(&mut self, rollback_tick: &mut Option<u64>, progress: Progress) -> Result<Progress, Ended> {
        let Some(mut tick) = *rollback_tick else { return Ok(progress) };
        if self.context.storage.is_shared(&self.context.name) {
            // Otherwise the next owner could show a tick that this owner has shown while it waited for the store.
            tick = tick.max(progress.tick.min(self.context.shared.tick_limit.load(Relaxed)));
        }
        let stored = match self.context.storage.load(&self.context.name, RunTo::Tick(tick)).await {
            Ok(stored) => stored,
            Err(StoreError::Unavailable(_)) => return Ok(progress),
            Err(error) => return Err(self.context.abort(error).await),
        };
        self.position = stored.end;
        *rollback_tick = None;
        match stored.world {
            Some(world) => self.context.listener.notify(StorageEvent::Restore(world)).await.ok_or(Ended),
            None => {
                self.erase_world().await;
                Err(Ended)
            }
        }
    }

    /// Stores a resume record for the stalled world, and then lets the world run again.
    pub(super) async fn resume(&mut self, progress: &Progress) -> Result<(), StoreError> {
        let Tuning { max_objects, rules, .. } = self.context.storage.tuning;
        let record = Record::Resume { tick: progress.tick, seq: progress.seq, max_objects, rules };
        self.append(encode(FeatureLevel::V1, [record])?, true).await?;
        self.wait_for_snapshot().await;
        // A requested snapshot may have been in one of the batches that were dropped.
        self.context.shared.is_snapshot_pending.store(false, Relaxed);
        self.context.listener.notify(StorageEvent::Resume).await;
        Ok(())
    }
}
