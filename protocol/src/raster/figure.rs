//! Rasterises one placed figure: whole if it is small, and otherwise in those windows of a fixed grid that can be seen.
//!
//! The grid moves with the figure, so a view that pans reuses the windows that it has.

use std::borrow::Cow;
use std::sync::Arc;

use super::affine::{Affine, ONE};
use super::cache::{Key, LiveRasters, Purpose, Raster};
use super::drawing::DrawingPainter;
use super::placement::{Placement, Space};
use super::sampler::Sampler;
use super::texels::Texture;
use super::work::{DrawError, Work};
use crate::display::{Figure, Pose, TILE_SIDE};
use crate::geometry::{ViewRect, WorldRect};
use crate::image::Image;
use crate::pixmap::Pixmap;

/// A figure is rasterised whole up to this area and this side.
const MAX_WHOLE_AREA: u64 = 512 * 512;
const MAX_WHOLE_SIDE: u32 = 2_048;
/// The side of a drawing's windows. Each costs a pass over all edges, so they are larger than those of an image.
const DRAWING_WINDOW: u32 = 512;
/// A drawing that is not `smooth` is first made into an image, up to this area.
const MAX_PIXELATED_AREA: u64 = 1 << 20;

/// One raster of a figure, in the picture.
pub(super) struct Piece {
    pub(super) image: Arc<Image>,
    pub(super) position: [i32; 2],
    /// The piece shows only inside this.
    pub(super) clip: Option<WorldRect>,
    /// Tells the pieces of one figure apart, from frame to frame. It is 0 for a figure that is one piece wherever it is.
    pub(super) number: u64,
}

/// The caches and the count of work that rasterising uses.
pub(super) struct Resources<'a> {
    pub(super) rasters: &'a mut LiveRasters,
    pub(super) work: Work,
}

