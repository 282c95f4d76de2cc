//! Objects that scripts spawn. They are checked at once, and join when the tick or the command ends.

use mlua::Value;
use spritecast_protocol::WorldRect;

use super::{
    Failure,
    access::{Who, look_work, parse_fields},
    api::Caller,
    host::Answer,
};
use crate::{
    Error, ErrorKind, Reason, World,
    object::{Age, Object},
    spec::{Name, Op, OpKind, Patch},
    units::snap,
    world::{check_room, missing_object},
};

const SPAWN_WORK: usize = 1_500;

pub(super) struct Unborn {
    object: Object,
    caller: Caller,
    line: u32,
}

/// The pixels that an object would cover if it had no parent.
pub(super) fn rect_of(object: &Object) -> WorldRect {
    let (offset, [width, height]) =
        object.record.bitmap.as_ref().map_or(([0; 2], [0; 2]), |bitmap| (bitmap.offset, bitmap.size));
    WorldRect::new(
        snap(object.x.0).saturating_add(offset[0]),
        snap(object.y.0).saturating_add(offset[1]),
        width,
        height,
    )
}

fn taken_back() -> Error {
    Error::invalid("this object was never spawned")
}

impl World {
    pub(super) fn unborn(&self, index: usize) -> Result<&Object, Error> {
        self.scripts.turn.unborn.get(index).and_then(|unborn| Some(&unborn.as_ref()?.object)).ok_or_else(taken_back)
    }

    pub(super) fn unborn_mut(&mut self, index: usize) -> Result<&mut Object, Error> {
        self.scripts
            .turn
            .unborn
            .get_mut(index)
            .and_then(|unborn| Some(&mut unborn.as_mut()?.object))
            .ok_or_else(taken_back)
    }

    /// Gives the number that the machine knows the new object by.
    pub(super) fn conceive(&mut self, fields: &Value, caller: Caller, line: u32) -> Answer<i32> {
        let (work, Patch { id, fields }) = parse_fields(fields)?;
        let index = self.scripts.turn.unborn.len();
        check_room(self.objects.count() + index + 1, self.tuning.max_objects, "objects")?;
        if let Some(id) = id.as_ref().filter(|id| self.is_taken(id)) {
            return Err(Error::invalid(format!("the id {id:?} is taken; choose another, or leave it out"))
                .at("id")
                .into());
        }
        let mut object = Object::new(id.clone().unwrap_or_else(|| caller.id.clone()), Age::new(0, self.tick, false));
        self.edit(&mut object, fields, false)?;
        if let Some(parent) = &object.record.extra.parent {
            self.check_parent(Who::Unborn(index), parent)?;
        }
        object.record.id = id.unwrap_or_else(|| self.free_id());
        (object.previous, object.record.previous_z) = ([object.x.0, object.y.0], object.record.z.0);
        let work = SPAWN_WORK + work + look_work(&object.record);
        self.scripts.turn.unborn_ids.insert(object.record.id.clone());
        self.scripts.turn.unborn.push(Some(Unborn { object, caller, line }));
        Ok((work, !(index as i32)))
    }

    /// The id of an object that is on its way out is free, so that it can be replaced.
    fn is_taken(&self, id: &str) -> bool {
        let is_last_pass = !self.scripts.turn.leaving.is_empty();
        let stays = |slot| if is_last_pass { !self.is_leaving(slot) } else { !self.objects.record(slot).terminate };
        self.objects.find(id).is_some_and(stays) || self.scripts.turn.unborn_ids.contains(id)
    }

    fn free_id(&mut self) -> Name {
        loop {
            self.last_id += 1;
            let id = format!("_{}", self.last_id);
            if self.objects.find(&id).is_none() && !self.is_taken(&id) {
                return Name::trusted(&id);
            }
        }
    }

    /// What only scripts can get wrong about a parent. The rest is checked when the object is stored.
    pub(super) fn check_parent(&self, who: Who, parent: &Name) -> Result<(), Error> {
        let stored = self.objects.find(parent);
        let refusal = match who {
            Who::Unborn(_) if stored.is_none() && !self.scripts.turn.unborn_ids.contains(parent) => {
                missing_object(ErrorKind::Invalid, parent)
            }
            Who::Stored(slot) if self.is_leaving(slot) || stored.is_some_and(|parent| self.is_leaving(parent)) => {
                Error::invalid("an object that is leaving can neither get a parent nor become one; choose another")
            }
            _ => return Ok(()),
        };
        Err(refusal.at("parent"))
    }

    /// Drops what an object has just spawned, for it ran into a limit while doing so.
    pub(super) fn take_back_spawns(&mut self, id: &Name) {
        let turn = &mut self.scripts.turn;
        for place in turn.unborn.iter_mut().rev() {
            let Some(unborn) = place.take_if(|unborn| unborn.caller.id == *id) else { break };
            turn.unborn_ids.remove(&unborn.object.record.id);
        }
    }

    pub(super) fn admit(&mut self, Unborn { object, caller, line }: Unborn) {
        let Object { record, .. } = &object;
        // A child goes with a parent that has left in the meantime.
        if record.extra.parent.as_ref().is_some_and(|parent| self.objects.find(parent).is_none()) {
            return;
        }
        match self.transact(vec![Op { kind: OpKind::Spawn, patch: object.written() }], |error, _| error) {
            Ok(slots) if record.terminate => self.objects.record_mut(slots[0]).reason = Reason::Script,
            Ok(_) => {}
            Err(error) => self.report_failure(caller.id, caller.script, Failure::new(line, error.to_string())),
        }
    }
}
