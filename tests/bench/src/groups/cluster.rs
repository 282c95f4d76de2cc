//! Nodes on one NATS server: what relays cost an owner, what another node adds to a write, and how worlds move.

use std::{
    iter::repeat_n,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;
use spritecast_client::{Codec, Options};
use spritecast_tests::{
    Nats, Process, Server,
    load::{ViewerGroup, Write, Writers},
    wait_until,
};

use crate::{
    context::Bench,
    error::Result,
    live::{SETTLE_TIME, endpoint},
    row::{Baseline, Row, Target, Unit, format_number},
};

const VIEWERS: usize = 1_000;
const WORLDS: u32 = 200;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (nats, swarm) = (Nats::start(), bench.scene(bench.workloads.swarm)?);
    let url = nats.url();
    let node =
        |name: &str, flags: &[&str]| bench.programs.serve(&swarm, &[&["--nats", &url, "--node", name], flags].concat());
    let (mut owner, relays) = (node("owner", &[]), ["r", "s"].map(|name| node(name, &["--relay"])));

    let [none, two, all] = [0, 2, VIEWERS].map(|viewers| watch(bench, &nats, &owner, &relays, viewers));
    let (none, two, all) = (none?, two?, all?);
    let what = |what: &str| format!("{what} with 1,000 viewers of `swarm` on two relays");
    let against =
        |row: Row, value| row.against(Baseline::own("one viewer on each", value)).target(Target::AtMostTimes(1.5));
    let cpu = |share: f64| Unit::PercentOfCore.show(share);
    let note = format!("{} with no viewer", cpu(none.owner_cpu));
    rows.push(against(Row::new(what("the owner's CPU"), all.owner_cpu, Unit::PercentOfCore), two.owner_cpu).note(note));
    rows.push(against(Row::new(what("its bytes a second"), all.owner_bytes, Unit::Bytes), two.owner_bytes));
    let note = format!("{} with one; the slowest viewer gets {}/s", cpu(two.relay_cpu), format_number(all.slowest_fps));
    rows.push(Row::new("a relay's CPU with 500 of them", all.relay_cpu, Unit::PercentOfCore).note(note));

    let write = |node: &Server, connections| -> Result<_> {
        let writers = Writers { connections, write: Write::Patch, list: 1, pause: Duration::ZERO };
        Ok(bench.runtime.block_on(writers.run(&endpoint(node)?, bench.window()))?)
    };
    let (direct, forwarded) = (write(&owner, 1)?.median_ms, write(&relays[0], 1)?.median_ms);
    let added = Row::new("what another node adds to the median write", forwarded - direct, Unit::Milliseconds);
    rows.push(added.target(Target::Under(3.0)).note(format!("{} ms on the owner", format_number(direct))));
    let rate = write(&relays[0], 64)?.objects_per_second;
    rows.push(Row::new("single patches through another node, 64 connections", rate, Unit::PerSecond));

    let (mut second, third) = (node("second", &[]), node("third", &[]));
    let moving = |what: &str, from: &str, limit: f64, end: &mut dyn FnMut()| {
        let start = Instant::now();
        end();
        wait_until("a new owner", || {
            Some(relays[0].get("")).is_some_and(|it| it.status == 200 && it.json()["node"] != from)
        });
        Row::new(what, start.elapsed().as_secs_f64() * 1e3, Unit::Milliseconds).target(Target::Under(limit))
    };
    rows.push(moving("`swarm` has a new owner after SIGTERM", "owner", 1e3, &mut || owner.process().signal("TERM")));
    owner.kill();
    sleep(bench.window());
    rows.push(moving("the same after SIGKILL", "second", 10e3, &mut || second.kill()));
    let fourth = node("fourth", &[]);
    rows.push(moving("the same after SIGSTOP", "third", 10e3, &mut || third.process().signal("STOP")));
    drop(third);
    fourth.delete("").expect(204);
    many_worlds(bench, &nats, &fourth, rows);
    Ok(())
}

/// What viewers on relays cost. CPU is in percent of a core, and bytes are for a second.
struct Cost {
    owner_cpu: f64,
    owner_bytes: f64,
    relay_cpu: f64,
    slowest_fps: f64,
}

fn watch(bench: &Bench, nats: &Nats, owner: &Server, relays: &[Server; 2], viewers: usize) -> Result<Cost> {
    let mut options = Vec::new();
    for relay in relays {
        options.extend(repeat_n(Options::new(relay.url())?.codec(Codec::Sprites), viewers / 2));
    }
    let group = (viewers > 0).then(|| bench.runtime.block_on(ViewerGroup::join(options, 1))).transpose()?;
    sleep(2 * SETTLE_TIME);
    let (bytes, time) = (nats.bytes_from("owner"), bench.window() * 2);
    let ([owner_cpu, relay_cpu], viewing) = cpu_during([owner.process(), relays[0].process()], || match &group {
        Some(group) => Some(bench.runtime.block_on(group.measure(time))),
        None => {
            sleep(time);
            None
        }
    });
    if let Some(fault) = viewing.as_ref().and_then(|viewing| viewing.fault()) {
        return Err(format!("{viewers} viewers on relays: {fault}").into());
    }
    let owner_bytes = (nats.bytes_from("owner") - bytes) as f64 / time.as_secs_f64();
    Ok(Cost { owner_cpu, owner_bytes, relay_cpu, slowest_fps: viewing.map_or(0.0, |viewing| viewing.slowest_fps) })
}

fn many_worlds(bench: &Bench, nats: &Nats, node: &Server, rows: &mut Vec<Row>) {
    let ball = |n| json!({ "sprite": "ball", "x": 30 * n, "y": 20 * n, "vx": 99, "edge": "bounce", "collide": "box" });
    let (scene, memory) = (json!({ "objects": (0..20).map(ball).collect::<Vec<_>>() }), node.process().memory());
    let count = bench.count(WORLDS);
    (0..count).for_each(|n| drop(node.world(&format!("w{n}")).put("", scene.clone()).expect(201)));
    sleep(SETTLE_TIME);
    let ([own, stored], ()) = cpu_during([node.process(), nats.process()], || sleep(bench.window()));
    let each = Unit::Bytes.show(node.process().memory().saturating_sub(memory) as f64 / f64::from(count));
    let note = format!("NATS takes {}; {each} of memory each", Unit::PercentOfCore.show(stored));
    rows.push(
        Row::new(format!("{} running worlds of 20 objects", format_number(count.into())), own, Unit::PercentOfCore)
            .note(note),
    );
}

fn cpu_during<T>(processes: [&Process; 2], work: impl FnOnce() -> T) -> ([f64; 2], T) {
    let (before, start, done) = (processes.map(Process::cpu_time), Instant::now(), work());
    ([0, 1].map(|n| 100.0 * (processes[n].cpu_time() - before[n]).div_duration_f64(start.elapsed())), done)
}
