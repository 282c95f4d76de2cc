//! Whether memory stays flat in a long run.

use std::time::{Duration, Instant};

use futures_util::future::try_join;
use spritecast_client::Codec;
use spritecast_tests::{
    Server,
    load::{ViewerGroup, Write, Writers, percentile, scattered_views},
};

use crate::{
    context::Bench,
    error::Result,
    live::{self, ServerStats},
    row::{Baseline, Row, Target, Unit, format_number},
};

/// How many viewers join and leave together.
const GROUP_SIZE: usize = 20;
const VISIT: Duration = Duration::from_millis(400);

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let data = bench.folder().join("soak");
    let server = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &["--data", &data.to_string_lossy()]);
    let endpoint = live::endpoint(&server)?;
    let writers = Writers { connections: 4, write: Write::Spawn, list: 20, pause: Duration::from_millis(20) };
    let writing = async { Ok(writers.run(&endpoint, bench.soak).await?) };
    let (server_stats, (writing, mut memory)) =
        ServerStats::during(&server, || bench.runtime.block_on(try_join(writing, cycle_viewers(bench, &server))))?;

    // The first quarter fills the caches and the event log.
    let (count, seconds) = (memory.len(), bench.soak.as_secs());
    let [early, late] =
        [1, 3].map(|quarter| percentile(&mut memory[count * quarter / 4..count * (quarter + 1) / 4], 0.5));
    let [objects, viewers] =
        [writing.requests as usize * writers.list, count * GROUP_SIZE].map(|sum| format_number(sum as f64));
    let row = Row::new(format!("memory in the last quarter of {seconds} s"), late, Unit::Bytes);
    let row = row.against(Baseline::own("the second quarter", early)).target(Target::AtMostTimes(1.1));
    rows.push(row.note(format!("{objects} objects and {viewers} viewers, with `--data`; {}", server_stats.note())));
    Ok(())
}

/// Connects one group of viewers after another, each with new views. Returns the server's memory during each visit.
async fn cycle_viewers(bench: &Bench, server: &Server) -> Result<Vec<f64>> {
    let (swarm, viewer) = (bench.workloads.swarm, live::endpoint(server)?.viewer());
    let mut views = scattered_views([swarm.width, swarm.height], [320, 240], bench.seed);
    let mut codecs = [Codec::Pixels, Codec::Sprites, Codec::Sprites, Codec::Sprites].into_iter().cycle();
    let (start, mut memory) = (Instant::now(), Vec::new());
    while start.elapsed() < bench.soak || memory.len() < 4 {
        let options = views.by_ref().zip(&mut codecs).map(|(view, codec)| viewer.clone().view(view).codec(codec));
        let group = ViewerGroup::join(options.take(GROUP_SIZE).collect(), 2).await?;
        if let Some(fault) = group.measure(VISIT).await.fault() {
            return Err(fault.into());
        }
        memory.push(server.process().memory() as f64);
    }
    Ok(memory)
}
