//! How exactly worlds and the client keep time.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;
use spritecast_tests::{Http, Server};

use crate::{
    context::Bench,
    error::Result,
    live::SETTLE_TIME,
    peers::{json_from, number},
    row::{Row, Target, Unit},
    scene::TICK_RATE,
};

/// How long the server's process is stopped.
const STOP: Duration = Duration::from_millis(1_500);
/// The most that a world catches up after falling behind.
const CATCH_UP_MS: f64 = 250.0;
const TICK_MS: f64 = 1e3 / TICK_RATE as f64;
/// The client's `--seconds`.
const CLIENT_SECONDS: f64 = 0.3;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let server = bench.programs.serve("empty".as_ref(), &[]);
    let mut client = bench.programs.client(&server);
    let stats = json_from(client.args(["--headless", "--stats", "--seconds", &CLIENT_SECONDS.to_string()]))?;
    let row = Row::new("a client with `--seconds 0.3` runs for", 1e3 * number(&stats, "/seconds")?, Unit::Milliseconds);
    rows.push(row.target(Target::AtLeast(1e3 * CLIENT_SECONDS)));

    for (what, objects) in [("a moving world", json!([{ "vx": 1 }])), ("an idle world", json!([]))] {
        server.put("", json!({ "objects": objects })).expect(200);
        rows.extend(across_a_stop(what, &server)?);
    }
    Ok(())
}

/// A world's counts of ticks, with the times between which the server read them.
struct Sample {
    asked: Instant,
    answered: Instant,
    run: f64,
    late: f64,
}

impl Sample {
    fn take(world: &Http) -> Result<Self> {
        let asked = Instant::now();
        let status = world.status();
        Ok(Self {
            asked,
            answered: Instant::now(),
            run: number(&status, "/tick")?,
            late: number(&status, "/late_ticks")?,
        })
    }
}

/// Stops the server's process for a while. Every tick of that time has to be either run or counted as late.
fn across_a_stop(what: &str, server: &Server) -> Result<[Row; 2]> {
    sleep(SETTLE_TIME);
    let before = Sample::take(server)?;
    server.process().signal("STOP");
    sleep(STOP);
    server.process().signal("CONT");
    sleep(SETTLE_TIME);
    let after = Sample::take(server)?;

    let milliseconds = |time: Duration| 1e3 * time.as_secs_f64();
    let late_ms = (after.late - before.late) * TICK_MS;
    let late = Row::new(format!("{what} stopped for 1.5 s, time counted as late"), late_ms, Unit::Milliseconds);
    let counted_ms = (after.run - before.run) * TICK_MS + late_ms;
    let shortest_ms = milliseconds(after.asked - before.answered);
    let longest_ms = milliseconds(after.answered - before.asked);
    let error_ms = (counted_ms - counted_ms.clamp(shortest_ms, longest_ms)).abs();
    let error = Row::new("its run and late ticks, off the clock by", error_ms, Unit::Milliseconds);
    Ok([
        late.target(Target::AtLeast(milliseconds(STOP) - CATCH_UP_MS - 2.0 * TICK_MS)),
        error.target(Target::Under(2.0 * TICK_MS)),
    ])
}
