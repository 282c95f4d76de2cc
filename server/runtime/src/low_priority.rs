//! Threads that the system runs at a lower priority than those that tick worlds and serve sockets.
//!
//! A thread cannot raise its priority again, so such work needs threads of its own.

use std::{sync::OnceLock, time::Duration};

use tokio::runtime::{Builder, Runtime};

/// A thread for blocking work ends after this long without any, which frees its part of the heap.
const KEEP_ALIVE: Duration = Duration::from_secs(2);

/// A runtime whose threads start with its first task.
pub(crate) struct LowPriorityThreads {
    name: &'static str,
    /// The threads that run async tasks.
    workers: usize,
    /// The most threads for blocking work.
    max_blocking: usize,
    runtime: OnceLock<Runtime>,
}

impl LowPriorityThreads {
    pub fn new(name: &'static str, workers: usize, max_blocking: usize) -> Self {
        Self { name, workers, max_blocking, runtime: OnceLock::new() }
    }

    pub fn runtime(&self) -> &Runtime {
        self.runtime.get_or_init(|| {
            let mut builder = Builder::new_multi_thread();
            builder.worker_threads(self.workers).thread_name(self.name).on_thread_start(lower_priority).enable_time();
            builder.max_blocking_threads(self.max_blocking).thread_keep_alive(KEEP_ALIVE);
            builder.build().expect("a runtime without I/O needs only threads")
        })
    }
}

impl Drop for LowPriorityThreads {
    /// This may be dropped in a task, which must not wait for threads to end.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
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
