//! How a running script writes and spawns objects. Its writes get the same validation as those of requests.

use spritecast_graphics::{Look, Pose};
use spritecast_values::{Coord, Error, ErrorKind, Name};

use super::{HandlerCall, ObjectRef, ScriptHost, host::Phase, spawn::PendingSpawn, tiles::check_unpacked};
use crate::{
    model::{Field, FieldRole, Patch, Reason, Record, Rules, memory::name_bytes},
    store::{DataWrite, Objects, missing_object},
};

/// The fields that have a fast setter: [`ScriptHost::set_number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberField {
    X,
    Y,
    Vx,
    Vy,
    Ax,
    Ay,
    Spin,
    Z,
}

impl NumberField {
    fn includes(field: &Field) -> bool {
        use Field::{Ax, Ay, Spin, Vx, Vy, X, Y, Z};
        matches!(field, X(_) | Y(_) | Vx(_) | Vy(_) | Ax(_) | Ay(_) | Spin(_) | Z(_))
    }

    fn with(self, value: Coord) -> Field {
        match self {
            Self::X => Field::X(value),
            Self::Y => Field::Y(value),
            Self::Vx => Field::Vx(value),
            Self::Vy => Field::Vy(value),
            Self::Ax => Field::Ax(value),
            Self::Ay => Field::Ay(value),
            Self::Spin => Field::Spin(value),
            Self::Z => Field::Z(value),
        }
    }
}

/// What a write or a spawn may have cost, for a runtime that meters its scripts. No cache affects these numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteCost {
    /// The pixels of a bitmap that had to be drawn.
    pub pixels: usize,
    /// The bytes of a text that had to be laid out.
    pub text_bytes: usize,
    /// The points of dashes and of a `path` that had to be made.
    pub points: usize,
    /// The children that had to be moved along.
    pub children: usize,
}

impl WriteCost {
    /// The cost of drawing an object's look.
    fn of_drawing(record: &Record) -> Self {
        let pixels = record.bitmap.as_ref().map_or(0, |bitmap| bitmap.size[0] as usize * bitmap.size[1] as usize);
        let points = record.bitmap.as_ref().map_or(0, |bitmap| bitmap.generated_points());
        match &record.look {
            None => Self { points, ..Self::default() },
            // The bitmap is the sprite's own image.
            Some(Look::Sprite(_)) if *record.pose == Pose::default() => Self::default(),
            Some(Look::Sprite(_) | Look::Shape(_)) => Self { pixels, points, ..Self::default() },
            Some(Look::Tiles(_)) => {
                Self { pixels: record.bitmap.as_ref().map_or(0, |map| map.weight() as usize / 4), ..Self::default() }
            }
            Some(Look::Text(text)) => Self { pixels, text_bytes: text.work(), ..Self::default() },
        }
    }
}

