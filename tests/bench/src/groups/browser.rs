//! The time for a frame in Chromium, and the size of the viewer's page.

use std::{fs, path::Path};

use spritecast_protocol::Codec;

use crate::{
    chromium,
    context::Bench,
    error::Result,
    paths::checkout_path,
    row::{Row, Target, Unit},
};

const FRAMES: u32 = 300;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let page = Row::new("all files of the page", size_of(&checkout_path("client/web/page"))? as f64, Unit::Bytes);
    rows.push(page.target(Target::Under(150e3)).note("not compressed"));
    if !chromium::is_installed() {
        return Ok(());
    }
    let (swarm, sparse) = (bench.workloads.swarm, bench.workloads.sparse);
    for (workload, codec, limit) in [(swarm, Codec::Sprites, 8.0), (sparse, Codec::Pixels, 4.0)] {
        let server = bench.programs.serve(&bench.scene(workload)?, &[]);
        let what = format!("a frame of `{}`, `{}`", workload.name, codec.name());
        let row = chromium::frame_time(&what, &server, codec, bench.count(FRAMES), &[])?;
        rows.push(row.target(Target::Under(limit)));
    }
    Ok(())
}

fn size_of(path: &Path) -> Result<u64> {
    if path.is_file() {
        return Ok(path.metadata()?.len());
    }
    fs::read_dir(path)?.map(|entry| size_of(&entry?.path())).sum()
}
