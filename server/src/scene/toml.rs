//! Parses a scene from TOML, and finds a value in the text by its path, so that an error can name its line and column.

use spritecast_engine::spec::{self, Scene};
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::field_path::{strip_index, strip_key};
use crate::{json::ParseError, text};

pub(super) fn parse(text: &str) -> Result<Scene, ParseError> {
    let mut table = DeTable::parse(text).map_err(|error| {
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
    table.get_mut().iter_mut().for_each(|(_, value)| dates_to_text(value.get_mut()));
    spec::parse_with(Deserializer::from(table), |error| error.message().into()).map_err(ParseError::Invalid)
}

/// JSON has no dates, so a TOML date in an object's `data` becomes the text that it was written as.
fn dates_to_text(value: &mut DeValue<'_>) {
    match value {
        DeValue::Datetime(date) => *value = DeValue::String(date.to_string().into()),
        DeValue::Array(items) => items.iter_mut().for_each(|item| dates_to_text(item.get_mut())),
        DeValue::Table(entries) => entries.iter_mut().for_each(|(_, entry)| dates_to_text(entry.get_mut())),
        _ => {}
    }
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
