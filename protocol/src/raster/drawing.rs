//! Paints the layers of a text or a shape into an image.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::affine::{Affine, PIXEL, Point, times};
use super::cache::{Key, Purpose, Raster, RasterCache};
use super::coverage::Coverage;
use super::flatten::{Edge, edges};
use super::placement::{PHASE, round_to};
use super::plane::Plane;
use super::work::{DrawError, Work};
use crate::display::{Drawing, Geometry, Glyph, GlyphRun, Join, Layer};
use crate::geometry::ViewRect;
use crate::image::{Image, Runs};
use crate::limits::MAX_EDGES;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// A glyph of at most this many pixels is rasterised once for each size and phase, and then copied.
const MAX_CACHED_GLYPH_AREA: u64 = 128 * 128;
/// A smaller image is not worth run-length encoding.
const MIN_SPARSE_AREA: u64 = 48 * 48;
/// An image is run-length encoded if that divides its bytes by this.
const MIN_SPARSE_RATIO: usize = 4;

#[derive(Default)]
struct Scratch {
    coverage: Coverage,
    /// The summed coverage of a layer's glyphs.
    alphas: Plane<u8>,
    pixels: Plane<Pixel>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Paints windows of one drawing under one transform. Its paths are flattened once for all of them.
pub(super) struct DrawingPainter<'a> {
    drawing: &'a Drawing,
    transform: Affine,
    tint: Pixel,
    /// The edges of each layer that has been painted so far. They are empty for a layer of glyphs.
    edges: Vec<Vec<Edge>>,
}

/// One glyph of a run, in the picture.
pub(crate) struct GlyphInPicture<'a> {
    pub(crate) glyph: &'a Glyph,
    /// The pixel that `transform` is relative to.
    pub(crate) origin: Point,
    pub(crate) transform: Affine,
    /// The width in the glyph's own units.
    pub(crate) stroke: Option<(i64, Join)>,
}

/// The edges of a layer that is not text.
pub(crate) fn layer_edges(layer: &Layer, transform: Affine) -> Result<Vec<Edge>, DrawError> {
    let stroke = layer.stroke.map(|stroke| (stroke.width.into(), stroke.join));
    match &layer.geometry {
        Geometry::Box(shape) => edges(&shape.to_path(), transform, stroke),
        Geometry::Path(path) => edges(path, transform, stroke),
        Geometry::Glyphs(_) => Ok(Vec::new()),
    }
}

/// Places the glyphs of one of a layer's runs.
pub(crate) fn place_glyphs<'a>(
    layer: &Layer,
    run: &'a GlyphRun,
    transform: Affine,
) -> impl Iterator<Item = GlyphInPicture<'a>> {
    let scale = i64::from(run.scale) << 8;
    let to_figure = Affine::scale([scale; 2]).translated(run.origin.map(i64::from));
    let to_picture = to_figure.then(transform);
    let stroke =
        layer.stroke.map(|stroke| ((i64::from(stroke.width) << 24) / i64::from(run.scale.max(1)), stroke.join));
    let mut pen = 0;
    run.glyphs.iter().map(move |placed| {
        pen += i64::from(placed.offset[0]);
        let at = transform.map(to_figure.map([pen, placed.offset[1].into()])).map(|value| round_to(value, PHASE));
        pen += i64::from(placed.glyph.advance());
        let transform = to_picture.with_translation(at.map(|value| value.rem_euclid(PIXEL)));
        GlyphInPicture { glyph: &placed.glyph, origin: at.map(|value| value.div_euclid(PIXEL)), transform, stroke }
    })
}

impl<'a> DrawingPainter<'a> {
    pub(super) fn new(drawing: &'a Drawing, transform: Affine, tint: Pixel) -> Self {
        Self { drawing, transform, tint, edges: Vec::new() }
    }

