//! Keeps a world's reservation in step with the memory that the world takes, and refuses commands that do not fit.
//!
//! Only commands are refused. What a tick allocates is counted afterwards, because a replay has to give the same world
//! however much memory it has.

use std::time::{Duration, Instant};

use spritecast_engine::{
    Command, Error, ErrorKind, Outcome, World,
    spec::{Op, OpKind},
};

use crate::{
    error::ServiceError,
    limits::{CACHE_DROP_PERIOD, SMALL_MEMORY},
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
    reservation: Reservation,
    factor: usize,
    next_measurement: Instant,
    next_cache_drop: Instant,
}

impl WorldMemory {
    pub fn new(world: &World, budget: &MemoryBudget, is_stored: bool) -> Self {
        let (reservation, now) = (budget.reservation(Category::Worlds), Instant::now());
        let mut memory =
            Self { reservation, factor: memory_factor(is_stored), next_measurement: now, next_cache_drop: now };
        memory.measure(world);
        memory
    }

    pub fn reserved(&self) -> usize {
        self.reservation.bytes()
    }

    fn budget(&self) -> &MemoryBudget {
        self.reservation.budget()
    }

    /// Passes a command on to `apply` if the budget has room for it, and then updates the reservation.
    pub fn apply_within_budget(
        &mut self,
        world: &mut World,
        command: Command,
        apply: impl FnOnce(&mut World, Command) -> Result<Outcome, Error>,
    ) -> Result<Outcome, ServiceError> {
        let is_small =
            matches!(command, Command::Object(_) | Command::Input(..) | Command::Join(_) | Command::Leave(_));
        if let Some((priority, bytes)) = self.requirement(world, &command) {
            if self.budget().check(priority, bytes).is_err() {
                self.drop_caches_if_due(world);
                self.budget().check(priority, bytes)?;
            }
            // A full server still lets a label change or a sprite turn, but draws no large new look.
            let room = self.budget().available(Priority::Growth).saturating_sub(bytes).max(SMALL_MEMORY);
            world.limit_new_bitmaps(Some(room / self.factor));
        }
        let outcome = apply(world, command);
        world.limit_new_bitmaps(None);
        if is_small {
            self.measure_if_due(world);
        } else {
            self.measure(world);
        }
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Memory => self.budget().refusal().into(),
            _ => error.into(),
        })
    }

    /// The priority of a command, and the bytes that it takes beyond those that its request has reserved. `None` for a
    /// command that is never refused memory, such as a deletion.
    fn requirement(&self, world: &World, command: &Command) -> Option<(Priority, usize)> {
        match command {
            Command::Object(op) => self.priority_of(world, std::slice::from_ref(op)).map(|priority| (priority, 0)),
            Command::Objects(ops) => self.priority_of(world, ops).map(|priority| (priority, 0)),
            Command::PutSprite(_, sprite) => Some((Priority::Growth, (self.factor - 1) * sprite.memory())),
            Command::PutFont(..) | Command::PutScript(..) | Command::PutScreen(..) => Some((Priority::Growth, 0)),
            Command::Draw(name, _) => Some((Priority::Essential, world.sprite(name).ok()?.memory())),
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

    pub fn measure(&mut self, world: &World) {
        let start = Instant::now();
        self.reservation.force_resize(self.factor * world.memory());
        self.next_measurement = start + (MEASURE_BACKOFF * start.elapsed()).min(LONGEST_MEASURE_WAIT);
    }

    fn measure_if_due(&mut self, world: &World) {
        if Instant::now() >= self.next_measurement {
            self.measure(world);
        }
    }

    /// Drops the world's caches, unless that was done a moment ago.
    pub fn drop_caches_if_due(&mut self, world: &mut World) {
        if Instant::now() >= self.next_cache_drop {
            world.shrink();
            self.measure(world);
            self.next_cache_drop = Instant::now() + CACHE_DROP_PERIOD;
        }
    }

    /// Counts what ticks have allocated, and drops the world's caches if that has filled the budget.
    pub fn after_ticks(&mut self, world: &mut World) {
        self.measure_if_due(world);
        if self.budget().available(Priority::Growth) == 0 {
            self.drop_caches_if_due(world);
        }
    }
}
