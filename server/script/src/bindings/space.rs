//! The host functions about places: `world.raycast`, `world.path` and `teleport`.

use mlua::{Buffer, Lua, Value};
use serde_json::json;
use spritecast_engine::{
    script::{ObjectRef, RayHit, ScriptHost, Slot},
    spec::Tags,
};
use spritecast_values::{Coord, Error, parse};

use super::{
    CALL_WORK, HostResult,
    objects::{Kinematics, WRITE_WORK, kinematics, work_of},
    parse_argument,
};
use crate::value::to_json;

/// The work of one of the engine's steps in a search.
pub(super) const STEP_WORK: usize = 16;
/// The work of handing one point of a path to a script.
const POINT_WORK: usize = 100;
/// The work of handing what a ray has met to a script.
const HIT_WORK: usize = 400;

/// A number that a script has given, or an error that names it as a request's would.
pub(super) fn coordinate(value: &Value, name: &str) -> Result<Coord, Error> {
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
