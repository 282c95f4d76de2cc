//! The measurements that the runtime reports as it works.

use std::time::Duration;

use spritecast_engine::Pass;

/// Receives measurements. The calls come from the worlds' own threads, so they must not block.
pub trait Metrics: Send + Sync {
    /// One pass of a tick took `time`.
    fn record_pass(&self, pass: Pass, time: Duration);

    /// Storing a journal segment of so many bytes took `time`.
    fn record_commit(&self, bytes: usize, time: Duration);
}

/// Discards all measurements.
#[cfg(test)]
pub(crate) struct NoMetrics;

#[cfg(test)]
impl Metrics for NoMetrics {
    fn record_pass(&self, _: Pass, _: Duration) {}

    fn record_commit(&self, _: usize, _: Duration) {}
}
