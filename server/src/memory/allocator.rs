//! Keeps the process about as large as the ledger says.
//!
//! glibc's allocator keeps what is freed apart for each thread, which after a flood comes to more than half the limit
//! again. This one can be told when to give memory back to the system.

use std::{
    ffi::c_long,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use mimalloc::{MiMalloc, sys::mi_option_purge_delay};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// How long freed memory is kept while there is plenty. Each tick's buffers then serve the next without page faults.
const KEPT_MILLISECONDS: c_long = 250;
const SWEEP_PERIOD: Duration = Duration::from_secs(1);

static IS_SHORT: AtomicBool = AtomicBool::new(false);

/// From half the limit on, freed memory goes back at once, until less than a third is held.
pub(super) fn follow(total: usize, limit: usize) {
    let was_short = IS_SHORT.load(Relaxed);
    let is_short = total > limit / if was_short { 3 } else { 2 };
    if is_short != was_short && IS_SHORT.swap(is_short, Relaxed) != is_short {
        // Without a delay, the allocator no longer looks at what was waiting for its time.
        mimalloc::collect(true);
        set_delay();
    }
}

fn set_delay() {
    mimalloc::option_set(mi_option_purge_delay, if IS_SHORT.load(Relaxed) { 0 } else { KEPT_MILLISECONDS });
}

/// The allocator looks at the clock only when it is used, so an idle server would keep what it has freed.
pub(crate) async fn sweep() {
    loop {
        set_delay();
        mimalloc::collect(false);
        tokio::time::sleep(SWEEP_PERIOD).await;
    }
}
