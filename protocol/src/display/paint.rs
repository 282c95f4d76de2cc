//! What a layer is painted with: one colour, or a gradient.

use std::sync::Arc;

use crate::limits::MAX_STOPS;
use crate::pixel::Pixel;

/// The offset of a gradient's end.
pub const STOP_UNITS: u32 = 65_536;

/// The colour of each point of a layer. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Paint {
    /// The same everywhere.
    Color(Pixel),
    /// Colours that run into each other.
    Gradient(Arc<Gradient>),
}

/// How a gradient's offset follows from the point `origin + u * axes[0] + v * axes[1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GradientKind {
    /// The offset is u.
    Linear,
    /// The offset is the length of u, v.
    Radial,
}

/// A colour at one offset of a gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    /// From 0 to [`STOP_UNITS`].
    pub offset: u32,
    /// The colour there.
    pub color: Pixel,
}

/// Stops that are laid over the plane. The first and the last colour go on past their offsets.
#[derive(Debug, PartialEq, Eq)]
pub struct Gradient {
    kind: GradientKind,
    origin: [i32; 2],
    axes: [[i32; 2]; 2],
    stops: Box<[Stop]>,
}

impl Gradient {
    /// `origin` and `axes` are in the units of the layer's outlines. Returns `None` unless there are 1 to 256 stops,
    /// whose offsets are in range and never fall.
    pub fn new(kind: GradientKind, origin: [i32; 2], axes: [[i32; 2]; 2], stops: Vec<Stop>) -> Option<Self> {
        let is_valid = stops.len() as u64 <= MAX_STOPS
            && stops.last().is_some_and(|last| last.offset <= STOP_UNITS)
            && stops.is_sorted_by_key(|stop| stop.offset);
        is_valid.then(|| Self { kind, origin, axes, stops: stops.into() })
    }

    /// How the offset follows from a point.
    pub fn kind(&self) -> GradientKind {
        self.kind
    }

    /// The x and y of the origin, and then of each axis.
    pub fn coordinates(&self) -> [i32; 6] {
        let ([x, y], [[a, b], [c, d]]) = (self.origin, self.axes);
        [x, y, a, b, c, d]
    }

    /// The stops, by rising offset.
    pub fn stops(&self) -> &[Stop] {
        &self.stops
    }
}

impl Paint {
    /// Whether nothing that it paints can be seen.
    pub fn is_transparent(&self) -> bool {
        match self {
            Self::Color(color) => color.alpha() == 0,
            Self::Gradient(gradient) => gradient.stops.iter().all(|stop| stop.color.alpha() == 0),
        }
    }

    pub(crate) fn gradient(&self) -> Option<&Gradient> {
        if let Self::Gradient(gradient) = self { Some(gradient) } else { None }
    }

    /// The bytes that the paint holds on the heap.
    pub fn memory(&self) -> usize {
        self.gradient().map_or(0, |gradient| size_of::<Gradient>() + size_of_val(gradient.stops()))
    }
}

impl From<Pixel> for Paint {
    fn from(color: Pixel) -> Self {
        Self::Color(color)
    }
}

impl From<Gradient> for Paint {
    fn from(gradient: Gradient) -> Self {
        Self::Gradient(Arc::new(gradient))
    }
}
