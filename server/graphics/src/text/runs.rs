//! Turns the glyphs of a text that has been laid out into the runs of a display list.

use std::sync::Arc;

use spritecast_protocol::display::{GlyphRun, PlacedGlyph};

use super::{
    display_glyph::subdivision,
    glyph_cache::{GlyphCache, PositionedGlyph},
};
use crate::vector::drawing::Units;

/// A run for each stretch of one font on one line.
pub(super) fn glyph_runs(cache: &mut GlyphCache, glyphs: &[PositionedGlyph<'_>], units: Units) -> Arc<[GlyphRun]> {
    let stretches = glyphs.chunk_by(|a, b| a.font.id() == b.font.id() && a.baseline == b.baseline);
    let run = |stretch: &[PositionedGlyph<'_>]| {
        let PositionedGlyph { font, scale, origin: [left, _], baseline, .. } = stretch[0];
        let (pixels_per_unit, mut pen) = (scale / subdivision(font), 0_i32);
        let place = |positioned: &PositionedGlyph<'_>| {
            let glyph = cache.display_glyph(font, positioned.id);
            let offset = [positioned.origin[0] - left, positioned.origin[1] - baseline];
            let [x, y] = offset.map(|pixels| (pixels / pixels_per_unit).round() as i32);
            let offset = [x.wrapping_sub(std::mem::replace(&mut pen, x.wrapping_add(glyph.advance()))), y];
            PlacedGlyph { glyph, offset }
        };
        let scale = (units.exact(pixels_per_unit) * f64::from(1 << 24)).round() as u32;
        GlyphRun {
            origin: [left, baseline].map(|value| units.length(value)),
            scale,
            glyphs: stretch.iter().map(place).collect(),
        }
    };
    stretches.map(run).collect()
}
