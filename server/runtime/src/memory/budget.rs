//! Counts reserved bytes against a limit, and divides the limit between writes and reads.
//!
//! Reads have one part in [`READERS_SHARE`] to themselves. Beyond that they borrow from the room that is left for writes,
//! but never all of it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use spritecast_engine::{Error, ErrorKind};
use tokio::sync::Notify;

use crate::limits::{CONNECTIONS_SHARE, READERS_SHARE, READS_SHARE};

/// What memory is reserved for. The metrics give a figure for each.
#[derive(Clone, Copy, Debug)]
pub enum Category {
    /// What is set aside for the code, the threads and the allocator.
    Program,
    Worlds,
    /// The worlds' logs of events.
    Events,
    /// The bodies of writes, and the work on them.
    Requests,
    /// Changes that wait to be stored.
    Journal,
    /// The answers that are kept for idempotency keys.
    Receipts,
    Views,
    /// The work on answers to reads, and open event streams.
    Reads,
    /// Bots, and viewers' input that waits for its world or for the store.
    Input,
    Connections,
    /// Answers and frames that wait to be written to a socket.
    Outgoing,
}

impl Category {
    pub const ALL: [Self; 11] = [
        Self::Program,
        Self::Worlds,
        Self::Events,
        Self::Requests,
        Self::Journal,
        Self::Receipts,
        Self::Views,
        Self::Reads,
        Self::Input,
        Self::Connections,
        Self::Outgoing,
    ];

    /// Whether it counts against the share of viewers and readers.
    fn is_for_readers(self) -> bool {
        match self {
            Self::Program | Self::Worlds | Self::Events | Self::Requests | Self::Journal | Self::Receipts => false,
            Self::Views | Self::Reads | Self::Input | Self::Connections | Self::Outgoing => true,
        }
    }
}

/// How much of the budget a reservation may use up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// For work that adds to what the server holds, such as a new object or a new view.
    Growth,
    /// For work that reads, changes or shows what the server holds already, which a full server should go on doing.
    Essential,
}

/// The budget has no room for a reservation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "this is past {}the server's limit of {} MiB of memory; try again later, {}or raise --max-memory",
    if *is_for_readers { "the readers' share of " } else { "" },
    limit >> 20,
    if *is_for_readers { "" } else { "delete something, " }
)]
pub struct OutOfMemory {
    limit: usize,
    is_for_readers: bool,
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
    /// The sum of the categories for readers.
    readers: AtomicUsize,
    /// The sum of all other categories.
    writers: AtomicUsize,
    by_category: [AtomicUsize; Category::ALL.len()],
    worlds: AtomicUsize,
    /// The bytes of the largest write that has waited for views to close since the last [`MemoryBudget::lowered_view_limit`].
    wanted: AtomicUsize,
    views_must_shrink: Notify,
    on_change: fn(total: usize, limit: usize),
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Self {
        Self::with_observer(limit, |_, _| {})
    }

    /// A budget that calls `on_change` whenever the total of its reservations has changed.
    pub fn with_observer(limit: usize, on_change: fn(total: usize, limit: usize)) -> Self {
        let [readers, writers, worlds, wanted] = Default::default();
        let (by_category, views_must_shrink) = Default::default();
        Self(Arc::new(Counters { limit, readers, writers, by_category, worlds, wanted, views_must_shrink, on_change }))
    }

    fn call_observer(&self) {
        (self.0.on_change)(self.total(), self.limit());
    }

    /// Wraps a job so that its thread calls the observer afterwards. Only that thread can return what the job has freed.
    pub(crate) fn observed<T, F: FnOnce() -> T>(&self, job: F) -> impl FnOnce() -> T + use<T, F> {
        let budget = self.clone();
        move || {
            let result = job();
            budget.call_observer();
            result
        }
    }

    pub fn limit(&self) -> usize {
        self.0.limit
    }

    pub fn reserved(&self, category: Category) -> usize {
        self.0.by_category[category as usize].load(Relaxed)
    }

    /// The bytes of all reservations.
    pub fn total(&self) -> usize {
        self.0.readers.load(Relaxed) + self.0.writers.load(Relaxed)
    }

    /// The bytes that a write can still reserve at this priority.
    pub fn available(&self, priority: Priority) -> usize {
        self.available_for(Category::Worlds, priority)
    }

    /// The bytes that can still be reserved for this purpose.
    pub fn available_for(&self, category: Category, priority: Priority) -> usize {
        self.ceiling(category, priority).saturating_sub(self.sum_with(category).load(Relaxed))
    }

    /// [`Self::check_for`] a write.
    pub fn check(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        self.check_for(Category::Worlds, priority, bytes)
    }

