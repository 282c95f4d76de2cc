//! From a scene as it is written to a world: its text, the files that it names, and the place of a mistake.

mod folder;
mod json;
mod source;
mod toml;

use spritecast_engine::Error;

pub use self::source::load_scene;
pub(crate) use self::{folder::Visited, source::Source};
use crate::text::{self, NotText};

/// The text of a script's file.
pub(crate) fn script_text(bytes: &[u8]) -> Result<String, Error> {
    let not_text = |NotText { line, .. }| Error::invalid(format!("line {line}: {}", NotText::MESSAGE));
    text::decode(bytes).map(String::from).map_err(not_text)
}

/// The index that a place such as `[3].sprite` starts with, and the rest.
fn after_index(place: &str) -> Option<(usize, &str)> {
    let (index, rest) = place.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest.strip_prefix('.').unwrap_or(rest)))
}

/// What follows `key`, if a place starts with it. Names may hold dots, so of several keys the longest is meant.
fn after_key<'a>(place: &'a str, key: &str) -> Option<&'a str> {
    let rest = place.strip_prefix(key)?;
    rest.strip_prefix('.').or((rest.is_empty() || rest.starts_with('[')).then_some(rest))
}
