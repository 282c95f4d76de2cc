//! A Tiled map of 4,096 by 4,096 cells: loading it, and scrolling over it.

use std::{fs, path::PathBuf, time::Instant};

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::json;
use spritecast_client::{Options, WorldRect};

use crate::{
    context::Bench,
    error::Result,
    photograph,
    playback::Playback,
    row::{FULL_RATE, Row, Target, Unit},
};

const SIDE: usize = 4_096;
const TILE: u32 = 16;
/// The sheet has so many kinds of ground, with so many variants of each.
const KINDS: u32 = 8;
/// Pixels a second along x. Along y the view moves half as fast.
const SPEED: u32 = 400;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (map, start) = (write_map(bench)?, Instant::now());
    let server = bench.programs.serve(&map, &["--paused"]);
    let load = Row::new("a map of 4,096×4,096 cells, loading", start.elapsed().as_secs_f64() * 1e3, Unit::Milliseconds);
    rows.push(
        load.target(Target::Under(2_000.0))
            .note(format!("from a `.tmx` of {}", Unit::Bytes.show(map.metadata()?.len() as f64))),
    );

    let loaded = Unit::Bytes.show(server.process().memory() as f64);

    server.put("objects/camera", json!({ "x": 9_000, "y": 9_000, "vx": SPEED, "vy": SPEED / 2 })).expect(201);
    let viewer = Options::new(server.url())?.view(WorldRect::new(0, 0, 1920, 1080)).follow("camera");
    let playback = Playback::record(bench, &server, viewer, None, 1, bench.seconds(6))?;
    let memory = Row::new("the server's peak memory", server.process().peak_memory() as f64, Unit::Bytes);
    let note = format!("with a viewer and a `frame.png` at 1080p; {loaded} once loaded");
    rows.push(memory.target(Target::Under(100e6)).note(note));

    let rate = Row::new("a 1080p view that scrolls over it, frames", playback.frames_a_second(), Unit::PerSecond);
    let note = format!(
        "{} to show a frame; {}",
        Unit::Milliseconds.show(playback.mean_frame_ms()),
        playback.server_stats.note()
    );
    rows.push(playback.with_flaws(rate.target(FULL_RATE).note(note)));
    let bytes = Row::new("the same, bytes a second", playback.bytes_a_second(), Unit::Bytes);
    let note = format!(
        "at {SPEED} by {} px a second; the first frame takes {}",
        SPEED / 2,
        Unit::Bytes.show(playback.first_frame_bytes as f64)
    );
    rows.push(bytes.target(Target::Under(5e3)).note(note));
    Ok(())
}

/// A landscape in which no cell is empty: ragged patches of each kind of ground, in which each cell is a random variant.
fn write_map(bench: &Bench) -> Result<PathBuf> {
    photograph::generate(KINDS * TILE, KINDS * TILE, bench.seed).save(bench.folder().join("ground.png"))?;
    let mut random = Rng::with_seed(bench.seed);
    let patches: Vec<_> = (0..SIDE * SIDE / 64).map(|_| random.u32(..KINDS)).collect();
    let mut gid = |index: usize| {
        let [column, row] = [index % SIDE, index / SIDE].map(|at| (at + random.usize(..3)) / 9);
        1 + KINDS * patches[row * SIDE / 8 + column] + random.u32(..KINDS)
    };
    let cells: Vec<_> = (0..SIDE * SIDE).flat_map(|index| gid(index).to_le_bytes()).collect();
    let data = BASE64_STANDARD.encode(zstd::encode_all(&cells[..], 3)?);
    let map = format!(
        r#"<map orientation="orthogonal" width="{SIDE}" height="{SIDE}" tilewidth="{TILE}" tileheight="{TILE}">
 <tileset firstgid="1" name="ground" tilewidth="{TILE}" tileheight="{TILE}"><image source="ground.png"/></tileset>
 <layer name="ground" width="{SIDE}" height="{SIDE}"><data encoding="base64" compression="zstd">{data}</data></layer>
</map>"#
    );
    let path = bench.folder().join("landscape.tmx");
    fs::write(&path, map)?;
    Ok(path)
}
