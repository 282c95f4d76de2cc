//! What one viewer gets: its frame rate, and how soon it sees a write.

use std::time::{Duration, Instant};

use serde_json::json;
use spritecast_client::{Client, Options};
use spritecast_protocol::Codec;
use spritecast_tests::{Server, TIMEOUT, load::percentile};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};

use crate::{
    context::Bench,
    error::Result,
    live::{self, ServerStats, VirtualDisplay},
    row::{Row, Target, Unit, format_number},
    scene::TICK_RATE,
};

const SPAWNS: u32 = 400;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let storm = bench.programs.serve(&bench.scene(bench.workloads.storm)?, &[]);
    for codec in [Codec::Sprites, Codec::Pixels] {
        rows.push(live::frame_rate(bench, "`storm`", &storm, codec, None)?);
    }
    if let Some(display) = VirtualDisplay::start() {
        rows.push(live::frame_rate(bench, "`storm` in a window", &storm, Codec::Sprites, Some(&display))?);
    }
    drop(storm);

    let swarm = bench.programs.serve(&bench.scene(bench.workloads.swarm)?, &[]);
    for codec in [Codec::Sprites, Codec::Pixels] {
        rows.push(live::frame_rate(bench, "`swarm`", &swarm, codec, None)?);
    }
    let (server_stats, mut times) =
        ServerStats::during(&swarm, || bench.runtime.block_on(spawn_to_screen(bench, &swarm)))?;
    let row = Row::new("spawn to screen in `swarm`, 99%", percentile(&mut times, 0.99), Unit::Milliseconds);
    let note = format!("half within {} ms", format_number(percentile(&mut times, 0.5)));
    rows.push(row.target(Target::Under(2e3 * TICK.as_secs_f64())).late(server_stats.late_ticks).note(note));
    Ok(())
}

/// Milliseconds from before each request until a viewer's picture has the object. Each is a square of a new colour,
/// spawned in front of the last at a random moment of the tick.
async fn spawn_to_screen(bench: &Bench, server: &Server) -> Result<Vec<f64>> {
    let mut client = Client::connect(&Options::new(server.url())?).await?;
    let (mut random, mut times) = (fastrand::Rng::with_seed(bench.seed), Vec::new());
    watch_until(&mut client, |_| true).await?;
    for number in 0..bench.count(SPAWNS) {
        let [green, blue] = (number as u16).to_be_bytes();
        let fill = format!("#ff{green:02x}{blue:02x}");
        let square = json!({ "shape": { "rect": [32, 32] }, "fill": fill, "z": 1, "ttl": 5 });
        let (http, delay) = (server.world("main"), TICK.mul_f64(random.f64()));
        let request = tokio::spawn(async move {
            sleep(delay).await;
            let start = Instant::now();
            spawn_blocking(move || http.post("objects", square).expect(201)).await.map(|_| start)
        });
        watch_until(&mut client, |corner| corner == [255, green, blue, 255]).await?;
        let seen = Instant::now();
        times.push((seen - request.await??).as_secs_f64() * 1e3);
    }
    if client.stats().checksum_failures > 0 { Err("a picture arrived wrong".into()) } else { Ok(times) }
}

/// Takes frames until the top-left pixel passes the test.
async fn watch_until(client: &mut Client, test: impl Fn([u8; 4]) -> bool) -> Result<()> {
    let watching = async {
        while !client.picture().is_some_and(|picture| test(picture.pixels()[0].to_straight())) {
            client.next().await?;
        }
        Ok(())
    };
    timeout(TIMEOUT, watching).await.map_err(|_| "a spawned object never showed")?
}
