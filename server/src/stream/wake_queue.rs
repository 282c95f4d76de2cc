//! Wakes connections that have frames to send, in batches when there are many.
//!
//! Waking an I/O thread from an encoder thread costs about as much as sending a frame. So channels only queue their
//! subscribers here, and one task on the I/O threads wakes them.

use std::{
    mem::swap,
    sync::{Arc, Mutex},
    time::Duration,
};

use spritecast_runtime::lock;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

/// Once [`BUSY_WAKES`] have come within this time, further ones are collected for that long.
const BATCH_PERIOD: Duration = Duration::from_millis(1);
const BUSY_WAKES: usize = 8;

#[derive(Default)]
pub(super) struct WakeQueue {
    waiting: Mutex<Vec<Arc<Notify>>>,
    ready: Notify,
}

impl WakeQueue {
    pub fn push(&self, connection: &Arc<Notify>) {
        let mut waiting = lock(&self.waiting);
        waiting.push(Arc::clone(connection));
        let is_first = waiting.len() == 1;
        drop(waiting);
        if is_first {
            self.ready.notify_one();
        }
    }

    /// Never returns. It has to run on the I/O threads.
    pub async fn run(&self) {
        let (mut batch, mut counted_since, mut count) = (Vec::new(), Instant::now(), 0);
        loop {
            self.ready.notified().await;
            swap(&mut batch, &mut lock(&self.waiting));
            if counted_since.elapsed() >= BATCH_PERIOD {
                (counted_since, count) = (Instant::now(), 0);
            }
            count += batch.len();
            batch.drain(..).for_each(|connection| connection.notify_one());
            if count >= BUSY_WAKES {
                sleep(BATCH_PERIOD).await;
            }
        }
    }
}
