//! What the server counts as it goes, and the page that Prometheus reads. `docs/operations.md` lists the series.

use std::{
    fmt::{self, Write},
    hash::{Hash, Hasher},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, SystemTime},
};

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeLabelSet, EncodeMetric, text::encode},
    metrics::{
        MetricType,
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::Histogram,
    },
    registry::Registry,
};
use spritecast_engine::Pass;
use spritecast_runtime::{
    Metrics, WorldMetrics,
    memory::{Category, MemoryBudget, allocator},
};

use crate::stream::StreamCounters;

/// In seconds. A pass of a tick takes from microseconds to more than the tick's whole period.
const TICK_BUCKETS: [f64; 12] = [1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.1, 1.0];
const WAIT_BUCKETS: [f64; 12] = [1e-4, 3e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.3, 1.0, 10.0];
/// In the order of [`Pass`].
const PASSES: [&str; 4] = ["update", "blocking", "collision", "termination"];

#[derive(Clone, Debug, PartialEq, Eq, EncodeLabelSet)]
struct RequestLabels {
    method: &'static str,
    route: &'static str,
    status: u16,
}

/// Every request hashes its labels. There are few, and their lengths tell most of them apart.
impl Hash for RequestLabels {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(usize::from(self.status) << 16 | self.route.len() << 8 | self.method.len());
    }
}

/// The counters and histograms of one server.
#[derive(Debug)]
pub struct ServerMetrics {
    /// When the server started, as the time since 1970.
    started: Duration,
    passes: [Histogram; PASSES.len()],
    commits: Histogram,
    stored_bytes: Counter,
    requests: Family<RequestLabels, Counter>,
    writes: Histogram,
}

impl Default for ServerMetrics {
    fn default() -> Self {
        Self {
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            passes: PASSES.map(|_| Histogram::new(TICK_BUCKETS)),
            commits: Histogram::new(WAIT_BUCKETS),
            stored_bytes: Counter::default(),
            requests: Family::default(),
            writes: Histogram::new(WAIT_BUCKETS),
        }
    }
}

impl ServerMetrics {
    /// `route` is the route's pattern and not the path, so that neither names nor tokens get into a label.
    pub fn record_request(&self, method: &'static str, route: &'static str, status: u16, time: Duration) {
        self.requests.get_or_create(&RequestLabels { method, route, status }).inc();
        if method != "GET" && status < 300 {
            self.writes.observe(time.as_secs_f64());
        }
    }
}

impl Metrics for ServerMetrics {
    fn record_pass(&self, pass: Pass, time: Duration) {
        self.passes[pass as usize].observe(time.as_secs_f64());
    }

    fn record_commit(&self, bytes: usize, time: Duration) {
        self.stored_bytes.inc_by(bytes as u64);
        self.commits.observe(time.as_secs_f64());
    }
}

/// All that one request for the metrics reports.
#[derive(Debug)]
pub(crate) struct Scrape {
    server: Arc<ServerMetrics>,
    budget: MemoryBudget,
    worlds: Vec<WorldMetrics>,
    streams: [u64; 3],
}

impl Scrape {
    pub fn new(
        server: Arc<ServerMetrics>,
        budget: MemoryBudget,
        worlds: Vec<WorldMetrics>,
        streams: &StreamCounters,
    ) -> Self {
        let streams = [&streams.bytes_sent, &streams.frames_sent, &streams.skipped_frames];
        Self { server, budget, worlds, streams: streams.map(|counter| counter.load(Relaxed)) }
    }

    pub fn into_open_metrics(self) -> String {
        let (mut registry, mut text) = (Registry::default(), String::new());
        registry.register_collector(Box::new(self));
        encode(&mut text, &registry).expect("memory can be written");
        text
    }

    /// Prometheus's text format differs from OpenMetrics in one way: its HELP and TYPE lines name a counter with `_total`.
    pub fn into_prometheus_text(self) -> String {
        let (open, mut text) = (self.into_open_metrics(), String::new());
        let mut lines = open.lines().filter(|line| *line != "# EOF").peekable();
        while let Some(line) = lines.next() {
            let counter = lines.peek().and_then(|next| next.strip_prefix("# TYPE ")?.strip_suffix(" counter"));
            match counter {
                Some(name) => {
                    let total = format!("{name}_total");
                    lines.next();
                    writeln!(text, "{}\n# TYPE {total} counter", line.replacen(name, &total, 1))
                }
                None => writeln!(text, "{line}"),
            }
            .expect("memory can be written");
        }
        text
    }

