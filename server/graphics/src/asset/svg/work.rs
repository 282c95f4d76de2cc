//! Weighs the pixels that resvg would touch and hold, by walking a drawing as it does.

use filtra_types::Primitive;
use resvg::usvg::{Group, Image, ImageKind, Node, Paint, Path, Rect, Transform, Tree, filter::Filter};
use tiny_skia::PathSegment;

use super::arcs::too_large;
use spritecast_values::Error;

use crate::{limits::SVG_LAYER_PIXELS, limits::SVG_STROKE_REACH, limits::SVG_WORK};

// What a pixel costs, where painting it with one colour costs 1.
const SHADED: f64 = 3.0;
const LAYER: f64 = 4.0;
const FILTERED: f64 = 8.0;
/// What an element, a point of a path or a dash costs.
const STEP: f64 = 100.0;
/// resvg lets a filter reach two canvases past each side.
const FILTER_CANVASES: f64 = 25.0;

/// Refuses a drawing that would take too long. Gives about the most bytes that drawing it holds.
pub(super) fn weigh(tree: &Tree, scale: Transform, [width, height]: [u32; 2]) -> Result<usize, Error> {
    let canvas = f64::from(width) * f64::from(height);
    let mut scales = Scales { canvas, work: 0.0, most_held: 0.0 };
    scales.bounds(tree.root())?;
    scales.children(tree.root(), Target { transform: scale, pixels: canvas, held: 0.0 })?;
    Ok(4 * (2.0 * canvas + scales.most_held) as usize)
}

/// What is being drawn on.
#[derive(Clone, Copy)]
struct Target {
    transform: Transform,
    pixels: f64,
    /// The pixels of all layers that are open.
    held: f64,
}

impl Target {
    fn within(self, transform: Transform) -> Self {
        Self { transform: self.transform.pre_concat(transform), ..self }
    }

    /// The pixels along the sides of a box, unclipped.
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

struct Scales {
    canvas: f64,
    work: f64,
    most_held: f64,
}

impl Scales {
    fn spend(&mut self, work: f64) -> Result<(), Error> {
        self.work += work;
        if self.work <= SVG_WORK && self.most_held <= SVG_LAYER_PIXELS {
            return Ok(());
        }
        Err(Error::limit(
            "the SVG is past the limit of work for one drawing; draw it smaller, use fewer filters, masks and patterns, \
             or save it as a PNG",
        ))
    }

    fn layer(&mut self, target: Target, pixels: f64) -> Result<Target, Error> {
        self.most_held = self.most_held.max(target.held + pixels);
        self.spend(LAYER * pixels)?;
        Ok(Target { pixels, held: target.held + pixels, ..target })
    }

    /// usvg strokes every path to find the bounds that the rest of this walk asks for, so that is weighed first.
    fn bounds(&mut self, group: &Group) -> Result<(), Error> {
        group.children().iter().try_for_each(|node| {
            let mut weighed = match node {
                Node::Group(group) => self.bounds(group),
                Node::Path(path) => self.stroke(path, 1.0).and_then(|()| self.bounds_if_skewed(path)),
                Node::Text(_) | Node::Image(_) => Ok(()),
            };
            node.subroots(|root| {
                if weighed.is_ok() {
                    weighed = self.bounds(root);
                }
            });
            weighed
        })
    }

    /// A turned path is stroked again where it lies.
    fn bounds_if_skewed(&mut self, path: &Path) -> Result<(), Error> {
        match path.abs_bounding_box() {
            Some(bounds) if path.abs_transform().has_skew() => self.stroke_within(path, bounds, 1.0),
            _ => Ok(()),
        }
    }

    fn stroke(&mut self, path: &Path, zoom: f64) -> Result<(), Error> {
        self.stroke_within(path, path.data().bounds(), zoom)
    }

