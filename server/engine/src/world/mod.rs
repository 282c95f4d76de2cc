//! A world: its state, the commands that change it, and its tick.

mod assets;
mod derive;
mod edit;
mod load;
mod query;
mod screens;
mod termination;
mod transaction;

pub use self::query::{ObjectPage, ObjectQuery};
pub(crate) use self::{
    assets::{Assets, LOOK_FIELDS, check_room, unknown},
    screens::Screens,
    transaction::missing_object,
};
use crate::{
    Command, Error, Outcome,
    collision::Collisions,
    display::Scenery,
    event::EventLog,
    input::Viewers,
    limits,
    script::Scripts,
    spec::{Settings, SettingsPatch},
    store::{Flags, Objects},
};

/// How a server runs a world. None of it changes what a tick does.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most objects that the world may hold.
    pub max_objects: usize,
    /// How many threads a large world may use in a tick.
    pub threads: usize,
    /// The instruction set to use.
    pub simd: fearless_simd::Level,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { max_objects: limits::OBJECTS, threads: 1, simd: fearless_simd::Level::new() }
    }
}

/// One part of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Scripts, velocities, motions, tweens, edges and lifetimes.
    Update,
    /// Objects wait for, stop at and bounce off each other.
    Blocking,
    /// Contacts begin and end.
    Collision,
    /// Marked objects leave.
    Termination,
}

/// A world of objects that changes only by commands and ticks.
#[derive(Default)]
pub struct World {
    pub(crate) settings: Settings,
    pub(crate) tick: u64,
    /// The number in the last id that was assigned.
    pub(crate) last_id: u64,
    pub(crate) assets: Assets,
    pub(crate) screens: Screens,
    pub(crate) objects: Objects,
    pub(crate) collisions: Collisions,
    pub(crate) events: EventLog,
    pub(crate) viewers: Viewers,
    pub(crate) scripts: Scripts,
    pub(crate) scenery: Scenery,
    pub(crate) tuning: Tuning,
    revision: u64,
    still: bool,
}

impl World {
    /// Runs one tick, whether or not the world is paused.
    pub fn tick(&mut self) {
        self.tick_observed(|_| {});
    }

    /// Runs one tick, and calls `done` after each pass, so that the caller can time it. A still world runs none.
    pub fn tick_observed(&mut self, mut done: impl FnMut(Pass)) {
        self.tick += 1;
        if self.still {
            return;
        }
        let stirred = self.stirs();
        let moves = self.update();
        done(Pass::Update);
        let blocked = self.block(moves);
        done(Pass::Blocking);
        self.collide(&blocked);
        done(Pass::Collision);
        self.run_reactions();
        self.terminate();
        self.end_turn();
        done(Pass::Termination);
        self.revision += 1;
        self.still = !stirred && !self.stirs() && !self.collisions.overloaded();
    }

    /// Whether ticks change nothing but counters, until the next command.
    pub fn is_still(&self) -> bool {
        self.still
    }

    /// The same as `ticks` calls of [`World::tick`], and free once the world is still.
    pub fn skip(&mut self, ticks: u64) {
        let end = self.tick + ticks;
        while self.tick < end && !self.still {
            self.tick();
        }
        self.tick = end;
    }

    /// Applies a command whole, or refuses it and changes nothing.
    pub fn apply(&mut self, command: Command) -> Result<Outcome, Error> {
        let done = |()| Outcome::Done;
        let stored = |created| Outcome::Stored { created };
        let seq = self.events.seq();
        let outcome = match command {
            Command::Object(op) => self.apply_one(op),
            Command::Objects(ops) => self.apply_all(ops).map(Outcome::Ids),
            Command::Clear(tag) => Ok(Outcome::Terminated(self.clear(tag.as_ref()))),
            Command::Configure(patch) => self.configure(patch).map(done),
            Command::Replace(scene) => Self::with_tuning(*scene, self.tuning).map(|next| self.replace(next)).map(done),
            Command::PutSprite(name, sprite) => self.put_sprite(name, sprite).map(stored),
            Command::DeleteSprite(name) => self.delete_sprite(&name).map(done),
            Command::Draw(name, stamps) => self.draw(name, stamps).map(done),
            Command::PutFont(name, font) => self.put_font(name, font).map(stored),
            Command::DeleteFont(name) => self.delete_font(&name).map(done),
            Command::PutScript(name, script) => self.put_script(name, script).map(stored),
            Command::DeleteScript(name) => self.delete_script(&name).map(done),
            Command::PutScreen(name, screen) => self.put_screen(name, screen).map(stored),
            Command::PatchScreen(name, patch) => self.patch_screen(name, patch).map(done),
            Command::DeleteScreen(name) => self.delete_screen(&name).map(done),
            Command::Join(viewer) => self.join(&viewer).map(done),
            Command::Leave(viewer) => {
                self.leave(&viewer);
                Ok(Outcome::Done)
            }
            Command::Input(viewer, input) => self.input(&viewer, input).map(done),
        }?;
        self.queue_inputs(seq);
        self.end_turn();
        self.close_gaps();
        Ok(outcome)
    }

    /// Changes how it is run from now on. It keeps the objects that are past a lower limit.
    pub fn retune(&mut self, tuning: Tuning) {
        self.tuning = tuning;
    }

    /// Rises whenever the picture may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Notes that something outside a tick has changed the world.
    pub(crate) fn stir(&mut self) {
        self.revision += 1;
        self.still = false;
    }

    /// Whether the next tick has anything to move or to remove.
    fn stirs(&mut self) -> bool {
        self.objects.update_roster();
        self.objects.roster.any.intersects(Flags::ACTIVE | Flags::DOOMED)
            || self.background_is_animated()
            || self.scripts.stirs()
    }

    fn configure(&mut self, patch: SettingsPatch) -> Result<(), Error> {
        let settings = patch.applied_to(self.settings.clone());
        self.assets.check_background(&settings.background)?;
        if (settings.width, settings.height) != (self.settings.width, self.settings.height) {
            self.scripts.resize([settings.width.get(), settings.height.get()])?;
        }
        let old_rate = std::mem::replace(&mut self.settings, settings).tick_rate;
        if old_rate != self.settings.tick_rate {
            self.retime(old_rate.get());
        }
        self.stir();
        Ok(())
    }

    /// Seconds in a tick.
    pub(crate) fn dt(&self) -> f64 {
        1.0 / f64::from(self.settings.tick_rate.get())
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.settings.width.get(), self.settings.height.get()]
    }
}
