//! Parses a scene from TOML, and finds a value in the text by its path, so that an error can name its line and column.

use serde_json::{Number, Value};
use spritecast_engine::{Error, spec::Scene};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::field_path::{strip_index, strip_key};
use crate::{
    json::{self, ParseError},
    text,
};

pub(super) fn parse(text: &str) -> Result<Scene, ParseError> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (line, column) = text::position(text, offset);
        let hint = match error.message() {
            message if message.contains("escape") || message.contains("unicode") => {
                r"write a path with / or in single quotes, as in 'art\ship.png'"
            }
            _ => "this has to be valid TOML",
        };
        let (cause, hint) = text::diagnose_paste(text, offset).unwrap_or((error.message(), hint));
        ParseError::Syntax { line, column, message: format!("{cause:.200}; {hint}") }
    })?;
    let mut json = String::with_capacity(text.len());
    write_json(&DeValue::Table(table.into_inner()), Place::Scene, &mut json).map_err(ParseError::Invalid)?;
    json::deserialize(&json)
}

/// Where in a scene a value stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Scene,
    Objects,
    /// In a field of an object.
    Field,
    /// At a field whose value is one of some names.
    Choice,
    /// In the `data` of an object, or in its `state`, which is ignored.
    Data,
    Other,
}

impl Place {
    fn at(self, key: &str) -> Self {
        match (self, key) {
            (Self::Scene, "objects") => Self::Objects,
            (Self::Objects, "data" | "state") | (Self::Data, _) => Self::Data,
            (Self::Objects | Self::Field, "collide" | "on_collision" | "ease" | "turn" | "repeat" | "align") => {
                Self::Choice
            }
            (Self::Field, "left" | "right" | "top" | "bottom") => Self::Choice,
            (Self::Objects | Self::Field, _) => Self::Field,
            _ => Self::Other,
        }
    }
}

/// Appends a value as JSON. Reading a scene from that spares the build a second parser of all its types.
///
/// JSON has no dates, so one becomes the text that it was written as. `inf` and `nan` are refused, but in an object's
/// `data`, where they become `null`.
fn write_json(value: &DeValue<'_>, place: Place, json: &mut String) -> Result<(), Error> {
    let quoted = |text: &str| Value::from(text).to_string();
    if let Some(name) = value.as_table().filter(|_| place == Place::Choice).and_then(variant_name) {
        *json += &quoted(name);
        return Ok(());
    }
    match value {
        DeValue::String(text) => *json += &quoted(text),
        DeValue::Datetime(date) => *json += &quoted(&date.to_string()),
        DeValue::Boolean(flag) => *json += &flag.to_string(),
        DeValue::Integer(whole) => {
            let too_large = |_| Error::invalid("this number is too large; use a smaller one");
            *json += &i128::from_str_radix(whole.as_str(), whole.radix()).map_err(too_large)?.to_string();
        }
        DeValue::Float(float) => match float.as_str().parse().ok().and_then(Number::from_f64) {
            Some(number) => *json += &number.to_string(),
            None if place == Place::Data && !float.as_str().contains(|c: char| c.is_ascii_digit()) => *json += "null",
            None => return Err(Error::invalid(format!("{:.20} is not finite; use a number", float.as_str()))),
        },
        DeValue::Array(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                json.extend((index > 0).then_some(','));
                write_json(item.get_ref(), place, json).map_err(|error| error.at(format_args!("[{index}]")))?;
            }
            json.push(']');
        }
        DeValue::Table(entries) => {
            json.push('{');
            for (index, (key, entry)) in entries.iter().enumerate() {
                let key = key.get_ref();
                json.extend((index > 0).then_some(','));
                *json += &(quoted(key) + ":");
                write_json(entry.get_ref(), place.at(key), json).map_err(|error| error.at(key))?;
            }
            json.push('}');
        }
    }
    Ok(())
}

/// The name in `{ none = {} }` or `{ none = [] }`, which is how TOML libraries may write the choice `"none"`.
fn variant_name<'a>(table: &'a DeTable<'_>) -> Option<&'a str> {
    let (name, value) = table.iter().next().filter(|_| table.len() == 1)?;
    let is_empty = match value.get_ref() {
        DeValue::Table(entries) => entries.is_empty(),
        DeValue::Array(items) => items.is_empty(),
        _ => false,
    };
    is_empty.then_some(name.get_ref())
}

/// The byte offset of the value at `path`, or of the innermost value on that path that exists.
pub(super) fn locate(text: &str, mut path: &str) -> usize {
    let Ok(table) = DeTable::parse(text) else { return 0 };
    let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let mut value = &root;
    while let Some((inner, rest)) = descend(value.get_ref(), path) {
        (value, path) = (inner, rest);
    }
    value.span().start
}

/// Follows the first step of `path` into `value`. Returns the inner value and the rest of the path.
fn descend<'v, 't, 'p>(value: &'v DeValue<'t>, path: &'p str) -> Option<(&'v Spanned<DeValue<'t>>, &'p str)> {
    if let DeValue::Array(items) = value {
        let (index, rest) = strip_index(path)?;
        return Some((items.get(index)?, rest));
    }
    let matches = value.as_table()?.iter().filter_map(|(key, inner)| Some((inner, strip_key(path, key.get_ref())?)));
    matches.min_by_key(|(_, rest)| rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinity_is_allowed_only_in_the_data_and_the_state_of_an_object() {
        assert!(parse("[[objects]]\ndata = {a = [inf]}\nstate = {a = nan}").is_ok());
        let Err(ParseError::Invalid(error)) = parse("[screens.data]\nz = inf") else { panic!("it is not refused") };
        assert_eq!(error.to_string(), "screens.data.z: inf is not finite; use a number");
        assert!(parse("[[objects]]\ndata = {a = 1e999}").is_err());
    }

    #[test]
    fn a_choice_may_be_a_table_of_its_name() {
        let object = |fields: &str| {
            let Ok(scene) = parse(&format!("[[objects]]\n{fields}")) else { panic!("{fields} is refused") };
            serde_json::to_value(scene).unwrap()["objects"][0].take()
        };
        let tables = "collide = {none = {}}\ntween = {to = {x = 1}, duration = 1, ease = {out = []}}";
        assert_eq!(object(tables), object("collide = 'none'\ntween = {to = {x = 1}, duration = 1, ease = 'out'}"));
        assert_eq!(object("data = {ease = {out = {}}}")["data"], serde_json::json!({"ease": {"out": {}}}));
    }
}
