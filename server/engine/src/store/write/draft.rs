//! The validation of an object's fields, and the side effects of writing them. Every general write goes through it.

use std::{ops::Deref, sync::Arc};

use spritecast_graphics::Bitmap;
use spritecast_values::{Coord, Error, ErrorKind, Name};

use super::animation::Playing;
use crate::{
    model::{Age, AnimationProgress, Collide, FeatureLevel, Field, Object, Reason, Record, ScriptStatus},
    store::{Flags, Slot, Store, check_limit},
};

/// A copy of an object outside the store. Its fields are valid, and its bitmap matches them.
///
/// Only `parent` remains to be checked. That happens when the draft is stored, as it depends on other objects.
#[derive(Clone)]
pub(crate) struct Draft(pub(super) Object);

/// What a write of `data` does with the data that the object has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DataWrite {
    Replace,
    /// The new value is a JSON Merge Patch.
    Merge,
}

impl Deref for Draft {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Draft {
    /// Names a draft that [`Store::draft_new`] made under a provisional id.
    pub fn set_id(&mut self, id: Name) {
        self.0.record.id = id;
    }

    pub fn set_termination_reason(&mut self, reason: Reason) {
        self.0.record.reason = reason;
    }

    /// Sets the object's clock, as of the world's `tick`. An animation that has a start of its own plays on.
    pub fn set_clock(&mut self, clock: i64, tick: u64) {
        let record = &mut self.0.record;
        if record.extra.animation_progress.start != 0 {
            record.extra.animation_progress.start += clock - record.clock(tick);
        }
        record.set_clock(clock, tick);
    }

    /// See [`Store::set_data_number`].
    pub fn set_data_number(&mut self, key: &str, number: f64) {
        self.0.record.extra.data.set_number(key, number);
    }
}

impl Store {
    /// A draft of a stored object as it is.
    pub fn draft(&self, slot: Slot) -> Draft {
        Draft(self.objects.get(slot))
    }

    /// A draft of a stored object with these fields, and all others back at their defaults. It keeps its age and previous
    /// position, and an animation that it is given again plays on.
    pub(super) fn draft_reset(&mut self, slot: Slot, fields: Vec<Field>) -> Result<Draft, Error> {
        let old = self.objects.record(slot);
        let (mut object, playing) = (Object::new(old.id.clone(), old.age), self.playing(old));
        (object.previous, object.record.previous_z) = (self.objects.columns.previous(slot), old.previous_z);
        self.write_fields(&mut object, fields, DataWrite::Replace, playing)?;
        Ok(Draft(object))
    }

    /// A draft of a new object with these fields.
    pub fn draft_new(&mut self, id: Name, fields: Vec<Field>) -> Result<Draft, Error> {
        let mut object = Object::new(id, Age::new(0, self.time.tick, false));
        self.write_fields(&mut object, fields, DataWrite::Replace, None)?;
        (object.previous, object.record.previous_z) = ([object.x.0, object.y.0], object.record.z.0);
        Ok(Draft(object))
    }

    /// Writes fields to a draft, or fails if one is invalid. No object in the store changes.
    pub fn edit(&mut self, mut draft: Draft, fields: Vec<Field>, data_write: DataWrite) -> Result<Draft, Error> {
        let playing = self.playing(&draft.record);
        self.write_fields(&mut draft.0, fields, data_write, playing)?;
        Ok(draft)
    }

    /// Fails unless the world may hold `additional` more objects.
    pub fn check_capacity(&self, additional: usize) -> Result<(), Error> {
        check_limit(self.objects.count() + additional, self.max_objects, "objects")
    }

    /// Generates an id that no object has, that is not `reserved`, and that has not been generated before.
    pub fn generate_id(&mut self, reserved: &foldhash::HashSet<Name>) -> Name {
        loop {
            self.last_id += 1;
            let id = format!("_{}", self.last_id);
            if self.objects.find(&id).is_none() && !reserved.contains(id.as_str()) {
                return Name::trusted(&id);
            }
        }
    }

    /// Where these fields put a stored object, if [`Self::write_fields`] would do nothing else, so that it needs no draft.
    pub(super) fn plain_move(&self, slot: Slot, fields: &[Field]) -> Option<[f64; 2]> {
        let mut position = self.objects.columns.position(slot);
        for field in fields {
            let (axis, Coord(value)) = match *field {
                Field::X(x) => (0, x),
                Field::Y(y) => (1, y),
                _ => return None,
            };
            // As in `Field::assign`, a zero keeps its sign.
            if position[axis] != value {
                position[axis] = value;
            }
        }
        let record = self.objects.record(slot);
        // A write gets the look's bitmap afresh, and checks it against the limits. That can matter for a look that ticks or
        // groups have changed, and for a text that was laid out under other rules.
        let has_checked_look = record.pose.angle.0 == 0.0
            && record.text().is_none()
            && !self.assets.is_animated(record)
            && !self.objects.columns.flags(slot).contains(Flags::IN_GROUP);
        let extra = &*record.extra;
        let has_state_to_follow = record.slides()
            || extra.tween.is_some()
            || extra.trail.is_some()
            || extra.animation_progress != AnimationProgress::default();
        (has_checked_look && !has_state_to_follow).then_some(position)
    }

