//! Small glyphs that are rasterised once and then copied, which makes the mask of a changing text cheap to draw.

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{Pixel, Pixmap, ViewRect};
use tiny_skia::{Point, Stroke};

use super::{
    coverage::{Coverage, blend_pixel},
    outline::PlacedOutline,
};
use crate::transform::canvas;

/// A glyph with a longer side, in pixels, is drawn from its outline each time.
const MAX_SIDE: f64 = 80.0;

/// The coverage of one glyph at one size and subpixel position. It is computed on first use.
#[derive(Debug)]
pub(crate) struct GlyphRaster {
    /// The outline, relative to the raster's top-left.
    placed: PlacedOutline,
    stroke: Option<Stroke>,
    /// The raster's top-left, relative to the pixel at the glyph's origin.
    corner: [i32; 2],
    size: [u32; 2],
    alpha: OnceLock<Vec<u8>>,
}

/// A glyph's raster, and the pixel at the glyph's origin.
pub(crate) type PlacedGlyph = (Arc<GlyphRaster>, [i32; 2]);

impl GlyphRaster {
    /// Returns `None` for a glyph larger than [`MAX_SIDE`]. The outline must be unrotated and have its origin near 0,0,
    /// and a stroke must have round joins.
    pub fn new(placed: PlacedOutline, stroke: Option<&Stroke>) -> Option<Arc<Self>> {
        let (bounds, margin) = (placed.outline.bounds(), stroke.map_or(0.0, |stroke| f64::from(stroke.width) / 2.0));
        let [a, b] = [Point::from_xy(bounds.left(), bounds.top()), Point::from_xy(bounds.right(), bounds.bottom())]
            .map(|corner| placed.transform.map([corner.x.into(), corner.y.into()]));
        let min = [0, 1].map(|axis| (a[axis].min(b[axis]) - margin).floor());
        let size = [0, 1].map(|axis| (a[axis].max(b[axis]) + margin).floor() + 1.0 - min[axis]);
        size.iter().all(|&side| side <= MAX_SIDE).then(|| {
            Arc::new(Self {
                placed: PlacedOutline { transform: placed.transform.translated(min.map(|edge| -edge)), ..placed },
                stroke: stroke.cloned(),
                corner: min.map(|edge| edge as i32),
                size: size.map(|side| side as u32),
                alpha: OnceLock::new(),
            })
        })
    }

    /// The bytes that the raster holds once it is drawn.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + (self.size[0] * self.size[1]) as usize
    }

    fn alpha(&self) -> &[u8] {
        self.alpha.get_or_init(|| {
            let mut picture = canvas(self.size);
            let mut coverage = Coverage::new(self.size[0], picture.bounds());
            self.placed.rasterize(&mut coverage, self.placed.transform, self.stroke.as_ref());
            coverage.paint(&mut picture, |_| Pixel([u8::MAX; 4]));
            picture.pixels().iter().map(|pixel| pixel.alpha()).collect()
        })
    }
}

/// Paints the glyphs as a single area, so that their overlaps do not show. The picture's top-left lies at `corner`.
pub(super) fn draw_glyphs(glyphs: &[PlacedGlyph], picture: &mut Pixmap, corner: [i32; 2], color: Pixel) {
    let mut alpha = vec![0_u8; picture.pixels().len()];
    for (raster, at) in glyphs {
        let [left, top] = [0, 1].map(|axis| at[axis].saturating_add(raster.corner[axis] - corner[axis]));
        let area = ViewRect::new(left, top, raster.size[0], raster.size[1]).intersection(picture.bounds());
        if area.is_empty() {
            continue;
        }
        let from = raster.alpha().chunks_exact(raster.size[0] as usize).skip((area.y() - top) as usize);
        let to = alpha.chunks_exact_mut(picture.width() as usize).skip(area.y() as usize);
        for (to, from) in to.zip(from) {
            let pairs = to[area.x() as usize..].iter_mut().zip(&from[(area.x() - left) as usize..]);
            pairs.for_each(|(sum, &more)| *sum = sum.saturating_add(more));
        }
    }
    for (pixel, &alpha) in picture.pixels_mut().iter_mut().zip(&alpha).filter(|(_, alpha)| **alpha > 0) {
        blend_pixel(pixel, color, alpha);
    }
}
