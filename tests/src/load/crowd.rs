//! Many viewers in one process.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use spritecast_client::{Client, Options, Stats, Update, WorldRect};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{LoadError, percentile};
use crate::PATIENCE;

const JOINING_AT_ONCE: usize = 32;

/// Viewers that stay connected, and take every frame, until this is dropped.
pub struct Crowd {
    seats: Vec<Arc<Mutex<Seat>>>,
    _tasks: JoinSet<()>,
}

#[derive(Clone, Default)]
struct Seat {
    stats: Stats,
    checked_pictures: u64,
    failure: Option<String>,
}

/// What a crowd received in some time.
#[derive(Clone, Debug, Serialize)]
pub struct Viewing {
    /// How many viewers there were.
    pub viewers: usize,
    /// Frames a second, for the viewer that got the fewest.
    pub slowest_fps: f64,
    /// Frames a second, for the viewer in the middle.
    pub median_fps: f64,
    /// For all viewers together, with WebSocket headers.
    pub bytes_per_second: f64,
    /// Pictures that a viewer composited, and found to have the server's checksum.
    pub checked_pictures: u64,
    /// Pictures that had another checksum, since the viewers joined.
    pub checksum_failures: u64,
    /// Viewers that were cut off.
    pub lost_viewers: usize,
    /// Why the first of them was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Crowd {
    /// Connects the viewers, and waits until each has a frame. `compositing` of them, evenly spread, draw their
    /// pictures. The others only count and acknowledge frames.
    pub async fn join(viewers: Vec<Options>, compositing: usize) -> Result<Self, LoadError> {
        let count = viewers.len();
        let composites = |index: usize| index * compositing % count < compositing;
        let arrivals = viewers.into_iter().enumerate().map(|(index, viewer)| arrive(viewer.decode(composites(index))));
        let mut arrivals = stream::iter(arrivals).buffer_unordered(JOINING_AT_ONCE);
        let (mut seats, mut tasks) = (Vec::new(), JoinSet::new());
        while let Some(client) = arrivals.try_next().await? {
            let seat = Arc::new(Mutex::new(Seat { stats: client.stats(), ..Seat::default() }));
            tasks.spawn(watch(client, Arc::clone(&seat)));
            seats.push(seat);
        }
        Ok(Self { seats, _tasks: tasks })
    }

    /// Counts what arrives from now on, for so long.
    pub async fn measure(&self, time: Duration) -> Viewing {
        let (start, before) = (Instant::now(), self.tally());
        sleep(time).await;
        let (seconds, after) = (start.elapsed().as_secs_f64(), self.tally());
        let gains = |count: fn(&Seat) -> u64| after.iter().zip(&before).map(move |(new, old)| count(new) - count(old));
        let mut fps: Vec<f64> = gains(|seat| seat.stats.frames).map(|frames| frames as f64 / seconds).collect();
        Viewing {
            viewers: after.len(),
            slowest_fps: percentile(&mut fps, 0.0),
            median_fps: percentile(&mut fps, 0.5),
            bytes_per_second: gains(|seat| seat.stats.bytes).sum::<u64>() as f64 / seconds,
            checked_pictures: gains(|seat| seat.checked_pictures).sum(),
            checksum_failures: after.iter().map(|seat| seat.stats.checksum_failures).sum(),
            lost_viewers: after.iter().filter(|seat| seat.failure.is_some()).count(),
            failure: after.iter().find_map(|seat| seat.failure.clone()),
        }
    }

    fn tally(&self) -> Vec<Seat> {
        self.seats.iter().map(|seat| seat.lock().expect("no viewer panics").clone()).collect()
    }
}

impl Viewing {
    /// What went wrong, if a picture was wrong or a viewer was lost.
    pub fn fault(&self) -> Option<String> {
        let lost = self.failure.as_ref().map(|cause| format!("{} viewers were cut off: {cause}", self.lost_viewers));
        lost.or_else(|| (self.checksum_failures > 0).then(|| format!("{} pictures were wrong", self.checksum_failures)))
    }
}

/// Views of one size, at random places in a world.
pub fn scattered_views(world: [u32; 2], size: [u32; 2], seed: u64) -> impl Iterator<Item = WorldRect> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let [x, y] = [0, 1].map(|along| random.u32(..=world[along].saturating_sub(size[along])) as i32);
        WorldRect::new(x, y, size[0], size[1])
    })
}

async fn arrive(options: Options) -> Result<Client, LoadError> {
    let mut client = Client::connect(&options).await?;
    let first_frame = async {
        while client.next().await? != Update::Frame {}
        Ok(client)
    };
    timeout(PATIENCE, first_frame).await.map_err(|_| LoadError::NoPicture(PATIENCE))?
}

async fn watch(mut client: Client, seat: Arc<Mutex<Seat>>) {
    loop {
        let update = client.next().await;
        let mut seat = seat.lock().expect("no reader panics");
        seat.stats = client.stats();
        match update {
            Ok(Update::Heartbeat) => seat.checked_pictures += u64::from(client.picture().is_some()),
            Ok(_) => {}
            Err(error) => return seat.failure = Some(error.to_string()),
        }
    }
}
