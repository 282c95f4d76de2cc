//! The memory and the pace of large worlds.

use std::time::Instant;

use crate::{
    Result,
    bench::Bench,
    live::Pace,
    row::{Rival, Row, SIXTY, Target, Unit},
    workload::Workload,
};

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let field = bench.workloads.field;
    let [meadow, _] = serve(bench, "`meadow`", bench.workloads.meadow)?;
    let [memory, pace] = serve(bench, "`field`", field)?;
    let growth = Row::new("`field`, ten times `meadow`", memory.value, Unit::Bytes);
    let growth = growth.against(Rival::own("`meadow`", meadow.value)).target(Target::AtMostTimes(10.0));
    rows.extend([memory.target(Target::Under(100e6)), growth, pace]);

    let objects = 1_000_000;
    let [width, height] = [field.width, field.height]
        .map(|side| (f64::from(side) * (f64::from(objects) / f64::from(field.objects)).sqrt()).min(1e6) as u32);
    let million = Workload { name: "million", width, height, objects, ..field };
    let [memory, pace] = serve(bench, "a million objects", million)?;
    rows.extend([memory.target(Target::Under(1e9)), pace]);
    Ok(())
}

/// The most that the whole process held from its start, and its ticks a second.
fn serve(bench: &Bench, what: &str, workload: Workload) -> Result<[Row; 2]> {
    let (scene, start) = (bench.scene(workload)?, Instant::now());
    let server = bench.programs.serve(&scene, &[]);
    let loading = Unit::Milliseconds.show(start.elapsed().as_secs_f64() * 1e3);
    let pace = Pace::over(&server, bench.window())?;
    if server.status()["object_count"] != workload.objects {
        return Err(format!("{what} lost objects").into());
    }
    let note = format!("{} once loaded, which takes {loading}", Unit::Bytes.show(server.process().memory() as f64));
    let memory = Row::new(format!("{what}, peak memory"), server.process().peak_memory() as f64, Unit::Bytes);
    let ticks = Row::new(format!("{what}, ticks"), pace.ticks_a_second, Unit::PerSecond);
    Ok([
        memory.note(note),
        ticks.target(SIXTY).late(pace.late_ticks).note(pace.note_for(pace.ticks_a_second, "a tick")),
    ])
}
