//! Whether memory stays flat in a long run.

use std::time::{Duration, Instant};

use futures_util::future::try_join;
use spritecast_client::Codec;
use spritecast_tests::{
    Server,
    load::{Crowd, Write, Writers, percentile, scattered_views},
};

use crate::{
    Result,
    bench::Bench,
    live::{self, Pace},
    row::{Rival, Row, Target, Unit, figure},
};

/// Viewers that come and go together.
const PARTY: usize = 20;
const STAY: Duration = Duration::from_millis(400);

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let data = bench.folder().join("soak");
    let server = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &["--data", &data.to_string_lossy()]);
    let endpoint = live::endpoint(&server)?;
    let writers = Writers { connections: 4, write: Write::Spawn, list: 20, pause: Duration::from_millis(20) };
    let writing = async { Ok(writers.run(&endpoint, bench.soak).await?) };
    let (pace, (writing, mut memory)) =
        Pace::during(&server, || bench.runtime.block_on(try_join(writing, parties(bench, &server))))?;

    // The first quarter fills the caches and the event log.
    let (count, seconds) = (memory.len(), bench.soak.as_secs());
    let [early, late] =
        [1, 3].map(|quarter| percentile(&mut memory[count * quarter / 4..count * (quarter + 1) / 4], 0.5));
    let [objects, viewers] = [writing.requests as usize * writers.list, count * PARTY].map(|sum| figure(sum as f64));
    let row = Row::new(format!("memory in the last quarter of {seconds} s"), late, Unit::Bytes);
    let row = row.against(Rival::own("the second quarter", early)).target(Target::AtMostTimes(1.1));
    rows.push(row.note(format!("{objects} objects and {viewers} viewers, with `--data`; {}", pace.note())));
    Ok(())
}

/// Sends in one party of viewers after another, each with new views. Answers the server's memory during each.
async fn parties(bench: &Bench, server: &Server) -> Result<Vec<f64>> {
    let (swarm, viewer) = (bench.workloads.swarm, live::endpoint(server)?.viewer());
    let mut views = scattered_views([swarm.width, swarm.height], [320, 240], bench.seed);
    let mut codecs = [Codec::Pixels, Codec::Sprites, Codec::Sprites, Codec::Sprites].into_iter().cycle();
    let (start, mut memory) = (Instant::now(), Vec::new());
    while start.elapsed() < bench.soak || memory.len() < 4 {
        let party = views.by_ref().zip(&mut codecs).map(|(view, codec)| viewer.clone().view(view).codec(codec));
        let crowd = Crowd::join(party.take(PARTY).collect(), 2).await?;
        if let Some(fault) = crowd.measure(STAY).await.fault() {
            return Err(fault.into());
        }
        memory.push(server.process().memory() as f64);
    }
    Ok(memory)
}
