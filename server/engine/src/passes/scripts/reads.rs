//! What a running script can read of objects.

use serde_json::Value as Json;
use spritecast_values::{Error, Name};

use super::{ObjectRef, ScriptHost, host::Phase};
use crate::{
    model::{Field, ObjectQuery, ObjectView, Record, Rules},
    store::{Selection, Slot},
};

/// A method that takes an [`ObjectRef`] fails for a pending object whose spawn has been cancelled.
impl ScriptHost<'_> {
    /// The number of objects in the world, without the pending ones.
    pub fn object_count(&self) -> usize {
        self.store.objects().count()
    }

    /// The slot of the object with this id.
    pub fn find(&self, id: &str) -> Option<Slot> {
        self.store.objects().find(id)
    }

    /// The objects that a query selects, in spawn order.
    pub fn query(&mut self, query: &ObjectQuery) -> Selection {
        self.store.query(query)
    }

    /// An object's id.
    pub fn id(&self, object: ObjectRef) -> Result<&Name, Error> {
        Ok(&self.record(object)?.id)
    }

    /// `x`, `y`, `vx` and `vy` of a stored object. A -0 is returned as 0, since it would not survive an export.
    #[inline]
    pub fn stored_kinematics(&self, slot: Slot) -> [f64; 4] {
        let ([x, y], record) = (self.store.columns().position(slot), self.store.objects().record(slot));
        [x + 0.0, y + 0.0, record.vx.0 + 0.0, record.vy.0 + 0.0]
    }

    /// The first two of those.
    #[inline]
    pub fn stored_position(&self, slot: Slot) -> [f64; 2] {
        self.store.columns().position(slot).map(|place| place + 0.0)
    }

    /// [`Self::stored_kinematics`] for any object.
    pub fn kinematics(&self, object: ObjectRef) -> Result<[f64; 4], Error> {
        match object {
            ObjectRef::Stored(slot) => Ok(self.stored_kinematics(slot)),
            ObjectRef::Pending(index) => {
                let draft = self.state.pending.get(index)?;
                Ok([draft.x, draft.y, draft.record.vx, draft.record.vy].map(|value| value.0 + 0.0))
            }
        }
    }

    /// The value of one of [`Field::NAMES`], even at its default. Any other name gives the object's `state`.
    pub fn read(&self, object: ObjectRef, name: &str) -> Result<Json, Error> {
        let view = match object {
            ObjectRef::Stored(slot) => {
                let view = self.store.view(slot);
                // An object only grows older in the update pass.
                ObjectView { tick: view.tick - u64::from(matches!(self.phase, Phase::BeforeUpdate)), ..view }
            }
            ObjectRef::Pending(index) => {
                let draft = self.state.pending.get(index)?;
                ObjectView {
                    object: (**draft).clone().abridged(),
                    rect: draft.rect_without_parent(),
                    tick: self.store.tick(),
                }
            }
        };
        Ok(Field::read(name, &view.object).unwrap_or_else(|| {
            let mut state = view.state();
            state.script_error.take_if(|_| self.rules() < Rules::THIRD);
            serde_json::to_value(state).unwrap_or_default()
        }))
    }

    /// An object's `data`, or `None` for the default, which is `{}`.
    pub fn data(&self, object: ObjectRef) -> Result<Option<&Json>, Error> {
        Ok(self.record(object)?.extra.data.0.as_deref())
    }

    pub(super) fn record(&self, object: ObjectRef) -> Result<&Record, Error> {
        match object {
            ObjectRef::Stored(slot) => Ok(self.store.objects().record(slot)),
            ObjectRef::Pending(index) => Ok(&self.state.pending.get(index)?.record),
        }
    }

    /// The slot of an object that is in the world and has not been removed.
    #[inline]
    pub(super) fn live_slot(&self, object: ObjectRef) -> Option<Slot> {
        match object {
            ObjectRef::Stored(slot) if self.store.objects().is_live(slot) => Some(slot),
            _ => None,
        }
    }
}
