//! The queue of batches from a world to its journal writer. Batches that wait together are merged (group commit).

use tokio::sync::mpsc;

use super::batch::Batch;

/// The receiving end. The channel has no bound of its own: writes are refused while the backlog is too large.
pub(super) struct BatchQueue {
    receiver: mpsc::UnboundedReceiver<Batch>,
    /// A batch that was received, but did not fit into the last segment.
    held_back: Option<Batch>,
}

impl BatchQueue {
    pub fn channel() -> (mpsc::UnboundedSender<Batch>, Self) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (sender, Self { receiver, held_back: None })
    }

    /// Waits for a batch, and merges into it as many of the next as fit into one segment. Returns `None` once the queue
    /// is empty and its sender is gone. The future is safe to cancel.
    pub async fn next(&mut self) -> Option<Batch> {
        let mut batch = match self.held_back.take() {
            Some(batch) => batch,
            None => self.receiver.recv().await?,
        };
        while let Ok(next) = self.receiver.try_recv() {
            if !batch.can_merge(&next) {
                self.held_back = Some(next);
                break;
            }
            batch.merge(next);
        }
        Some(batch)
    }

    /// Removes all waiting batches.
    pub fn drain(&mut self) -> Vec<Batch> {
        self.held_back.take().into_iter().chain(std::iter::from_fn(|| self.receiver.try_recv().ok())).collect()
    }
}
