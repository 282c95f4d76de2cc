//! Pictures in a text: colour glyphs and inline sprites, which keep their own colours.

use std::sync::Arc;

use spritecast_protocol::{
    Image, Pixmap, ViewRect,
    display::{self, FIGURE_UNITS, Geometry, Glyph, GlyphRun, PlacedGlyph},
};
use spritecast_values::Color;

use super::{drawing::Units, image::Layer};
use crate::transform::{
    affine::Affine,
    canvas, crop,
    resize::resize,
    sample::{Filter, Inverse},
};

/// A glyph's units for each unit of its layers. At this ratio, the glyph and its layers can share their gradients.
pub(crate) const LAYER_UNIT: f64 = FIGURE_UNITS as f64;
/// How many pixels of a picture's area take as long to draw as one pixel of an outline's length.
const PIXELS_PER_WORK: f64 = 16.0;

/// What a picture is drawn from.
#[derive(Debug)]
pub(crate) enum PictureContent {
    /// From back to front, in units of [`LAYER_UNIT`].
    Layers(Vec<Layer>),
    /// An image that fills the bounds.
    Image(Arc<Image>),
}

/// A picture in the units of its glyph, with y down.
#[derive(Debug)]
pub(crate) struct Picture {
    /// The picture as viewers get it.
    pub glyph: Arc<Glyph>,
    pub content: PictureContent,
    /// The top-left and the bottom right.
    pub bounds: [[f64; 2]; 2],
    /// Its bytes, and as many more as stand for the work of making it.
    pub cost: usize,
}

impl Picture {
    /// An image that fills this left, top, right and bottom.
    pub fn of_image(image: Arc<Image>, edges: [i32; 4]) -> Self {
        let [left, top, right, bottom] = edges.map(f64::from);
        let glyph = Arc::new(Glyph::image(image.clone(), edges, 0));
        let cost = size_of::<Self>() + size_of::<Glyph>() + size_of_val(image.pixmap().pixels());
        Self { glyph, content: PictureContent::Image(image), bounds: [[left, top], [right, bottom]], cost }
    }

    /// Layers, and the glyph that shows the same.
    pub fn of_layers(layers: Vec<Layer>, glyph: Glyph, bounds: [[f64; 2]; 2]) -> Self {
        let held = layers.iter().map(|layer| size_of::<Layer>() + layer.memory()).sum::<usize>();
        let cost = size_of::<Self>() + size_of::<Glyph>() + glyph.memory() + held;
        Self { glyph: Arc::new(glyph), content: PictureContent::Layers(layers), bounds, cost }
    }
}

/// A picture at its place in a vector image.
#[derive(Clone, Debug)]
pub(crate) struct PlacedPicture {
    pub picture: Arc<Picture>,
    pub origin: [f64; 2],
    /// Pixels for each unit of the glyph.
    pub scale: f64,
    pub opacity: u8,
    /// Whether it is part of the collision mask.
    pub is_solid: bool,
}

impl PlacedPicture {
    /// The cost of drawing the picture at `scale`, in pixels of an outline's length.
    pub(super) fn work(&self, scale: f64) -> f64 {
        let (scale, [least, most]) = (scale * self.scale, self.picture.bounds);
        let area = (most[0] - least[0]) * (most[1] - least[1]) * scale * scale / PIXELS_PER_WORK;
        match &self.picture.content {
            PictureContent::Layers(layers) => {
                layers.iter().map(|layer| layer.work(scale * LAYER_UNIT) + area / 4.0).sum()
            }
            PictureContent::Image(image) => area + image.pixmap().pixels().len() as f64 / PIXELS_PER_WORK,
        }
    }

    /// Paints into `target`, which holds `window` of an image of this size. `transform` leads to that image's pixels.
    pub(super) fn paint(&self, target: &mut Pixmap, transform: Affine, size: [u32; 2], window: ViewRect) {
        let transform = Affine::scale([self.scale; 2]).translated(self.origin).then(transform);
        let [least, most] = transform.bounds(self.picture.bounds);
        let clamped = |corner: [f64; 2]| [0, 1].map(|axis| corner[axis].clamp(0.0, size[axis].into()) as i32);
        let ([left, top], [right, bottom]) = (clamped(least.map(f64::floor)), clamped(most.map(f64::ceil)));
        let area = ViewRect::from_edges(left, top, right, bottom).intersection(window);
        if area.is_empty() {
            return;
        }
        let own_window = ViewRect::new(area.x() - left, area.y() - top, area.width(), area.height());
        let transform = transform.translated([-f64::from(left), -f64::from(top)]);
        let drawn = self.draw(transform, (right - left).cast_unsigned(), own_window);
        for y in 0..area.height() {
            let row = &mut target.row_mut((area.y() - window.y()) as u32 + y)[(area.x() - window.x()) as usize..];
            row.iter_mut().zip(drawn.row(y)).for_each(|(below, pixel)| *below = pixel.faded(self.opacity).over(*below));
        }
    }

    /// `window` of an image of this width that holds only the picture.
    fn draw(&self, transform: Affine, width: u32, window: ViewRect) -> Pixmap {
        let image = match &self.picture.content {
            PictureContent::Image(image) => image,
            PictureContent::Layers(layers) => {
                let (mut drawn, transform) = (canvas(window.size()), Affine::scale([LAYER_UNIT; 2]).then(transform));
                layers.iter().for_each(|layer| layer.paint(&mut drawn, transform, width, window));
                return drawn;
            }
        };
        // Sampling alone would skip pixels of an image that is drawn smaller than it is.
        let ([least, most], scales) = (self.picture.bounds, transform.scales());
        let extent = [0, 1].map(|axis| most[axis] - least[axis]);
        let size = [0, 1].map(|axis| ((extent[axis] * scales[axis]).round() as u32).clamp(1, image.size()[axis]));
        let read = |area| resize(&|area| crop(image.pixmap(), area), image.size(), size, area, true);
        let to_glyph = Affine::scale([0, 1].map(|axis| extent[axis] / f64::from(size[axis]))).translated(least);
        Inverse::of(to_glyph.then(transform)).sample(&read, size, Filter::Bilinear, window)
    }
}

/// The layers that show pictures to viewers.
pub(crate) fn display_layers(pictures: &[PlacedPicture], units: Units) -> impl Iterator<Item = display::Layer> {
    let run = move |placed: &PlacedPicture| GlyphRun {
        origin: placed.origin.map(|value| units.length(value)),
        scale: units.glyph_scale(placed.scale),
        glyphs: vec![PlacedGlyph { glyph: placed.picture.glyph.clone(), offset: [0; 2] }],
    };
    pictures.chunk_by(|one, next| one.opacity == next.opacity).map(move |alike| {
        let color = Color::WHITE.pixel().faded(alike[0].opacity);
        display::Layer::filled(Geometry::Glyphs(alike.iter().map(run).collect()), color)
    })
}

/// The summed [`Picture::cost`] of the distinct pictures.
pub(crate) fn distinct_cost(pictures: &[PlacedPicture]) -> usize {
    let mut costs: Vec<_> = pictures.iter().map(|placed| (placed.picture.glyph.id(), placed.picture.cost)).collect();
    costs.sort_unstable();
    costs.dedup();
    costs.into_iter().map(|(_, cost)| cost).sum()
}
