//! Making a world from a scene.

use super::{Tuning, World, assets::check_room};
use crate::{
    Checkpoint, Error, ErrorKind, Happening, Script,
    collision::Contact,
    event::EventLog,
    limits,
    object::Age,
    snapshot::{Resume, ResumedObject},
    spec::{Coord, Field, LoadedScene, Op, OpKind, Patch, convert_all},
    store::Slot,
};

impl World {
    /// The world that a scene describes.
    pub fn new(scene: LoadedScene) -> Result<Self, Error> {
        Self::with_tuning(scene, Tuning::default())
    }

    /// The world that a scene describes, to be run in a given way.
    pub fn with_tuning(mut scene: LoadedScene, tuning: Tuning) -> Result<Self, Error> {
        check_room(scene.objects.len(), tuning.max_objects, "objects").map_err(|error| error.at("objects"))?;
        check_room(scene.sprites.len().max(scene.fonts.len()), limits::ASSETS, "sprites or fonts")?;
        let mut world = Self { settings: scene.settings(), tuning, ..Self::default() };
        for (name, sprite) in scene.sprites {
            world.assets.set_sprite(&name, Some(sprite));
        }
        world.assets.fonts = scene.fonts;
        world.assets.bitmaps.set_fonts(&world.assets.fonts);
        world.assets.check_background(&world.settings.background)?;
        let scripts = convert_all(scene.scripts, Script::from_spec);
        scripts.and_then(|all| world.scripts.install(all, world.size())).map_err(|error| error.at("scripts"))?;
        if let Some(resume) = &scene.resume {
            let ranks: foldhash::HashMap<_, _> = resume.screens.iter().zip(0..).collect();
            scene.screens.sort_by_key(|(name, _)| ranks.get(name).copied().unwrap_or(usize::MAX));
        }
        for (name, screen) in scene.screens {
            world.screens.put(name, screen).map_err(|error| error.at("screens"))?;
        }
        if let Some(resume) = &scene.resume {
            (world.tick, world.last_id) = (resume.tick.0, resume.last_id.0);
        }
        let under_way = if scene.resume.is_some() { places_under_way(&scene.objects) } else { Vec::new() };
        world.populate(scene.objects)?;
        if let Some(resume) = scene.resume {
            world.resume(resume, under_way).map_err(|error| error.at("resume"))?;
        }
        world.events = EventLog::default();
        Ok(world)
    }

    /// The world as it was when [`crate::Snapshot::into_checkpoint`] was called, without its past events.
    pub fn restore(checkpoint: Checkpoint, tuning: Tuning) -> Result<Self, Error> {
        let mut world = Self::with_tuning(checkpoint.scene, Tuning { max_objects: usize::MAX, ..tuning })?;
        (world.viewers, world.tuning) = (checkpoint.viewers, tuning);
        world.collisions.reported_overload = checkpoint.reported_overload;
        world.skip_events_to(checkpoint.seq);
        Ok(world)
    }

    /// Becomes `next`, and keeps its own viewers and events: [`crate::Command::Replace`] with the slow part done.
    pub fn replace(&mut self, next: Self) {
        let mut old = std::mem::replace(self, next);
        old.events.renumber(&old.objects, |_| None);
        old.viewers.let_go_of_objects();
        self.viewers.add_absent(old.viewers);
        (self.events, self.revision) = (old.events, old.revision + 1);
        self.events.push(self.tick, Happening::Reset);
    }

    fn populate(&mut self, objects: Vec<Patch>) -> Result<(), Error> {
        self.objects.reserve(objects.len());
        let ops = objects.into_iter().map(|patch| Op { kind: OpKind::Spawn, patch }).collect();
        let placed = self.transact(ops, |error, index| match error.kind() {
            ErrorKind::Conflict => Error::invalid("an earlier object has this id; give each its own")
                .at(format_args!("objects[{index}].id")),
            _ => error.at(format_args!("objects[{index}]")),
        });
        placed.map(drop)
    }

    /// Entries for objects that the scene no longer has are passed over, so that an exported scene can be edited.
    fn resume(&mut self, resume: Resume, under_way: Vec<(Slot, Vec<Field>)>) -> Result<(), Error> {
        let mut under_way: foldhash::HashMap<_, _> = under_way.into_iter().collect();
        let mut slots = Vec::with_capacity(resume.objects.len());
        for ResumedObject(id, age, [x, y, z], progress) in resume.objects {
            slots.push(self.objects.find(&id));
            let Some(&Some(slot)) = slots.last() else { continue };
            let mut object = self.objects.get(slot);
            under_way.remove(&slot).into_iter().flatten().for_each(|field| field.write(&mut object));
            (object.previous, object.record.previous_z) = ([x.0, y.0], z.0);
            object.record.age = Age::new(age.0 as i64, self.tick, false);
            if let Some(progress) = progress {
                object.record.set_clock(progress.clock.0 as i64, self.tick);
                object.record.extra.tween_run = progress.tween.fitted_to(object.record.extra.tween.as_ref());
            }
            self.dress(&mut object)?;
            self.objects.set(slot, object);
            self.derive(slot);
        }
        resume.scripts.into_iter().for_each(|scripts| self.resume_scripts(scripts));
        let slot_of = |index: u32| slots.get(index as usize).copied().flatten();
        let pairs = resume.contacts.into_iter().filter_map(|[a, b]| slot_of(a).zip(slot_of(b)));
        self.collisions.contacts.restore(pairs.filter(|(a, b)| a != b).map(|(a, b)| Contact::new(a, b)).collect());
        Ok(())
    }
}

/// Spawning puts an object with a motion at its start. These fields put it back where the scene has it.
fn places_under_way(objects: &[Patch]) -> Vec<(Slot, Vec<Field>)> {
    let has_motion = |patch: &Patch| patch.fields.iter().any(|field| matches!(field, Field::Motion(Some(_))));
    let place = |patch: &Patch| {
        let given = patch.fields.iter().filter(|field| matches!(field, Field::X(_) | Field::Y(_) | Field::Angle(_)));
        std::iter::once(Field::Angle(Coord(0.0))).chain(given.cloned()).collect()
    };
    objects.iter().zip(0..).filter(|(patch, _)| has_motion(patch)).map(|(patch, slot)| (slot, place(patch))).collect()
}
