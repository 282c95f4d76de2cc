//! Parses JSON within limits on its size and depth, and explains syntax errors and invalid values.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};
use spritecast_engine::{Error, limits::JSON_DEPTH, spec};
pub use spritecast_runtime::memory::json::Layout;
use spritecast_runtime::memory::{
    Reserve,
    json::{Excess, estimate_memory},
};

use crate::text::{self, NotText};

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

/// Parses a document, after asking `reserve` for the estimated memory of parsing and applying it.
pub fn parse<T: DeserializeOwned>(text: &str, layout: Layout, reserve: Reserve<'_>) -> Result<T, ParseError> {
    check(text, layout, reserve)?;
    deserialize(text)
}

/// The checks of [`parse`] that come before any value is read.
pub(crate) fn check(text: &str, layout: Layout, reserve: Reserve<'_>) -> Result<(), ParseError> {
    let memory = estimate_memory(text, layout).map_err(|excess| match excess {
        Excess::Depth { offset } => {
            let message = format!("this is past the limit of JSON nesting; use at most {JSON_DEPTH} levels");
            ParseError::at(text, offset, message)
        }
        Excess::Count(error) => ParseError::Invalid(error),
    })?;
    reserve(memory).map_err(|error| ParseError::Invalid(error.into()))?;
    if text.trim_start().starts_with('[') && !matches!(layout, Layout::List(_)) {
        // serde would accept a list for a struct, and assign its items to the fields in order.
        check_syntax(text)?;
        return Err(ParseError::Invalid(Error::invalid("a list does not fit here; use an object, as in {...}")));
    }
    Ok(())
}

/// Parses a document whose size has been checked.
pub(crate) fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    if let Ok(value) = spec::json::from_str(text) {
        return Ok(value);
    }
    let text = without_lone_surrogates(text);
    if let Cow::Owned(mended) = &text
        && let Ok(value) = spec::json::from_str(mended)
    {
        return Ok(value);
    }
    check_syntax(&text)?;
    // Keeping track of the path is slow, so it is done only for a document that is known to be wrong.
    spritecast_error_path::in_text(&text).map_err(ParseError::Invalid)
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
