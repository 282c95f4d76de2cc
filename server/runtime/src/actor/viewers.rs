//! Tracks who is connected to a world: viewers with a stream, and bots, which send input without one.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use futures_util::{FutureExt, future::BoxFuture};
use spritecast_engine::{
    Command, Viewer, ViewerDetails, ViewerRole, World,
    spec::{Input, Name, ViewerPatch},
};
use tokio::{
    task::AbortHandle,
    time::{Instant, sleep_until},
};

use super::{departures::Departures, handle::WorldHandle};
use crate::{
    error::ServiceError,
    limits::{BOT_BYTES, BOT_TIMEOUT, INPUT_RATE, RETURN_WINDOW},
    lock::lock,
    memory::{Category, InputBacklog, MemoryBudget, Priority, Reservation},
    rate::RateLimiter,
    session::{Arrival, ViewerControl, ViewerNotice, ViewerSession},
};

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
    /// How many of its inputs have been admitted, and not refused since.
    inputs: u64,
    expiry: AbortHandle,
    _permit: ViewerPermit,
    _memory: Reservation,
}

impl Drop for Bot {
    fn drop(&mut self) {
        self.expiry.abort();
    }
}

/// A viewer with a connection to this node or another.
struct Stream {
    viewer: Viewer,
    /// The number of its session, which is higher for one that came later.
    number: u64,
    notify: Box<dyn Fn(ViewerNotice) + Send>,
}

struct Streams {
    /// By the viewer's id.
    open: BTreeMap<Name, Stream>,
    departures: Departures,
}

/// The viewers and bots of one world.
pub(crate) struct Viewers {
    limiter: Arc<ViewerLimiter>,
    /// Held while a viewer's commands are queued, so that those of two sessions with one id do not mix.
    streams: Mutex<Streams>,
    bots: Mutex<BTreeMap<Option<Name>, Bot>>,
    input: InputBacklog,
}

impl Viewers {
    pub fn new(limiter: Arc<ViewerLimiter>) -> Self {
        let input = InputBacklog::new(&limiter.budget);
        let streams = Streams { open: BTreeMap::new(), departures: Departures::new(Instant::now().into_std()) };
        Self { limiter, streams: Mutex::new(streams), bots: Mutex::default(), input }
    }

    pub(super) fn stream_count(&self) -> usize {
        lock(&self.streams).open.len()
    }

    /// In order of arrival.
    pub(super) fn streams(&self) -> Vec<Viewer> {
        let streams = lock(&self.streams);
        let mut all: Vec<_> = streams.open.values().collect();
        all.sort_by_key(|stream| stream.number);
        all.into_iter().map(|stream| stream.viewer.clone()).collect()
    }

    /// Tells the viewers of these ids what the world has set on them.
    pub(super) fn announce(&self, world: &World, ids: impl IntoIterator<Item = Name>) {
        for id in ids {
            if let Some(stream) = lock(&self.streams).open.get(&id) {
                let (camera, navigation) = (world.viewer_camera(&id), world.settings().navigation);
                (stream.notify)(ViewerNotice::Control(ViewerControl { camera, navigation }));
            }
        }
    }

    /// Streams in order of arrival, then bots.
    pub(super) fn list(&self) -> Vec<Viewer> {
        let mut all = self.streams();
        all.extend(lock(&self.bots).values().map(|bot| bot.viewer.clone()));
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
    permit: Option<ViewerPermit>,
}

impl LocalSession {
    /// Queues input even if the mailbox is full. The caller has to bound that, by waiting for [`WorldHandle::barrier`].
    pub fn force_input(&self, input: Input) {
        self.if_current(|_| self.world.force_command(Command::Input(self.viewer.clone(), input)));
    }

    /// Does nothing if the session has been replaced, or had expired.
    fn if_current<T>(&self, act: impl FnOnce(&mut Streams) -> T) -> Option<T> {
        let streams = &mut *lock(&self.world.0.viewers.streams);
        streams.open.get(&self.viewer.id).is_some_and(|stream| stream.number == self.number).then(|| act(streams))
    }
}

impl ViewerSession for LocalSession {
    fn accepted(&mut self) -> BoxFuture<'_, Result<(), ServiceError>> {
        // If the world has failed or ended meanwhile, its frames say so.
        self.world.barrier().map(|_| Ok(())).boxed()
    }

    fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        let command = Command::Input(self.viewer.clone(), input);
        let queued = self.world.0.viewers.input.admit(command.memory()).ok_or(ServiceError::MailboxFull)?;
        self.if_current(|_| self.world.0.send(Box::new(|actor| actor.hosted.apply_input(command, queued))))
            .unwrap_or(Ok(()))
    }

    /// The mailbox may be full, since a viewer patches only what the world has set and announced.
    fn patch_camera(&self, patch: ViewerPatch) -> Result<(), ServiceError> {
        self.if_current(|_| self.world.force_command(Command::PatchViewer(self.viewer.id.clone(), patch)));
        Ok(())
    }
}

impl Drop for LocalSession {
    fn drop(&mut self) {
        self.if_current(|Streams { open, departures }| {
            open.remove(&self.viewer.id);
            departures.record(Instant::now().into_std(), self.viewer.id.clone());
            self.world.force_command(Command::Leave(self.viewer.id.clone()));
        });
    }
}

