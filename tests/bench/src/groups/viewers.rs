//! Many viewers of one view, and many with a view each.

use std::{
    iter::repeat_n,
    thread::{scope, sleep},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use spritecast_client::{Codec, Options};
use spritecast_tests::{
    Server,
    load::{ViewerGroup, scattered_views},
};

use crate::{
    context::Bench,
    error::Result,
    fanout,
    live::{SETTLE_TIME, ServerStats},
    row::{FULL_RATE, Row, Target, Unit, format_number},
};

const SHARED_VIEW_VIEWERS: usize = 1_000;
const OWN_VIEW_VIEWERS: usize = 200;
const SLOW_VIEWERS: usize = 3_000;
const SLOW_FPS: u32 = 20;
const PLAYERS: usize = 500;
/// How many viewers draw and check their pictures. They are few because they share the machine with the server.
const COMPOSITING: usize = 2;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let viewer = |server: &Server| Options::new(server.url()).map(|options| options.codec(Codec::Sprites));
    let swarm = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &[]);
    let viewers = repeat_n(viewer(&swarm)?, SHARED_VIEW_VIEWERS).collect();
    let Measured { rate, memory, frame_ms, frame_bytes } =
        measure(bench, "1,000 viewers of `swarm`", swarm, viewers, leave_alone)?;
    let frame = Row::new("a frame to each of them, the server's CPU", frame_ms, Unit::Milliseconds);
    let frame = frame.against(fanout::measure(bench, SHARED_VIEW_VIEWERS, frame_bytes as usize)?);
    let frame = frame.target(Target::TimesLess(1.0)).note("the peer runs no world, and gets no acknowledgements");
    rows.extend([rate, frame, memory.target(Target::Under(100e3))]);

    let swarm = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &[]);
    let viewers = repeat_n(viewer(&swarm)?.fps(SLOW_FPS), SLOW_VIEWERS).collect();
    let Measured { rate, .. } = measure(bench, "3,000 viewers of `swarm` with `fps=20`", swarm, viewers, leave_alone)?;
    rows.push(rate.target(Target::AtLeast(f64::from(SLOW_FPS) - 0.5)));

    let workload = bench.workloads.field;
    let field = bench.programs.serve(&bench.scene(workload)?, &[]);
    let size = [workload.view().width(), workload.view().height()];
    let views = scattered_views([workload.width, workload.height], size, bench.seed);
    let viewers =
        repeat_n(viewer(&field)?, OWN_VIEW_VIEWERS).zip(views).map(|(viewer, view)| viewer.view(view)).collect();
    let Measured { rate, memory, .. } = measure(bench, "200 own views of `field`", field, viewers, leave_alone)?;
    rows.extend([rate, memory]);

    let workload = bench.workloads.meadow;
    let meadow = bench.programs.serve(&bench.scene(workload)?, &[]);
    let viewers = repeat_n(Options::new(meadow.url())?.vector().view(workload.view()), PLAYERS).collect();
    let what = "500 cameras on `meadow`, each with a private HUD";
    let Measured { rate, memory, .. } =
        measure(bench, what, meadow, viewers, |server| set_up_players(server, workload.objects as usize))?;
    rows.extend([rate, memory]);
    Ok(())
}

/// Does nothing to a world, and writes nothing to it later.
fn leave_alone(_: &Server) -> Vec<Value> {
    Vec::new()
}

