//! Lays out text as a vector image: chooses fonts, shapes the characters into glyphs, and breaks and aligns the lines.

mod display_glyph;
mod glyph_cache;
mod lines;
mod runs;
mod shaper;

use std::collections::BTreeMap;

use spritecast_protocol::display::{self, Geometry, Join};
use spritecast_values::{Error, Name, rounding::snapped};
use tiny_skia::{LineJoin, Stroke};
use xxhash_rust::xxh3::Xxh3;

use self::{
    glyph_cache::{GlyphCache, PositionedGlyph},
    lines::Line,
    shaper::Shaper,
};
use crate::{
    formats::font::Font,
    limits::FALLBACK_FONTS,
    look::{Align, Pose, Style},
    vector::{
        drawing::Units,
        image::{Layer, VectorImage},
        shape::rounded_rect_path,
    },
};

const PARAGRAPH_BREAKS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
const TAB: &str = "    ";

/// Lays out text in one set of fonts, and caches shaping plans and glyphs from one text to the next.
#[derive(Default)]
pub(crate) struct TextLayouter {
    fonts: BTreeMap<Name, Font>,
    fonts_hash: u128,
    shaper: Shaper,
    glyph_cache: GlyphCache,
}

impl TextLayouter {
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>) {
        let mut hasher = Xxh3::new();
        for (name, font) in fonts {
            hasher.update(name.as_bytes());
            hasher.update(&[0]);
            hasher.update(&font.id().to_le_bytes());
        }
        *self = Self { fonts: fonts.clone(), fonts_hash: hasher.digest128(), ..Self::default() };
    }

    /// The hash of all the fonts and their names.
    pub fn fonts_hash(&self) -> u128 {
        self.fonts_hash
    }

    pub fn memory(&self) -> usize {
        self.glyph_cache.memory()
    }

    pub fn shrink(&mut self) {
        self.shaper = Shaper::default();
        self.glyph_cache = GlyphCache::default();
    }

    pub fn lay_out(&mut self, text: &str, style: &Style, pose: &Pose) -> Result<VectorImage, Error> {
        let fonts = fallback_chain(&self.fonts, style.font.as_ref())?;
        let (size, padding, wrap_width) = (style.size.0, style.padding.0, style.wrap_width.map(|width| width.0));
        let mut lines = Vec::new();
        for paragraph in text.replace("\r\n", "\n").replace('\t', TAB).split(PARAGRAPH_BREAKS) {
            let glyphs = self.shaper.shape_paragraph(paragraph, &fonts, size);
            lines.extend(lines::break_lines(paragraph, glyphs, wrap_width));
        }
        let width = wrap_width.unwrap_or_else(|| -snapped(-lines.iter().map(Line::width).fold(0.0, f64::max)));
        let (mut top, mut glyphs) = (padding, Vec::new());
        for line in &lines {
            let (baseline, height) = line.baseline_and_height(&fonts, size);
            let mut x = padding + indent(style.align, width - line.width());
            for glyph in &line.glyphs {
                let font = fonts[glyph.font];
                let scale = size / f64::from(font.face().units_per_em());
                let origin = [x + glyph.offset[0], top + baseline - glyph.offset[1]];
                glyphs.push(PositionedGlyph { font, id: glyph.id, scale, origin, baseline: top + baseline });
                x += glyph.advance;
            }
            top += height;
        }
        Ok(text_image(&mut self.glyph_cache, &glyphs, [width + 2.0 * padding, top + padding], style, pose))
    }
}

/// The fonts to search for a character, in order: the chosen font, all fonts by name, and the built-in font.
fn fallback_chain<'a>(all: &'a BTreeMap<Name, Font>, chosen: Option<&Name>) -> Result<Vec<&'a Font>, Error> {
    let unknown = |name| Error::invalid(format!("there is no font {name:?}; add it to the world first")).at("font");
    let first = chosen.map_or(Ok(Font::built_in()), |name| all.get(name).ok_or_else(|| unknown(name)))?;
    Ok([first].into_iter().chain(all.values().take(FALLBACK_FONTS)).chain([Font::built_in()]).collect())
}

/// The offset that aligns a line. It is whole pixels, so that a line has the same pixels however it is aligned.
fn indent(align: Align, spare_width: f64) -> f64 {
    snapped(match align {
        Align::Left => 0.0,
        Align::Center => spare_width / 2.0,
        Align::Right => spare_width,
    })
}

fn text_image(
    cache: &mut GlyphCache,
    glyphs: &[PositionedGlyph<'_>],
    size: [f64; 2],
    style: &Style,
    pose: &Pose,
) -> VectorImage {
    let background = style
        .fill
        .as_ref()
        .map(|paint| Layer::filled(rounded_rect_path(size, [0.0; 2], 0.0), paint.in_box([0.0; 2], size)));
    // The stroke is twice as wide as asked and lies behind the glyphs, which cover its inner half and so keep their
    // weight.
    let stroke_style =
        Stroke { width: 2.0 * style.stroke_width.0 as f32, line_join: LineJoin::Round, ..Stroke::default() };
    let stroke =
        style.stroke.as_ref().map(|paint| cache.layer(glyphs, Some(stroke_style), paint.in_box([0.0; 2], size)));
    let layers =
        background.into_iter().chain(stroke).chain([cache.layer(glyphs, None, style.color.in_box([0.0; 2], size))]);

    let units = Units::new(size, pose);
    let runs = Geometry::Glyphs(runs::glyph_runs(cache, glyphs, units));
    let width = units.length(2.0 * style.stroke_width.0).cast_unsigned();
    let outline = style.stroke.as_ref().filter(|_| width > 0).map(|paint| display::Layer {
        stroke: Some(display::Stroke::new(width, Join::Round)),
        ..display::Layer::filled(runs.clone(), paint.placed([0.0; 2], size, units))
    });
    let letters = display::Layer::filled(runs, style.color.placed([0.0; 2], size, units));
    let drawn =
        style.fill.as_ref().map(|paint| units.filled_box(size, paint)).into_iter().chain(outline).chain([letters]);
    VectorImage::new(size, layers.collect(), units, drawn)
}
