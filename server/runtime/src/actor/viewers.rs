//! Tracks who is connected to a world: viewers with a stream, and bots, which send input without one.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, ready},
};
use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::{
    Command, Viewer,
    spec::{Input, Name},
};
use tokio::time::{Instant, sleep_until};

use super::handle::WorldHandle;
use crate::{
    error::ServiceError,
    limits::{BOT_BYTES, BOT_TIMEOUT, INPUT_RATE},
    lock::lock,
    memory::{Category, InputBacklog, MemoryBudget, Priority, Reservation},
    rate::RateLimiter,
    view::ViewerSession,
};

/// Somebody who is in a world.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Guest")]
pub struct ViewerInfo {
    #[serde(flatten)]
    pub(super) viewer: Viewer,
    /// It has no stream, and is here because it sent input over HTTP in the last five minutes.
    bot: bool,
}

/// Limits the number of viewers and bots in all worlds of a server together.
pub(crate) struct ViewerLimiter {
    limit: usize,
    budget: MemoryBudget,
    count: AtomicUsize,
    last_number: AtomicU64,
}

/// Counts one viewer against the server's limit, until it is dropped.
pub struct ViewerPermit {
    limiter: Arc<ViewerLimiter>,
    /// No other viewer has had this number since the server started.
    pub number: u64,
}

impl ViewerLimiter {
    pub fn new(limit: usize, budget: MemoryBudget) -> Arc<Self> {
        Arc::new(Self { limit, budget, count: AtomicUsize::new(0), last_number: AtomicU64::new(0) })
    }

    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    fn next_number(&self) -> u64 {
        self.last_number.fetch_add(1, Relaxed) + 1
    }

    pub fn acquire(self: &Arc<Self>) -> Result<ViewerPermit, ServiceError> {
        self.budget.check_for(Category::Views, Priority::Growth, 0)?;
        match self.count.fetch_update(Relaxed, Relaxed, |count| (count < self.limit).then_some(count + 1)) {
            Ok(_) => Ok(ViewerPermit { limiter: Arc::clone(self), number: self.next_number() }),
            Err(_) => Err(ServiceError::TooManyViewers(self.limit)),
        }
    }
}

impl Drop for ViewerPermit {
    fn drop(&mut self) {
        self.limiter.count.fetch_sub(1, Relaxed);
    }
}

struct Bot {
    viewer: Viewer,
    expires_at: Instant,
    input_rate: RateLimiter,
    _permit: ViewerPermit,
    _memory: Reservation,
}

/// The viewers and bots of one world.
pub(crate) struct Viewers {
    limiter: Arc<ViewerLimiter>,
    /// By the number of their session, which is their order of arrival.
    streams: Mutex<BTreeMap<u64, Viewer>>,
    /// For each viewer that came through a relay, the number of its newest session.
    relayed: Mutex<BTreeMap<Name, u64>>,
    bots: Mutex<BTreeMap<Option<Name>, Bot>>,
    input: InputBacklog,
}

impl Viewers {
    pub fn new(limiter: Arc<ViewerLimiter>) -> Self {
        let input = InputBacklog::new(&limiter.budget);
        Self { limiter, streams: Mutex::default(), relayed: Mutex::default(), bots: Mutex::default(), input }
    }

    pub(super) fn stream_count(&self) -> usize {
        lock(&self.streams).len()
    }

    pub(super) fn streams(&self) -> Vec<Viewer> {
        lock(&self.streams).values().cloned().collect()
    }

    /// Streams in order of arrival, then bots.
    pub(super) fn list(&self) -> Vec<ViewerInfo> {
        let mut all: Vec<_> = self.streams().into_iter().map(|viewer| ViewerInfo { viewer, bot: false }).collect();
        all.extend(lock(&self.bots).values().map(|bot| ViewerInfo { viewer: bot.viewer.clone(), bot: true }));
        all
    }

    /// Frees the permits of the bots of a world that has ended.
    pub(super) fn remove_bots(&self) {
        lock(&self.bots).clear();
    }
}

/// The session of a viewer in a world on this server. Dropping it makes the viewer leave.
pub struct LocalSession {
    world: WorldHandle,
    viewer: Viewer,
    number: u64,
    /// `None` for a relayed viewer, who counts against the limit of the node that it is connected to.
    _permit: Option<ViewerPermit>,
}

impl LocalSession {
    /// Queues input even if the mailbox is full. The caller has to bound that, by waiting for [`WorldHandle::barrier`].
    pub fn force_input(&self, input: Input) {
        self.world.force_command(Command::Input(self.viewer.clone(), input));
    }
}

