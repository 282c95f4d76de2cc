//! Texts and shapes, as layers of filled or stroked outlines. Lengths are in [`super::FIGURE_UNITS`].
//!
//! Layers and runs are generic over how they refer to a glyph, because a decoder holds them with slot numbers until the
//! end of a frame.

use std::sync::{Arc, OnceLock};

use super::digest;
use super::glyph::Glyph;
use super::paint::Paint;
use super::path::{Path, PathPoint, PointKind};

/// Layers in a box. What lies outside the box may be cut off.
#[derive(Debug)]
pub struct Drawing {
    id: u128,
    size: [u32; 2],
    layers: Vec<Layer>,
    checksum: OnceLock<u32>,
}

/// Outlines that are painted as a single area, so that their overlaps do not show.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer<G = Arc<Glyph>> {
    /// The outlines.
    pub geometry: Geometry<G>,
    /// The paint.
    pub paint: Paint,
    /// Strokes the outlines instead of filling them.
    pub stroke: Option<Stroke>,
}

/// The outlines of a layer. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry<G = Arc<Glyph>> {
    /// A rectangle, an ellipse, or a frame of either.
    Box(RoundedBox),
    /// A part of a circle. Filled, it is a sector.
    Arc(CircularArc),
    /// Any contours.
    Path(Arc<Path>),
    /// Text.
    Glyphs(Arc<[GlyphRun<G>]>),
}

/// A line that is centred on an outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stroke {
    /// The width.
    pub width: u32,
    /// The shape of its corners.
    pub join: Join,
    /// The shape of its ends.
    pub cap: Cap,
}

/// The shape of a stroke's ends. A contour of one point is a round dot with either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    /// Half a circle.
    Round,
    /// Flat, at the end of the outline.
    Butt,
}

impl Stroke {
    /// A stroke with round ends.
    pub const fn new(width: u32, join: Join) -> Self {
        Self { width, join, cap: Cap::Round }
    }
}

/// The shape of a stroke's corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// An arc.
    Round,
    /// A point, or a bevel where the point would be longer than twice the stroke's width.
    Miter,
}

/// A rectangle with elliptical corners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoundedBox {
    /// The left, top, right and bottom.
    pub edges: [i32; 4],
    /// The radii of the corners along x and y.
    pub radii: [i32; 2],
    /// If above 0, only a frame of this width along the inside is filled.
    pub border: i32,
}

/// A part of a circle. Its angles are in [`super::ANGLE_UNITS`], clockwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CircularArc {
    /// The circle's centre.
    pub centre: [i32; 2],
    /// The circle's radius.
    pub radius: i32,
    /// Where the arc starts, from straight up.
    pub start: i32,
    /// How far it goes on. It is at most a whole turn, either way.
    pub sweep: i32,
}

impl CircularArc {
    pub(crate) fn numbers(self) -> [i32; 5] {
        [self.centre[0], self.centre[1], self.radius, self.start, self.sweep]
    }
}

/// Glyphs of one size along a baseline.
#[derive(Clone, Debug, PartialEq)]
pub struct GlyphRun<G = Arc<Glyph>> {
    /// Where the pen starts.
    pub origin: [i32; 2],
    /// The length of one of the glyphs' own units, with 24 fraction bits.
    pub scale: u32,
    /// The glyphs from left to right.
    pub glyphs: Vec<PlacedGlyph<G>>,
}

/// A glyph in a run. It is drawn at the pen, which then moves by the glyph's advance.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedGlyph<G = Arc<Glyph>> {
    /// The glyph.
    pub glyph: G,
    /// How far the pen moves before the glyph, and how far below the baseline the glyph is, in the glyph's units.
    pub offset: [i32; 2],
}

impl Drawing {
    /// A drawing of these layers, from back to front.
    pub fn new(size: [u32; 2], layers: Vec<Layer>) -> Self {
        Self { id: digest::id(|words| words.drawing(size, &layers)), size, layers, checksum: OnceLock::new() }
    }

