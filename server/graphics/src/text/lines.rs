//! Breaks a shaped paragraph into lines, and puts the glyphs of each in visual order.

use spritecast_values::rounding::snapped;
use unicode_bidi::BidiInfo;

use super::shaper::Glyph;
use crate::formats::font::Font;

/// Absorbs the rounding error of a sum of advances.
const EPSILON: f64 = 1e-6;

/// Glyphs from left to right.
pub(super) struct Line {
    pub glyphs: Vec<Glyph>,
}

impl Line {
    /// Takes glyphs in logical order, and reorders those that run from right to left.
    fn new(glyphs: Vec<Glyph>) -> Self {
        if glyphs.iter().all(|glyph| glyph.level.number() == 0) {
            return Self { glyphs };
        }
        let levels: Vec<_> = glyphs.iter().map(|glyph| glyph.level).collect();
        Self { glyphs: BidiInfo::reorder_visual(&levels).into_iter().map(|index| glyphs[index]).collect() }
    }

    pub fn width(&self) -> f64 {
        width(&self.glyphs)
    }

    /// The distance from the line's top to its baseline, and the line's height, in whole pixels. Both allow for the
    /// first font and for every font that the line uses.
    pub fn baseline_and_height(&self, fonts: &[&Font], size: f64) -> (f64, f64) {
        let used = self.glyphs.chunk_by(|a, b| a.font == b.font).map(|run| run[0].font).chain([0]);
        let [above, below] = used
            .map(|font| ascent_and_descent(fonts[font]))
            .fold([0.0_f64; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let [above, below] = [above, below].map(|ems| -snapped(-ems * size));
        (above, above + below)
    }
}

/// The space that a font needs above and below the baseline, in ems. Each includes half of the line gap.
fn ascent_and_descent(font: &Font) -> [f64; 2] {
    let em = f64::from(font.face().units_per_em());
    font.face().metrics().h_line().map_or([1.0, 0.25], |line| {
        let leading = line.line_gap.to_f64().max(0.0) / 2.0;
        [line.ascender.to_f64(), line.descender.to_f64()].map(|units| (units.abs() + leading) / em)
    })
}

fn width(glyphs: &[Glyph]) -> f64 {
    glyphs.iter().map(|glyph| glyph.advance).sum()
}

/// Wraps at the break opportunities of Unicode. A word that is wider than a line is broken between clusters.
pub(super) fn break_lines(text: &str, glyphs: Vec<Glyph>, wrap_width: Option<f64>) -> Vec<Line> {
    let Some(limit) = wrap_width.map(|width| width + EPSILON) else {
        return vec![Line::new(glyphs)];
    };
    let is_space = |glyph: &Glyph| text.get(glyph.cluster..).is_some_and(|rest| rest.starts_with([' ', '\u{3000}']));
    let trimmed_len = |glyphs: &[Glyph]| glyphs.iter().rposition(|glyph| !is_space(glyph)).map_or(0, |last| last + 1);
    let (mut lines, mut line, mut line_width) = (Vec::new(), Vec::new(), 0.0);
    let mut rest = glyphs.as_slice();
    for (end, _) in unicode_linebreak::linebreaks(text) {
        let word = rest.split_off(..rest.partition_point(|glyph| glyph.cluster < end)).unwrap_or_default();
        let (visible, spaces) = word.split_at(trimmed_len(word));
        let fits_a_line = width(visible) <= limit;
        for part in visible.chunk_by(|a, b| fits_a_line || a.cluster == b.cluster) {
            if line_width + width(part) > limit && !line.is_empty() {
                lines.push(std::mem::take(&mut line));
                line_width = 0.0;
            }
            line.extend(part);
            line_width += width(part);
        }
        line.extend(spaces);
        line_width += width(spaces);
    }
    lines.push(line);
    lines.iter_mut().for_each(|line| line.truncate(trimmed_len(line)));
    lines.into_iter().map(Line::new).collect()
}
