//! Looks that cover many pixels: a 1080p image that spins or grows, a 12,000 px map, and long lines.

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_client::{Options, WorldRect};

use crate::{
    context::Bench,
    error::Result,
    live_scenes::{CENTRE_VIEW, LiveScene},
    lockstep::Lockstep,
    offline, photograph,
    playback::Playback,
    row::{FULL_RATE, Row, Target, Unit},
    scene::{Object, Scene, TICK_RATE},
};

const SCREEN: WorldRect = WorldRect::new(0, 0, 1920, 1080);
const IMAGE_TICKS: u32 = 2 * TICK_RATE;
/// Two reports of every vehicle.
const FLEET_SECONDS: u32 = 6;
const LINES: u32 = 2_000;
const LINE_SPAN: f64 = 400.0;
const LINE_POINTS: u32 = 12;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    images(bench, rows)?;
    rows.push(lines(bench)?);
    fleet(bench, rows)
}

fn empty_screen() -> Scene {
    Scene {
        width: SCREEN.width(),
        height: SCREEN.height(),
        tick_rate: TICK_RATE,
        background: "black".into(),
        sprites: Default::default(),
        scripts: Default::default(),
        objects: Vec::new(),
    }
}

fn images(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    photograph::generate(SCREEN.width(), SCREEN.height(), bench.seed).save(bench.folder().join("poster.png"))?;
    let grow = json!({ "tween": { "to": { "scale": 1.5 }, "duration": 5, "ease": "in_out" } });
    for (verb, change) in [("spins", json!({ "spin": 40 })), ("grows", grow)] {
        let mut poster = Object::new("poster", json!({ "anchor": [0.5, 0.5] }));
        poster.add(change);
        let mut scene = empty_screen();
        scene.sprites.insert("poster".into(), json!({ "file": "poster.png" }));
        scene.objects.push(Object { sprite: Some("poster"), x: 960.0, y: 540.0, ..poster });
        let (scene, ticks) = (bench.save("poster", &scene)?, bench.count(IMAGE_TICKS));

        let bytes = Lockstep::vector(bench, &scene, |viewer| viewer)?.bytes_a_tick(ticks)?;
        let ms = offline::world_thread_ms(&mut offline::load(&scene)?, SCREEN, ticks);
        let row = |what: &str, value, unit| Row::new(format!("a 1080p image that {verb}, {what}"), value, unit);
        rows.push(row("bytes a tick", bytes, Unit::Bytes).target(Target::Under(50.0)));
        let time = row("the world's thread", ms, Unit::Milliseconds);
        rows.push(time.target(Target::Under(0.1)).note("to tick and to list the view"));
    }
    Ok(())
}

/// What the lines add to the peak memory of a server with one viewer, which sees them all.
fn lines(bench: &Bench) -> Result<Row> {
    let peak_memory = |scene: &Scene| -> Result<f64> {
        let mut lockstep = Lockstep::vector(bench, &bench.save("lines", scene)?, |viewer| viewer)?;
        lockstep.step()?;
        Ok(lockstep.server().process().peak_memory() as f64)
    };
    let (mut scene, mut random) = (empty_screen(), Rng::with_seed(bench.seed));
    let without = peak_memory(&scene)?;
    scene.objects.extend((0..LINES).map(|index| Object {
        x: random.f64() * (f64::from(SCREEN.width()) - LINE_SPAN),
        y: random.f64() * (f64::from(SCREEN.height()) - LINE_SPAN),
        ..Object::new(&format!("line{index}"), line(&mut random))
    }));
    let with = peak_memory(&scene)?;
    let row = Row::new("2,000 lines of 400×400 px, the memory that they add", with - without, Unit::Bytes);
    Ok(row.target(Target::Under(20e6)).note(format!("the server's peak is {}", Unit::Bytes.show(with))))
}

/// A zigzag from one corner of its box to the opposite one.
fn line(random: &mut Rng) -> Value {
    let last = LINE_POINTS - 1;
    let point = |index| {
        let along = LINE_SPAN * f64::from(index) / f64::from(last);
        [along, if index == 0 || index == last { along } else { LINE_SPAN * random.f64() }]
    };
    let points: Vec<_> = (0..LINE_POINTS).map(point).collect();
    json!({ "shape": { "line": points }, "stroke": format!("hsl({} 80% 60%)", random.u32(..360)), "stroke_width": 2 })
}

fn fleet(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (file, driver) = LiveScene::Fleet.prepare(bench)?;
    let server = bench.programs.serve(&file, &["--paused"]);
    let viewer = Options::new(server.url())?;
    let whole =
        Playback::record(bench, &server, viewer.clone().fit(1920, 1080), driver, 1, bench.seconds(FLEET_SECONDS))?;
    // Only for the memory that a view at full size needs.
    Playback::record(bench, &server, viewer.view(CENTRE_VIEW), None, 1, 1)?;

    let memory = Row::new("`fleet`, the server's peak memory", server.process().peak_memory() as f64, Unit::Bytes);
    let note = format!("{} at the end", Unit::Bytes.show(server.process().memory() as f64));
    rows.push(memory.target(Target::Under(200e6)).note(note));

    let rate = Row::new("all of `fleet` at 1080p, frames", whole.frames_a_second(), Unit::PerSecond);
    let note = format!(
        "{} a second; {} to show a frame; {}",
        Unit::Bytes.show(whole.bytes_a_second()),
        Unit::Milliseconds.show(whole.mean_frame_ms()),
        whole.server_stats.note(),
    );
    rows.push(whole.with_flaws(rate.target(FULL_RATE).note(note)));
    Ok(())
}
