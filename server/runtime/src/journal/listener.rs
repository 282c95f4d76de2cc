//! The events through which a journal writer stalls, restores, resumes and ends its world.

use futures_util::future::BoxFuture;
use spritecast_engine::World;

use super::record::Progress;
use crate::store::StoreError;

/// A change in a world's storage that the world has to act on.
pub(crate) enum StorageEvent {
    /// The store has failed. The world must flush its journal, and may neither tick nor change until it is resumed.
    Stall(StoreError),
    /// Changes were lost, so this stored world replaces the stalled one.
    Restore(Box<World>),
    /// The stalled world may run again. Viewers may have joined and left meanwhile.
    Resume,
    /// This server no longer stores the world. Without an error, the world was deleted or never created.
    End(Option<StoreError>),
}

/// Receives the storage events of one world.
pub(crate) trait StorageListener: Send + Sync {
    /// Resolves once the world has acted on the event, to the world's progress, or to `None` if the world has ended.
    fn notify(&self, event: StorageEvent) -> BoxFuture<'_, Option<Progress>>;
}
