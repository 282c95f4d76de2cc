//! Reads any serde format, and words its complaints as a place, a cause and a cure.

use serde::{Deserialize, Deserializer};
use serde_path_to_error::Segment;

use crate::{
    error::{Error, closest},
    tagged::{FIELD_END, FIELD_START},
};

/// How much of what a user wrote is quoted back.
const QUOTED_CHARACTERS: usize = 130;
/// The longest complaint.
const MESSAGE_CHARACTERS: usize = 1_000;

/// Reads a value. A refusal's place is the path of the value at fault, as in `objects[3].sprite`.
pub fn parse<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, Error> {
    parse_with(from, |error| without_position(&error.to_string()).into())
}

/// [`parse`], for a format whose errors print more than serde's message. `message` picks that out.
pub fn parse_with<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
    message: impl FnOnce(&D::Error) -> String,
) -> Result<T, Error> {
    serde_path_to_error::deserialize(from).map_err(|error| {
        let message = message(error.inner());
        let (field, message) = reword(&message);
        let mut path: Vec<_> = error.path().iter().filter_map(step).collect();
        // The path stops short of the field when serde had to read ahead, as it does to find a tag.
        path.extend(field.map(|field| clip(field, QUOTED_CHARACTERS)).filter(|field| path.last() != Some(field)));
        path.iter().rfold(Error::invalid(message), |error, step| error.at(step))
    })
}

fn step(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(format!("[{index}]")),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(clip(key, QUOTED_CHARACTERS)),
        Segment::Unknown => None,
    }
}

fn without_position(message: &str) -> &str {
    let is_position = |rest: &str| rest.split(" column ").all(|number| number.parse::<usize>().is_ok());
    message.rsplit_once(" at line ").filter(|(_, rest)| is_position(rest)).map_or(message, |(start, _)| start)
}

/// The field that one of serde's stock messages is about, and that message in plainer words.
fn reword(message: &str) -> (Option<&str>, String) {
    let quoted = |start| message.strip_prefix(start).and_then(|rest: &str| rest.strip_suffix('`'));
    let mismatch = |start| message.strip_prefix(start).and_then(|rest: &str| rest.rsplit_once(", expected "));
    if let Some((field, rest)) = message.strip_prefix(FIELD_START).and_then(|rest| rest.split_once(FIELD_END)) {
        (Some(field), reword(rest).1)
    } else if let Some((field, known)) = unknown(message, "unknown field `") {
        (Some(field), format!("unknown field; {}", suggestion(field, &known)))
    } else if let Some((word, known)) = unknown(message, "unknown variant `") {
        (None, format!("unknown value {:?}; {}", clip(word, QUOTED_CHARACTERS), suggestion(word, &known)))
    } else if let Some(field) = quoted("missing field `") {
        (Some(field), "this field is missing; add it".into())
    } else if let Some(field) = quoted("duplicate field `") {
        (Some(field), "this field is given twice; keep one".into())
    } else if let Some((found, wanted)) = mismatch("invalid type: ").or_else(|| mismatch("invalid value: ")) {
        (None, format!("{} does not fit here; use {}", plain_value(found), plain_type(wanted)))
    } else if let Some((length, wanted)) = mismatch("invalid length ") {
        (None, format!("a list of {length} does not fit here; use {}", plain_type(wanted)))
    } else if message == "trailing characters" {
        (None, "the list is too long; leave out the extra items".into())
    } else if message == "expected value" {
        (None, "this does not fit here; use one of the field's words, in quotes".into())
    } else {
        (None, clip(message, MESSAGE_CHARACTERS))
    }
}

/// The word that serde does not know, and those that it does.
fn unknown<'a>(message: &'a str, start: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let rest = message.strip_prefix(start)?;
    let (word, known) = rest.rsplit_once("`, expected ").or_else(|| rest.rsplit_once("`, there are no "))?;
    Some((word, known.split('`').skip(1).step_by(2).collect()))
}

fn suggestion(word: &str, known: &[&str]) -> String {
    match (closest(word, known.iter().copied()), known) {
        (Some(near), _) => format!("did you mean {near:?}?"),
        (None, []) => "leave it out".into(),
        (None, [only]) => format!("use {only}"),
        (None, _) => format!("use one of {}", known.join(", ")),
    }
}

fn plain_value(found: &str) -> String {
    match found {
        "sequence" => "a list".into(),
        "map" => "an object".into(),
        "unit value" | "Option value" => "null".into(),
        _ if found.starts_with("string ") => format!("the {}", clip(found, QUOTED_CHARACTERS)),
        _ => clip(found.split('`').nth(1).unwrap_or(found), QUOTED_CHARACTERS),
    }
}

fn plain_type(wanted: &str) -> String {
    match wanted {
        "a boolean" => "true or false".into(),
        "a sequence" => "a list".into(),
        "a map" => "entries by name".into(),
        "f32" | "f64" => "a number".into(),
        "i32" | "i64" => "a whole number".into(),
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0".into(),
        _ if wanted.starts_with("struct ") => "an object".into(),
        _ if wanted.starts_with("enum ") || wanted == "variant identifier" => "one of the field's words".into(),
        _ => wanted.replace("an array of length", "a list of").replace("a tuple of size", "a list of"),
    }
}

fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
