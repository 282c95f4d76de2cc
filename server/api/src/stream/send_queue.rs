//! Sends the frames that channels have queued, in batches when there are many.
//!
//! Waking an I/O thread from an encoder thread, or waking a connection's task, costs about as much as sending a frame. So
//! channels only queue their subscribers here, and a few tasks on the I/O threads write to their sockets.

use std::{
    mem::take,
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    time::Duration,
};

use spritecast_runtime::lock;
use tokio::{
    sync::Notify,
    task::yield_now,
    time::{Instant, sleep},
};

use super::{counters::StreamCounters, outbox::Outbox};

/// Once [`BUSY_SENDS`] have come within this time, further ones are collected for that long.
const BATCH_PERIOD: Duration = Duration::from_millis(1);
const BUSY_SENDS: usize = 8;
/// A longer batch is shared among tasks, and so among threads.
const SENDS_PER_TASK: usize = 512;
/// A task lets others run after so many sends.
const SENDS_PER_TURN: usize = 64;

#[derive(Default)]
pub(super) struct SendQueue {
    waiting: Mutex<Vec<Arc<Outbox>>>,
    ready: Notify,
}

impl SendQueue {
    pub fn push(&self, outbox: &Arc<Outbox>) {
        let mut waiting = lock(&self.waiting);
        waiting.push(Arc::clone(outbox));
        let is_first = waiting.len() == 1;
        drop(waiting);
        if is_first {
            self.ready.notify_one();
        }
    }

    /// Never returns. It has to run on the I/O threads.
    pub async fn run(&self, counters: &Arc<StreamCounters>) {
        let (mut counted_since, mut count) = (Instant::now(), 0);
        loop {
            self.ready.notified().await;
            let mut batch = take(&mut *lock(&self.waiting));
            if counted_since.elapsed() >= BATCH_PERIOD {
                (counted_since, count) = (Instant::now(), 0);
            }
            count += batch.len();
            while batch.len() > SENDS_PER_TASK {
                let (part, counters) = (batch.split_off(batch.len() - SENDS_PER_TASK), Arc::clone(counters));
                tokio::spawn(async move { send_all(&part, &counters).await });
            }
            let pause = sleep(BATCH_PERIOD);
            send_all(&batch, counters).await;
            if count >= BUSY_SENDS {
                pause.await;
            }
        }
    }
}

async fn send_all(outboxes: &[Arc<Outbox>], counters: &StreamCounters) {
    for (index, turn) in outboxes.chunks(SENDS_PER_TURN).enumerate() {
        if index > 0 {
            yield_now().await;
        }
        let bytes: usize = turn.iter().map(|outbox| outbox.send_now()).sum();
        counters.bytes_sent.fetch_add(bytes as u64, Relaxed);
    }
}
