//! A channel encodes one view of one world in one codec, once for all its subscribers. It consists of a task, and a
//! handle through which connections send requests to that task.

use std::{
    convert::Infallible,
    mem::{replace, take},
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use spritecast_engine::{Audience, View};
use spritecast_protocol::{Area, Codec, Scale, picture_size};
use spritecast_runtime::{EncoderPool, Frame, FrameSource, ServiceError, ViewRequest, ViewSource, lock};
use tokio::{
    select,
    sync::Notify,
    task::coop::consume_budget,
    time::{Instant, sleep, sleep_until},
};

use super::{
    broadcaster::{Broadcaster, HEARTBEAT_PERIOD},
    close_reason::CloseReason,
    memory::ChannelMemory,
    shared::Shared,
    subscriber::{Subscriber, SubscriberHandle},
};

/// A heartbeat that is due waits this long for a frame, which brings the current tick.
const HEARTBEAT_GRACE: Duration = Duration::from_millis(250);
/// A running world gets this long after its last frame to send another, before one is requested for a new subscriber.
const NEXT_FRAME_WAIT: Duration = Duration::from_millis(50);
/// In a world with private objects, the least time between two requests for a frame that is made for new subscribers.
const JOIN_PERIOD: Duration = Duration::from_millis(15);
/// How long to wait before asking a world again whose mailbox is full.
const RETRY_DELAY: Duration = Duration::from_millis(20);
/// Stands for the world's size until the first frame.
const UNKNOWN_WORLD_SIZE: [u32; 2] = [1, 1];

/// How a channel sends its view.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Encoding {
    pub codec: Codec,
    /// The most frames a second, which is at least 1.
    pub fps: Option<u32>,
}

/// The handle to a channel's task.
#[derive(Default)]
pub(super) struct Channel {
    inbox: Mutex<Inbox>,
    inbox_ready: Notify,
}

/// The requests that a channel's task has not handled yet.
#[derive(Default)]
struct Inbox {
    view_request: Option<ViewRequest>,
    new_members: Vec<SubscriberHandle>,
    /// Subscribers that are behind, and may have room for a frame again.
    scheduled: Vec<SubscriberHandle>,
    close_reason: Option<CloseReason>,
}

impl Channel {
    /// Spawns the channel's task in the encoder pool.
    pub fn open(
        source: ViewSource,
        Encoding { codec, fps }: Encoding,
        view_request: ViewRequest,
        shared: Arc<Shared>,
        memory: ChannelMemory,
    ) -> Arc<Self> {
        let (channel, now) = (Arc::<Self>::default(), Instant::now());
        let mut task = ChannelTask {
            channel: Arc::clone(&channel),
            source,
            codec,
            view: view_request.resolve(UNKNOWN_WORLD_SIZE),
            view_request,
            encoders: shared.encoders.clone(),
            broadcaster: Arc::new(Mutex::new(Broadcaster::new(codec, fps.is_some(), Arc::clone(&shared), memory))),
            names_viewers: false,
            has_unnamed_viewers: false,
            world_size: UNKNOWN_WORLD_SIZE,
            last_frame_at: now,
            pace: fps.map(|fps| Pace { period: Duration::from_secs(1) / fps, next_at: now }),
        };
        shared.encoders.spawn(async move {
            let Err(reason) = task.run().await;
            task.channel.close(reason);
        });
        channel
    }

    fn update_inbox(&self, update: impl FnOnce(&mut Inbox)) {
        update(&mut lock(&self.inbox));
        self.inbox_ready.notify_one();
    }

    pub fn add_subscriber(&self, subscriber: &Arc<Subscriber>) {
        let member = subscriber.join_channel();
        self.update_inbox(|inbox| match &inbox.close_reason {
            Some(reason) => member.close(reason),
            None => inbox.new_members.push(member),
        });
    }

    pub fn change_view(&self, view_request: ViewRequest) {
        self.update_inbox(|inbox| inbox.view_request = Some(view_request));
    }

    /// Asks the task to serve a subscriber that is behind. For one that keeps up, the task is not woken.
    pub fn schedule(&self, subscriber: &Arc<Subscriber>) {
        if let Some(member) = subscriber.schedule() {
            self.update_inbox(|inbox| inbox.scheduled.push(member));
        }
    }

    /// Ends the task and closes its subscribers' streams. Of several reasons, the first counts.
    pub fn close(&self, reason: CloseReason) {
        self.update_inbox(|inbox| inbox.close_reason = inbox.close_reason.take().or(Some(reason)));
    }
}

