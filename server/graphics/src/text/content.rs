//! Joins the spans of a text into one string, and says which style applies to each part of it.

use std::ops::Range;

use spritecast_values::Name;

use crate::{
    look::Style,
    paint::Paint,
    rich_text::{Span, Text},
    sprite::frame::FrameImage,
    typography::Weight,
};

const PARAGRAPH_BREAKS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
const TAB: &str = "    ";

/// What chooses a face.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FontStyle<'a> {
    pub font: Option<&'a Name>,
    /// `None` keeps the weight of the font.
    pub weight: Option<Weight>,
    pub italic: bool,
}

/// A span, with what it takes from its object filled in.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    /// The byte offset, in the joined string, at which the part ends.
    pub end: usize,
    pub font: FontStyle<'a>,
    pub size: f64,
    pub color: &'a Paint,
    /// Whether `color` is the span's own.
    pub has_own_color: bool,
    pub sprite: Option<InlineSprite>,
}

#[derive(Clone, Copy)]
pub(super) struct InlineSprite {
    /// Its place among the sprites of the text.
    pub index: usize,
    /// Its width over its height.
    pub aspect: f64,
}

/// The characters of a text, in which a tab is spaces and a line ends in one character, and its parts.
pub(super) struct Content<'a> {
    text: String,
    /// The first has no characters, and the style of the object itself.
    pub parts: Vec<Part<'a>>,
}

impl<'a> Content<'a> {
    /// `frames` holds one frame for each of [`Text::sprites`].
    pub fn new(text: &'a Text, style: &'a Style, frames: &[&FrameImage]) -> Self {
        let font = FontStyle { font: style.font.as_ref(), weight: style.weight, italic: style.italic };
        let base = Part { end: 0, font, size: style.size.0, color: &style.color, has_own_color: false, sprite: None };
        let mut content = Self { text: String::with_capacity(text.byte_len()), parts: vec![base] };
        if let Text::Plain(characters) = text {
            content.push(characters, base);
        }
        let mut sprites = frames.iter().enumerate().map(|(index, frame)| {
            let [width, height] = frame.size().map(f64::from);
            InlineSprite { index, aspect: width / height }
        });
        for span @ Span { style: own, .. } in text.spans() {
            let part = Part {
                end: 0,
                font: FontStyle {
                    font: own.font.as_ref().or(font.font),
                    weight: own.weight.or(font.weight),
                    italic: own.italic.unwrap_or(font.italic),
                },
                size: own.size.map_or(base.size, |size| size.0),
                color: own.color.as_ref().unwrap_or(base.color),
                has_own_color: own.color.is_some(),
                sprite: span.sprite().and_then(|_| sprites.next()),
            };
            content.push(span.characters(), part);
        }
        content
    }

    fn push(&mut self, characters: &str, part: Part<'a>) {
        match characters.contains(['\t', '\r']) {
            true => self.text.push_str(&characters.replace("\r\n", "\n").replace('\t', TAB)),
            false => self.text.push_str(characters),
        }
        self.parts.push(Part { end: self.text.len(), ..part });
    }

    /// The stretches between line breaks. There is at least one.
    pub fn paragraphs(&self) -> impl Iterator<Item = Paragraph<'_>> {
        let breaks = self.text.match_indices(PARAGRAPH_BREAKS).map(|(at, found)| (at, at + found.len()));
        let mut next_start = 0;
        breaks.chain([(self.text.len(), self.text.len())]).map(move |(end, after)| {
            let start = std::mem::replace(&mut next_start, after);
            Paragraph { text: &self.text[start..end], start, parts: &self.parts, following: &self.text[after..] }
        })
    }
}

/// A stretch of a text without line breaks.
#[derive(Clone, Copy)]
pub(super) struct Paragraph<'a> {
    pub text: &'a str,
    /// The byte offset of `text` in the whole.
    start: usize,
    /// Those of the whole text.
    pub parts: &'a [Part<'a>],
    /// The rest of the whole text.
    pub following: &'a str,
}

impl<'a> Paragraph<'a> {
    /// A paragraph in the style of one part.
    pub fn of_part(text: &'a str, part: &'a [Part<'a>; 1]) -> Self {
        Self { text, start: 0, parts: part, following: "" }
    }

    /// The index of the part that a byte of the paragraph is in.
    pub fn part_at(&self, offset: usize) -> usize {
        self.parts.partition_point(|part| part.end <= self.start + offset)
    }

    /// The paragraph's bytes in each part that has some, with that part.
    pub fn pieces(self) -> impl Iterator<Item = (Range<usize>, &'a Part<'a>)> {
        let mut next_start = 0;
        std::iter::from_fn(move || {
            let part = self.parts.get(self.part_at(next_start)).filter(|_| next_start < self.text.len())?;
            let end = (part.end - self.start).min(self.text.len());
            Some((std::mem::replace(&mut next_start, end)..end, part))
        })
    }
}
