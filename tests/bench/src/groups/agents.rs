//! An epidemic in which each agent looks at its neighbours in every tick, beside the same model in Mesa.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use spritecast_engine::{ObjectQuery, limits::SCRIPT_BUDGET};

use super::engine::{ROUNDS, TICKS};
use crate::{
    context::Bench,
    error::Result,
    offline,
    row::{Baseline, Row, Target, Unit},
    scene::Scene,
};

/// Pixels of the world for each agent. The radius of `epidemic.luau` then holds about two others.
const AREA_PER_AGENT: f64 = 200.0;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let scene = epidemic(bench, 5_000)?;
    let few = measure(bench, "5,000 agents that each look at their neighbours", &scene)?;
    let beside = Row::new("the same", few.value, few.unit).against(bench.peers.epidemic(&scene)?);
    let many = measure(bench, "50,000 at the same density", &epidemic(bench, 50_000)?)?;
    let many = many.against(Baseline::own("5,000", few.value)).target(Target::AtMostTimes(12.0));
    rows.extend([few.target(Target::Under(5.0)), beside.target(Target::TimesLess(10.0)), many]);
    Ok(())
}

fn epidemic(bench: &Bench, agents: u32) -> Result<PathBuf> {
    let side = (f64::from(agents) * AREA_PER_AGENT).sqrt() as u32;
    let mut workload = bench.workloads.meadow;
    (workload.width, workload.height, workload.objects) = (side, side, agents);
    let scripts =
        [("agent".into(), json!({ "source": include_str!("../../scripts/epidemic.luau") }))].into_iter().collect();
    let mut turns = (0..20).cycle();
    let scene = Scene { scripts, ..workload.scene(bench.seed) }.each(|object| {
        (object.sprite, object.collide) = (None, None);
        let ill = if turns.next() == Some(0) { 90 } else { 0 };
        object.add(json!({ "shape": { "ellipse": [4, 4] }, "script": "agent", "data": { "ill": ill } }));
    });
    // The budget also sets how much scripts may cache, and the default suits some 15,000 agents.
    let mut scene = json!(scene);
    scene["script_budget"] = (SCRIPT_BUDGET * agents.div_ceil(10_000)).into();
    let path = bench.folder().join(format!("epidemic-{agents}.json"));
    fs::write(&path, scene.to_string())?;
    Ok(path)
}

fn measure(bench: &Bench, what: &str, scene: &Path) -> Result<Row> {
    let mut world = offline::load(scene)?;
    let rounds = (0..bench.count(ROUNDS)).map(|_| offline::tick_ms(&mut world, bench.count(TICKS / 6)));
    let row = Row::new(what, rounds.fold(f64::INFINITY, f64::min), Unit::Milliseconds);
    let all = world.objects(&ObjectQuery { limit: usize::MAX, ..ObjectQuery::default() }).objects;
    let ill = all.iter().filter(|agent| json!(agent)["data"]["ill"] != 0).count();
    Ok(match world.script_error_count() {
        0 => row.note(format!("{}% are ill at the end", 100 * ill / all.len())),
        failed => row.flaw(format!("{failed} scripts failed")),
    })
}