struct ChannelTask {
    channel: Arc<Channel>,
    source: ViewSource,
    codec: Codec,
    view_request: ViewRequest,
    /// What that request means in a world of `world_size`.
    view: View,
    encoders: EncoderPool,
    /// Heavy work takes it to another thread, while the task waits. So nobody ever waits for the lock.
    broadcaster: Arc<Mutex<Broadcaster>>,
    /// Set once the world has had private objects. Each feed then names the viewers, so that it brings their layers.
    names_viewers: bool,
    /// Whether there are joining subscribers whose layers the feed should bring, and does not.
    has_unnamed_viewers: bool,
    /// The world's size in the last frame.
    world_size: [u32; 2],
    last_frame_at: Instant,
    pace: Option<Pace>,
}

/// Holds a channel to a frame rate. The frames in between are neither encoded nor sent.
#[derive(Clone, Copy)]
struct Pace {
    period: Duration,
    next_at: Instant,
}

impl Pace {
    /// A frame that is a little late does not delay the next, so the mean rate holds whatever the world's tick rate.
    fn count_frame(&mut self, now: Instant) {
        self.next_at = self.next_at.max(now - self.period / 2) + self.period;
    }
}

/// The channel's subscription to one view of the world.
struct Feed {
    frames: Box<dyn FrameSource>,
    /// Without the viewers that it names.
    view: View,
    /// How many viewers it names. `None` if it was opened before the world had private objects.
    named_viewers: Option<usize>,
    opened_at: Instant,
    /// The scale that was wanted then. A change within its class needs the frame drawn again, though not listed again.
    scale: Scale,
    has_first_frame: bool,
}

impl ChannelTask {
    async fn run(&mut self) -> Result<Infallible, CloseReason> {
        let mut feed = self.open_feed().await?;
        // Setting a timer takes a lock that all channels share, so this one is set only when its time changes.
        let mut timer = pin!(sleep(Duration::ZERO));
        loop {
            let heartbeat_at = lock(&self.broadcaster).next_heartbeat_at() + HEARTBEAT_GRACE;
            let frame_request_at = self.frame_request_at(&feed).filter(|_| feed.has_first_frame);
            let wake_at = frame_request_at.map_or(heartbeat_at, |time| time.min(heartbeat_at));
            if timer.deadline() != wake_at {
                timer.as_mut().reset(wake_at);
            }
            let (pace, frames) = (self.pace, &mut feed.frames);
            let next_frame = async move {
                if let Some(Pace { next_at, .. }) = pace {
                    sleep_until(next_at).await;
                }
                frames.next().await
            };
            select! {
                biased;
                next = next_frame => {
                    feed.has_first_frame = true;
                    match next {
                        Ok(frame) => self.on_frame(frame, &feed.view).await?,
                        // The viewers of a failed world keep their picture until it is replaced. Until then, a frame
                        // is requested for new subscribers only once in each heartbeat period.
                        Err(ServiceError::Failed) => self.last_frame_at = Instant::now() + HEARTBEAT_PERIOD,
                        Err(error) => return Err(error.into()),
                    }
                }
                () = self.channel.inbox_ready.notified() => {}
                () = &mut timer => {
                    if Instant::now() >= heartbeat_at {
                        lock(&self.broadcaster).send_heartbeat();
                    }
                }
            }
            self.handle_inbox(feed.has_first_frame).await?;
            let is_stale = feed.view != self.view || feed.scale != self.view_request.scale;
            let lacks_layers = self.names_viewers && feed.named_viewers.is_none();
            let many_have_left =
                feed.named_viewers.is_some_and(|named| 2 * lock(&self.broadcaster).subscribers().count() < named);
            let is_request_due = self.frame_request_at(&feed).is_some_and(|time| time <= Instant::now());
            if feed.has_first_frame && (is_stale || lacks_layers || many_have_left || is_request_due) {
                // A relay can then go on with the same stream from the owner.
                drop(feed);
                feed = self.open_feed().await?;
            }
            consume_budget().await;
        }
    }

    /// When to request a frame from the world for the joining subscribers, if there are any.
    fn frame_request_at(&self, feed: &Feed) -> Option<Instant> {
        if self.has_unnamed_viewers {
            return Some(feed.opened_at + JOIN_PERIOD);
        }
        let broadcaster = lock(&self.broadcaster);
        (!broadcaster.joining.is_empty())
            .then(|| if broadcaster.is_paused() { self.last_frame_at } else { self.last_frame_at + NEXT_FRAME_WAIT })
            .map(|time| self.pace.map_or(time, |pace| time.max(pace.next_at)))
    }

