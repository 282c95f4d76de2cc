//! The fourth layer: [`World`], which owns all the parts and runs the passes over them.

mod commands;
mod initial_scene;
mod load;
mod memory;
mod query;
mod reset;
mod snapshot;
mod tree;
mod tuning;
mod viewers;

use std::sync::Arc;

use self::initial_scene::InitialScene;
pub use self::{
    snapshot::{Checkpoint, Snapshot, StreamViewers},
    tuning::Tuning,
};
use crate::{
    model::FeatureLevel,
    passes::{
        blocking::{self, BlockingState},
        collision::{self, CollisionState},
        display::DisplayIndex,
        input::{HeldObjects, Viewers},
        layout,
        scripts::{self, Scripts},
        termination, trails, update,
    },
    store::{EventLog, Store},
};

/// A world of objects.
///
/// Its simulated state, which [`Snapshot::hash`] covers, changes through commands and ticks: [`World::apply`] and
/// [`World::tick`], or their faster forms [`World::replace`] and [`World::skip`]. [`World::reset`] and [`World::dismiss`]
/// change it too. These methods affect what happens later, so an exact replay has to allow for them:
///
/// - [`World::retune`] may change how many objects commands and scripts can spawn, and the rules for scripts and text.
/// - [`World::skip_events_to`] changes the numbers of later events.
/// - [`World::limit_new_bitmaps`] and [`World::limit_staging`] make commands fail that would otherwise succeed.
/// - [`World::set_memory_source`] lets the server refuse what scripts and contacts ask for, and
///   [`World::repeat_shortage`] makes the same refusals in a replay.
///
/// The other methods that take `&mut self` leave the simulation alone. [`World::limit_events`] drops old events, those
/// named `take_` empty a queue, and the rest update caches.
pub struct World {
    store: Store,
    events: EventLog,
    viewers: Viewers,
    scripts: Scripts,
    blocking: BlockingState,
    collisions: CollisionState,
    display: DisplayIndex,
    /// What [`World::reset`] goes back to.
    initial: Option<Arc<InitialScene>>,
    tuning: Tuning,
    revision: u64,
    is_idle: bool,
}

/// The parts of a tick that [`World::tick_observed`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Scripts' `update` and input handlers, then velocities, motions, tweens, edges, lifetimes and layouts.
    Update,
    /// Objects wait for, stop at, bounce off and slide along each other.
    Blocking,
    /// Contacts begin and end.
    Collision,
    /// Scripts react to the contacts, marked objects are removed, scripts' spawns join, and trails follow.
    Termination,
}

impl World {
    /// Runs one tick, whether or not the world is paused.
    pub fn tick(&mut self) {
        self.tick_observed(|_| {});
    }

    /// Runs one tick, and calls `done` after each pass, so that the caller can time it. An idle world runs no pass.
    pub fn tick_observed(&mut self, mut done: impl FnMut(Pass)) {
        self.store.advance_time(1);
        if !self.is_idle {
            let was_active = self.is_active();
            let has_changed_characters = self.run_passes(&mut done);
            self.store.take_changed();
            self.settle_memory();
            self.revision += 1;
            // The tick after the last activity still has work: it ends contacts, and catches up `previous`.
            self.is_idle =
                !was_active && !has_changed_characters && !self.is_active() && !self.collisions.is_overloaded();
        }
    }

    /// Returns whether a character has been pushed, or has come to rest against something else.
    fn run_passes(&mut self, done: &mut dyn FnMut(Pass)) -> bool {
        let Self { store, events, viewers, scripts, blocking, collisions, tuning, .. } = self;
        store.save_previous_positions(tuning.threads);
        scripts::run_updates(store, events, scripts, viewers);
        let held = HeldObjects::save(store, viewers, tuning.rules);
        let moves = update::run(store, tuning.simd, tuning.threads);
        held.restore(store);
        trails::restart_wrapped(store, &moves.wrapped);
        layout::run(store);
        done(Pass::Update);

        let (arrivals, blocked) =
            blocking::run(store, events, collisions, blocking, moves, (tuning.rules, tuning.simd, tuning.threads));
        done(Pass::Blocking);

        collision::run(store, events, collisions, &blocked, tuning.simd, tuning.threads);
        done(Pass::Collision);

        scripts::run_reactions(store, events, scripts, viewers, &arrivals);
        termination::run(store, events, scripts, viewers);
        scripts::commit_pending_spawns(store, events, scripts);
        layout::run(store);
        trails::run(store);
        done(Pass::Termination);
        blocked.has_changed_characters
    }

    /// Whether the next tick has anything to move, animate or remove, or may have a handler to call.
    fn is_active(&mut self) -> bool {
        self.store.is_active() || self.scripts.is_active()
    }

    /// Whether ticks change nothing but the tick count and objects' ages, until the next command.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// The same as `ticks` calls of [`World::tick`]. Once the world is idle, the rest take no time.
    pub fn skip(&mut self, ticks: u64) {
        let end = self.store.tick() + ticks;
        while self.store.tick() < end && !self.is_idle {
            self.tick();
        }
        self.store.advance_time(end - self.store.tick());
    }

    /// The level of the newest feature that a scene, a command or a script has used since the world was created or
    /// replaced. A release below that level can neither read the world nor run it.
    pub fn feature_level(&self) -> FeatureLevel {
        self.store.feature_level()
    }

    /// Whether scripts use `world.time`, so that a server has to tell the world of the time that it loses.
    pub fn keeps_time(&self) -> bool {
        self.store.keeps_time()
    }

    /// The number of objects whose script has failed.
    pub fn script_error_count(&self) -> usize {
        self.store.objects().script_errors()
    }

    /// A number that rises whenever the picture may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Changes how the world is run from now on. Objects that are past a lower `max_objects` stay.
    pub fn retune(&mut self, tuning: Tuning) {
        self.store.set_max_objects(tuning.max_objects);
        self.scripts.set_rules(tuning.rules);
        self.tuning = tuning;
        if self.store.set_text_rules(tuning.rules.for_text()) {
            layout::run(&mut self.store);
            self.store.take_changed();
            self.revision += 1;
            self.is_idle = false;
        }
    }

    /// Makes the next event's number higher than `seq`. A reader of the numbers in between gets a `gap` event.
    pub fn skip_events_to(&mut self, seq: u64) {
        self.events.skip_to(seq, self.store.tick());
    }
}
