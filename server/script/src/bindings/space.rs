//! The host functions about places: `world.near`, `world.raycast`, `world.path` and `teleport`.

use mlua::{Buffer, Lua, Value};
use serde_json::json;
use spritecast_engine::{
    script::{ObjectRef, RayHit, ScriptHost, Slot},
    spec::Tags,
};
use spritecast_values::{Coord, Error, Name, limits::COORDINATE, parse};

use super::{
    CALL_WORK, HostResult,
    buffers::{OBJECT_ENTRY_BYTES, SHARED_ENTRIES, push_object_entry},
    objects::{FOUND_OBJECT_WORK, Kinematics, WRITE_WORK, kinematics, work_of},
    parse_argument,
};
use crate::{limits::HELD_OBJECTS, value::to_json};

/// The work of one of the engine's steps in a search.
const STEP_WORK: usize = 16;
/// The work of handing one point of a path to a script.
const POINT_WORK: usize = 100;
/// The work of handing what a ray has met to a script.
const HIT_WORK: usize = 400;

/// A number that a script has given, or an error that names it as a request's would.
fn coordinate(value: &Value, name: &str) -> Result<Coord, Error> {
    if let Some(number) = value.as_number().or(value.as_integer().map(|whole| whole as f64)).and_then(Coord::new) {
        return Ok(number);
    } else if value.is_table() {
        let message =
            "a table does not fit here; give a number such as self.x, and call the functions of world with a dot";
        return Err(Error::invalid(message).at(name));
    }
    parse_argument(value, name)
}

/// The points `from` and `to`.
fn ends([x0, y0, x1, y1]: &[Value; 4]) -> Result<[[f64; 2]; 2], Error> {
    Ok([[coordinate(x0, "from")?.0, coordinate(y0, "from")?.0], [coordinate(x1, "to")?.0, coordinate(y1, "to")?.0]])
}

/// The steps of a search that a handler with so much work left can pay for. One more stops the handler.
fn affordable_steps(work_left: f64) -> usize {
    work_left as usize / STEP_WORK
}

/// `object:teleport(x, y)`. Returns the object's kinematics.
pub(crate) fn teleport(host: &mut ScriptHost<'_>, object: ObjectRef, x: &Value, y: &Value) -> HostResult<Kinematics> {
    let cost = host.teleport(object, [coordinate(x, "x")?, coordinate(y, "y")?])?;
    Ok((2 * (WRITE_WORK + work_of(cost)), kinematics(host, object)?))
}

/// `world.near`: the number of objects, and a buffer with an object entry for each. That is `shared` if they fit.
pub(crate) fn near(
    host: &mut ScriptHost<'_>,
    lua: &Lua,
    [x, y, radius, tag]: &[Value; 4],
    shared: &Buffer,
) -> HostResult<(usize, Option<Buffer>)> {
    let point = [coordinate(x, "x")?.0, coordinate(y, "y")?.0];
    let radius = match radius {
        Value::Number(radius) if *radius > COORDINATE => *radius,
        radius => coordinate(radius, "radius")?.0,
    };
    if radius < 0.0 {
        return Err(Error::invalid("it is negative; give a distance of 0 or more").at("radius").into());
    }
    let selection = match tag.as_string().and_then(|tag| tag.to_str().ok()).filter(|tag| tag.len() < 64) {
        Some(tag) => host.near(point, radius, Some(&*tag)),
        None if tag.is_nil() => host.near(point, radius, None),
        None => host.near(point, radius, Some(&*parse_argument::<Name>(tag, "tag")?)),
    };
    let count = selection.slots.len().min(HELD_OBJECTS + 1);
    let work = 2 * CALL_WORK + STEP_WORK / 2 * selection.touched + FOUND_OBJECT_WORK * count;
    let mut entries = Vec::with_capacity(count * OBJECT_ENTRY_BYTES);
    selection.slots[..count].iter().for_each(|&slot| push_object_entry(host, slot, 0, &mut entries));
    if count > SHARED_ENTRIES {
        return Ok((work, (count, Some(lua.create_buffer(entries)?))));
    }
    shared.write_bytes(0, &entries);
    Ok((work, (count, None)))
}

/// `world.raycast`: the slot of what is met, the point, the distance and the normal.
pub(crate) fn raycast(
    host: &mut ScriptHost<'_>,
    caster: Slot,
    points: &[Value; 4],
    tags: &Value,
    work_left: f64,
) -> HostResult<(Option<Slot>, f64, f64, f64, f64, f64)> {
    let parse_tags = || to_json(tags, &json!([])).and_then(parse::<Tags, _>).map_err(|error| error.at("tags"));
    let tags = if tags.is_nil() { None } else { Some(parse_tags()?) };
    let tags = tags.as_ref().map(|tags| &tags[..]);
    let (hit, steps) = host.raycast(caster, ends(points)?, tags, affordable_steps(work_left));
    let work = (3 + tags.map_or(0, |tags| 2 + tags.len())) * CALL_WORK + STEP_WORK * steps;
    Ok(match hit {
        Some(RayHit { slot, point: [x, y], distance, normal }) => {
            (work + HIT_WORK, (Some(slot), x, y, distance, normal[0], normal[1]))
        }
        None => (work, (None, 0.0, 0.0, 0.0, 0.0, 0.0)),
    })
}

/// `world.path`: a buffer with the x and the y of each point, as little-endian `f64`.
pub(crate) fn path(
    host: &ScriptHost<'_>,
    lua: &Lua,
    map: ObjectRef,
    points: &[Value; 4],
    diagonal: bool,
    work_left: f64,
) -> HostResult<Option<Buffer>> {
    let found = host.path(map, ends(points)?, diagonal, affordable_steps(work_left));
    let (points, steps) = found.map_err(|error| error.at("map"))?;
    let work = 10 * CALL_WORK + STEP_WORK * steps + POINT_WORK * points.as_ref().map_or(0, Vec::len);
    let to_buffer = |points: Vec<[f64; 2]>| {
        lua.create_buffer(points.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    };
    // A handler that cannot pay is stopped before it gets the result.
    Ok((work, points.filter(|_| work as f64 <= work_left).map(to_buffer).transpose()?))
}