    /// `playing` is what the object was playing before the write. Whatever this does on a move, [`Self::plain_move`] has to know.
    fn write_fields(
        &mut self,
        object: &mut Object,
        fields: Vec<Field>,
        data_write: DataWrite,
        playing: Option<Playing>,
    ) -> Result<(), Error> {
        if object.record.remaining_tween_steps().iter().any(|step| fields.iter().any(|field| field.cancels(step))) {
            object.record.clear_tween();
        }
        self.raise_feature_level(FeatureLevel::of_write(&fields));
        if fields.iter().any(|field| matches!(field, Field::Animation(Some(_)))) {
            Field::Frame(None).assign(object);
        }
        let mut starts_motion = false;
        for mut field in fields {
            field.inherit_cells(&object.record);
            let ends_trail = matches!(field, Field::Trail(None) | Field::Parent(_))
                && !field.is_in(object)
                && object.record.extra.trail_points.is_some();
            match &mut field {
                Field::Tiles(Some(tiles)) => Arc::make_mut(tiles).settle().map_err(|error| error.at("tiles"))?,
                Field::Data(patch) if data_write == DataWrite::Merge => {
                    *patch = object.record.extra.data.merged(patch).map_err(|error| error.at("data"))?.normalised();
                }
                Field::Data(data) => *data = std::mem::take(data).normalised(),
                Field::Screen(name) => {
                    self.screens.find(name, ErrorKind::Invalid).map_err(|error| error.at("screen"))?;
                }
                Field::Script(script) if *script != object.record.extra.script => {
                    if let Some(name) = script {
                        self.assets.script(name, ErrorKind::Invalid).map_err(|error| error.at("script"))?;
                    }
                    object.record.extra.script_status = ScriptStatus::default();
                }
                // The object may be gone again before it is derived, and its events have to be hidden even so.
                Field::Viewers(Some(_)) => self.objects.privacy.epoch += 1,
                // A character that is put elsewhere no longer rests against what it did.
                Field::Y(y) if *y != object.y => object.record.clear_surfaces(),
                Field::Motion(motion) => starts_motion = motion.is_some(),
                _ if ends_trail => {
                    object.record.extra.trail_points = None;
                }
                _ => {}
            }
            field.assign(object);
        }
        if !object.record.slides() || object.record.solidity() == Collide::None {
            object.record.clear_surfaces();
        }
        if starts_motion {
            self.start_motion(object);
        }
        self.continue_animation(playing, &mut object.record);
        self.attach_bitmap(object)
    }

    /// Restarts an object's clock, and puts the object at the start of its motion.
    fn start_motion(&self, object: &mut Object) {
        object.record.set_clock(0, self.time.tick);
        let Some(motion) = &object.record.extra.motion else { return };
        let (position, angle) = motion.start([object.x.0, object.y.0]);
        [object.x, object.y] = position.map(Coord);
        if let Some(angle) = angle.filter(|&angle| angle != object.record.pose.angle.0) {
            object.record.pose.angle = Coord(angle);
        }
    }

    /// The bitmap for a write, which raises the world's feature level if an earlier release would refuse its size.
    pub(super) fn checked_bitmap(&mut self, record: &Record, seconds: f64) -> Result<Option<Arc<Bitmap>>, Error> {
        let bitmap = self.assets.bitmap(record, seconds)?;
        self.raise_feature_level(FeatureLevel::of_size(bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.size)));
        Ok(bitmap)
    }

    /// Gives an object the bitmap of its look, and checks that the look can also be drawn at its tween's largest size.
    pub(super) fn attach_bitmap(&mut self, object: &mut Object) -> Result<(), Error> {
        let seconds = object.record.animation_seconds(self.time);
        object.record.bitmap = self.checked_bitmap(&object.record, seconds)?;
        if object.record.extra.tween.is_some()
            && let Some(largest) = object.record.at_largest_tween_size().map_err(|error| error.at("tween.to"))?
        {
            self.checked_bitmap(&largest, seconds).map_err(|error| error.at("tween.to"))?;
        }
        Ok(())
    }
}
