//! Gives all the viewers of a world on this node one shared link to that world.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use spritecast_engine::{View, spec::Name};
use spritecast_runtime::{
    Arrival, EncoderPool, FrameSource, ServiceError, ViewerNotice, ViewerSession, WorldLink, WorldRegistry, lock,
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    frame_subscriber::SubscriberContext,
    resolver::{OwnerLookup, OwnerResolver},
    subscriptions::Subscriptions,
    viewer_proxy::ViewerProxy,
};

/// The relays of the worlds that are watched on this node.
pub(crate) struct Relays {
    lookup: OwnerLookup,
    registry: Arc<WorldRegistry>,
    encoders: EncoderPool,
    shutdown: CancellationToken,
    by_world: Mutex<HashMap<Name, Weak<Relay>>>,
}

/// The link to one incarnation of a world.
struct Relay {
    relays: Arc<Relays>,
    resolver: Arc<OwnerResolver>,
    subscriptions: Arc<Subscriptions>,
    proxy: ViewerProxy,
}

impl Relays {
    pub fn new(
        lookup: OwnerLookup,
        registry: Arc<WorldRegistry>,
        encoders: EncoderPool,
        shutdown: CancellationToken,
    ) -> Self {
        Self { lookup, registry, encoders, shutdown, by_world: Mutex::default() }
    }

    pub async fn link(self: &Arc<Self>, world: Name) -> Result<Arc<dyn WorldLink>, ServiceError> {
        let catalog = &self.lookup.catalog;
        let is_watched = lock(&self.by_world).contains_key(&world);
        let assignment =
            if is_watched { catalog.cached_assignment(&world).await? } else { catalog.assignment(&world).await? };
        let incarnation = assignment.ok_or_else(|| ServiceError::NoWorld(world.clone()))?.incarnation;
        Ok(self.get_or_create(world, incarnation))
    }

    fn get_or_create(self: &Arc<Self>, world: Name, incarnation: u64) -> Arc<Relay> {
        // Declared before the guard so that it is dropped after it: dropping the last handle to a relay takes the lock.
        let existing;
        let mut by_world = lock(&self.by_world);
        existing = by_world.get(&world).and_then(Weak::upgrade);
        if let Some(relay) = existing.as_ref().filter(|relay| relay.resolver.resolves(incarnation)) {
            return Arc::clone(relay);
        }
        let resolver = Arc::new(OwnerResolver::new(self.lookup.clone(), world.clone(), incarnation));
        let subscriptions = Subscriptions::new(SubscriberContext {
            resolver: Arc::clone(&resolver),
            encoders: self.encoders.clone(),
            budget: self.registry.budget().clone(),
            shutdown: self.shutdown.clone(),
        });
        let proxy = ViewerProxy::start(Arc::clone(&resolver));
        let relay =
            Arc::new(Relay { relays: Arc::clone(self), resolver, subscriptions: Arc::new(subscriptions), proxy });
        by_world.insert(world, Arc::downgrade(&relay));
        relay
    }
}

impl WorldLink for Relay {
    fn watch(self: Arc<Self>, view: View) -> Result<Box<dyn FrameSource>, ServiceError> {
        Ok(Box::new(self.subscriptions.watch(view)))
    }

    fn join(
        self: Arc<Self>,
        arrival: Arrival,
        notices: watch::Sender<ViewerNotice>,
    ) -> Result<Box<dyn ViewerSession>, ServiceError> {
        let permit = self.relays.registry.acquire_viewer_permit()?;
        Ok(Box::new(self.proxy.join(permit, arrival, notices)))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let mut by_world = lock(&self.relays.by_world);
        // The entry may belong to the relay of a later incarnation by now.
        if by_world.get(&self.resolver.world).is_some_and(|relay| relay.strong_count() == 0) {
            by_world.remove(&self.resolver.world);
        }
    }
}
