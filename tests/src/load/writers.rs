//! Connections that write to a world as fast as it answers.

use std::{
    fmt::Write as _,
    time::{Duration, Instant},
};

use serde::Serialize;
use tokio::{task::JoinSet, time::sleep};

use super::{
    connection::{Connection, Endpoint},
    error::LoadError,
    statistics::percentile,
};

/// Seconds that a spawned object lives, so that the world stops growing.
const LIFETIME: f64 = 0.05;
/// The size of the area, at the world's top-left corner, in which objects are placed.
const AREA: [u32; 2] = [760, 560];
/// The size of each connection's reservoir sample of latencies.
const LATENCY_SAMPLES: usize = 20_000;

/// What a request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Write {
    /// Moves objects that the connection spawned before
    Patch,
    /// Spawns objects that live for a twentieth of a second
    Spawn,
}

/// Connections that each send a request as soon as their last is answered.
#[derive(Clone, Copy, Debug)]
pub struct Writers {
    /// The number of connections.
    pub connections: usize,
    /// What each request does.
    pub write: Write,
    /// Objects in each request. With 1 it is a single object, and no list.
    pub list: usize,
    /// How long each connection waits after a response.
    pub pause: Duration,
}

/// What [`Writers`] achieved during a run.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WriterReport {
    /// Requests that were answered with a success.
    pub requests: u64,
    /// Objects written a second.
    pub objects_per_second: f64,
    /// The median latency of a request.
    pub median_ms: f64,
    /// The 99th percentile of the latency.
    pub p99_ms: f64,
}

impl Writers {
    /// Writes for this time, checks that the world holds the last writes, and removes the objects. The first refusal
    /// ends the run.
    pub async fn run(self, endpoint: &Endpoint, time: Duration) -> Result<WriterReport, LoadError> {
        let tag = format!("load{:08x}", fastrand::u32(..));
        let report = self.write_all(endpoint, &tag, time).await;
        let removed = endpoint.connect().await?.send("DELETE", &format!("/objects?tag={tag}"), "").await.map(drop);
        report.and_then(|report| removed.map(|()| report))
    }

    async fn write_all(self, endpoint: &Endpoint, tag: &str, time: Duration) -> Result<WriterReport, LoadError> {
        let mut writers = Vec::new();
        for index in 0..self.connections {
            let (connection, random) = (endpoint.connect().await?, fastrand::Rng::with_seed(index as u64));
            let mut writer = Writer { settings: self, connection, tag: tag.into(), index, random, last: [0, 0] };
            writer.prepare().await?;
            writers.push(writer);
        }
        let start = Instant::now();
        let mut tasks: JoinSet<_> = writers.into_iter().map(|writer| writer.run(start + time)).collect();
        let (mut requests, mut latencies) = (0, Vec::new());
        while let Some(done) = tasks.join_next().await {
            let (count, sample) = done.expect("no writer panics")?;
            requests += count;
            latencies.extend(sample);
        }
        Ok(WriterReport {
            requests,
            objects_per_second: requests as f64 * self.list as f64 / start.elapsed().as_secs_f64(),
            median_ms: percentile(&mut latencies, 0.5),
            p99_ms: percentile(&mut latencies, 0.99),
        })
    }
}

struct Writer {
    settings: Writers,
    connection: Connection,
    tag: String,
    index: usize,
    random: fastrand::Rng,
    /// Where the last object of the last request was put.
    last: [u32; 2],
}

impl Writer {
    fn id(&self, object: usize) -> String {
        format!("{}-{}-{object}", self.tag, self.index)
    }

    /// One object or a list of them, each with `fields` and a new place.
    fn body(&mut self, fields: impl Fn(&Self, usize) -> String) -> String {
        let mut body = String::new();
        for object in 0..self.settings.list {
            self.last = AREA.map(|side| self.random.u32(..side));
            let ([x, y], comma) = (self.last, if object == 0 { "" } else { "," });
            write!(body, r#"{comma}{{{}"x":{x},"y":{y}}}"#, fields(self, object)).expect("a string takes anything");
        }
        if self.settings.list == 1 { body } else { format!("[{body}]") }
    }

    async fn prepare(&mut self) -> Result<(), LoadError> {
        if self.settings.write == Write::Patch {
            let body =
                self.body(|writer, n| format!(r#""id":"{}","sprite":"ball","tags":["{}"],"#, writer.id(n), writer.tag));
            self.connection.send("POST", "/objects", &body).await?;
        }
        Ok(())
    }

    fn request(&mut self) -> (&'static str, String, String) {
        match (self.settings.write, self.settings.list) {
            (Write::Spawn, _) => {
                let fields = format!(r#""sprite":"ball","ttl":{LIFETIME},"tags":["{}"],"#, self.tag);
                ("POST", "/objects".into(), self.body(|_, _| fields.clone()))
            }
            (Write::Patch, 1) => ("PATCH", format!("/objects/{}", self.id(0)), self.body(|_, _| String::new())),
            (Write::Patch, _) => {
                ("POST", "/batch".into(), self.body(|writer, n| format!(r#""op":"patch","id":"{}","#, writer.id(n))))
            }
        }
    }

    /// Returns the number of requests made, and a sample of their latencies in milliseconds.
    async fn run(mut self, end: Instant) -> Result<(u64, Vec<f64>), LoadError> {
        let (mut requests, mut latencies) = (0, Vec::new());
        while Instant::now() < end {
            let ((method, path, body), start) = (self.request(), Instant::now());
            self.connection.send(method, &path, &body).await?;
            let time = start.elapsed().as_secs_f64() * 1e3;
            requests += 1;
            if latencies.len() < LATENCY_SAMPLES {
                latencies.push(time);
            } else if let Some(kept) = latencies.get_mut(self.random.usize(..requests)) {
                *kept = time;
            }
            if !self.settings.pause.is_zero() {
                sleep(self.settings.pause.min(end.saturating_duration_since(Instant::now()))).await;
            }
        }
        if self.settings.write == Write::Patch {
            let id = self.id(self.settings.list - 1);
            let object = self.connection.read(&format!("/objects/{id}")).await?;
            if ["x", "y"].map(|axis| object[axis].as_f64()) != self.last.map(|value| Some(value.into())) {
                return Err(LoadError::LostWrite(id));
            }
        }
        Ok((requests as u64, latencies))
    }
}
