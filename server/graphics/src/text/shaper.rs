//! Shapes a paragraph: turns the characters of each of its items into glyphs, and spaces them.

use std::sync::Arc;

use harfrust::{Buffer, Direction, Feature, ShapeOptions, ShapePlan, ShapePlanKey, ShaperFont, Tag};
use spritecast_values::Error;
use unicode_bidi::Level;
use unicode_script::Script;

use super::{
    content::Paragraph,
    face::Face,
    fonts::FontSet,
    itemize::{Item, itemize},
};
use crate::{limits::CACHED_SHAPE_PLANS, look::Style, panic::catch_panic};

/// If a font expands an item into more glyphs for each byte than this, the built-in font shapes the item instead.
const MAX_GLYPHS_PER_BYTE: usize = 8;

/// One glyph, or an inline sprite. Lengths are pixels, with y up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glyph {
    /// An index into the faces that the text was shaped with.
    pub face: usize,
    /// An index into the text's parts.
    pub part: usize,
    pub id: u32,
    /// The glyph of the built-in emoji that is drawn in its place.
    pub emoji: Option<u32>,
    /// The byte offset, in the paragraph, of the first character that the glyph shows.
    pub cluster: usize,
    /// The bidirectional embedding level.
    pub level: Level,
    /// Pixels to the em.
    pub size: f64,
    pub advance: f64,
    pub offset: [f64; 2],
}

#[derive(Default)]
pub(super) struct Shaper {
    /// Each plan, with the id of its font. The newest is first.
    plans: Vec<(u128, ShapePlan)>,
}

impl Shaper {
    /// Returns the glyphs in logical order, even where the text runs from right to left, and the paragraph's embedding
    /// level. The faces that the glyphs refer to are added to `faces`.
    pub fn shape_paragraph(
        &mut self,
        paragraph: Paragraph<'_>,
        style: &Style,
        fonts: &mut FontSet,
        faces: &mut Vec<Arc<Face>>,
    ) -> Result<(Vec<Glyph>, Level), Error> {
        let (items, level) = itemize(paragraph, fonts, style.tabular_digits)?;
        let mut glyphs = Vec::with_capacity(paragraph.text.len());
        for mut item in items {
            let spacing = if item.script.is_some_and(is_cursive) { 0.0 } else { style.letter_spacing.0 };
            let start = glyphs.len();
            let mut shape = |item: &Item<'_>| {
                glyphs.truncate(start);
                catch_panic(|| self.shape_item(paragraph, item, spacing != 0.0, faces.len(), &mut glyphs)).flatten()
            };
            if shape(&item).is_none() {
                item.face = fonts.last_resort(item.part.font);
                shape(&item);
            }
            let shaped = &mut glyphs[start..];
            if item.is_tabular {
                even_out_digits(shaped, self.digit_width(&item), &item.face);
            }
            if item.emoji.is_some()
                && let Some(visible) = shaped.iter_mut().find(|glyph| glyph.advance > 0.0)
            {
                visible.emoji = item.emoji;
            }
            if spacing != 0.0 {
                add_spacing(shaped, spacing);
            }
            faces.push(item.face);
        }
        Ok((glyphs, level))
    }

    /// Adds an item's glyphs to `glyphs`, with `face` as their face's index. Returns `None` if the font fails.
    fn shape_item(
        &mut self,
        paragraph: Paragraph<'_>,
        item: &Item<'_>,
        is_spaced: bool,
        face: usize,
        glyphs: &mut Vec<Glyph>,
    ) -> Option<()> {
        let (text, start, size, level) = (paragraph.text, item.bytes.start, item.part.size, item.level);
        let glyph = |id, cluster, advance, offset| Glyph {
            face,
            part: paragraph.part_at(cluster),
            id,
            emoji: None,
            cluster,
            level,
            size,
            advance,
            offset,
        };
        if let Some(sprite) = item.part.sprite {
            glyphs.push(glyph(0, start, size * sprite.aspect, [0.0; 2]));
            return Some(());
        }
        let mut buffer = Buffer::new();
        buffer.push_str(&text[item.bytes.clone()]);
        buffer.set_pre_context(&text[..start]);
        buffer.set_post_context(&text[item.bytes.end..]);
        buffer.set_direction(if level.is_rtl() { Direction::RightToLeft } else { Direction::LeftToRight });
        self.shape(&item.face, &mut buffer, &features(is_spaced, item.is_tabular))?;
        if buffer.len() > MAX_GLYPHS_PER_BYTE * item.bytes.len() {
            return None;
        }
        let (first, pixels) = (glyphs.len(), |units: i32| f64::from(units) * size / item.face.units_per_em);
        glyphs.extend(buffer.glyph_infos().iter().zip(buffer.glyph_positions()).map(|(info, position)| {
            let offset = [position.x_offset, position.y_offset].map(pixels);
            glyph(info.glyph_id, start + info.cluster as usize, pixels(position.x_advance), offset)
        }));
        if level.is_rtl() {
            glyphs[first..].reverse();
        }
        Some(())
    }

    fn shape(&mut self, face: &Face, buffer: &mut Buffer, features: &[Feature]) -> Option<()> {
        buffer.guess_segment_properties();
        let key = ShapePlanKey::new(&face.instance, buffer.script(), buffer.direction()).features(features);
        let known = self.plans.iter().position(|(font, plan)| *font == face.font.id() && key.matches(plan));
        let index = known.unwrap_or_else(|| {
            let plan = ShapePlan::new(&face.instance, buffer.direction(), buffer.script(), None, features);
            self.plans.truncate(CACHED_SHAPE_PLANS - 1);
            self.plans.insert(0, (face.font.id(), plan));
            0
        });
        let options = ShapeOptions::new().plan(Some(&self.plans[index].1)).features(features);
        harfrust::shape(&ShaperFont::new(&face.instance), buffer, options).ok()
    }

    /// The advance of the widest tabular digit of an item's face, in font units.
    fn digit_width(&mut self, item: &Item<'_>) -> f64 {
        let mut buffer = Buffer::new();
        buffer.push_str("0123456789");
        buffer.set_direction(Direction::LeftToRight);
        let widest = catch_panic(|| {
            self.shape(&item.face, &mut buffer, &features(false, true))?;
            buffer.glyph_positions().iter().map(|position| position.x_advance).max()
        });
        widest.flatten().unwrap_or(0).into()
    }
}

