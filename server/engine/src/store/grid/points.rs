//! A spatial hash grid of points, which finds those within a small circle.

use std::{hint::black_box, ops::Range};

use super::level::{CellHash, MIN_BUCKETS};
use crate::store::{Slot, radix::counts_to_ends};

/// A search that would go through more cells along an axis, or test more points, is refused.
const MAX_CELLS: usize = 12;
const MAX_CANDIDATES: usize = 512;
/// Fewer points than this stay in the processor's cache anyway.
const CACHED_POINTS: usize = 8_192;

#[derive(Clone, Copy, Default)]
struct Point {
    position: [f64; 2],
    slot: Slot,
    /// The row of its cell. Other rows may share the bucket.
    row: u32,
}

/// A point that a search has found. Neighbours sort by distance, and then by slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Neighbour {
    /// The bits of a number that is not negative sort as the number does.
    squared_distance_bits: u64,
    pub slot: Slot,
}

impl Neighbour {
    /// The object at `position`, as seen from `centre`.
    #[inline(always)]
    pub fn new(slot: Slot, position: [f64; 2], centre: [f64; 2]) -> Self {
        let [dx, dy] = [position[0] - centre[0], position[1] - centre[1]];
        Self { squared_distance_bits: (dx * dx + dy * dy).to_bits(), slot }
    }

    #[inline(always)]
    pub fn is_within(self, radius: f64) -> bool {
        f64::from_bits(self.squared_distance_bits) <= radius * radius
    }
}

#[derive(Default)]
pub(crate) struct PointGrid {
    cells: CellHash,
    /// The index of the first point of each bucket, and then the number of points.
    starts: Vec<u32>,
    points: Vec<Point>,
    /// It is kept only to reuse its allocation.
    found: Vec<Neighbour>,
}

/// The pixel of a coordinate, or one beside it. It never falls as the coordinate grows, which is all that a search needs.
#[inline(always)]
fn pixel(coordinate: f64) -> i32 {
    coordinate as i32
}

impl PointGrid {
    pub fn memory(&self) -> usize {
        let Self { starts, points, found, cells: _ } = self;
        4 * starts.capacity() + size_of::<Point>() * points.capacity() + size_of::<Neighbour>() * found.capacity()
    }

    /// Replaces the points by those of the slots below `count`. Searches of about this `radius` are the quickest.
    pub fn fill(&mut self, count: Slot, position: impl Fn(Slot) -> [f64; 2], radius: f64) {
        let buckets = (count as usize).next_power_of_two().max(MIN_BUCKETS);
        // The cells of a row are searched in one go, so narrow ones cost little more, and hold fewer points outside the circle.
        let cells = CellHash::new([radius, 2.0 * radius].map(|side| side.clamp(2.0, 1e9) as u32), buckets);
        self.cells = cells;
        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        self.points.resize(count as usize, Point::default());
        self.found.resize(MAX_CANDIDATES, Neighbour::default());
        (0..count).for_each(|slot| self.starts[cells.bucket(position(slot).map(pixel))] += 1);
        counts_to_ends(&mut self.starts, 0);
        for slot in 0..count {
            let position = position(slot);
            let place = &mut self.starts[cells.bucket(position.map(pixel))];
            *place -= 1;
            self.points[*place as usize] = Point { position, slot, row: cells.cell(1, pixel(position[1])) };
        }
    }

    /// The columns and the rows of the cells that a circle meets.
    #[inline(always)]
    fn cells_around(&self, centre: [f64; 2], radius: f64) -> [Range<u32>; 2] {
        // The margin covers the rounding of a distance.
        let reach = radius + 0.01;
        let cell = |axis: usize, offset: f64| self.cells.cell(axis, pixel(centre[axis] + offset));
        [cell(0, -reach)..cell(0, reach) + 1, cell(1, -reach)..cell(1, reach) + 1]
    }

    /// Brings most of what searches around these centres will read into the processor's cache. A search waits for each of its
    /// reads in turn, since its branches depend on them. These loops have no such branch, so their reads overlap.
    pub fn prefetch(&self, centres: &[[f64; 2]], radius: f64) {
        if self.points.len() < CACHED_POINTS {
            return;
        }
        let first_points = |&centre: &[f64; 2]| {
            let [columns, rows] = self.cells_around(centre, radius);
            [rows.start, rows.end - 1].map(|row| self.starts[self.cells.bucket_of_cell(columns.start, row)] as usize)
        };
        let (firsts, last) = (centres.iter().map(first_points).collect::<Vec<_>>(), self.points.len() - 1);
        let rows = |&first: &usize| [0, 2, 4, 6].map(|ahead| self.points[last.min(first + ahead)].row);
        black_box(firsts.as_flattened().iter().map(rows).fold(0, |all, [a, b, c, d]| all | a | b | c | d));
    }

    /// The points within a circle, in no fixed order. `None` if the circle is too large or too crowded for this grid.
    #[inline]
    pub fn search(&mut self, centre: [f64; 2], radius: f64) -> Option<&mut [Neighbour]> {
        let (cells, [columns, rows]) = (self.cells, self.cells_around(centre, radius));
        if columns.len().max(rows.len()) > MAX_CELLS {
            return None;
        }
        let (mut tested, mut count) = (0, 0);
        for row in rows {
            for span in cells.spans(&self.starts, cells.bucket_of_cell(columns.start, row), columns.len()) {
                tested += span.len();
                if tested > MAX_CANDIDATES {
                    return None;
                }
                // Whether a point passes is unpredictable, so there is no branch on it.
                for point in &self.points[span] {
                    let neighbour = Neighbour::new(point.slot, point.position, centre);
                    self.found[count] = neighbour;
                    count += usize::from(neighbour.is_within(radius) & (point.row == row));
                }
            }
        }
        Some(&mut self.found[..count])
    }
}
