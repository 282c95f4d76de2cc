//! The figures that a world's actor publishes, so that lists and metrics never wait for a world's jobs or ticks.

use tokio::{sync::watch, time::timeout};

use crate::{limits::REPORT_TIMEOUT, status::WorldMetrics};

/// The last report of one world. An actor reports as each time slice begins and ends, and before it answers a write.
#[derive(Default)]
pub(super) struct Reports(watch::Sender<Option<Report>>);

pub(super) struct Report {
    pub metrics: WorldMetrics,
    /// The actor is in a time slice or has a tick coming, and so will report any change. An idle world's tick moves
    /// on without one.
    pub is_current: bool,
    /// The world's deletion waits to be stored.
    pub is_deleting: bool,
}

impl Reports {
    pub fn publish(&self, report: Report) {
        // Waking the readers costs more than the report, and mostly there are none.
        self.0.send_if_modified(|last| {
            *last = Some(report);
            self.0.receiver_count() > 0
        });
    }

    /// The world's present figures. Unless its last report is current, `wake` is called to make it report.
    pub async fn current(&self, wake: impl FnOnce()) -> Option<WorldMetrics> {
        let mut reports = self.0.subscribe();
        if !reports.borrow_and_update().as_ref().is_some_and(|report| report.is_current) {
            wake();
            timeout(REPORT_TIMEOUT, reports.changed()).await.ok();
        }
        reports.borrow().as_ref().map(|report| report.metrics.clone())
    }

    /// Waits until a deletion that is under way has ended the world, or has failed.
    pub async fn deletion_settled(&self) {
        self.0.subscribe().wait_for(|report| report.as_ref().is_none_or(|report| !report.is_deleting)).await.ok();
    }
}