    /// The pixels of `window`. The image has the window's size, so that a changed text can be sent as an edit.
    pub(super) fn paint(
        &mut self,
        window: ViewRect,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<Raster, DrawError> {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.pixels.reset(window.width() as usize, window.height() as usize);
            for (index, layer) in self.drawing.layers().iter().enumerate() {
                if index == self.edges.len() {
                    self.edges.push(layer_edges(layer, self.transform)?);
                    work.charge(Work::EDGE * self.edges[index].len() as u64)?;
                    if self.edges.iter().map(Vec::len).sum::<usize>() > 2 * MAX_EDGES {
                        return Err(DrawError::Work);
                    }
                }
                if let Geometry::Glyphs(runs) = &layer.geometry {
                    scratch.alphas.reset(window.width() as usize, window.height() as usize);
                    for run in runs.iter() {
                        for placed in place_glyphs(layer, run, self.transform) {
                            scratch.add_glyph(&placed, window, cache, work)?;
                        }
                    }
                    scratch.paint_alphas(layer.color);
                    work.charge(window.area())?;
                } else {
                    let Scratch { coverage, pixels, .. } = scratch;
                    let paint = |y, columns, alpha| blend_run(pixels.write(y, columns), layer.color.faded(alpha));
                    coverage.fill(&self.edges[index], window, work, paint)?;
                }
            }
            Ok(scratch.cut_out_image(self.tint)?.map(|image| (Arc::new(image), [window.x(), window.y()])))
        })
    }
}

/// Draws one colour over some pixels, most of which equal the one before them.
#[inline]
fn blend_run(pixels: &mut [Pixel], color: Pixel) {
    if color.is_opaque() {
        return pixels.fill(color);
    }
    let (mut below, mut result) = (Pixel::TRANSPARENT, color);
    for pixel in pixels {
        if *pixel != below {
            (below, result) = (*pixel, color.over(*pixel));
        }
        *pixel = result;
    }
}

