//! Estimates what a JSON document will take before it is parsed, and refuses one that is past the limits.

use spritecast_engine::{Error, limits::JSON_DEPTH};

use crate::limits::JSON_VALUES;

/// The estimated bytes for a parsed JSON object, whether it becomes an object of a world or a map in `data`.
const OBJECT_MEMORY: usize = 900;
/// The estimated bytes for each further value, in a list whose capacity may be twice its length.
const VALUE_MEMORY: usize = 80;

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

/// What a document has too much of.
pub enum Excess {
    /// The bracket at this byte is nested more than [`JSON_DEPTH`] levels deep.
    Depth { offset: usize },
    /// Records, or values in one record.
    Count(Error),
}

/// Estimates the memory that parsing will take, in one scan that allocates nothing. Refuses a document that is nested
/// too deeply, or has too many records or too many values in one record.
pub fn estimate_memory(text: &str, layout: Layout) -> Result<usize, Excess> {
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
                    return Err(Excess::Depth { offset });
                } else if depth + 1 == record_depth {
                    in_list = byte == b'[';
                } else if depth == record_depth && byte == b'{' {
                    (records, values) = (records + usize::from(in_list), Some(0));
                    if records > max_records {
                        return Err(too_many_records(max_records));
                    }
                }
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                values = values.filter(|_| depth >= record_depth);
            }
            b',' if values == Some(JSON_VALUES) => return Err(too_many_values()),
            b',' => (values, memory) = (values.map(|count| count + 1), memory + VALUE_MEMORY),
            _ => {}
        }
        offset += 1;
    }
    Ok(memory)
}

#[cold]
fn too_many_records(limit: usize) -> Excess {
    let message = format!("the list is past the limit of {limit} objects; use fewer, or raise --max-objects");
    Excess::Count(Error::limit(message).at("objects"))
}

#[cold]
fn too_many_values() -> Excess {
    let message = format!("one object is past the limit of {JSON_VALUES} JSON values; keep large data elsewhere");
    Excess::Count(Error::limit(message))
}

/// The offset of the quote that ends a string, or an offset past the text if there is none.
#[inline]
fn end_of_string(bytes: &[u8], mut offset: usize) -> usize {
    while let Some(&byte) = bytes.get(offset) {
        match byte {
            b'"' => break,
            b'\\' => offset += 2,
            _ => offset += 1,
        }
    }
    offset
}
