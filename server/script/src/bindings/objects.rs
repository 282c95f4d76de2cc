//! The host functions that find, read, write and spawn objects.

use mlua::{Buffer, FromLua, Lua, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use spritecast_engine::{
    ObjectQuery, Rules,
    limits::DATA_BYTES,
    script::{HandlerCall, ObjectRef, ScriptHost, Slot, WriteCost},
    spec::{Data, Field, Patch},
};
use spritecast_error_path::from_value;
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, Error, Name, closest, rounding::snap};

use super::{CALL_WORK, HostResult, POINT_WORK, buffers::found_entries, describe_key, parse_argument};
use crate::{
    limits::HELD_OBJECTS,
    value::{self, to_json, to_luau},
};

const READ_WORK: usize = 100;
pub(super) const WRITE_WORK: usize = 300;
const SPAWN_WORK: usize = 1_500;
/// The work of handing one object that `find` has found to a script.
pub(super) const FOUND_OBJECT_WORK: usize = 48;
/// The pixels of a bitmap that one unit of work draws.
const DRAWN_PIXELS_PER_WORK: usize = 4;
/// The work of laying out one byte of text.
const TEXT_BYTE_WORK: usize = 200;
/// The work of moving one child along with its parent.
const CHILD_WORK: usize = 20;

/// `x`, `y`, `vx` and `vy`: the fields that the sandbox caches.
pub(super) type Kinematics = (f64, f64, f64, f64);

/// An object as the sandbox numbers it: a stored one by its slot, and pending ones from -1 down.
pub(crate) struct Handle(pub ObjectRef);

impl From<i32> for Handle {
    #[inline]
    fn from(number: i32) -> Self {
        Self(Slot::try_from(number).map_or(ObjectRef::Pending(!number as usize), ObjectRef::Stored))
    }
}

