//! Makes a world from a scene or a checkpoint.

use std::collections::BTreeMap;

use spritecast_graphics::Reserve;
use spritecast_values::{Error, Name};

use super::{Checkpoint, StreamViewers, Tuning, World};
use crate::{
    model::{Command, EventData, FeatureLevel, LoadedScene, Script, convert_all},
    passes::{
        blocking::BlockingState,
        collision::CollisionState,
        display::DisplayIndex,
        input::{self, Viewers},
        layout,
        scripts::{self, Scripts},
    },
    store::{EventLog, Store, check_limit},
};

impl Default for World {
    fn default() -> Self {
        Self::empty(Tuning::default())
    }
}

impl World {
    pub(super) fn empty(tuning: Tuning) -> Self {
        Self {
            store: Store::new(tuning.max_objects),
            events: EventLog::default(),
            viewers: Viewers::default(),
            scripts: Scripts::new(tuning.rules),
            blocking: BlockingState::default(),
            collisions: CollisionState::default(),
            display: DisplayIndex::default(),
            initial: None,
            tuning,
            revision: 0,
            is_idle: false,
        }
    }

    /// The world that a scene describes, with the default [`Tuning`]. That refuses a scene with scripts.
    pub fn new(scene: LoadedScene) -> Result<Self, Error> {
        Self::with_tuning(scene, Tuning::default())
    }

    /// The world that a scene describes.
    pub fn with_tuning(scene: LoadedScene, tuning: Tuning) -> Result<Self, Error> {
        Self::within(scene, tuning, &|_| Ok(()))
    }

    /// The same, but `reserve` is asked for the bytes that compiling each script holds.
    pub fn within(scene: LoadedScene, tuning: Tuning, reserve: Reserve<'_>) -> Result<Self, Error> {
        tuning.check_script_budget(scene.script_budget)?;
        if !scene.maps.is_empty() {
            return Err(Error::invalid("this scene cannot have maps; turn them into objects with convert").at("maps"));
        }
        let mut world = Self::empty(tuning);
        world.load(scene, None, reserve).map(|()| world)
    }

    /// Fills an empty world. With `compiled`, which are the scene's scripts, it makes no VM.
    pub(super) fn load(
        &mut self,
        scene: LoadedScene,
        compiled: Option<BTreeMap<Name, Script>>,
        reserve: Reserve<'_>,
    ) -> Result<(), Error> {
        check_limit(scene.objects.len(), self.tuning.max_objects, "objects").map_err(|error| error.at("objects"))?;
        self.store.set_text_rules(self.tuning.rules.for_text());
        self.store.load_assets(scene.settings(), scene.sprites, scene.fonts)?;
        for (name, spec) in scene.sounds {
            let stored = spec.try_into().and_then(|sound| self.store.put_sound(name.clone(), sound));
            stored.map_err(|error| error.at(name).at("sounds"))?;
        }
        if let Some(scripts) = compiled {
            self.register_scripts(scripts);
        } else {
            let scripts =
                convert_all(scene.scripts, &mut |spec| self.tuning.scripts.compile(&spec.into_source()?, reserve));
            scripts.and_then(|scripts| self.install_scripts(scripts)).map_err(|error| error.at("scripts"))?;
        }
        self.store.load_objects(scene.screens, scene.objects, scene.resume.as_ref())?;
        if let Some(resume) = scene.resume {
            self.viewers.resume(resume.viewers);
            if !self.viewers.cameras.is_empty() {
                self.store.raise_feature_level(FeatureLevel::V2);
            }
            if let Some(resumed) = resume.scripts {
                self.scripts.resume(&mut self.store, &mut self.viewers, resumed, resume.script_errors);
            }
        }
        layout::run(&mut self.store);
        self.revision = u64::from(self.store.take_changed());
        Ok(())
    }

    /// The world that a checkpoint was made of, without its past events. It may hold more than `tuning.max_objects`.
    pub fn restore(checkpoint: Checkpoint, tuning: Tuning) -> Result<Self, Error> {
        let Checkpoint {
            mut scene,
            viewers,
            cameras,
            script_errors,
            serials,
            seq,
            last_overload_event,
            feature_level,
            clock,
            initial_scene,
        } = checkpoint;
        let initial = initial_scene.map(|stored| stored.restore(&scene));
        if let Some(resume) = &mut scene.resume {
            resume.script_errors = script_errors;
        }
        let mut world =
            Self::with_tuning(scene, Tuning { max_objects: usize::MAX, max_script_budget: u32::MAX, ..tuning })?;
        world.retune(tuning);
        world.initial = initial;
        world.store.raise_feature_level(feature_level);
        world.store.restore_clock(clock);
        world.viewers = viewers;
        world.viewers.cameras = cameras;
        if let Some(serials) = serials {
            world.store.restore_serials(&serials);
        }
        world.collisions = CollisionState::restore(last_overload_event);
        world.skip_events_to(seq);
        Ok(world)
    }

    /// Has the viewers of the world that this one was saved from leave it, so that its scripts do not wait for them.
    pub fn dismiss(&mut self, StreamViewers(viewers): StreamViewers) {
        let leaving = viewers.list();
        self.viewers.carry_over(viewers);
        for viewer in leaving {
            self.apply(Command::Leave(viewer.id)).expect("a viewer can always leave");
        }
    }

    /// Becomes `next`, but keeps its own viewers and events. This is [`Command::Replace`](crate::Command::Replace) for
    /// a caller that has built the new world on another thread.
    ///
    /// The viewers' keys and buttons are released, so that the world goes on as `next` would. Its scripts get a
    /// `joined` for each viewer that it does not bring along, and only those that it does have a camera.
    pub fn replace(&mut self, next: Self) {
        let (viewers, mut target) = self.input_parts();
        input::release_for_reset(viewers, &mut target, &next.viewers);
        let mut old = std::mem::replace(self, next);
        self.store.continue_serials_of(&old.store);
        old.events.detach_from(old.store.objects());
        // A restored world has had events of its own, whose numbers must not be used again.
        old.events.skip_to(self.events.seq(), self.store.tick());
        scripts::queue_joins(&mut self.scripts, self.viewers.carry_over(old.viewers));
        (self.events, self.revision) = (old.events, old.revision + 1);
        self.events.push(self.store.tick(), EventData::Reset);
    }
}
