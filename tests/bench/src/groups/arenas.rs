//! What it costs to reset small worlds, and to step many of them in one request.

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    context::Bench,
    error::Result,
    peers::number,
    row::{Baseline, Row, Target, Unit},
};

const WORLDS: u32 = 64;

/// A ship that a script steers among ten bouncing rocks.
fn arena() -> Value {
    let source = "return {
        update = function(self) self.vx = if world.key_down('ArrowRight') then 60 else -60 end,
        on_collision = function() world.emit('reward', -1) end,
    }";
    let rock = |n: i32| json!({ "shape": { "ellipse": [6, 6] }, "x": 7 * n, "y": 5 * n, "vx": 40 + n, "vy": 70 - n, "edge": "bounce", "tags": ["rock"], "hits": ["ship"] });
    let ship = json!({ "shape": { "rect": [10, 4] }, "fill": "orange", "y": 78, "edge": "stop", "tags": ["ship"], "hits": ["rock"], "script": "ship" });
    let objects: Vec<_> = (0..10).map(rock).chain([ship]).collect();
    json!({ "width": 84, "height": 84, "paused": true, "scripts": { "ship": { "source": source } }, "objects": objects })
}

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let server = bench.programs.serve("empty".as_ref(), &[]);
    server.put("", arena()).expect(200);
    let (resets, start) = (bench.count(2_000).max(1), Instant::now());
    for seed in 0..resets {
        server.post("reset", json!({ "seed": seed })).expect(200);
    }
    let row = Row::new("a reset, from request to answer", each_ms(start.elapsed(), resets), Unit::Milliseconds);
    rows.push(row.target(Target::Under(0.5)));

    let scene = bench.folder().join("arena.json");
    fs::write(&scene, arena().to_string())?;
    let Some(line) = bench.peers.arenas(&scene, [WORLDS, bench.count(600)], &server)? else { return Ok(()) };
    let [python, served, ours, theirs] =
        ["/spritecast/python_ms", "/spritecast/server_ms", "/spritecast/reward", "/pygame/reward"]
            .map(|pointer| number(&line, pointer));
    // pygame-ce has other masks and no mirrored bounce, so the two agree only roughly.
    if !(0.7..1.4).contains(&(ours? / theirs?)) {
        return Err(format!("the two games differ: {line}").into());
    }
    let (python, served) = (python?, served?);
    let row = Row::new(
        "an input, four ticks and a frame from Python, both processes' CPU",
        python + served,
        Unit::Milliseconds,
    );
    let row = row
        .against(Baseline::peer("pygame-ce, in process", number(&line, "/pygame/ms")?))
        .target(Target::TimesLess(1.0));
    rows.push(row.note(format!("{} of it in Python", Unit::Milliseconds.show(python))));
    Ok(())
}

fn each_ms(time: Duration, count: u32) -> f64 {
    1e3 * time.as_secs_f64() / f64::from(count)
}
