//! Computes how much of each pixel lies inside a set of edges.
//!
//! Each edge adds the signed area to its right into cells, and a running sum along a row gives the coverage. Every
//! crossing of a row or a column has a closed form, so a pixel's value does not depend on which window is drawn.

use super::affine::PIXEL;
use super::flatten::Edge;
use super::plane::Plane;
use super::work::{DrawError, Work};
use crate::geometry::ViewRect;

/// The sum of a fully covered pixel: twice its area.
pub(crate) const FULL: u32 = (2 * PIXEL * PIXEL) as u32;

/// The alpha of a pixel with this sum. Windings beyond the first add nothing, which is the non-zero rule.
#[inline(always)]
pub(crate) fn alpha(sum: i32) -> u8 {
    ((sum.unsigned_abs().min(FULL) * 255 + FULL / 2) / FULL) as u8
}

/// An accumulation buffer. Each cell holds the change in coverage from the pixel on its left.
#[derive(Default)]
pub(super) struct Coverage {
    /// Each row has one extra cell, for edges in the last column.
    cells: Plane<i32>,
}

impl Coverage {
    /// Passes the coverage of `window` to `visit`, as runs of one alpha above 0: row, columns and alpha. Rows and
    /// columns count from the window's top-left.
    pub(super) fn fill(
        &mut self,
        edges: &[Edge],
        window: ViewRect,
        work: &mut Work,
        mut visit: impl FnMut(usize, std::ops::Range<usize>, u8),
    ) -> Result<(), DrawError> {
        let width = window.width() as usize;
        self.cells.reset(width + 1, window.height() as usize);
        let corner = [window.x(), window.y()].map(|edge| i64::from(edge) * PIXEL);
        for edge in edges {
            let cells = self.add_edge(edge.map(|[x, y]| [i64::from(x) - corner[0], i64::from(y) - corner[1]]));
            work.charge(Work::SAMPLE * (1 + cells))?;
        }
        for y in 0..self.cells.height() {
            let (first, cells) = self.cells.written(y);
            let (mut at, mut sum) = (0, 0_i32);
            while at < cells.len() && first + at < width {
                sum = sum.wrapping_add(cells[at]);
                // Past the last written cell the sum stays as it is, because edges to the right were left out.
                let next = cells[at + 1..].iter().position(|&cell| cell != 0).map_or(width - first, |gap| at + 1 + gap);
                if alpha(sum) > 0 {
                    visit(y, first + at..first + next, alpha(sum));
                }
                at = next;
            }
        }
        work.charge(window.area())
    }

    /// Returns about how many cells the edge has touched.
    fn add_edge(&mut self, [from, to]: [[i64; 2]; 2]) -> u64 {
        let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
        let [width, height] = [self.cells.width() - 1, self.cells.height()].map(|side| side as i64 * PIXEL);
        let (mut y, end) = (top[1].max(0), bottom[1].min(height));
        if y >= end || top[0].min(bottom[0]) >= width {
            return 0;
        }
        let [dx, dy] = [bottom[0] - top[0], bottom[1] - top[1]];
        let x_at = |y: i64| if dx == 0 { top[0] } else { top[0] + (dx * (y - top[1])).div_euclid(dy) };
        let (mut x, cells) = (x_at(y), ((end - y) + dx.abs().min(width)) / PIXEL);
        while y < end {
            let next_y = end.min((y / PIXEL + 1) * PIXEL);
            let next_x = x_at(next_y);
            self.add_row_edge((y / PIXEL) as usize, x.min(next_x), x.max(next_x), next_y - y, sign);
            (x, y) = (next_x, next_y);
        }
        cells as u64
    }

    /// Adds the part of an edge that lies in one row. It spans `left` to `right`, and is `rise` high.
    #[inline(always)]
    fn add_row_edge(&mut self, row: usize, left: i64, right: i64, rise: i64, sign: i64) {
        let width = self.cells.width() as i64 - 1;
        let add = |cell: &mut i32, area: i64| *cell = cell.wrapping_add((sign * area) as i32);
        if right <= 0 {
            return add(&mut self.cells.write(row, 0..1)[0], 2 * PIXEL * rise);
        }
        let first = left.max(0) / PIXEL;
        let last = ((right - 1).max(left) / PIXEL).min(width - 1);
        if first > last {
            return;
        }
        let cells = self.cells.write(row, first as usize..last as usize + 2);
        let rise_at = |x: i64| if x >= right { rise } else { rise * (x - left) / (right - left) };
        let (mut x, mut risen) = if left < 0 { (0, rise_at(0)) } else { (left, 0) };
        add(&mut cells[0], 2 * PIXEL * risen);
        for (at, column) in (first..=last).enumerate() {
            let end = right.min((column + 1) * PIXEL);
            let (part, both_ends) = (rise_at(end) - risen, x + end - 2 * column * PIXEL);
            add(&mut cells[at], part * (2 * PIXEL - both_ends));
            add(&mut cells[at + 1], part * both_ends);
            (x, risen) = (end, risen + part);
        }
    }
}
