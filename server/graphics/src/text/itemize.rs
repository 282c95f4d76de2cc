//! Splits a paragraph into items: stretches of one face, size, script and direction, which are shaped as a whole.

use std::{ops::Range, sync::Arc};

use spritecast_values::Error;
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::{
    content::{Paragraph, Part},
    emoji::Presentation,
    face::Face,
    fonts::{FontSet, TextRules, has_characters},
};
use crate::{formats::font::Font, panic::catch_panic};

pub(super) struct Item<'a> {
    pub bytes: Range<usize>,
    /// The first of the parts that it covers. The others differ from it at most in colour.
    pub part: &'a Part<'a>,
    pub face: Arc<Face>,
    pub script: Option<Script>,
    /// The bidirectional embedding level.
    pub level: Level,
    /// Whether its characters are digits that all get one width.
    pub is_tabular: bool,
    /// The built-in emoji that is drawn in place of its one character, which still gives it its width.
    pub emoji: Option<u32>,
}

/// The items in logical order, and the embedding level of the paragraph. A change of colour does not end an item, so
/// that letters still join and are kerned. An inline sprite is an item of its own.
pub(super) fn itemize<'a>(
    paragraph: Paragraph<'a>,
    fonts: &mut FontSet,
    tabular_digits: bool,
) -> Result<(Vec<Item<'a>>, Level), Error> {
    let text = paragraph.text;
    let bidi = (!text.is_ascii()).then(|| ParagraphBidiInfo::new(text, None));
    let mut items: Vec<Item<'a>> = Vec::new();
    for (piece, part) in paragraph.pieces() {
        let primary = fonts.primary(part.font)?;
        for (offset, grapheme) in text[piece.clone()].grapheme_indices(true) {
            let bytes = piece.start + offset..piece.start + offset + grapheme.len();
            let presentation =
                if fonts.rules == TextRules::First { Presentation::Text } else { Presentation::of(grapheme) };
            let is_primary = part.sprite.is_some()
                || matches!(presentation, Presentation::Text | Presentation::Symbol)
                    && catch_panic(|| has_characters(&primary.font, grapheme, usize::MAX)).unwrap_or(false);
            let fallback = (!is_primary).then(|| fonts.fallback(grapheme, presentation, part.font));
            let face = fallback.as_ref().unwrap_or(&primary);
            let level = bidi.as_ref().map_or(Level::ltr(), |bidi| bidi.levels[bytes.start]);
            let script = grapheme.chars().next().and_then(script_of);
            let is_tabular = tabular_digits && matches!(grapheme.as_bytes(), [b'0'..=b'9']);
            let emoji = replacing_emoji(grapheme, presentation, face);
            match items.last_mut() {
                Some(item)
                    if (item.face.id, item.level, item.is_tabular) == (face.id, level, is_tabular)
                        && item.part.size == part.size
                        && item.part.sprite.or(part.sprite).is_none()
                        && item.emoji.or(emoji).is_none()
                        && item.script.zip(script).is_none_or(|(one, other)| one == other) =>
                {
                    (item.bytes.end, item.script) = (bytes.end, item.script.or(script));
                }
                _ => items.push(Item { bytes, part, face: face.clone(), script, level, is_tabular, emoji }),
            }
        }
    }
    Ok((items, bidi.map_or(Level::ltr(), |bidi| bidi.paragraph_level)))
}

/// The built-in emoji for a character that would otherwise show in one colour: one that asks for colour with a selector,
/// or one that only DejaVu Sans has. An emoji that a font of the world has is left to that font.
fn replacing_emoji(grapheme: &str, presentation: Presentation, face: &Face) -> Option<u32> {
    let is_replaced = match presentation {
        Presentation::Emoji => face.font.is_dejavu(),
        Presentation::Selected => !face.has_color,
        Presentation::Text | Presentation::Symbol | Presentation::Sequence => false,
    };
    let character = grapheme.chars().next().filter(|_| is_replaced)?;
    Font::built_in_emoji().face().charmap().map_unicode(character).map(|id| id.to_u32())
}

/// `None` for a character that all scripts share, such as a space or a digit.
fn script_of(character: char) -> Option<Script> {
    if character.is_ascii() {
        return character.is_ascii_alphabetic().then_some(Script::Latin);
    }
    Some(character.script()).filter(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown))
}