impl WorldHandle {
    /// Adds a viewer who is connected to this server.
    pub(super) fn join(
        &self,
        arrival: Arrival,
        notify: impl Fn(ViewerNotice) + Send + 'static,
    ) -> Result<LocalSession, ServiceError> {
        let permit = self.0.viewers.limiter.acquire()?;
        let mut session = self.join_relayed(arrival, notify);
        session.permit = Some(permit);
        Ok(session)
    }

    /// Adds a viewer who counts against the limit of the node that it is connected to. `notify` must not block.
    ///
    /// The session replaces an earlier one with that id. The world notices that only if the viewer has returned, and
    /// not if its relay has reconnected.
    pub fn join_relayed(&self, arrival: Arrival, notify: impl Fn(ViewerNotice) + Send + 'static) -> LocalSession {
        let (Arrival { viewer, is_return }, number) = (arrival, self.0.viewers.limiter.next_number());
        let session = LocalSession { world: self.clone(), viewer: viewer.clone(), number, permit: None };
        let Streams { open, departures } = &mut *lock(&self.0.viewers.streams);
        if let Some(earlier) = open.remove(&viewer.id) {
            (earlier.notify)(ViewerNotice::Replaced);
            if is_return {
                self.force_command(Command::Leave(viewer.id.clone()));
            }
        } else if is_return && !departures.allows_return(Instant::now().into_std(), &viewer.id) {
            notify(ViewerNotice::Expired);
            return session;
        }
        open.insert(viewer.id.clone(), Stream { viewer: viewer.clone(), number, notify: Box::new(notify) });
        self.0.force_send(Box::new(|actor| actor.hosted.add_viewer(viewer))).ok();
        session
    }

    /// Counts one input of the bot with this name, and returns the bot's viewer. A new name adds a bot, which leaves
    /// again when it has sent nothing for [`BOT_TIMEOUT`].
    pub(crate) fn admit_bot_input(&self, name: Option<Name>, role: Option<ViewerRole>) -> Result<Viewer, ServiceError> {
        self.admit_bot(name, role, true)
    }

    /// As [`Self::admit_bot_input`], but the input counts against the bot's rate only if it `is_paced`.
    pub(crate) fn admit_bot(
        &self,
        name: Option<Name>,
        role: Option<ViewerRole>,
        is_paced: bool,
    ) -> Result<Viewer, ServiceError> {
        let (viewers, now) = (&self.0.viewers, Instant::now());
        let mut bots = lock(&viewers.bots);
        let bot = match bots.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Bot {
                viewer: Viewer::bot(name.clone(), role),
                expires_at: now + BOT_TIMEOUT,
                input_rate: RateLimiter::new(INPUT_RATE),
                _permit: viewers.limiter.acquire()?,
                _memory: viewers.limiter.budget.reserve(Category::Input, Priority::Growth, BOT_BYTES)?,
                inputs: 0,
                expiry: tokio::spawn(self.clone().expire_bot(name)).abort_handle(),
            }),
        };
        (bot.expires_at, bot.viewer.role) = (now + BOT_TIMEOUT, role);
        if !is_paced || bot.input_rate.admit(now.into_std()) {
            bot.inputs += 1;
            Ok(bot.viewer.clone())
        } else {
            Err(ServiceError::TooMuchInput)
        }
    }

    /// Takes back one admitted input of each of these bots, if `error` says that none has reached the world. A bot that
    /// has sent no other is forgotten.
    pub(crate) fn withdraw_bot_inputs(&self, viewers: &[Viewer], error: &ServiceError) {
        use ServiceError::{MailboxFull, Memory, NotPaused, Precondition, TooManyViewers, TooMuchInput, World};
        if !matches!(
            error,
            MailboxFull | Memory(_) | NotPaused | Precondition(_) | TooManyViewers(_) | TooMuchInput | World(_)
        ) {
            return;
        }
        let mut bots = lock(&self.0.viewers.bots);
        for Viewer { name, .. } in viewers {
            let Some(bot) = bots.get_mut(name) else { continue };
            bot.inputs = bot.inputs.saturating_sub(1);
            if bot.inputs == 0 {
                bots.remove(name);
            }
        }
    }

    /// Starts the time-outs of the viewers and bots that a stored or exported world brings along.
    pub(crate) fn adopt_viewers(&self, viewers: Vec<Viewer>) {
        if !viewers.iter().all(Viewer::is_bot) {
            self.await_viewers_for(RETURN_WINDOW);
        }
        for viewer in viewers.into_iter().filter(Viewer::is_bot) {
            self.admit_bot_input(viewer.name, viewer.role).ok();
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
        self.force_command(Command::Leave(bots.remove(name)?.viewer.id.clone()));
        None
    }

    /// Streams in order of arrival, then bots.
    pub(crate) async fn viewers(&self) -> Result<Vec<ViewerDetails>, ServiceError> {
        let connected = self.0.viewers.list();
        let details = |world: &World, viewer: Viewer| ViewerDetails {
            bot: viewer.is_bot(),
            camera: world.viewer_camera(&viewer.id),
            viewer,
        };
        self.read(move |world| connected.into_iter().map(|viewer| details(world, viewer)).collect()).await
    }
}
