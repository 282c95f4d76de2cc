//! Measurements of a server that runs in real time.

use std::{
    path::Path,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use spritecast_protocol::Codec;
use spritecast_tests::{
    Process, Server,
    load::{Endpoint, Write, Writers},
    wait_for,
};

use crate::{
    context::Bench,
    error::Result,
    peers::{json_from, number},
    row::{FULL_RATE, Row, Unit, format_number},
};

/// Long enough for a world to make up for the start of a program.
pub const SETTLE_TIME: Duration = Duration::from_millis(500);

/// A server's tick rate and CPU share while some work ran.
pub struct ServerStats {
    pub ticks_a_second: f64,
    pub late_ticks: u64,
    /// Percent of one core.
    pub cpu: f64,
}

impl ServerStats {
    pub fn during<T>(server: &Server, work: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        let sample = || (server.status(), server.process().cpu_time(), Instant::now());
        let ((before, cpu_before, start), result, (after, cpu_after, end)) = (sample(), work()?, sample());
        let gain = |pointer| -> Result<f64> { Ok(number(&after, pointer)? - number(&before, pointer)?) };
        let seconds = (end - start).as_secs_f64();
        let cpu = 100.0 * (cpu_after - cpu_before).as_secs_f64() / seconds;
        Ok((Self { ticks_a_second: gain("/tick")? / seconds, late_ticks: gain("/late_ticks")? as u64, cpu }, result))
    }

    /// Measures a server that gets no requests during this time.
    pub fn over(server: &Server, time: Duration) -> Result<Self> {
        sleep(SETTLE_TIME);
        let rest = || {
            sleep(time);
            Ok(())
        };
        Ok(Self::during(server, rest)?.0)
    }

    pub fn note(&self) -> String {
        format!("the server takes {}", Unit::PercentOfCore.show(self.cpu.round()))
    }

    /// A note with the server's CPU time for each operation, given their rate. That time holds on a busy machine too.
    pub fn note_for(&self, rate: f64, each: &str) -> String {
        format!("{}, {} {each}", self.note(), Unit::Milliseconds.show(10.0 * self.cpu / rate))
    }
}

pub fn endpoint(server: &Server) -> Result<Endpoint> {
    Ok(Endpoint::new(server.url(), "main", None)?)
}

/// Frames a second that the real client shows: in a window on `display`, or else headless.
pub fn frame_rate(
    bench: &Bench,
    what: &str,
    server: &Server,
    codec: Codec,
    display: Option<&VirtualDisplay>,
) -> Result<Row> {
    Ok(frame_rate_and_bytes(bench, what, server, codec, display)?.0)
}

/// The row of [`frame_rate`], and the mean bytes of the frames after the first.
pub fn frame_rate_and_bytes(
    bench: &Bench,
    what: &str,
    server: &Server,
    codec: Codec,
    display: Option<&VirtualDisplay>,
) -> Result<(Row, f64)> {
    let mut client = bench.programs.client(server);
    client.args(["--stats", "--codec", codec.name(), "--seconds", &bench.window().as_secs().to_string()]);
    match display {
        Some(display) => client.env("DISPLAY", &display.name),
        None => client.arg("--headless"),
    };
    sleep(SETTLE_TIME);
    let (server_stats, stats) = ServerStats::during(server, || json_from(&mut client))?;
    if number(&stats, "/checksum_failures")? + number(&stats, "/reconnects")? > 0.0 {
        return Err(format!("the client of {what} had a wrong picture, or was cut off: {stats}").into());
    }
    let frames = number(&stats, "/frames")? - 1.0;
    let bytes = (number(&stats, "/bytes")? - number(&stats, "/first_frame_bytes")?) / frames.max(1.0);
    let row = Row::new(format!("{what}, `{}`", codec.name()), frames / number(&stats, "/seconds")?, Unit::PerSecond);
    let note = format!("{} a frame; {}", Unit::Bytes.show(bytes), server_stats.note_for(row.value, "a frame"));
    Ok((row.target(FULL_RATE).late(server_stats.late_ticks).note(note), bytes))
}

/// Objects a second that a fresh server of `scene` accepts, with `list` of them in each request.
pub fn write_rate(bench: &Bench, what: &str, scene: &Path, flags: &[&str], write: Write, list: usize) -> Result<Row> {
    let server = bench.programs.serve(scene, flags);
    let writers = Writers { connections: if list == 1 { 64 } else { 4 }, write, list, pause: Duration::ZERO };
    let endpoint = endpoint(&server)?;
    let (server_stats, writing) =
        ServerStats::during(&server, || Ok(bench.runtime.block_on(writers.run(&endpoint, bench.window()))?))?;
    let cost = server_stats.note_for(writing.objects_per_second, "each");
    let note = format!("99% answered within {} ms; {cost}", format_number(writing.p99_ms));
    Ok(Row::new(what, writing.objects_per_second, Unit::PerSecond).late(server_stats.late_ticks).note(note))
}

/// An X display of this run's own.
pub struct VirtualDisplay {
    pub name: String,
    server: Process,
}

impl VirtualDisplay {
    /// `None` if Xvfb is not installed.
    pub fn start() -> Option<Self> {
        Command::new("Xvfb").arg("-help").output().inspect_err(|_| eprint!("(no window without Xvfb) ")).ok()?;
        let flags = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"];
        let server = Process::spawn(Command::new("Xvfb").args(flags));
        let name = wait_for("Xvfb", || server.stdout().split_once('\n').map(|(number, _)| format!(":{number}")));
        Some(Self { name, server })
    }
}

impl Drop for VirtualDisplay {
    /// Stops Xvfb with SIGTERM, since SIGKILL would leave its socket file behind.
    fn drop(&mut self) {
        if self.server.is_running() {
            self.server.signal("TERM");
            self.server.wait();
        }
    }
}
