//! Who is in a world: viewers on streams, and bots that send input over HTTP.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::{
    Command, Viewer,
    spec::{Input, Name},
};
use tokio::time::{Instant, sleep_until};

use super::{Refusal, WorldHandle, lock};
use crate::{
    limits::{BOT_SILENCE, INPUT_RATE},
    memory::Need,
    rate::Rate,
};

/// Somebody who is in a world.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Guest {
    #[serde(flatten)]
    pub(super) viewer: Viewer,
    /// It has no stream, and is here because it sent input over HTTP in the last five minutes.
    pub(super) bot: bool,
}

/// Counts the viewers of all worlds.
pub(super) struct Turnstile {
    most: usize,
    inside: AtomicUsize,
    last_number: AtomicU64,
}

/// One viewer's share of the limit.
pub(crate) struct Ticket {
    turnstile: Arc<Turnstile>,
    /// No other viewer of this server has had it.
    pub number: u64,
}

impl Turnstile {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, inside: AtomicUsize::new(0), last_number: AtomicU64::new(0) })
    }

    pub fn inside(&self) -> usize {
        self.inside.load(Relaxed)
    }

    fn next_number(&self) -> u64 {
        self.last_number.fetch_add(1, Relaxed) + 1
    }

    pub fn admit(self: &Arc<Self>) -> Result<Ticket, Refusal> {
        Need::Growth.check(0)?;
        let admitted = self.inside.fetch_update(Relaxed, Relaxed, |inside| (inside < self.most).then_some(inside + 1));
        admitted
            .map(|_| Ticket { turnstile: Arc::clone(self), number: self.next_number() })
            .map_err(|_| Refusal::TooManyViewers(self.most))
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.turnstile.inside.fetch_sub(1, Relaxed);
    }
}

struct Bot {
    viewer: Viewer,
    leaves_at: Instant,
    rate: Rate,
    _ticket: Ticket,
}

pub(super) struct Audience {
    turnstile: Arc<Turnstile>,
    streams: Mutex<BTreeMap<u64, Viewer>>,
    /// The newest seat of each viewer that a relay has brought.
    relayed: Mutex<BTreeMap<Name, u64>>,
    bots: Mutex<BTreeMap<Option<Name>, Bot>>,
}

impl Audience {
    pub fn new(turnstile: Arc<Turnstile>) -> Self {
        Self { turnstile, streams: Mutex::default(), relayed: Mutex::default(), bots: Mutex::default() }
    }

    pub fn stream_count(&self) -> usize {
        lock(&self.streams).len()
    }

    /// A deleted world's bots must not count against the limit.
    pub fn dismiss_bots(&self) {
        lock(&self.bots).clear();
    }
}

/// A stream's place in a world. Dropping it makes the viewer leave.
pub(crate) struct Seat {
    world: WorldHandle,
    viewer: Viewer,
    number: u64,
    _ticket: Option<Ticket>,
}

impl Seat {
    pub fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    /// Passes input on however full the queue is. The caller waits for [`WorldHandle::settle`] now and then.
    pub fn insist(&self, input: Input) {
        self.world.tell(Command::Input(self.viewer.clone(), input));
    }

    /// Passes input on, in order, without waiting for it to be applied.
    pub fn act(&self, input: Input) -> Result<(), Refusal> {
        let command = Command::Input(self.viewer.clone(), input);
        self.world.0.post(Box::new(|runner| drop(runner.live.commit(command.into()))))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let audience = &self.world.0.audience;
        let mut relayed = lock(&audience.relayed);
        if lock(&audience.streams).remove(&self.number).is_some() {
            relayed.remove(&self.viewer.id);
            self.world.tell(Command::Leave(self.viewer.id.clone()));
        }
    }
}

impl WorldHandle {
    /// Lets a stream's viewer in, under a new id.
    pub fn join(&self, name: Option<Name>) -> Result<Seat, Refusal> {
        let audience = &self.0.audience;
        let ticket = audience.turnstile.admit()?;
        let number = ticket.number;
        let viewer = Viewer { id: format!("v{number}").parse()?, name };
        lock(&audience.streams).insert(number, viewer.clone());
        self.tell(Command::Join(viewer.clone()));
        Ok(Seat { world: self.clone(), viewer, number, _ticket: Some(ticket) })
    }

    /// Lets in a viewer who counts against the limit of its own node. It takes the place of an earlier seat with its id.
    pub fn seat(&self, viewer: Viewer) -> Seat {
        let audience = &self.0.audience;
        let (number, mut relayed) = (audience.turnstile.next_number(), lock(&audience.relayed));
        let mut streams = lock(&audience.streams);
        relayed.insert(viewer.id.clone(), number).and_then(|earlier| streams.remove(&earlier));
        streams.insert(number, viewer.clone());
        self.tell(Command::Join(viewer.clone()));
        Seat { world: self.clone(), viewer, number, _ticket: None }
    }

    /// The viewer that a bot of this name is, for one input. It stays until it has been silent for a while.
    pub fn bot(&self, name: Option<Name>) -> Result<Viewer, Refusal> {
        let (audience, leaves_at) = (&self.0.audience, Instant::now() + BOT_SILENCE);
        let mut bots = lock(&audience.bots);
        let bot = match bots.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(free) => {
                let viewer = Viewer::bot(name.clone());
                let bot = free.insert(Bot {
                    viewer,
                    leaves_at,
                    rate: Rate::new(INPUT_RATE),
                    _ticket: audience.turnstile.admit()?,
                });
                tokio::spawn(self.clone().see_out(name));
                bot
            }
        };
        bot.leaves_at = leaves_at;
        bot.rate.admit(std::time::Instant::now()).then(|| bot.viewer.clone()).ok_or(Refusal::TooMuchInput)
    }

    /// Lets in the bots among the viewers of a stored or exported world, so that they leave in time.
    pub(super) fn admit_bots(&self, viewers: Vec<Viewer>) {
        for viewer in viewers.into_iter().filter(Viewer::is_bot) {
            self.bot(viewer.name).ok();
        }
    }

    async fn see_out(self, name: Option<Name>) {
        while let Some(later) = self.dismiss_if_silent(&name) {
            sleep_until(later).await;
        }
    }

    /// Answers when to look again, if the bot stays.
    fn dismiss_if_silent(&self, name: &Option<Name>) -> Option<Instant> {
        let mut bots = lock(&self.0.audience.bots);
        let leaves_at = bots.get(name)?.leaves_at;
        if leaves_at > Instant::now() {
            return Some(leaves_at);
        }
        self.tell(Command::Leave(bots.remove(name)?.viewer.id));
        None
    }

    /// Streams in order of arrival, then bots.
    pub fn guests(&self) -> Vec<Guest> {
        let audience = &self.0.audience;
        let mut guests: Vec<_> =
            lock(&audience.streams).values().map(|viewer| Guest { viewer: viewer.clone(), bot: false }).collect();
        guests.extend(lock(&audience.bots).values().map(|bot| Guest { viewer: bot.viewer.clone(), bot: true }));
        guests
    }
}
