//! Waiting for something that another process does.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

/// How long a test waits for what should happen at once. It is long because the machine may be loaded.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks until there is an answer, and panics with `what` if there is none in time.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        sleep((start.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}

/// Asks until the answer is yes.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
