//! Fills a new store from the parts of a scene.

use std::collections::BTreeMap;

use foldhash::HashMap;
use spritecast_graphics::{Font, Sprite};
use spritecast_values::{Coord, Error, ErrorKind, Name};

use super::transaction::OpError;
use crate::{
    model::{Age, FeatureLevel, Field, Patch, Resume, ResumedObject, Screen, Settings, limits},
    store::{Contact, Contacts, EventLog, Slot, Store, check_limit},
};

impl Store {
    /// The first step of loading a scene: its settings, sprites and fonts.
    pub fn load_assets(
        &mut self,
        settings: Settings,
        sprites: BTreeMap<Name, Sprite>,
        fonts: BTreeMap<Name, Font>,
    ) -> Result<(), Error> {
        check_limit(sprites.len().max(fonts.len()), limits::ASSETS, "sprites or fonts")?;
        for (name, sprite) in sprites {
            self.raise_feature_level(FeatureLevel::of_sprite(&sprite));
            self.assets.set_sprite(&name, Some(sprite));
        }
        self.assets.set_all_fonts(fonts);
        self.assets.check_background(&settings.background)?;
        self.set_settings(settings);
        Ok(())
    }

    /// The last step of loading a scene, after its scripts: its screens, objects and resume state.
    pub fn load_objects(
        &mut self,
        mut screens: Vec<(Name, Screen)>,
        objects: Vec<Patch>,
        resume: Option<&Resume>,
    ) -> Result<(), Error> {
        if let Some(resume) = resume {
            let ranks: HashMap<_, _> = resume.screens.iter().zip(0..).collect();
            screens.sort_by_key(|(name, _)| ranks.get(name).copied().unwrap_or(usize::MAX));
        }
        for (name, screen) in screens {
            self.put_screen(name, screen).map_err(|error| error.at("screens"))?;
        }
        let Some(resume) = resume else { return self.spawn_all(objects) };
        (self.time.tick, self.last_id) = (resume.tick.0, resume.last_id.0);
        if let Some(clock) = resume.clock {
            self.restore_clock(clock);
            self.keep_time();
        }
        let placements = placements_along_motions(&objects);
        self.spawn_all(objects)?;
        self.resume_objects(resume, placements).map_err(|error| error.at("resume"))
    }

    fn spawn_all(&mut self, objects: Vec<Patch>) -> Result<(), Error> {
        self.objects.reserve(objects.len());
        let transaction = self.stage_spawns(objects).map_err(|OpError { index, error }| match error.kind() {
            ErrorKind::Conflict => Error::invalid("an earlier object has this id; give each its own")
                .at(format_args!("objects[{index}].id")),
            _ => error.at(format_args!("objects[{index}]")),
        })?;
        // A scene's own objects make no `spawned` events.
        self.commit(transaction, &mut EventLog::default());
        Ok(())
    }

    /// Entries for objects that the scene no longer has are skipped, so that an exported scene can be edited.
    fn resume_objects(&mut self, resume: &Resume, mut placements: HashMap<Slot, Vec<Field>>) -> Result<(), Error> {
        let mut slots = Vec::with_capacity(resume.objects.len());
        for ResumedObject(id, age, [x, y, z], progress) in &resume.objects {
            let slot = self.objects.find(id);
            slots.push(slot);
            let Some(slot) = slot else { continue };
            let mut object = self.objects.get(slot);
            for field in placements.remove(&slot).unwrap_or_default() {
                field.assign(&mut object);
            }
            (object.previous, object.record.previous_z) = ([x.0, y.0], z.0);
            object.record.age = Age::new(age.0 as i64, self.time.tick, false);
            if let Some(progress) = progress {
                object.record.set_clock(progress.clock.0 as i64, self.time.tick);
                if object.record.slides() {
                    object.record.extra.surfaces = progress.surfaces;
                }
                object.record.set_animation_progress(progress.animation.bounded());
                object.record.extra.tween_progress =
                    progress.tween.clone().valid_for(object.record.extra.tween.as_ref());
                let has_trail = object.record.extra.trail.is_some();
                object.record.extra.trail_points =
                    progress.trail.clone().filter(|points| has_trail && points.is_valid_at(age.0 as i64));
            }
            self.attach_bitmap(&mut object)?;
            self.objects.replace(slot, object);
            self.derive(slot);
        }
        let slot_of = |index: u32| slots.get(index as usize).copied().flatten();
        let pairs = resume.contacts.iter().filter_map(|&[a, b]| slot_of(a).zip(slot_of(b)));
        self.contacts = Contacts::from_pairs(pairs.filter(|(a, b)| a != b).map(|(a, b)| Contact::new(a, b)).collect());
        Ok(())
    }
}

/// A spawn puts an object with a motion at the motion's start. These fields put it back where the scene has it.
fn placements_along_motions(objects: &[Patch]) -> HashMap<Slot, Vec<Field>> {
    let has_motion = |patch: &Patch| patch.fields.iter().any(|field| matches!(field, Field::Motion(Some(_))));
    let placement = |patch: &Patch| {
        let given = patch.fields.iter().filter(|field| matches!(field, Field::X(_) | Field::Y(_) | Field::Angle(_)));
        std::iter::once(Field::Angle(Coord(0.0))).chain(given.cloned()).collect()
    };
    (0..).zip(objects).filter(|(_, patch)| has_motion(patch)).map(|(slot, patch)| (slot, placement(patch))).collect()
}
