//! Works out where in the picture an item's figure lies: applies its pose, its groups and the zoom, and rounds the
//! result so that it is sharp and can be cached.

use super::affine::{Affine, ONE, PIXEL, Point, length, ratio, times};
use crate::display::{ANGLE_UNITS, Figure, Pose, SCALE_UNITS, SUBPIXEL_UNITS, Shadow};
use crate::zoom::Zoom;

/// Whatever is not on a whole pixel is rounded to this length, a sixteenth of one.
pub(crate) const PHASE: i64 = PIXEL / 16;
/// A figure that would be drawn with a longer side, of about four million pixels, is left out.
const MAX_SIDE: i64 = 1 << 30;
/// The same for a grid, so that the largest one shows at the largest zoom.
const MAX_GRID_SIDE: i64 = 1 << 36;
/// The fewest angles at which a figure is drawn.
const MIN_ANGLES: u64 = 512;

/// Rounds to the nearest multiple of `step`, which is a power of two.
#[inline]
pub(crate) fn round_to(value: i64, step: i64) -> i64 {
    (value + step / 2) & -step
}

/// The coordinates that items are placed in: those of the world, of the fixed screens, or of a group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    to_picture: Affine,
    /// The same without the zoom, for a group that keeps its size.
    unzoomed: Affine,
    zoom: i64,
}

/// Where a figure lies in the picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    /// The pixel that the other fields are relative to.
    pub(crate) origin: [i64; 2],
    /// Maps the figure's coordinates to the picture.
    pub(crate) transform: Affine,
    /// The first pixel that the figure's box touches, and the one past the last. Nothing is drawn outside them.
    pub(crate) bounds: [[i32; 2]; 2],
    /// If the angle was rounded, the bounds at the exact angle. Nothing is drawn outside these either.
    pub(crate) exact_bounds: Option<[[i32; 2]; 2]>,
}

/// The length of one unit of an item's position and size.
fn unit(pose: &Pose) -> i64 {
    if pose.subpixel { PIXEL / i64::from(SUBPIXEL_UNITS) } else { PIXEL }
}

/// Scales a box whose top-left is 0,0 to `size`, mirrors it in place, and turns it about the scaled pivot.
fn posed(pose: &Pose, scale: [i64; 2], size: Point, angle: u16) -> Affine {
    let mirror = |axis: usize| pose.size[axis] < 0;
    let upright = Affine::scale([0, 1].map(|axis| if mirror(axis) { -scale[axis] } else { scale[axis] }))
        .translated([0, 1].map(|axis| if mirror(axis) { size[axis] } else { 0 }));
    match angle {
        0 => upright,
        _ => upright.then(Affine::rotation(angle, [0, 1].map(|axis| times(pose.pivot[axis].into(), scale[axis])))),
    }
}

impl Space {
    pub(crate) fn new(zoom: Zoom) -> Self {
        let zoom = zoom.bits() as i64;
        Self { to_picture: Affine::scale([zoom; 2]), unzoomed: Affine::IDENTITY, zoom }
    }

    /// Whether the zoom makes things smaller here.
    pub(crate) fn is_zoomed_out(&self) -> bool {
        self.zoom < ONE
    }

    /// The standard deviation of a shadow's blur in the picture, and the whole pixels that the shadow is moved by.
    pub(crate) fn shadow(&self, shadow: &Shadow) -> (i64, [i64; 2]) {
        let offset = self.to_picture.map_vector(shadow.offset.map(i64::from));
        let deviation = times(shadow.blur.into(), self.to_picture.max_scale()) / 2;
        (deviation, offset.map(|length| round_to(length, PIXEL) / PIXEL))
    }

    /// Whether an item with this pose starts on a whole pixel of the picture.
    fn snaps(&self, pose: &Pose) -> bool {
        !pose.subpixel && self.to_picture.source_axes().is_some()
    }

    /// The picture's point for an item's position.
    fn corner(&self, position: [i32; 2], pose: &Pose) -> Point {
        let step = if self.snaps(pose) { PIXEL } else { PHASE };
        self.to_picture.map(position.map(|value| i64::from(value) * unit(pose))).map(|value| round_to(value, step))
    }

    /// The space of the members of a group.
    pub(crate) fn group(&self, position: [i32; 2], pose: &Pose) -> Self {
        let scale = pose.size.map(|scale| i64::from(scale).abs() * (ONE / i64::from(SCALE_UNITS)));
        let own = posed(pose, scale, [0; 2], pose.angle).then(self.unzoomed);
        let zoom = if pose.keep_size { ONE } else { self.zoom };
        let to_picture = own.then(Affine::scale([zoom; 2])).translated(self.corner(position, pose));
        Self { to_picture, unzoomed: own.with_translation([0; 2]), zoom }
    }

