//! The `vector` codec beside `sprites` on the reference scenes, where it should lose nothing.

use spritecast_protocol::Codec;

use super::{
    codecs::{PIXELS_TICKS, SPRITES_TICKS},
    engine::ROUNDS,
};
use crate::{
    context::Bench,
    error::Result,
    lockstep::Lockstep,
    offline,
    row::{Baseline, Row, Target, Unit},
};

/// Two measurements of the same work differ by a few percent, so a time may be this many times the other's.
const TIME_TOLERANCE: f64 = 1.05;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    for workload in bench.workloads.all() {
        let (scene, view) = (bench.scene(workload)?, workload.view());
        let row = |what: &str, [vector, sprites]: [f64; 2], unit, times| {
            let row = Row::new(format!("`{}`, {what}", workload.name), vector, unit);
            row.against(Baseline::own("`sprites`", sprites)).target(Target::AtMostTimes(times))
        };

        let ticks = bench.count(SPRITES_TICKS);
        let vector = Lockstep::vector(bench, &scene, |viewer| viewer.view(view))?.bytes_a_tick(ticks)?;
        let sprites = Lockstep::new(bench, &scene, spritecast_client::Codec::Sprites, view)?.bytes_a_tick(ticks)?;
        rows.push(row("bytes", [vector, sprites], Unit::Bytes, 1.0));

        // The codecs take turns, so that a change in the machine's load affects both.
        let (mut encode_ms, mut decode_ms) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
        for _ in 0..bench.count(ROUNDS) {
            for (index, codec) in [Codec::Vector, Codec::Sprites].into_iter().enumerate() {
                let times = offline::codec_times(&scene, view, codec, bench.count(PIXELS_TICKS))?;
                encode_ms[index] = encode_ms[index].min(times.encode_ms);
                decode_ms[index] = decode_ms[index].min(times.decode_ms);
            }
        }
        rows.push(row("to encode", encode_ms, Unit::Milliseconds, TIME_TOLERANCE));
        rows.push(row("to show", decode_ms, Unit::Milliseconds, TIME_TOLERANCE));
    }
    Ok(())
}
