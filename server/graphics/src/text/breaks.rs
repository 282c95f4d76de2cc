//! Finds the places at which a line may end: by Unicode's algorithm (UAX #14), and between the words of the scripts that
//! have no spaces.

use icu_segmenter::{LineSegmenter, options::LineBreakOptions};
use unicode_linebreak::{BreakClass, break_property, linebreaks};

use super::fonts::TextRules;
use crate::panic::catch_panic;

/// Whether a character is Thai, Lao, Khmer or Burmese, whose words only a dictionary can find.
fn has_no_spaces(character: char) -> bool {
    break_property(character.into()) == BreakClass::ComplexContext
}

/// The byte offsets, in order. The last is the end of the text, unless that is empty.
pub(super) fn opportunities(text: &str, rules: TextRules) -> Vec<usize> {
    let mut offsets: Vec<_> = linebreaks(text).map(|(offset, _)| offset).collect();
    if rules != TextRules::First && !text.is_ascii() && text.contains(has_no_spaces) {
        let segmenter = LineSegmenter::new_dictionary(LineBreakOptions::default());
        let is_between_words =
            |&offset: &usize| text[..offset].ends_with(has_no_spaces) && text[offset..].starts_with(has_no_spaces);
        let between_words = catch_panic(|| segmenter.segment_str(text).filter(is_between_words).collect::<Vec<_>>());
        offsets.extend(between_words.unwrap_or_default());
        offsets.sort_unstable();
    }
    offsets
}
