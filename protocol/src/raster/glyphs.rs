//! Places the glyphs of a run in the picture.

use super::affine::{Affine, PIXEL, Point, ratio, times};
use super::cache::{Key, Purpose};
use super::flatten::Pen;
use super::placement::{PHASE, round_to};
use crate::display::{Glyph, GlyphRun, Join, Layer};
use crate::geometry::ViewRect;

/// One glyph of a run, in the picture.
pub(crate) struct GlyphInPicture<'a> {
    pub(crate) glyph: &'a Glyph,
    /// The pixel that `transform` is relative to.
    pub(crate) origin: Point,
    pub(crate) transform: Affine,
    /// Its width is in the glyph's own units.
    pub(crate) pen: Option<Pen>,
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
    let pen =
        layer.stroke.map(Pen::from).map(|pen| Pen { width: (pen.width << 24) / i64::from(run.scale.max(1)), ..pen });
    let mut x = 0;
    run.glyphs.iter().map(move |placed| {
        x += i64::from(placed.offset[0]);
        let at = transform.map(to_figure.map([x, placed.offset[1].into()])).map(|value| round_to(value, PHASE));
        x += i64::from(placed.glyph.advance());
        let transform = to_picture.with_translation(at.map(|value| value.rem_euclid(PIXEL)));
        GlyphInPicture { glyph: &placed.glyph, origin: at.map(|value| value.div_euclid(PIXEL)), transform, pen }
    })
}

impl GlyphInPicture<'_> {
    /// The pixels that the glyph can touch, relative to its origin.
    pub(crate) fn bounds(&self) -> ViewRect {
        const FAR: i64 = 1 << 23;
        let is_blank = self.glyph.outline().is_some_and(|path| path.points().is_empty());
        if is_blank || self.origin.iter().any(|value| value.abs() > FAR) {
            return ViewRect::EMPTY;
        }
        let [left, top, right, bottom] = self.glyph.bounds().map(i64::from);
        let [least, most] = self.transform.bounds([[left, top], [right, bottom]]);
        let margin = self.pen.map_or(0, |pen| {
            let width = times(pen.width, self.transform.max_scale());
            PHASE + if pen.join == Join::Miter { 3 * width } else { width / 2 }
        });
        let pixel = |edge: i64| edge.div_euclid(PIXEL).clamp(-FAR / 2, FAR / 2) as i32;
        let [[left, top], [right, bottom]] =
            [least.map(|edge| pixel(edge - margin)), most.map(|edge| pixel(edge + margin + PIXEL - 1))];
        ViewRect::from_edges(left, top, right, bottom)
    }

    /// The transform of the glyph's image, which has this size.
    pub(crate) fn image_transform(&self, size: [u32; 2]) -> Affine {
        let [left, top, right, bottom] = self.glyph.bounds().map(i64::from);
        let [width, height] = size.map(|side| i64::from(side) * PIXEL);
        Affine::scale([ratio(right - left, width), ratio(bottom - top, height)])
            .translated([left, top])
            .then(self.transform)
    }

    pub(super) fn key(&self) -> Key {
        let Affine { axes: [[a, b], [c, d]], translation: [x, y] } = self.transform;
        let [width, join, cap] = self.pen.map_or([-1; 3], |pen| [pen.width, pen.join as i64, pen.cap as i64]);
        Key::new(Purpose::Glyph, self.glyph.id()).with(&[a, b, c, d, x, y, width, join, cap])
    }
}
