//! Counts the input of one world's viewers from the moment when it is queued until it has been applied and stored.

use std::sync::Arc;

use super::budget::{Category, MemoryBudget, Priority, Reservation};
use crate::limits::{INPUT_BYTES, QUEUED_JOBS, SMALL_MEMORY, WORLD_INPUT_SHARE};

/// The input that waits for one world.
pub(crate) struct InputBacklog(Arc<Reservation>);

/// One input's part of an [`InputBacklog`], which is given back when this is dropped.
pub(crate) struct QueuedInput {
    backlog: Arc<Reservation>,
    bytes: usize,
}

impl InputBacklog {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self(Arc::new(budget.reservation(Category::Input)))
    }

    /// Adds an input that holds `heap_bytes`, unless too much is waiting. A world that keeps up is never refused.
    pub fn admit(&self, heap_bytes: usize) -> Option<QueuedInput> {
        let (waiting, bytes) = (self.0.bytes(), INPUT_BYTES + heap_bytes);
        let limit = (self.0.budget().limit() / WORLD_INPUT_SHARE).min(2 * QUEUED_JOBS * INPUT_BYTES);
        if waiting < SMALL_MEMORY {
            self.0.force_grow(bytes);
        } else if waiting >= limit || self.0.grow(Priority::Essential, bytes).is_err() {
            return None;
        }
        Some(QueuedInput { backlog: Arc::clone(&self.0), bytes })
    }
}

impl Drop for QueuedInput {
    fn drop(&mut self) {
        self.backlog.release(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From outside, this would take a world or a store that hangs.
    #[test]
    fn one_worlds_waiting_input_is_bounded_and_leaves_room_for_anothers() {
        let budget = MemoryBudget::new(WORLD_INPUT_SHARE * 1_000 * INPUT_BYTES);
        let [stuck, other] = [(); 2].map(|()| InputBacklog::new(&budget));
        let waiting: Vec<_> = std::iter::from_fn(|| stuck.admit(0)).take(2_000).collect();
        assert_eq!(waiting.len(), 1_000);
        assert!(other.admit(0).is_some());
        drop(waiting);
        assert_eq!(budget.reserved(Category::Input), 0);
    }
}
