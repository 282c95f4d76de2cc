//! Measurements of a server that runs in real time.

use std::{
    path::Path,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use spritecast_client::Codec;
use spritecast_tests::{
    Process, Server,
    load::{Endpoint, Write, Writers},
    wait_for,
};

use crate::{
    Result,
    bench::Bench,
    peers::{json_from, number},
    row::{Row, SIXTY, Unit, figure},
};

/// Long enough for a world to make up for the start of a program.
pub const SETTLING: Duration = Duration::from_millis(500);

/// How a server did while some work ran.
pub struct Pace {
    pub ticks_a_second: f64,
    pub late_ticks: u64,
    /// Percent of one core.
    pub cpu: f64,
}

impl Pace {
    pub fn during<T>(server: &Server, work: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        let sample = || (server.status(), server.process().cpu_time(), Instant::now());
        let ((before, cpu_before, start), result, (after, cpu_after, end)) = (sample(), work()?, sample());
        let gain = |pointer| -> Result<f64> { Ok(number(&after, pointer)? - number(&before, pointer)?) };
        let seconds = (end - start).as_secs_f64();
        let cpu = 100.0 * (cpu_after - cpu_before).as_secs_f64() / seconds;
        Ok((Self { ticks_a_second: gain("/tick")? / seconds, late_ticks: gain("/late_ticks")? as u64, cpu }, result))
    }

    /// While the server is left alone.
    pub fn over(server: &Server, time: Duration) -> Result<Self> {
        sleep(SETTLING);
        let rest = || {
            sleep(time);
            Ok(())
        };
        Ok(Self::during(server, rest)?.0)
    }

    pub fn note(&self) -> String {
        format!("the server takes {}", Unit::PercentOfCore.show(self.cpu.round()))
    }

    /// With the server's CPU time for each of the things that it did at this rate, which holds on a busy machine too.
    pub fn note_for(&self, rate: f64, each: &str) -> String {
        format!("{}, {} {each}", self.note(), Unit::Milliseconds.show(10.0 * self.cpu / rate))
    }
}

pub fn endpoint(server: &Server) -> Result<Endpoint> {
    Ok(Endpoint::new(server.url(), "main", None)?)
}

/// Frames a second that the real client shows, with no window unless there is a `screen`.
pub fn frame_rate(bench: &Bench, what: &str, server: &Server, codec: Codec, screen: Option<&Screen>) -> Result<Row> {
    let mut client = bench.programs.client(server);
    client.args(["--stats", "--codec", codec.name(), "--seconds", &bench.window().as_secs().to_string()]);
    match screen {
        Some(screen) => client.env("DISPLAY", &screen.display),
        None => client.arg("--headless"),
    };
    sleep(SETTLING);
    let (pace, stats) = Pace::during(server, || json_from(&mut client))?;
    if number(&stats, "/checksum_failures")? + number(&stats, "/reconnects")? > 0.0 {
        return Err(format!("the client of {what} had a wrong picture, or was cut off: {stats}").into());
    }
    let frames = number(&stats, "/frames")? - 1.0;
    let bytes = (number(&stats, "/bytes")? - number(&stats, "/first_frame_bytes")?) / frames.max(1.0);
    let row = Row::new(format!("{what}, `{}`", codec.name()), frames / number(&stats, "/seconds")?, Unit::PerSecond);
    let note = format!("{} a frame; {}", Unit::Bytes.show(bytes), pace.note_for(row.value, "a frame"));
    Ok(row.target(SIXTY).late(pace.late_ticks).note(note))
}

/// Objects a second that a fresh server of `scene` takes. `list` of them come in each request.
pub fn write_rate(bench: &Bench, what: &str, scene: &Path, flags: &[&str], write: Write, list: usize) -> Result<Row> {
    let server = bench.programs.serve(scene, flags);
    let writers = Writers { connections: if list == 1 { 64 } else { 4 }, write, list, pause: Duration::ZERO };
    let endpoint = endpoint(&server)?;
    let (pace, writing) =
        Pace::during(&server, || Ok(bench.runtime.block_on(writers.run(&endpoint, bench.window()))?))?;
    let cost = pace.note_for(writing.objects_per_second, "each");
    let note = format!("99% answered within {} ms; {cost}", figure(writing.p99_ms));
    Ok(Row::new(what, writing.objects_per_second, Unit::PerSecond).late(pace.late_ticks).note(note))
}

/// An X display of this run's own.
pub struct Screen {
    pub display: String,
    server: Process,
}

impl Screen {
    /// `None` if Xvfb is not installed.
    pub fn start() -> Option<Self> {
        Command::new("Xvfb").arg("-help").output().inspect_err(|_| eprint!("(no window without Xvfb) ")).ok()?;
        let flags = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"];
        let server = Process::spawn(Command::new("Xvfb").args(flags));
        let display = wait_for("Xvfb", || server.stdout().split_once('\n').map(|(number, _)| format!(":{number}")));
        Some(Self { display, server })
    }
}

impl Drop for Screen {
    /// Killed, it would leave its socket behind.
    fn drop(&mut self) {
        if self.server.is_running() {
            self.server.signal("TERM");
            self.server.wait();
        }
    }
}