/// Has each viewer follow one of the `objects`, and gives it a HUD of ten. Returns the ids of the texts of the scores.
fn set_up_players(server: &Server, objects: usize) -> Vec<Value> {
    server.put("screens/hud", json!({"fixed": true, "z": 1})).expect(201);
    let viewers = server.read("viewers")["viewers"].take();
    let ids = viewers.as_array().into_iter().flatten().filter_map(|viewer| viewer["viewer"].as_str());
    let set_up = |(index, id): (usize, &str)| {
        server.patch(&format!("viewers/{id}"), json!({"follow": format!("o{}", index % objects)})).expect(200);
        let life = |n: i32| json!({"sprite": "ship", "dock": [1, 0], "x": -50 - 40 * n, "y": 16});
        let slot = |n: i32| json!({"sprite": "key", "dock": [0.5, 1], "x": 40 * n - 60, "y": -50});
        let others = [
            json!({"shape": {"rect": [208, 24], "radius": 6}, "fill": "#000a", "x": 16, "y": 16}),
            json!({"shape": {"rect": [1 + index % 200, 16]}, "fill": "crimson", "x": 20, "y": 20}),
            json!({"text": format!("Player {index}"), "x": 16, "y": 48}),
            json!({"id": format!("score-{id}"), "text": "0", "size": 32, "dock": [0.5, 0], "y": 12}),
        ];
        let private = |mut object: Value| {
            (object["screen"], object["viewers"]) = (json!("hud"), json!([id]));
            object
        };
        server
            .post("objects", (0..3).map(life).chain((0..3).map(slot)).chain(others).map(private).collect())
            .expect(201);
        json!(format!("score-{id}"))
    };
    ids.enumerate().map(set_up).collect()
}

/// Gives each text a new number once a second, a tenth of them at a time, for the length of a measurement.
fn keep_writing(server: &Server, texts: &[Value], time: Duration) {
    let (start, period) = (Instant::now(), Duration::from_millis(100));
    for (round, part) in (0..).zip(texts.chunks(texts.len().div_ceil(10).max(1)).cycle()) {
        if period * round >= time {
            return;
        }
        sleep((start + period * round).saturating_duration_since(Instant::now()));
        let patch = |(id, n): (&Value, u32)| json!({"op": "patch", "id": id, "text": (round * 70 + n).to_string()});
        server.post("batch", part.iter().zip(0..).map(patch).collect()).expect(200);
    }
}

struct Measured {
    /// The slowest viewer's frame rate.
    rate: Row,
    /// The server's memory for each viewer.
    memory: Row,
    /// The server's CPU time and the bytes, for one frame to one viewer.
    frame_ms: f64,
    frame_bytes: f64,
}

/// `set_up` runs when all viewers have joined, and returns the ids of texts to keep writing to.
fn measure(
    bench: &Bench,
    what: &str,
    server: Server,
    viewers: Vec<Options>,
    set_up: impl FnOnce(&Server) -> Vec<Value>,
) -> Result<Measured> {
    sleep(SETTLE_TIME);
    let alone = server.process().memory();
    let group = bench.runtime.block_on(ViewerGroup::join(viewers, COMPOSITING))?;
    let (texts, window) = (set_up(&server), bench.window());
    sleep(SETTLE_TIME);
    let (server_stats, viewing) = ServerStats::during(&server, || {
        scope(|scope| {
            scope.spawn(|| keep_writing(&server, &texts, window));
            Ok(bench.runtime.block_on(group.measure(window)))
        })
    })?;
    if let Some(fault) = viewing.fault().or((viewing.checked_pictures == 0).then(|| "no picture was checked".into())) {
        return Err(format!("{what}: {fault}").into());
    }
    let (median, bytes) = (format_number(viewing.median_fps), Unit::Bytes.show(viewing.bytes_per_second));
    let rate = Row::new(format!("{what}, the slowest"), viewing.slowest_fps, Unit::PerSecond).target(FULL_RATE);
    let frames = viewing.median_fps * viewing.viewers as f64;
    let cost = server_stats.note_for(frames, "a frame");
    let rate = rate.late(server_stats.late_ticks).note(format!("median {median}/s; {bytes}/s in all; {cost}"));
    let total = server.process().memory();
    let each = total.saturating_sub(alone) as f64 / viewing.viewers as f64;
    let [alone, total] = [alone, total].map(|bytes| Unit::Bytes.show(bytes as f64));
    let memory = Row::new(format!("{what}, memory each"), each, Unit::Bytes)
        .note(format!("the server grows from {alone} to {total}"));
    Ok(Measured {
        rate,
        memory,
        frame_ms: 10.0 * server_stats.cpu / frames,
        frame_bytes: viewing.bytes_per_second / frames,
    })
}
