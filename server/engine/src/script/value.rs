//! Luau values as JSON, and JSON as Luau values.

use mlua::{Lua, Table, Value as Luau};
use serde_json::{Map, Value as Json};

use super::limits::{VALUE_BYTES, VALUES};
use crate::{Error, limits::JSON_DEPTH};

/// The work of carrying one value, and one table, either way.
const VALUE_WORK: usize = 24;
const TABLE_WORK: usize = 100;
/// The most bytes that a number takes as JSON, with its comma.
const NUMBER_BYTES: usize = 25;

/// What carrying a value costs. It stays the same when a number in it changes.
pub(super) fn work(value: &Json) -> usize {
    match value {
        Json::String(text) => VALUE_WORK + text.len(),
        Json::Array(items) => TABLE_WORK + items.iter().map(work).sum::<usize>(),
        Json::Object(entries) => {
            TABLE_WORK + entries.iter().map(|(key, value)| VALUE_WORK + key.len() + work(value)).sum::<usize>()
        }
        _ => VALUE_WORK,
    }
}

/// The most bytes that a value can take as JSON, whatever its numbers become.
pub(super) fn most_bytes(value: &Json) -> usize {
    const ESCAPE_BYTES: usize = 6;
    let quoted = |text: &str| {
        4 + text.bytes().map(|byte| if byte < b'#' || byte == b'\\' { ESCAPE_BYTES } else { 1 }).sum::<usize>()
    };
    match value {
        Json::String(text) => quoted(text),
        Json::Array(items) => 3 + items.iter().map(most_bytes).sum::<usize>(),
        Json::Object(entries) => 3 + entries.iter().map(|(key, value)| quoted(key) + most_bytes(value)).sum::<usize>(),
        _ => NUMBER_BYTES,
    }
}

/// Writes 5 rather than 5.0, as users do. `number` must be finite.
pub(super) fn number(number: f64) -> Json {
    const EXACT: f64 = (1u64 << 53) as f64;
    if number.abs() <= EXACT && number as i64 as f64 == number { (number as i64).into() } else { number.into() }
}

pub(super) fn to_luau(lua: &Lua, value: &Json, frozen: bool) -> mlua::Result<Luau> {
    let table = match value {
        Json::Null => return Ok(Luau::Nil),
        Json::Bool(yes) => return Ok(Luau::Boolean(*yes)),
        Json::Number(number) => return Ok(Luau::Number(number.as_f64().unwrap_or(0.0) + 0.0)),
        Json::String(text) => return lua.create_string(text).map(Luau::String),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.iter().zip(1..).try_for_each(|(item, index)| table.raw_seti(index, to_luau(lua, item, frozen)?))?;
            table
        }
        Json::Object(entries) => {
            let table = lua.create_table_with_capacity(0, entries.len())?;
            entries.iter().try_for_each(|(key, value)| table.raw_set(key.as_str(), to_luau(lua, value, frozen)?))?;
            table
        }
    };
    table.set_readonly(frozen);
    Ok(Luau::Table(table))
}

/// `like` settles what Luau cannot tell apart: an empty list from an empty map, `null` from nothing, and long numbers.
pub(super) fn to_json(value: &Luau, like: &Json) -> Result<Json, Error> {
    Room { values: VALUES, bytes: VALUE_BYTES }.convert(value, like, 0)
}

/// What one conversion may still take.
struct Room {
    values: usize,
    bytes: usize,
}

fn too_large() -> Error {
    Error::limit(format!("it is past the limit of {VALUES} values or {VALUE_BYTES} bytes of strings; hand over less"))
}

impl Room {
    fn convert(&mut self, value: &Luau, like: &Json, depth: usize) -> Result<Json, Error> {
        let from_number = |given: f64| match given.is_finite() {
            true if like.as_f64() == Some(given) => Ok(like.clone()),
            true => Ok(number(given)),
            false => Err(Error::invalid(format!("{given} is not a finite number; look for a division by zero"))),
        };
        match value {
            Luau::Nil => Ok(Json::Null),
            Luau::Boolean(yes) => Ok(Json::Bool(*yes)),
            Luau::Integer(whole) => from_number(*whole as f64),
            Luau::Number(given) => from_number(*given),
            Luau::String(text) => self.text(&text.as_bytes()).map(Json::String),
            Luau::Table(table) => self.table(table, like, depth),
            other => Err(Error::invalid(format!(
                "a {} cannot be kept; use numbers, strings, booleans and tables",
                other.type_name()
            ))),
        }
    }

    fn text(&mut self, bytes: &[u8]) -> Result<String, Error> {
        self.bytes = self.bytes.checked_sub(bytes.len()).ok_or_else(too_large)?;
        let text =
            str::from_utf8(bytes).map_err(|_| Error::invalid("the string is not UTF-8; cut it between characters"))?;
        Ok(text.to_owned())
    }

    /// Goes through the entries in the order of their keys, so that even a refusal does not depend on Luau's own order.
    fn table(&mut self, table: &Table, like: &Json, depth: usize) -> Result<Json, Error> {
        if depth == JSON_DEPTH {
            return Err(Error::limit(format!(
                "it holds itself, or is past the limit of {JSON_DEPTH} levels; flatten it"
            )));
        }
        if table.metatable().is_some_and(|meta| meta.raw_get("is_handle").unwrap_or(false)) {
            return Err(Error::invalid("an object or a screen cannot be kept; use its id or name"));
        }
        let (mut listed, mut named, mut others) = (Vec::new(), Vec::new(), 0);
        let walked = table.for_each(|key: Luau, value: Luau| {
            self.values = self.values.checked_sub(1).ok_or(mlua::Error::StackError)?;
            match key {
                Luau::Integer(index) if (1..=VALUES as i64).contains(&index) => {
                    listed.push((index as usize - 1, value))
                }
                Luau::String(name) => named.push((name, value)),
                _ => others += 1,
            }
            Ok(())
        });
        walked.map_err(|_| too_large())?;
        if others > 0 || !listed.is_empty() && !named.is_empty() {
            return Err(Error::invalid(
                "its keys must be all strings, or all whole numbers from 1; use tostring on them",
            ));
        }
        if !listed.is_empty() || named.is_empty() && like.is_array() {
            listed.sort_by_key(|entry| entry.0);
            let length = listed.last().map_or(0, |entry| entry.0 + 1);
            self.values = self.values.checked_sub(length - listed.len()).ok_or_else(too_large)?;
            let mut items = vec![Json::Null; length];
            for (index, value) in listed {
                items[index] = self
                    .convert(&value, &like[index], depth + 1)
                    .map_err(|error| error.at(format_args!("[{}]", index + 1)))?;
            }
            return Ok(Json::Array(items));
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let nulls = like.as_object().into_iter().flatten().filter(|entry| entry.1.is_null());
        let mut entries: Map<_, _> = nulls.map(|(key, _)| (key.clone(), Json::Null)).collect();
        for (key, value) in named {
            let key = self.text(&key.as_bytes())?;
            let value = self.convert(&value, &like[&key], depth + 1).map_err(|error| error.at(&key))?;
            entries.insert(key, value);
        }
        Ok(Json::Object(entries))
    }
}
