//! The host functions behind `world.near`: one search, or a batch of them ahead of the calls that are likely to ask.
//!
//! A batch is a buffer with an answer for each call that it covers, and then object entries. An answer holds the `x` and the `y`
//! of the search as `f64`, and then as `u32` its work, the number of its entries, the offset of the first, and a zero. One that
//! must not be used has NaN for `x` and `y`.

use std::cell::OnceCell;

use mlua::{Buffer, Lua, Value};
use spritecast_engine::script::{HandlerCall, ScriptHost, Slot};
use spritecast_values::{Error, Name, limits::COORDINATE};

use super::{
    CALL_WORK, HostResult,
    buffers::{OBJECT_ENTRY_BYTES, ROUND_CALLS, SHARED_ENTRIES, found_entries},
    objects::FOUND_OBJECT_WORK,
    parse_argument,
    space::{STEP_WORK, coordinate},
};
use crate::limits::HELD_OBJECTS;

const ANSWER_BYTES: usize = 32;
const BATCH_ENTRIES: usize = 2_048;
/// In a world with fewer objects, a batch is not worth its memory.
const BATCH_OBJECTS: usize = 128;
const ANSWERS_END: usize = ROUND_CALLS * ANSWER_BYTES;

fn work_of_search(touched: usize, count: usize) -> usize {
    2 * CALL_WORK + STEP_WORK / 2 * touched + FOUND_OBJECT_WORK * count
}

fn parse_radius(radius: &Value) -> Result<f64, Error> {
    let radius = match radius {
        Value::Number(radius) if *radius > COORDINATE => *radius,
        radius => coordinate(radius, "radius")?.0,
    };
    if radius < 0.0 {
        return Err(Error::invalid("it is negative; give a distance of 0 or more").at("radius"));
    }
    Ok(radius)
}

/// Calls `search` with the tag that a script has given, if any.
fn with_tag<T>(tag: &Value, search: impl FnOnce(Option<&str>) -> T) -> Result<T, Error> {
    let text = tag.as_string().and_then(|tag| tag.to_str().ok()).filter(|tag| tag.len() < 64);
    let name = if text.is_some() || tag.is_nil() { None } else { Some(parse_argument::<Name>(tag, "tag")?) };
    Ok(search(text.as_deref().or(name.as_deref())))
}

/// `world.near`: the number of objects, and a buffer with an object entry for each. That is `shared` if they fit.
pub(crate) fn near(
    host: &mut ScriptHost<'_>,
    lua: &Lua,
    [x, y, radius, tag]: &[Value; 4],
    shared: &Buffer,
) -> HostResult<(usize, Option<Buffer>)> {
    let (point, radius) = ([coordinate(x, "x")?.0, coordinate(y, "y")?.0], parse_radius(radius)?);
    let selection = with_tag(tag, |tag| host.near(point, radius, tag))?;
    // The caller is not held, so with so many it is past its limit in any case.
    let count = selection.slots.len().min(HELD_OBJECTS + 2);
    let work = work_of_search(selection.touched, count);
    let entries = found_entries(host, &selection.slots[..count]);
    if count > SHARED_ENTRIES {
        return Ok((work, (count, Some(lua.create_buffer(entries)?))));
    }
    shared.write_bytes(0, &entries);
    Ok((work, (count, None)))
}

/// Searches around the objects of the `later` calls, as `running` has just done around its own. Returns the batch, how many of
/// those calls it covers, how many of them have an answer, and where its entries end. It is free, as an answer is charged when it
/// is used.
pub(crate) fn search_ahead(
    host: &mut ScriptHost<'_>,
    lua: &Lua,
    (running, later): (HandlerCall, impl Iterator<Item = HandlerCall>),
    [radius, tag]: &[Value; 2],
    batch: &OnceCell<Buffer>,
) -> HostResult<(Option<Buffer>, usize, usize, usize)> {
    if host.object_count() < BATCH_OBJECTS {
        return Ok((0, (None, 0, 0, 0)));
    }
    let mut previous = running.slot;
    let is_ascending = |call: &HandlerCall| std::mem::replace(&mut previous, call.slot) < call.slot;
    let calls: Vec<_> = later.take_while(is_ascending).collect();
    let is_alike = |call: &&HandlerCall| call.handler_id == running.handler_id;
    let points: Vec<_> = calls.iter().filter(is_alike).map(|call| host.stored_position(call.slot)).collect();
    let radius = parse_radius(radius)?;
    let found = with_tag(tag, |tag| host.near_each(&points, radius, tag, BATCH_ENTRIES))?;

    let (mut answers, mut searches, mut start, mut usable) = (Vec::new(), points.iter().zip(&found.searches), 0, 0);
    for call in &calls {
        let mut answer = ([f64::NAN; 2], [0; 4]);
        if is_alike(&call) {
            let Some((&point, search)) = searches.next() else { break };
            // The objects whose calls come in between may change their velocity, which does not end a batch.
            let runs_before = |slot: &Slot| (running.slot..call.slot).contains(slot);
            let slots = &found.slots[start..search.end];
            if !slots.iter().any(runs_before) && point.iter().all(|place| place.abs() <= COORDINATE) {
                let (work, offset) = (work_of_search(search.touched, slots.len()), start * OBJECT_ENTRY_BYTES);
                (answer, usable) = ((point, [work, slots.len(), ANSWERS_END + offset, 0]), usable + 1);
            }
            start = search.end;
        }
        answers.extend_from_slice(bytemuck::bytes_of(&answer.0.map(f64::to_le_bytes)));
        answers.extend_from_slice(bytemuck::bytes_of(&answer.1.map(|number| (number as u32).to_le_bytes())));
    }
    let entries = found_entries(host, &found.slots);

    let batch = match batch.get() {
        Some(batch) => batch,
        None => {
            let made = lua.create_buffer_with_capacity(ANSWERS_END + BATCH_ENTRIES * OBJECT_ENTRY_BYTES)?;
            batch.get_or_init(|| made)
        }
    };
    batch.write_bytes(0, &answers);
    batch.write_bytes(ANSWERS_END, &entries);
    Ok((0, (Some(batch.clone()), answers.len() / ANSWER_BYTES, usable, ANSWERS_END + entries.len())))
}
