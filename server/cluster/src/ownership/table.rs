//! The worlds that this node owns, by name, and the task that drives each.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures_util::future::join_all;
use spritecast_engine::{FeatureLevel, World, spec::Name};
use spritecast_nats::{CurrentTerm, LeaseBucket, NatsError, random_id};
use spritecast_runtime::lock;
use tokio::{runtime::Handle, select};
use tokio_util::sync::CancellationToken;

use super::{loader::WorldLoader, owned_world::OwnedWorld};
use crate::state::{
    entry::{Assignment, Key},
    ownership::{Action, Message, Ownership},
};

pub(crate) struct OwnedWorlds {
    term: CurrentTerm,
    bucket: Arc<LeaseBucket>,
    loader: WorldLoader,
    /// The threads that do I/O. Some callers are on the encoders' threads instead.
    runtime: Handle,
    by_name: Mutex<HashMap<Name, Arc<OwnedWorld>>>,
    /// Cancelled under the lock of `by_name`, so that no world is accepted afterwards.
    leaving: CancellationToken,
}

impl OwnedWorlds {
    pub fn new(term: CurrentTerm, bucket: Arc<LeaseBucket>, loader: WorldLoader) -> Self {
        let (runtime, leaving) = (Handle::current(), CancellationToken::new());
        Self { term, bucket, loader, runtime, by_name: Mutex::default(), leaving }
    }

    pub fn all(&self) -> Vec<Arc<OwnedWorld>> {
        lock(&self.by_name).values().cloned().collect()
    }

    /// The world, once it is recovered. `None` if this node may not answer for it.
    pub async fn open(self: &Arc<Self>, name: &Name) -> Option<Arc<OwnedWorld>> {
        let known = lock(&self.by_name).get(name).cloned();
        let owned = match known {
            Some(owned) => owned,
            // The caller may have heard of the assignment before this node has.
            None => self.accept(name, self.bucket.read_assignment(name).await.ok()??, None)?,
        };
        owned.wait_until_open().await.then_some(owned)
    }

    /// Whether this node may give an answer that it has just read from the world.
    ///
    /// A lease does not show that a world is absent: if the bucket is lost, another node may create a world of which
    /// nothing is stored at once. So the assignment is confirmed in that case.
    pub async fn may_answer(&self, owned: &OwnedWorld) -> bool {
        owned.is_authoritative()
            && (owned.exists() || matches!(self.bucket.confirm(&owned.name, &owned.assignment).await, Ok(Some(_))))
    }

    /// Assigns a world to this node unless it has an assignment, and starts it as `initial` unless it is stored. Of two
    /// nodes that try at once, only one succeeds.
    pub async fn create(
        self: &Arc<Self>,
        name: Name,
        initial: Box<World>,
    ) -> Result<Option<Arc<OwnedWorld>>, NatsError> {
        let key = Key::World(name.clone());
        let (node, level) = (self.term.get().node, FeatureLevel::V1);
        let assignment = Assignment { node, incarnation: random_id(), level, epoch: 0 };
        let entry = self.bucket.read(&key).await?;
        if entry.exists() {
            return Ok(None);
        }
        let Some(epoch) = self.bucket.write(&key, entry.revision, &assignment).await? else { return Ok(None) };
        Ok(self.accept(&name, Assignment { epoch, ..assignment }, Some(initial)))
    }

    /// Begins to own a world, or returns the one of that name that is owned already. `None` if the assignment is not
    /// for this node's present term, or the node is leaving. `initial` becomes the world if none is stored.
    pub fn accept(
        self: &Arc<Self>,
        name: &Name,
        assignment: Assignment,
        initial: Option<Box<World>>,
    ) -> Option<Arc<OwnedWorld>> {
        let term = self.term.get();
        let mut by_name = lock(&self.by_name);
        if let Some(owned) = by_name.get(name) {
            return Some(Arc::clone(owned));
        }
        if assignment.node != term.node || self.leaving.is_cancelled() {
            return None;
        }
        let (state, first_action) = Ownership::begin();
        let owned = Arc::new(OwnedWorld::new(name.clone(), assignment, term, Arc::clone(&self.loader.registry), state));
        by_name.insert(name.clone(), Arc::clone(&owned));
        self.runtime.spawn(Arc::clone(self).drive(Arc::clone(&owned), first_action, initial));
        Some(owned)
    }

    /// Hands all worlds over to other nodes, and accepts no more.
    pub async fn hand_over_all(&self) {
        let worlds: Vec<_> = {
            let by_name = lock(&self.by_name);
            self.leaving.cancel();
            by_name.values().cloned().collect()
        };
        join_all(worlds.iter().map(|owned| owned.ended())).await;
    }

    /// Drives one world's state machine to its end.
    async fn drive(self: Arc<Self>, owned: Arc<OwnedWorld>, first_action: Action, mut initial: Option<Box<World>>) {
        self.loader.attach(&owned);
        let mut action = Some(first_action);
        while !owned.has_ended() {
            let is_active = owned.is_active();
            action = select! {
                biased;
                () = owned.term.ended(), if is_active => owned.handle(Message::LeaseEnded),
                () = owned.unassigned.cancelled(), if is_active => owned.handle(Message::Unassigned),
                () = self.leaving.cancelled(), if is_active => owned.handle(Message::Leaving),
                next = self.step(&owned, action, &mut initial) => next,
            };
        }
    }

    /// Carries out the action, or waits for the timeout if there is none. Returns the next action.
    async fn step(
        &self,
        owned: &OwnedWorld,
        action: Option<Action>,
        initial: &mut Option<Box<World>>,
    ) -> Option<Action> {
        let message = match action {
            None => return owned.handle_timeout().await,
            Some(Action::Recover { release_if_absent }) => self.loader.recover(owned, initial, release_if_absent).await,
            Some(Action::HandOver) => {
                self.loader.hand_over(owned).await;
                Message::HandedOver
            }
            Some(Action::Unload) => {
                self.loader.unload(owned).await;
                lock(&self.by_name).remove(&owned.name);
                Message::Unloaded
            }
        };
        owned.handle(message)
    }
}
