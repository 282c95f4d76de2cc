//! The CPU time that idle worlds and their viewers take.

use std::{process::Command, thread::sleep, time::Instant};

use serde_json::json;
use spritecast_tests::{Process, Server, wait_until};

use crate::{
    context::Bench,
    error::Result,
    live::{SETTLE_TIME, ServerStats, VirtualDisplay},
    row::{FULL_RATE, Row, Target, Unit},
    scene::Object,
};

const WORLDS: usize = 1_000;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let still = bench.save("still", &bench.workloads.swarm.scene(bench.seed).each(Object::stop))?;

    let server = bench.programs.serve(&still, &[]);
    let balls: Vec<_> = (0..10).map(|index| json!({ "sprite": "ball", "x": 30 * index, "collide": "pixel" })).collect();
    for index in 1..WORLDS {
        server.put(&format!("/v1/worlds/w{index}"), json!({ "objects": balls })).expect(201);
    }
    let last = server.world(&format!("w{}", WORLDS - 1));
    let (first_tick, start) = (last.tick(), Instant::now());
    let server_stats = ServerStats::over(&server, bench.window())?;
    let rate = (last.tick() - first_tick) as f64 / start.elapsed().as_secs_f64();
    let note = format!("not paused; {} in all", Unit::Bytes.show(server.process().memory() as f64));
    rows.push(cpu_row("1,000 worlds where nothing moves", server_stats.cpu).late(server_stats.late_ticks).note(note));
    rows.push(Row::new("the ticks of the last of them", rate, Unit::PerSecond).target(FULL_RATE));
    drop(server);

    if let Some(display) = VirtualDisplay::start() {
        let server = bench.programs.serve(&still, &[]);
        let mut client = bench.programs.client(&server);
        rows.extend(watched(bench, "a window on a still picture", &server, client.env("DISPLAY", &display.name))?);
    }
    let server = bench.programs.serve(&still, &[]);
    server.patch("", json!({ "width": 1920, "height": 1080 })).expect(200);
    let mut client = bench.programs.client(&server);
    client.args(["--headless", "--codec", "pixels"]);
    rows.extend(watched(bench, "a headless client of a still 1920×1080, `pixels`", &server, &mut client)?);
    Ok(())
}

fn cpu_row(what: &str, percent: f64) -> Row {
    Row::new(what, percent, Unit::PercentOfCore).target(Target::Under(2.0))
}

/// The CPU shares of a client and of the server that it watches.
fn watched(bench: &Bench, what: &str, server: &Server, client: &mut Command) -> Result<[Row; 2]> {
    let mut client = Process::spawn(client);
    wait_until("the client to connect", || server.status()["viewer_count"] == 1 || !client.is_running());
    sleep(2 * SETTLE_TIME);
    if !client.is_running() {
        return Err(format!("the client ended: {}", client.stderr()).into());
    }
    let (before, start) = (client.cpu_time(), Instant::now());
    let server_stats = ServerStats::over(server, bench.window())?;
    let client_cpu = 100.0 * (client.cpu_time() - before).div_duration_f64(start.elapsed());
    Ok([
        cpu_row(what, client_cpu),
        cpu_row("the server that it watches", server_stats.cpu).late(server_stats.late_ticks),
    ])
}