impl FromLua for Handle {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        i32::from_lua(value, lua).map(Self::from)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a query, such as {tag = "meteor"}"#)]
struct Query {
    tag: Option<Name>,
    screen: Option<Name>,
    rect: Option<[Coord; 4]>,
}

pub(crate) fn kinematics(host: &ScriptHost<'_>, object: ObjectRef) -> Result<Kinematics, Error> {
    host.kinematics(object).map(Kinematics::from)
}

/// The slot and the kinematics of the object with an id.
pub(crate) fn find_by_id(host: &ScriptHost<'_>, id: &Value) -> HostResult<(Option<Slot>, f64, f64, f64, f64)> {
    let slot = match id {
        Value::String(id) => id.to_str().ok().and_then(|id| host.find(&id)),
        other => host.find(&parse_argument::<Name>(other, "id")?),
    };
    let [x, y, vx, vy] = slot.map_or([0.0; 4], |slot| host.stored_kinematics(slot));
    Ok((0, (slot, x, y, vx, vy)))
}

/// `world.find`: a buffer with an object entry for each match, and their number. It stops one past the number that a handler may hold.
pub(crate) fn find(host: &mut ScriptHost<'_>, lua: &Lua, query: &Value) -> HostResult<(Buffer, usize)> {
    let Query { tag, screen, rect } = parse_argument::<Option<Query>>(query, "find")?.unwrap_or_default();
    let rect = rect.map(|[x, y, width, height]| {
        WorldRect::from_edges(snap(x.0), snap(y.0), snap(x.0 + width.0.max(0.0)), snap(y.0 + height.0.max(0.0)))
    });
    let found = host.query(&ObjectQuery { tag, screen, rect, limit: HELD_OBJECTS + 1, ..ObjectQuery::default() });
    let touched = if host.rules() < Rules::THIRD { host.object_count() } else { found.touched };
    // Without a rectangle each object's record is read, which takes longer.
    let work = 3 * CALL_WORK + touched * if rect.is_some() { 1 } else { 4 } + FOUND_OBJECT_WORK * found.slots.len();
    let entries = found_entries(host, &found.slots);
    Ok((work, (lua.create_buffer(entries)?, found.slots.len())))
}

/// Reads a field, or `state`.
pub(crate) fn read(host: &ScriptHost<'_>, lua: &Lua, object: ObjectRef, name: &Value) -> HostResult<Value> {
    let field = host.read(object, field_name(name)?)?;
    Ok((READ_WORK + value::work(&field), to_luau(lua, &field, true)?))
}

/// Writes a field, and returns the object's kinematics, which the write may have changed.
pub(crate) fn write(
    host: &mut ScriptHost<'_>,
    object: ObjectRef,
    name: &Value,
    value: &Value,
) -> HostResult<Kinematics> {
    let name = field_name(name)?;
    if matches!(name, "id" | "state") {
        return Err(Error::invalid("it can only be read; leave it as it is").at(name).into());
    }
    let template = match name {
        "tags" | "hits" | "viewers" => json!([]),
        "tiles" => json!({ "solid": [] } ),
        _ => Json::Null,
    };
    let given = to_json(value, &template).map_err(|error| error.at(name))?;
    let mut work = WRITE_WORK + value::work(&given);
    for field in from_value::<Patch>(Json::from_iter([(name, given)]))?.into_fields() {
        work += work_of(host.write(object, field)?);
    }
    Ok((work, kinematics(host, object)?))
}

/// Returns an object's data, the work that each use of it costs, and whether its numbers can change without a check of
/// its size. If the data would cost more than `max_work`, `nil` stands in for it.
pub(crate) fn load_data(
    host: &ScriptHost<'_>,
    lua: &Lua,
    object: ObjectRef,
    max_work: f64,
) -> HostResult<(Value, usize, bool)> {
    let empty = json!({});
    let data = host.data(object)?.unwrap_or(&empty);
    let work = value::work(data);
    if work as f64 > max_work {
        return Ok((0, (Value::Nil, work, false)));
    }
    Ok((0, (to_luau(lua, data, false)?, work, value::max_json_bytes(data) <= DATA_BYTES)))
}

/// Replaces an object's data.
pub(crate) fn store_data(host: &mut ScriptHost<'_>, object: ObjectRef, data: &Value) -> HostResult<()> {
    let data = to_json(data, host.data(object)?.unwrap_or(&Json::Null)).map_err(|error| error.at("data"))?;
    let work = WRITE_WORK + 2 * value::work(&data);
    host.write(object, Field::Data(Data::new(data).map_err(|error| error.at("data"))?))?;
    Ok((work, ()))
}

/// `world.spawn`, at `line` of `script`. Returns the [`Handle`] of the pending object as a number.
pub(crate) fn spawn(
    host: &mut ScriptHost<'_>,
    fields: &Value,
    call: HandlerCall,
    script: &Name,
    line: u32,
) -> HostResult<i32> {
    // An empty table is a list in the fields that take one.
    let fields = to_json(fields, &json!({ "tags": [], "hits": [] , "tiles": { "solid": [] } , "viewers": [] }))?;
    let work = SPAWN_WORK + value::work(&fields);
    let (index, cost) = host.queue_spawn(from_value(fields)?, call, script, line)?;
    Ok((work + work_of(cost), !(index as i32)))
}

pub(super) fn work_of(WriteCost { pixels, text_bytes, points, children }: WriteCost) -> usize {
    pixels / DRAWN_PIXELS_PER_WORK + TEXT_BYTE_WORK * text_bytes + POINT_WORK * points + CHILD_WORK * children
}

/// The name of a field, `id` or `state`, or else an error that suggests one.
fn field_name(key: &Value) -> Result<&'static str, Error> {
    let text = key.as_string().map(|name| name.as_bytes());
    let names = || Field::NAMES.iter().copied().chain(["id", "state"]);
    names().find(|known| text.as_deref() == Some(known.as_bytes())).ok_or_else(|| {
        let key = describe_key(key);
        let cure = closest(&key, names())
            .map_or("keep your own values in data".into(), |near| format!("did you mean {near:?}?"));
        Error::invalid(format!("unknown field; {cure}")).at(key)
    })
}
