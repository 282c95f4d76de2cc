//! The outlines of glyphs and their imprints, made once.

use std::sync::Arc;

use skrifa::{
    DrawMemory, GlyphId,
    font::glyph::outline::{DrawOptions, PathSink},
};
use tiny_skia::{PathBuilder, Point, Stroke};

use spritecast_values::{Color, rounding::snapped};

use crate::{
    Font, asset::guarded, look::figure::Affine, look::figure::Layer, look::figure::Outline, look::figure::Piece,
    look::imprint::Imprint, look::imprint::Placed,
};

/// Past this, the outlines are read afresh.
const KEPT_BYTES: usize = 4 << 20;
/// What an entry costs besides its outline.
const ENTRY_BYTES: usize = 64;
/// A glyph with more points than this is broken, and is left out.
const POINTS: usize = 8_192;
/// The places within a pixel that a letter can start at, along each axis.
const PHASES: i32 = 4;

/// A glyph at its place in a text.
pub(super) struct Letter<'a> {
    pub font: &'a Font,
    pub glyph: u32,
    /// Pixels to a unit of the font.
    pub scale: f64,
    pub at: [f64; 2],
}

#[derive(PartialEq, Eq, Hash)]
struct ImprintKey {
    font: u128,
    glyph: u32,
    scale: u64,
    pen: Option<u32>,
    phase: [i32; 2],
}

#[derive(Default)]
pub(super) struct Letters {
    /// By font and glyph.
    outlines: foldhash::HashMap<(u128, u32), Option<Arc<Outline>>>,
    imprints: foldhash::HashMap<ImprintKey, Option<Arc<Imprint>>>,
    bytes: usize,
}

impl Letters {
    /// The letters filled, or with a pen their outlines.
    pub fn layer(&mut self, letters: &[Letter<'_>], pen: Option<Stroke>, color: Color) -> Layer {
        let (mut pieces, mut imprints) = (Vec::with_capacity(letters.len()), Some(Vec::with_capacity(letters.len())));
        for letter in letters {
            let Some(outline) = self.outline(letter.font, letter.glyph) else { continue };
            let steps = letter.at.map(|along| snapped(along * f64::from(PHASES) + 0.5) as i32);
            imprints = imprints.and_then(|mut all| {
                all.push(self.imprint(letter, &outline, steps, pen.as_ref())?);
                Some(all)
            });
            pieces.push(Piece { outline, place: place(letter.scale, steps) });
        }
        Layer { pieces, pen, color, imprints }
    }

    fn imprint(
        &mut self,
        letter: &Letter<'_>,
        outline: &Arc<Outline>,
        steps: [i32; 2],
        pen: Option<&Stroke>,
    ) -> Option<Placed> {
        let phase = steps.map(|steps| steps.rem_euclid(PHASES));
        let key = ImprintKey {
            font: letter.font.id(),
            glyph: letter.glyph,
            scale: letter.scale.to_bits(),
            pen: pen.map(|pen| pen.width.to_bits()),
            phase,
        };
        let imprint = self.imprints.entry(key).or_insert_with(|| {
            let imprint = Imprint::new(Piece { outline: outline.clone(), place: place(letter.scale, phase) }, pen);
            self.bytes += ENTRY_BYTES + imprint.as_ref().map_or(0, |imprint| imprint.memory());
            imprint
        });
        Some((imprint.clone()?, steps.map(|steps| steps.div_euclid(PHASES))))
    }

    /// In the font's units, with y up. A space has none, and nor has a broken glyph.
    fn outline(&mut self, font: &Font, glyph: u32) -> Option<Arc<Outline>> {
        if self.bytes > KEPT_BYTES {
            *self = Self::default();
        }
        let outline = self.outlines.entry((font.id(), glyph)).or_insert_with(|| {
            let outline = guarded(|| read(font, glyph)).flatten();
            self.bytes += ENTRY_BYTES + outline.as_ref().map_or(0, |outline| outline.memory());
            outline
        });
        outline.clone()
    }

    pub fn memory(&self) -> usize {
        self.bytes
    }
}

fn place(scale: f64, steps: [i32; 2]) -> Affine {
    Affine::scale([scale, -scale]).moved(steps.map(|steps| f64::from(steps) / f64::from(PHASES)))
}

fn read(font: &Font, glyph: u32) -> Option<Arc<Outline>> {
    let mut pen = Pen(PathBuilder::new());
    font.face()
        .outline_glyphs()
        .get(GlyphId::new(glyph))?
        .draw(&DrawOptions::default(), DrawMemory::Scratch, &mut pen)
        .ok()?;
    pen.0.finish().filter(|path| path.points().len() <= POINTS).map(Outline::new)
}

struct Pen(PathBuilder);

impl PathSink for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to(control_x, control_y, x, y);
    }

    /// As four quadratic curves, because tiny-skia strokes a cubic one with the platform's trigonometry.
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
