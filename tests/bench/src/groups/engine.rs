//! The tick beside a broad phase, and the compositor beside pygame-ce and pixman.

use crate::{
    context::Bench,
    error::Result,
    live::ServerStats,
    offline,
    row::{Baseline, Row, Target, Unit, format_number},
    workload::{Workload, Workloads},
};

pub const TICKS: u32 = 60;
/// Each side's best round counts, since a busy machine only ever adds time.
pub const ROUNDS: u32 = 3;

pub fn tick(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let Workloads { swarm, storm, meadow, field, .. } = bench.workloads;
    rows.push(tick_row(bench, swarm)?);
    let [storm, meadow, field] = [storm, meadow, field].map(|workload| tick_row(bench, workload));
    let (meadow, field) = (meadow?, field?);
    let growth = Row::new("`field`, ten times `meadow`", field.value, Unit::Milliseconds);
    let growth = growth.against(Baseline::own("`meadow`", meadow.value)).target(Target::AtMostTimes(15.0));
    rows.extend([storm?, meadow, field].map(|row| row.target(Target::TimesLess(4.0))));
    rows.push(growth);
    Ok(())
}

fn tick_row(bench: &Bench, workload: Workload) -> Result<Row> {
    let (scene, ticks) = (bench.scene(workload)?, bench.count(TICKS));
    let (mut best, mut contacts, mut baselines) = (f64::INFINITY, 0, Vec::new());
    for _ in 0..bench.count(ROUNDS) {
        let mut world = offline::load(&scene)?;
        best = best.min(offline::tick_ms(&mut world, ticks));
        contacts = world.contact_count();
        baselines.push(bench.peers.broad_phase(&scene, ticks)?);
    }
    // Linux gives a process's CPU time in steps of 10 ms, which is as much as dozens of small ticks take.
    let live = ServerStats::over(&bench.programs.serve(&scene, &[]), 3 * bench.window())?;
    let row = Row::new(format!("`{}`", workload.name), 10.0 * live.cpu / live.ticks_a_second, Unit::Milliseconds);
    let (contacts, alone) = (format_number(contacts as f64), Unit::Milliseconds.show(best));
    Ok(row
        .against(Baseline::best(baselines))
        .note(format!("{contacts} contacts; {alone} without pauses, on one thread")))
}

pub fn redraw(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    for workload in [bench.workloads.swarm, bench.workloads.storm] {
        let (scene, mut best, mut baselines) = (bench.scene(workload)?, f64::INFINITY, Vec::new());
        let mut pixman = Vec::new();
        for _ in 0..bench.count(ROUNDS) {
            best = best.min(offline::redraw_ms(&mut offline::load(&scene)?, workload.view(), bench.count(TICKS))?);
            pixman.push(bench.peers.pixman(&scene, bench.count(TICKS))?);
            let Some(pygame) = bench.peers.pygame(&scene)? else { continue };
            let mut world = offline::load(&scene)?;
            world.skip(pygame.ticks.into());
            // pygame-ce puts 0.9999999 at pixel 0, which moves a few sprites by one.
            if world.contact_count().abs_diff(pygame.contacts) > pygame.contacts / 200 {
                let (ours, theirs) = (world.contact_count(), pygame.contacts);
                return Err(format!("{} has {ours} contacts, and in pygame-ce {theirs}", workload.name).into());
            }
            baselines.push(pygame.draw_ms);
        }
        let row = Row::new(format!("`{}`", workload.name), best, Unit::Milliseconds);
        rows.push(row.clone().against(Baseline::best(baselines)).target(Target::TimesLess(5.0)));
        rows.push(row.against(Baseline::best(pixman)).target(Target::TimesLess(1.0)));
    }
    Ok(())
}