    /// The placement of a figure, or `None` if it has no area or is far too large.
    pub(crate) fn place(&self, figure: &Figure, position: [i32; 2], pose: &Pose) -> Option<Placement> {
        let natural = figure.size().map(i64::from);
        let size = match pose.size {
            [0, 0] => figure.pixel_size().map(|side| i64::from(side) * PIXEL),
            size => size.map(|side| i64::from(side).abs() * unit(pose)),
        };
        if natural.contains(&0) || size.contains(&0) {
            return None;
        }
        let scale = [0, 1].map(|axis| ratio(size[axis], natural[axis]));
        let angle = self.drawn_angle(pose, scale, size);
        let own = posed(pose, scale, size, angle);
        if self.snaps(pose) && angle == pose.angle && own.source_axes().is_some() {
            return Placement::new(self.aligned(figure, position, own), figure, None);
        }
        let to_picture = self.to_picture.with_translation(self.corner(position, pose));
        let exact = (angle != pose.angle).then(|| posed(pose, scale, size, pose.angle).then(to_picture));
        Placement::new(own.then(to_picture), figure, exact)
    }

    /// Rounds an angle so that no corner moves by more than half a pixel. A spinning figure then repeats its images.
    fn drawn_angle(&self, pose: &Pose, scale: [i64; 2], size: Point) -> u16 {
        if pose.angle == 0 || pose.subpixel {
            return pose.angle;
        }
        let reach = [0, 1].map(|axis| {
            let pivot = times(pose.pivot[axis].into(), scale[axis]);
            pivot.abs().max((size[axis] - pivot).abs())
        });
        let radius = times(length(reach), self.to_picture.max_scale()) / PIXEL;
        let angles = (7 * radius as u64).clamp(MIN_ANGLES, ANGLE_UNITS as u64).next_power_of_two();
        round_to(pose.angle.into(), i64::from(ANGLE_UNITS) / angles as i64) as u16
    }

    /// The transform of a figure whose sides are parallel to the picture's. It starts on a whole pixel, and if the
    /// figure snaps to pixels, it also ends on one.
    fn aligned(&self, figure: &Figure, position: [i32; 2], own: Affine) -> Affine {
        let natural = figure.size().map(i64::from);
        let [least, most] = own.bounds([[0; 2], natural]);
        // A quarter turn may end on half a pixel. A group that scales or turns keeps that half, as collision does.
        let step = if self.unzoomed.axes == Affine::IDENTITY.axes { PIXEL } else { 1 };
        let start = [0, 1].map(|axis| (least[axis] & -step) + i64::from(position[axis]) * PIXEL);
        let end = [0, 1].map(|axis| start[axis] + most[axis] - least[axis]);
        let [start, end] = self.to_picture.bounds([start, end]);
        let mut transform = own.then(self.to_picture);
        for (axis, source) in transform.source_axes().unwrap_or([0, 1]).into_iter().enumerate() {
            let (factor, first) = (&mut transform.axes[source][axis], round_to(start[axis], PIXEL));
            let mut side = times(natural[source], factor.abs());
            if figure.snaps_to_pixels() && side >= PIXEL {
                side = (round_to(end[axis], PIXEL) - first).max(PIXEL);
                *factor = factor.signum() * ratio(side, natural[source]);
            }
            transform.translation[axis] = if *factor < 0 { first + side } else { first };
        }
        transform
    }
}

impl Placement {
    fn new(transform: Affine, figure: &Figure, exact: Option<Affine>) -> Option<Self> {
        let size = figure.size().map(i64::from);
        let max_side = if matches!(figure, Figure::Grid(_)) { MAX_GRID_SIDE } else { MAX_SIDE };
        let origin = transform.translation.map(|value| value.div_euclid(PIXEL));
        let to_origin = origin.map(|pixels| -pixels * PIXEL);
        let pixel_bounds = |transform: Affine| {
            let [least, most] = transform.translated(to_origin).bounds([[0; 2], size]);
            let is_in_range = least.iter().chain(&most).all(|edge| edge.abs() <= max_side + PIXEL);
            let outward = [least, most.map(|edge| edge + PIXEL - 1)];
            is_in_range.then(|| outward.map(|corner| corner.map(|edge| edge.div_euclid(PIXEL) as i32)))
        };
        let (bounds, exact_bounds) = (pixel_bounds(transform)?, exact.and_then(pixel_bounds));
        Some(Self { origin, transform: transform.translated(to_origin), bounds, exact_bounds })
    }
}
