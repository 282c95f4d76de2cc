//! A text or a shape as layers of coloured outlines, which can be drawn at any scale and angle.

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{
    Pixmap, ViewRect,
    display::{self, Drawing},
};
use spritecast_values::{Color, Error, limits::LOOK_SIDE};
use tiny_skia::Stroke;

use super::{
    coverage::Coverage,
    drawing::Units,
    glyph::{PlacedGlyph, draw_glyphs},
    gradient::shader,
    outline::PlacedOutline,
    picture::{PlacedPicture, display_layers, distinct_cost},
};
use crate::{
    limits::OUTLINE_PIXELS,
    paint::Paint,
    transform::{affine::Affine, canvas},
};

/// The layers that any text or shape may have: its box, its stroke and its fill. Spans of other colours add more.
const ORDINARY_LAYERS: usize = 3;
/// How many pixels of a further layer take as long to draw as one pixel of an outline's length.
const LAYER_PIXELS_PER_WORK: f64 = 64.0;

/// What a look is drawn for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DrawMode {
    /// The pixels that a stamp paints, and that the pointer hits.
    Image,
    /// The pixels that collide: without the tint, and with closed shapes filled.
    Mask,
}

/// Outlines that are painted as a single area, so that their overlaps do not show.
#[derive(Debug)]
pub(crate) struct Layer {
    pub outlines: Vec<PlacedOutline>,
    /// Strokes the outlines instead of filling them. The width is in the image's own units.
    pub stroke: Option<Stroke>,
    pub paint: display::Paint,
    /// The same outlines as cached glyph rasters, which are used when the image is neither scaled nor rotated.
    pub glyphs: Option<Vec<PlacedGlyph>>,
}

impl Layer {
    pub fn filled(
        outlines: impl IntoIterator<Item = impl Into<PlacedOutline>>,
        paint: impl Into<display::Paint>,
    ) -> Self {
        Self {
            outlines: outlines.into_iter().map(Into::into).collect(),
            stroke: None,
            paint: paint.into(),
            glyphs: None,
        }
    }

    /// Paints into the picture of `window` of an image of this width.
    pub(super) fn paint(&self, picture: &mut Pixmap, transform: Affine, width: u32, window: ViewRect) {
        if let (Some(glyphs), display::Paint::Color(color), true) =
            (&self.glyphs, &self.paint, transform == Affine::IDENTITY)
        {
            return draw_glyphs(glyphs, picture, [window.x(), window.y()], *color);
        }
        let mut coverage = Coverage::new(width, window);
        for placed in &self.outlines {
            placed.rasterize(&mut coverage, placed.transform.then(transform), self.stroke.as_ref());
        }
        match &self.paint {
            display::Paint::Color(color) => coverage.paint(picture, |_| *color),
            display::Paint::Gradient(gradient) => coverage.paint(picture, shader(gradient, transform)),
        }
    }

    pub(super) fn memory(&self) -> usize {
        let outlines = self.outlines.iter().map(|placed| size_of::<PlacedOutline>() + placed.outline.memory());
        outlines.chain(self.glyphs.iter().flatten().map(|(glyph, _)| glyph.memory())).sum::<usize>()
            + self.paint.memory()
    }

    pub(super) fn work(&self, scale: f64) -> f64 {
        let stroke_width = self.stroke.as_ref().map(|stroke| f64::from(stroke.width) * scale);
        self.outlines.iter().map(|placed| placed.work(scale, stroke_width)).sum()
    }
}

/// A text or a shape, in a box whose top-left is 0,0.
#[derive(Debug)]
pub(crate) struct VectorImage {
    pub size: [f64; 2],
    /// The top-left of the box relative to the object, if its points place it. Other images are placed by the anchor.
    pub corner: Option<[f64; 2]>,
    /// Back to front.
    pub layers: Vec<Layer>,
    /// The layers that the collision mask is drawn from, if they differ from `layers`.
    pub mask_layers: Option<Vec<Layer>>,
    /// Drawn over the layers.
    pub pictures: Vec<PlacedPicture>,
    /// An image of the same size that is drawn first. Texts that differ only in their sprites' frames share it.
    base: Option<Arc<Self>>,
    pub is_text: bool,
    /// The same image for viewers.
    pub drawing: Arc<Drawing>,
    pub units: Units,
    /// The outline of a closed shape, which is filled for [`Self::silhouette`]. Without one, that is the whole box.
    pub inside: Option<display::Geometry>,
    /// The points of its dashes, and of its `path`. A short text can stand for many.
    pub generated_points: usize,
    silhouette: OnceLock<Arc<Drawing>>,
}

