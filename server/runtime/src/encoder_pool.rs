//! The threads that draw and encode frames.
//!
//! They are apart from the threads that tick worlds and from those that do I/O, and run at a lower priority than both.

use std::sync::{Arc, OnceLock};

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
    task::block_in_place,
};

use crate::limits::cores;

/// A handle to the encoder threads, which start with the first task. Cheap to clone.
#[derive(Clone)]
pub struct EncoderPool(Arc<Shared>);

struct Shared {
    runtime: OnceLock<Runtime>,
    /// One permit for each core, so that many expensive views cannot crowd out everything else.
    heavy_work: Semaphore,
}

impl Default for EncoderPool {
    fn default() -> Self {
        Self(Arc::new(Shared { runtime: OnceLock::new(), heavy_work: Semaphore::new(cores()) }))
    }
}

impl EncoderPool {
    /// Runs a task that may compute for a few milliseconds between two awaits.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.runtime.get_or_init(start_threads).spawn(task);
    }

    /// Lets a task of the pool compute for longer, while its other tasks go on on other threads.
    pub async fn run_heavy(&self, work: impl FnOnce()) {
        let _permit = self.0.heavy_work.acquire().await;
        block_in_place(work);
    }
}

impl Drop for Shared {
    /// The last handle may be dropped in a task, which must not wait for threads to end.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn start_threads() -> Runtime {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(cores()).thread_name("encoder").on_thread_start(lower_priority).enable_time();
    builder.build().expect("a runtime without I/O needs only threads")
}

/// Only Linux gives each thread a priority of its own, so elsewhere this does nothing.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{getpid, getpriority_process, setpriority_process};
        const NICENESS: i32 = 5;
        // The base is the main thread's priority, since these threads also start each other and would add up.
        getpriority_process(Some(getpid())).and_then(|base| setpriority_process(None, base + NICENESS)).ok();
    }
}