impl Scratch {
    /// Adds a glyph's coverage of `window` to `alphas`.
    fn add_glyph(
        &mut self,
        placed: &GlyphInPicture<'_>,
        window: ViewRect,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<(), DrawError> {
        work.charge(Work::EDGE)?;
        let Some((bounds, window)) = placed.bounds_and_window(window) else { return Ok(()) };
        let visible = bounds.intersection(window);
        if visible.is_empty() {
            return Ok(());
        }
        let Self { coverage, alphas, .. } = self;
        let mut fill = |area: ViewRect, visit: &mut dyn FnMut(usize, Range<usize>, u8)| {
            let edges = edges(placed.glyph.path(), placed.transform, placed.stroke)?;
            work.charge(Work::EDGE * edges.len() as u64)?;
            coverage.fill(&edges, area, work, visit)
        };
        let (left, top) = ((visible.x() - window.x()) as usize, (visible.y() - window.y()) as usize);
        if bounds.area() > MAX_CACHED_GLYPH_AREA {
            return fill(visible, &mut |y, columns, alpha| {
                let sums = alphas.write(top + y, left + columns.start..left + columns.end);
                sums.iter_mut().for_each(|sum| *sum = sum.saturating_add(alpha));
            });
        }
        let mask = cache.get_or(placed.key(), || {
            let mut mask = Pixmap::new(bounds.width(), bounds.height())?;
            fill(bounds, &mut |y, columns, alpha| mask.row_mut(y as u32)[columns].fill(Pixel([alpha; 4])))?;
            Ok(Some((Arc::new(Image::new(mask)), [bounds.x(), bounds.y()])))
        })?;
        let Some((mask, _)) = mask else { return Ok(()) };
        for y in 0..visible.height() {
            let from = &mask.pixmap().row(y + (visible.y() - bounds.y()) as u32)[(visible.x() - bounds.x()) as usize..];
            let sums = alphas.write(top + y as usize, left..left + visible.width() as usize);
            sums.iter_mut().zip(from).for_each(|(sum, pixel)| *sum = sum.saturating_add(pixel.alpha()));
        }
        work.charge(visible.area())
    }

    fn paint_alphas(&mut self, color: Pixel) {
        for y in 0..self.alphas.height() {
            let (first, alphas) = self.alphas.written(y);
            if alphas.is_empty() {
                continue;
            }
            for (pixel, &alpha) in self.pixels.write(y, first..first + alphas.len()).iter_mut().zip(alphas) {
                if alpha > 0 {
                    let source = color.faded(alpha);
                    *pixel = if *pixel == Pixel::TRANSPARENT { source } else { source.over(*pixel) };
                }
            }
        }
    }

    /// The painted pixels with the tint, or `None` if nothing was painted.
    fn cut_out_image(&mut self, tint: Pixel) -> Result<Option<Image>, DrawError> {
        let (width, height) = (self.pixels.width(), self.pixels.height());
        if (0..height).all(|y| self.pixels.written(y).1.is_empty()) {
            return Ok(None);
        }
        if tint != Pixel([255; 4]) {
            for y in 0..height {
                let (first, count) = (self.pixels.written(y).0, self.pixels.written(y).1.len());
                self.pixels.write(y, first..first + count).iter_mut().for_each(|pixel| *pixel = pixel.tinted(tint));
            }
        }
        if let Some(runs) = self.to_runs() {
            return Ok(Some(Image::from_runs(runs)));
        }
        let mut pixmap = Pixmap::new(width as u32, height as u32)?;
        for y in 0..height {
            let (first, pixels) = self.pixels.written(y);
            pixmap.row_mut(y as u32)[first..][..pixels.len()].copy_from_slice(pixels);
        }
        Ok(Some(Image::new(pixmap)))
    }

    /// The painted pixels as runs, if those are much smaller.
    fn to_runs(&self) -> Option<Runs> {
        let area = self.pixels.width() * self.pixels.height();
        if (area as u64) < MIN_SPARSE_AREA {
            return None;
        }
        let mut runs = Runs::new(self.pixels.width() as u32);
        for y in 0..self.pixels.height() {
            let (first, pixels) = self.pixels.written(y);
            runs.push_row(first, pixels);
            if runs.memory() * MIN_SPARSE_RATIO > size_of::<Pixel>() * area {
                return None;
            }
        }
        runs.shrink_to_fit();
        Some(runs)
    }
}

impl GlyphInPicture<'_> {
    /// The pixels that the glyph can touch, and `window`, both relative to the glyph's origin. `None` if the glyph is
    /// empty, or so far away that it cannot touch the window.
    fn bounds_and_window(&self, window: ViewRect) -> Option<(ViewRect, ViewRect)> {
        const FAR: i64 = 1 << 23;
        if self.glyph.path().points().is_empty() || self.origin.iter().any(|value| value.abs() > FAR) {
            return None;
        }
        let [left, top, right, bottom] = self.glyph.bounds().map(i64::from);
        let [least, most] = self.transform.bounds([[left, top], [right, bottom]]);
        let margin = self.stroke.map_or(0, |(width, join)| {
            let width = times(width, self.transform.max_scale());
            PHASE + if join == Join::Miter { 3 * width } else { width / 2 }
        });
        let pixel = |edge: i64| edge.div_euclid(PIXEL).clamp(-FAR / 2, FAR / 2) as i32;
        let [[left, top], [right, bottom]] =
            [least.map(|edge| pixel(edge - margin)), most.map(|edge| pixel(edge + margin + PIXEL - 1))];
        let window = window.offset(-self.origin[0] as i32, -self.origin[1] as i32);
        Some((ViewRect::from_edges(left, top, right, bottom), window))
    }

    fn key(&self) -> Key {
        let (Affine { axes: [[a, b], [c, d]], translation: [x, y] }, stroke) = (self.transform, self.stroke);
        let [width, join] = stroke.map_or([-1; 2], |(width, join)| [width, join as i64]);
        Key::new(Purpose::Glyph, self.glyph.id()).with(&[a, b, c, d, x, y, width, join])
    }
}
