//! Keeps a world's reservations in step with the memory that the world takes, and refuses what does not fit.
//!
//! A command that is refused changes nothing. What scripts and contacts are refused does change the world, so the caller
//! has to journal it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use spritecast_engine::{
    Command, Error, ErrorKind, MemorySource, Outcome, World,
    spec::{Op, OpKind},
};

use crate::{
    error::ServiceError,
    limits::{
        CACHE_DROP_PERIOD, EVENTS_SHARE, FREE_INPUTS, REQUESTS_SHARE, SMALL_MEMORY, TICK_GRACE_SHARE, WORLD_BYTES,
        WORLD_EVENTS_SHARE,
    },
    memory::{Category, MemoryBudget, Priority, Reservation},
};

/// Measuring a world takes longer with every sprite. After ticks and small commands, the next measurement waits this
/// many times as long as the last one took.
const MEASURE_BACKOFF: u32 = 20;
const LONGEST_MEASURE_WAIT: Duration = Duration::from_millis(100);

/// How many times a world's size is reserved. A stored world counts twice, because it is copied for each snapshot, and
/// a snapshot cannot wait for room.
pub(crate) fn memory_factor(is_stored: bool) -> usize {
    1 + usize::from(is_stored)
}

pub(super) struct WorldMemory {
    state: Arc<StateReservation>,
    events: Reservation,
    /// A request has changed the world since the last measurement, so its growth is not that of ticks.
    was_written: bool,
    /// The reserved bytes after caches were last dropped.
    shrunk_to: usize,
    next_measurement: Instant,
    next_cache_drop: Instant,
}

/// The reservation for all of a world but its events, which the world itself enlarges within ticks.
///
/// Ticks leave a share of the budget to requests. So that the world that has taken the rest is refused, and not the next
/// one that spawns a bullet, each may grow by a little more than it had when the memory ran out.
struct StateReservation {
    reservation: Reservation,
    factor: usize,
    /// The size up to which the world's growth counts as essential.
    grace_limit: AtomicUsize,
}

impl StateReservation {
    /// It includes what views have borrowed, since they give way.
    fn room_for_ticks(&self) -> usize {
        let budget = self.reservation.budget();
        budget.room_without_readers().saturating_sub(budget.limit() / REQUESTS_SHARE)
    }
}

impl MemorySource for StateReservation {
    fn available(&self) -> usize {
        let grace = self.grace_limit.load(Relaxed).saturating_sub(self.reservation.bytes());
        self.room_for_ticks().max(grace).min(self.reservation.budget().available(Priority::Essential)) / self.factor
    }

    fn reserve(&self, bytes: usize) -> bool {
        bytes <= self.available() && self.reservation.grow(Priority::Essential, self.factor * bytes).is_ok()
    }
}

impl WorldMemory {
    pub fn new(world: &mut World, budget: &MemoryBudget, is_stored: bool) -> Self {
        budget.worlds().fetch_add(1, Relaxed);
        let (reservation, now) = (budget.reservation(Category::Worlds), Instant::now());
        let state = StateReservation { reservation, factor: memory_factor(is_stored), grace_limit: 0.into() };
        let mut memory = Self {
            state: Arc::new(state),
            events: budget.reservation(Category::Events),
            was_written: false,
            shrunk_to: 0,
            next_measurement: now,
            next_cache_drop: now,
        };
        memory.adopt(world);
        memory
    }

    /// Has to be called when the world has been swapped for another.
    pub fn adopt(&mut self, world: &mut World) {
        world.set_memory_source(self.state.clone());
        self.measure(world);
        self.renew_grace();
    }

    pub fn reserved(&self) -> usize {
        self.state.reservation.bytes() + self.events.bytes()
    }

    pub fn budget(&self) -> &MemoryBudget {
        self.events.budget()
    }

