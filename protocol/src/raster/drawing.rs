//! Paints the layers of a text or a shape into an image.

use std::cell::Cell;
use std::sync::Arc;

use super::affine::Affine;
use super::arc::arc_path;
use super::cache::{Raster, RasterCache};
use super::canvas::Canvas;
use super::coverage::Coverage;
use super::flatten::{Edge, Pen, edges};
use super::glyphs::{GlyphInPicture, place_glyphs};
use super::gradient::Shader;
use super::sampler::Sampler;
use super::texels::Texture;
use super::work::{DrawError, Work};
use crate::compositor::{Block, blend_masked};
use crate::display::{Blend, Drawing, Geometry, GlyphContent, GlyphRun, Layer, Paint, Pose};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::limits::MAX_EDGES;
use crate::pixel::Pixel;

/// A glyph of at most this many pixels is rasterised once for each size and phase, and then copied.
const MAX_CACHED_GLYPH_AREA: u64 = 128 * 128;

/// The buffers that painting reuses.
#[derive(Default)]
struct Scratch {
    picture: Canvas,
    /// The summed coverage of a layer's letters, in all four channels.
    letters: Canvas,
    /// One glyph.
    glyph: Canvas,
    filler: Filler,
}

/// Fills outlines with a paint.
#[derive(Default)]
struct Filler {
    coverage: Coverage,
    /// The paint's colours along a part of a row.
    colors: Vec<Pixel>,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// Paints windows of one drawing under one transform. Its paths are flattened once for all of them.
pub(super) struct DrawingPainter<'a> {
    drawing: &'a Drawing,
    transform: Affine,
    tint: Pixel,
    /// The edges of each layer that has been painted so far. They are empty for a layer of glyphs.
    edges: Vec<Vec<Edge>>,
    edge_count: usize,
}

/// The edges of a layer that is not text.
pub(crate) fn layer_edges(layer: &Layer, transform: Affine) -> Result<Vec<Edge>, DrawError> {
    let pen = layer.stroke.map(Pen::from);
    match &layer.geometry {
        Geometry::Box(shape) => edges(&shape.to_path(), transform, pen),
        Geometry::Arc(arc) => edges(&arc_path(*arc, layer.stroke, transform.max_scale()), transform, pen),
        Geometry::Path(path) => edges(path, transform, pen),
        Geometry::Glyphs(_) => Ok(Vec::new()),
    }
}

/// How opaque the colour glyphs of a layer are. A stroked layer leaves them out.
pub(crate) fn color_glyph_opacity(layer: &Layer) -> u8 {
    match layer.paint {
        _ if layer.stroke.is_some() => 0,
        Paint::Color(color) => color.alpha(),
        Paint::Gradient(_) => 255,
    }
}

impl<'a> DrawingPainter<'a> {
    pub(super) fn new(drawing: &'a Drawing, transform: Affine, tint: Pixel) -> Self {
        Self { drawing, transform, tint, edges: Vec::new(), edge_count: 0 }
    }