impl ScriptHost<'_> {
    /// Validates and writes one field. `data` is replaced, not merged. A write to a removed object has no effect.
    pub fn write(&mut self, object: ObjectRef, field: Field) -> Result<WriteCost, Error> {
        let draft = match object {
            ObjectRef::Stored(slot) => self.store.draft(slot),
            ObjectRef::Pending(index) => self.state.pending.get(index)?.clone(),
        };
        if let Field::Parent(Some(parent)) = &field {
            self.check_parent(object, parent)?;
        }
        check_unpacked(&field)?;
        let starts_motion = matches!(field, Field::Motion(Some(_)));
        let moves_children = matches!(field, Field::X(_) | Field::Y(_) | Field::Parent(_) | Field::Screen(_));
        let redraws = field.role() == FieldRole::Bitmap && !field.is_in(&draft);
        let was_terminating = draft.record.terminate;
        // The runtime may merge the writes of numbers, so they are no calls that a replay could count.
        let bytes_before = (!NumberField::includes(&field)).then(|| draft.record.heap_bytes() as usize);

        let mut draft = self.store.edit(draft, vec![field], DataWrite::Replace)?;
        if let Some(before) = bytes_before {
            self.store.admit_script_growth(draft.record.heap_bytes() as usize, before)?;
        }
        if draft.record.terminate && !was_terminating {
            draft.set_termination_reason(Reason::Script);
        }
        let mut cost = if redraws { WriteCost::of_drawing(&draft.record) } else { WriteCost::default() };
        if let ObjectRef::Pending(index) = object {
            *self.state.pending.get_mut(index)? = draft;
        } else if let Some(slot) = self.live_slot(object) {
            if starts_motion && matches!(self.phase, Phase::BeforeUpdate) {
                // The update pass of this same tick will read the clock, and must find it one tick on.
                draft.set_clock(1, self.store.tick());
            }
            self.store.commit_draft(slot, draft)?;
            cost.children = if moves_children { self.store.objects().children(slot).count() } else { 0 };
        }
        Ok(cost)
    }

    /// A faster [`Self::write`] for a number that is known to be in range, and not -0. It reports no error.
    #[inline]
    pub fn set_number(&mut self, object: ObjectRef, field: NumberField, value: Coord) {
        let Some(slot) = self.live_slot(object) else {
            let _ = self.write(object, field.with(value));
            return;
        };
        let record = self.store.objects().record(slot);
        match field {
            NumberField::X => self.store.set_coordinate(slot, 0, value),
            NumberField::Y => self.store.set_coordinate(slot, 1, value),
            NumberField::Vx => self.store.set_velocity(slot, [value, record.vy]),
            NumberField::Vy => self.store.set_velocity(slot, [record.vx, value]),
            NumberField::Ax => self.store.set_acceleration(slot, [value, record.extra.ay]),
            NumberField::Ay => self.store.set_acceleration(slot, [record.extra.ax, value]),
            NumberField::Spin => self.store.set_spin(slot, value),
            NumberField::Z => self.store.set_z(slot, value),
        }
    }

    /// [`Self::set_number`] for `vx` and `vy` together.
    #[inline]
    pub fn set_velocity(&mut self, object: ObjectRef, [vx, vy]: [Coord; 2]) {
        if let Some(slot) = self.live_slot(object) {
            self.store.set_velocity(slot, [vx, vy]);
        } else {
            self.set_number(object, NumberField::Vx, vx);
            self.set_number(object, NumberField::Vy, vy);
        }
    }

    /// Replaces the number under an existing top-level key of an object's `data`. The caller vouches that the number
    /// is finite, and that the data stays within its size limit.
    #[inline]
    pub fn set_data_number(&mut self, object: ObjectRef, key: &str, number: f64) {
        match object {
            ObjectRef::Stored(slot) => self.store.set_data_number(slot, key, number),
            ObjectRef::Pending(index) => {
                if let Ok(draft) = self.state.pending.get_mut(index) {
                    draft.set_data_number(key, number);
                }
            }
        }
    }

    /// Validates a new object, and queues it to join the world. Returns its index for [`ObjectRef::Pending`].
    /// If it cannot join after all, that is reported as a failure of `call` at `line` of `script`.
    pub fn queue_spawn(
        &mut self,
        Patch { id, fields }: Patch,
        call: HandlerCall,
        script: &Name,
        line: u32,
    ) -> Result<(usize, WriteCost), Error> {
        let (caller, index) = (self.caller(call, script), self.state.pending.len());
        let pending = if self.rules() == Rules::FIRST { index } else { self.state.pending.ids().len() };
        self.store.check_capacity(pending + 1)?;
        if let Some(id) = id.as_ref().filter(|id| self.is_id_taken(id)) {
            return Err(Error::invalid(format!("the id {id:?} is taken; choose another, or leave it out")).at("id"));
        }
        fields.iter().try_for_each(check_unpacked)?;
        // An id is only generated for a valid object, so the caller's stands in until then.
        let mut draft = self.store.draft_new(caller.id.clone(), fields)?;
        if let Some(parent) = &draft.record.extra.parent {
            self.check_parent(ObjectRef::Pending(index), parent)?;
        }
        let bytes = size_of::<PendingSpawn>() + Objects::SLOT_BYTES + draft.record.heap_bytes() as usize;
        self.store.admit_script_growth(bytes + id.as_ref().map_or(0, name_bytes), 0)?;
        draft.set_id(id.unwrap_or_else(|| self.store.generate_id(self.state.pending.ids())));
        let cost = WriteCost::of_drawing(&draft.record);
        self.state.pending.push(PendingSpawn { draft, caller, line });
        Ok((index, cost))
    }

    /// The id of an object that is about to be removed is free, so that a script can replace the object.
    fn is_id_taken(&self, id: &str) -> bool {
        let stays = |slot| match self.phase {
            Phase::Removal(_) => !self.is_being_removed(slot),
            Phase::BeforeUpdate | Phase::AfterCollision => !self.store.objects().record(slot).terminate,
        };
        self.find(id).is_some_and(stays) || self.state.pending.ids().contains(id)
    }

    /// Checks what only scripts can get wrong about a parent. The store checks the rest.
    fn check_parent(&self, object: ObjectRef, parent: &Name) -> Result<(), Error> {
        let stored = self.find(parent);
        let error = match object {
            ObjectRef::Pending(_) if stored.is_none() && !self.state.pending.ids().contains(parent) => {
                missing_object(ErrorKind::Invalid, parent)
            }
            ObjectRef::Stored(slot)
                if self.is_being_removed(slot) || stored.is_some_and(|parent| self.is_being_removed(parent)) =>
            {
                Error::invalid("an object that is leaving can neither get a parent nor become one; choose another")
            }
            _ => return Ok(()),
        };
        Err(error.at("parent"))
    }
}
