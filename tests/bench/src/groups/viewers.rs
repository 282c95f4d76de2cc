//! Many viewers of one view, and many with a view each.

use std::{iter::repeat_n, thread::sleep};

use spritecast_client::{Codec, Options};
use spritecast_tests::{
    Server,
    load::{ViewerGroup, scattered_views},
};

use crate::{
    context::Bench,
    error::Result,
    live::{SETTLE_TIME, ServerStats},
    row::{FULL_RATE, Row, Target, Unit, format_number},
};

const SHARED_VIEW_VIEWERS: usize = 1_000;
const OWN_VIEW_VIEWERS: usize = 200;
/// How many viewers draw and check their pictures. They are few because they share the machine with the server.
const COMPOSITING: usize = 2;

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let viewer = |server: &Server| Options::new(server.url()).map(|options| options.codec(Codec::Sprites));
    let swarm = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &[]);
    let viewers = repeat_n(viewer(&swarm)?, SHARED_VIEW_VIEWERS).collect();
    let [rate, memory] = measure(bench, "1,000 viewers of `swarm`", swarm, viewers)?;
    rows.extend([rate, memory.target(Target::Under(100e3))]);

    let workload = bench.workloads.field;
    let field = bench.programs.serve(&bench.scene(workload)?, &[]);
    let size = [workload.view().width(), workload.view().height()];
    let views = scattered_views([workload.width, workload.height], size, bench.seed);
    let viewers =
        repeat_n(viewer(&field)?, OWN_VIEW_VIEWERS).zip(views).map(|(viewer, view)| viewer.view(view)).collect();
    rows.extend(measure(bench, "200 own views of `field`", field, viewers)?);
    Ok(())
}

/// The slowest viewer's frame rate, and the server's memory for each viewer.
fn measure(bench: &Bench, what: &str, server: Server, viewers: Vec<Options>) -> Result<[Row; 2]> {
    sleep(SETTLE_TIME);
    let alone = server.process().memory();
    let group = bench.runtime.block_on(ViewerGroup::join(viewers, COMPOSITING))?;
    sleep(SETTLE_TIME);
    let (server_stats, viewing) =
        ServerStats::during(&server, || Ok(bench.runtime.block_on(group.measure(bench.window()))))?;
    if let Some(fault) = viewing.fault().or((viewing.checked_pictures == 0).then(|| "no picture was checked".into())) {
        return Err(format!("{what}: {fault}").into());
    }
    let (median, bytes) = (format_number(viewing.median_fps), Unit::Bytes.show(viewing.bytes_per_second));
    let rate = Row::new(format!("{what}, the slowest"), viewing.slowest_fps, Unit::PerSecond).target(FULL_RATE);
    let cost = server_stats.note_for(viewing.median_fps * viewing.viewers as f64, "a frame");
    let rate = rate.late(server_stats.late_ticks).note(format!("median {median}/s; {bytes}/s in all; {cost}"));
    let each = server.process().memory().saturating_sub(alone) as f64 / viewing.viewers as f64;
    Ok([rate, Row::new(format!("{what}, memory each"), each, Unit::Bytes)])
}
