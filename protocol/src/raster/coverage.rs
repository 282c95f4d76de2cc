//! Computes how much of each pixel lies inside a set of edges.
//!
//! Each edge adds the signed area to its right into cells, and a running sum along a row gives the coverage. Every
//! crossing of a row or a column has a closed form, so a pixel's value does not depend on which window is drawn.

use std::ops::Range;

use super::affine::PIXEL;
use super::flatten::Edge;
use super::work::{DrawError, Work};
use crate::geometry::ViewRect;

/// The sum of a fully covered pixel: twice its area.
pub(crate) const FULL: u32 = (2 * PIXEL * PIXEL) as u32;

/// The alpha of a pixel with this sum. Windings beyond the first add nothing, which is the non-zero rule.
#[inline(always)]
pub(crate) fn alpha(sum: i32) -> u8 {
    ((sum.unsigned_abs().min(FULL) * 255 + FULL / 2) / FULL) as u8
}

/// An accumulation buffer. Each cell holds the change in coverage from the pixel on its left. Between two fills, all
/// cells and bits are 0.
#[derive(Default)]
pub(super) struct Coverage {
    size: [usize; 2],
    /// Each row has one extra cell, for edges in the last column.
    cells: Vec<i32>,
    /// A bit for each cell that an edge has touched, so that a thin line costs its length and not its box. Each row
    /// starts a new word.
    touched: Vec<u64>,
}

impl Coverage {
    /// Passes the coverage of `window` to `visit`, as runs of one alpha above 0: row, columns and alpha. Rows and
    /// columns count from the window's top-left. After an error the buffer must be dropped.
    pub(super) fn fill(
        &mut self,
        edges: &[Edge],
        window: ViewRect,
        work: &mut Work,
        visit: &mut dyn FnMut(usize, Range<usize>, u8),
    ) -> Result<(), DrawError> {
        let [width, height] = window.size().map(|side| side as usize);
        let words = (width + 1).div_ceil(64);
        self.size = [width, height];
        self.cells.resize(self.cells.len().max((width + 1) * height), 0);
        self.touched.resize(self.touched.len().max(words * height), 0);
        let corner = [window.x(), window.y()].map(|edge| i64::from(edge) * PIXEL);
        for &[[from_x, from_y], [to_x, to_y]] in edges {
            let point = |x: i32, y: i32| [i64::from(x) - corner[0], i64::from(y) - corner[1]];
            let cells = self.add_edge(point(from_x, from_y), point(to_x, to_y));
            work.charge(Work::SAMPLE * (1 + cells))?;
        }
        for y in 0..height {
            let (cells, mut start, mut sum) = (&mut self.cells[y * (width + 1)..], 0, 0_i32);
            for (index, word) in self.touched[y * words..][..words].iter_mut().enumerate() {
                while *word != 0 {
                    let x = 64 * index + word.trailing_zeros() as usize;
                    *word &= *word - 1;
                    if alpha(sum) > 0 {
                        visit(y, start..x, alpha(sum));
                    }
                    (start, sum) = (x, sum.wrapping_add(std::mem::take(&mut cells[x])));
                }
            }
            // The sum need not have returned to 0, because edges to the right were left out.
            if alpha(sum) > 0 && start < width {
                visit(y, start..width, alpha(sum));
            }
        }
        work.charge((words * height) as u64)
    }

    /// Returns about how many cells the edge has touched.
    fn add_edge(&mut self, from: [i64; 2], to: [i64; 2]) -> u64 {
        let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
        let (width, height) = (self.size[0] as i64 * PIXEL, self.size[1] as i64 * PIXEL);
        let (mut y, end) = (top[1].max(0), bottom[1].min(height));
        if y >= end || top[0].min(bottom[0]) >= width {
            return 0;
        }
        let [dx, dy] = [bottom[0] - top[0], bottom[1] - top[1]];
        let x_at = |y: i64| if dx == 0 { top[0] } else { top[0] + (dx * (y - top[1])).div_euclid(dy) };
        // Most edges are short, and their ends need no division.
        let (mut x, cells) = (if y == top[1] { top[0] } else { x_at(y) }, ((end - y) + dx.abs().min(width)) / PIXEL);
        while y < end {
            let next_y = end.min((y | (PIXEL - 1)) + 1);
            let next_x = if next_y == bottom[1] { bottom[0] } else { x_at(next_y) };
            self.add_row_edge(y as usize / PIXEL as usize, x.min(next_x), x.max(next_x), next_y - y, sign);
            (x, y) = (next_x, next_y);
        }
        cells as u64
    }

    /// Adds the part of an edge that lies in one row. It spans `left` to `right`, and is `rise` high.
    #[inline(always)]
    fn add_row_edge(&mut self, row: usize, left: i64, right: i64, rise: i64, sign: i64) {
        let (width, words) = (self.size[0], (self.size[0] + 1).div_ceil(64));
        let (cells, touched) = (&mut self.cells[row * (width + 1)..], &mut self.touched[row * words..]);
        let mut add = |column: usize, area: i64| {
            cells[column] = cells[column].wrapping_add((sign * area) as i32);
            touched[column / 64] |= 1 << (column % 64);
        };
        if right <= 0 {
            return add(0, 2 * PIXEL * rise);
        }
        let rise_at = |x: i64| if x >= right { rise } else { rise * (x - left) / (right - left) };
        let (mut x, mut risen) = if left < 0 { (0, rise_at(0)) } else { (left, 0) };
        // What the part of the edge in one column adds to the next.
        let (mut column, mut carried) = ((x / PIXEL) as usize, 2 * PIXEL * risen);
        while column < width {
            let start = column as i64 * PIXEL;
            let end = right.min(start + PIXEL);
            let (part, both_ends) = (rise_at(end) - risen, x + end - 2 * start);
            add(column, carried + part * (2 * PIXEL - both_ends));
            (x, risen, column, carried) = (end, risen + part, column + 1, part * both_ends);
            if end == right {
                return add(column, carried);
            }
        }
    }
}
