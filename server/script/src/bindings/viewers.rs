//! The host functions behind `world.viewers`, `world.viewer` and the viewers that these return.

use mlua::{Lua, Value};
use serde_json::{Value as Json, json};
use spritecast_engine::script::ScriptHost;
use spritecast_error_path::from_value;
use spritecast_values::{Error, Name};

use super::{CALL_WORK, HostResult, describe_key, parse_argument};
use crate::value::{self, to_luau};

/// The charge for a viewer's handle, which is two tables and two closures.
const HANDLE_WORK: usize = 500;
/// The charge for reading or writing one field.
const FIELD_WORK: usize = 500;

const READ_ONLY: [&str; 5] = ["id", "viewer", "name", "role", "bot"];

pub(crate) fn ids(host: &mut ScriptHost<'_>, lua: &Lua) -> HostResult<Value> {
    let ids = host.viewer_ids();
    Ok((CALL_WORK + HANDLE_WORK * ids.len(), to_luau(lua, &json!(ids), true)?))
}

pub(crate) fn exists(host: &mut ScriptHost<'_>, id: &Value) -> HostResult<bool> {
    let id: Option<Name> = parse_argument(id, "viewer")?;
    Ok((CALL_WORK + HANDLE_WORK, id.is_some_and(|id| host.viewer(&id).is_ok())))
}

pub(crate) fn read(host: &mut ScriptHost<'_>, lua: &Lua, id: &Value, field: &Value) -> HostResult<Value> {
    let (details, field) = (host.viewer(&parse_argument(id, "viewer")?)?, describe_key(field));
    let value = match field.as_str() {
        "id" | "viewer" => json!(details.viewer.id),
        "name" => json!(details.viewer.name),
        "role" => json!(details.viewer.role),
        "bot" => json!(details.bot),
        other => json!(details.camera).get_mut(other).map(Json::take).ok_or_else(|| {
            let message = "unknown field; a viewer has id, name, role, bot, follow, view, zoom, clamp and keyboard";
            Error::invalid(message).at(other)
        })?,
    };
    Ok((FIELD_WORK, to_luau(lua, &value, true)?))
}

pub(crate) fn write(host: &mut ScriptHost<'_>, id: &Value, field: &Value, value: &Value) -> HostResult<()> {
    let field = describe_key(field);
    if READ_ONLY.contains(&field.as_str()) {
        return Err(Error::invalid("it can only be read; leave it as it is").at(field).into());
    }
    let given = parse_argument::<Json>(value, &field)?;
    let work = FIELD_WORK + value::work(&given);
    host.patch_viewer(&parse_argument(id, "viewer")?, from_value(Json::from_iter([(field, given)]))?)?;
    Ok((work, ()))
}
