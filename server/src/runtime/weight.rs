//! A world's share of the server's memory.

use std::time::{Duration, Instant};

use spritecast_engine::{Command, ErrorKind, Outcome, spec::OpKind};

use super::{Refusal, live::Live};
use crate::{
    limits::{CACHE_PERIOD, SMALL_MEMORY},
    memory::{Full, Lease, Need, Use},
};

/// Weighing takes longer with every sprite. Ticks and single writes spend at most one part in so many on it.
const THRIFT: u32 = 20;

/// A stored world counts twice: it is copied for each snapshot, which cannot wait for room.
pub(super) fn copies(is_stored: bool) -> usize {
    1 + usize::from(is_stored)
}

pub(super) struct Weight {
    lease: Lease,
    weigh_at: Instant,
    shrink_at: Instant,
}

impl Weight {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { lease: Lease::new(Use::Worlds), weigh_at: now, shrink_at: now }
    }

    pub fn bytes(&self) -> usize {
        self.lease.bytes()
    }
}

impl Live {
    /// Applies a command if there is memory for it. What ticks take cannot be refused, since a replay has to agree.
    pub(super) fn apply_within_memory(&mut self, command: Command) -> Result<Outcome, Refusal> {
        let is_light =
            matches!(command, Command::Object(_) | Command::Input(..) | Command::Join(_) | Command::Leave(_));
        if let Some((need, bytes)) = self.need_of(&command) {
            if need.check(bytes).is_err() {
                self.shrink_if_due();
                need.check(bytes)?;
            }
            // Changing a label or turning a sprite is upkeep, but a large new look is not.
            self.world
                .limit_new_looks(Some(Need::Growth.room().saturating_sub(bytes).max(SMALL_MEMORY) / self.copies()));
        }
        let outcome = self.apply(command);
        self.world.limit_new_looks(None);
        if is_light {
            self.weigh_if_due()
        } else {
            self.weigh()
        }
        outcome.map_err(|refusal| match refusal {
            Refusal::World(error) if error.kind() == ErrorKind::Memory => Full.into(),
            refusal => refusal,
        })
    }

    /// With the bytes that it takes beyond those that its request holds. Nothing that frees memory has a need.
    fn need_of(&self, command: &Command) -> Option<(Need, usize)> {
        let ops = match command {
            Command::Object(op) => std::slice::from_ref(op),
            Command::Objects(ops) => ops,
            Command::PutSprite(_, sprite) => return Some((Need::Growth, (self.copies() - 1) * sprite.memory())),
            Command::PutFont(..) | Command::PutScript(..) | Command::PutScreen(..) => return Some((Need::Growth, 0)),
            Command::Draw(name, _) => return Some((Need::Upkeep, self.world.sprite(name).ok()?.memory())),
            _ => return None,
        };
        let is_full = Need::Growth.room() == 0;
        let mut writes = ops.iter().filter(|op| op.kind != OpKind::Delete).peekable();
        writes.peek()?;
        let spawns = is_full && writes.any(|op| op.patch.id.as_ref().is_none_or(|id| self.world.object(id).is_err()));
        Some((if spawns { Need::Growth } else { Need::Upkeep }, 0))
    }

    fn copies(&self) -> usize {
        copies(self.journal.is_some())
    }

    pub(super) fn weigh(&mut self) {
        let start = Instant::now();
        self.weight.lease.set(self.copies() * self.world.memory());
        self.weight.weigh_at = start + (THRIFT * start.elapsed()).min(Duration::from_millis(100));
    }

    pub(super) fn weigh_if_due(&mut self) {
        if Instant::now() >= self.weight.weigh_at {
            self.weigh();
        }
    }

    /// Drops the world's caches, unless it just has.
    pub(super) fn shrink_if_due(&mut self) {
        if Instant::now() >= self.weight.shrink_at {
            self.world.shrink();
            self.weigh();
            self.weight.shrink_at = Instant::now() + CACHE_PERIOD;
        }
    }

    /// Counts what ticks have taken.
    pub(super) fn weigh_after_ticks(&mut self) {
        self.weigh_if_due();
        if Need::Growth.room() == 0 {
            self.shrink_if_due();
        }
    }
}
