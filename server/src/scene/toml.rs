//! Reads a scene from TOML, and finds a place in it.

use spritecast_engine::spec::{self, Scene};
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::{after_index, after_key};
use crate::{json::JsonError, text};

/// Its mistakes are of the same two kinds as those of JSON.
pub(super) fn parse(text: &str) -> Result<Scene, JsonError> {
    let mut table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (line, column) = text::position(text, offset);
        let cure = match error.message() {
            message if message.contains("escape") || message.contains("unicode") => {
                r"write a path with / or in single quotes, as in 'art\ship.png'"
            }
            _ => "this has to be valid TOML",
        };
        let (cause, cure) = text::pasting_fault(text, offset).unwrap_or((error.message(), cure));
        JsonError::Syntax { line, column, message: format!("{cause:.200}; {cure}") }
    })?;
    table.get_mut().iter_mut().for_each(|(_, value)| dates_to_text(value.get_mut()));
    spec::parse_with(Deserializer::from(table), |error| error.message().into()).map_err(JsonError::Wrong)
}

/// JSON has no dates, so one in an object's `data` becomes the text that it was written as.
fn dates_to_text(value: &mut DeValue<'_>) {
    match value {
        DeValue::Datetime(date) => *value = DeValue::String(date.to_string().into()),
        DeValue::Array(items) => items.iter_mut().for_each(|item| dates_to_text(item.get_mut())),
        DeValue::Table(entries) => entries.iter_mut().for_each(|(_, entry)| dates_to_text(entry.get_mut())),
        _ => {}
    }
}

/// The offset of the value at `place`, or of the nearest value around it.
pub(super) fn locate(text: &str, mut place: &str) -> usize {
    let Ok(table) = DeTable::parse(text) else { return 0 };
    let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let mut value = &root;
    while let Some((inner, rest)) = descend(value.get_ref(), place) {
        (value, place) = (inner, rest);
    }
    value.span().start
}

fn descend<'v, 't, 'p>(value: &'v DeValue<'t>, place: &'p str) -> Option<(&'v Spanned<DeValue<'t>>, &'p str)> {
    if let DeValue::Array(items) = value {
        let (index, rest) = after_index(place)?;
        return Some((items.get(index)?, rest));
    }
    let matches = value.as_table()?.iter().filter_map(|(key, inner)| Some((inner, after_key(place, key.get_ref())?)));
    matches.min_by_key(|(_, rest)| rest.len())
}
