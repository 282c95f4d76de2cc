//! Bytes a second of scenes as users make them, beside lossy video of the same frames.

use spritecast_client::Options;

use crate::{
    context::Bench,
    driver::send_batch,
    error::Result,
    live_scenes::{CENTRE_VIEW, CYCLE_SECONDS, LiveScene, TRAIL_SECONDS},
    lockstep::Lockstep,
    peers::Dependency,
    playback::Playback,
    row::{Baseline, Row, Target, Unit, format_number},
    scene::TICK_RATE,
    x264::{self, X264},
};

/// A viewer that gets a smaller share of a scene's frames has skipped too many for its bytes to count.
const LEAST_SHARE_OF_FRAMES: f64 = 0.95;

type Viewer = fn(Options) -> Options;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let budget = Target::Under(10e3);
    let cases: [(&str, LiveScene, Viewer, Target); 7] = [
        ("`demo`", LiveScene::Demo, |viewer| viewer, Target::TimesLess(15.0)),
        ("`shooter` on its title", LiveScene::Shooter, |viewer| viewer, Target::TimesLess(10.0)),
        ("`overlay`", LiveScene::Overlay, |viewer| viewer, budget),
        ("`dashboard`", LiveScene::Dashboard, |viewer| viewer, budget),
        ("`wall` at 720p", LiveScene::Wall, |viewer| viewer, budget),
        ("`wall` at 4K", LiveScene::Wall, |viewer| viewer.fit(3840, 2160), budget),
        ("`fleet` in a 1080p view", LiveScene::Fleet, |viewer| viewer.view(CENTRE_VIEW), budget),
    ];
    let seconds = bench.seconds(CYCLE_SECONDS);
    for (what, scene, viewer, target) in cases {
        let (file, driver) = scene.prepare(bench)?;
        let server = bench.programs.serve(&file, &["--paused"]);
        let options = viewer(Options::new(server.url())?);
        let playback = Playback::record(bench, &server, options, driver, 1, seconds)?;
        drop(server);

        let [most, first] =
            [playback.most_bytes_in_a_second(), playback.first_frame_bytes as f64].map(|bytes| Unit::Bytes.show(bytes));
        let mut row = Row::new(what, playback.bytes_a_second(), Unit::Bytes)
            .against(video(bench, scene, viewer, seconds)?)
            .target(target)
            .note(format!("{most} in the busiest second; {first} for the first frame"));
        let frame_rate = if matches!(scene, LiveScene::Wall | LiveScene::Dashboard) { 1 } else { TICK_RATE };
        if playback.frames_a_second() < LEAST_SHARE_OF_FRAMES * f64::from(frame_rate) {
            row = row.flaw(format!("only {} frames a second", format_number(playback.frames_a_second())));
        }
        rows.push(playback.with_flaws(row));
    }
    rows.push(fleet_with_trail_field(bench, seconds)?.target(budget));
    Ok(())
}

/// It is measured once the trails have their full length.
fn fleet_with_trail_field(bench: &Bench, seconds: u32) -> Result<Row> {
    let (file, mut driver) = LiveScene::FleetWithTrailField.prepare(bench)?;
    let server = bench.programs.serve(&file, &["--paused"]);
    for tick in 0..bench.seconds(TRAIL_SECONDS) * TICK_RATE {
        send_batch(&server, driver.as_mut().map(|driver| driver.operations(tick)).unwrap_or_default());
        server.step(1);
    }
    let playback = Playback::record(bench, &server, Options::new(server.url())?.view(CENTRE_VIEW), driver, 1, seconds)?;
    let row = Row::new("`fleet` with the field `trail`", playback.bytes_a_second(), Unit::Bytes);
    Ok(playback.with_flaws(row.note(format!("{} frames a second", format_number(playback.frames_a_second())))))
}

/// Bytes a second of x264 on a viewer's pictures. The world is stepped, so that the encoder may take its time.
fn video(bench: &Bench, scene: LiveScene, viewer: Viewer, seconds: u32) -> Result<Option<Baseline>> {
    if !bench.peers.have(&[Dependency::X264]) {
        return Ok(None);
    }
    let (file, mut driver) = scene.prepare(bench)?;
    let mut lockstep = Lockstep::vector(bench, &file, viewer)?;
    let mut encoder = X264::start(lockstep.picture()?)?;
    for tick in 0..seconds * TICK_RATE {
        let operations = driver.as_mut().map(|driver| driver.operations(tick)).unwrap_or_default();
        send_batch(lockstep.server(), operations);
        lockstep.step()?;
        encoder.encode(lockstep.picture()?)?;
    }
    Ok(Baseline::peer(x264::NAME, encoder.bytes_a_frame()? * f64::from(TICK_RATE)))
}
