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

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// How long freed memory is kept while there is plenty. One tick's buffers then serve the next without page faults.
const PURGE_DELAY_MILLISECONDS: c_long = 250;
const PURGE_PERIOD: Duration = Duration::from_secs(1);
/// How often each thread gives up its empty pages while memory is short.
const THREAD_COLLECTION_PERIOD: Duration = Duration::from_millis(50);

/// Whether freed memory is returned at once. Like the allocator, this is one setting for the whole process.
static PURGES_AT_ONCE: AtomicBool = AtomicBool::new(false);

/// Observes the memory budget. From half its limit on, freed memory is returned at once, until less than a third is
/// reserved.
pub(crate) fn follow_budget(total: usize, limit: usize) {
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
/// Every thread that does much work comes here, as it changes the budget or ends a job.
fn collect_own_pages_if_due() {
    thread_local!(static NEXT_COLLECTION: Cell<Option<Instant>> = const { Cell::new(None) });
    let now = Instant::now();
    if NEXT_COLLECTION.get().is_none_or(|next| next <= now) {
        NEXT_COLLECTION.set(Some(now + THREAD_COLLECTION_PERIOD));
        mimalloc::collect(true);
    }
}

fn set_purge_delay() {
    let delay = if PURGES_AT_ONCE.load(Relaxed) { 0 } else { PURGE_DELAY_MILLISECONDS };
    mimalloc::option_set(mi_option_purge_delay, delay);
}

/// The bytes of all live allocations. Each thread reports its own every few megabytes, so the figure lags by that much.
pub(crate) fn allocated_bytes() -> Option<f64> {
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

/// Never returns. mimalloc purges only while it is being used, so without this an idle server would keep freed memory.
pub(crate) async fn purge_periodically() {
    loop {
        set_purge_delay();
        mimalloc::collect(false);
        tokio::time::sleep(PURGE_PERIOD).await;
    }
}