    /// The pixels of `window`.
    pub(super) fn paint(
        &mut self,
        window: ViewRect,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<Raster, DrawError> {
        // An error leaves the buffers half written, and drops them.
        let mut scratch = SCRATCH.take().unwrap_or_default();
        work.charge(window.area())?;
        scratch.picture.reset(window);
        for (index, layer) in self.drawing.layers().iter().enumerate() {
            if index == self.edges.len() {
                self.edges.push(layer_edges(layer, self.transform)?);
                self.edge_count += self.edges[index].len();
                work.charge(Work::EDGE * self.edges[index].len() as u64)?;
                if self.edge_count > 2 * MAX_EDGES {
                    return Err(DrawError::Work);
                }
            }
            work.charge(Work::EDGE + Work::SAMPLE * u64::from(window.height()))?;
            let shader = Shader::new(&layer.paint, self.transform);
            match &layer.geometry {
                Geometry::Glyphs(runs) => scratch.paint_runs(layer, runs, self.transform, &shader, cache, work)?,
                _ => scratch.filler.fill(&self.edges[index], &shader, &mut scratch.picture, work)?,
            }
        }
        let raster = scratch.picture.cut_out(self.tint);
        SCRATCH.set(Some(scratch));
        raster
    }
}

impl Filler {
    fn fill(
        &mut self,
        edges: &[Edge],
        shader: &Shader<'_>,
        canvas: &mut Canvas,
        work: &mut Work,
    ) -> Result<(), DrawError> {
        let (window, colors, mut painted) = (canvas.window(), &mut self.colors, 0);
        self.coverage.fill(edges, window, work, &mut |y, columns, alpha| {
            let start = [window.x() + columns.start as i32, window.y() + y as i32];
            let pixels = canvas.write(y, columns);
            painted += pixels.len() as u64;
            if let Shader::Color(color) = shader {
                return blend_run(pixels, color.faded(alpha));
            }
            colors.resize(pixels.len(), Pixel::TRANSPARENT);
            shader.shade(start, colors);
            for (pixel, &color) in pixels.iter_mut().zip(&*colors) {
                *pixel = if alpha == 255 && color.is_opaque() { color } else { color.faded(alpha).over(*pixel) };
            }
        })?;
        work.charge(painted * work_of_pixel(shader))
    }
}

fn work_of_pixel(shader: &Shader<'_>) -> u64 {
    if matches!(shader, Shader::Color(_)) { 1 } else { Work::SHADE }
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
    /// Paints a layer's letters as one area, and then its colour glyphs.
    fn paint_runs(
        &mut self,
        layer: &Layer,
        runs: &[GlyphRun],
        transform: Affine,
        shader: &Shader<'_>,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<(), DrawError> {
        let (window, opacity) = (self.picture.window(), color_glyph_opacity(layer));
        let mut color_glyphs = Vec::new();
        self.letters.reset(window);
        for run in runs {
            work.charge(Work::EDGE * (1 + run.glyphs.len() as u64))?;
            for placed in place_glyphs(layer, run, transform) {
                if placed.glyph.outline().is_some() {
                    self.draw_glyph(&placed, 255, cache, work)?;
                } else if opacity > 0 {
                    color_glyphs.push(placed);
                }
            }
        }
        let colors = &mut self.filler.colors;
        colors.resize(window.width() as usize, Pixel::TRANSPARENT);
        let mut shaded = 0;
        for y in 0..window.height() as usize {
            let (first, mask) = self.letters.written(y);
            if mask.is_empty() {
                continue;
            }
            work.charge(mask.len() as u64 * work_of_pixel(shader))?;
            // One colour is the same in every row.
            if mask.len() > shaded || matches!(shader, Shader::Gradient(_)) {
                shaded = mask.len();
                shader.shade([window.x() + first as i32, window.y() + y as i32], &mut colors[..shaded]);
            }
            blend_masked(colors, mask, self.picture.write(y, first..first + mask.len()));
        }
        color_glyphs.iter().try_for_each(|placed| self.draw_glyph(placed, opacity, cache, work))
    }

    /// Adds the coverage of a letter to `letters`, or draws a colour glyph over `picture`.
    fn draw_glyph(
        &mut self,
        placed: &GlyphInPicture<'_>,
        opacity: u8,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<(), DrawError> {
        let (bounds, window, [x, y]) =
            (placed.bounds(), self.picture.window(), placed.origin.map(|value| value as i32));
        if bounds.is_empty() || !bounds.offset(x, y).overlaps(window) {
            return Ok(());
        }
        let raster = match bounds.area() <= MAX_CACHED_GLYPH_AREA {
            true => cache.get_or(placed.key(), &mut || self.paint_glyph(placed, bounds, cache, work))?,
            false => self.paint_glyph(placed, bounds.intersection(window.offset(-x, -y)), cache, work)?,
        };
        let Some((image, [left, top])) = raster else { return Ok(()) };
        let whole = image.pixmap().bounds().offset(x + left, y + top);
        let area = whole.intersection(window);
        if area.is_empty() {
            return Ok(());
        }
        let (canvas, blend) = match placed.glyph.outline() {
            Some(_) => (&mut self.letters, Blend::Add),
            None => (&mut self.picture, Blend::Normal),
        };
        let first = (area.y() - whole.y()) as u32 * whole.width() + (area.x() - whole.x()) as u32;
        let block = Block {
            source: &image.pixmap().words()[first as usize..],
            source_stride: whole.width(),
            target: bytemuck::cast_slice_mut(canvas.write_area(area)),
            target_stride: window.width(),
            width: area.width() as usize,
            height: area.height() as usize,
        };
        block.draw(blend, opacity);
        work.charge(area.area())
    }

    /// The pixels of a glyph in `area`, which is relative to its origin. A letter is white.
    fn paint_glyph(
        &mut self,
        placed: &GlyphInPicture<'_>,
        area: ViewRect,
        cache: &RasterCache,
        work: &mut Work,
    ) -> Result<Raster, DrawError> {
        let (white, transform) = (Pose::DEFAULT.tint, placed.transform);
        work.charge(area.area())?;
        self.glyph.reset(area);
        let mut fill = |path, paint: &Paint| {
            let edges = edges(path, transform, placed.pen)?;
            work.charge(Work::EDGE * (1 + edges.len() as u64) + u64::from(area.height()))?;
            self.filler.fill(&edges, &Shader::new(paint, transform), &mut self.glyph, work)
        };
        match placed.glyph.content() {
            GlyphContent::Outline(path) => fill(path, &white.into())?,
            GlyphContent::Layers(layers) => layers.iter().try_for_each(|(path, paint)| fill(path, paint))?,
            GlyphContent::Image(image, _) => {
                let sampler = Sampler::new(Texture::Image(image), placed.image_transform(image.size()), true, white);
                return sampler.map_or(Ok(None), |sampler| sampler.paint(area, cache, work));
            }
        }
        Ok(Some((Arc::new(Image::new(self.glyph.to_pixmap()?)), [area.x(), area.y()])))
    }
}
