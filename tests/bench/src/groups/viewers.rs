//! Crowds: many viewers of one view, and many with a view each.

use std::{iter::repeat_n, thread::sleep};

use spritecast_client::{Codec, Options};
use spritecast_tests::{
    Server,
    load::{Crowd, scattered_views},
};

use crate::{
    Result,
    bench::Bench,
    live::{Pace, SETTLING},
    row::{Row, SIXTY, Target, Unit, figure},
};

const SHARING: usize = 1_000;
const APART: usize = 200;
/// Viewers that draw and check their pictures. They share the machine with the server, so they are few.
const COMPOSITING: usize = 2;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let viewer = |server: &Server| Options::new(server.url()).map(|options| options.codec(Codec::Sprites));
    let swarm = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &[]);
    let viewers = repeat_n(viewer(&swarm)?, SHARING).collect();
    let [rate, memory] = crowd(bench, "1,000 viewers of `swarm`", swarm, viewers)?;
    rows.extend([rate, memory.target(Target::Under(100e3))]);

    let workload = bench.workloads.field;
    let field = bench.programs.serve(&bench.scene(workload)?, &[]);
    let size = [workload.view().width(), workload.view().height()];
    let views = scattered_views([workload.width, workload.height], size, bench.seed);
    let viewers = repeat_n(viewer(&field)?, APART).zip(views).map(|(viewer, view)| viewer.view(view)).collect();
    rows.extend(crowd(bench, "200 own views of `field`", field, viewers)?);
    Ok(())
}

/// The slowest viewer's frame rate, and the server's memory for each viewer.
fn crowd(bench: &Bench, what: &str, server: Server, viewers: Vec<Options>) -> Result<[Row; 2]> {
    sleep(SETTLING);
    let alone = server.process().memory();
    let crowd = bench.runtime.block_on(Crowd::join(viewers, COMPOSITING))?;
    sleep(SETTLING);
    let (pace, viewing) = Pace::during(&server, || Ok(bench.runtime.block_on(crowd.measure(bench.window()))))?;
    if let Some(fault) = viewing.fault().or((viewing.checked_pictures == 0).then(|| "no picture was checked".into())) {
        return Err(format!("{what}: {fault}").into());
    }
    let (median, bytes) = (figure(viewing.median_fps), Unit::Bytes.show(viewing.bytes_per_second));
    let rate = Row::new(format!("{what}, the slowest"), viewing.slowest_fps, Unit::PerSecond).target(SIXTY);
    let cost = pace.note_for(viewing.median_fps * viewing.viewers as f64, "a frame");
    let rate = rate.late(pace.late_ticks).note(format!("median {median}/s; {bytes}/s in all; {cost}"));
    let each = server.process().memory().saturating_sub(alone) as f64 / viewing.viewers as f64;
    Ok([rate, Row::new(format!("{what}, memory each"), each, Unit::Bytes)])
}