impl VectorImage {
    /// An image that is placed by its anchor, and in which exactly the visible pixels are solid. `drawn` are the same
    /// layers for viewers.
    pub fn new(
        size: [f64; 2],
        layers: Vec<Layer>,
        units: Units,
        drawn: impl IntoIterator<Item = display::Layer>,
    ) -> Self {
        let (drawing, silhouette) = (units.drawing(size, drawn), OnceLock::new());
        let (pictures, base, is_text) = (Vec::new(), None, false);
        Self {
            size,
            corner: None,
            layers,
            mask_layers: None,
            pictures,
            base,
            is_text,
            drawing,
            units,
            inside: None,
            generated_points: 0,
            silhouette,
        }
    }

    /// `base` with pictures over it.
    pub fn over(base: Arc<Self>, pictures: Vec<PlacedPicture>) -> Self {
        let drawn = base.drawing.layers().iter().cloned().chain(display_layers(&pictures, base.units));
        let image = Self::new(base.size, Vec::new(), base.units, drawn);
        Self { pictures, is_text: base.is_text, base: Some(base), ..image }
    }

    pub fn is_drawing_rescaled(&self) -> bool {
        self.units.is_rescaled()
    }

    /// What a group with this look clips its members to.
    pub fn silhouette(&self) -> &Arc<Drawing> {
        self.silhouette.get_or_init(|| {
            let inside = self.inside.clone().map(|inside| display::Layer::filled(inside, Color::WHITE.pixel()));
            self.units.drawing(self.size, [inside.unwrap_or_else(|| self.units.filled_box(self.size, &Paint::WHITE))])
        })
    }

    /// The size rounded to whole pixels, or `None` if that is past the limit for a bitmap.
    pub fn pixel_size(&self) -> Option<[u32; 2]> {
        let size = self.size.map(|side| ((side + 0.5) as u32).max(1));
        size.iter().all(|&side| side <= LOOK_SIDE).then_some(size)
    }

    pub fn memory(&self) -> usize {
        let outlines: usize = self.layers.iter().chain(self.mask_layers.iter().flatten()).map(Layer::memory).sum();
        let pictures = size_of_val(&self.pictures[..]) + distinct_cost(&self.pictures);
        outlines + pictures + self.drawing.memory() + self.base.as_deref().map_or(0, Self::memory)
    }

    /// The cost of drawing the image at `scale`, in pixels of an outline's length.
    fn work(&self, scale: f64) -> f64 {
        let work = |layers: &[Layer]| layers.iter().map(|layer| layer.work(scale)).sum::<f64>();
        let further_layers = self.layers.len().saturating_sub(ORDINARY_LAYERS) as f64;
        work(&self.layers).max(self.mask_layers.as_deref().map_or(0.0, work))
            + further_layers * self.size[0] * self.size[1] * scale * scale / LAYER_PIXELS_PER_WORK
            + self.pictures.iter().map(|placed| placed.work(scale)).sum::<f64>()
            + self.base.as_ref().map_or(0.0, |base| base.work(scale))
    }

    /// Rejects an image that would take so long to draw at `scale` that it would delay its world's ticks.
    pub fn check_work(&self, scale: f64) -> Result<(), Error> {
        if self.work(scale) <= OUTLINE_PIXELS {
            return Ok(());
        }
        Err(Error::limit(format!(
            "its outlines are past the limit of {OUTLINE_PIXELS} pixels of outline in one look; use fewer points, \
             letters or colours, a thinner stroke, or several objects"
        )))
    }

    /// The pixels of `window` of an image of `size`.
    pub fn draw(&self, transform: Affine, size: [u32; 2], mode: DrawMode, window: ViewRect) -> Pixmap {
        let base = self.base.as_ref().map(|base| base.draw(transform, size, mode, window));
        let mut picture = base.unwrap_or_else(|| canvas(window.size()));
        let layers = self.mask_layers.as_ref().filter(|_| mode == DrawMode::Mask).unwrap_or(&self.layers);
        for layer in layers.iter().filter(|layer| !layer.paint.is_transparent()) {
            layer.paint(&mut picture, transform, size[0], window);
        }
        for placed in self.pictures.iter().filter(|placed| placed.is_solid || mode == DrawMode::Image) {
            placed.paint(&mut picture, transform, size, window);
        }
        picture
    }
}
