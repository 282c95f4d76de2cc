//! One world that this node owns, as the requests for it see it.

use std::{sync::Arc, time::Instant};

use spritecast_engine::spec::Name;
use spritecast_nats::Term;
use spritecast_runtime::{WorldHandle, WorldRegistry, limits::OWNER_WAIT, store::StoreError};
use tokio::{
    sync::watch,
    time::{timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;

use crate::state::{
    entry::Assignment,
    ownership::{Action, Message, Ownership, Phase},
};

pub(crate) struct OwnedWorld {
    pub name: Name,
    pub assignment: Assignment,
    /// The term that the assignment names.
    pub(super) term: Arc<Term>,
    /// Cancelled when the journal's writer finds that the assignment is gone. The world then ends here, and must not be
    /// reported as absent.
    pub(super) unassigned: CancellationToken,
    registry: Arc<WorldRegistry>,
    /// Its receivers are woken when the phase changes, and not for each write.
    state: watch::Sender<Ownership>,
}

/// A write in flight. Until it is dropped, the world's assignment is not released, and a handover waits for a while.
pub(crate) struct WriteGuard<'a>(&'a OwnedWorld);

impl Drop for WriteGuard<'_> {
    fn drop(&mut self) {
        self.0.handle(Message::WriteEnded { world_exists: self.0.exists() });
    }
}

impl OwnedWorld {
    pub(super) fn new(
        name: Name,
        assignment: Assignment,
        term: Arc<Term>,
        registry: Arc<WorldRegistry>,
        state: Ownership,
    ) -> Self {
        Self {
            name,
            assignment,
            term,
            unassigned: CancellationToken::new(),
            registry,
            state: watch::Sender::new(state),
        }
    }

    /// Whether the world runs on this node. It does not before it is created, or if it cannot be read.
    pub fn exists(&self) -> bool {
        self.registry.contains(&self.name)
    }

    /// The running world, if it exists.
    pub fn world(&self) -> Option<WorldHandle> {
        self.registry.get(&self.name).ok()
    }

    /// Whether this node may answer for the world at this moment.
    pub fn is_authoritative(&self) -> bool {
        self.is_active() && self.term.is_valid() && !self.unassigned.is_cancelled()
    }

    /// Waits a limited time for the world to be recovered, and says whether this node may then answer for it.
    pub async fn wait_until_open(&self) -> bool {
        timeout(OWNER_WAIT, self.wait_for(|state| !state.is_recovering())).await.is_ok() && self.is_authoritative()
    }

    /// Admits a write, if the world is open.
    pub fn begin_write(&self) -> Option<WriteGuard<'_>> {
        let mut is_admitted = false;
        self.state.send_if_modified(|state| {
            is_admitted = state.begin_write();
            false
        });
        is_admitted.then(|| WriteGuard(self))
    }

    /// Why the stored world cannot be read.
    pub fn read_error(&self) -> Option<StoreError> {
        self.state.borrow().read_error().cloned()
    }

    /// Waits until the world no longer runs on this node.
    pub async fn ended(&self) {
        self.wait_for(|state| state.phase() == Phase::Ended).await;
    }

    pub(super) fn is_active(&self) -> bool {
        self.state.borrow().is_active()
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.borrow().phase() == Phase::Ended
    }

    pub(super) fn handle(&self, message: Message) -> Option<Action> {
        self.handle_with(|| message)
    }

    /// Waits for the state machine's timeout, which the end of a write can bring forward, and handles it.
    pub(super) async fn handle_timeout(&self) -> Option<Action> {
        let due = self.state.borrow().timeout()?;
        timeout_at(due.into(), self.wait_for(|state| state.is_timeout_due(Instant::now()))).await.ok();
        self.handle_with(|| Message::Timeout { world_exists: self.exists() })
    }

    /// Makes the message under the state's lock, so that no write begins or ends in between.
    fn handle_with(&self, message: impl FnOnce() -> Message) -> Option<Action> {
        let mut action = None;
        self.state.send_if_modified(|state| {
            let before = state.phase();
            action = state.handle(Instant::now(), message());
            state.phase() != before
        });
        action
    }

    async fn wait_for(&self, condition: fn(&Ownership) -> bool) {
        self.state.subscribe().wait_for(condition).await.ok();
    }
}
