//! Counts reserved bytes against a limit.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use spritecast_engine::{Error, ErrorKind};

use crate::limits::{CONNECTIONS_SHARE, ESSENTIAL_SHARE};

/// What memory is reserved for. The metrics give a figure for each.
#[derive(Clone, Copy, Debug)]
pub enum Category {
    Worlds,
    Views,
    Requests,
    Connections,
    /// Answers and frames that wait to be written to a socket.
    Outgoing,
    /// The answers that are kept for idempotency keys.
    Receipts,
}

impl Category {
    pub const ALL: [Self; 6] =
        [Self::Worlds, Self::Views, Self::Requests, Self::Connections, Self::Outgoing, Self::Receipts];
}

/// How much of the budget a reservation may use up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// For work that adds to what the server holds. It has to leave a share of the budget free.
    Growth,
    /// For work that reads, changes or shows what the server holds already, which a full server should go on doing.
    Essential,
}

/// The budget has no room for a reservation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "this is past the server's limit of {} MiB of memory; try again later, delete something, or raise --max-memory",
    limit >> 20
)]
pub struct OutOfMemory {
    limit: usize,
}

impl From<OutOfMemory> for Error {
    fn from(refusal: OutOfMemory) -> Self {
        Self::new(ErrorKind::Memory, refusal.to_string())
    }
}

/// A limit on memory, and the bytes that are reserved under it. Clones share one count.
#[derive(Clone, Debug)]
pub struct MemoryBudget(Arc<Counters>);

#[derive(Debug)]
struct Counters {
    limit: usize,
    total: AtomicUsize,
    by_category: [AtomicUsize; Category::ALL.len()],
    on_change: fn(total: usize, limit: usize),
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Self {
        Self::with_observer(limit, |_, _| {})
    }

    /// A budget that calls `on_change` whenever the total of its reservations has changed.
    pub fn with_observer(limit: usize, on_change: fn(total: usize, limit: usize)) -> Self {
        Self(Arc::new(Counters { limit, total: AtomicUsize::new(0), by_category: Default::default(), on_change }))
    }

    pub fn limit(&self) -> usize {
        self.0.limit
    }

    pub fn reserved(&self, category: Category) -> usize {
        self.0.by_category[category as usize].load(Relaxed)
    }

    /// The bytes that can still be reserved at this priority.
    pub fn available(&self, priority: Priority) -> usize {
        self.ceiling(priority).saturating_sub(self.0.total.load(Relaxed))
    }

    /// Checks for room without reserving it: for memory that is needed only for a moment, or that is reserved elsewhere
    /// right afterwards.
    pub fn check(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes < self.available(priority) { Ok(()) } else { Err(self.refusal()) }
    }

    /// A reservation of no bytes, which can then be resized.
    pub fn reservation(&self, category: Category) -> Reservation {
        Reservation { budget: self.clone(), category, bytes: AtomicUsize::new(0) }
    }

    /// Reserves the memory of a connection. Connections have a share of their own, so that a full server can still be
    /// told to delete something.
    pub fn reserve_connection(&self, bytes: usize) -> Result<Reservation, OutOfMemory> {
        if self.reserved(Category::Connections) + bytes > self.limit() / CONNECTIONS_SHARE {
            self.check(Priority::Essential, bytes)?;
        }
        let reservation = self.reservation(Category::Connections);
        reservation.force_resize(bytes);
        Ok(reservation)
    }

    pub(crate) fn refusal(&self) -> OutOfMemory {
        OutOfMemory { limit: self.limit() }
    }

    fn ceiling(&self, priority: Priority) -> usize {
        match priority {
            Priority::Growth => self.limit() - self.limit() / ESSENTIAL_SHARE,
            Priority::Essential => self.limit(),
        }
    }
}

/// Bytes of a budget, which go back to it when this is dropped.
#[derive(Debug)]
pub struct Reservation {
    budget: MemoryBudget,
    category: Category,
    bytes: AtomicUsize,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn budget(&self) -> &MemoryBudget {
        &self.budget
    }

    /// Reserves `bytes` in all, if the budget has room. Shrinking is never refused.
    pub fn resize(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        let more = bytes.saturating_sub(self.bytes());
        if more == 0 {
            self.force_resize(bytes);
            return Ok(());
        }
        let (counters, ceiling) = (&*self.budget.0, self.budget.ceiling(priority));
        let grown = |total: usize| total.checked_add(more).filter(|&total| total <= ceiling);
        let before = counters.total.fetch_update(Relaxed, Relaxed, grown).map_err(|_| self.budget.refusal())?;
        counters.by_category[self.category as usize].fetch_add(more, Relaxed);
        self.bytes.fetch_add(more, Relaxed);
        (counters.on_change)(before + more, counters.limit);
        Ok(())
    }

    /// Reserves `bytes` in all, even past the limit. This is for memory that has been allocated already.
    pub fn force_resize(&self, bytes: usize) {
        let change = bytes.wrapping_sub(self.bytes.swap(bytes, Relaxed));
        if change != 0 {
            let counters = &*self.budget.0;
            let total = counters.total.fetch_add(change, Relaxed).wrapping_add(change);
            counters.by_category[self.category as usize].fetch_add(change, Relaxed);
            (counters.on_change)(total, counters.limit);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.force_resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_leaves_a_share_for_essential_work_and_a_drop_frees_both() {
        let (budget, other) = (MemoryBudget::new(800), MemoryBudget::new(800));
        let (world, request) = (budget.reservation(Category::Worlds), budget.reservation(Category::Requests));
        assert!(world.resize(Priority::Growth, 701).is_err());
        assert_eq!(world.resize(Priority::Growth, 700), Ok(()));
        assert!(request.resize(Priority::Growth, 1).is_err());
        assert!(request.resize(Priority::Essential, 101).is_err());
        assert_eq!(request.resize(Priority::Essential, 100), Ok(()));
        assert_eq!([Category::Worlds, Category::Requests].map(|category| budget.reserved(category)), [700, 100]);
        assert_eq!(other.available(Priority::Essential), 800);

        drop((world, request));
        assert_eq!(budget.available(Priority::Essential), 800);
    }

    #[test]
    fn a_full_budget_still_admits_connections_up_to_their_share() {
        let budget = MemoryBudget::new(100 * CONNECTIONS_SHARE);
        let world = budget.reservation(Category::Worlds);
        world.force_resize(2 * budget.limit());
        let _first = budget.reserve_connection(100).unwrap();
        assert!(budget.reserve_connection(1).is_err());
    }
}
