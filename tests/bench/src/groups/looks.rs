//! Scenes whose looks change all the time.

use std::{
    sync::mpsc::{RecvTimeoutError, channel},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use spritecast_protocol::Codec;
use spritecast_tests::Server;

use crate::{
    context::Bench,
    error::Result,
    live,
    lockstep::Lockstep,
    row::{Row, Target, Unit},
    scene::{Object, Scene, TICK_RATE},
    workload::{Random, Workload},
};

const CODECS: [Codec; 3] = [Codec::Vector, Codec::Sprites, Codec::Pixels];
const LABELS: u32 = 500;
const RELABELLING: Duration = Duration::from_millis(100);
const ROUNDS_BEHIND: u32 = 2;
/// Degrees a second.
const SPINS: [f64; 2] = [90.0, 360.0];

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (swarm, mut random) = (bench.workloads.swarm, Random::new(!bench.seed));
    let spinning = swarm.scene(bench.seed).each(|object| object.add(spin(&mut random)));
    let labels = some_of_swarm(bench, LABELS).each(|object| {
        object.sprite = None;
        object.add(json!({ "text": object.id, "color": "black" }));
    });
    let (spinning, labels) = (bench.save("spinning", &spinning)?, bench.save("labels", &labels)?);
    for codec in CODECS {
        let server = bench.programs.serve(&spinning, &[]);
        rows.extend(client_rows(bench, "`swarm` spinning", &server, codec, 300.0)?);
    }
    // The labels drift, or only every sixth tick would have a frame.
    for codec in CODECS {
        let server = bench.programs.serve(&labels, &[]);
        let measure = || client_rows(bench, "500 changing labels", &server, codec, 2_500.0);
        rows.extend(while_relabelling(&server, bench.seed, measure)?);
    }
    bytes(bench, rows)
}

/// The real client's frame rate and, with `vector`, its bytes a frame, which have to stay under `vector_bytes`.
fn client_rows(bench: &Bench, what: &str, server: &Server, codec: Codec, vector_bytes: f64) -> Result<Vec<Row>> {
    let (rate, bytes) = live::frame_rate_and_bytes(bench, what, server, codec, None)?;
    let bytes = Row::new(format!("{}, bytes", rate.what), bytes, Unit::Bytes).target(Target::Under(vector_bytes));
    Ok(if codec == Codec::Vector { vec![rate, bytes.note("a tick")] } else { vec![rate] })
}

/// So many objects of `swarm`, which do not collide.
fn some_of_swarm(bench: &Bench, objects: u32) -> Scene {
    Workload { objects, ..bench.workloads.swarm }.scene(bench.seed).each(|object| object.collide = None)
}

fn spin(random: &mut Random) -> Value {
    let speed = random.between(SPINS[0], SPINS[1]).copysign(random.between(-1.0, 1.0));
    json!({ "angle": random.between(0.0, 360.0), "spin": speed })
}

/// Runs `work` while every label gets a text that it never had, ten times a second.
fn while_relabelling(server: &Server, seed: u64, work: impl FnOnce() -> Result<Vec<Row>>) -> Result<Vec<Row>> {
    let (stop, stopped) = channel::<()>();
    let (http, start) = (server.world("main"), Instant::now());
    let writer = thread::spawn(move || {
        let (mut random, mut rounds) = (fastrand::Rng::with_seed(seed), 0);
        let wait = |rounds| (start + RELABELLING * rounds).saturating_duration_since(Instant::now());
        while stopped.recv_timeout(wait(rounds)) == Err(RecvTimeoutError::Timeout) {
            let mut text = || format!("{:.2} km", 1e3 * random.f64());
            let patch = |index| json!({ "op": "patch", "id": format!("o{index}"), "text": text() });
            http.post("batch", (0..LABELS).map(patch).collect::<Value>()).expect(200);
            rounds += 1;
        }
        rounds
    });
    let rows = work();
    drop(stop);
    let rounds = writer.join().map_err(|_| "the labels could not be written")?;
    let due = start.elapsed().div_duration_f64(RELABELLING) as u32;
    let fell_behind = due.saturating_sub(rounds) > ROUNDS_BEHIND;
    let flawed = |row: Row| row.flaw(format!("only {rounds} of {due} rounds of texts were taken"));
    Ok(if fell_behind { rows?.into_iter().map(flawed).collect() } else { rows? })
}

fn bytes(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let mut random = Random::new(!bench.seed);
    let mut measure = |what: &str, limit, warm_up, fields: fn(&Object, &mut Random) -> Value| -> Result<()> {
        let scene = some_of_swarm(bench, 100).each(Object::stop).each(|object| object.add(fields(object, &mut random)));
        let (scene, view) = (bench.save("hundred", &scene)?, bench.workloads.swarm.view());
        let mut lockstep = Lockstep::new(bench, &scene, spritecast_client::Codec::Sprites, view)?;
        let first = (warm_up > 0).then(|| lockstep.bytes_a_tick(warm_up)).transpose()?;
        let row = Row::new(format!("100 {what}, `sprites`"), lockstep.bytes_a_tick(bench.count(300))?, Unit::Bytes);
        let note = first.map(|bytes| format!("a tick; {} in the first turn", Unit::Bytes.show(bytes)));
        rows.push(row.target(Target::Under(limit)).note(note.unwrap_or("a tick".into())));
        Ok(())
    };
    measure("that orbit", 500.0, 0, |object, random| {
        let (radius, period, phase) =
            (random.between(20.0, 200.0), random.between(2.0, 8.0), random.between(0.0, 360.0));
        let center = [object.x, object.y];
        json!({ "motion": { "kind": "orbit", "center": center, "radius": radius, "period": period, "phase": phase } })
    })?;
    measure("that fade", 500.0, 0, |_, random| {
        let step = |index: u32| json!({ "to": { "opacity": index % 2 }, "duration": random.between(1.0, 3.0) });
        json!({ "tween": (0..6).map(step).collect::<Value>() })
    })?;
    measure("that spin", 1_000.0, (360.0 / SPINS[0]) as u32 * TICK_RATE, |_, random| spin(random))
}
