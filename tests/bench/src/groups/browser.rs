//! The time for a frame in Chromium, and the size of the viewer's page.

use std::{fs, path::Path, process::Command};

use spritecast_client::Codec;

use crate::{
    context::Bench,
    error::Result,
    paths::checkout_path,
    peers::{json_from, number},
    row::{Row, Target, Unit, format_number},
};

const FRAMES: u32 = 300;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let page = Row::new("all files of the page", size_of(&checkout_path("client/web/page"))? as f64, Unit::Bytes);
    rows.push(page.target(Target::Under(150e3)).note("not compressed"));
    if !checkout_path("tests/node_modules/playwright-core").exists() {
        eprint!("(no Chromium without `npm ci` in tests/) ");
        return Ok(());
    }
    let (swarm, sparse) = (bench.workloads.swarm, bench.workloads.sparse);
    for (workload, codec, limit) in [(swarm, Codec::Sprites, 8.0), (sparse, Codec::Pixels, 4.0)] {
        let server = bench.programs.serve(&bench.scene(workload)?, &[]);
        let mut node = Command::new("node");
        node.arg(checkout_path("tests/browser/speed.js")).args([server.url(), "--codec", codec.name()]);
        let line = json_from(node.args(["--frames", &bench.count(FRAMES).to_string()]))?;
        if number(&line, "/checksum_failures")? > 0.0 {
            return Err(format!("Chromium's picture of {} was wrong", workload.name).into());
        }
        let what = format!("a frame of `{}`, `{}`", workload.name, codec.name());
        let browser = line["browser"].as_str().and_then(|name| name.split('.').next()).unwrap_or_default();
        let note = format!("95% within {} ms; {browser}", format_number(number(&line, "/frame_ms_p95")?));
        rows.push(
            Row::new(what, number(&line, "/frame_ms")?, Unit::Milliseconds).target(Target::Under(limit)).note(note),
        );
    }
    Ok(())
}

fn size_of(path: &Path) -> Result<u64> {
    if path.is_file() {
        return Ok(path.metadata()?.len());
    }
    fs::read_dir(path)?.map(|entry| size_of(&entry?.path())).sum()
}
