//! Waiting for something that another process does.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

/// How long a test waits before it counts as hung. The time is long because the machine may be loaded.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Polls until `probe` returns a value, and panics with `what` after [`TIMEOUT`].
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(start.elapsed() < TIMEOUT, "timed out waiting for {what}");
        sleep((start.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}

/// Polls until the condition holds, and panics with `what` after [`TIMEOUT`].
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}
