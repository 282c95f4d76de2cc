//! The host functions for the members of the global `world` that are not about objects.

use mlua::{Buffer, Lua, Value};
use serde_json::{Value as Json, json};
use spritecast_engine::{
    script::{ScriptHost, Slot},
    spec::{Data, Stamp},
};
use spritecast_error_path::from_value;
use spritecast_values::{Error, Name, closest, limits::LOOK_SIDE};

use super::{CALL_WORK, HostResult, POINT_WORK, describe_key, parse_argument};
use crate::{
    maths,
    value::{self, to_json, to_luau},
};

/// The fields of a screen that errors list. A script can keep an error's text, so a newer field would change a replay.
const SCREEN_FIELDS: [&str; 5] = ["z", "visible", "paused", "fixed", "modal"];
/// The base charge of a function that changes the world, and the charge for each stamp.
const CHANGE_WORK: usize = 500;
/// The pixels of a sprite that one unit of work copies.
const COPIED_PIXELS_PER_WORK: usize = 8;
/// The pixels of a stamp that one unit of work paints.
const PAINTED_PIXELS_PER_WORK: usize = 2;
/// How many random numbers the sandbox gets at once.
pub(crate) const RANDOM_BATCH: usize = 32;

pub(crate) const MEMBERS: &[&str] = &[
    "tick", "time", "width", "height", "get", "find", "near", "raycast", "path", "spawn", "draw", "screen", "key_down",
    "random", "emit", "viewer", "viewers", "play",
];

/// Reads a member that the sandbox does not hold. That is `time`, since the world has to know that it is used. Any other
/// name fails with a suggestion.
pub(crate) fn other_member(host: &mut ScriptHost<'_>, name: &Value) -> HostResult<f64> {
    let name = describe_key(name);
    if name == "time" {
        return Ok((CALL_WORK, host.time()));
    }
    let cure = match closest(&name, MEMBERS.iter().copied()) {
        Some(near) => format!("did you mean {near:?}?"),
        None => format!("it has {}", MEMBERS.join(", ")),
    };
    Err(Error::invalid(format!("world has no {name:?}; {cure}")).into())
}

/// `world.draw`: paints one look, or a list of them, onto a sprite.
pub(crate) fn draw(host: &mut ScriptHost<'_>, sprite: &Value, looks: &Value) -> HostResult<()> {
    let name: Name = parse_argument(sprite, "sprite")?;
    let looks = to_json(looks, &json!([])).map_err(|error| error.at("looks"))?;
    // Every object is checked for whether it shows the sprite.
    let mut work = CHANGE_WORK + value::work(&looks) + 4 * host.object_count();
    let looks = if looks.is_array() { looks } else { Json::Array(vec![looks]) };
    let stamps: Vec<Stamp> = from_value(looks).map_err(|error| error.at("looks"))?;
    let canvas = host.sprite(&name)?;
    // The price of a smaller canvas is that of the first release, since it decides where a handler is stopped.
    let pays_by_tile = canvas.page_size().iter().any(|&side| side > LOOK_SIDE);
    if !pays_by_tile {
        work += canvas.painted_pixels() as usize / COPIED_PIXELS_PER_WORK;
    }
    let mut prepared = Vec::new();
    for (stamp, index) in stamps.into_iter().zip(1..) {
        let stamp = host.prepare_stamp(stamp).map_err(|error| error.at(format_args!("looks[{index}]")))?;
        work += CHANGE_WORK + area(stamp.size()) / PAINTED_PIXELS_PER_WORK + POINT_WORK * stamp.points();
        prepared.push(stamp);
        // No handler can pay for this much, so it will be stopped, and painting would be wasted.
        if work as f64 > host.budget() / 2.0 {
            return Ok((work, ()));
        }
    }
    if pays_by_tile {
        // Unpacking, halving and packing a byte takes about as long as copying a pixel.
        work += host.paint_cost(&name, &prepared)? / COPIED_PIXELS_PER_WORK;
        if work as f64 > host.budget() / 2.0 {
            return Ok((work, ()));
        }
    }
    host.paint(name, prepared)?;
    Ok((work, ()))
}

