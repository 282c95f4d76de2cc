//! Sets text: chooses fonts, shapes the letters, breaks and aligns the lines.

mod letters;
mod lines;
mod shaper;

use std::collections::BTreeMap;

use letters::{Letter, Letters};
use lines::Line;
use shaper::Shaper;
use tiny_skia::{LineJoin, Stroke};
use xxhash_rust::xxh3::Xxh3;

use super::{
    figure::{Figure, Layer},
    shape::rounded_box,
};
use spritecast_values::{Error, Name, rounding::snapped};

use crate::{Font, limits::FALLBACK_FONTS, spec::Align, spec::Style};

/// The characters that end a paragraph.
const BREAKS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
const TAB: &str = "    ";

/// A world's fonts, and what is kept from one text to the next.
#[derive(Default)]
pub(super) struct Typesetter {
    fonts: BTreeMap<Name, Font>,
    id: u128,
    shaper: Shaper,
    letters: Letters,
}

impl Typesetter {
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>) {
        let mut hasher = Xxh3::new();
        for (name, font) in fonts {
            [name.as_bytes(), &[0], &font.id().to_le_bytes()].iter().for_each(|part| hasher.update(part));
        }
        *self = Self { fonts: fonts.clone(), id: hasher.digest128(), ..Self::default() };
    }

    /// The hash of the fonts.
    pub fn id(&self) -> u128 {
        self.id
    }

    pub fn memory(&self) -> usize {
        self.letters.memory()
    }

    pub fn shrink(&mut self) {
        (self.shaper, self.letters) = Default::default();
    }

    pub fn set(&mut self, text: &str, style: &Style) -> Result<Figure, Error> {
        let fonts = fonts_for(&self.fonts, style.font.as_ref())?;
        let (size, padding, wrap_width) = (style.size.0, style.padding.0, style.wrap_width.map(|width| width.0));
        let mut lines = Vec::new();
        for paragraph in text.replace("\r\n", "\n").replace('\t', TAB).split(BREAKS) {
            let glyphs = self.shaper.paragraph(paragraph, &fonts, size);
            lines.extend(lines::break_up(paragraph, glyphs, wrap_width));
        }
        let width = wrap_width.unwrap_or_else(|| -snapped(-lines.iter().map(Line::width).fold(0.0, f64::max)));
        let (mut top, mut letters) = (padding, Vec::new());
        for line in &lines {
            let (baseline, height) = line.heights(&fonts, size);
            let mut pen = padding + indent(style.align, width - line.width());
            for glyph in &line.glyphs {
                let font = fonts[glyph.font];
                let scale = size / f64::from(font.face().units_per_em());
                let at = [pen + glyph.offset[0], top + baseline - glyph.offset[1]];
                letters.push(Letter { font, glyph: glyph.id, scale, at });
                pen += glyph.advance;
            }
            top += height;
        }
        Ok(painted(&mut self.letters, &letters, [width + 2.0 * padding, top + padding], style))
    }
}

/// The fonts to look for a character in: the chosen one, the world's by name, and last the built-in one.
fn fonts_for<'a>(all: &'a BTreeMap<Name, Font>, chosen: Option<&Name>) -> Result<Vec<&'a Font>, Error> {
    let unknown = |name| Error::invalid(format!("there is no font {name:?}; add it to the world first")).at("font");
    let first = chosen.map_or(Ok(Font::built_in()), |name| all.get(name).ok_or_else(|| unknown(name)))?;
    Ok([first].into_iter().chain(all.values().take(FALLBACK_FONTS)).chain([Font::built_in()]).collect())
}

/// Whole pixels, so that a line looks the same however it is aligned.
fn indent(align: Align, room: f64) -> f64 {
    snapped(match align {
        Align::Left => 0.0,
        Align::Center => room / 2.0,
        Align::Right => room,
    })
}

fn painted(kept: &mut Letters, letters: &[Letter<'_>], size: [f64; 2], style: &Style) -> Figure {
    let backdrop = style.fill.map(|color| Layer::filled(rounded_box(size, [0.0; 2], 0.0), color));
    // The letters cover the inner half of the stroke, so they keep their weight.
    let pen = Stroke { width: 2.0 * style.stroke_width.0 as f32, line_join: LineJoin::Round, ..Stroke::default() };
    let stroke = style.stroke.map(|color| kept.layer(letters, Some(pen), color));
    let layers = backdrop.into_iter().chain(stroke).chain([kept.layer(letters, None, style.color)]);
    Figure { size, layers: layers.collect(), ..Figure::default() }
}
