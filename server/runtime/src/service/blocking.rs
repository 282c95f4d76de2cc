//! Runs the slow part of requests, such as decoding, drawing and serialising, away from worlds and sockets.
//!
//! Reads and writes have separate queues and threads, so no number of readers makes a write wait. Within each queue,
//! every caller in every world is a tenant of its own. Only small writes run at the normal priority.

use tokio::runtime::Handle;

use crate::{
    erased::Erased,
    error::ServiceError,
    fair_queue::{FairQueue, Tenant},
    limits::{JOBS_PER_CORE, LARGE_WRITE, WRITE_JOBS, cores},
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
    large_write_threads: LowPriorityThreads,
}

impl BlockingPool {
    pub fn new() -> Self {
        let write_jobs = WRITE_JOBS.max(2 * cores());
        Self {
            reads: FairQueue::default(),
            read_threads: LowPriorityThreads::new("reader", 1, JOBS_PER_CORE * cores()),
            writes: FairQueue::new(cores(), write_jobs),
            large_write_threads: LowPriorityThreads::new("upload", 1, write_jobs),
        }
    }

    /// `bytes` is what the request holds so far.
    pub async fn run(
        &self,
        WorkClass { tenant, is_read }: &WorkClass,
        bytes: usize,
        work: Box<dyn FnOnce() -> Erased + Send>,
    ) -> Result<Erased, ServiceError> {
        let (queue, threads) = match is_read {
            true => (&self.reads, self.read_threads.runtime().handle().clone()),
            false if bytes > LARGE_WRITE => (&self.writes, self.large_write_threads.runtime().handle().clone()),
            false => (&self.writes, Handle::current()),
        };
        let permit = queue.acquire(tenant.clone()).await;
        let task = threads.spawn_blocking(move || {
            // The work goes on if its caller hangs up, so it has to hold the permit itself.
            let _permit = permit;
            work()
        });
        task.await.map_err(|_| ServiceError::Internal)
    }
}
