//! Paths that can be shared between images, placed by a transform, and filled or stroked.

use std::sync::Arc;

use tiny_skia::{Path, Rect, Stroke};

use super::coverage::Coverage;
use crate::transform::affine::Affine;

/// The cost of drawing a point of an outline, in pixels of length.
const POINT_WORK: f64 = 4.0;
/// The finest tolerance of a stroke, as a fraction of its distance from 0,0. Asked for more precision than an `f32`
/// has, the stroker would subdivide a curve almost without end.
const MIN_RELATIVE_TOLERANCE: f32 = 1.0 / 131_072.0;

/// A path, and an upper bound on its length.
#[derive(Debug)]
pub(crate) struct Outline {
    path: Path,
    length: f64,
}

impl Outline {
    pub fn new(path: Path) -> Arc<Self> {
        let steps = path.points().windows(2).map(|pair| pair[1] - pair[0]);
        Arc::new(Self { length: steps.map(|step| f64::from(step.x.abs() + step.y.abs())).sum(), path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bounds(&self) -> Rect {
        self.path.bounds()
    }

    pub fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(self.path.points()) + self.path.verbs().len()
    }
}

/// An outline, and the transform that places it in a vector image.
#[derive(Clone, Debug)]
pub(crate) struct PlacedOutline {
    pub outline: Arc<Outline>,
    pub transform: Affine,
}

impl PlacedOutline {
    /// The cost of drawing the outline at `scale`, in pixels of length. `stroke_width` is in scaled pixels.
    pub fn work(&self, scale: f64, stroke_width: Option<f64>) -> f64 {
        let length = self.outline.length * self.transform.max_scale() * scale;
        let points = self.outline.path.points().len() as f64;
        match stroke_width {
            None => length + points * POINT_WORK,
            Some(width) => 2.0 * length + points * (8.0 * POINT_WORK + 2.0 * width),
        }
    }

    /// Adds the outline's interior to `coverage`, or its stroke if one is given. `to_target` maps the outline's own
    /// coordinates to pixels.
    pub(super) fn rasterize(&self, coverage: &mut Coverage, to_target: Affine, stroke: Option<&Stroke>) {
        let Some(stroke) = stroke else { return coverage.add(&self.outline.path, to_target) };
        let stroke = Stroke { width: stroke.width / self.transform.max_scale() as f32, ..stroke.clone() };
        let resolution = stroke_resolution(&self.outline.path, &stroke, to_target.max_scale());
        if let Some(stroked) = self.outline.path.stroke(&stroke, resolution) {
            coverage.add(&stroked, to_target);
        }
    }
}

/// How finely to stroke a path that is drawn at this scale.
pub(super) fn stroke_resolution(path: &Path, stroke: &Stroke, scale: f64) -> f32 {
    let bounds = path.bounds();
    let edges = [bounds.left(), bounds.top(), bounds.right(), bounds.bottom()].map(f32::abs);
    let reach = edges.into_iter().fold(0.0, f32::max) + stroke.width;
    (4.0 * scale as f32).min(1.0 / (MIN_RELATIVE_TOLERANCE * reach))
}

impl From<Path> for PlacedOutline {
    fn from(path: Path) -> Self {
        Self { outline: Outline::new(path), transform: Affine::IDENTITY }
    }
}
