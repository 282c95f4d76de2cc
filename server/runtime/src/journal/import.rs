//! Writes a world into a store without running it, as a backup does.

use spritecast_engine::{FeatureLevel, World, spec::Name};

use super::{
    batch::state_record,
    encoding::encode,
    record::{Progress, Record},
};
use crate::store::{SnapshotInfo, Store, StoreError};

/// Stores a world as the start of a history, with its hash. `max_objects` is the limit that a replay runs it with.
///
/// The history does not end in a clean exit, since the original may have gone on. A server that resumes it therefore
/// skips the event numbers that the original may have used.
pub async fn import_world(store: &dyn Store, name: &Name, world: &World, max_objects: usize) -> Result<(), StoreError> {
    let (copy, tick) = (world.snapshot(), world.current_tick());
    let progress = Record::Progress(Progress { hash: Some(copy.hash()), ..Progress::of(world) });
    let segment = encode(world.feature_level(), [state_record(tick, copy, max_objects), progress])?.bytes;
    let (writer, position) = store.claim(name).await?;
    writer.append(position, segment).await?;
    // The segment holds the whole world, so the snapshot that marks its start is empty.
    let snapshot = encode(FeatureLevel::V1, [])?.bytes;
    writer.put_snapshot(SnapshotInfo { position, tick, starts_generation: true }, snapshot).await
}
