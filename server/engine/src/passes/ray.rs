//! Finds where a ray first meets a solid pixel.

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

use super::collision::{Collider, SurfaceSample};
use crate::model::Normal;

/// A ray crosses a tile map in stretches of this many pixels, so that only the cells near it are looked at.
const STRETCH: f64 = 32.0;
/// Following a ray through this many pixels of a mask counts as one pair of colliding objects.
const PIXELS_PER_WORK: usize = 8;

/// A straight line between two points. A pixel holds its left and its top edge.
#[derive(Clone, Copy)]
pub(crate) struct Ray {
    from: [f64; 2],
    /// From `from` to the end.
    span: [f64; 2],
}

/// Where a ray enters a solid pixel.
#[derive(Clone, Copy)]
pub(crate) struct RayEntry {
    /// The part of the ray that lies before it, from 0 to 1.
    pub share: f64,
    pub pixel: [i32; 2],
    /// The unit step with which the ray enters the pixel, or `[0, 0]` if it starts there.
    pub toward: [i32; 2],
}

impl Ray {
    pub fn new(from: [f64; 2], to: [f64; 2]) -> Self {
        Self { from, span: [to[0] - from[0], to[1] - from[1]] }
    }

    pub fn length(self) -> f64 {
        (self.span[0] * self.span[0] + self.span[1] * self.span[1]).sqrt()
    }

    fn at(self, share: f64) -> [f64; 2] {
        [0, 1].map(|axis| self.from[axis] + self.span[axis] * share)
    }

    /// The point of an entry, which lies exactly on its pixel's edge.
    pub fn point(self, RayEntry { share, pixel, toward }: RayEntry) -> [f64; 2] {
        let edge = |axis: usize| f64::from(pixel[axis] + i32::from(toward[axis] < 0));
        [0, 1].map(|axis| if toward[axis] == 0 { self.at(share)[axis] + 0.0 } else { edge(axis) })
    }

    /// A box around all the pixels that a part of the ray passes or borders on.
    pub fn bounds(self, [start, end]: [f64; 2]) -> WorldRect {
        let [[x0, y0], [x1, y1]] = [start, end].map(|share| self.at(share).map(|value| value.floor() as i32));
        WorldRect::from_edges(x0.min(x1) - 1, y0.min(y1) - 1, x0.max(x1) + 2, y0.max(y1) + 2)
    }

    /// Where the ray enters a box, and the share at which it leaves it or ends.
    pub fn crossing(self, rect: WorldRect) -> Option<(RayEntry, f64)> {
        let edges = [[rect.x(), rect.right()], [rect.y(), rect.bottom()]];
        let (mut enters, mut leaves, mut toward) = (f64::NEG_INFINITY, f64::INFINITY, [0; 2]);
        for axis in 0..2 {
            let ([low, high], from, span) = (edges[axis].map(f64::from), self.from[axis], self.span[axis]);
            if span == 0.0 {
                (low..high).contains(&from).then_some(())?;
                continue;
            }
            let [near, far] = if span > 0.0 { [low, high] } else { [high, low] }.map(|edge| (edge - from) / span);
            if near >= enters {
                (enters, toward) = (near, [0; 2]);
                toward[axis] = span.signum() as i32;
            }
            leaves = leaves.min(far);
        }
        let share = enters.max(0.0) + 0.0;
        if share >= leaves || share > 1.0 || rect.is_empty() {
            return None;
        }
        let toward = if enters < 0.0 { [0; 2] } else { toward };
        let pixel = [0, 1].map(|axis| {
            let at = self.at(share)[axis];
            let ahead = if self.span[axis] < 0.0 { at.ceil() - 1.0 } else { at.floor() };
            (ahead as i32).clamp(edges[axis][0], edges[axis][1] - 1)
        });
        Some((RayEntry { share, pixel, toward }, leaves.min(1.0)))
    }

    /// The first solid pixel of a collider on the ray. It adds to `work`, and gives up once that is past `max_work`.
    pub fn cast(self, collider: Collider<'_>, work: &mut usize, max_work: usize) -> Option<RayEntry> {
        if collider.tiles.is_none() {
            return self.cast_at_piece(collider, work);
        }
        let (RayEntry { share: mut start, .. }, end) = self.crossing(collider.rect)?;
        let mut first = None::<RayEntry>;
        loop {
            let reach = (start + STRETCH / self.length().max(1.0)).min(end);
            let area = self.bounds([start, reach]);
            *work += 2 + collider.work_of_pieces(area);
            if *work > max_work {
                return None;
            }
            let _ = collider.visit_pieces(area, |piece| {
                let found = self.cast_at_piece(piece, work);
                first = found.filter(|found| first.is_none_or(|first| found.share < first.share)).or(first);
                ControlFlow::Continue(())
            });
            if reach >= end || first.is_some_and(|first| first.share <= reach) {
                return first;
            }
            start = reach;
        }
    }

    /// Follows the ray from pixel to pixel through a collider that is not a tile map.
    fn cast_at_piece(self, piece: Collider<'_>, work: &mut usize) -> Option<RayEntry> {
        let (mut at, _) = self.crossing(piece.rect)?;
        let mut pixels = PIXELS_PER_WORK;
        let found = loop {
            if at.share > 1.0 || !piece.rect.contains(at.pixel[0], at.pixel[1]) {
                break None;
            } else if piece.mask_bits(at.pixel[0], at.pixel[1]) & 1 == 1 {
                break Some(at);
            }
            let [x, y] = [0, 1].map(|axis| match self.span[axis] {
                0.0 => f64::INFINITY,
                span => (f64::from(at.pixel[axis] + i32::from(span > 0.0)) - self.from[axis]) / span,
            });
            let axis = usize::from(y <= x);
            (at.share, at.toward) = (x.min(y), [0; 2]);
            at.toward[axis] = self.span[axis].signum() as i32;
            at.pixel[axis] += at.toward[axis];
            pixels += 1;
        };
        *work += pixels / PIXELS_PER_WORK;
        found
    }
}

impl RayEntry {
    /// The normal of a collider's surface at this entry into it.
    pub fn normal(self, collider: Collider<'_>, work: &mut usize) -> Normal {
        if collider.is_box() || self.toward == [0; 2] {
            return Normal::against(self.toward);
        }
        let mut sample = SurfaceSample::around(self.pixel);
        *work += 8 + collider.work_of_pieces(sample.area());
        let _ = collider.visit_pieces(sample.area(), |piece| {
            sample.add(piece);
            ControlFlow::Continue(())
        });
        sample.normal(self.toward)
    }
}
