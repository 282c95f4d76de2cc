//! The threads that draw and encode. They are apart from those that tick and those that do I/O, and give way to both.

use std::sync::LazyLock;

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
    task::block_in_place,
};

use crate::limits::cores;

struct Studio {
    runtime: Runtime,
    /// One for each core, so that heavy views do not crowd everything else out by their number.
    benches: Semaphore,
}

static STUDIO: LazyLock<Studio> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(cores()).thread_name("encoder").on_thread_start(give_way).enable_time();
    Studio {
        runtime: builder.build().expect("a runtime without I/O needs only threads"),
        benches: Semaphore::new(cores()),
    }
});

/// Only on Linux is the priority a thread's own.
fn give_way() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{getpid, getpriority_process, setpriority_process};
        const NICER: i32 = 5;
        // Counted from the main thread, since these threads also start each other.
        getpriority_process(Some(getpid())).and_then(|usual| setpriority_process(None, usual + NICER)).ok();
    }
}

/// Runs a task that may compute for a few milliseconds between its waits.
pub(crate) fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    STUDIO.runtime.spawn(task);
}

/// Lets such a task compute for longer, while the others go on.
pub(crate) async fn heavy(work: impl FnOnce()) {
    let _bench = STUDIO.benches.acquire().await;
    block_in_place(work);
}
