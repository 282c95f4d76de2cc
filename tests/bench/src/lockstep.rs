//! Counts a stream's bytes on a real socket. The world is stepped one tick at a time, so that a busy machine skips no
//! frame.

use std::path::Path;

use spritecast_client::{Client, Codec, Options, Update, WorldRect};
use spritecast_tests::{Server, TIMEOUT};

use crate::{context::Bench, error::Result, scene::TICK_RATE};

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

    pub fn with(bench: &'a Bench, scene: &Path, viewer: impl FnOnce(Options) -> Options) -> Result<Self> {
        let server = bench.programs.serve(scene, &["--paused"]);
        let client = bench.runtime.block_on(Client::connect(&viewer(Options::new(server.url())?)))?;
        let mut lockstep = Self { bench, server, client };
        lockstep.catch_up(0)?;
        Ok(lockstep)
    }

    /// The mean bytes of a tick, over this many more ticks.
    pub fn bytes_a_tick(&mut self, ticks: u32) -> Result<f64> {
        self.bytes_while(ticks, |_| {})
    }

    /// The mean bytes of a tick, with a call of `drive` before each tick.
    ///
    /// Every step ends in a heartbeat, whose checksum checks the picture. A running world sends one a second, so only
    /// one a second is counted.
    pub fn bytes_while(&mut self, ticks: u32, mut drive: impl FnMut(&Server)) -> Result<f64> {
        let mut total = 0.0;
        for _ in 0..ticks {
            drive(&self.server);
            let tick = self.client.tick() + 1;
            self.server.step(1);
            let (frames, heartbeat) = self.catch_up(tick)?;
            total += frames as f64 + heartbeat as f64 / f64::from(TICK_RATE);
        }
        self.check_picture()?;
        Ok(total / f64::from(ticks))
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

    fn check_picture(&self) -> Result<()> {
        let view = self.client.view();
        let path = format!("frame.png?view={},{},{},{}", view.x(), view.y(), view.width(), view.height());
        let redraw = self.server.get(&path).expect(200).picture().into_raw();
        let is_right = self.client.picture().is_some_and(|picture| picture.to_straight() == redraw);
        if is_right { Ok(()) } else { Err("the viewer's picture differs from frame.png".into()) }
    }
}
