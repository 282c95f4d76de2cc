//! Encodes and stores a snapshot in the background, while the world's journal goes on.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Instant,
};

use bytes::Bytes;
use spritecast_engine::{FeatureLevel, spec::Name};
use tokio::task::{JoinHandle, spawn_blocking};

use super::{
    batch::{PendingSnapshot, hashed_progress, state_record},
    encoding::encode,
    record::Record,
    shared::SharedState,
    storage::Storage,
    timeout::with_timeout,
};
use crate::{
    receipts::Receipt,
    store::{SnapshotInfo, StoreError, StoreWriter},
};

/// Spawns a task that stores a snapshot of the world's unexpired receipts, and of its `state` if one is given.
///
/// A failure is only logged, because the journal alone is enough to recover the world.
pub(super) fn spawn_snapshot(
    storage: &Arc<Storage>,
    name: &Name,
    shared: &Arc<SharedState>,
    store: &Arc<dyn StoreWriter>,
    info: SnapshotInfo,
    state: Option<PendingSnapshot>,
) -> JoinHandle<()> {
    let (receipts, max_objects) = (storage.receipts.of_world(name), storage.tuning.max_objects);
    shared.bytes_since_snapshot.store(0, Relaxed);
    shared.segments_since_snapshot.store(0, Relaxed);
    shared.is_snapshot_pending.store(true, Relaxed);
    let has_state = state.is_some();
    let encode_all = {
        let shared = Arc::clone(shared);
        move || encode_snapshot(state, receipts, max_objects, &shared)
    };
    let (storage, name, shared, store) = (Arc::clone(storage), name.clone(), Arc::clone(shared), Arc::clone(store));
    tokio::spawn(async move {
        // Replacing or deleting a world waits for its last snapshot, so one of receipts alone joins no queue.
        let encoded = match has_state {
            true => storage.run_in_background(&name, encode_all).await,
            false => spawn_blocking(encode_all).await.unwrap_or_else(|error| Err(error.into())),
        };
        let stored = match encoded {
            Ok(bytes) => with_timeout(bytes.len(), store.put_snapshot(info, bytes)).await,
            Err(error) => Err(error),
        };
        if let Err(error) = stored {
            tracing::warn!(world = %name, "a snapshot was not stored, so a restart may take longer: {}", error.cause());
        }
        shared.is_snapshot_pending.store(false, Relaxed);
    })
}

/// Also stores the snapshot's size and encoding time in `shared`, since they decide when the next one is due.
fn encode_snapshot(
    state: Option<PendingSnapshot>,
    receipts: Vec<Arc<Receipt>>,
    max_objects: usize,
    shared: &SharedState,
) -> Result<Bytes, StoreError> {
    let start = Instant::now();
    let level = state.as_ref().map_or(FeatureLevel::V1, |state| state.copy.feature_level());
    let (mut head, mut tail) = (Vec::new(), None);
    if let Some(PendingSnapshot { progress, copy, is_final }) = state {
        let tick = progress.tick;
        head.push(hashed_progress(progress, &copy, shared));
        head.push(state_record(tick, *copy, max_objects));
        tail = is_final.then_some(Record::Closed);
    }
    let bytes = encode(level, head.into_iter().chain(receipts.into_iter().map(Record::Receipt)).chain(tail))?.bytes;
    shared.snapshot_time.set(start.elapsed());
    shared.snapshot_bytes.store(bytes.len(), Relaxed);
    Ok(bytes)
}
