//! Estimates the time and memory that resvg would need to render an SVG, by walking the tree as resvg does.

use filtra_types::Primitive;
use resvg::usvg::{Group, Image, ImageKind, Node, Paint, Path, Rect, Transform, Tree, filter::Filter};
use spritecast_values::Error;
use tiny_skia::PathSegment;

use super::errors::too_large;
use crate::limits::{SVG_LAYER_PIXELS, SVG_STROKE_REACH};

// The cost of a pixel, where filling it with a flat colour costs 1.
const GRADIENT_COST: f64 = 3.0;
const LAYER_COST: f64 = 4.0;
const FILTER_COST: f64 = 8.0;
/// The cost of an element, a point of a path or a dash.
const STEP_COST: f64 = 100.0;
/// The largest area of a filter, in canvases: resvg lets it reach two canvases past each side.
const FILTER_CANVASES: f64 = 25.0;

/// Rejects an SVG that would take too long to render. Returns about the most bytes that rendering holds.
pub(super) fn check(tree: &Tree, scale: Transform, [width, height]: [u32; 2], max_work: f64) -> Result<usize, Error> {
    let canvas = f64::from(width) * f64::from(height);
    let mut estimator = Estimator { canvas, max_work, work: 0.0, peak_pixels: 0.0 };
    estimator.bounds(tree.root())?;
    estimator.children(tree.root(), Target { transform: scale, pixels: canvas, open_pixels: 0.0 })?;
    Ok(4 * (canvas + estimator.peak_pixels) as usize)
}

/// The canvas or intermediate layer that is being drawn on.
#[derive(Clone, Copy)]
struct Target {
    transform: Transform,
    pixels: f64,
    /// The pixels of all the intermediate layers that are open.
    open_pixels: f64,
}

impl Target {
    fn within(self, transform: Transform) -> Self {
        Self { transform: self.transform.pre_concat(transform), ..self }
    }

    /// The width and height of a box in the target's pixels, without clipping.
    fn sides(&self, bounds: Option<Rect>) -> [f64; 2] {
        let placed = bounds.map(|bounds| bounds.transform(self.transform));
        placed.map_or([0.0; 2], |placed| {
            placed.map_or([f64::MAX; 2], |b| [b.width(), b.height()].map(|side| f64::from(side) + 2.0))
        })
    }

    fn area(&self, bounds: Option<Rect>) -> f64 {
        self.sides(bounds).iter().product()
    }
}

struct Estimator {
    canvas: f64,
    max_work: f64,
    work: f64,
    peak_pixels: f64,
}

impl Estimator {
    fn add_work(&mut self, work: f64) -> Result<(), Error> {
        self.work += work;
        if self.work <= self.max_work && self.peak_pixels <= SVG_LAYER_PIXELS {
            return Ok(());
        }
        Err(Error::limit(
            "the SVG is past the limit of work for one drawing; draw it smaller, use fewer filters, masks and patterns, \
             or save it as a PNG",
        ))
    }

    /// Counts a new intermediate layer of `pixels` pixels, and returns it as a target.
    fn layer(&mut self, target: Target, pixels: f64) -> Result<Target, Error> {
        self.peak_pixels = self.peak_pixels.max(target.open_pixels + pixels);
        self.add_work(LAYER_COST * pixels)?;
        Ok(Target { pixels, open_pixels: target.open_pixels + pixels, ..target })
    }

    /// Counts the work of finding bounding boxes. usvg strokes every path to find them, and the rest of the walk asks
    /// for them, so this runs first.
    fn bounds(&mut self, group: &Group) -> Result<(), Error> {
        group.children().iter().try_for_each(|node| {
            let mut result = match node {
                Node::Group(group) => self.bounds(group),
                Node::Path(path) => self.stroke(path, 1.0).and_then(|()| self.bounds_if_skewed(path)),
                Node::Text(_) | Node::Image(_) => Ok(()),
            };
            node.subroots(|root| {
                if result.is_ok() {
                    result = self.bounds(root);
                }
            });
            result
        })
    }

    /// usvg strokes a rotated or skewed path a second time, in absolute coordinates.
    fn bounds_if_skewed(&mut self, path: &Path) -> Result<(), Error> {
        match path.abs_bounding_box() {
            Some(bounds) if path.abs_transform().has_skew() => self.stroke_within(path, bounds, 1.0),
            _ => Ok(()),
        }
    }

    fn stroke(&mut self, path: &Path, scale: f64) -> Result<(), Error> {
        self.stroke_within(path, path.data().bounds(), scale)
    }

    /// Counts the work of stroking a path. The stroker subdivides a curve until it is exact to a fraction of a pixel,
    /// which an `f32` far from 0,0 never is, so such a curve is rejected.
    fn stroke_within(&mut self, path: &Path, bounds: Rect, scale: f64) -> Result<(), Error> {
        let Some(stroke_width) = path.stroke().map(|stroke| f64::from(stroke.width().get())) else { return Ok(()) };
        let is_curve = |segment: &PathSegment| matches!(segment, PathSegment::QuadTo(..) | PathSegment::CubicTo(..));
        let curves = path.data().segments().filter(is_curve).count() as f64;
        let edges = [bounds.left(), bounds.top(), bounds.right(), bounds.bottom()].map(|edge| f64::from(edge.abs()));
        if curves > 0.0 && (edges.into_iter().fold(0.0, f64::max) + stroke_width) * scale > SVG_STROKE_REACH {
            return Err(too_large("a stroked curve that reaches", SVG_STROKE_REACH));
        }
        self.add_work(
            curves * STEP_COST * libm::cbrt((f64::from(bounds.width() + bounds.height()) + stroke_width) * scale),
        )
    }

