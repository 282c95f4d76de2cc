//! Breaks a shaped paragraph into lines.

use unicode_bidi::BidiInfo;

use super::shaper::Glyph;
use spritecast_values::rounding::snapped;

use crate::Font;

/// Forgives the rounding of a sum of advances.
const SLACK: f64 = 1e-6;

/// Glyphs from left to right.
pub(super) struct Line {
    pub glyphs: Vec<Glyph>,
}

impl Line {
    /// From glyphs in the order of their characters.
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

    /// How far down its baseline lies, and its height, in whole pixels. There is room for every font that it uses.
    pub fn heights(&self, fonts: &[&Font], size: f64) -> (f64, f64) {
        let used = self.glyphs.chunk_by(|a, b| a.font == b.font).map(|run| run[0].font).chain([0]);
        let [above, below] =
            used.map(|font| room(fonts[font])).fold([0.0_f64; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let [above, below] = [above, below].map(|ems| -snapped(-ems * size));
        (above, above + below)
    }
}

/// The ems that a font wants above and below the baseline.
fn room(font: &Font) -> [f64; 2] {
    let em = f64::from(font.face().units_per_em());
    font.face().metrics().h_line().map_or([1.0, 0.25], |line| {
        let leading = line.line_gap.to_f64().max(0.0) / 2.0;
        [line.ascender.to_f64(), line.descender.to_f64()].map(|units| (units.abs() + leading) / em)
    })
}

fn width(glyphs: &[Glyph]) -> f64 {
    glyphs.iter().map(|glyph| glyph.advance).sum()
}

/// Lines end where Unicode allows it. A word that is wider than a line is broken between its characters.
pub(super) fn break_up(text: &str, glyphs: Vec<Glyph>, wrap_width: Option<f64>) -> Vec<Line> {
    let Some(limit) = wrap_width.map(|width| width + SLACK) else {
        return vec![Line::new(glyphs)];
    };
    let is_space = |glyph: &Glyph| text.get(glyph.cluster..).is_some_and(|rest| rest.starts_with([' ', '\u{3000}']));
    let without_spaces =
        |glyphs: &[Glyph]| glyphs.iter().rposition(|glyph| !is_space(glyph)).map_or(0, |last| last + 1);
    let (mut lines, mut line, mut filled) = (Vec::new(), Vec::new(), 0.0);
    let mut rest = glyphs.as_slice();
    for (end, _) in unicode_linebreak::linebreaks(text) {
        let word = rest.split_off(..rest.partition_point(|glyph| glyph.cluster < end)).unwrap_or_default();
        let (letters, spaces) = word.split_at(without_spaces(word));
        let fits_a_line = width(letters) <= limit;
        for part in letters.chunk_by(|a, b| fits_a_line || a.cluster == b.cluster) {
            if filled + width(part) > limit && !line.is_empty() {
                lines.push(std::mem::take(&mut line));
                filled = 0.0;
            }
            line.extend(part);
            filled += width(part);
        }
        line.extend(spaces);
        filled += width(spaces);
    }
    lines.push(line);
    lines.iter_mut().for_each(|line| line.truncate(without_spaces(line)));
    lines.into_iter().map(Line::new).collect()
}
