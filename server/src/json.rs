//! Reads JSON within the limits, and tells what does not parse from what parses but is wrong.

use serde::de::{DeserializeOwned, IgnoredAny};
use spritecast_engine::{Error, limits::JSON_DEPTH, spec};
use spritecast_runtime::memory::Reserve;

use crate::{
    limits::JSON_VALUES,
    text::{self, NotText},
};

/// What a JSON object takes, be it as an object in a world or as a map in `data`.
const OBJECT_MEMORY: usize = 900;
/// What any further value takes, in a list that may have grown to twice its length.
const VALUE_MEMORY: usize = 80;

#[derive(Debug)]
pub(crate) enum JsonError {
    Syntax { line: usize, column: usize, message: String },
    Wrong(Error),
}

impl JsonError {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let (line, column) = text::position(text, offset);
        Self::Syntax { line, column, message: message.into() }
    }
}

impl From<NotText> for JsonError {
    fn from(NotText { line, column }: NotText) -> Self {
        Self::Syntax { line, column, message: NotText::MESSAGE.into() }
    }
}

/// Where the records of a document are: the objects or operations, each of which is of bounded size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// The document is one.
    One,
    /// The document is one, or a list of at most so many.
    List(usize),
    /// The document has a list of at most so many.
    Scene(usize),
}

/// `reserve` is asked for about the memory that parsing the text and applying it will take.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, layout: Layout, reserve: Reserve<'_>) -> Result<T, JsonError> {
    reserve(measure(text, layout)?).map_err(|refusal| JsonError::Wrong(refusal.into()))?;
    if text.trim_start().starts_with('[') && !matches!(layout, Layout::List(_)) {
        // serde would take the items for the fields, in their order.
        check_syntax(text)?;
        return Err(JsonError::Wrong(Error::invalid("a list does not fit here; use an object, as in {...}")));
    }
    // Keeping track of the path is slow, so it is done only for a document that is known to be wrong.
    serde_json::from_str(text).or_else(|_| {
        check_syntax(text)?;
        spec::parse(&mut serde_json::Deserializer::from_str(text)).map_err(JsonError::Wrong)
    })
}

/// Refuses a document that would take far more memory than any that is allowed, before it is taken. Of others it
/// estimates the memory.
fn measure(text: &str, layout: Layout) -> Result<usize, JsonError> {
    let (record_depth, most_records) = match layout {
        Layout::List(most) if text.trim_start().starts_with('[') => (2, most),
        Layout::Scene(most) => (3, most),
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
                    return Err(JsonError::at(text, offset, message));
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
        if records > most_records {
            let message =
                format!("the list is past the limit of {most_records} objects; use fewer, or raise --max-objects");
            return Err(JsonError::Wrong(Error::limit(message).at("objects")));
        }
        if values > Some(JSON_VALUES) {
            let message =
                format!("one object is past the limit of {JSON_VALUES} JSON values; keep large data elsewhere");
            return Err(JsonError::Wrong(Error::limit(message)));
        }
        offset += 1;
    }
    Ok(memory)
}

/// The offset of the quote that ends a string, or one past the text.
fn end_of_string(bytes: &[u8], mut offset: usize) -> usize {
    while offset < bytes.len() && bytes[offset] != b'"' {
        offset += if bytes[offset] == b'\\' { 2 } else { 1 };
    }
    offset
}

fn check_syntax(text: &str) -> Result<(), JsonError> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = text.split_at(offset);
    let full = error.to_string();
    let stock = full.rsplit_once(" at line ").map_or(&*full, |(message, _)| message);
    let (cause, cure) = if text.trim().is_empty() {
        ("there is no JSON here", "write at least {}")
    } else if let Some(fault) = text::pasting_fault(text, offset).filter(|_| !error.is_eof()) {
        fault
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        ("JSON has no NaN or Infinity", "give a finite number")
    } else if error.is_eof() {
        ("the JSON ends too early", "close its quotes and brackets")
    } else if before.trim_end().ends_with(',') && rest.starts_with([']', '}']) {
        ("JSON allows no comma after the last item", "remove it")
    } else if rest.starts_with(['/', '#']) {
        ("JSON has no comments", "remove this one")
    } else if rest.starts_with('\'') || stock == "key must be a string" {
        ("JSON has straight double quotes around names and text", "add them, and keep your shell from removing them")
    } else if stock == "invalid escape" {
        ("this backslash starts no escape", r"write it twice, as in C:\\art")
    } else if stock == "trailing characters" {
        ("more follows the end of the JSON", "remove it, or put the values in a list")
    } else {
        (stock, "this has to be valid JSON")
    };
    Err(JsonError::at(text, offset, format!("{cause}; {cure}")))
}