    /// Subscribes to the requested view, which also makes the world send a frame at once.
    async fn open_feed(&mut self) -> Result<Feed, CloseReason> {
        loop {
            self.handle_inbox(true).await?;
            let view = self.view.clone();
            lock(&self.broadcaster).members.retain(SubscriberHandle::is_current);
            let mut watched = view.clone();
            if self.names_viewers && self.view_request.viewer.is_none() {
                let broadcaster = lock(&self.broadcaster);
                let viewers = broadcaster.subscribers().filter_map(SubscriberHandle::viewer);
                watched.audience = Audience::Shared(viewers.cloned().collect());
            }
            let named_viewers = self.names_viewers.then(|| watched.audience.members().len());
            let scale = self.view_request.scale;
            self.has_unnamed_viewers = false;
            match self.source.watch(watched) {
                Err(ServiceError::MailboxFull) => sleep(RETRY_DELAY).await,
                frames => {
                    let opened_at = Instant::now();
                    return Ok(Feed { frames: frames?, view, named_viewers, opened_at, scale, has_first_frame: false });
                }
            }
        }
    }

    /// Handles the inbox. New subscribers and a new view are left there unless `accepts_changes`: a feed's first frame
    /// may be older than they are, so they have to wait until it has come.
    async fn handle_inbox(&mut self, accepts_changes: bool) -> Result<(), CloseReason> {
        let scheduled = {
            let mut inbox = lock(&self.channel.inbox);
            if let Some(reason) = &inbox.close_reason {
                return Err(reason.clone());
            }
            if accepts_changes {
                self.has_unnamed_viewers |= self.names_viewers && !inbox.new_members.is_empty();
                let joining = &mut lock(&self.broadcaster).joining;
                joining.append(&mut inbox.new_members);
                joining.retain(SubscriberHandle::is_current);
                if let Some(view_request) = inbox.view_request.take() {
                    (self.view, self.view_request) = (view_request.resolve(self.world_size), view_request);
                }
            }
            take(&mut inbox.scheduled)
        };
        if scheduled.is_empty() {
            return Ok(());
        }
        let serve = move |broadcaster: &mut Broadcaster| {
            broadcaster.serve(&scheduled);
            Ok(())
        };
        self.run_encoding(serve).await
    }

    /// Runs a job that may encode, as heavy work if the last frame was slow.
    async fn run_encoding(
        &mut self,
        job: impl FnOnce(&mut Broadcaster) -> Result<(), CloseReason> + Send + 'static,
    ) -> Result<(), CloseReason> {
        let (world, broadcaster) = (self.source.world(), &self.broadcaster);
        if !lock(broadcaster).is_heavy() {
            return self.encoders.run_light(world, || job(&mut lock(broadcaster))).await;
        }
        let broadcaster = Arc::clone(broadcaster);
        self.encoders
            .spawn_heavy(world, move || job(&mut lock(&broadcaster)))
            .await
            .unwrap_or(Err(CloseReason::Internal))
    }

    async fn on_frame(&mut self, frame: Frame, requested: &View) -> Result<(), CloseReason> {
        // If the world's size has changed the default view, this frame is dropped, and the new view is requested next.
        if replace(&mut self.world_size, frame.list.world_size()) != self.world_size {
            self.view = self.view_request.resolve(self.world_size);
        }
        let is_stale = *requested != self.view;
        if is_stale && !matches!(self.view_request.area, Area::Rect(_)) {
            return Ok(());
        }
        if frame.has_private && !self.names_viewers && requested.audience.viewer().is_none() {
            // This frame lacks the members' layers, so it is dropped too, and the feed is replaced before its next.
            self.names_viewers = true;
            return Ok(());
        }
        let scale = self.view_request.scale;
        if self.codec != Codec::Vector && picture_size(frame.list.view(), scale).is_err() {
            return if is_stale { Ok(()) } else { Err(CloseReason::BadView) };
        }
        let camera = scale.camera(frame.list.view());
        self.last_frame_at = Instant::now();
        if let Some(pace) = &mut self.pace {
            pace.count_frame(self.last_frame_at);
        }
        let may_admit = !self.has_unnamed_viewers;
        self.run_encoding(move |broadcaster| broadcaster.broadcast(frame, camera, may_admit)).await
    }
}

/// Closes the streams of all subscribers, however the task ends, even by a panic.
impl Drop for ChannelTask {
    fn drop(&mut self) {
        let mut inbox = lock(&self.channel.inbox);
        let reason = inbox.close_reason.get_or_insert(CloseReason::Internal).clone();
        let new_members = take(&mut inbox.new_members);
        for member in lock(&self.broadcaster).subscribers().chain(&new_members) {
            member.close(&reason);
        }
    }
}
