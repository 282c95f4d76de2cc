//! Shapes a paragraph: splits it into runs of one font, script and direction, and turns their characters into glyphs.

use std::ops::Range;

use harfrust::{Buffer, Direction, ShapeOptions, ShapePlan, ShapePlanKey, ShaperFont};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use crate::{formats::font::Font, panic::catch_panic};

/// The most shaping plans that are cached. Each font, script and direction needs its own.
const MAX_PLANS: usize = 32;
/// If a font expands a run into more glyphs for each byte than this, the built-in font shapes the run instead.
const MAX_GLYPHS_PER_BYTE: usize = 8;

/// One glyph. Lengths are pixels, with y up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glyph {
    /// An index into the fallback chain that the text was shaped with.
    pub font: usize,
    pub id: u32,
    /// The byte offset, in the paragraph, of the first character that the glyph shows.
    pub cluster: usize,
    /// The bidirectional embedding level.
    pub level: Level,
    pub advance: f64,
    pub offset: [f64; 2],
}

/// Characters of one font, script and direction.
struct Run {
    bytes: Range<usize>,
    font: usize,
    script: Option<Script>,
    level: Level,
}

#[derive(Default)]
pub(super) struct Shaper {
    /// Each plan, with the id of its font. The newest is first.
    plans: Vec<(u128, ShapePlan)>,
}

impl Shaper {
    /// Returns the glyphs in logical order, even where the text runs from right to left. The last of `fonts` must be
    /// the built-in font, which shapes any run that another font fails on.
    pub fn shape_paragraph(&mut self, text: &str, fonts: &[&Font], size: f64) -> Vec<Glyph> {
        let mut glyphs = Vec::with_capacity(text.len());
        for mut run in runs(text, fonts) {
            for font in [run.font, fonts.len() - 1] {
                run.font = font;
                if let Some(shaped) = catch_panic(|| self.shape_run(text, &run, fonts[font], size)).flatten() {
                    glyphs.extend(shaped);
                    break;
                }
            }
        }
        glyphs
    }

    fn shape_run(&mut self, text: &str, run: &Run, font: &Font, size: f64) -> Option<Vec<Glyph>> {
        let mut buffer = Buffer::new();
        buffer.push_str(&text[run.bytes.clone()]);
        buffer.set_pre_context(&text[..run.bytes.start]);
        buffer.set_post_context(&text[run.bytes.end..]);
        buffer.set_direction(if run.level.is_rtl() { Direction::RightToLeft } else { Direction::LeftToRight });
        buffer.guess_segment_properties();
        let options = ShapeOptions::new().plan(Some(self.plan(font, &buffer)));
        harfrust::shape(&ShaperFont::new(font.face()), &mut buffer, options).ok()?;
        if buffer.len() > MAX_GLYPHS_PER_BYTE * run.bytes.len() {
            return None;
        }
        let pixels = |units: i32| f64::from(units) * size / f64::from(font.face().units_per_em());
        let placed = buffer.glyph_infos().iter().zip(buffer.glyph_positions());
        let mut glyphs: Vec<Glyph> = placed
            .map(|(info, position)| Glyph {
                font: run.font,
                id: info.glyph_id,
                cluster: run.bytes.start + info.cluster as usize,
                level: run.level,
                advance: pixels(position.x_advance),
                offset: [position.x_offset, position.y_offset].map(pixels),
            })
            .collect();
        if run.level.is_rtl() {
            glyphs.reverse();
        }
        Some(glyphs)
    }

    fn plan(&mut self, font: &Font, buffer: &Buffer) -> &ShapePlan {
        let key = ShapePlanKey::new(font.face(), buffer.script(), buffer.direction());
        let known = self.plans.iter().position(|(id, plan)| *id == font.id() && key.matches(plan));
        let index = known.unwrap_or_else(|| {
            self.plans.truncate(MAX_PLANS - 1);
            self.plans
                .insert(0, (font.id(), ShapePlan::new(font.face(), buffer.direction(), buffer.script(), None, &[])));
            0
        });
        &self.plans[index].1
    }
}

fn runs(text: &str, fonts: &[&Font]) -> Vec<Run> {
    let levels = (!text.is_ascii()).then(|| ParagraphBidiInfo::new(text, None).levels);
    let mut runs: Vec<Run> = Vec::new();
    for (start, grapheme) in text.grapheme_indices(true) {
        let bytes = start..start + grapheme.len();
        let level = levels.as_ref().map_or(Level::ltr(), |levels| levels[start]);
        let font = catch_panic(|| font_for(grapheme, fonts)).unwrap_or(fonts.len() - 1);
        let script = grapheme.chars().next().and_then(script_of);
        match runs.last_mut() {
            Some(run)
                if (run.font, run.level) == (font, level) && run.script.zip(script).is_none_or(|(a, b)| a == b) =>
            {
                (run.bytes.end, run.script) = (bytes.end, run.script.or(script));
            }
            _ => runs.push(Run { bytes, font, script, level }),
        }
    }
    runs
}

/// `None` for a character that all scripts share, such as a space or a digit.
fn script_of(character: char) -> Option<Script> {
    if character.is_ascii() {
        return character.is_ascii_alphabetic().then_some(Script::Latin);
    }
    Some(character.script()).filter(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown))
}

/// The index of the first font that has all of a grapheme's characters, or else of the first that has its base
/// character. Failing both, the built-in font draws its missing-glyph box.
fn font_for(grapheme: &str, fonts: &[&Font]) -> usize {
    let invisible = |character: &char| matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}');
    let first_with = |count: usize| {
        fonts.iter().position(|font| {
            let has = |character: char| font.face().charmap().map_unicode(character).is_some_and(|id| id.to_u32() != 0);
            grapheme.chars().filter(|character| !invisible(character)).take(count).all(has)
        })
    };
    first_with(usize::MAX).or_else(|| first_with(1)).unwrap_or(fonts.len() - 1)
}
