//! Bounds how many requests decode, draw or serialise at once.

use std::sync::Arc;

use tokio::{
    sync::{Semaphore, oneshot},
    task::spawn_blocking,
};

use crate::{
    error::ServiceError,
    limits::{BLOCKING_JOBS, SHORT_LIST, cores},
};

pub(super) struct BlockingPool(Arc<Semaphore>);

impl BlockingPool {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(BLOCKING_JOBS.max(cores()))))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, ServiceError> {
        let (sender, result) = oneshot::channel();
        self.spawn(Box::new(|| drop(sender.send(work())))).await;
        // The sender is dropped unused only if the work panics.
        result.await.map_err(|_| ServiceError::Internal)
    }

    /// The work is boxed, so that tokio's task machinery is compiled once and not for every caller.
    async fn spawn(&self, work: Box<dyn FnOnce() + Send>) {
        let permit = Arc::clone(&self.0).acquire_owned().await;
        spawn_blocking(move || {
            // The work goes on if its caller hangs up, so it has to hold the permit itself.
            let _permit = permit;
            work();
        });
    }

    pub async fn run_if_long<T: Send + 'static>(
        &self,
        items: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ServiceError> {
        if items <= SHORT_LIST { Ok(work()) } else { self.run(work).await }
    }
}
