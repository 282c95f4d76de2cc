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

use super::{error::LoadError, statistics::percentile};
use crate::wait::TIMEOUT;

const CONCURRENT_CONNECTS: usize = 32;

/// Viewers that stay connected, and take every frame, until this is dropped.
pub struct ViewerGroup {
    states: Vec<Arc<Mutex<ViewerState>>>,
    _tasks: JoinSet<()>,
}

#[derive(Clone, Default)]
struct ViewerState {
    stats: Stats,
    checked_pictures: u64,
    failure: Option<String>,
}

/// What a [`ViewerGroup`] received during a measurement.
#[derive(Clone, Debug, Serialize)]
pub struct ViewerReport {
    /// How many viewers there were.
    pub viewers: usize,
    /// Frames a second, for the viewer that got the fewest.
    pub slowest_fps: f64,
    /// The median of the viewers' frames a second.
    pub median_fps: f64,
    /// Bytes a second for all viewers together, with WebSocket headers.
    pub bytes_per_second: f64,
    /// Pictures that a viewer composited, and found to have the server's checksum.
    pub checked_pictures: u64,
    /// Pictures that had another checksum, since the viewers joined.
    pub checksum_failures: u64,
    /// Viewers that were cut off.
    pub lost_viewers: usize,
    /// Why the first lost viewer was cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl ViewerGroup {
    /// Connects the viewers, and waits until each has a frame. `compositing` of them, evenly spread, draw their
    /// pictures. The others only count and acknowledge frames.
    pub async fn join(viewers: Vec<Options>, compositing: usize) -> Result<Self, LoadError> {
        let count = viewers.len();
        let composites = |index: usize| index * compositing % count < compositing;
        let connections =
            viewers.into_iter().enumerate().map(|(index, viewer)| connect(viewer.decode(composites(index))));
        let mut connections = stream::iter(connections).buffer_unordered(CONCURRENT_CONNECTS);
        let (mut states, mut tasks) = (Vec::new(), JoinSet::new());
        while let Some(client) = connections.try_next().await? {
            let state = Arc::new(Mutex::new(ViewerState { stats: client.stats(), ..ViewerState::default() }));
            tasks.spawn(receive_frames(client, Arc::clone(&state)));
            states.push(state);
        }
        Ok(Self { states, _tasks: tasks })
    }

    /// Counts what the viewers receive during this time.
    pub async fn measure(&self, time: Duration) -> ViewerReport {
        let (start, before) = (Instant::now(), self.snapshot());
        sleep(time).await;
        let (seconds, after) = (start.elapsed().as_secs_f64(), self.snapshot());
        let gains =
            |count: fn(&ViewerState) -> u64| after.iter().zip(&before).map(move |(new, old)| count(new) - count(old));
        let mut fps: Vec<f64> = gains(|state| state.stats.frames).map(|frames| frames as f64 / seconds).collect();
        ViewerReport {
            viewers: after.len(),
            slowest_fps: percentile(&mut fps, 0.0),
            median_fps: percentile(&mut fps, 0.5),
            bytes_per_second: gains(|state| state.stats.bytes).sum::<u64>() as f64 / seconds,
            checked_pictures: gains(|state| state.checked_pictures).sum(),
            checksum_failures: after.iter().map(|state| state.stats.checksum_failures).sum(),
            lost_viewers: after.iter().filter(|state| state.failure.is_some()).count(),
            failure: after.iter().find_map(|state| state.failure.clone()),
        }
    }

    fn snapshot(&self) -> Vec<ViewerState> {
        self.states.iter().map(|state| state.lock().expect("no viewer panics").clone()).collect()
    }
}

impl ViewerReport {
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

async fn connect(options: Options) -> Result<Client, LoadError> {
    let mut client = Client::connect(&options).await?;
    let first_frame = async {
        while client.next().await? != Update::Frame {}
        Ok(client)
    };
    timeout(TIMEOUT, first_frame).await.map_err(|_| LoadError::NoPicture(TIMEOUT))?
}

async fn receive_frames(mut client: Client, state: Arc<Mutex<ViewerState>>) {
    loop {
        let update = client.next().await;
        let mut state = state.lock().expect("no reader panics");
        state.stats = client.stats();
        match update {
            Ok(Update::Heartbeat) => state.checked_pictures += u64::from(client.picture().is_some()),
            Ok(_) => {}
            Err(error) => {
                state.failure = Some(error.to_string());
                return;
            }
        }
    }
}
