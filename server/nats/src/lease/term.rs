//! The state of this node's lease, in a form that other tasks can read and wait on.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use spritecast_runtime::{lock, store::LeaseDeadline};
use tokio_util::sync::CancellationToken;

use crate::state::entry::NodeId;

/// One lease, from its first write until it is revoked or given up.
pub struct Term {
    pub node: NodeId,
    /// Shared with the worlds, which stop ticking when it passes.
    pub deadline: Arc<LeaseDeadline>,
    ended: CancellationToken,
}

impl Term {
    fn new(node: NodeId) -> Arc<Self> {
        Arc::new(Self { node, deadline: Arc::default(), ended: CancellationToken::new() })
    }

    /// Whether the lease is valid at this moment. One that is not may become so again, unless the term has ended.
    pub fn is_valid(&self) -> bool {
        self.deadline.holds_at(Instant::now())
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(super) fn end(&self) {
        self.deadline.end();
        self.ended.cancel();
    }
}

/// A handle to whichever term this node is in. Cheap to clone.
#[derive(Clone)]
pub struct CurrentTerm(Arc<Mutex<Arc<Term>>>);

impl CurrentTerm {
    pub(super) fn new(node: NodeId) -> Self {
        Self(Arc::new(Mutex::new(Term::new(node))))
    }

    pub fn get(&self) -> Arc<Term> {
        Arc::clone(&lock(&self.0))
    }

    /// Ends the present term, and begins that of `node`.
    pub(super) fn advance(&self, node: NodeId) {
        self.get().end();
        *lock(&self.0) = Term::new(node);
    }
}