    /// The stroker halves a curve until it is within a fraction of a pixel, which far from 0,0 an `f32` never is.
    fn stroke_within(&mut self, path: &Path, bounds: Rect, zoom: f64) -> Result<(), Error> {
        let Some(pen) = path.stroke().map(|stroke| f64::from(stroke.width().get())) else { return Ok(()) };
        let is_curve = |segment: &PathSegment| matches!(segment, PathSegment::QuadTo(..) | PathSegment::CubicTo(..));
        let curves = path.data().segments().filter(is_curve).count() as f64;
        let edges = [bounds.left(), bounds.top(), bounds.right(), bounds.bottom()].map(|edge| f64::from(edge.abs()));
        if curves > 0.0 && (edges.into_iter().fold(0.0, f64::max) + pen) * zoom > SVG_STROKE_REACH {
            return Err(too_large("a stroked curve that reaches", SVG_STROKE_REACH));
        }
        self.spend(curves * STEP * libm::cbrt((f64::from(bounds.width() + bounds.height()) + pen) * zoom))
    }

    fn children(&mut self, group: &Group, target: Target) -> Result<(), Error> {
        group.children().iter().try_for_each(|node| {
            self.spend(STEP)?;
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
        let most = if group.filters().is_empty() { target.pixels } else { FILTER_CANVASES * self.canvas };
        let layer =
            self.layer(target, target.area(group.layer_bounding_box().map(|bounds| bounds.to_rect())).min(most))?;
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
        let (across, down) = layer.transform.get_scale();
        let mut results = layer;
        for node in filter.nodes() {
            results = self.layer(results, layer.pixels)?;
            let passes = match &node.primitive {
                Primitive::Turbulence(noise) => 2.0 * f64::from(noise.num_octaves.max(1)),
                Primitive::ConvolveMatrix(matrix) => matrix.kernel.len() as f64 / 2.0,
                Primitive::Morphology(shape) => {
                    f64::from(shape.radius_x.abs() * across + shape.radius_y.abs() * down) / 4.0
                }
                _ => 0.0,
            };
            self.spend(FILTERED * layer.pixels * (node.inputs.len() as f64 + passes) + STEP)?;
            node.primitive.as_ref().try_map_image(|drawing| self.children(drawing, results))?;
        }
        Ok(())
    }

    fn path(&mut self, path: &Path, target: Target) -> Result<(), Error> {
        let steps = path.data().points().windows(2).map(|pair| pair[1] - pair[0]);
        let length: f64 = steps.map(|step| f64::from(step.x.abs() + step.y.abs())).sum();
        let dash = path.stroke().and_then(|stroke| stroke.dasharray());
        let dashes = dash.map_or(0.0, |dash| length * dash.len() as f64 / f64::from(dash.iter().sum::<f32>()));
        let (across, down) = target.transform.get_scale();
        let (zoom, longest) = (f64::from(across.max(down)), target.pixels.sqrt());
        self.stroke(path, zoom)?;
        let pen = path.stroke().map_or(0.0, |stroke| (f64::from(stroke.width().get()) * zoom).min(longest));
        let points = path.data().points().len() as f64 + dashes;
        // Edges are sampled four times a pixel, and kept in order as they cross.
        let edges = 8.0 * ((length * zoom).min(points * longest) + points * pen);
        self.spend(points * STEP + edges + points * points / 1_000.0)?;
        let pixels = target.area(path.stroke_bounding_box()).min(target.pixels);
        let mut paints =
            path.fill().map(|fill| fill.paint()).into_iter().chain(path.stroke().map(|stroke| stroke.paint()));
        paints.try_for_each(|paint| self.paint(paint, pixels, target))
    }

    fn paint(&mut self, paint: &Paint, pixels: f64, target: Target) -> Result<(), Error> {
        let shaded = |stops: usize| pixels * (SHADED + stops as f64 / 8.0);
        match paint {
            Paint::Color(_) => self.spend(pixels),
            Paint::LinearGradient(gradient) => self.spend(shaded(gradient.stops().len())),
            Paint::RadialGradient(gradient) => self.spend(shaded(gradient.stops().len())),
            Paint::Pattern(pattern) => {
                let (across, down) = target.within(pattern.transform()).transform.get_scale();
                let tile = Target { transform: Transform::from_scale(across, down), ..target };
                let tile = self.layer(tile, tile.area(Some(pattern.rect().to_rect())))?;
                self.spend(LAYER * pixels)?;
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
        self.spend(FILTERED * target.area(Some(image.bounding_box())).min(target.pixels))
    }
}
