//! What it costs to have nothing happen.

use std::time::Instant;

use serde_json::json;
use spritecast_tests::{Process, wait_until};

use crate::{
    Result,
    bench::Bench,
    live::{Pace, SETTLING, Screen},
    row::{Row, Target, Unit},
    scene::Object,
};

const WORLDS: usize = 1_000;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let row = |what, cpu| Row::new(what, cpu, Unit::PercentOfCore).target(Target::Under(2.0));
    let still = bench.save("still", &bench.workloads.swarm.scene(bench.seed).each(Object::halt))?;

    let server = bench.programs.serve(&still, &[]);
    let balls: Vec<_> = (0..10).map(|index| json!({ "sprite": "ball", "x": 30 * index, "collide": "pixel" })).collect();
    for index in 1..WORLDS {
        server.put(&format!("/v1/worlds/w{index}"), json!({ "objects": balls })).expect(201);
    }
    let pace = Pace::over(&server, bench.window())?;
    let note = format!("not paused; {} in all", Unit::Bytes.show(server.process().memory() as f64));
    rows.push(row("1,000 worlds where nothing moves", pace.cpu).late(pace.late_ticks).note(note));

    let (server, screen) = (bench.programs.serve(&still, &[]), Screen::start());
    let mut command = bench.programs.client(&server);
    match &screen {
        Some(screen) => command.env("DISPLAY", &screen.display),
        None => command.arg("--headless"),
    };
    let what = if screen.is_some() { "a window on a still picture" } else { "a headless client of a still picture" };
    let mut client = Process::spawn(&mut command);
    wait_until("the client to connect", || server.status()["viewer_count"] == 1 || !client.is_running());
    std::thread::sleep(2 * SETTLING);
    if !client.is_running() {
        return Err(format!("the client ended: {}", client.stderr()).into());
    }
    let (before, start) = (client.cpu_time(), Instant::now());
    let pace = Pace::over(&server, bench.window())?;
    rows.push(row(what, 100.0 * (client.cpu_time() - before).div_duration_f64(start.elapsed())));
    rows.push(row("the server that it watches", pace.cpu).late(pace.late_ticks));
    Ok(())
}