    /// Checks for room without reserving it: for memory that is needed only for a moment, or that is reserved elsewhere
    /// right afterwards.
    pub fn check_for(&self, category: Category, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes < self.available_for(category, priority) { Ok(()) } else { Err(self.refusal(category)) }
    }

    /// Takes so many bytes out of the budget for good.
    pub fn set_aside_for_program(&self, bytes: usize) {
        self.sum_with(Category::Program).fetch_add(bytes, Relaxed);
        self.record_change(Category::Program, bytes);
    }

    /// A reservation of no bytes, which can then be resized.
    pub fn reservation(&self, category: Category) -> Reservation {
        Reservation { budget: self.clone(), category, bytes: AtomicUsize::new(0) }
    }

    /// A reservation of so many bytes, if there is room.
    pub fn reserve(&self, category: Category, priority: Priority, bytes: usize) -> Result<Reservation, OutOfMemory> {
        let reservation = self.reservation(category);
        reservation.grow(priority, bytes).map(|()| reservation)
    }

    /// Reserves the memory of a connection. Connections may borrow more than other readers, and have a small share of
    /// their own, so that a full server can still be sent a write.
    pub fn reserve_connection(&self, bytes: usize) -> Result<Reservation, OutOfMemory> {
        if self.reserved(Category::Connections) + bytes > self.limit() / CONNECTIONS_SHARE {
            return self.reserve(Category::Connections, Priority::Essential, bytes);
        }
        let reservation = self.reservation(Category::Connections);
        reservation.force_grow(bytes);
        Ok(reservation)
    }

    /// Waits until views hold memory that writes need, and returns how many bytes they may keep.
    pub async fn lowered_view_limit(&self) -> usize {
        loop {
            self.0.views_must_shrink.notified().await;
            match self.excess_beside(self.0.wanted.swap(0, Relaxed)) {
                0 => {}
                excess => return self.reserved(Category::Views).saturating_sub(excess).max(self.readers_share()),
            }
        }
    }

    /// Asks views to make room for a write that was refused so many bytes. Returns false if that would not help.
    pub(crate) fn reclaim_from_views(&self, bytes: usize) -> bool {
        let helps = bytes <= self.room_without_readers() && self.excess_beside(bytes) > 0;
        if helps {
            self.0.wanted.fetch_max(bytes, Relaxed);
            self.0.views_must_shrink.notify_one();
        }
        helps
    }

    /// Views are admitted up to half of the room for writes. Once they have three quarters, they go back to half.
    fn excess_beside(&self, wanted: usize) -> usize {
        let room = self.room_without_readers().saturating_sub(wanted);
        let borrowed = self.borrowed_by_readers();
        if borrowed > room / 4 * 3 {
            // Views give back no more than what they have beyond the readers' own share.
            (borrowed - room / 2).min(self.reserved(Category::Views).saturating_sub(self.readers_share()))
        } else {
            0
        }
    }

    /// The number of worlds that hold a reservation.
    pub(crate) fn worlds(&self) -> &AtomicUsize {
        &self.0.worlds
    }

    /// The error for memory that is refused for this purpose.
    pub fn refusal(&self, category: Category) -> OutOfMemory {
        OutOfMemory { limit: self.limit(), is_for_readers: category.is_for_readers() }
    }

    fn readers_share(&self) -> usize {
        self.limit() / READERS_SHARE
    }

    fn borrowed_by_readers(&self) -> usize {
        self.0.readers.load(Relaxed).saturating_sub(self.readers_share())
    }

    /// What writes could still grow by, if readers kept to their own share.
    pub(crate) fn room_without_readers(&self) -> usize {
        (self.limit() - self.readers_share()).saturating_sub(self.0.writers.load(Relaxed))
    }

    /// The sum that a category is a part of.
    fn sum_with(&self, category: Category) -> &AtomicUsize {
        if category.is_for_readers() { &self.0.readers } else { &self.0.writers }
    }

    /// How far [`Self::sum_with`] may rise.
    fn ceiling(&self, category: Category, priority: Priority) -> usize {
        let share = self.readers_share();
        if !category.is_for_readers() {
            let kept_free = if priority == Priority::Growth { share } else { share / 2 };
            return (self.limit() - kept_free).saturating_sub(self.borrowed_by_readers());
        }
        let room = self.room_without_readers();
        match (category, priority) {
            (Category::Connections, _) => share + room / 4 * 3,
            (Category::Reads, Priority::Essential) => {
                let others = self.0.readers.load(Relaxed).saturating_sub(self.reserved(Category::Reads));
                (share + room / 3 * 2).max(others + self.limit() / READS_SHARE)
            }
            (_, Priority::Essential) => share + room / 3 * 2,
            (_, Priority::Growth) => share + room / 2,
        }
    }

