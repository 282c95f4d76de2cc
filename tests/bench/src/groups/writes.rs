//! How fast programs can write, to memory and to disk.

use spritecast_tests::load::Write;

use crate::{
    context::Bench,
    error::Result,
    live::write_rate,
    row::{Baseline, Row, Target},
};

const SINGLE: &str = "single patches, 64 connections";

pub fn in_memory(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let swarm = bench.scene(bench.workloads.swarm)?;
    for (what, write, list, least) in [
        (SINGLE, Write::Patch, 1, 20e3),
        ("single spawns, 64 connections", Write::Spawn, 1, 20e3),
        ("objects patched in lists of 1,000", Write::Patch, 1_000, 200e3),
        ("objects spawned in lists of 1,000", Write::Spawn, 1_000, 200e3),
    ] {
        rows.push(write_rate(bench, what, &swarm, &[], write, list)?.target(Target::AtLeast(least)));
    }
    Ok(())
}

pub fn stored(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (swarm, data) = (bench.scene(bench.workloads.swarm)?, bench.folder().join("stored"));
    let plain = write_rate(bench, SINGLE, &swarm, &[], Write::Patch, 1)?;
    let stored = write_rate(bench, SINGLE, &swarm, &["--data", &data.to_string_lossy()], Write::Patch, 1)?;
    let share = stored.clone().against(Baseline::own("without `--data`", plain.value)).note("");
    rows.extend([stored.target(Target::AtLeast(5e3)), share.target(Target::AtLeastOneIn(3.0))]);
    Ok(())
}
