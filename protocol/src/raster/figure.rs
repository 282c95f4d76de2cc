//! Rasterises one placed figure: whole if it is small, and otherwise in those windows of a fixed grid that can be seen.
//!
//! The grid moves with the figure, so a view that pans reuses the windows that it has.

use std::borrow::Cow;
use std::sync::Arc;

use super::affine::{Affine, ONE};
use super::cache::{Admission, Key, LiveRasters, Purpose, Raster, RasterCache};
use super::drawing::DrawingPainter;
use super::placement::Space;
use super::sampler::Sampler;
use super::shadow::Blur;
use super::texels::Texture;
use super::work::{DrawError, Work};
use crate::display::{Figure, ItemKind, Pose, TILE_SIDE};
use crate::geometry::{ViewRect, WorldRect};
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// A figure is rasterised whole up to this area and this side.
const MAX_WHOLE_AREA: u64 = 512 * 512;
const MAX_WHOLE_SIDE: u32 = 2_048;
/// The side of a drawing's windows. Each costs a pass over all edges, so they are larger than those of an image.
const DRAWING_WINDOW: u32 = 512;
/// A drawing that is not `smooth` is first made into an image, up to this area.
const MAX_PIXELATED_AREA: u64 = 1 << 20;
/// Set in the number of a piece that is a window of the grid, and of one that is a shadow.
const WINDOW_PIECE: u64 = 1 << 24;
const SHADOW_PIECE: u64 = 1 << 25;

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

/// A figure under a transform, of which windows are painted.
struct Source<'a> {
    figure: &'a Figure,
    transform: Affine,
    is_filtered: bool,
    tint: Pixel,
    /// Made when the first window of a drawing is painted.
    painter: Option<DrawingPainter<'a>>,
}

/// Where the pixels of a figure or a shadow lie in the picture.
struct Extent {
    /// The pixel that the other fields are relative to.
    origin: [i64; 2],
    bounds: ViewRect,
    /// The pieces show only inside this.
    clip: Option<ViewRect>,
    /// The side of the grid's windows.
    side: u32,
    /// Set in the number of each piece.
    number: u64,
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

pub(crate) fn rect([[left, top], [right, bottom]]: [[i32; 2]; 2]) -> ViewRect {
    ViewRect::from_edges(left, top, right, bottom)
}

impl<'a> Source<'a> {
    /// `None` for a drawing, and for an image that has no area.
    fn sampler(&self) -> Option<Sampler<'a>> {
        let texture = match self.figure {
            Figure::Image(image) => Texture::Image(image),
            Figure::Mosaic(mosaic) => Texture::Mosaic(mosaic),
            Figure::Grid(grid) => Texture::Grid(grid),
            Figure::Drawing(_) => return None,
        };
        Sampler::new(texture, self.transform, self.is_filtered, self.tint)
    }

    /// The hash of all that the pixels of `window` depend on.
    fn key(&self, window: ViewRect, work: &mut Work) -> Result<Key, DrawError> {
        let id = match self.figure {
            Figure::Mosaic(_) | Figure::Grid(_) => {
                self.sampler().map_or(Ok(0), |sampler| sampler.source_id(window, work))?
            }
            figure => figure.id(),
        };
        let Affine { axes: [[a, b], [c, d]], translation: [x, y] } = self.transform;
        let style = i64::from(u32::from_le_bytes(self.tint.0)) << 1 | i64::from(self.is_filtered);
        let [left, top, right, bottom] = [window.x(), window.y(), window.right(), window.bottom()].map(i64::from);
        Ok(Key::new(Purpose::Window, id).with(&[a, b, c, d, x, y, style, left, top, right, bottom]))
    }

    fn paint(&mut self, window: ViewRect, cache: &RasterCache, work: &mut Work) -> Result<Raster, DrawError> {
        let Figure::Drawing(drawing) = self.figure else {
            return self.sampler().map_or(Ok(None), |sampler| sampler.paint(window, cache, work));
        };
        let painter = self.painter.get_or_insert_with(|| DrawingPainter::new(drawing, self.transform, self.tint));
        painter.paint(window, cache, work)
    }
}

