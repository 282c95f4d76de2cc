//! Whether a calm world keeps its time, and has its writes answered, beside a hostile load on other worlds.

mod loads;

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::{self, sleep},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use spritecast_tests::{Http, load::percentile};

use self::loads::{Action, LOADS, Load, TOKEN};
use crate::{
    context::Bench,
    error::Result,
    live::{SETTLE_TIME, ServerStats},
    row::{Row, Target, Unit, format_number},
};

const TARGET: Target = Target::Under(50.0);
/// The objects of the calm world, and the operations in one of its batches: just too many to be answered in place.
const OBJECTS: usize = 101;
/// The time between an answer and the next request of the same kind.
const PAUSE: Duration = Duration::from_millis(5);

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    LOADS.iter().try_for_each(|load| measure(bench, load, rows))
}

fn measure(bench: &Bench, load: &Load, rows: &mut Vec<Row>) -> Result<()> {
    let data = tempfile::tempdir_in(bench.folder())?;
    let flags = ["--token", TOKEN, "--anonymous", "view", "--data", &data.path().to_string_lossy()];
    let server = bench.programs.serve("empty".as_ref(), &[&flags[..], load.flags].concat());
    let calm = server.with_token(TOKEN);
    let ball = |n| json!({ "id": format!("b{n}"), "sprite": "ball", "x": 7 * n, "vy": 90, "edge": "bounce" });
    calm.put("", json!({ "objects": (0..OBJECTS).map(ball).collect::<Value>() })).expect(200);

    let (actions, time) = ((load.prepare)(&server.world("noisy")), SETTLE_TIME + bench.window());
    let (stats, (mut writes, mut lists)) = ServerStats::during(&server, || {
        Ok(beside(actions, || {
            thread::scope(|scope| {
                let lists = load.times_lists.then(|| scope.spawn(|| Latencies::of(time, |n| list(&calm, n))));
                let writes = Latencies::of(time, |n| write(&calm, n));
                (writes, lists.map(|lists| lists.join().expect("the server answers")))
            })
        }))
    })?;
    let row = writes.row(format!("beside {}", load.what)).late(stats.late_ticks);
    let note = format!("{}; {}", row.note, stats.note());
    rows.push(row.note(note));
    rows.extend(lists.as_mut().map(|lists| lists.row("`GET /v1/worlds` and `/metrics` meanwhile".into())));
    Ok(())
}

/// Repeats each action on a thread of its own, for as long as `measure` runs.
fn beside<T>(actions: Vec<Action>, measure: impl FnOnce() -> T) -> T {
    /// Ends the actions even if the measurement panics.
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_over = &AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop = StopOnDrop(is_over);
        for mut action in actions {
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    action();
                }
            });
        }
        measure()
    })
}

/// Sends a single patch, a batch, or a batch with an idempotency key, in turn. Returns the status.
fn write(calm: &Http, n: usize) -> u16 {
    let batch = || (0..OBJECTS).map(|object| json!({ "op": "patch", "id": format!("b{object}"), "z": n })).collect();
    match n % 3 {
        0 => calm.patch("objects/b0", json!({ "z": n })).status,
        1 => calm.post("batch", batch()).status,
        _ => calm.with_header("Idempotency-Key", &n.to_string()).post("batch", batch()).status,
    }
}

fn list(server: &Http, n: usize) -> u16 {
    server.get(["/v1/worlds", "/metrics"][n % 2]).status
}

/// How long a series of requests took.
struct Latencies {
    milliseconds: Vec<f64>,
    refused: usize,
}

impl Latencies {
    /// The measurement includes the start of the load, when it is often at its worst.
    fn of(time: Duration, send: impl Fn(usize) -> u16) -> Self {
        let end = Instant::now() + time;
        let mut latencies = Self { milliseconds: Vec::new(), refused: 0 };
        while Instant::now() < end {
            let start = Instant::now();
            latencies.refused += usize::from(send(latencies.milliseconds.len()) != 200);
            latencies.milliseconds.push(1e3 * start.elapsed().as_secs_f64());
            sleep(PAUSE);
        }
        latencies
    }

    fn row(&mut self, what: String) -> Row {
        let [median, p99, slowest] = [0.5, 0.99, 1.0].map(|share| percentile(&mut self.milliseconds, share));
        let [median, slowest] = [median, slowest].map(|time| Unit::Milliseconds.show(time));
        let count = format_number(self.milliseconds.len() as f64);
        let row = Row::new(what, p99, Unit::Milliseconds).target(TARGET);
        let row = row.note(format!("{count} requests, median {median}, slowest {slowest}"));
        if self.refused == 0 { row } else { row.flaw(format!("{} refused", self.refused)) }
    }
}