impl ViewerSession for LocalSession {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    fn accepted(&mut self) -> BoxFuture<'_, Result<(), ServiceError>> {
        ready(Ok(())).boxed()
    }

    fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        let command = Command::Input(self.viewer.clone(), input);
        let queued = self.world.0.viewers.input.admit(command.memory()).ok_or(ServiceError::MailboxFull)?;
        self.world.0.send(Box::new(|actor| actor.hosted.apply_input(command, queued)))
    }
}

impl Drop for LocalSession {
    fn drop(&mut self) {
        let viewers = &self.world.0.viewers;
        let mut relayed = lock(&viewers.relayed);
        if lock(&viewers.streams).remove(&self.number).is_some() {
            relayed.remove(&self.viewer.id);
            self.world.force_command(Command::Leave(self.viewer.id.clone()));
        }
    }
}

impl WorldHandle {
    /// Adds a viewer who is connected to this server, under a new id.
    pub(super) fn join(&self, name: Option<Name>) -> Result<LocalSession, ServiceError> {
        let viewers = &self.0.viewers;
        let permit = viewers.limiter.acquire()?;
        let number = permit.number;
        let viewer = Viewer { id: format!("v{number}").parse()?, name };
        lock(&viewers.streams).insert(number, viewer.clone());
        self.force_command(Command::Join(viewer.clone()));
        Ok(LocalSession { world: self.clone(), viewer, number, _permit: Some(permit) })
    }

    /// Adds a viewer who has its id from a relay. The session replaces an earlier one with that id, so that the viewer
    /// does not leave when the earlier one is dropped.
    pub fn join_relayed(&self, viewer: Viewer) -> LocalSession {
        let viewers = &self.0.viewers;
        let number = viewers.limiter.next_number();
        let (mut relayed, mut streams) = (lock(&viewers.relayed), lock(&viewers.streams));
        if let Some(earlier) = relayed.insert(viewer.id.clone(), number) {
            streams.remove(&earlier);
        }
        streams.insert(number, viewer.clone());
        self.force_command(Command::Join(viewer.clone()));
        LocalSession { world: self.clone(), viewer, number, _permit: None }
    }

    /// Counts one input of the bot with this name, and returns the bot's viewer. A new name adds a bot, which leaves
    /// again when it has sent nothing for [`BOT_TIMEOUT`].
    pub(crate) fn admit_bot_input(&self, name: Option<Name>) -> Result<Viewer, ServiceError> {
        let (viewers, now) = (&self.0.viewers, Instant::now());
        let mut bots = lock(&viewers.bots);
        let bot = match bots.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => {
                let bot = vacant.insert(Bot {
                    viewer: Viewer::bot(name.clone()),
                    expires_at: now + BOT_TIMEOUT,
                    input_rate: RateLimiter::new(INPUT_RATE),
                    _permit: viewers.limiter.acquire()?,
                    _memory: viewers.limiter.budget.reserve(Category::Input, Priority::Growth, BOT_BYTES)?,
                });
                tokio::spawn(self.clone().expire_bot(name));
                bot
            }
        };
        bot.expires_at = now + BOT_TIMEOUT;
        if bot.input_rate.admit(now.into_std()) { Ok(bot.viewer.clone()) } else { Err(ServiceError::TooMuchInput) }
    }

    /// Starts the time-outs of the bots that a stored or exported world brings along.
    pub(crate) fn adopt_bots(&self, viewers: Vec<Viewer>) {
        for viewer in viewers.into_iter().filter(Viewer::is_bot) {
            self.admit_bot_input(viewer.name).ok();
        }
    }

    async fn expire_bot(self, name: Option<Name>) {
        while let Some(expires_at) = self.remove_bot_if_expired(&name) {
            sleep_until(expires_at).await;
        }
    }

    /// Returns when the bot expires, if it is still there.
    fn remove_bot_if_expired(&self, name: &Option<Name>) -> Option<Instant> {
        let mut bots = lock(&self.0.viewers.bots);
        let expires_at = bots.get(name)?.expires_at;
        if expires_at > Instant::now() {
            return Some(expires_at);
        }
        self.force_command(Command::Leave(bots.remove(name)?.viewer.id));
        None
    }

    /// Streams in order of arrival, then bots.
    pub(crate) fn viewers(&self) -> Vec<ViewerInfo> {
        self.0.viewers.list()
    }
}
