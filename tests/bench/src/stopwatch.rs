//! CPU time of the calling thread.

use rustix::time::{ClockId, clock_gettime};

/// Adds up the CPU time that this thread spends on some work.
#[derive(Default)]
pub struct Stopwatch {
    pub ms: f64,
}

impl Stopwatch {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let now = || clock_gettime(ClockId::ThreadCPUTime);
        let (start, result, end) = (now(), work(), now());
        self.ms += (end.tv_sec - start.tv_sec) as f64 * 1e3 + (end.tv_nsec - start.tv_nsec) as f64 / 1e6;
        result
    }
}