    /// Follows a change of a category's sum. `change` wraps if it is negative.
    fn record_change(&self, category: Category, change: usize) {
        self.0.by_category[category as usize].fetch_add(change, Relaxed);
        self.call_observer();
        if !category.is_for_readers() && self.excess_beside(0) > 0 {
            self.0.views_must_shrink.notify_one();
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

    /// Whether it counts against the share of viewers and readers.
    pub(crate) fn is_for_readers(&self) -> bool {
        self.category.is_for_readers()
    }

    /// Reserves `bytes` in all, if the budget has room. Shrinking is never refused.
    pub fn resize(&self, priority: Priority, bytes: usize) -> Result<(), OutOfMemory> {
        match bytes.saturating_sub(self.bytes()) {
            0 => self.force_resize(bytes),
            more => self.grow(priority, more)?,
        }
        Ok(())
    }

    /// Reserves `more` bytes, if the budget has room.
    pub fn grow(&self, priority: Priority, more: usize) -> Result<(), OutOfMemory> {
        let Self { budget, category, bytes } = self;
        let ceiling = budget.ceiling(*category, priority);
        let grown = |sum: usize| sum.checked_add(more).filter(|&sum| sum <= ceiling);
        budget.sum_with(*category).fetch_update(Relaxed, Relaxed, grown).map_err(|_| budget.refusal(*category))?;
        bytes.fetch_add(more, Relaxed);
        budget.record_change(*category, more);
        Ok(())
    }

    /// Reserves `bytes` in all, even past the limit. This is for memory that has been allocated already.
    pub fn force_resize(&self, bytes: usize) {
        self.change_sum(bytes.wrapping_sub(self.bytes.swap(bytes, Relaxed)));
    }

    /// Reserves `more` bytes, even past the limit.
    pub fn force_grow(&self, more: usize) {
        self.change_sum(more);
        self.bytes.fetch_add(more, Relaxed);
    }

    /// Gives back some of the reserved bytes.
    pub fn release(&self, bytes: usize) {
        self.bytes.fetch_sub(bytes, Relaxed);
        self.change_sum(bytes.wrapping_neg());
    }

    fn change_sum(&self, change: usize) {
        if change != 0 {
            self.budget.sum_with(self.category).fetch_add(change, Relaxed);
            self.budget.record_change(self.category, change);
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
    use futures_util::FutureExt;

    use super::{
        Category::{Reads, Requests, Views, Worlds},
        Priority::{Essential, Growth},
        *,
    };

    /// Reserves all that there is for a purpose.
    fn fill(budget: &MemoryBudget, category: Category, priority: Priority) -> Reservation {
        let reservation = budget.reserve(category, priority, budget.available_for(category, priority)).unwrap();
        assert!(reservation.grow(priority, 1).is_err());
        reservation
    }

    #[test]
    fn growth_leaves_room_for_essential_work_and_for_readers_and_a_drop_frees_all() {
        let budget = MemoryBudget::new(800);
        let held = [(Worlds, Growth), (Requests, Essential), (Views, Growth)].map(|(to, at)| fill(&budget, to, at));
        assert_eq!([Worlds, Requests, Views].map(|category| budget.reserved(category)), [700, 50, 100]);
        drop(held);
        assert_eq!((budget.total(), budget.available(Growth)), (0, 700));
    }

    #[test]
    fn readers_leave_a_part_of_whatever_room_writes_have() {
        let budget = MemoryBudget::new(800);
        let _world = budget.reserve(Worlds, Growth, 100).unwrap();
        let views = fill(&budget, Views, Growth);
        assert_eq!((views.bytes(), budget.available(Growth)), (100 + 300, 300));
        let reads = fill(&budget, Reads, Essential);
        assert_eq!((reads.bytes(), budget.available(Growth)), (100, 200));
        assert!(budget.reserve_connection(50).is_ok() && budget.reserve_connection(51).is_err());
    }

    #[test]
    fn views_are_asked_for_what_a_write_needs_unless_it_cannot_fit() {
        let budget = MemoryBudget::new(800);
        let _views = fill(&budget, Views, Growth);
        assert!(!budget.reclaim_from_views(701));
        assert_eq!(budget.lowered_view_limit().now_or_never(), None);
        assert!(budget.reclaim_from_views(500));
        assert_eq!(budget.lowered_view_limit().now_or_never(), Some(100 + 200 / 2));
        let _world = budget.reserve(Worlds, Growth, 300).unwrap();
        assert_eq!(budget.lowered_view_limit().now_or_never(), Some(100 + 400 / 2));
    }

    #[test]
    fn a_full_budget_still_admits_connections_up_to_their_share() {
        let budget = MemoryBudget::new(100 * CONNECTIONS_SHARE);
        let reads = budget.reservation(Reads);
        reads.force_resize(2 * budget.limit());
        let _first = budget.reserve_connection(100).unwrap();
        assert!(budget.reserve_connection(1).is_err());
    }
}
