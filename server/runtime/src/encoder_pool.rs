//! The threads that draw and encode frames.
//!
//! They are apart from the threads that tick worlds and from those that do I/O, and run at a lower priority than both.
//! Worlds share them fairly, however many views each has.

use std::{pin::pin, sync::Arc};

use futures_util::FutureExt;
use spritecast_engine::spec::Name;
use spritecast_protocol::{RASTER_CACHE_BYTES, RasterCache};
use tokio::task::{block_in_place, spawn_blocking, yield_now};

use crate::{
    error::ServiceError,
    fair_queue::{FairQueue, Tenant},
    limits::{JOBS_PER_CORE, RASTER_CACHE_SHARE, cores},
    low_priority::LowPriorityThreads,
    memory::MemoryBudget,
};

/// A handle to the encoder threads, which start with the first task. Cheap to clone.
#[derive(Clone)]
pub struct EncoderPool(Arc<Shared>);

struct Shared {
    threads: LowPriorityThreads,
    light_work: FairQueue,
    heavy_work: FairQueue,
    rasters: RasterCache,
}

impl EncoderPool {
    /// A pool whose cache of rasters is taken out of `budget`.
    pub fn new(budget: &MemoryBudget) -> Self {
        let threads = LowPriorityThreads::new("encoder", cores(), 2 * JOBS_PER_CORE * cores());
        let cache_bytes = RASTER_CACHE_BYTES.min(budget.limit() / RASTER_CACHE_SHARE);
        budget.set_aside_for_program(cache_bytes);
        let (light_work, heavy_work) = Default::default();
        Self(Arc::new(Shared { threads, light_work, heavy_work, rasters: RasterCache::new(cache_bytes) }))
    }

    /// What has been rasterised lately for any view of any world, so that each look is drawn once.
    pub fn rasters(&self) -> RasterCache {
        self.0.rasters.clone()
    }

    /// Runs a task, which does its computing in [`Self::run_light`], [`Self::run_heavy`] or [`Self::spawn_heavy`].
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.threads.runtime().spawn(task);
    }

    /// Lets a task of the pool compute for a world for a few milliseconds.
    pub async fn run_light<T>(&self, world: &Name, work: impl FnOnce() -> T) -> T {
        let mut turn = pin!(self.0.light_work.acquire(Tenant::world(world)));
        let _permit = match turn.as_mut().now_or_never() {
            // The other tasks that are ready have to join the queue first, or they would run in the order of their waking.
            Some(permit) => yield_now().map(|()| permit).await,
            None => turn.await,
        };
        work()
    }

    /// Lets a task of the pool compute for a world for longer, while its other tasks go on on other threads.
    pub async fn run_heavy<T>(&self, world: &Name, work: impl FnOnce() -> T) -> T {
        let _permit = self.0.heavy_work.acquire(Tenant::world(world)).await;
        block_in_place(work)
    }

    /// [`Self::run_heavy`] for work that can move to another thread. It fails if the work panics. Prefer it where many jobs
    /// may come at once: `run_heavy` then starts a thread for nearly every job, and each thread keeps megabytes of the heap.
    pub async fn spawn_heavy<T: Send + 'static>(
        &self,
        world: &Name,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ServiceError> {
        let _permit = self.0.heavy_work.acquire(Tenant::world(world)).await;
        spawn_blocking(work).await.map_err(|_| ServiceError::Internal)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::RwLock;

    use tokio::sync::mpsc;

    use super::*;

    #[test]
    fn a_world_whose_heavy_work_never_ends_holds_up_no_other() {
        let (pool, gate) = (EncoderPool::new(&MemoryBudget::new(1 << 30)), Arc::new(RwLock::new(())));
        let (_closed, (started, mut starts)) = (gate.write().unwrap(), mpsc::unbounded_channel());
        let spawn = |world: &'static str| {
            let (handle, gate, started) = (pool.clone(), Arc::clone(&gate), started.clone());
            let work = move || {
                started.send(world).ok();
                drop(gate.read());
            };
            pool.spawn(async move { handle.run_heavy(&world.parse().unwrap(), work).await });
        };
        (0..10 * cores()).for_each(|_| spawn("busy"));
        (0..cores()).for_each(|_| assert_eq!(starts.blocking_recv(), Some("busy")));
        spawn("calm");
        assert_eq!(starts.blocking_recv(), Some("calm"));
    }
}
