//! Outlines made of straight lines and Bézier curves.

/// What a point of a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointKind {
    /// The end of a line, or of the curve that the control points before it shape.
    On,
    /// A control point. One makes a quadratic curve, and two a cubic one.
    Control,
    /// The start of a contour whose stroke has two ends.
    Open,
    /// The start of a contour that returns to this point.
    Closed,
}

/// One point of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathPoint {
    /// What the point is.
    pub kind: PointKind,
    /// Its x and y.
    pub at: [i32; 2],
}

/// Contours, which are filled by the non-zero rule or stroked.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Path(Box<[PathPoint]>);

impl Path {
    /// Returns `None` unless the first point starts a contour, and each run of control points has at most two, and
    /// leads to a point that is [`PointKind::On`].
    pub fn new(points: Vec<PathPoint>) -> Option<Self> {
        let mut controls = 0;
        for (index, point) in points.iter().enumerate() {
            controls = match point.kind {
                PointKind::On | PointKind::Control if index == 0 => return None,
                PointKind::On => 0,
                PointKind::Control if controls < 2 => controls + 1,
                PointKind::Open | PointKind::Closed if controls == 0 => 0,
                _ => return None,
            };
        }
        (controls == 0).then(|| Self(points.into()))
    }

    /// The points of all contours.
    pub fn points(&self) -> &[PathPoint] {
        &self.0
    }

    /// The points of each contour.
    pub(crate) fn contours(&self) -> impl Iterator<Item = &[PathPoint]> {
        self.0.chunk_by(|_, next| matches!(next.kind, PointKind::On | PointKind::Control))
    }

    /// The left, top, right and bottom of all points.
    pub(crate) fn bounds(&self) -> [i32; 4] {
        let [x, y] = self.0.first().map_or([0; 2], |point| point.at);
        self.0.iter().fold([x, y, x, y], |[left, top, right, bottom], &PathPoint { at: [x, y], .. }| {
            [left.min(x), top.min(y), right.max(x), bottom.max(y)]
        })
    }

    /// The bytes that the path holds.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.0[..])
    }
}
