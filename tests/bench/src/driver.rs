//! Changes a running world over HTTP on a schedule, as a user's program would.

use std::{
    sync::mpsc::{RecvTimeoutError, channel},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use spritecast_tests::Http;

use crate::{error::Result, scene::TICK_RATE};

/// A schedule of writes.
pub trait Driver: Send {
    /// The operations of the batch that is due before this tick, if any. It is called for each tick in turn, from 0.
    fn operations(&mut self, tick: u32) -> Vec<Value>;
}

pub fn send_batch(world: &Http, operations: Vec<Value>) {
    if !operations.is_empty() {
        world.post("batch", operations.into()).expect(200);
    }
}

/// Runs `work` while a thread sends the driver's batches, at `speed` times their real rate. Also returns the longest
/// time from when a batch was due until it was answered.
pub fn while_driving<T>(
    world: &Http,
    driver: Option<Box<dyn Driver>>,
    speed: u32,
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, Duration)> {
    let Some(mut driver) = driver else { return Ok((work()?, Duration::ZERO)) };
    let (stop, stopped) = channel::<()>();
    let (world, start) = (world.clone(), Instant::now());
    let writer = thread::spawn(move || {
        let mut longest_delay = Duration::ZERO;
        for tick in 0.. {
            let (operations, due) =
                (driver.operations(tick), start + Duration::from_secs(tick.into()) / (TICK_RATE * speed));
            if stopped.recv_timeout(due.saturating_duration_since(Instant::now())) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            send_batch(&world, operations);
            longest_delay = longest_delay.max(due.elapsed());
        }
        longest_delay
    });
    let result = work();
    drop(stop);
    let longest_delay = writer.join().map_err(|_| "the server refused a batch of the scene's driver")?;
    Ok((result?, longest_delay))
}
