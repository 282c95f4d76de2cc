//! The functions of `world` that are about more than one object.

use mlua::{Buffer, Lua, Value};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use spritecast_protocol::WorldRect;

use super::{
    access::Who,
    host::Answer,
    limits::HELD_OBJECTS,
    maths,
    value::{self, to_json},
};
use crate::{
    Error, ErrorKind, Happening, ObjectQuery, World, closest,
    spec::{self, Coord, Data, Name, Stamp},
    store::Slot,
    units::snap,
};

const CALL_WORK: usize = 100;
/// The work of handing one found object to a script.
const FOUND_WORK: usize = 48;
const EVENT_WORK: usize = 500;
/// The pixels of a canvas that one unit of work copies, and those of a look that it paints.
const COPIED_PIXELS: usize = 8;
const PAINTED_PIXELS: usize = 2;

const MEMBERS: [&str; 11] =
    ["tick", "width", "height", "get", "find", "spawn", "draw", "screen", "key_down", "random", "emit"];

/// The object whose handler is running.
pub(super) struct Caller {
    pub id: Name,
    pub script: Name,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a query, such as {tag = "meteor"}"#)]
struct Query {
    tag: Option<Name>,
    screen: Option<Name>,
    rect: Option<[Coord; 4]>,
}

/// A key as it stands in a message.
pub(super) fn describe(key: &Value) -> String {
    match key {
        Value::String(text) => String::from_utf8_lossy(&text.as_bytes()).chars().take(64).collect(),
        other => format!("[a {}]", other.type_name()),
    }
}

pub(super) fn unknown_member(name: &Value) -> Error {
    let (name, members) = (describe(name), MEMBERS.into_iter());
    let listed = || format!("it has {}", members.clone().collect::<Vec<_>>().join(", "));
    let cure = closest(&name, members.clone()).map_or_else(listed, |near| format!("did you mean {near:?}?"));
    Error::invalid(format!("world has no {name:?}; {cure}"))
}

fn argument<T: DeserializeOwned>(value: &Value, place: &str) -> Result<T, Error> {
    to_json(value, &Json::Null).and_then(spec::parse).map_err(|error| error.at(place))
}

impl World {
    /// An object's slot, and the fields that the machine keeps.
    pub(super) fn locate(&self, id: &Value) -> Answer<(Option<Slot>, f64, f64, f64, f64)> {
        let found = match id {
            Value::String(id) => id.to_str().ok().and_then(|id| self.objects.find(&id)),
            other => self.objects.find(&argument::<Name>(other, "id")?),
        };
        let (x, y, vx, vy) = found.map(|slot| self.kept_fields(Who::Stored(slot))).transpose()?.unwrap_or_default();
        Ok((0, (found, x, y, vx, vy)))
    }

    pub(super) fn find_entries(&self, lua: &Lua, query: &Value) -> Answer<Buffer> {
        let Query { tag, screen, rect } = argument::<Option<Query>>(query, "find")?.unwrap_or_default();
        let rect = rect.map(|[x, y, width, height]| {
            WorldRect::from_edges(snap(x.0), snap(y.0), snap(x.0 + width.0.max(0.0)), snap(y.0 + height.0.max(0.0)))
        });
        // Without a rectangle every object's record is read, which takes longer.
        let searched = self.objects.count() * if rect.is_some() { 1 } else { 4 };
        let (query, mut entries, mut found) =
            (ObjectQuery { tag, screen, rect, ..ObjectQuery::default() }, Vec::new(), 0);
        for slot in self.objects.slots().filter(|&slot| self.matches(slot, &query)).take(HELD_OBJECTS + 1) {
            self.write_entry(slot, 0, &mut entries);
            found += 1;
        }
        Ok((3 * CALL_WORK + searched + FOUND_WORK * found, lua.create_buffer(entries)?))
    }

    pub(super) fn draw_looks(&mut self, sprite: &Value, looks: &Value) -> Answer<()> {
        let name: Name = argument(sprite, "sprite")?;
        let looks = to_json(looks, &json!([])).map_err(|error| error.at("looks"))?;
        let mut work = EVENT_WORK + value::work(&looks) + 4 * self.objects.count();
        let looks = if looks.is_array() { looks } else { json!([looks]) };
        let stamps: Vec<Stamp> = spec::parse(looks).map_err(|error| error.at("looks"))?;
        let canvas = self.assets.sprite(&name)?.clone();
        let (mut marks, [width, height]) = (Vec::new(), canvas.size());
        work += width as usize * height as usize * canvas.frame_count() as usize / COPIED_PIXELS;
        for (stamp, index) in stamps.into_iter().zip(1..) {
            let mark = self.mark_of(stamp).map_err(|error| error.at(format_args!("looks[{index}]")))?;
            work += EVENT_WORK + mark.bitmap.size[0] as usize * mark.bitmap.size[1] as usize / PAINTED_PIXELS;
            marks.push(mark);
            // No handler can pay for this much, so the rest would be wasted.
            if work as f64 > super::limits::TICK_WORK / 2.0 {
                return Ok((work, ()));
            }
        }
        let painted = spritecast_graphics::paint(&canvas, &marks)?;
        self.put_sprite(name, painted)?;
        Ok((work, ()))
    }

    pub(super) fn has_screen(&self, name: &Value) -> Answer<bool> {
        Ok((3 * CALL_WORK, self.screens.find(&argument::<Name>(name, "screen")?, ErrorKind::NotFound).is_ok()))
    }

    pub(super) fn read_screen(&self, name: &Value, field: &Value) -> Answer<Json> {
        let (name, field) = (argument::<Name>(name, "screen")?, describe(field));
        let mut fields = json!(self.screen(&name)?);
        fields["name"] = json!(name);
        let unknown =
            || Error::invalid("unknown field; a screen has name, z, visible, paused, fixed and modal").at(&field);
        Ok((3 * CALL_WORK, fields.get(&field).cloned().ok_or_else(unknown)?))
    }

    pub(super) fn write_screen(&mut self, name: &Value, field: &Value, value: &Value) -> Answer<()> {
        let field = describe(field);
        let patch = spec::parse(Json::from_iter([(&field, argument::<Json>(value, &field)?)]))?;
        let name: Name = argument(name, "screen")?;
        let before = self.screen(&name)?;
        self.patch_screen(name.clone(), patch)?;
        let objects = if self.screen(&name)? == before { 0 } else { self.objects.count() };
        Ok((EVENT_WORK + 20 * (objects + self.screens().len()), ()))
    }

    pub(super) fn key_down(&self, code: &Value, viewer: &Value) -> Answer<bool> {
        let (code, viewer): (Name, Option<Name>) = (argument(code, "code")?, argument(viewer, "viewer")?);
        Ok((2 * CALL_WORK, self.viewers.hold(&code, viewer.as_ref())))
    }

    pub(super) fn draw_random(&mut self) -> Answer<f64> {
        self.scripts.draws += 1;
        Ok((CALL_WORK, maths::random(self.settings.seed, self.scripts.draws - 1)))
    }

    pub(super) fn emit(&mut self, name: &Value, data: &Value) -> Answer<()> {
        let (name, data) = (argument(name, "name")?, argument::<Json>(data, "data")?);
        let work = EVENT_WORK + 4 * value::work(&data);
        let data = Data::new(data).map_err(|error| error.at("data"))?;
        self.events.push(self.tick, Happening::Script { name, data });
        Ok((work, ()))
    }
}
