//! Waiting for a write to be stored, and storing its answer along with it.
//!
//! A write and its receipt have to reach the store together, yet the answer is made only after the write is applied.
//! So a write with a key does not wait for the store where it is applied. It leaves a pledge in the journal, which
//! holds the segment back until the answer is there, and the waiting is done after that.

use std::{cell::RefCell, sync::Arc};

use tokio::sync::oneshot;

use super::{Receipt, StoreError};

tokio::task_local! {
    static KEYED: RefCell<Applied>;
}

pub(super) type Waiter = oneshot::Sender<Result<(), StoreError>>;

/// A receipt that is still to be made.
pub(crate) struct Pledge(pub(super) oneshot::Receiver<Arc<Receipt>>);

impl Pledge {
    /// For the first write of a request that has a key.
    pub fn take() -> Option<Self> {
        let taken = KEYED.try_with(|applied| {
            let mut applied = applied.borrow_mut();
            applied.writes.is_empty().then(|| {
                let (receipt, pledge) = oneshot::channel();
                applied.receipt = Some(receipt);
                Self(pledge)
            })
        });
        taken.ok().flatten()
    }
}

/// Says when an applied write is stored. The default is for a world that is not stored.
#[derive(Default)]
#[must_use]
pub(crate) struct Stored(Option<oneshot::Receiver<Result<(), StoreError>>>);

impl Stored {
    pub(super) fn new() -> (Waiter, Self) {
        let (waiter, stored) = oneshot::channel();
        (waiter, Self(Some(stored)))
    }

    /// Waits for the store, or leaves that to [`Applied::confirm`] if the request has a key.
    pub async fn wait(self) -> Result<(), StoreError> {
        if KEYED.try_with(|_| ()).is_err() {
            return self.outcome().await;
        }
        KEYED.with(|applied| applied.borrow_mut().writes.push(self));
        Ok(())
    }

    async fn outcome(self) -> Result<(), StoreError> {
        let Some(stored) = self.0 else { return Ok(()) };
        stored.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the journal has ended".into())))
    }
}

/// The writes of a request with a key.
#[derive(Default)]
pub(crate) struct Applied {
    receipt: Option<oneshot::Sender<Arc<Receipt>>>,
    writes: Vec<Stored>,
}

impl Applied {
    /// Runs a request that has a key, and says what it applied, if anything.
    pub async fn by<T>(request: impl Future<Output = T>) -> (T, Option<Self>) {
        let watched = async { (request.await, Some(KEYED.with(RefCell::take)).filter(|it| !it.writes.is_empty())) };
        KEYED.scope(RefCell::default(), watched).await
    }

    /// Hands in the answer, and waits until the writes and it are stored.
    pub async fn confirm(self, receipt: Arc<Receipt>) -> Result<(), StoreError> {
        if let Some(pledged) = self.receipt {
            pledged.send(receipt).ok();
        }
        for write in self.writes {
            write.outcome().await?;
        }
        Ok(())
    }
}
