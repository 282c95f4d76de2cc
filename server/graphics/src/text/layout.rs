//! Lays out a text: makes its lines, ends those that are cut with an ellipsis, and gives every glyph its position.

use std::sync::Arc;

use spritecast_values::{Error, rounding::snapped};
use unicode_bidi::Level;

use super::{
    breaks,
    content::{Content, Paragraph, Part},
    face::Face,
    fonts::FontSet,
    lines,
    shaper::{Glyph, Shaper},
};
use crate::{
    formats::font::Font,
    look::{Align, Style},
};

const ELLIPSIS: &str = "…";
/// How far an italic letter may lean past its advance, in ems.
const ITALIC_OVERHANG: f64 = 0.15;
/// How far the middle of an inline sprite lies above the baseline, in ems of the text. That is the middle of a capital.
const SPRITE_MIDDLE: f64 = 0.36;
/// The height of letters without accents, in ems.
const ASCENDER: f64 = 0.76;

/// A glyph or an inline sprite at its position in a text.
#[derive(Clone, Copy)]
pub(super) struct PositionedGlyph {
    /// An index into [`Layout::faces`].
    pub face: usize,
    /// An index into the text's parts.
    pub part: usize,
    pub id: u32,
    /// The glyph of the built-in emoji that is drawn in its place.
    pub emoji: Option<u32>,
    /// Pixels to the em, or a sprite's height.
    pub size: f64,
    /// For a sprite, its bottom left.
    pub origin: [f64; 2],
    /// The y of its line's baseline.
    pub baseline: f64,
}

pub(super) struct Layout {
    /// With the padding.
    pub size: [f64; 2],
    pub glyphs: Vec<PositionedGlyph>,
    pub faces: Vec<Arc<Face>>,
}

/// Glyphs from left to right.
struct Line {
    glyphs: Vec<Glyph>,
    width: f64,
}

/// The state of laying out one text.
struct Typesetter<'a> {
    parts: &'a [Part<'a>],
    style: &'a Style,
    fonts: &'a mut FontSet,
    shaper: &'a mut Shaper,
    /// The face that each part names.
    primary_faces: Vec<Arc<Face>>,
    faces: Vec<Arc<Face>>,
}

pub(super) fn lay_out(
    content: &Content<'_>,
    style: &Style,
    fonts: &mut FontSet,
    shaper: &mut Shaper,
) -> Result<Layout, Error> {
    let parts = &content.parts[..];
    let primary_faces = parts.iter().map(|part| fonts.primary(part.font)).collect::<Result<_, _>>()?;
    let mut typesetter = Typesetter { parts, style, fonts, shaper, primary_faces, faces: Vec::new() };
    let lines = typesetter.make_lines(content)?;
    Ok(typesetter.position(&lines))
}