    /// The hash of the content.
    #[inline]
    pub fn id(&self) -> u128 {
        self.id
    }

    /// The size of the box.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The layers from back to front.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub(super) fn has_only_boxes(&self) -> bool {
        self.layers.iter().all(|layer| matches!(layer.geometry, Geometry::Box(_)))
    }

    /// Every use of a glyph.
    pub(crate) fn glyphs(&self) -> impl Iterator<Item = &Arc<Glyph>> {
        let runs = self.layers.iter().flat_map(|layer| match &layer.geometry {
            Geometry::Glyphs(runs) => &runs[..],
            Geometry::Box(_) | Geometry::Arc(_) | Geometry::Path(_) => &[],
        });
        runs.flat_map(|run| &run.glyphs).map(|placed| &placed.glyph)
    }

    /// The bytes that the drawing holds beside its glyphs.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.layers.iter().map(Layer::memory).sum::<usize>()
    }

    pub(super) fn checksum(&self) -> u32 {
        *self.checksum.get_or_init(|| digest::checksum(|words| words.drawing(self.size, &self.layers)))
    }
}

impl<G> Layer<G> {
    /// A layer that fills its outlines.
    pub fn filled(geometry: Geometry<G>, paint: impl Into<Paint>) -> Self {
        Self { geometry, paint: paint.into(), stroke: None }
    }

    pub(crate) fn memory(&self) -> usize {
        let run = |run: &GlyphRun<G>| size_of::<GlyphRun>() + run.glyphs.len() * size_of::<PlacedGlyph>();
        size_of::<Layer>()
            + self.paint.memory()
            + match &self.geometry {
                Geometry::Box(_) | Geometry::Arc(_) => 0,
                Geometry::Path(path) => path.memory(),
                Geometry::Glyphs(runs) => runs.iter().map(run).sum(),
            }
    }
}

impl RoundedBox {
    /// The outline, clockwise, and for a frame its hole, anticlockwise.
    pub(crate) fn to_path(self) -> Path {
        let mut points = self.contour(0, false);
        if self.border > 0 {
            points.extend(self.contour(self.border.into(), true));
        }
        Path::new(points).expect("a box is made of whole curves")
    }

    /// The contour that lies `inset` inside the box. It is empty if no area is left.
    fn contour(self, inset: i64, is_reversed: bool) -> Vec<PathPoint> {
        /// How far a control point lies along the tangent of a quarter circle of radius 65,536.
        const KAPPA: i64 = 36_195;
        let [left, top, right, bottom] = self.edges.map(i64::from);
        let (left, top, right, bottom) = (left + inset, top + inset, right - inset, bottom - inset);
        if left >= right || top >= bottom {
            return Vec::new();
        }
        let radius = |axis: usize, side: i64| (i64::from(self.radii[axis]) - inset).clamp(0, side / 2);
        let (x, y) = (radius(0, right - left), radius(1, bottom - top));
        let corners = [
            ([right, top], [-x, 0], [0, y]),
            ([right, bottom], [0, -y], [-x, 0]),
            ([left, bottom], [x, 0], [0, -y]),
            ([left, top], [0, y], [x, 0]),
        ];
        let mut points = Vec::with_capacity(16);
        for (corner, before, after) in corners {
            let mut push = |kind, along: [i64; 2], share: i64| {
                points.push(PathPoint {
                    kind,
                    at: [0, 1].map(|axis| (corner[axis] + along[axis] * share / 65_536) as i32),
                })
            };
            if x == 0 || y == 0 {
                push(PointKind::On, before, 0);
                continue;
            }
            push(PointKind::On, before, 65_536);
            push(PointKind::Control, before, 65_536 - KAPPA);
            push(PointKind::Control, after, 65_536 - KAPPA);
            push(PointKind::On, after, 65_536);
        }
        if is_reversed {
            points.reverse();
        }
        points[0].kind = PointKind::Closed;
        points
    }
}
