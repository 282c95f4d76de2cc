//! Runs the slow part of requests, such as decoding, drawing and serialising, away from worlds and sockets.
//!
//! Reads and writes have separate queues and threads, so no number of readers makes a write wait. Within each queue,
//! every caller in every world is a tenant of its own.

use tokio::{runtime::Handle, sync::oneshot};

use crate::{
    error::ServiceError,
    fair_queue::{FairQueue, Tenant},
    limits::{JOBS_PER_CORE, WRITE_JOBS, cores},
    low_priority::LowPriorityThreads,
};

/// The queue that a request's slow work joins. The default is that of the server's own writes.
#[derive(Default)]
pub(super) struct WorkClass {
    pub tenant: Tenant,
    pub is_read: bool,
}

pub(super) struct BlockingPool {
    reads: FairQueue,
    read_threads: LowPriorityThreads,
    writes: FairQueue,
}

impl BlockingPool {
    pub fn new() -> Self {
        Self {
            reads: FairQueue::default(),
            read_threads: LowPriorityThreads::new("reader", 1, JOBS_PER_CORE * cores()),
            writes: FairQueue::new(cores(), WRITE_JOBS.max(2 * cores())),
        }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        class: &WorkClass,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ServiceError> {
        let (sender, result) = oneshot::channel();
        self.spawn(class, Box::new(|| drop(sender.send(work())))).await;
        // The sender is dropped unused only if the work panics.
        result.await.map_err(|_| ServiceError::Internal)
    }

    /// The work is boxed, so that tokio's task machinery is compiled once and not for every caller.
    async fn spawn(&self, WorkClass { tenant, is_read }: &WorkClass, work: Box<dyn FnOnce() + Send>) {
        let (queue, threads) = match is_read {
            true => (&self.reads, self.read_threads.runtime().handle().clone()),
            false => (&self.writes, Handle::current()),
        };
        let permit = queue.acquire(tenant.clone()).await;
        threads.spawn_blocking(move || {
            // The work goes on if its caller hangs up, so it has to hold the permit itself.
            let _permit = permit;
            work();
        });
    }
}
