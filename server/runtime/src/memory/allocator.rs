//! The global allocator, tuned so that the process stays about as large as the memory budget says.
//!
//! glibc's allocator keeps freed memory for each thread, which after a flood of requests adds more than half the limit.
//! mimalloc can be told when to return memory to the system.

use std::{
    cell::Cell,
    ffi::c_long,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use mimalloc::{MiMalloc, sys::mi_option_purge_delay};
use serde::Deserialize;

use super::{Category, MemoryBudget};
use crate::limits::SMALL_LIMIT;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// How long freed memory is kept while there is plenty. One tick's buffers then serve the next without page faults.
const PURGE_DELAY_MILLISECONDS: c_long = 250;
const PURGE_PERIOD: Duration = Duration::from_secs(1);
/// How often the size of the heap is read while memory is short.
const HEAP_CHECK_PERIOD: Duration = Duration::from_millis(100);
/// How often each thread gives up its empty pages while memory is short.
const THREAD_COLLECTION_PERIOD: Duration = Duration::from_millis(50);

/// Whether freed memory is returned at once. Like the allocator, this is one setting for the whole process.
static PURGES_AT_ONCE: AtomicBool = AtomicBool::new(false);
/// The same, for as long as [`purging_at_once`] runs.
static IS_PURGING_FOR_WORK: AtomicBool = AtomicBool::new(false);

/// Observes the memory budget. From half its limit on, freed memory is returned at once, until less than a third is
/// reserved.
pub fn follow_budget(total: usize, limit: usize) {
    let before = PURGES_AT_ONCE.load(Relaxed);
    let at_once = total > limit / if before { 3 } else { 2 };
    if at_once != before && PURGES_AT_ONCE.swap(at_once, Relaxed) != at_once {
        // With no delay set, mimalloc would never purge the memory that is still waiting out the old delay.
        mimalloc::collect(true);
        set_purge_delay();
    }
    if at_once {
        collect_own_pages_if_due();
    }
}

/// A thread keeps a page for each size that it has allocated, which is up to 8 MiB, and only it can give those up.
/// Every thread that does much work comes here, as it changes the budget or ends a job. The helpers of a tick do not, but
/// they end when their world shrinks.
fn collect_own_pages_if_due() {
    thread_local!(static NEXT_COLLECTION: Cell<Option<Instant>> = const { Cell::new(None) });
    let now = Instant::now();
    if NEXT_COLLECTION.get().is_none_or(|next| next <= now) {
        NEXT_COLLECTION.set(Some(now + THREAD_COLLECTION_PERIOD));
        mimalloc::collect(true);
    }
}

fn set_purge_delay() {
    let delay =
        if PURGES_AT_ONCE.load(Relaxed) || IS_PURGING_FOR_WORK.load(Relaxed) { 0 } else { PURGE_DELAY_MILLISECONDS };
    mimalloc::option_set(mi_option_purge_delay, delay);
}

/// The bytes of all live allocations. Each thread reports its own every few megabytes, so the figure lags by that much.
pub fn allocated_bytes() -> Option<f64> {
    #[derive(Deserialize)]
    struct Statistics {
        allocated: Count,
    }
    #[derive(Deserialize)]
    struct Count {
        current: f64,
    }
    let statistics: Statistics = serde_json::from_str(mimalloc::stats_json()?.as_str()).ok()?;
    Some(statistics.allocated.current)
}

/// Runs work that frees much memory while it takes more, and has what it frees returned at once.
pub fn purging_at_once<T>(work: impl FnOnce() -> T) -> T {
    mimalloc::collect(true);
    IS_PURGING_FOR_WORK.store(true, Relaxed);
    set_purge_delay();
    let result = work();
    IS_PURGING_FOR_WORK.store(false, Relaxed);
    set_purge_delay();
    result
}

/// Returns to the system what this thread has just freed, after work whose temporary memory is large.
pub fn release_freed_memory() {
    mimalloc::collect(true);
}

/// The bytes of a field of the process's status, such as `VmRSS`. `None` on any system but Linux.
pub fn status_bytes(field: &str) -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"))?;
    Some(1024 * kibibytes.trim().parse::<usize>().ok()?)
}

/// Never returns. Reserves the memory that fragmentation takes, once the heap comes near the limit.
///
/// Pages in which a few blocks are still in use cannot be returned, and no reservation counts their gaps. After a long
/// mixed load they are a third of the heap.
pub async fn reserve_for_fragmentation(budget: MemoryBudget) {
    let reservation = budget.reservation(Category::Program);
    loop {
        let is_short = PURGES_AT_ONCE.load(Relaxed);
        let heap = is_short.then(|| status_bytes("RssAnon")).flatten();
        reservation.force_resize(heap.map_or(0, |heap| fragmentation_reserve(heap, budget.limit())));
        tokio::time::sleep(if is_short { HEAP_CHECK_PERIOD } else { PURGE_PERIOD }).await;
    }
}

/// Twice what the resident heap has beyond seven eighths of the limit, since a stored world reserves twice its size.
fn fragmentation_reserve(heap: usize, limit: usize) -> usize {
    if limit < 2 * SMALL_LIMIT { 0 } else { (2 * heap.saturating_sub(limit / 8 * 7)).min(limit / 3) }
}

/// Never returns. mimalloc purges only while it is being used, so without this an idle server would keep freed memory.
pub async fn purge_periodically() {
    loop {
        set_purge_delay();
        mimalloc::collect(false);
        tokio::time::sleep(PURGE_PERIOD).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_heap_near_a_limit_that_is_promised_takes_from_the_budget() {
        let reserved = |heap: usize, limit: usize| fragmentation_reserve(heap << 20, limit << 20) >> 20;
        assert_eq!([200, 224, 240, 900].map(|heap| reserved(heap, 256)), [0, 0, 32, 85]);
        assert_eq!(reserved(100, 64), 0);
    }
}