/// Spaced letters form no optional ligatures, as in CSS. Tabular digits form none either, and are not kerned.
fn features(is_spaced: bool, is_tabular: bool) -> Vec<Feature> {
    let settings: &[(&[u8; 4], u32)] = match (is_spaced, is_tabular) {
        (_, true) => &[(b"tnum", 1), (b"kern", 0), (b"liga", 0), (b"clig", 0), (b"calt", 0)],
        (true, false) => &[(b"liga", 0), (b"clig", 0)],
        (false, false) => &[],
    };
    settings.iter().map(|&(tag, value)| Feature::new(Tag::new(tag), value, ..)).collect()
}

/// Whether the letters of a script join, so that space between them would tear words apart.
fn is_cursive(script: Script) -> bool {
    use Script::{Adlam, Arabic, Hanifi_Rohingya, Mandaic, Mongolian, Nko, Phags_Pa, Syriac};
    matches!(script, Adlam | Arabic | Hanifi_Rohingya | Mandaic | Mongolian | Nko | Phags_Pa | Syriac)
}

/// Centres each digit in `width` font units, for a font that has no tabular digits of its own.
fn even_out_digits(digits: &mut [Glyph], width: f64, face: &Face) {
    for digit in digits {
        let advance = width * digit.size / face.units_per_em;
        digit.offset[0] += (advance - digit.advance) / 2.0;
        digit.advance = advance;
    }
}

/// Adds space to the right of each cluster that has a width, but takes away no more than that width.
fn add_spacing(glyphs: &mut [Glyph], spacing: f64) {
    for cluster in glyphs.chunk_by_mut(|one, next| one.cluster == next.cluster) {
        let width: f64 = cluster.iter().map(|glyph| glyph.advance).sum();
        let rightmost = if cluster[0].level.is_rtl() { 0 } else { cluster.len() - 1 };
        if width > 0.0 {
            cluster[rightmost].advance += spacing.max(-width);
        }
    }
}
