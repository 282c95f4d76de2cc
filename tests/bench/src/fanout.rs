//! What it costs uWebSockets to send a frame to many viewers.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use futures_util::StreamExt;
use spritecast_tests::wait_for;
use tokio::{task::JoinSet, time::sleep};
use tokio_tungstenite::{connect_async_with_config, tungstenite::protocol::WebSocketConfig};

use crate::{context::Bench, error::Result, live::SETTLE_TIME, row::Baseline};

/// The peer's milliseconds of CPU for each message of so many bytes that one of so many viewers receives.
pub fn measure(bench: &Bench, viewers: usize, bytes: usize) -> Result<Option<Baseline>> {
    let Some(peer) = bench.peers.fanout(bytes) else { return Ok(None) };
    let url = wait_for("Bun", || peer.stdout().split_once('\n').map(|(port, _)| format!("ws://127.0.0.1:{port}")));
    bench.runtime.block_on(async {
        let (received, mut readers) = (Arc::new(AtomicU64::new(0)), JoinSet::new());
        for _ in 0..viewers {
            let config = WebSocketConfig::default().read_buffer_size(4_096);
            let ((mut socket, _), received) =
                (connect_async_with_config(&url, Some(config), true).await?, Arc::clone(&received));
            readers.spawn(async move {
                while let Some(Ok(_)) = socket.next().await {
                    received.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        sleep(SETTLE_TIME).await;
        let sample = || (peer.cpu_time(), received.load(Ordering::Relaxed));
        let (before, (), after) = (sample(), sleep(bench.window()).await, sample());
        Ok(Baseline::peer("uWebSockets", 1e3 * (after.0 - before.0).as_secs_f64() / (after.1 - before.1) as f64))
    })
}
