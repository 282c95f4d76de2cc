//! Reads the outlines of glyphs from fonts, and caches them together with the rasters of small glyphs.

use std::sync::Arc;

use skrifa::{
    DrawMemory, GlyphId,
    font::glyph::outline::{DrawOptions, PathSink},
};
use spritecast_protocol::display::{Glyph, Paint};
use spritecast_values::rounding::snapped;
use tiny_skia::{PathBuilder, Point, Stroke};

use super::display_glyph::display_glyph;
use crate::{
    formats::font::Font,
    panic::catch_panic,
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
/// A glyph with more points than this is broken, and is left out.
const MAX_POINTS: usize = 8_192;
/// The positions within a pixel at which a glyph can start, along each axis.
const SUBPIXELS: i32 = 4;

/// A glyph at its position in a text that has been laid out.
pub(super) struct PositionedGlyph<'a> {
    pub font: &'a Font,
    pub id: u32,
    /// Pixels for each font unit.
    pub scale: f64,
    pub origin: [f64; 2],
    /// The y of its line's baseline.
    pub baseline: f64,
}

#[derive(PartialEq, Eq, Hash)]
struct RasterKey {
    font: u128,
    glyph: u32,
    scale: u64,
    stroke: Option<u32>,
    subpixel: [i32; 2],
}

#[derive(Default)]
pub(super) struct GlyphCache {
    /// By the ids of the font and the glyph.
    outlines: foldhash::HashMap<(u128, u32), Option<Arc<Outline>>>,
    display_glyphs: foldhash::HashMap<(u128, u32), Arc<Glyph>>,
    rasters: foldhash::HashMap<RasterKey, Option<Arc<GlyphRaster>>>,
    bytes: usize,
}

impl GlyphCache {
    /// A layer that fills the glyphs, or strokes them if `stroke` is given. It has rasters only if every glyph is
    /// small.
    pub fn layer(&mut self, glyphs: &[PositionedGlyph<'_>], stroke: Option<Stroke>, paint: Paint) -> Layer {
        let (mut outlines, mut rasters) = (Vec::with_capacity(glyphs.len()), Some(Vec::with_capacity(glyphs.len())));
        for glyph in glyphs {
            let Some(outline) = self.outline(glyph.font, glyph.id) else { continue };
            let position = glyph.origin.map(|value| snapped(value * f64::from(SUBPIXELS) + 0.5) as i32);
            rasters = rasters.and_then(|mut all| {
                all.push(self.raster(glyph, &outline, position, stroke.as_ref())?);
                Some(all)
            });
            outlines.push(PlacedOutline { outline, transform: glyph_transform(glyph.scale, position) });
        }
        Layer { outlines, stroke, paint, glyphs: rasters }
    }

    /// `position` is in subpixels. Returns `None` for a glyph that is too large to cache.
    fn raster(
        &mut self,
        glyph: &PositionedGlyph<'_>,
        outline: &Arc<Outline>,
        position: [i32; 2],
        stroke: Option<&Stroke>,
    ) -> Option<PlacedGlyph> {
        let subpixel = position.map(|position| position.rem_euclid(SUBPIXELS));
        let key = RasterKey {
            font: glyph.font.id(),
            glyph: glyph.id,
            scale: glyph.scale.to_bits(),
            stroke: stroke.map(|stroke| stroke.width.to_bits()),
            subpixel,
        };
        let raster = self.rasters.entry(key).or_insert_with(|| {
            let raster = GlyphRaster::new(
                PlacedOutline { outline: outline.clone(), transform: glyph_transform(glyph.scale, subpixel) },
                stroke,
            );
            self.bytes += ENTRY_OVERHEAD_BYTES + raster.as_ref().map_or(0, |raster| raster.memory());
            raster
        });
        Some((raster.clone()?, position.map(|position| position.div_euclid(SUBPIXELS))))
    }

    /// The outline in font units, with y up. `None` for a space or a broken glyph.
    fn outline(&mut self, font: &Font, glyph: u32) -> Option<Arc<Outline>> {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        let outline = self.outlines.entry((font.id(), glyph)).or_insert_with(|| {
            let outline = catch_panic(|| read_outline(font, glyph)).flatten();
            self.bytes += ENTRY_OVERHEAD_BYTES + outline.as_ref().map_or(0, |outline| outline.memory());
            outline
        });
        outline.clone()
    }

    /// The glyph as viewers get it.
    pub fn display_glyph(&mut self, font: &Font, id: u32) -> Arc<Glyph> {
        if let Some(glyph) = self.display_glyphs.get(&(font.id(), id)) {
            return glyph.clone();
        }
        let outline = self.outline(font, id);
        let advance = catch_panic(|| font.face().glyph_metrics().h_advance(GlyphId::new(id))).unwrap_or(0.0);
        let glyph = Arc::new(display_glyph(font, outline.as_deref().map(Outline::path), advance));
        self.bytes += ENTRY_OVERHEAD_BYTES + glyph.memory();
        self.display_glyphs.insert((font.id(), id), glyph.clone());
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

fn read_outline(font: &Font, glyph: u32) -> Option<Arc<Outline>> {
    let mut sink = PathCollector(PathBuilder::new());
    font.face()
        .outline_glyphs()
        .get(GlyphId::new(glyph))?
        .draw(&DrawOptions::default(), DrawMemory::Scratch, &mut sink)
        .ok()?;
    sink.0.finish().filter(|path| path.points().len() <= MAX_POINTS).map(Outline::new)
}

struct PathCollector(PathBuilder);

impl PathSink for PathCollector {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to(control_x, control_y, x, y);
    }

    /// Adds a cubic curve as four quadratic ones. tiny-skia strokes a cubic with the platform's trigonometry, whose
    /// results differ between machines.
    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        const PARTS: u8 = 4;
        let Point { x: x0, y: y0 } = self.0.last_point().unwrap_or_default();
        let at = |half: u8| {
            let t = f32::from(half) / f32::from(2 * PARTS);
            let s = 1.0 - t;
            [[x0, x1, x2, x], [y0, y1, y2, y]]
                .map(|[a, b, c, d]| s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d))
        };
        for part in 0..PARTS {
            let [from, middle, to] = [0, 1, 2].map(|half| at(2 * part + half));
            let control = [0, 1].map(|axis| 2.0 * middle[axis] - (from[axis] + to[axis]) / 2.0);
            self.0.quad_to(control[0], control[1], to[0], to[1]);
        }
    }

    fn close(&mut self) {
        self.0.close();
    }
}