    fn children(&mut self, group: &Group, target: Target) -> Result<(), Error> {
        group.children().iter().try_for_each(|node| {
            self.add_work(STEP_COST)?;
            match node {
                Node::Group(group) => self.group(group, target),
                Node::Text(text) => self.group(text.flattened(), target),
                Node::Path(path) => self.path(path, target),
                Node::Image(image) => self.image(image, target),
            }
        })
    }

    fn group(&mut self, group: &Group, target: Target) -> Result<(), Error> {
        let target = target.within(group.transform());
        if !group.should_isolate() {
            return self.children(group, target);
        }
        let max_pixels = if group.filters().is_empty() { target.pixels } else { FILTER_CANVASES * self.canvas };
        let layer =
            self.layer(target, target.area(group.layer_bounding_box().map(|bounds| bounds.to_rect())).min(max_pixels))?;
        self.children(group, layer)?;
        for filter in group.filters() {
            self.filter(filter, layer)?;
        }
        for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
            let stencil = self.layer(layer, layer.pixels)?;
            self.children(clip.root(), stencil.within(clip.transform()))?;
        }
        for mask in std::iter::successors(group.mask(), |mask| mask.mask()) {
            let stencil = self.layer(layer, layer.pixels)?;
            self.children(mask.root(), stencil)?;
        }
        Ok(())
    }

    fn filter(&mut self, filter: &Filter, layer: Target) -> Result<(), Error> {
        let (scale_x, scale_y) = layer.transform.get_scale();
        let mut results = layer;
        for node in filter.nodes() {
            results = self.layer(results, layer.pixels)?;
            let passes = match &node.primitive {
                Primitive::Turbulence(noise) => 2.0 * f64::from(noise.num_octaves.max(1)),
                Primitive::ConvolveMatrix(matrix) => matrix.kernel.len() as f64 / 2.0,
                Primitive::Morphology(shape) => {
                    f64::from(shape.radius_x.abs() * scale_x + shape.radius_y.abs() * scale_y) / 4.0
                }
                _ => 0.0,
            };
            self.add_work(FILTER_COST * layer.pixels * (node.inputs.len() as f64 + passes) + STEP_COST)?;
            node.primitive.as_ref().try_map_image(|drawing| self.children(drawing, results))?;
        }
        Ok(())
    }

    fn path(&mut self, path: &Path, target: Target) -> Result<(), Error> {
        let steps = path.data().points().windows(2).map(|pair| pair[1] - pair[0]);
        let length: f64 = steps.map(|step| f64::from(step.x.abs() + step.y.abs())).sum();
        let dash = path.stroke().and_then(|stroke| stroke.dasharray());
        let dashes = dash.map_or(0.0, |dash| length * dash.len() as f64 / f64::from(dash.iter().sum::<f32>()));
        let (scale_x, scale_y) = target.transform.get_scale();
        let (scale, longest) = (f64::from(scale_x.max(scale_y)), target.pixels.sqrt());
        self.stroke(path, scale)?;
        let stroke_width = path.stroke().map_or(0.0, |stroke| (f64::from(stroke.width().get()) * scale).min(longest));
        let points = path.data().points().len() as f64 + dashes;
        // The rasteriser samples edges four times a pixel, and sorts them again as they cross.
        let edges = 8.0 * ((length * scale).min(points * longest) + points * stroke_width);
        self.add_work(points * STEP_COST + edges + points * points / 1_000.0)?;
        let pixels = target.area(path.stroke_bounding_box()).min(target.pixels);
        let mut paints =
            path.fill().map(|fill| fill.paint()).into_iter().chain(path.stroke().map(|stroke| stroke.paint()));
        paints.try_for_each(|paint| self.paint(paint, pixels, target))
    }

    fn paint(&mut self, paint: &Paint, pixels: f64, target: Target) -> Result<(), Error> {
        let gradient_cost = |stops: usize| pixels * (GRADIENT_COST + stops as f64 / 8.0);
        match paint {
            Paint::Color(_) => self.add_work(pixels),
            Paint::LinearGradient(gradient) => self.add_work(gradient_cost(gradient.stops().len())),
            Paint::RadialGradient(gradient) => self.add_work(gradient_cost(gradient.stops().len())),
            Paint::Pattern(pattern) => {
                let (scale_x, scale_y) = target.within(pattern.transform()).transform.get_scale();
                let tile = Target { transform: Transform::from_scale(scale_x, scale_y), ..target };
                let tile = self.layer(tile, tile.area(Some(pattern.rect().to_rect())))?;
                self.add_work(LAYER_COST * pixels)?;
                self.children(pattern.root(), tile)
            }
        }
    }

    fn image(&mut self, image: &Image, target: Target) -> Result<(), Error> {
        if let ImageKind::SVG(tree) = image.kind() {
            let layer = self.layer(target, target.pixels)?;
            return self.children(tree.root(), layer);
        }
        self.layer(target, 2.0 * f64::from(image.size().width()) * f64::from(image.size().height()))?;
        self.add_work(FILTER_COST * target.area(Some(image.bounding_box())).min(target.pixels))
    }
}