impl Extent {
    /// Appends a piece for each window that may show inside `visible`. With `is_whole` there is one window at any size.
    fn add_pieces(
        &self,
        visible: WorldRect,
        is_whole: bool,
        pieces: &mut Vec<Piece>,
        paint: &mut dyn FnMut(ViewRect) -> Result<Raster, DrawError>,
    ) -> Result<(), DrawError> {
        let Self { origin, bounds, side, .. } = *self;
        let relative = |edge: i32, axis: usize| (i64::from(edge) - origin[axis]).clamp(-(1 << 30), 1 << 30) as i32;
        let visible = bounds.intersection(rect([
            [relative(visible.x(), 0), relative(visible.y(), 1)],
            [relative(visible.right(), 0), relative(visible.bottom(), 1)],
        ]));
        if visible.is_empty() {
            return Ok(());
        }
        let mut add = |window: ViewRect, number: u64| {
            let Some((image, [x, y])) = paint(window)? else { return Ok(()) };
            let covered = ViewRect::new(x, y, image.size()[0], image.size()[1]);
            let in_picture = |x: i32, y: i32| [(origin[0] as i32).wrapping_add(x), (origin[1] as i32).wrapping_add(y)];
            let clip = self.clip.filter(|clip| clip.intersection(covered) != covered).map(|clip| {
                let [x, y] = in_picture(clip.x(), clip.y());
                WorldRect::new(x, y, clip.width(), clip.height())
            });
            pieces.push(Piece { image, position: in_picture(x, y), clip, number: self.number | number });
            Ok(())
        };
        if is_whole || (bounds.area() <= MAX_WHOLE_AREA && bounds.width().max(bounds.height()) <= MAX_WHOLE_SIDE) {
            return add(bounds, 0);
        }
        let span = |start: i32, end: i32| start.div_euclid(side as i32)..=(end - 1).div_euclid(side as i32);
        for row in span(visible.y(), visible.bottom()) {
            for column in span(visible.x(), visible.right()) {
                let window = ViewRect::new(column * side as i32, row * side as i32, side, side).intersection(bounds);
                add(window, WINDOW_PIECE | u64::from(row as u32 & 0xfff) << 12 | u64::from(column as u32 & 0xfff))?;
            }
        }
        Ok(())
    }
}

impl Resources<'_> {
    /// Appends the pieces of a figure that may show inside `visible`, after those of its shadow.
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
        let (origin, transform, bounds) = (placement.origin, placement.transform, rect(placement.bounds));
        let is_filtered = is_filtered(pose, space, transform);
        let mut source = Source { figure: &figure, transform, is_filtered, tint: pose.tint, painter: None };

        if let Some(shadow) = pose.shadow.as_ref().filter(|_| pose.kind == ItemKind::Draw && !bounds.is_empty()) {
            let (deviation, [x, y]) = space.shadow(shadow);
            let (blur, origin) = (Blur::new(deviation), [origin[0] + x, origin[1] + y]);
            let (transform, is_filtered) = (blur.reduced(transform), is_filtered || blur.level > 0);
            let mut reduced = Source { transform, is_filtered, painter: None, ..source };
            let extent =
                Extent { origin, bounds: blur.spread(bounds), clip: None, side: DRAWING_WINDOW, number: SHADOW_PIECE };
            extent.add_pieces(visible, false, pieces, &mut |window| {
                let area = blur.source_area(window).intersection(blur.reduced_area(bounds));
                if area.is_empty() {
                    return Ok(None);
                }
                let [left, top, right, bottom] =
                    [window.x(), window.y(), window.right(), window.bottom()].map(i64::from);
                let numbers = [deviation, u32::from_le_bytes(shadow.color.0).into(), left, top, right, bottom];
                let key = Key::new(Purpose::Shadow, reduced.key(area, &mut self.work)?.id()).with(&numbers);
                self.rasters.get_or(key, Admission::OnRepeat, &mut |cache| {
                    let figure = reduced.paint(area, cache, &mut self.work)?;
                    blur.paint(figure, shadow.color, window, &mut self.work)
                })
            })?;
        }

        let (side, admission) = match *figure {
            Figure::Drawing(_) => (DRAWING_WINDOW, Admission::OnRepeat),
            _ => (TILE_SIDE, Admission::Always),
        };
        let extent = Extent { origin, bounds, clip: placement.exact_bounds.map(rect), side, number: 0 };
        if let Figure::Image(image) = &*figure
            && (transform, pose.tint) == (Affine::IDENTITY, Pose::DEFAULT.tint)
        {
            return extent.add_pieces(visible, true, pieces, &mut |_| Ok(Some((image.clone(), [0; 2]))));
        }
        extent.add_pieces(visible, false, pieces, &mut |window| {
            let key = source.key(window, &mut self.work)?;
            self.rasters.get_or(key, admission, &mut |cache| source.paint(window, cache, &mut self.work))
        })
    }

    /// The image of a drawing at its own size.
    fn pixelate(&mut self, figure: &Figure) -> Result<Figure, DrawError> {
        let (Figure::Drawing(drawing), [width, height]) = (figure, figure.pixel_size()) else {
            return Ok(figure.clone());
        };
        let raster =
            self.rasters.get_or(Key::new(Purpose::Natural, drawing.id()), Admission::OnRepeat, &mut |cache| {
                let mut painter = DrawingPainter::new(drawing, Affine::IDENTITY, Pose::DEFAULT.tint);
                let painted = painter.paint(ViewRect::new(0, 0, width, height), cache, &mut self.work)?;
                Ok(painted.map(|(image, corner)| (Arc::new(Image::new(image.pixmap().clone())), corner)))
            })?;
        Ok(raster.map_or_else(|| figure.clone(), |(image, _)| Figure::Image(image)))
    }
}
