//! Asks the server for the memory that scripts and contacts take within a tick or a command, and records what it refuses.
//!
//! The server's answers depend on its other worlds, so a replay does not ask. It repeats the recorded [`Shortage`].

use std::{mem, sync::Arc};

use spritecast_values::{Error, ErrorKind};

use super::Store;
use crate::model::Shortage;

/// How often a tick or a command drops the world's caches to make room. Each time takes a visit to every bitmap.
const CACHE_DROPS: u8 = 4;

/// Where a world gets the memory that it grows by within a tick or a command.
pub trait MemorySource: Send + Sync {
    /// The bytes that could be reserved at this moment.
    fn available(&self) -> usize;

    /// Reserves so many more bytes, or refuses them.
    fn reserve(&self, bytes: usize) -> bool;
}

#[derive(Default)]
pub(super) struct GrowthMeter {
    /// Without a source, only what `repeated` names is refused.
    source: Option<Arc<dyn MemorySource>>,
    /// The refusals of the last tick or command.
    shortage: Option<Shortage>,
    /// The most bytes that the copies made by one list of operations may take.
    staging_limit: Option<usize>,
    current: Current,
}

/// The state of the running tick or command.
#[derive(Default)]
struct Current {
    repeated: Shortage,
    refused: Option<Shortage>,
    /// The number of the next call that may take memory.
    calls: u32,
    /// Bytes that scripts have freed, and can use again without asking.
    freed: usize,
    /// The size of the bitmap cache that has been reserved for.
    cache_bytes: usize,
    cache_drops: u8,
}

impl Store {
    pub fn set_memory_source(&mut self, source: Arc<dyn MemorySource>) {
        self.growth.source = Some(source);
    }

    /// Makes the next tick or command meet these refusals.
    pub fn repeat_shortage(&mut self, shortage: Shortage) {
        self.growth.current.repeated = shortage;
    }

    pub fn take_shortage(&mut self) -> Option<Shortage> {
        self.growth.shortage.take()
    }

    /// Has to be called when a tick or a command has ended.
    pub fn finish_growth(&mut self) {
        self.growth.shortage = mem::take(&mut self.growth.current).refused;
    }

    /// Has to be called before handlers run, so that they are charged only for the bitmaps that they add.
    pub fn begin_script_growth(&mut self) {
        self.growth.current.cache_bytes = self.assets.cache.memory();
    }

    /// Asks for the memory of a script's call, which adds `added` bytes and frees `removed`. Any bitmaps that it has made
    /// come on top. It has to be called at the same points in a replay, whatever the sizes are.
    pub fn admit_script_growth(&mut self, added: usize, removed: usize) -> Result<(), Error> {
        let call = self.growth.current.calls;
        self.growth.current.calls += 1;
        if !self.growth.current.repeated.has_call(call) && self.reserve_or_drop_caches(added, removed) {
            return Ok(());
        }
        self.growth.current.refused.get_or_insert_default().add_call(call);
        let message = "the server is past its limit of memory; keep fewer or smaller objects, or raise --max-memory";
        Err(Error::new(ErrorKind::Memory, message))
    }

    /// Says that memory which was admitted for a script's call is free again.
    pub fn release_script_growth(&mut self, bytes: usize) {
        self.growth.current.freed += bytes;
    }

    fn reserve_or_drop_caches(&mut self, added: usize, removed: usize) -> bool {
        if self.reserve(added, removed) {
            return true;
        } else if self.growth.current.cache_drops == CACHE_DROPS {
            return false;
        }
        self.growth.current.cache_drops += 1;
        self.assets.cache.shrink();
        self.reserve(added, removed)
    }

    fn reserve(&mut self, added: usize, removed: usize) -> bool {
        let GrowthMeter { source: Some(source), current, .. } = &mut self.growth else { return true };
        let cache_bytes = self.assets.cache.memory();
        let (needed, covered) = (added + cache_bytes, removed + current.freed + current.cache_bytes);
        let is_granted = needed <= covered || source.reserve(needed - covered);
        if is_granted {
            (current.freed, current.cache_bytes) = (covered.saturating_sub(needed), cache_bytes);
        }
        is_granted
    }

    /// The collision work that memory allows in this tick: `covered`, and a unit for every `unit_bytes` that are free.
    pub fn affordable_collision_work(&self, covered: usize, unit_bytes: usize) -> usize {
        let by_source = || Some(covered.saturating_add(self.growth.source.as_ref()?.available() / unit_bytes));
        self.growth.current.repeated.collision_work.or_else(by_source).unwrap_or(usize::MAX)
    }

    /// Records that the collision pass has reached the limit that [`Self::affordable_collision_work`] gave.
    pub fn record_collision_shortage(&mut self, work: usize) {
        self.growth.current.refused.get_or_insert_default().collision_work = Some(work);
    }

    /// Refuses a list of operations whose copies of `data` take more than `bytes`. `None` lifts that limit.
    pub fn limit_staging(&mut self, bytes: Option<usize>) {
        self.growth.staging_limit = bytes;
    }

    pub(super) fn check_staging(&self, bytes: usize) -> Result<(), Error> {
        match self.growth.staging_limit {
            Some(limit) if bytes > limit => {
                Err(Error::new(ErrorKind::Memory, "the server has no memory for this list; send it in parts"))
            }
            _ => Ok(()),
        }
    }
}
