//! The time for a frame in Chromium, and the size of the viewer's page.

use std::path::Path;

use spritecast_protocol::Codec;

use crate::{
    chromium,
    context::Bench,
    error::Result,
    row::{Row, Target, Unit},
};

const FRAMES: u32 = 300;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let is_inspector = |path: &str| path.starts_with("inspector/");
    rows.push(
        page_size(bench, "the bare page, as a browser gets it", |path| !is_inspector(path))
            .target(Target::Under(150e3)),
    );
    rows.push(page_size(bench, "the page with its inspector", |_| true));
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

/// The bytes that a browser receives for the page's HTML, and for those of its files that it `loads`.
fn page_size(bench: &Bench, what: &str, loads: impl Fn(&str) -> bool) -> Row {
    let server = bench.programs.serve(Path::new("empty"), &[]);
    let files = spritecast_web::FILES.iter().filter(|(path, _)| loads(path)).map(|(path, _)| format!("/viewer/{path}"));
    let paths: Vec<_> = files.chain(["/".into()]).collect();
    let size = |codings| {
        let client = server.with_header("Accept-Encoding", codings);
        paths.iter().map(|path| client.get(path).expect(200).body.len()).sum::<usize>() as f64
    };
    let note = format!("{:.0} kB without Brotli, as over plain HTTP", size("gzip") / 1e3);
    Row::new(what, size("gzip, br"), Unit::Bytes).note(note)
}
