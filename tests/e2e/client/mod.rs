//! The `spritecast-client` program.

mod headless;
mod proxy;
mod window;

use std::{
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use image::RgbaImage;
use spritecast_tests::{Http, Process, wait_until};

fn picture(path: &Path) -> RgbaImage {
    image::open(path).unwrap().into_rgba8()
}

#[track_caller]
fn wait_for_viewers(server: &Http, count: usize) {
    wait_until("viewers", || server.status()["viewer_count"] == count);
}

/// Over a few seconds, each takes under 2% of a core.
#[track_caller]
fn expect_idle(processes: [&Process; 2]) {
    sleep(Duration::from_millis(1_500));
    let (before, start) = (processes.map(Process::cpu_time), Instant::now());
    sleep(Duration::from_secs(5));
    let used = [0, 1].map(|index| processes[index].cpu_time() - before[index]);
    assert!(used.iter().all(|&used| used < start.elapsed() / 50), "{used:?} in {:?}", start.elapsed());
}
