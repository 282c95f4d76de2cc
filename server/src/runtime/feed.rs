//! The display lists of watched views. The newest wins, so a slow reader never holds a world up.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use spritecast_engine::View;
use spritecast_protocol::DisplayList;
use tokio::sync::watch;

use super::{Refusal, live::Live};

/// What commands and steps change is shown at most this often, unless the world ticks faster.
const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// While a world catches up, its viewers wait for at most this long.
const LONGEST_GAP: Duration = Duration::from_millis(100);
/// A watched world reports its tick this often, even if nothing changes.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// One view of a world at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// The very same `Arc` as in the last frame, with an older tick, if nothing in the world has changed.
    pub list: Arc<DisplayList>,
    pub tick: u64,
    pub paused: bool,
    /// Rises when the world is replaced.
    pub resets: u64,
    /// Rises when the world pauses or ends a step.
    pub halts: u64,
}

type News = Option<Result<Frame, Refusal>>;

/// The frames of one view. Dropping it ends the work for that view.
pub(crate) struct Feed(watch::Receiver<News>);

impl Feed {
    /// The newest frame that was not seen yet; one comes at least every second. It is safe to cancel.
    ///
    /// After [`Refusal::Failed`], frames come again if the world is replaced. Any other refusal is the last word.
    pub async fn next(&mut self) -> Result<Frame, Refusal> {
        let ended = self.0.changed().await.is_err();
        match self.0.borrow_and_update().clone() {
            Some(Ok(_) | Err(Refusal::Failed)) if ended => Err(Refusal::Deleted),
            news => news.unwrap_or(Err(Refusal::Deleted)),
        }
    }
}

/// The world's end of a [`Feed`].
pub(super) struct Watcher {
    view: View,
    news: watch::Sender<News>,
    list: Option<Arc<DisplayList>>,
}

impl Watcher {
    pub fn new(view: View) -> (Self, Feed) {
        let (news, feed) = watch::channel(None);
        (Self { view, news, list: None }, Feed(feed))
    }
}

/// What the watchers were last told.
#[derive(Clone, Copy)]
struct Shown {
    at: Instant,
    revision: u64,
    /// Resets, halts and whether it is paused.
    state: (u64, u64, bool),
}

impl Shown {
    fn of(live: &Live, at: Instant) -> Self {
        Self { at, revision: live.world.revision(), state: (live.resets, live.halts, live.is_paused()) }
    }
}

#[derive(Default)]
pub(super) struct Feeds {
    watchers: Vec<Watcher>,
    /// Those that wait for their first frame.
    newcomers: Vec<Watcher>,
    shown: Option<Shown>,
}

impl Feeds {
    pub fn add(&mut self, watcher: Watcher) {
        self.newcomers.push(watcher);
    }

    /// When the watchers have to hear of the world, if no tick comes first.
    pub fn deadline(&self, live: &Live) -> Option<Instant> {
        let shown = self.shown.filter(|_| live.fault.is_none() && !self.watchers.is_empty())?;
        let present = Shown::of(live, shown.at);
        let wait = if present.state != shown.state {
            Duration::ZERO
        } else if present.revision == shown.revision {
            HEARTBEAT
        } else if live.deadline().is_some_and(|tick| tick <= Instant::now() + FRAME_PERIOD) {
            LONGEST_GAP
        } else {
            FRAME_PERIOD
        };
        Some(shown.at + wait)
    }

    pub fn publish(&mut self, live: &mut Live, ticked: bool) {
        if let Some(fault) = &live.fault {
            if !self.newcomers.is_empty() {
                self.announce(fault);
            }
            return;
        }
        let now = Instant::now();
        let present = Shown::of(live, now);
        let changed =
            self.shown.is_none_or(|shown| (shown.revision, shown.state.0) != (present.revision, present.state.0));
        let on_time = ticked && !live.is_paused() && live.deadline().is_none_or(|next| next > now);
        if self.watchers.is_empty() || (changed && on_time) || self.deadline(live).is_some_and(|due| due <= now) {
            self.watchers.retain(|watcher| !watcher.news.is_closed());
            send(&mut self.watchers, live, changed);
            self.shown = Some(present);
        }
        send(&mut self.newcomers, live, true);
        self.watchers.append(&mut self.newcomers);
    }

    /// Tells every watcher why there are no more frames.
    pub fn announce(&mut self, reason: &Refusal) {
        self.watchers.append(&mut self.newcomers);
        self.watchers.retain(|watcher| watcher.news.send(Some(Err(reason.clone()))).is_ok());
    }
}

fn send(watchers: &mut [Watcher], live: &mut Live, changed: bool) {
    if changed && !watchers.is_empty() {
        let views: Vec<_> = watchers.iter().map(|watcher| watcher.view.clone()).collect();
        for (watcher, list) in watchers.iter_mut().zip(live.world.display(&views)) {
            watcher.list = Some(Arc::new(list));
        }
    }
    let tick = live.world.current_tick();
    let frame = |list| Ok(Frame { list, tick, paused: live.is_paused(), resets: live.resets, halts: live.halts });
    for watcher in watchers {
        watcher.news.send_replace(watcher.list.clone().map(frame));
    }
}