fn area([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize
}

pub(crate) fn has_screen(host: &ScriptHost<'_>, name: &Value) -> HostResult<bool> {
    Ok((3 * CALL_WORK, host.screen(&parse_argument::<Name>(name, "screen")?).is_ok()))
}

pub(crate) fn read_screen(host: &ScriptHost<'_>, lua: &Lua, name: &Value, field: &Value) -> HostResult<Value> {
    let (name, field) = (parse_argument::<Name>(name, "screen")?, describe_key(field));
    let mut screen = host.screen(&name)?;
    let viewers = screen.viewers.take().filter(|_| field == "viewers");
    let mut fields = json!(screen);
    fields["viewers"] = json!(viewers);
    fields["name"] = json!(name);
    let unknown = || Error::invalid("unknown field; a screen has name, z, visible, paused, fixed and modal").at(&field);
    let value = fields.get(&field).ok_or_else(unknown)?;
    Ok((3 * CALL_WORK + if value.is_array() { value::work(value) } else { 0 }, to_luau(lua, value, true)?))
}

pub(crate) fn write_screen(host: &mut ScriptHost<'_>, name: &Value, field: &Value, value: &Value) -> HostResult<()> {
    let field = describe_key(field);
    let given = match field.as_str() {
        "viewers" => to_json(value, &json!([])).map_err(|error| error.at(&field))?,
        _ => parse_argument::<Json>(value, &field)?,
    };
    if field != "viewers" && !SCREEN_FIELDS.contains(&field.as_str()) {
        let cure = match closest(&field, SCREEN_FIELDS) {
            Some(near) => format!("did you mean {near:?}?"),
            None => format!("use one of {}", SCREEN_FIELDS.join(", ")),
        };
        return Err(Error::invalid(format!("unknown field; {cure}")).at(&field).into());
    }
    let list_work = if given.is_array() { value::work(&given) } else { 0 };
    let patch = from_value(Json::from_iter([(&field, given)]))?;
    let name: Name = parse_argument(name, "screen")?;
    let before = host.screen(&name)?;
    host.patch_screen(name.clone(), patch)?;
    // The screens are stacked anew, and a change may concern any object.
    let objects = if host.screen(&name)? == before { 0 } else { host.object_count() };
    Ok((CHANGE_WORK + list_work + 20 * (objects + host.screen_count()), ()))
}

/// `world.key_down`
pub(crate) fn key_down(host: &ScriptHost<'_>, code: &Value, viewer: &Value) -> HostResult<bool> {
    let (code, viewer): (Name, Option<Name>) = (parse_argument(code, "code")?, parse_argument(viewer, "viewer")?);
    Ok((2 * CALL_WORK, host.is_key_down(&code, viewer.as_ref())))
}

/// Fills `buffer` from its end with the next numbers of the world's random sequence, and returns how many those are. Each is
/// from 0 up to but not including 1. The sandbox charges for those that it uses.
pub(crate) fn random(host: &mut ScriptHost<'_>, buffer: &Buffer) -> HostResult<usize> {
    let (seed, first) = host.draw_randoms(RANDOM_BATCH as u64);
    let numbers: [_; RANDOM_BATCH] =
        std::array::from_fn(|index| maths::random(seed, first + (RANDOM_BATCH - 1 - index) as u64).to_le_bytes());
    buffer.write_bytes(0, numbers.as_flattened());
    Ok((0, RANDOM_BATCH))
}

/// `world.emit`
pub(crate) fn emit(host: &mut ScriptHost<'_>, caller: Slot, name: &Value, data: &Value) -> HostResult<()> {
    let (name, data) = (parse_argument(name, "name")?, parse_argument::<Json>(data, "data")?);
    let work = CHANGE_WORK + 4 * value::work(&data);
    host.emit(caller, name, Data::new(data).map_err(|error| error.at("data"))?);
    Ok((work, ()))
}

/// `world.play`: takes a cue's fields, or the name of a sound and then its volume or its other fields.
pub(crate) fn play(host: &mut ScriptHost<'_>, first: &Value, second: &Value) -> HostResult<()> {
    let cue = match (parse_argument::<Json>(first, "sound")?, parse_argument(second, "options")?) {
        (cue @ Json::Object(_), Json::Null) => cue,
        (sound, Json::Object(mut fields)) => {
            fields.insert("sound".into(), sound);
            fields.into()
        }
        (sound, volume) => json!({ "sound": sound, "volume": volume }),
    };
    let work = CHANGE_WORK + 4 * value::work(&cue);
    host.play(from_value(cue)?)?;
    Ok((work, ()))
}
