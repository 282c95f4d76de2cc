//! Scenes that defeat prediction, copying and the grid.

use std::path::Path;

use serde_json::{Value, json};
use spritecast_client::{Codec, WorldRect};

use super::{
    codecs::PIXELS_TICKS,
    engine::{ROUNDS, TICKS},
};
use crate::{
    context::Bench,
    error::Result,
    lockstep::Lockstep,
    offline, photograph,
    row::{Baseline, Row, Target, Unit},
    scene::{Object, Scene, TICK_RATE},
    workload::{Random, TOP_SPEED, Workload},
};

const CODECS: [Codec; 2] = [Codec::Sprites, Codec::Pixels];

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (swarm, ticks) = (bench.workloads.swarm, bench.count(PIXELS_TICKS));
    let (plain, noisy) = (bench.scene(swarm)?, noisy(bench)?);
    let mut usual = Vec::new();
    for codec in CODECS {
        usual.push(Baseline::own("`swarm`", Lockstep::new(bench, &plain, codec, swarm.view())?.bytes_a_tick(ticks)?));
    }
    let row = |what: &str, codec: Codec, bytes| Row::new(format!("{what}, `{}`", codec.name()), bytes, Unit::Bytes);

    // Colyseus sends each coordinate that changed. The speeds are drawn as in `swarm`, so it has as many to send.
    let colyseus = bench.peers.colyseus(&plain)?;
    let [sprites, pixels] =
        CODECS.map(|codec| jitter(bench, codec).map(|bytes| row("random velocities", codec, bytes)));
    rows.extend([sprites?.against(colyseus).target(Target::TimesLess(1.0)), pixels?.against(usual[1].clone())]);
    for (codec, usual) in CODECS.into_iter().zip(&usual) {
        let bytes = Lockstep::new(bench, &noisy, codec, swarm.view())?.bytes_a_tick(ticks)?;
        rows.push(row("a noisy background", codec, bytes).against(usual.clone()));
    }
    for codec in CODECS {
        let [still, panning] = [false, true].map(|pans| pan(bench, codec, pans));
        rows.push(row("a view that pans", codec, panning?).against(Baseline::own("held still", still?)));
    }
    crowded(bench, rows)
}

/// Bytes a tick of `swarm`, with every velocity drawn anew before every tick.
fn jitter(bench: &Bench, codec: Codec) -> Result<f64> {
    let (swarm, mut random) = (bench.workloads.swarm, Random::new(!bench.seed));
    let mut lockstep = Lockstep::new(bench, &bench.scene(swarm)?, codec, swarm.view())?;
    lockstep.bytes_while(bench.count(PIXELS_TICKS), |server| {
        let mut speed = || random.between(-TOP_SPEED, TOP_SPEED);
        let patch = |index| json!({ "op": "patch", "id": format!("o{index}"), "vx": speed(), "vy": speed() });
        server.post("batch", (0..swarm.objects).map(patch).collect::<Value>()).expect(200);
    })
}

/// `swarm` before a picture like a photograph.
fn noisy(bench: &Bench) -> Result<std::path::PathBuf> {
    let swarm = bench.workloads.swarm;
    let photograph = photograph::generate(swarm.view().width(), swarm.view().height(), bench.seed);
    photograph.save(bench.folder().join("photograph.png"))?;
    let mut scene = swarm.scene(bench.seed);
    scene.sprites["sand"] = json!({ "file": "photograph.png" });
    bench.save("noisy", &scene)
}

/// Bytes a tick of a view of three quarters of `swarm` each way, which circles in it once in four seconds.
fn pan(bench: &Bench, codec: Codec, pans: bool) -> Result<f64> {
    let Workload { width, height, .. } = bench.workloads.swarm;
    let radius = if pans { [width / 8, height / 8] } else { [0, 0] };
    let orbit = json!({ "kind": "orbit", "center": [width / 2, height / 2], "radius": radius, "period": 4 });
    let mut scene = bench.workloads.swarm.scene(bench.seed);
    scene.objects.push(Object::new("camera", json!({ "motion": orbit })));
    let (scene, view) = (bench.save("pan", &scene)?, WorldRect::new(0, 0, width * 3 / 4, height * 3 / 4));
    let mut lockstep = Lockstep::with(bench, &scene, |viewer| viewer.codec(codec).view(view).follow("camera"))?;
    lockstep.bytes_a_tick(bench.count(4 * TICK_RATE))
}

fn crowded(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let time = |scene: &Path| offline::settled_tick_ms(scene, bench.count(TICKS), bench.count(ROUNDS));
    let time_of = |scene: &Scene| time(&bench.save("crowded", scene)?);
    let row = |what, ms| Row::new(what, ms, Unit::Milliseconds);
    let within_a_tick = Target::Under(1e3 / f64::from(TICK_RATE));

    let heap = Workload { objects: 10_000, ..bench.workloads.swarm }.scene(bench.seed);
    let heap = heap.each(|object| (object.x, object.y, object.vx, object.vy) = (0.0, 0.0, 60.0, 30.0));
    let heap = row("10,000 objects on one spot", time_of(&heap)?).target(within_a_tick);
    rows.push(heap.note("past the cap on collision work"));

    // No look may be larger, so this is `field` at half the scale.
    let (side, field) = (spritecast_engine::limits::LOOK_SIDE, bench.workloads.field);
    let mut scene = Workload { width: side, height: side, sprite_size: 16, ..field }.scene(bench.seed);
    let without = Baseline::own("without it", time_of(&scene)?);
    let giant = Object::new("giant", json!({ "shape": { "rect": [side, side] } }));
    scene.objects.push(Object { vx: 60.0, collide: Some("pixel"), ..giant });
    let giant = row("a world-sized object on 100,000", time_of(&scene)?);
    rows.push(giant.against(without).target(Target::Under(8.0)).note("it touches them all"));

    let mut scene = field.scene(bench.seed);
    scene.objects.iter_mut().skip(10).for_each(Object::stop);
    let all = Baseline::own("all move", time(&bench.scene(field)?)?);
    rows.push(row("100,000 objects of which ten move", time_of(&scene)?).against(all).target(Target::TimesLess(50.0)));
    Ok(())
}
