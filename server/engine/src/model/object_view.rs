//! An object in the form that readers get: its fields, and a read-only `state`.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, Name, schema};

use super::{Object, ScriptError, SlideState};

/// A copy of an object at one moment. Later changes to the world do not affect it, so any thread can serialise it.
#[derive(Clone, Debug)]
pub struct ObjectView {
    pub(crate) object: Object,
    pub(crate) rect: WorldRect,
    /// The tick as of which the object's age is given.
    pub(crate) tick: u64,
}

/// What the simulation knows of an object. A write ignores it.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct State {
    /// Of the scaled look, or without one, of the `layout`.
    width: u32,
    /// Of the scaled look, or without one, of the `layout`.
    height: u32,
    /// The pixels that it covers: x, y, width and height.
    rect: [i64; 4],
    /// Where it was when the last tick began.
    previous: [Coord; 2],
    /// Ticks.
    age: i64,
    /// Its age is 0.
    is_new: bool,
    /// It is new or marked to terminate, or `x`, `y` or `z` differs from when the last tick began.
    has_moved: bool,
    /// Only while its script is switched off by a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<ScriptError>"))]
    pub script_error: Option<Arc<ScriptError>>,
    #[serde(flatten)]
    slide: Option<SlideState>,
}

impl ObjectView {
    /// The object's id.
    pub fn id(&self) -> &Name {
        &self.object.record.id
    }

    pub(crate) fn state(&self) -> State {
        let Object { x, y, previous, record } = &self.object;
        let [width, height] = record.bitmap.as_ref().map_or(record.content_size(), |bitmap| bitmap.upright_size);
        let (rect, age) = (self.rect, record.age.at(self.tick));
        State {
            width,
            height,
            rect: [rect.x().into(), rect.y().into(), rect.width().into(), rect.height().into()],
            previous: previous.map(Coord),
            age,
            is_new: age == 0,
            slide: record.slides().then(|| record.extra.surfaces.into()),
            has_moved: age == 0 || record.terminate || [x.0, y.0] != *previous || record.z.0 != record.previous_z,
            script_error: record.extra.script_status.error.clone(),
        }
    }
}

impl Serialize for ObjectView {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.object.to_patch().serialize_with(Some(("state", self.state())), to)
    }
}

schema!(ObjectView, "Object", |generator| {
    "description": "An object, with every field that is not at its default.",
    "type": "object",
    "properties": super::Patch::properties::<State>("state", generator),
    "required": ["id", "x", "y", "state"],
});
