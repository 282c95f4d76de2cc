//! Tells by Unicode's properties (UTS #51) whether a grapheme is to be shown as an emoji.

use unicode_properties::{EmojiStatus, UnicodeEmoji};

const TEXT_SELECTOR: char = '\u{fe0e}';
const EMOJI_SELECTOR: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';

/// How a grapheme asks to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presentation {
    /// No emoji.
    Text,
    /// A symbol such as ♥, which is an emoji only if no other font has it.
    Symbol,
    /// One character that is an emoji by default, such as 😀.
    Emoji,
    /// One character and the selector for emoji, such as ❤️.
    Selected,
    /// Several characters that only an emoji font can show as one: a flag, a skin tone, a keycap or a family.
    Sequence,
}

impl Presentation {
    pub fn of(grapheme: &str) -> Self {
        let mut characters = grapheme.chars();
        let Some(first) = characters.next().filter(|first| grapheme.len() > 1 && first.is_emoji_char()) else {
            return Self::Text;
        };
        let is_emoji_by_default = matches!(
            first.emoji_status(),
            EmojiStatus::EmojiPresentation
                | EmojiStatus::EmojiPresentationAndModifierBase
                | EmojiStatus::EmojiPresentationAndEmojiComponent
                | EmojiStatus::EmojiPresentationAndModifierAndEmojiComponent
        );
        let rest = characters.as_str();
        let continues = |next: char| next == KEYCAP || (!next.is_ascii() && next.is_emoji_char());
        match () {
            () if rest.contains(continues) => Self::Sequence,
            () if first.is_ascii() => Self::Text,
            () if rest.starts_with(EMOJI_SELECTOR) => Self::Selected,
            () if is_emoji_by_default && !rest.starts_with(TEXT_SELECTOR) => Self::Emoji,
            () => Self::Symbol,
        }
    }
}
