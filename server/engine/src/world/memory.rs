//! Counts a world's memory, and takes the limits that a server puts on it.

use std::sync::Arc;

use super::World;
use crate::{model::Shortage, parallel, passes::blocking::BlockingState, store::MemorySource};

impl World {
    /// An estimate of the bytes that the world holds, without its events.
    pub fn memory(&self) -> usize {
        let Self {
            store,
            viewers,
            scripts,
            blocking,
            collisions,
            display,
            initial,
            events: _,
            tuning: _,
            revision: _,
            is_idle: _,
        } = self;
        store.memory()
            + viewers.memory()
            + scripts.memory()
            + blocking.memory()
            + collisions.memory()
            + display.memory()
            + initial.as_ref().map_or(0, |scene| scene.memory(store))
    }

    /// An estimate of the bytes that the world's events hold.
    pub fn event_memory(&self) -> usize {
        self.events.memory()
    }

    /// The number of input events that wait for the next tick to pass them to scripts.
    pub fn queued_inputs(&self) -> usize {
        self.scripts.queued_inputs()
    }

    /// Keeps only about so many bytes of events from now on. Readers get a `gap` for the older ones.
    pub fn limit_events(&mut self, bytes: usize) {
        self.events.set_max_bytes(bytes);
        self.events.trim(self.store.objects());
    }

    /// Refuses commands whose new bitmaps take more than `room` bytes, or with `None` lifts that limit.
    /// It must be lifted before a tick, since a replay has to repeat the tick whatever memory is free then.
    pub fn limit_new_bitmaps(&mut self, room: Option<usize>) {
        self.store.limit_new_bitmaps(room);
    }

    /// Refuses lists of operations that copy more than `room` bytes of `data`, or with `None` lifts that limit.
    pub fn limit_staging(&mut self, room: Option<usize>) {
        self.store.limit_staging(room);
    }

    /// Makes scripts and contacts ask `source` for the memory that they take, until the world is replaced. A refusal
    /// changes the result, so the caller has to store each [`Self::take_shortage`] for the replay.
    pub fn set_memory_source(&mut self, source: Arc<dyn MemorySource>) {
        self.store.set_memory_source(source);
    }

    /// What the last tick or command was refused, if anything.
    pub fn take_shortage(&mut self) -> Option<Shortage> {
        self.store.take_shortage()
    }

    /// Makes the next tick or command meet the refusals that [`Self::take_shortage`] once returned.
    pub fn repeat_shortage(&mut self, shortage: Shortage) {
        self.store.repeat_shortage(shortage);
    }

    /// Frees the memory that only caches, garbage and spare buffers hold.
    pub fn shrink(&mut self) {
        self.store.shrink_caches();
        self.scripts.shrink();
        self.blocking = BlockingState::default();
        self.collisions.shrink();
        self.display.shrink();
        parallel::release_helpers();
    }

    /// Has to be called when a tick or a command has ended.
    pub(super) fn settle_memory(&mut self) {
        self.store.finish_growth();
        self.events.trim(self.store.objects());
    }
}
