//! Bytes and time of the two codecs, beside state sync, VNC and video.

use spritecast_client::Codec;

use crate::{
    context::Bench,
    error::Result,
    lockstep::Lockstep,
    offline,
    row::{Baseline, Row, Target, Unit},
    workload::Workloads,
};

/// Prediction drifts, so its corrections show only in a long run.
pub const SPRITES_TICKS: u32 = 600;
pub const PIXELS_TICKS: u32 = 120;

pub fn sprites(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let Workloads { sparse, swarm, storm, field, .. } = bench.workloads;
    for (workload, times) in [(sparse, 10.0), (swarm, 50.0), (storm, 50.0), (field, 50.0)] {
        let (scene, view) = (bench.scene(workload)?, workload.view());
        let bytes = Lockstep::new(bench, &scene, Codec::Sprites, view)?.bytes_a_tick(bench.count(SPRITES_TICKS))?;
        let codec_times =
            offline::codec_times(&scene, view, spritecast_protocol::Codec::Sprites, bench.count(PIXELS_TICKS))?;
        let [encode, decode] = [codec_times.encode_ms, codec_times.decode_ms].map(|ms| Unit::Milliseconds.show(ms));
        let peer = bench.peers.colyseus(&scene)?;
        let row = Row::new(format!("`{}`, bytes", workload.name), bytes, Unit::Bytes);
        rows.push(
            row.against(peer).target(Target::TimesLess(times)).note(format!("{encode} to encode, {decode} to show")),
        );
    }
    Ok(())
}

pub fn pixels(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let Workloads { sparse, swarm, storm, field, .. } = bench.workloads;
    let (ticks, mut time_rows) = (bench.count(PIXELS_TICKS), Vec::new());
    for (workload, times) in [(sparse, 3.0), (swarm, 3.0), (storm, 1.7), (field, 3.0)] {
        let (scene, view, name) = (bench.scene(workload)?, workload.view(), workload.name);
        let bytes = Lockstep::new(bench, &scene, Codec::Pixels, view)?.bytes_a_tick(ticks)?;
        let codec_times = offline::codec_times(&scene, view, spritecast_protocol::Codec::Pixels, ticks)?;
        let share = view.area() as f64 / (f64::from(workload.width) * f64::from(workload.height));
        let vnc = bench.peers.tigervnc(&scene, (share * f64::from(workload.objects)) as u32)?;
        let (fewest, fastest) = (Baseline::best([vnc.bytes, bench.peers.x264(&scene)?.bytes]), vnc.ms);
        let row = Row::new(format!("`{name}`, bytes"), bytes, Unit::Bytes);
        rows.push(row.clone().against(fewest).target(Target::TimesLess(times)));
        if name == sparse.name {
            let raw = Baseline::own("whole raw frames", view.area() as f64 * 4.0);
            rows.push(row.against(raw).target(Target::TimesLess(100.0)));
        }
        let row =
            Row::new(format!("`{name}`, draw and encode"), codec_times.encode_ms, Unit::Milliseconds).against(fastest);
        let note = format!("{} to show", Unit::Milliseconds.show(codec_times.decode_ms));
        time_rows.push(row.target(Target::TimesLess(4.0)).note(note));
    }
    rows.append(&mut time_rows);
    Ok(())
}