enum Painter<'a> {
    Drawing(DrawingPainter<'a>, u128),
    Sampler(Sampler<'a>),
}

/// Whether a texture is filtered. One that is not `smooth` still is where the zoom has made it shrink.
pub(crate) fn is_filtered(pose: &Pose, space: &Space, transform: Affine) -> bool {
    pose.smooth || (space.is_zoomed_out() && transform.max_scale() < ONE)
}

/// Whether a drawing is drawn at its own size first, and then scaled and turned as an image.
pub(crate) fn is_pixelated(figure: &Figure, pose: &Pose) -> bool {
    let [width, height] = figure.pixel_size();
    matches!(figure, Figure::Drawing(_))
        && !pose.smooth
        && u64::from(width) * u64::from(height) <= MAX_PIXELATED_AREA
        && Pixmap::check_size(width, height).is_ok()
}

fn rect([[left, top], [right, bottom]]: [[i32; 2]; 2]) -> ViewRect {
    ViewRect::from_edges(left, top, right, bottom)
}

impl Resources<'_> {
    /// Appends the pieces of a figure that may show inside `visible`.
    pub(super) fn rasterize(
        &mut self,
        figure: &Figure,
        (position, pose): ([i32; 2], &Pose),
        space: &Space,
        visible: WorldRect,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), DrawError> {
        self.work.charge(Work::EDGE)?;
        let figure =
            if is_pixelated(figure, pose) { Cow::Owned(self.pixelate(figure)?) } else { Cow::Borrowed(figure) };
        let Some(placement) = space.place(&figure, position, pose) else { return Ok(()) };
        let Placement { origin, transform, .. } = placement;
        let relative = |edge: i32, axis: usize| (i64::from(edge) - origin[axis]).clamp(-(1 << 30), 1 << 30) as i32;
        let bounds = rect(placement.bounds);
        let visible = bounds.intersection(rect([
            [relative(visible.x(), 0), relative(visible.y(), 1)],
            [relative(visible.right(), 0), relative(visible.bottom(), 1)],
        ]));
        if visible.is_empty() {
            return Ok(());
        }

        let origin = origin.map(|value| value as i32);
        let mut add = |raster: Raster, number: u64| {
            let Some((image, [x, y])) = raster else { return };
            let covered = ViewRect::new(x, y, image.size()[0], image.size()[1]);
            let exact = placement.exact_bounds.map(rect).filter(|exact| exact.intersection(covered) != covered);
            let in_picture = |x: i32, y: i32| [origin[0].wrapping_add(x), origin[1].wrapping_add(y)];
            let clip = exact.map(|exact| {
                let [x, y] = in_picture(exact.x(), exact.y());
                WorldRect::new(x, y, exact.width(), exact.height())
            });
            pieces.push(Piece { image, position: in_picture(x, y), clip, number });
        };
        let is_filtered = is_filtered(pose, space, transform);
        let sampler = |texture| Sampler::new(texture, transform, is_filtered, pose.tint).map(Painter::Sampler);
        let painter = match &*figure {
            Figure::Image(image) if transform == Affine::IDENTITY && pose.tint == Pose::DEFAULT.tint => {
                add(Some((image.clone(), [0; 2])), 0);
                None
            }
            Figure::Image(image) => sampler(Texture::Image(image)),
            Figure::Mosaic(mosaic) => sampler(Texture::Mosaic(mosaic)),
            Figure::Drawing(drawing) => {
                Some(Painter::Drawing(DrawingPainter::new(drawing, transform, pose.tint), drawing.id()))
            }
        };
        let Some(mut painter) = painter else { return Ok(()) };
        let Affine { axes: [[a, b], [c, d]], translation: [x, y] } = transform;
        let style = i64::from(u32::from_le_bytes(pose.tint.0)) << 1 | i64::from(is_filtered);
        let mut paint = |window: ViewRect| {
            let id = match &painter {
                Painter::Drawing(_, id) => *id,
                Painter::Sampler(sampler) => sampler.source_id(window, &mut self.work)?,
            };
            let [left, top, right, bottom] = [window.x(), window.y(), window.right(), window.bottom()].map(i64::from);
            let key = Key::new(Purpose::Window, id).with(&[a, b, c, d, x, y, style, left, top, right, bottom]);
            self.rasters.get_or(key, |cache| match &mut painter {
                Painter::Drawing(drawing, _) => drawing.paint(window, cache, &mut self.work),
                Painter::Sampler(sampler) => sampler.paint(window, cache, &mut self.work),
            })
        };

        if bounds.area() <= MAX_WHOLE_AREA && bounds.width().max(bounds.height()) <= MAX_WHOLE_SIDE {
            add(paint(bounds)?, 0);
            return Ok(());
        }
        let side = if matches!(*figure, Figure::Drawing(_)) { DRAWING_WINDOW } else { TILE_SIDE };
        let span = |start: i32, end: i32| start.div_euclid(side as i32)..=(end - 1).div_euclid(side as i32);
        for row in span(visible.y(), visible.bottom()) {
            for column in span(visible.x(), visible.right()) {
                let window = ViewRect::new(column * side as i32, row * side as i32, side, side).intersection(bounds);
                add(paint(window)?, 1 << 24 | u64::from(row as u32 & 0xfff) << 12 | u64::from(column as u32 & 0xfff));
            }
        }
        Ok(())
    }

    /// The image of a drawing at its own size.
    fn pixelate(&mut self, figure: &Figure) -> Result<Figure, DrawError> {
        let (Figure::Drawing(drawing), [width, height]) = (figure, figure.pixel_size()) else {
            return Ok(figure.clone());
        };
        let raster = self.rasters.get_or(Key::new(Purpose::Natural, drawing.id()), |cache| {
            let mut painter = DrawingPainter::new(drawing, Affine::IDENTITY, Pose::DEFAULT.tint);
            let painted = painter.paint(ViewRect::new(0, 0, width, height), cache, &mut self.work)?;
            Ok(painted.map(|(image, corner)| (Arc::new(Image::new(image.pixmap().clone())), corner)))
        })?;
        Ok(raster.map_or_else(|| figure.clone(), |(image, _)| Figure::Image(image)))
    }
}
