//! Whether memory stays under its limit, and ends flat, in a long run of mixed load.

use std::{
    thread::{self, sleep},
    time::{Duration, Instant},
};

use spritecast_tests::{
    Server,
    load::{MixedLoad, percentile},
};

use crate::{
    context::Bench,
    error::Result,
    live::ServerStats,
    row::{Baseline, Row, Target, Unit, format_number},
};

const LIMIT_MIB: u32 = 256;
/// The process may take this many times its limit.
const ALLOWANCE: f64 = 1.25;
const CLIENTS: u64 = 3;
/// The steps of load that each world gets. Together the clients ask for more than the limit.
const STEPS: usize = 12;
const SAMPLE_PERIOD: Duration = Duration::from_millis(250);

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let (data, limit) = (bench.folder().join("soak"), format!("{LIMIT_MIB}MiB"));
    let flags = ["--data", &data.to_string_lossy(), "--max-memory", &limit];
    let server = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &flags);
    let (server_stats, (mut memory, [requests, refusals])) = ServerStats::during(&server, || load(bench, &server))?;

    let seconds = bench.soak.as_secs();
    let peak = server.process().peak_memory() as f64;
    let peak = Row::new(format!("peak memory in {seconds} s, with `--max-memory {limit}`"), peak, Unit::Bytes);
    let [requests, refusals] = [requests, refusals].map(|count| format_number(count as f64));
    let note = format!("{requests} requests, {refusals} refused, with `--data`; {}", server_stats.note());
    rows.push(peak.target(Target::Under(ALLOWANCE * f64::from(LIMIT_MIB << 20))).note(note));

    // The first quarter fills the worlds and the caches.
    let count = memory.len();
    let [early, late] =
        [1, 3].map(|quarter| percentile(&mut memory[count * quarter / 4..count * (quarter + 1) / 4], 0.5));
    let flat = Row::new("memory in the last quarter", late, Unit::Bytes);
    rows.push(flat.against(Baseline::own("the second quarter", early)).target(Target::AtMostTimes(1.1)));
    Ok(())
}

/// Runs the clients. Returns samples of the server's memory, and the numbers of requests and of refusals.
fn load(bench: &Bench, server: &Server) -> Result<(Vec<f64>, [u64; 2])> {
    let (end, seed) = (Instant::now() + bench.soak, bench.seed);
    let client = |index: u64| {
        let mut load = MixedLoad::new(server, &format!("soak{index}-"), seed * CLIENTS + index);
        while Instant::now() < end {
            load.visit(STEPS);
        }
        [load.requests(), load.refusals()]
    };
    thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|index| scope.spawn(move || client(index))).collect();
        let (mut memory, mut totals) = (Vec::new(), [0; 2]);
        while Instant::now() < end {
            memory.push(server.process().memory() as f64);
            sleep(SAMPLE_PERIOD);
        }
        for client in clients {
            let counts = client.join().map_err(|_| "a client of the mixed load got a wrong answer")?;
            totals = [0, 1].map(|index| totals[index] + counts[index]);
        }
        Ok((memory, totals))
    })
}