impl Typesetter<'_> {
    fn max_width(&self) -> f64 {
        self.style.max_width.map_or(f64::INFINITY, |width| width.0)
    }

    /// The width at which lines break. Without `wrap_width`, a text that may have several lines breaks at `max_width`.
    fn wrap_width(&self) -> Option<f64> {
        let Style { wrap_width, max_width, max_lines, .. } = self.style;
        let has_several_lines = max_lines.is_some_and(|lines| lines.get() > 1);
        wrap_width.or(max_width.filter(|_| has_several_lines)).map(|width| width.0.min(self.max_width()))
    }

    fn make_lines(&mut self, content: &Content<'_>) -> Result<Vec<Line>, Error> {
        let max_lines = self.style.max_lines.map_or(usize::MAX, |lines| lines.get() as usize);
        let mut all = Vec::new();
        for paragraph in content.paragraphs() {
            let (glyphs, level) = self.shaper.shape_paragraph(paragraph, self.style, self.fonts, &mut self.faces)?;
            let wrapped = match self.wrap_width() {
                Some(limit) => {
                    let breaks = breaks::opportunities(paragraph.text, self.fonts.rules);
                    lines::wrap(&glyphs, paragraph.text, &breaks, limit)
                }
                None => vec![&glyphs[..]],
            };
            for (index, line) in wrapped.iter().enumerate() {
                let is_last = all.len() + 1 == max_lines;
                let hides_more = is_last && (index + 1 < wrapped.len() || !paragraph.following.trim().is_empty());
                let is_too_long = self.style.max_width.is_some()
                    && !lines::fits(lines::trimmed(line, paragraph.text), self.max_width());
                let line = match hides_more || is_too_long {
                    true => self.with_ellipsis(line, paragraph.text, level)?,
                    false => line.to_vec(),
                };
                all.push(self.finish_line(line));
                if is_last {
                    return Ok(all);
                }
            }
        }
        Ok(all)
    }

    /// As much of a line as fits before an ellipsis, which has the style of the last letter that stays.
    fn with_ellipsis(&mut self, line: &[Glyph], text: &str, level: Level) -> Result<Vec<Glyph>, Error> {
        let limit = self.wrap_width().unwrap_or(self.max_width());
        let mut kept = lines::truncated(line, text, limit);
        loop {
            let last_letter = kept.iter().rfind(|glyph| self.parts[glyph.part].sprite.is_none());
            let part = last_letter.map_or(0, |glyph| glyph.part);
            let parts = [Part { end: ELLIPSIS.len(), ..self.parts[part] }];
            let paragraph = Paragraph::of_part(ELLIPSIS, &parts);
            let (ellipsis, _) = self.shaper.shape_paragraph(paragraph, self.style, self.fonts, &mut self.faces)?;
            let fitting = lines::truncated(kept, text, limit - lines::width(&ellipsis));
            if fitting.len() == kept.len() {
                let ellipsis = ellipsis.into_iter().map(|glyph| Glyph { part, level, ..glyph });
                return Ok(kept.iter().copied().chain(ellipsis).collect());
            }
            kept = fitting;
        }
    }

    /// Nothing is drawn outside a text's box, so a line's width has room for all of its last letter.
    fn finish_line(&self, glyphs: Vec<Glyph>) -> Line {
        let glyphs = lines::in_visual_order(glyphs);
        let overhang = glyphs.last().map_or(0.0, |last| {
            let lean = if self.faces[last.face].leans { ITALIC_OVERHANG * last.size } else { 0.0 };
            lean + (-self.style.letter_spacing.0).clamp(0.0, last.size)
        });
        Line { width: lines::width(&glyphs) + overhang, glyphs }
    }

    fn position(self, lines: &[Line]) -> Layout {
        let (style, padding) = (self.style, self.style.padding.0);
        let widest = || -snapped(-lines.iter().map(|line| line.width).fold(0.0, f64::max));
        let width = style.wrap_width.map_or_else(widest, |width| width.0).min(self.max_width());
        let (mut top, mut glyphs) = (padding, Vec::with_capacity(lines.iter().map(|line| line.glyphs.len()).sum()));
        for line in lines {
            let [above, below] = self.line_extents(line);
            let (mut x, baseline) = (padding + indent(style.align, width - line.width), top + above);
            for glyph @ &Glyph { face, part, id, emoji, size, .. } in &line.glyphs {
                let origin = match self.parts[part].sprite {
                    Some(_) => [snapped(x + 0.5), baseline + snapped(self.sprite_extents(size)[1] + 0.5)],
                    None => [x + glyph.offset[0], baseline - glyph.offset[1]],
                };
                glyphs.push(PositionedGlyph { face, part, id, emoji, size, origin, baseline });
                x += glyph.advance;
            }
            top += above + below;
        }
        Layout { size: [width + 2.0 * padding, top + padding], glyphs, faces: self.faces }
    }

    /// The whole pixels that a line takes above and below its baseline. They allow for the object's own font, and for
    /// all that is on the line.
    fn line_extents(&self, line: &Line) -> [f64; 2] {
        let larger = |one: [f64; 2], other: [f64; 2]| [one[0].max(other[0]), one[1].max(other[1])];
        let runs = line.glyphs.chunk_by(|one, next| (one.face, one.part) == (next.face, next.part));
        let extents = runs.map(|run| self.extents(run[0].part, Some(&self.faces[run[0].face])));
        let [above, below] = extents.fold(self.extents(0, None), larger);
        match self.style.line_height {
            None => [above, below].map(|pixels| -snapped(-pixels)),
            Some(_) => [snapped(above + 0.5), snapped(above + below + 0.5) - snapped(above + 0.5)],
        }
    }

    /// The pixels that a part needs above and below the baseline, where it is shown in the face `used`.
    fn extents(&self, part: usize, used: Option<&Face>) -> [f64; 2] {
        let (Part { size, sprite, .. }, primary) = (self.parts[part], &*self.primary_faces[part]);
        if sprite.is_some() {
            return self.sprite_extents(size);
        }
        let ems = match self.style.line_height {
            Some(height) => spread(primary.extents, height.0),
            // The built-in emoji fit the line of any font.
            None => match used {
                Some(face) if !face.has_color || face.id != Font::built_in_emoji().id() => face.spaced_extents,
                _ => primary.spaced_extents,
            },
        };
        ems.map(|ems| ems * size)
    }

    fn sprite_extents(&self, height: f64) -> [f64; 2] {
        let below = snapped(height / 2.0 - SPRITE_MIDDLE * self.style.size.0 + 0.5);
        [height - below, below]
    }
}

/// Shares a line's height between above and below the baseline. Spare room goes to both alike, as in CSS. Room that is
/// lacking is taken from above the ascenders first, so that the descenders of the last line stay inside the box.
fn spread([ascent, descent]: [f64; 2], height: f64) -> [f64; 2] {
    let even = descent + (height - ascent - descent) / 2.0;
    let below = even.max(descent.min(height - ascent.min(ASCENDER)));
    [height - below, below]
}

/// The offset that aligns a line. It is whole pixels, so that a line has the same pixels however it is aligned.
fn indent(align: Align, spare_width: f64) -> f64 {
    snapped(match align {
        Align::Left => 0.0,
        Align::Center => spare_width / 2.0,
        Align::Right => spare_width,
    })
}
