//! Tells the caller of a write when the write is stored.

use tokio::sync::oneshot;

use crate::store::StoreError;

/// The journal writer's end of a [`Commit`].
pub(super) type CommitSender = oneshot::Sender<Result<(), StoreError>>;

/// Resolves when a write that has been applied is stored, or has failed to be.
#[must_use]
pub(crate) struct Commit(Option<oneshot::Receiver<Result<(), StoreError>>>);

impl Commit {
    pub(super) fn channel() -> (CommitSender, Self) {
        let (sender, receiver) = oneshot::channel();
        (sender, Self(Some(receiver)))
    }

    /// For a world without a journal, where there is nothing to wait for.
    pub fn not_stored() -> Self {
        Self(None)
    }

    pub async fn wait(self) -> Result<(), StoreError> {
        let Some(receiver) = self.0 else { return Ok(()) };
        receiver.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the journal has ended".into())))
    }
}
