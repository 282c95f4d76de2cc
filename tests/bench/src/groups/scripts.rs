//! Objects with a steering `update`, beside the same one on pygame-ce sprites.

use serde_json::json;

use super::engine::{ROUNDS, TICKS};
use crate::{
    context::Bench,
    error::Result,
    offline,
    peers::number,
    row::{Baseline, Row, Target, Unit, format_number},
    scene::{Object, Scene},
    workload::Random,
};

const PREY: usize = 8;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (meadow, mut random) = (bench.workloads.meadow, Random::new(!bench.seed));
    let mut place = || [meadow.width, meadow.height].map(|side| random.between(0.0, side.into()));
    let with = |source: &str| {
        let scripts = [("steer".into(), json!({ "source": source }))].into_iter().collect();
        Scene { scripts, ..meadow.scene(bench.seed) }.each(|object| {
            (object.collide, object.edge) = (None, None);
            object.add(json!({ "script": "steer" }));
        })
    };

    let seeking = with(include_str!("../../scripts/seek.luau")).each(|object| {
        let [x, y] = place();
        object.add(json!({ "data": { "x": x, "y": y } }));
    });
    let mut turns = (0..PREY).cycle();
    let mut chasing = with(include_str!("../../scripts/chase.luau"))
        .each(|object| object.add(json!({ "data": { "prey": turns.next().map(|prey| format!("prey{prey}")) } })));
    let prey = (0..PREY).map(|prey| (format!("prey{prey}"), place()));
    chasing.objects.splice(0..0, prey.map(|(id, [x, y])| Object { id, x, y, ..Object::default() }));

    for (what, scene) in [("steer to a point in `data`", seeking), ("chase an object from `world.get`", chasing)] {
        let row = measure(bench, format!("{} {what}", format_number(meadow.objects.into())), &scene)?;
        let beside = Row::new(what, row.value, row.unit).against(row.against.clone());
        rows.extend([row.against(None).target(Target::Under(8.0)), beside.target(Target::TimesLess(3.0))]);
    }
    Ok(())
}

fn measure(bench: &Bench, what: String, scene: &Scene) -> Result<Row> {
    let (path, ticks) = (bench.save("steering", scene)?, bench.count(TICKS));
    let (mut best, mut baselines) = (f64::INFINITY, Vec::new());
    for _ in 0..bench.count(ROUNDS) {
        let mut world = offline::load(&path)?;
        best = best.min(offline::tick_ms(&mut world, ticks));
        let Some(theirs) = bench.peers.steering(&path, ticks)? else { continue };
        let ours = json!(world.object(&scene.objects[scene.objects.len() - 1].id)?);
        for axis in ["/x", "/y"] {
            if (number(&ours, axis)? - number(&theirs, axis)?).abs() > 1e-6 {
                return Err(format!("the last object ends as {ours}, and in pygame-ce as {theirs}").into());
            }
        }
        baselines.push(Baseline::peer("pygame-ce", number(&theirs, "/ms")?));
    }
    Ok(Row::new(what, best, Unit::Milliseconds).against(Baseline::best(baselines)))
}
