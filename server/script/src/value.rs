//! Converts between Luau values and JSON, and computes the work that a script is charged for a conversion.

use mlua::{Lua, Table, Value as Luau};
use serde_json::{Map, Value as Json};
use spritecast_engine::{limits::JSON_DEPTH, spec::Data};
use spritecast_values::Error;

use crate::limits::{VALUE_BYTES, VALUES};

/// The work of converting one scalar or key, in either direction.
const VALUE_WORK: usize = 24;
/// The work of converting a table, without its entries.
const TABLE_WORK: usize = 100;
/// The most bytes that a number takes as JSON, with its comma.
const NUMBER_BYTES: usize = 25;

/// The work of converting `value`. All numbers cost the same, so a cached result stays right when one changes.
pub(crate) fn work(value: &Json) -> usize {
    match value {
        Json::String(text) => VALUE_WORK + text.len(),
        Json::Array(items) => TABLE_WORK + items.iter().map(work).sum::<usize>(),
        Json::Object(entries) => {
            TABLE_WORK + entries.iter().map(|(key, value)| VALUE_WORK + key.len() + work(value)).sum::<usize>()
        }
        _ => VALUE_WORK,
    }
}

/// An upper bound on the length of `value` as JSON text, which still holds if any of its numbers change.
pub(crate) fn max_json_bytes(value: &Json) -> usize {
    const ESCAPE_BYTES: usize = 6;
    let quoted = |text: &str| {
        4 + text.bytes().map(|byte| if byte < b'#' || byte == b'\\' { ESCAPE_BYTES } else { 1 }).sum::<usize>()
    };
    match value {
        Json::String(text) => quoted(text),
        Json::Array(items) => 3 + items.iter().map(max_json_bytes).sum::<usize>(),
        Json::Object(entries) => {
            3 + entries.iter().map(|(key, value)| quoted(key) + max_json_bytes(value)).sum::<usize>()
        }
        _ => NUMBER_BYTES,
    }
}

/// Whether a list in `value` holds a `null`, which leaves a hole in its table.
pub(crate) fn has_holes(value: &Json) -> bool {
    match value {
        Json::Array(items) => items.iter().any(|item| item.is_null() || has_holes(item)),
        Json::Object(entries) => entries.values().any(has_holes),
        _ => false,
    }
}

/// Converts JSON to a Luau value. With `frozen`, all its tables are read-only.
pub(crate) fn to_luau(lua: &Lua, value: &Json, frozen: bool) -> mlua::Result<Luau> {
    let table = match value {
        Json::Null => return Ok(Luau::Nil),
        Json::Bool(flag) => return Ok(Luau::Boolean(*flag)),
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

/// Converts a Luau value to JSON, within the limits [`VALUES`] and [`VALUE_BYTES`].
///
/// `template` is the value being replaced, or one of the expected shape. It decides what Luau cannot represent: whether
/// an empty table is a list or a map, which absent keys are `null`, and the digits of integers too long for an `f64`.
pub(crate) fn to_json(value: &Luau, template: &Json) -> Result<Json, Error> {
    JsonConverter { values_left: VALUES, bytes_left: VALUE_BYTES }.convert(value, template, 0)
}

/// One conversion to JSON, with what is left of its limits.
struct JsonConverter {
    values_left: usize,
    bytes_left: usize,
}

fn too_large() -> Error {
    Error::limit(format!("it is past the limit of {VALUES} values or {VALUE_BYTES} bytes of strings; hand over less"))
}

impl JsonConverter {
    fn convert(&mut self, value: &Luau, template: &Json, depth: usize) -> Result<Json, Error> {
        let from_number = |given: f64| match given.is_finite() {
            true if template.as_f64() == Some(given) => Ok(template.clone()),
            true => Ok(Data::number(given)),
            false => Err(Error::invalid(format!("{given} is not a finite number; look for a division by zero"))),
        };
        match value {
            Luau::Nil => Ok(Json::Null),
            Luau::Boolean(flag) => Ok(Json::Bool(*flag)),
            Luau::Integer(whole) => from_number(*whole as f64),
            Luau::Number(given) => from_number(*given),
            Luau::String(text) => self.text(&text.as_bytes()).map(Json::String),
            Luau::Table(table) => self.table(table, template, depth),
            other => Err(Error::invalid(format!(
                "a {} cannot be kept; use numbers, strings, booleans and tables",
                other.type_name()
            ))),
        }
    }

    fn text(&mut self, bytes: &[u8]) -> Result<String, Error> {
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(too_large)?;
        let text =
            str::from_utf8(bytes).map_err(|_| Error::invalid("the string is not UTF-8; cut it between characters"))?;
        Ok(text.to_owned())
    }

    /// Converts the entries in the order of their keys, so that not even an error depends on Luau's order of iteration.
    fn table(&mut self, table: &Table, template: &Json, depth: usize) -> Result<Json, Error> {
        if depth == JSON_DEPTH {
            return Err(Error::limit(format!(
                "it holds itself, or is past the limit of {JSON_DEPTH} levels; flatten it"
            )));
        }
        if table.metatable().is_some_and(|meta| meta.raw_get("is_handle").unwrap_or(false)) {
            return Err(Error::invalid("an object or a screen cannot be kept; use its id or name"));
        }
        let (mut indexed, mut named, mut other_keys) = (Vec::new(), Vec::new(), 0);
        let collected = table.for_each(|key: Luau, value: Luau| {
            self.values_left = self.values_left.checked_sub(1).ok_or(mlua::Error::StackError)?;
            match key {
                Luau::Integer(index) if (1..=VALUES as i64).contains(&index) => {
                    indexed.push((index as usize - 1, value))
                }
                Luau::String(name) => named.push((name, value)),
                _ => other_keys += 1,
            }
            Ok(())
        });
        collected.map_err(|_| too_large())?;
        if other_keys > 0 || !indexed.is_empty() && !named.is_empty() {
            return Err(Error::invalid(
                "its keys must be all strings, or all whole numbers from 1; use tostring on them",
            ));
        }
        if !indexed.is_empty() || named.is_empty() && template.is_array() {
            indexed.sort_by_key(|entry| entry.0);
            let length = indexed.last().map_or(0, |entry| entry.0 + 1);
            self.values_left = self.values_left.checked_sub(length - indexed.len()).ok_or_else(too_large)?;
            let mut items = vec![Json::Null; length];
            for (index, value) in indexed {
                items[index] = self
                    .convert(&value, &template[index], depth + 1)
                    .map_err(|error| error.at(format_args!("[{}]", index + 1)))?;
            }
            return Ok(Json::Array(items));
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let nulls = template.as_object().into_iter().flatten().filter(|entry| entry.1.is_null());
        let mut entries: Map<_, _> = nulls.map(|(key, _)| (key.clone(), Json::Null)).collect();
        for (key, value) in named {
            let key = self.text(&key.as_bytes())?;
            let value = self.convert(&value, &template[&key], depth + 1).map_err(|error| error.at(&key))?;
            entries.insert(key, value);
        }
        Ok(Json::Object(entries))
    }
}