    fn encode_worlds(&self, page: &mut Page<'_>) -> fmt::Result {
        let count = |count: usize| ConstGauge::new(count as i64);
        page.one("spritecast_worlds", "Worlds in this server.", &count(self.worlds.len()))?;
        macro_rules! by_world {
            ($($name:literal, $help:literal, |$world:ident| $metric:expr;)+) => {$(
                let series = self.worlds.iter().map(|$world| (&*$world.status.name, $metric));
                page.by("world", $name, $help, series)?;
            )+};
        }
        by_world! {
            "spritecast_tick", "The last tick that has begun.", |world| ConstGauge::new(world.status.tick as f64);
            "spritecast_ticks", "Ticks that were run.", |world| ConstCounter::new(world.tick_stats.ticks);
            "spritecast_tick_seconds", "The time that they took.", |world| ConstCounter::new(world.tick_stats.time.as_secs_f64());
            "spritecast_late_ticks", "Ticks that were given up.", |world| ConstCounter::new(world.status.late_ticks);
            "spritecast_objects", "Objects.", |world| count(world.status.object_count);
            "spritecast_contacts", "Pairs that touch.", |world| count(world.contacts);
            "spritecast_viewers", "Open streams.", |world| count(world.status.viewer_count);
            "spritecast_world_memory_bytes", "What counts against the limit.", |world| count(world.memory);
            "spritecast_world_failed", "1 after an internal error.", |world| count(world.status.failed.into());
            "spritecast_world_held", "1 while it waits for its storage.", |world| count(world.waits_for_store.into());
        }
        Ok(())
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (mut page, metrics, [bytes, frames, skipped]) =
            (Page(encoder), &*self.server, self.streams.map(ConstCounter::new));
        self.encode_worlds(&mut page)?;
        let passes = PASSES.into_iter().zip(metrics.passes.iter().cloned());
        page.by("pass", "spritecast_pass_seconds", "The time of each pass of a tick.", passes)?;

        page.one("spritecast_stream_bytes", "Bytes sent to viewers.", &bytes)?;
        page.one("spritecast_stream_frames", "Frames sent to viewers.", &frames)?;
        page.one("spritecast_skipped_frames", "Frames that viewers were too far behind for.", &skipped)?;
        page.one("spritecast_http_requests", "Requests that were answered.", &metrics.requests)?;
        page.one("spritecast_write_seconds", "The time from a write's header to its answer.", &metrics.writes)?;
        page.one("spritecast_commit_seconds", "The time that storing a group of writes took.", &metrics.commits)?;
        page.one("spritecast_journal_bytes", "Bytes of journal that were stored.", &metrics.stored_bytes)?;

        let reserved =
            Category::ALL.map(|category| (label_of(category), ConstGauge::new(self.budget.reserved(category) as f64)));
        page.by("use", "spritecast_memory_bytes", "What counts against the limit.", reserved)?;
        page.one(
            "spritecast_memory_limit_bytes",
            "The limit of memory.",
            &ConstGauge::new(self.budget.limit() as f64),
        )?;
        if let Some(bytes) = allocator::allocated_bytes() {
            page.one("spritecast_allocated_bytes", "What the allocator has handed out.", &ConstGauge::new(bytes))?;
        }
        let version = [(env!("CARGO_PKG_VERSION"), ConstGauge::new(1_i64))];
        page.by("version", "spritecast_build_info", "Always 1.", version)?;
        page.one("process_start_time_seconds", "When it started.", &ConstGauge::new(metrics.started.as_secs_f64()))?;
        allocator::status_bytes("VmRSS").map_or(Ok(()), |bytes| {
            page.one("process_resident_memory_bytes", "The memory that it has.", &ConstGauge::new(bytes as f64))
        })
    }
}

fn label_of(category: Category) -> &'static str {
    match category {
        Category::Program => "program",
        Category::Worlds => "worlds",
        Category::Events => "events",
        Category::Journal => "journal",
        Category::Views => "views",
        Category::Reads => "reads",
        Category::Input => "input",
        Category::Requests => "requests",
        Category::Connections => "connections",
        Category::Outgoing => "sending",
        Category::Receipts => "idempotency",
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn one(&mut self, name: &str, help: &str, metric: &impl EncodeMetric) -> fmt::Result {
        metric.encode(self.0.encode_descriptor(name, help, None, metric.metric_type())?)
    }

    fn by<'v>(
        &mut self,
        label: &str,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (&'v str, impl EncodeMetric)>,
    ) -> fmt::Result {
        let mut series = series.into_iter().peekable();
        let Some(kind): Option<MetricType> = series.peek().map(|(_, metric)| metric.metric_type()) else {
            return Ok(());
        };
        let mut family = self.0.encode_descriptor(name, help, None, kind)?;
        series.try_for_each(|(value, metric)| metric.encode(family.encode_family(&[(label, value)])?))
    }
}