    /// Passes a command on to `apply` if the budget has room for it, and then updates the reservation.
    pub fn apply_within_budget(
        &mut self,
        world: &mut World,
        command: Command,
        apply: impl FnOnce(&mut World, Command) -> Result<Outcome, Error>,
    ) -> Result<Outcome, ServiceError> {
        let is_input = matches!(command, Command::Input(..) | Command::Join(_) | Command::Leave(_));
        let is_small = is_input || matches!(command, Command::Object(_) | Command::PatchViewer(..));
        if let Some((priority, bytes)) = self.requirement(world, &command) {
            if self.budget().check(priority, bytes).is_err() {
                self.drop_caches_if_due(world);
                self.budget().check(priority, bytes)?;
            }
            // A full server still lets a label change or a sprite turn, but draws no large new look.
            let room = self.budget().available(Priority::Growth).saturating_sub(bytes).max(SMALL_MEMORY);
            world.limit_new_bitmaps(Some(room / self.state.factor));
            world.limit_staging(Some(self.budget().available(Priority::Essential) / self.state.factor));
            self.was_written |= !is_input;
        }
        let outcome = apply(world, command);
        world.limit_new_bitmaps(None);
        world.limit_staging(None);
        if is_small {
            self.measure_if_due(world);
        } else {
            self.measure(world);
        }
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Memory => self.budget().refusal(Category::Worlds).into(),
            _ => error.into(),
        })
    }

    /// The priority of a command, and the bytes that it takes beyond those that its request has reserved. `None` for a
    /// command that is never refused memory, such as a deletion.
    fn requirement(&self, world: &World, command: &Command) -> Option<(Priority, usize)> {
        match command {
            Command::Object(op) => self.priority_of(world, std::slice::from_ref(op)).map(|priority| (priority, 0)),
            Command::Objects(ops) | Command::ObjectsAndCues(ops, _) => {
                self.priority_of(world, ops).map(|priority| (priority, 0))
            }
            Command::PutSprite(_, sprite) => Some((Priority::Growth, (self.state.factor - 1) * sprite.memory())),
            Command::PutSound(_, sound) => Some((Priority::Growth, (self.state.factor - 1) * sound.memory())),
            Command::PutFont(..) | Command::PutScript(..) | Command::PutScreen(..) => Some((Priority::Growth, 0)),
            // A changed cell takes at most a chunk of its own.
            Command::EditTiles(..) => Some((Priority::Essential, 16 * command.memory())),
            Command::Draw(name, _) => Some((Priority::Essential, world.sprite(name).ok()?.memory())),
            // Input piles up in a paused world that has scripts. It leaves requests their share, unless it is a release.
            Command::Input(_, input) if world.queued_inputs() >= FREE_INPUTS => Some(match input.is_release() {
                true => (Priority::Essential, 0),
                false => (Priority::Growth, self.budget().limit() / REQUESTS_SHARE),
            }),
            _ => None,
        }
    }

    /// `None` if the operations only delete.
    fn priority_of(&self, world: &World, ops: &[Op]) -> Option<Priority> {
        let mut writes = ops.iter().filter(|op| op.kind != OpKind::Delete).peekable();
        writes.peek()?;
        // The priority matters only on a full server, so only there are the ids looked up.
        let is_full = self.budget().available(Priority::Growth) == 0;
        let spawns = is_full && writes.any(|op| op.patch.id.as_ref().is_none_or(|id| world.object(id).is_err()));
        Some(if spawns { Priority::Growth } else { Priority::Essential })
    }

    fn measure(&mut self, world: &mut World) {
        let start = Instant::now();
        world.limit_events(self.event_allowance());
        self.events.force_resize(world.event_memory());
        self.state.reservation.force_resize(WORLD_BYTES + self.state.factor * world.memory());
        let grew_by_request = std::mem::take(&mut self.was_written) && self.budget().available(Priority::Growth) > 0;
        if grew_by_request || self.state.room_for_ticks() > 0 {
            self.renew_grace();
        } else {
            self.state.grace_limit.fetch_min(self.grace_from_now(), Relaxed);
        }
        self.next_measurement = start + (MEASURE_BACKOFF * start.elapsed()).min(LONGEST_MEASURE_WAIT);
    }

    fn grace_from_now(&self) -> usize {
        self.state.reservation.bytes() + self.budget().limit() / TICK_GRACE_SHARE
    }

    fn renew_grace(&self) {
        self.state.grace_limit.store(self.grace_from_now(), Relaxed);
    }

    /// The bytes of events that the world may keep: what the other worlds leave of the logs' share, or else an equal part.
    fn event_allowance(&self) -> usize {
        let budget = self.budget();
        let share = budget.limit() / EVENTS_SHARE;
        let left = (share + self.events.bytes()).saturating_sub(budget.reserved(Category::Events));
        left.max(share / budget.worlds().load(Relaxed)).min(budget.limit() / WORLD_EVENTS_SHARE)
    }

    fn measure_if_due(&mut self, world: &mut World) {
        if Instant::now() >= self.next_measurement {
            self.measure(world);
        }
    }

    /// Drops the world's caches, unless that was done a moment ago.
    pub fn drop_caches_if_due(&mut self, world: &mut World) {
        if Instant::now() >= self.next_cache_drop {
            self.drop_caches(world);
        }
    }

    fn drop_caches(&mut self, world: &mut World) {
        world.shrink();
        self.measure(world);
        self.shrunk_to = self.state.reservation.bytes();
        self.next_cache_drop = Instant::now() + CACHE_DROP_PERIOD;
    }

    /// Counts what ticks have allocated. While memory is short, it also drops the caches of a world that has grown.
    pub fn after_ticks(&mut self, world: &mut World) {
        self.measure_if_due(world);
        if self.state.room_for_ticks() == 0 {
            let growth = self.state.reservation.bytes().saturating_sub(self.shrunk_to);
            if growth > self.budget().limit() / TICK_GRACE_SHARE / 2 {
                self.drop_caches(world);
            } else if self.budget().available(Priority::Growth) == 0 {
                self.drop_caches_if_due(world);
            }
            self.shrunk_to = self.shrunk_to.min(self.state.reservation.bytes());
        }
    }
}

impl Drop for WorldMemory {
    fn drop(&mut self) {
        self.budget().worlds().fetch_sub(1, Relaxed);
    }
}
