//! The memory and the tick rate of large worlds.

use std::{thread::available_parallelism, time::Instant};

use crate::{
    context::Bench,
    error::Result,
    live::ServerStats,
    offline,
    row::{Baseline, FULL_RATE, Row, Target, Unit},
    workload::Workload,
};

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let field = bench.workloads.field;
    let [meadow, _] = serve(bench, "`meadow`", bench.workloads.meadow)?;
    let [memory, server_stats] = serve(bench, "`field`", field)?;
    let growth = Row::new("`field`, ten times `meadow`", memory.value, Unit::Bytes);
    let growth = growth.against(Baseline::own("`meadow`", meadow.value)).target(Target::AtMostTimes(10.0));
    rows.extend([memory.target(Target::Under(100e6)), growth, server_stats]);

    let objects = 1_000_000;
    let [width, height] = [field.width, field.height]
        .map(|side| (f64::from(side) * (f64::from(objects) / f64::from(field.objects)).sqrt()).min(1e6) as u32);
    let million = Workload { name: "million", width, height, objects, ..field };
    let [memory, server_stats] = serve(bench, "a million objects", million)?;
    rows.extend([memory.target(Target::Under(400e6)), server_stats]);
    rows.extend([longest_tick(bench, "`field`", field)?, longest_tick(bench, "a million objects", million)?]);
    Ok(())
}

/// A tick that predicts contacts takes longer than those after it. Each of three rounds has one, and the best round counts.
fn longest_tick(bench: &Bench, what: &str, workload: Workload) -> Result<Row> {
    const ROUND_TICKS: usize = 16;
    let mut world = offline::load_on(&bench.scene(workload)?, available_parallelism()?.get())?;
    world.tick();
    let mut round = || {
        let mut times = [(); ROUND_TICKS].map(|()| {
            let start = Instant::now();
            world.tick();
            start.elapsed().as_secs_f64() * 1e3
        });
        times.sort_by(f64::total_cmp);
        (times[ROUND_TICKS - 1], times[ROUND_TICKS / 2])
    };
    let (longest, median) =
        [round(), round(), round()].into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    let row = Row::new(format!("{what}, the longest of {ROUND_TICKS} ticks"), longest, Unit::Milliseconds);
    Ok(row.note(format!("by the clock, on all cores; the median is {}", Unit::Milliseconds.show(median))))
}

/// The server's peak memory, and its ticks a second.
fn serve(bench: &Bench, what: &str, workload: Workload) -> Result<[Row; 2]> {
    let (scene, start) = (bench.scene(workload)?, Instant::now());
    let server = bench.programs.serve(&scene, &[]);
    let loading = Unit::Milliseconds.show(start.elapsed().as_secs_f64() * 1e3);
    let server_stats = ServerStats::over(&server, bench.window())?;
    if server.status()["object_count"] != workload.objects {
        return Err(format!("{what} lost objects").into());
    }
    let note = format!("{} once loaded, which takes {loading}", Unit::Bytes.show(server.process().memory() as f64));
    let memory = Row::new(format!("{what}, peak memory"), server.process().peak_memory() as f64, Unit::Bytes);
    let ticks = Row::new(format!("{what}, ticks"), server_stats.ticks_a_second, Unit::PerSecond);
    Ok([
        memory.note(note),
        ticks
            .target(FULL_RATE)
            .late(server_stats.late_ticks)
            .note(server_stats.note_for(server_stats.ticks_a_second, "a tick")),
    ])
}
