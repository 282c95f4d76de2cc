//! Parses JSON within limits on its size and depth, and explains syntax errors and invalid values.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};
use spritecast_engine::{Error, limits::JSON_DEPTH, spec};
use spritecast_runtime::memory::Reserve;

use crate::{
    limits::JSON_VALUES,
    text::{self, NotText},
};

/// The estimated bytes for a parsed JSON object, whether it becomes an object of a world or a map in `data`.
const OBJECT_MEMORY: usize = 900;
/// The estimated bytes for each further value, in a list whose capacity may be twice its length.
const VALUE_MEMORY: usize = 80;

/// Why a JSON or TOML document was refused.
#[derive(Debug)]
pub enum ParseError {
    /// The text is not well formed.
    Syntax { line: usize, column: usize, message: String },
    /// The text is well formed, but has an invalid value or exceeds a limit.
    Invalid(Error),
}

impl ParseError {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let (line, column) = text::position(text, offset);
        Self::Syntax { line, column, message: message.into() }
    }
}

impl From<NotText> for ParseError {
    fn from(NotText { line, column }: NotText) -> Self {
        Self::Syntax { line, column, message: NotText::MESSAGE.into() }
    }
}

/// How a document holds its records. A record is one object or operation, and may have only so many values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// The document is a single record.
    One,
    /// The document is a single record, or a list of at most this many.
    List(usize),
    /// The document is an object that holds a list of at most this many records.
    Scene(usize),
}

/// Parses a document, after asking `reserve` for the estimated memory of parsing and applying it.
pub fn parse<T: DeserializeOwned>(text: &str, layout: Layout, reserve: Reserve<'_>) -> Result<T, ParseError> {
    check(text, layout, reserve)?;
    deserialize(text)
}

/// The checks of [`parse`] that come before any value is read.
pub(crate) fn check(text: &str, layout: Layout, reserve: Reserve<'_>) -> Result<(), ParseError> {
    reserve(estimate_memory(text, layout)?).map_err(|error| ParseError::Invalid(error.into()))?;
    if text.trim_start().starts_with('[') && !matches!(layout, Layout::List(_)) {
        // serde would accept a list for a struct, and assign its items to the fields in order.
        check_syntax(text)?;
        return Err(ParseError::Invalid(Error::invalid("a list does not fit here; use an object, as in {...}")));
    }
    Ok(())
}

/// Parses a document whose size has been checked.
pub(crate) fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    // Keeping track of the path is slow, so it is done only for a document that is known to be wrong.
    serde_json::from_str(text).or_else(|_| deserialize_with_path(text))
}

/// It is never inlined, so that other crates share this crate's copies of it.
#[inline(never)]
fn deserialize_with_path<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    let text = without_lone_surrogates(text);
    check_syntax(&text)?;
    spec::parse(&mut serde_json::Deserializer::from_str(&text)).map_err(ParseError::Invalid)
}

/// Replaces each escape of half a surrogate pair by that of U+FFFD, which is as long. JavaScript, Java and C# make such
/// an escape of a text that was cut inside an emoji.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\ud800".len();
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(distance) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += distance;
        at += match (unit(at), unit(at + ESCAPE)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE,
            (Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(at..at + ESCAPE, r"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    mended
}

/// Estimates the memory that parsing will take, in one scan that allocates nothing. Refuses a document that is nested
/// too deeply, or has too many records or too many values in one record.
fn estimate_memory(text: &str, layout: Layout) -> Result<usize, ParseError> {
    let (record_depth, max_records) = match layout {
        Layout::List(max) if text.trim_start().starts_with('[') => (2, max),
        Layout::Scene(max) => (3, max),
        _ => (1, 1),
    };
    let bytes = text.as_bytes();
    let (mut depth, mut in_list, mut records, mut values) = (0usize, false, 0usize, None);
    let (mut offset, mut memory) = (0, 2 * text.len());
    while let Some(&byte) = bytes.get(offset) {
        match byte {
            b'"' => offset = end_of_string(bytes, offset + 1),
            b'{' | b'[' => {
                depth += 1;
                memory += if byte == b'{' { OBJECT_MEMORY } else { 2 * VALUE_MEMORY };
                if depth > JSON_DEPTH {
                    let message = format!("this is past the limit of JSON nesting; use at most {JSON_DEPTH} levels");
                    return Err(ParseError::at(text, offset, message));
                } else if depth + 1 == record_depth {
                    in_list = byte == b'[';
                } else if depth == record_depth && byte == b'{' {
                    (records, values) = (records + usize::from(in_list), Some(0));
                }
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                values = values.filter(|_| depth >= record_depth);
            }
            b',' => (values, memory) = (values.map(|count| count + 1), memory + VALUE_MEMORY),
            _ => {}
        }
        if records > max_records {
            let message =
                format!("the list is past the limit of {max_records} objects; use fewer, or raise --max-objects");
            return Err(ParseError::Invalid(Error::limit(message).at("objects")));
        }
        if values > Some(JSON_VALUES) {
            let message =
                format!("one object is past the limit of {JSON_VALUES} JSON values; keep large data elsewhere");
            return Err(ParseError::Invalid(Error::limit(message)));
        }
        offset += 1;
    }
    Ok(memory)
}

/// The offset of the quote that ends a string, or an offset past the text if there is none.
fn end_of_string(bytes: &[u8], mut offset: usize) -> usize {
    while offset < bytes.len() && bytes[offset] != b'"' {
        offset += if bytes[offset] == b'\\' { 2 } else { 1 };
    }
    offset
}

/// Finds the first syntax error, and explains the common ones in plainer words than serde's.
fn check_syntax(text: &str) -> Result<(), ParseError> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = text.split_at(offset);
    let full = error.to_string();
    let serde_message = full.rsplit_once(" at line ").map_or(&*full, |(message, _)| message);
    let (cause, hint) = if text.trim().is_empty() {
        ("there is no JSON here", "write at least {}")
    } else if let Some(diagnosis) = text::diagnose_paste(text, offset).filter(|_| !error.is_eof()) {
        diagnosis
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        ("JSON has no NaN or Infinity", "give a finite number")
    } else if error.is_eof() {
        ("the JSON ends too early", "close its quotes and brackets")
    } else if before.trim_end().ends_with(',') && rest.starts_with([']', '}']) {
        ("JSON allows no comma after the last item", "remove it")
    } else if before.trim().is_empty() && rest.starts_with('<') {
        ("this is XML or HTML, not JSON", "spritecast-server convert turns a Tiled map into JSON")
    } else if rest.starts_with(['/', '#']) {
        ("JSON has no comments", "remove this one")
    } else if rest.starts_with('\'') || serde_message == "key must be a string" {
        ("JSON has straight double quotes around names and text", "add them, and keep your shell from removing them")
    } else if serde_message == "invalid escape" {
        ("this backslash starts no escape", r"write it twice, as in C:\\art")
    } else if serde_message == "trailing characters" {
        ("more follows the end of the JSON", "remove it, or put the values in a list")
    } else {
        (serde_message, "this has to be valid JSON")
    };
    Err(ParseError::at(text, offset, format!("{cause}; {hint}")))
}
