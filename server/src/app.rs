//! What all requests of one server share.

use std::sync::{Arc, OnceLock};

use tokio::{
    sync::{Mutex, Semaphore, watch},
    time::{Instant, timeout},
};

use crate::{
    access::Access,
    cluster::Cluster,
    http::{Keys, Problem},
    limits::{CACHE_PERIOD, Limits, SLOW_JOBS, cores},
    runtime::Worlds,
    storage::Storage,
    stream::Streams,
};

/// A list up to this long is written sooner than it is handed to another thread.
pub(crate) const SHORT_LIST: usize = 100;

pub(crate) struct App {
    pub worlds: Worlds,
    pub streams: Arc<Streams>,
    pub access: Access,
    pub keys: Keys,
    pub limits: Limits,
    /// It is set before the first request, if the server is a node.
    pub cluster: OnceLock<Arc<Cluster>>,
    slow_jobs: Arc<Semaphore>,
    stopping: watch::Sender<bool>,
    /// When caches may be dropped again.
    drop_caches_at: Mutex<Instant>,
}

impl App {
    pub fn new(access: Access, limits: Limits, keys: Keys, storage: Option<Arc<Storage>>) -> Self {
        let slow_jobs = Arc::new(Semaphore::new(SLOW_JOBS.max(cores())));
        let (worlds, streams) = (Worlds::new(&limits, storage), Streams::new(limits.pixel_views));
        Self {
            worlds,
            streams,
            access,
            keys,
            limits,
            cluster: OnceLock::new(),
            slow_jobs,
            stopping: watch::Sender::new(false),
            drop_caches_at: Mutex::new(Instant::now()),
        }
    }

    /// Does slow work on a thread that neither ticks a world nor serves sockets.
    pub async fn off_thread<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
        let turn = Arc::clone(&self.slow_jobs).acquire_owned().await;
        let work = move || {
            // The work goes on if its caller hangs up, and so it has to keep its turn.
            let _turn = turn;
            work()
        };
        tokio::task::spawn_blocking(work).await.map_err(|_| Problem::internal())
    }

    /// For work that grows with the `length` of a list.
    pub async fn off_thread_if_long<T: Send + 'static>(
        &self,
        length: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        if length <= SHORT_LIST { Ok(work()) } else { self.off_thread(work).await }
    }

    /// Makes room, for those who have been refused memory.
    pub async fn drop_caches(&self) {
        let mut due = self.drop_caches_at.lock().await;
        if Instant::now() >= *due {
            self.keys.weigh();
            timeout(CACHE_PERIOD, self.worlds.drop_caches()).await.ok();
            *due = Instant::now() + CACHE_PERIOD;
        }
    }

    /// Tells connections to finish the requests that they have, and take no more.
    pub fn begin_stopping(&self) {
        self.stopping.send_replace(true);
    }

    /// Waits for [`Self::begin_stopping`].
    pub async fn stopping(&self) {
        self.stopping.subscribe().wait_for(|stopping| *stopping).await.ok();
    }
}
