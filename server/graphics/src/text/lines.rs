//! Fills lines with the glyphs of a paragraph, cuts those that are too long, and puts their glyphs in visual order.

use unicode_bidi::BidiInfo;

use super::shaper::Glyph;

/// Absorbs the rounding error of a sum of advances.
const EPSILON: f64 = 1e-6;

pub(super) fn width(glyphs: &[Glyph]) -> f64 {
    glyphs.iter().map(|glyph| glyph.advance).sum()
}

pub(super) fn fits(glyphs: &[Glyph], limit: f64) -> bool {
    width(glyphs) <= limit + EPSILON
}

/// The glyphs without the spaces at their end. `text` is their paragraph.
pub(super) fn trimmed<'a>(glyphs: &'a [Glyph], text: &str) -> &'a [Glyph] {
    let is_space = |glyph: &Glyph| text.get(glyph.cluster..).is_some_and(|rest| rest.starts_with([' ', '\u{3000}']));
    &glyphs[..glyphs.iter().rposition(|glyph| !is_space(glyph)).map_or(0, |last| last + 1)]
}

/// Puts as many words on each line as fit. A word that is wider than a line is broken between clusters. `breaks` are the
/// offsets in `text` at which words end. There is at least one line.
pub(super) fn wrap<'a>(glyphs: &'a [Glyph], text: &str, breaks: &[usize], limit: f64) -> Vec<&'a [Glyph]> {
    let (mut lines, mut line, mut line_width) = (Vec::new(), 0..0, 0.0);
    for &end in breaks {
        let rest = &glyphs[line.end..];
        let word = &rest[..rest.partition_point(|glyph| glyph.cluster < end)];
        let (visible, spaces) = word.split_at(trimmed(word, text).len());
        let fits_a_line = fits(visible, limit);
        for part in visible.chunk_by(|one, next| fits_a_line || one.cluster == next.cluster) {
            if line_width + width(part) > limit + EPSILON && !line.is_empty() {
                lines.push(trimmed(&glyphs[line.clone()], text));
                (line.start, line_width) = (line.end, 0.0);
            }
            line.end += part.len();
            line_width += width(part);
        }
        line.end += spaces.len();
        line_width += width(spaces);
    }
    lines.push(trimmed(&glyphs[line], text));
    lines
}

/// As many of the first clusters as fit, without the spaces at their end.
pub(super) fn truncated<'a>(glyphs: &'a [Glyph], text: &str, limit: f64) -> &'a [Glyph] {
    let mut sum = 0.0;
    let kept = glyphs.chunk_by(|one, next| one.cluster == next.cluster).take_while(|cluster| {
        sum += width(cluster);
        sum <= limit + EPSILON
    });
    trimmed(&glyphs[..kept.map(<[_]>::len).sum()], text)
}

/// Takes glyphs in logical order, and returns them from left to right.
pub(super) fn in_visual_order(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    if glyphs.iter().all(|glyph| glyph.level.number() == 0) {
        return glyphs;
    }
    let levels: Vec<_> = glyphs.iter().map(|glyph| glyph.level).collect();
    BidiInfo::reorder_visual(&levels).into_iter().map(|index| glyphs[index]).collect()
}
