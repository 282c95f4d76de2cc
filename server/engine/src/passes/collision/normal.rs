//! Estimates the normal of a surface that is made of pixels, by following it a short way to each side.

use spritecast_protocol::WorldRect;

use super::Collider;
use crate::model::{Normal, limits::STEP_HEIGHT};

/// How far a sample reaches from its centre.
pub(crate) const SAMPLE_RADIUS: i32 = 12;
/// How far a surface is followed to each side.
const TRACE_LENGTH: i32 = 10;
const SIDE: usize = 2 * SAMPLE_RADIUS as usize + 1;

/// The solid pixels around one pixel of a surface.
pub(crate) struct SurfaceSample {
    area: WorldRect,
    /// The lowest bit of each row is its leftmost pixel.
    rows: [u32; SIDE],
}

/// Why a surface was followed no further.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TraceEnd {
    FarEnough,
    Wall,
    Drop,
}

impl SurfaceSample {
    /// A sample in which nothing is solid yet.
    pub fn around([x, y]: [i32; 2]) -> Self {
        Self { area: WorldRect::new(x, y, 1, 1).inflated(SAMPLE_RADIUS), rows: [0; SIDE] }
    }

    pub fn area(&self) -> WorldRect {
        self.area
    }

    /// Adds the pixels of a collider that is not a tile map.
    pub fn add(&mut self, piece: Collider<'_>) {
        let both = self.area.intersection(piece.rect);
        if both.is_empty() {
            return;
        }
        let (inside, shift) = ((1 << both.width()) - 1, both.x() - self.area.x());
        let rows = &mut self.rows[(both.y() - self.area.y()) as usize..][..both.height() as usize];
        let Some(mask) = piece.mask else { return rows.iter_mut().for_each(|row| *row |= inside << shift) };
        let part = both.seen_from(piece.rect);
        let bits = mask.column_bits(part.x() as usize, part.y() as usize..part.bottom() as usize);
        rows.iter_mut().zip(bits).for_each(|(row, bits)| *row |= (bits as u32 & inside) << shift);
    }

    /// The normal at the centre, which is a solid pixel that was reached by the unit step `toward`.
    pub fn normal(&self, toward: [i32; 2]) -> Normal {
        // The surface is followed in coordinates that run along it, and into it.
        let to_screen = |along: i32, depth: i32| match toward {
            [0, sign] => [along, depth * sign],
            [sign, _] => [depth * sign, along],
        };
        let is_solid = |along, depth| {
            let [x, y] = to_screen(along, depth).map(|offset| offset + SAMPLE_RADIUS);
            self.rows[y as usize] >> x & 1 == 1
        };
        let ((first, first_end), (last, last_end)) = (trace(is_solid, -1), trace(is_solid, 1));
        let (run, rise) = (last[0] - first[0], last[1] - first[1]);
        let [along, depth] = match (first_end, last_end) {
            // A ledge this narrow is one step of a surface that is almost parallel to `toward`.
            (TraceEnd::Drop, TraceEnd::Wall) if run <= 1 => [-1, 0],
            (TraceEnd::Wall, TraceEnd::Drop) if run <= 1 => [1, 0],
            _ if rise == 0 => [0, -1],
            _ => [rise, -run],
        };
        Normal(to_screen(along, depth).map(|value| value as i8))
    }
}

/// Follows a surface from the centre in `direction`. Returns the last of its pixels that was reached.
#[inline]
fn trace(is_solid: impl Fn(i32, i32) -> bool, direction: i32) -> ([i32; 2], TraceEnd) {
    let mut last = [0, 0];
    for along in (1..=TRACE_LENGTH).map(|distance| distance * direction) {
        let (mut depth, rises) = (last[1], is_solid(along, last[1]));
        while if rises { is_solid(along, depth - 1) } else { !is_solid(along, depth) } {
            depth += if rises { -1 } else { 1 };
            if (depth - last[1]).abs() > STEP_HEIGHT {
                return (last, if rises { TraceEnd::Wall } else { TraceEnd::Drop });
            } else if depth.abs() == SAMPLE_RADIUS {
                return (last, TraceEnd::FarEnough);
            }
        }
        last = [along, depth];
    }
    (last, TraceEnd::FarEnough)
}
