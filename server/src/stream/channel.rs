//! One view of one world in one codec, encoded once for all who watch it.

use std::{
    convert::Infallible,
    mem::take,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use spritecast_engine::View;
use spritecast_protocol::{Codec, Encoder};
use tokio::{
    select,
    sync::Notify,
    task::yield_now,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Framing, Resources,
    ending::Ending,
    footprint::Footprint,
    lock,
    subscriber::{Member, Offer, Subscriber},
};
use spritecast_runtime::{Frame, FrameSource, ServiceError, ViewSource};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A heartbeat waits this long for the world to say which tick it is.
const HEARTBEAT_GRACE: Duration = Duration::from_millis(250);
/// A world whose last frame is younger will soon send another, so a newcomer can wait for that.
const LIVELY: Duration = Duration::from_millis(50);
/// A channel whose last frame took longer is heavy.
const LIGHT_WORK: Duration = Duration::from_millis(4);
/// How long to leave a world alone that has too many requests waiting.
const BUSY_WAIT: Duration = Duration::from_millis(20);

/// The way to reach a channel's task.
#[derive(Default)]
pub(super) struct Channel {
    orders: Mutex<Orders>,
    has_orders: Notify,
}

#[derive(Default)]
struct Orders {
    framing: Option<Framing>,
    arrivals: Vec<Member>,
    /// Members that are behind, and may now have room.
    callers: Vec<Member>,
    ending: Option<Ending>,
}

impl Channel {
    pub fn open(
        source: ViewSource,
        codec: Codec,
        framing: Framing,
        resources: Arc<Resources>,
        footprint: Footprint,
    ) -> Arc<Self> {
        let (channel, now) = (Arc::<Self>::default(), Instant::now());
        let mut task = Task {
            channel: Arc::clone(&channel),
            source,
            framing,
            resources: Arc::clone(&resources),
            footprint,
            encoder: Encoder::new(codec),
            members: Vec::new(),
            newcomers: Vec::new(),
            last: None,
            world_size: [1, 1],
            heard: now,
            beaten: now,
            phase: next_phase(),
            is_heavy: codec == Codec::Pixels,
        };
        resources.encoders.spawn(async move {
            let Err(ending) = task.run().await;
            task.channel.end(ending);
        });
        channel
    }

    fn order(&self, order: impl FnOnce(&mut Orders)) {
        order(&mut lock(&self.orders));
        self.has_orders.notify_one();
    }

    pub fn admit(&self, subscriber: &Arc<Subscriber>) {
        let member = subscriber.enrol();
        self.order(|orders| match &orders.ending {
            Some(ending) => member.end(ending),
            None => orders.arrivals.push(member),
        });
    }

    pub fn reframe(&self, framing: Framing) {
        self.order(|orders| orders.framing = Some(framing));
    }

    /// Has a subscriber served soon, if it is behind. One that keeps up costs the channel nothing here.
    pub fn attend(&self, subscriber: &Arc<Subscriber>) {
        if let Some(member) = subscriber.call() {
            self.order(|orders| orders.callers.push(member));
        }
    }

    pub fn close(&self) {
        self.end(Ending::Left);
    }

    fn end(&self, ending: Ending) {
        self.order(|orders| orders.ending = orders.ending.take().or(Some(ending)));
    }
}

/// A heartbeat's checksum costs a whole picture. Channels that open together are spread over the second, or all their
/// viewers would lose frames to the same burst of work.
fn next_phase() -> Duration {
    static OPENED: AtomicU32 = AtomicU32::new(0);
    const GOLDEN_RATIO: f64 = 0.618_034;
    HEARTBEAT.mul_f64((f64::from(OPENED.fetch_add(1, Relaxed)) * GOLDEN_RATIO).fract())
}

struct Task {
    channel: Arc<Channel>,
    source: ViewSource,
    framing: Framing,
    resources: Arc<Resources>,
    footprint: Footprint,
    encoder: Encoder,
    members: Vec<Member>,
    /// They start with the next frame, so that they see no picture from before they came.
    newcomers: Vec<Member>,
    last: Option<Frame>,
    /// A guess until the first frame.
    world_size: [u32; 2],
    /// When the last frame came, and when the last heartbeat went.
    heard: Instant,
    beaten: Instant,
    /// How much sooner the second heartbeat comes.
    phase: Duration,
    is_heavy: bool,
}

/// A feed, and what it was asked for.
struct Watch {
    feed: Box<dyn FrameSource>,
    view: View,
    has_answered: bool,
}

impl Task {
    async fn run(&mut self) -> Result<Infallible, Ending> {
        let mut watch = self.watch().await?;
        loop {
            let beat_at = self.beaten + HEARTBEAT + HEARTBEAT_GRACE;
            let ask_at = self.ask_at().filter(|_| watch.has_answered);
            select! {
                biased;
                news = watch.feed.next() => {
                    watch.has_answered = true;
                    match news {
                        Ok(frame) => {
                            self.footprint.fit(&frame.list, &self.encoder).map_err(ServiceError::Memory)?;
                            self.take(frame, &watch.view).await;
                        }
                        // Viewers keep their picture until the world is replaced.
                        Err(ServiceError::Failed) => self.heard = Instant::now() + HEARTBEAT,
                        Err(refusal) => return Err(refusal.into()),
                    }
                }
                () = self.channel.has_orders.notified() => {}
                () = sleep_until(ask_at.map_or(beat_at, |time| time.min(beat_at))) => {
                    if Instant::now() >= beat_at {
                        self.beat();
                        self.serve_all(false);
                    }
                }
            }
            self.obey(watch.has_answered).await?;
            let is_stale = watch.view != self.framing.view(self.world_size);
            if watch.has_answered && (is_stale || self.ask_at().is_some_and(|time| time <= Instant::now())) {
                watch = self.watch().await?;
            }
            yield_now().await;
        }
    }

    /// When to ask the world for a frame, for the sake of the newcomers.
    fn ask_at(&self) -> Option<Instant> {
        let is_paused = self.last.as_ref().is_none_or(|frame| frame.paused);
        (!self.newcomers.is_empty()).then(|| if is_paused { self.heard } else { self.heard + LIVELY })
    }

    async fn watch(&mut self) -> Result<Watch, Ending> {
        loop {
            self.obey(true).await?;
            let view = self.framing.view(self.world_size);
            match self.source.watch(view.clone()) {
                Err(ServiceError::MailboxFull) => sleep(BUSY_WAIT).await,
                feed => return Ok(Watch { feed: feed?, view, has_answered: false }),
            }
        }
    }

    /// Arrivals and a new framing wait while the world's answer is on its way, since it is older than they are.
    async fn obey(&mut self, is_free: bool) -> Result<(), Ending> {
        let callers = {
            let mut orders = lock(&self.channel.orders);
            if let Some(ending) = &orders.ending {
                return Err(ending.clone());
            }
            if is_free {
                self.newcomers.append(&mut orders.arrivals);
                self.newcomers.retain(|member| member.fall_due(false).is_some());
                self.framing = orders.framing.take().unwrap_or_else(|| self.framing.clone());
            }
            take(&mut orders.callers)
        };
        if !callers.is_empty() {
            self.work(|task| task.serve(&callers)).await;
        }
        Ok(())
    }

    async fn work(&mut self, job: impl FnOnce(&mut Self)) {
        if self.is_heavy { self.resources.encoders.clone().run_heavy(|| job(self)).await } else { job(self) }
    }

    async fn take(&mut self, frame: Frame, asked: &View) {
        // The default view of a world whose size has changed is another, and is asked for next.
        self.world_size = frame.list.world_size;
        if self.framing.rect.is_some() || *asked == self.framing.view(self.world_size) {
            self.heard = Instant::now();
            self.work(|task| task.broadcast(frame)).await;
        }
    }

    fn broadcast(&mut self, frame: Frame) {
        let (start, last) = (Instant::now(), self.last.replace(frame.clone()));
        let is_same_list = last.as_ref().is_some_and(|last| Arc::ptr_eq(&last.list, &frame.list));
        let is_new_frame = !is_same_list && self.encoder.encode(&frame.list).expect("a view's size was checked");
        if last.as_ref().is_some_and(|last| last.resets != frame.resets) {
            self.members.iter().for_each(Member::want_refresh);
        }
        let state = |frame: &Frame| (frame.paused, frame.halts, frame.resets);
        let has_news = last.as_ref().map(state) != Some(state(&frame));
        let beats = has_news || is_same_list || start >= self.beaten + HEARTBEAT;
        if beats {
            self.beat();
        }
        if is_new_frame || beats || !self.newcomers.is_empty() {
            self.members.append(&mut self.newcomers);
            self.serve_all(is_new_frame);
        }
        if !is_same_list {
            self.is_heavy = start.elapsed() > LIGHT_WORK;
        }
    }

    fn beat(&mut self) {
        self.beaten = Instant::now();
        if let Some(frame) = &self.last {
            self.beaten -= take(&mut self.phase);
            self.encoder.heartbeat(frame.tick, frame.paused);
        }
    }

    /// Those who are behind come last, since they may need an encoding of their own.
    fn serve_all(&mut self, is_new_frame: bool) {
        let Some(frame) = &self.last else { return };
        let mut offer = Offer { encoder: &mut self.encoder, view: frame.list.view, resources: &self.resources };
        let mut behind = Vec::new();
        self.members.retain(|member| {
            let Some(is_behind) = member.fall_due(is_new_frame) else { return false };
            if is_behind {
                behind.push(member.clone())
            } else {
                member.serve(&mut offer)
            }
            true
        });
        self.serve(&behind);
    }

    fn serve(&mut self, members: &[Member]) {
        let Some(frame) = &self.last else { return };
        let mut offer = Offer { encoder: &mut self.encoder, view: frame.list.view, resources: &self.resources };
        members.iter().for_each(|member| member.serve(&mut offer));
    }
}

/// However the task ends, a panic included, nobody is left waiting.
impl Drop for Task {
    fn drop(&mut self) {
        let mut orders = lock(&self.channel.orders);
        let ending = orders.ending.get_or_insert(Ending::Fault).clone();
        let arrivals = take(&mut orders.arrivals);
        self.members.iter().chain(&self.newcomers).chain(&arrivals).for_each(|member| member.end(&ending));
    }
}
