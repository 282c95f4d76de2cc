//! Counts a stream's bytes on a real socket. The world is stepped one tick at a time, so that a busy machine skips no
//! frame.

use std::path::Path;

use spritecast_client::{Client, Codec, Options, Pixmap, Update, WorldRect};
use spritecast_tests::{Server, TIMEOUT};

use crate::{context::Bench, error::Result, scene::TICK_RATE};

const NO_PICTURE: &str = "the viewer has no picture";

/// A paused server with one viewer, which has its first frame.
pub struct Lockstep<'a> {
    bench: &'a Bench,
    server: Server,
    client: Client,
}

impl<'a> Lockstep<'a> {
    pub fn new(bench: &'a Bench, scene: &Path, codec: Codec, view: WorldRect) -> Result<Self> {
        Self::with(bench, scene, |viewer| viewer.codec(codec).view(view))
    }

    /// With the `vector` codec.
    pub fn vector(bench: &'a Bench, scene: &Path, viewer: impl FnOnce(Options) -> Options) -> Result<Self> {
        let lockstep = Self::with(bench, scene, |options| viewer(options.vector()))?;
        check_vector(&lockstep.client)?;
        Ok(lockstep)
    }

    pub fn with(bench: &'a Bench, scene: &Path, viewer: impl FnOnce(Options) -> Options) -> Result<Self> {
        let server = bench.programs.serve(scene, &["--paused"]);
        let client = bench.runtime.block_on(Client::connect(&viewer(Options::new(server.url())?)))?;
        let mut lockstep = Self { bench, server, client };
        lockstep.catch_up(0)?;
        Ok(lockstep)
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn picture(&self) -> Result<&Pixmap> {
        Ok(self.client.picture().ok_or(NO_PICTURE)?)
    }

    /// The mean bytes of a tick, over this many more ticks.
    pub fn bytes_a_tick(&mut self, ticks: u32) -> Result<f64> {
        self.bytes_while(ticks, |_| {})
    }

    /// The mean bytes of a tick, with a call of `drive` before each tick.
    pub fn bytes_while(&mut self, ticks: u32, mut drive: impl FnMut(&Server)) -> Result<f64> {
        let mut total = 0.0;
        for _ in 0..ticks {
            drive(&self.server);
            total += self.step()?;
        }
        check_picture(&self.server, &self.client)?;
        Ok(total / f64::from(ticks))
    }

    /// Runs one tick, and returns its bytes.
    ///
    /// Every step ends in a heartbeat, whose checksum checks the picture. A running world sends one a second, so only
    /// one a second is counted.
    pub fn step(&mut self) -> Result<f64> {
        let tick = self.client.tick() + 1;
        self.server.step(1);
        let (frames, heartbeat) = self.catch_up(tick)?;
        Ok(frames as f64 + heartbeat as f64 / f64::from(TICK_RATE))
    }

    /// Reads up to the heartbeat of `tick`. Returns the bytes of all frames, and those of that heartbeat.
    fn catch_up(&mut self, tick: u64) -> Result<(u64, u64)> {
        let reading = async {
            let mut frames = 0;
            loop {
                let before = self.client.stats().bytes;
                let update = self.client.next().await?;
                let bytes = self.client.stats().bytes - before;
                match update {
                    Update::Frame => frames += bytes,
                    Update::Heartbeat if self.client.tick() >= tick => return Ok((frames, bytes)),
                    Update::Heartbeat => {}
                    _ => return Err(format!("the picture of tick {tick} arrived wrong").into()),
                }
            }
        };
        self.bench.runtime.block_on(async { tokio::time::timeout(TIMEOUT, reading).await })?
    }
}

/// Fails if the server chose another codec for a viewer that offered `vector`.
pub fn check_vector(client: &Client) -> Result<()> {
    if client.is_vector() { Ok(()) } else { Err("the server has no `vector` codec; measure a newer one".into()) }
}

/// Compares a viewer's picture of a paused world with the server's own redraw, at the same view and size.
pub fn check_picture(server: &Server, client: &Client) -> Result<()> {
    let (view, picture) = (client.view(), client.picture().ok_or(NO_PICTURE)?);
    let mut path =
        format!("frame.png?view={},{},{},{}&viewer={}", view.x(), view.y(), view.width(), view.height(), client.id());
    if [picture.width(), picture.height()] != [view.width(), view.height()] {
        path += &format!("&fit={}x{}", picture.width(), picture.height());
    }
    let redraw = server.get(&path).expect(200).picture().into_raw();
    if picture.to_straight() == redraw { Ok(()) } else { Err("the viewer's picture differs from frame.png".into()) }
}
