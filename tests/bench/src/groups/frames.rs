//! The time that a viewer takes for a frame of a real scene at 1080p, on the desktop and in Chromium.

use spritecast_client::Options;
use spritecast_protocol::Codec;
use spritecast_tests::load::percentile;

use crate::{
    chromium,
    context::Bench,
    driver::while_driving,
    error::Result,
    live_scenes::{CYCLE_SECONDS, LiveScene},
    playback::Playback,
    row::{Row, Target, Unit, format_number},
    scene::TICK_RATE,
};

/// Each scene, how many times faster than its real rate it is driven, and the seconds that it plays for. `wall` has one
/// frame for each of its updates, and would take minutes to give enough of them.
const CASES: [(LiveScene, u32, u32); 3] =
    [(LiveScene::Demo, 1, 4), (LiveScene::Overlay, 1, CYCLE_SECONDS), (LiveScene::Wall, TICK_RATE, 2)];

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    for (scene, speed, seconds) in CASES {
        let (file, driver) = scene.prepare(bench)?;
        let server = bench.programs.serve(&file, &["--paused"]);
        let viewer = Options::new(server.url())?.fit(1920, 1080);
        let playback = Playback::record(bench, &server, viewer, driver, speed, bench.seconds(seconds))?;
        let row = Row::new(format!("`{}` on the desktop", scene.name()), playback.mean_frame_ms(), Unit::Milliseconds);
        let note = format!("95% within {} ms", format_number(percentile(&mut playback.frame_ms(), 0.95)));
        rows.push(row.target(Target::Under(4.0)).note(note));
    }
    if !chromium::is_installed() {
        return Ok(());
    }
    for (scene, speed, seconds) in CASES {
        let (file, driver) = scene.prepare(bench)?;
        let (server, what) = (bench.programs.serve(&file, &[]), format!("`{}` in Chromium", scene.name()));
        let frames = bench.seconds(seconds) * TICK_RATE;
        let measure = || chromium::frame_time(&what, &server, Codec::Vector, frames, &["--window", "1920x1080"]);
        let (row, _) = while_driving(&server, driver, speed, measure)?;
        rows.push(row.target(Target::Under(8.0)));
    }
    Ok(())
}
