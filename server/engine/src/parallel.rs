//! Shares the parts of a pass among the calling thread and a standing pool of helpers.
//!
//! Each calling thread has a pool of its own, which starts with its first large pass. So the helpers have the priority of
//! that thread, and no world waits for another's parts.

use std::{
    cell::RefCell,
    sync::{Mutex, PoisonError},
    thread,
};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The passes are limited by memory, so more threads than this gain little.
const MAX_THREADS: usize = 16;

thread_local! {
    static HELPERS: RefCell<Option<ThreadPool>> = const { RefCell::new(None) };
}

/// How many of the `available` threads to use for so many items, if waking one pays from `per_thread` items on.
pub(crate) fn threads_for(items: usize, per_thread: usize, available: usize) -> usize {
    (items / per_thread).min(available).clamp(1, MAX_THREADS)
}

/// Calls `job` for each part, in no fixed order, on up to so many threads. `job` must not call this function.
///
/// The calling thread starts at the first part, and the helpers at the last. So a part mostly goes to the same core as in the
/// last pass, which still has its data.
#[inline]
pub(crate) fn for_each<T: Send>(threads: usize, parts: impl Iterator<Item = T>, job: impl Fn(T) + Sync) {
    let (parts, caller) = (Mutex::new(parts.collect::<Vec<_>>().into_iter()), thread::current().id());
    broadcast(threads, &|| {
        let is_caller = thread::current().id() == caller;
        let next = || {
            let mut parts = parts.lock().unwrap_or_else(PoisonError::into_inner);
            if is_caller { parts.next() } else { parts.next_back() }
        };
        std::iter::from_fn(next).for_each(&job);
    });
}

/// Ends this thread's helpers, so that the allocator gets their pages back. The next large pass starts new ones.
pub(crate) fn release_helpers() {
    HELPERS.set(None);
}

/// Runs `work` once on this thread, and once for each further thread that the system grants.
fn broadcast(threads: usize, work: &(dyn Fn() + Sync)) {
    if threads <= 1 {
        return work();
    }
    HELPERS.with_borrow_mut(|pool| {
        if pool.as_ref().is_none_or(|pool| pool.current_num_threads() < threads - 1) {
            *pool = ThreadPoolBuilder::new().num_threads(threads - 1).thread_name(|_| "tick".into()).build().ok();
        }
        let Some(pool) = pool else { return work() };
        pool.in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    });
}
