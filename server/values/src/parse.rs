//! Deserialises from any serde format, and rewords serde's errors as a place, a cause and a cure.

use serde::{Deserialize, Deserializer};
use serde_path_to_error::Segment;

use crate::{
    error::{Error, closest},
    tagged::{FIELD_END, FIELD_START},
};

/// The most characters of the input that an error quotes.
const QUOTED_CHARACTERS: usize = 130;
/// The most characters of a message that is passed on unchanged.
const MESSAGE_CHARACTERS: usize = 1_000;

/// Deserialises a value. An error's place is the path of the value at fault, as in `objects[3].sprite`.
pub fn parse<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, Error> {
    serde_path_to_error::deserialize(from).map_err(|error| to_error(&error.inner().to_string(), error.path()))
}

fn to_error(message: &str, path: &serde_path_to_error::Path) -> Error {
    let (field, message) = reword(without_position(message));
    let mut path: Vec<_> = path.iter().filter_map(path_step).collect();
    // The path lacks the field when serde had to buffer the input, as it does to find an enum's tag.
    path.extend(field.map(|field| truncate(field, QUOTED_CHARACTERS)).filter(|field| path.last() != Some(field)));
    path.iter().rfold(Error::invalid(message), |error, step| error.at(step))
}

fn path_step(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(format!("[{index}]")),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(truncate(key, QUOTED_CHARACTERS)),
        Segment::Unknown => None,
    }
}

/// Strips serde_json's "at line 1 column 2" from the end of a message.
fn without_position(message: &str) -> &str {
    let is_position = |rest: &str| rest.split(" column ").all(|number| number.parse::<usize>().is_ok());
    message.rsplit_once(" at line ").filter(|(_, rest)| is_position(rest)).map_or(message, |(start, _)| start)
}

/// Rewords one of serde's standard messages. Also returns the field that the message is about, if it names one.
fn reword(message: &str) -> (Option<&str>, String) {
    let quoted = |start| message.strip_prefix(start).and_then(|rest: &str| rest.strip_suffix('`'));
    let mismatch = |start| message.strip_prefix(start).and_then(|rest: &str| rest.rsplit_once(", expected "));
    if let Some((field, rest)) = message.strip_prefix(FIELD_START).and_then(|rest| rest.split_once(FIELD_END)) {
        (Some(field), reword(rest).1)
    } else if let Some((field, known)) = unknown_word(message, "unknown field `") {
        (Some(field), format!("unknown field; {}", suggestion(field, &known)))
    } else if let Some((word, known)) = unknown_word(message, "unknown variant `") {
        (None, format!("unknown value {:?}; {}", truncate(word, QUOTED_CHARACTERS), suggestion(word, &known)))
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
        (None, truncate(message, MESSAGE_CHARACTERS))
    }
}

/// Extracts the unknown word and the expected words from an "unknown field" or "unknown variant" message.
fn unknown_word<'a>(message: &'a str, start: &str) -> Option<(&'a str, Vec<&'a str>)> {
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
        _ if found.starts_with("string ") => format!("the {}", truncate(found, QUOTED_CHARACTERS)),
        _ => truncate(found.split('`').nth(1).unwrap_or(found), QUOTED_CHARACTERS),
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

fn truncate(text: &str, max_characters: usize) -> String {
    text.char_indices().nth(max_characters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
