//! Turns the glyphs of a text that has been laid out into the runs of a display list.

use std::sync::Arc;

use spritecast_protocol::display::{GlyphRun, PlacedGlyph};

use super::{display_glyph::subdivision, face::Face, glyph_cache::GlyphCache, layout::PositionedGlyph};
use crate::vector::drawing::Units;

/// A run for each stretch of one face and size on one line.
pub(super) fn glyph_runs(
    cache: &mut GlyphCache,
    glyphs: &[PositionedGlyph],
    faces: &[Arc<Face>],
    units: Units,
) -> Arc<[GlyphRun]> {
    let stretches =
        glyphs.chunk_by(|a, b| (faces[a.face].id, a.size, a.baseline) == (faces[b.face].id, b.size, b.baseline));
    let run = |stretch: &[PositionedGlyph]| {
        let PositionedGlyph { face, size, origin: [left, _], baseline, .. } = stretch[0];
        let face = &*faces[face];
        let (pixels_per_unit, mut pen) = (size / face.units_per_em / subdivision(&face.font), 0_i32);
        let place = |positioned: &PositionedGlyph| {
            let glyph = cache.display_glyph(face, positioned.id);
            let offset = [positioned.origin[0] - left, positioned.origin[1] - baseline];
            // A long line of small letters may pass 32 bits, while the steps between them do not.
            let [x, y] = offset.map(|pixels| (pixels / pixels_per_unit).round() as i64 as i32);
            let offset = [x.wrapping_sub(std::mem::replace(&mut pen, x.wrapping_add(glyph.advance()))), y];
            PlacedGlyph { glyph, offset }
        };
        GlyphRun {
            origin: [left, baseline].map(|value| units.length(value)),
            scale: units.glyph_scale(pixels_per_unit),
            glyphs: stretch.iter().map(place).collect(),
        }
    };
    stretches.map(run).collect()
}
