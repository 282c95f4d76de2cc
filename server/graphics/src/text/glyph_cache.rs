//! Caches the outlines of letters, their form for viewers, and the rasters of small ones.

use std::sync::Arc;

use spritecast_protocol::display::{Glyph, Paint};
use spritecast_values::rounding::snapped;
use tiny_skia::Stroke;

use super::{display_glyph::display_glyph, face::Face, glyph_outline::read_outline, layout::PositionedGlyph};
use crate::{
    transform::affine::Affine,
    vector::{
        glyph::{GlyphRaster, PlacedGlyph},
        image::Layer,
        outline::{Outline, PlacedOutline},
    },
};

/// The cache is emptied when it grows past this size.
const MAX_BYTES: usize = 4 << 20;
/// The memory of an entry besides its outline or raster.
const ENTRY_OVERHEAD_BYTES: usize = 64;
/// The positions within a pixel at which a glyph can start, along each axis.
const SUBPIXELS: i32 = 4;

#[derive(PartialEq, Eq, Hash)]
struct RasterKey {
    face: u128,
    glyph: u32,
    scale: u64,
    stroke: Option<u32>,
    subpixel: [i32; 2],
}

#[derive(Default)]
pub(super) struct GlyphCache {
    /// By the ids of the face and the glyph.
    outlines: foldhash::HashMap<(u128, u32), Option<Arc<Outline>>>,
    display_glyphs: foldhash::HashMap<(u128, u32), Arc<Glyph>>,
    rasters: foldhash::HashMap<RasterKey, Option<Arc<GlyphRaster>>>,
    bytes: usize,
}

impl GlyphCache {
    /// A layer that fills the glyphs, or strokes them if `stroke` is given. It has rasters only if every glyph is
    /// small.
    pub fn layer(
        &mut self,
        glyphs: &[PositionedGlyph],
        faces: &[Arc<Face>],
        stroke: Option<Stroke>,
        paint: Paint,
    ) -> Layer {
        let (mut outlines, mut rasters) = (Vec::with_capacity(glyphs.len()), Some(Vec::with_capacity(glyphs.len())));
        for glyph in glyphs {
            let face = &*faces[glyph.face];
            let Some(outline) = self.outline(face, glyph.id) else { continue };
            let scale = glyph.size / face.units_per_em;
            let position = glyph.origin.map(|value| snapped(value * f64::from(SUBPIXELS) + 0.5) as i32);
            rasters = rasters.and_then(|mut all| {
                all.push(self.raster((face, glyph.id, scale), &outline, position, stroke.as_ref())?);
                Some(all)
            });
            outlines.push(PlacedOutline { outline, transform: glyph_transform(scale, position) });
        }
        Layer { outlines, stroke, paint, glyphs: rasters }
    }

    /// `scale` is the pixels for each font unit, and `position` is in subpixels. Returns `None` for a glyph that is too large to cache.
    fn raster(
        &mut self,
        (face, glyph, scale): (&Face, u32, f64),
        outline: &Arc<Outline>,
        position: [i32; 2],
        stroke: Option<&Stroke>,
    ) -> Option<PlacedGlyph> {
        let subpixel = position.map(|position| position.rem_euclid(SUBPIXELS));
        let key = RasterKey {
            face: face.id,
            glyph,
            scale: scale.to_bits(),
            stroke: stroke.map(|stroke| stroke.width.to_bits()),
            subpixel,
        };
        let raster = self.rasters.entry(key).or_insert_with(|| {
            let raster = GlyphRaster::new(
                PlacedOutline { outline: outline.clone(), transform: glyph_transform(scale, subpixel) },
                stroke,
            );
            self.bytes += ENTRY_OVERHEAD_BYTES + raster.as_ref().map_or(0, |raster| raster.memory());
            raster
        });
        Some((raster.clone()?, position.map(|position| position.div_euclid(SUBPIXELS))))
    }

    /// The outline in font units, with y up. `None` for a space or a broken glyph.
    fn outline(&mut self, face: &Face, glyph: u32) -> Option<Arc<Outline>> {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        let outline = self.outlines.entry((face.id, glyph)).or_insert_with(|| {
            let outline = read_outline(face, glyph);
            self.bytes += ENTRY_OVERHEAD_BYTES + outline.as_ref().map_or(0, |outline| outline.memory());
            outline
        });
        outline.clone()
    }

    /// The glyph as viewers get it.
    pub fn display_glyph(&mut self, face: &Face, id: u32) -> Arc<Glyph> {
        if let Some(glyph) = self.display_glyphs.get(&(face.id, id)) {
            return glyph.clone();
        }
        let outline = self.outline(face, id);
        let glyph = Arc::new(display_glyph(&face.font, outline.as_deref().map(Outline::path), face.advance(id)));
        self.bytes += ENTRY_OVERHEAD_BYTES + glyph.memory();
        self.display_glyphs.insert((face.id, id), glyph.clone());
        glyph
    }

    pub fn memory(&self) -> usize {
        self.bytes
    }
}

/// Maps font units to pixels, with the origin at `position`, which is in subpixels.
fn glyph_transform(scale: f64, position: [i32; 2]) -> Affine {
    Affine::scale([scale, -scale]).translated(position.map(|position| f64::from(position) / f64::from(SUBPIXELS)))
}
