//! The task that drives the lease's state machine: it supplies the time, and makes the requests to NATS.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use spritecast_runtime::lock;
use tokio::{
    select,
    sync::Notify,
    task::JoinHandle,
    time::{sleep_until, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{reporter::NodeReporter, term::CurrentTerm};
use crate::{
    bucket::LeaseBucket,
    connection::{Nats, NatsError},
    state::{
        entry::Key,
        lease::{Action, Lease, Message, State},
    },
};

/// A handle to the task that acquires this node's lease, and renews it until the node resigns.
pub struct LeaseRenewer {
    term: CurrentTerm,
    held: Arc<Notify>,
    resign: CancellationToken,
    task: Mutex<Option<JoinHandle<()>>>,
}

impl LeaseRenewer {
    pub fn start(process: u64, nats: Arc<Nats>, bucket: Arc<LeaseBucket>, reporter: NodeReporter) -> Self {
        let lease = Lease::new(Instant::now(), process);
        let term = CurrentTerm::new(lease.node());
        let held = Arc::new(Notify::new());
        let resign = CancellationToken::new();
        let driver = Driver { lease, nats, bucket, reporter, term: term.clone(), held: Arc::clone(&held) };
        let task = tokio::spawn(driver.run(resign.clone()));
        Self { term, held, resign, task: Mutex::new(Some(task)) }
    }

    pub fn current_term(&self) -> CurrentTerm {
        self.term.clone()
    }

    /// Waits until the lease has been acquired. Only one task may wait.
    pub async fn acquired(&self) {
        self.held.notified().await;
    }

    /// Gives the lease up, and waits until its entry is deleted or that has failed.
    pub async fn resign(&self) {
        self.resign.cancel();
        let task = lock(&self.task).take();
        if let Some(task) = task {
            task.await.ok();
        }
    }
}

struct Driver {
    lease: Lease,
    nats: Arc<Nats>,
    bucket: Arc<LeaseBucket>,
    reporter: NodeReporter,
    term: CurrentTerm,
    held: Arc<Notify>,
}

impl Driver {
    async fn run(mut self, resign: CancellationToken) {
        let mut action = self.lease.handle(Instant::now(), Message::Timeout);
        while let Some(deadline) = self.lease.timeout() {
            let may_resign = !self.lease.is_given_up();
            let message = select! {
                biased;
                () = resign.cancelled(), if may_resign => Message::Resign,
                message = self.next_message(action, deadline) => message,
            };
            action = self.lease.handle(Instant::now(), message);
            self.update_term();
        }
        if self.lease.state() == (State::Resigned { is_deleted: false }) {
            tracing::warn!(
                "NATS cannot be told that this node leaves, so the others will wait for its lease to run out"
            );
        }
    }

    /// Waits for the answer to the action, if there is one, but not past the deadline.
    async fn next_message(&mut self, action: Option<Action>, deadline: Instant) -> Message {
        let Some(action) = action else {
            sleep_until(deadline.into()).await;
            return Message::Timeout;
        };
        let (message, error) = match timeout_at(deadline.into(), self.perform(action)).await {
            Ok(Ok(answer)) => return answer,
            Ok(Err(error)) => (Message::Failed, error),
            Err(elapsed) => (Message::Timeout, NatsError::new(elapsed)),
        };
        if action != Action::Repair && !self.lease.is_given_up() {
            tracing::debug!("the lease was not renewed: {error}");
        }
        message
    }

    async fn perform(&mut self, action: Action) -> Result<Message, NatsError> {
        let key = Key::Node(self.lease.node());
        Ok(match action {
            Action::Write { revision } => match self.bucket.write(&key, revision, &self.reporter.report()).await? {
                Some(revision) => Message::Written { revision },
                None => Message::Conflict,
            },
            Action::Read => {
                let entry = self.bucket.read(&key).await?;
                if entry.exists() { Message::Present { revision: entry.revision } } else { Message::Absent }
            }
            Action::Delete { revision } => {
                if self.bucket.delete(&key, revision).await? {
                    Message::Absent
                } else {
                    Message::Conflict
                }
            }
            Action::Repair => {
                self.nats.provision().await?;
                Message::RepairEnded
            }
        })
    }

    /// Makes the state of the lease known to the rest of the node.
    fn update_term(&self) {
        let term = self.term.get();
        if term.node != self.lease.node() {
            tracing::warn!("this node's lease ran out, so others take its worlds; it joins again without them");
            self.term.advance(self.lease.node());
        } else if self.lease.is_given_up() {
            term.end();
        } else if let Some(time) = self.lease.valid_until() {
            term.deadline.extend_to(time);
            self.held.notify_one();
        }
    }
}
