//! What it costs to reset small worlds, and to step many of them in one request.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{
    context::Bench,
    error::Result,
    row::{Row, Target, Unit},
};

const WORLDS: usize = 64;

/// A ship that a script steers among ten bouncing rocks.
fn arena() -> Value {
    let source = "return {
        update = function(self) self.vx = if world.key_down('ArrowRight') then 60 else -60 end,
        on_collision = function() world.emit('reward', -1) end,
    }";
    let rock = |n: i32| json!({ "shape": { "ellipse": [6, 6] }, "x": 7 * n, "y": 5 * n, "vx": 40 + n, "vy": 70 - n, "edge": "bounce", "tags": ["rock"] });
    let ship = json!({ "shape": { "rect": [10, 4] }, "fill": "orange", "y": 78, "edge": "stop", "hits": ["rock"], "script": "ship" });
    let objects: Vec<_> = (0..10).map(rock).chain([ship]).collect();
    json!({ "width": 84, "height": 84, "paused": true, "scripts": { "ship": { "source": source } }, "objects": objects })
}

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let server = bench.programs.serve("empty".as_ref(), &[]);
    let names: Vec<_> = (0..WORLDS).map(|index| format!("arena{index}")).collect();
    for name in &names {
        server.world(name).put("", arena()).expect(201);
    }

    let (world, resets, start) = (server.world(&names[0]), bench.count(2_000).max(1), Instant::now());
    for seed in 0..resets {
        world.post("reset", json!({ "seed": seed })).expect(200);
    }
    let row = Row::new("a reset, from request to answer", each_ms(start.elapsed(), resets), Unit::Milliseconds);
    rows.push(row.target(Target::Under(0.5)));

    let requests = ["down", "up"].map(|action| {
        let input = [json!({ "type": "key", "action": action, "code": "ArrowRight" })];
        let read = json!({ "events": { "type": ["script"] }, "frame": true });
        let entries = names.iter().map(|name| json!({ "world": name, "input": input, "ticks": 4, "read": read }));
        entries.collect::<Value>().to_string()
    });
    let (turns, before) = (bench.count(1_000).max(1), server.process().cpu_time());
    for request in requests.iter().cycle().take(turns as usize) {
        server.send("POST", "/v1/step", request).expect(200);
    }
    let each = each_ms(server.process().cpu_time() - before, turns * WORLDS as u32);
    rows.push(Row::new("the server's CPU for an input, four ticks and a frame", each, Unit::Milliseconds));
    Ok(())
}

fn each_ms(time: Duration, count: u32) -> f64 {
    1e3 * time.as_secs_f64() / f64::from(count)
}
