//! Carries out what an owned world's state machine asks for: recovering the world, handing it over, and unloading it.

use std::sync::Arc;

use spritecast_engine::{World, spec::Name};
use spritecast_nats::LeaseBucket;
use spritecast_runtime::{Ending, ServiceError, WorldRegistry, journal::Storage, store::StoreError};
use tokio::sync::Semaphore;

use super::owned_world::OwnedWorld;
use crate::{
    limits::CONCURRENT_MOVES,
    state::{
        entry::{Assignment, Key},
        ownership::Message,
    },
    store::JetStreamStore,
};

/// Moves worlds between JetStream and this node's registry.
pub(crate) struct WorldLoader {
    bucket: Arc<LeaseBucket>,
    store: JetStreamStore,
    storage: Arc<Storage>,
    pub(super) registry: Arc<WorldRegistry>,
    /// Limits the recoveries that run at once.
    permits: Semaphore,
}

impl WorldLoader {
    /// `storage` has to be made on `store`, and `registry` on `storage`.
    pub fn new(
        bucket: Arc<LeaseBucket>,
        store: JetStreamStore,
        storage: Arc<Storage>,
        registry: Arc<WorldRegistry>,
    ) -> Self {
        Self { bucket, store, storage, registry, permits: Semaphore::new(CONCURRENT_MOVES) }
    }

    /// Lets the store read and write the world's journal, until the world is unloaded.
    pub(super) fn attach(&self, owned: &OwnedWorld) {
        self.store.attach(&owned.name, owned.assignment, owned.unassigned.clone(), Arc::clone(&owned.term.deadline));
    }

    /// Starts the stored world. If none is stored, it starts the `initial` one, or else may release the assignment.
    pub(super) async fn recover(
        &self,
        owned: &OwnedWorld,
        initial: &mut Option<Box<World>>,
        release_if_absent: bool,
    ) -> Message {
        let world = &owned.name;
        match self.try_recover(owned, initial, release_if_absent).await {
            Ok(message) => message,
            Err(error @ (StoreError::Unavailable(_) | StoreError::Full(_) | StoreError::Fenced)) => {
                tracing::warn!(%world, "cannot take the world up yet: {}", error.cause());
                Message::StoreUnavailable
            }
            Err(error) => {
                tracing::error!(%world, "cannot take the world up: {error}");
                Message::Unreadable(error)
            }
        }
    }

    async fn try_recover(
        &self,
        OwnedWorld { name, assignment, .. }: &OwnedWorld,
        initial: &mut Option<Box<World>>,
        release_if_absent: bool,
    ) -> Result<Message, StoreError> {
        let _permit = self.permits.acquire().await;
        if self.bucket.confirm(name, assignment).await?.is_none() {
            return Ok(Message::Unassigned);
        }
        let recovered = self.storage.recover(name.clone()).await?;
        let is_stored = recovered.exists();
        self.registry.resume(recovered, false).await.map_err(store_error)?;
        match initial.take() {
            _ if is_stored => {}
            Some(initial) => self.registry.put(name.clone(), initial).await.map_err(store_error)?,
            None if release_if_absent => {
                return self.release(name, assignment).await;
            }
            None => {}
        }
        Ok(Message::Recovered)
    }

    /// Deletes the assignment, whose revision has changed if its level has.
    async fn release(&self, world: &Name, assignment: &Assignment) -> Result<Message, StoreError> {
        while let Some(current) = self.bucket.confirm(world, assignment).await? {
            if self.bucket.delete(&Key::World(world.clone()), current.epoch).await? {
                break;
            }
        }
        Ok(Message::Unassigned)
    }

    /// Stops the world, stores the rest of its journal, and assigns it to another node if there is one.
    pub(super) async fn hand_over(&self, OwnedWorld { name: world, assignment, .. }: &OwnedWorld) {
        self.store.seal(world);
        self.registry.evict(world, Ending::HandedOver).await;
        match self.bucket.reassign(world, assignment).await {
            Ok(()) => tracing::info!(%world, "handed the world over"),
            Err(error) => tracing::info!(%world, "the world waits for the next node, since {error}"),
        }
    }

    /// Stops the world if it still runs, without storing anything more.
    pub(super) async fn unload(&self, owned: &OwnedWorld) {
        self.store.detach(&owned.name);
        self.registry.evict(&owned.name, Ending::StorageLost(StoreError::Fenced)).await;
    }
}

/// A refusal of the registry, as a reason to try the recovery again.
fn store_error(error: ServiceError) -> StoreError {
    match error {
        ServiceError::Store(error) => error,
        other => StoreError::Unavailable(other.to_string()),
    }
}
