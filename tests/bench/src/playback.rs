//! Plays a scene in real time to one viewer of the client library, and records what that viewer gets.

use std::time::Duration;

use serde_json::json;
use spritecast_client::{Client, Options, Update};
use spritecast_tests::{Server, TIMEOUT};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    context::Bench,
    driver::{Driver, while_driving},
    error::Result,
    live::ServerStats,
    lockstep::{check_picture, check_vector},
    row::{Row, Unit},
    stopwatch::Stopwatch,
};

/// A driver that is further behind than this did not write at its real rate.
const LONGEST_WRITE_DELAY: Duration = Duration::from_millis(250);

/// What a viewer got after its first frame.
pub struct Playback {
    pub first_frame_bytes: u64,
    pub server_stats: ServerStats,
    seconds: Vec<Second>,
    write_delay: Duration,
}

#[derive(Default)]
struct Second {
    bytes: u64,
    /// For each frame, the CPU time to read, decode and draw it.
    frame_ms: Vec<f64>,
}

impl Playback {
    /// Connects to a paused server with the `vector` codec, runs its world for so many seconds, and pauses it again.
    /// The driver writes at `speed` times its real rate.
    pub fn record(
        bench: &Bench,
        server: &Server,
        viewer: Options,
        driver: Option<Box<dyn Driver>>,
        speed: u32,
        seconds: u32,
    ) -> Result<Self> {
        let mut client = bench.runtime.block_on(Client::connect(&viewer.vector()))?;
        check_vector(&client)?;
        catch_up(bench, server, &mut client)?;
        server.patch("", json!({ "paused": false })).expect(200);
        let start = Instant::now();
        let watch = || -> Result<Vec<_>> {
            (1..=seconds).map(|end| watch_until(bench, &mut client, start + Duration::from_secs(end.into()))).collect()
        };
        let ((server_stats, seconds), write_delay) =
            while_driving(server, driver, speed, || ServerStats::during(server, watch))?;
        server.patch("", json!({ "paused": true })).expect(200);
        catch_up(bench, server, &mut client)?;
        check_picture(server, &client)?;
        if seconds.iter().all(|second| second.frame_ms.is_empty()) {
            return Err("the viewer got no frame while the world ran".into());
        }
        Ok(Self { first_frame_bytes: client.stats().first_frame_bytes, server_stats, seconds, write_delay })
    }

    pub fn bytes_a_second(&self) -> f64 {
        self.seconds.iter().map(|second| second.bytes).sum::<u64>() as f64 / self.seconds.len() as f64
    }

    pub fn most_bytes_in_a_second(&self) -> f64 {
        self.seconds.iter().map(|second| second.bytes).max().unwrap_or_default() as f64
    }

    pub fn frames_a_second(&self) -> f64 {
        self.frame_ms().len() as f64 / self.seconds.len() as f64
    }

    pub fn mean_frame_ms(&self) -> f64 {
        let times = self.frame_ms();
        times.iter().sum::<f64>() / times.len() as f64
    }

    /// For each frame, the CPU time to read, decode and draw it.
    pub fn frame_ms(&self) -> Vec<f64> {
        self.seconds.iter().flat_map(|second| &second.frame_ms).copied().collect()
    }

    /// Marks a row as missed if the world or its driver fell behind.
    pub fn with_flaws(&self, row: Row) -> Row {
        let row = row.late(self.server_stats.late_ticks);
        let delay = Unit::Milliseconds.show(self.write_delay.as_secs_f64() * 1e3);
        if self.write_delay > LONGEST_WRITE_DELAY { row.flaw(format!("a write was {delay} late")) } else { row }
    }
}

fn watch_until(bench: &Bench, client: &mut Client, end: Instant) -> Result<Second> {
    let (bytes_before, mut second, mut watch) = (client.stats().bytes, Second::default(), Stopwatch::default());
    while Instant::now() < end {
        // `block_on` polls the client on this thread, so the stopwatch sees all its work.
        let Ok(update) = watch.time(|| bench.runtime.block_on(async { timeout_at(end, client.next()).await })) else {
            break;
        };
        match update? {
            Update::Frame => second.frame_ms.push(std::mem::take(&mut watch).ms),
            Update::Heartbeat => {}
            _ => return Err(format!("the picture of tick {} arrived wrong", client.tick()).into()),
        }
    }
    second.bytes = client.stats().bytes - bytes_before;
    Ok(second)
}

/// Steps a paused world once, and reads up to the heartbeat of that tick.
fn catch_up(bench: &Bench, server: &Server, client: &mut Client) -> Result<()> {
    server.step(1);
    let tick = server.tick();
    let reading = async {
        while client.next().await? != Update::Heartbeat || client.tick() < tick {}
        if client.stats().checksum_failures > 0 { Err("a picture arrived wrong".into()) } else { Ok(()) }
    };
    bench.runtime.block_on(async { timeout(TIMEOUT, reading).await })?
}
