//! Where the cells of a tile map lie, and the order in which they are drawn.

use std::ops::{ControlFlow, Range};

use crate::geometry::ViewRect;

/// How cells are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// In columns and rows, drawn row by row.
    Orthogonal {
        /// Whether the columns, and the rows, are drawn from the last to the first.
        reversed: [bool; 2],
    },
    /// Columns run to the lower right and rows to the lower left, by half a step along both axes.
    Isometric,
    /// Every other row is moved right by half a step, or every other column down.
    Staggered {
        /// Whether it is columns that are moved.
        moves_columns: bool,
        /// Whether the even ones are moved, or the odd ones.
        moves_even: bool,
    },
}

/// The positions of a map's cells. A cell's *corner* is the top-left of its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lattice {
    /// How the cells are arranged.
    pub arrangement: Arrangement,
    /// The pixels from one column, and from one row, to the next. Neither is 0.
    pub step: [u32; 2],
    /// What is added to every corner.
    pub origin: [i32; 2],
}

impl Arrangement {
    /// The number that stands for the arrangement in the stream.
    pub(crate) fn code(self) -> u32 {
        match self {
            Self::Orthogonal { reversed: [columns, rows] } => u32::from(columns) | u32::from(rows) << 1,
            Self::Staggered { moves_columns, moves_even } => 4 | u32::from(moves_columns) | u32::from(moves_even) << 1,
            Self::Isometric => 8,
        }
    }

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        let [first, second] = [code & 1 != 0, code & 2 != 0];
        match code {
            0..4 => Some(Self::Orthogonal { reversed: [first, second] }),
            4..8 => Some(Self::Staggered { moves_columns: first, moves_even: second }),
            _ => (code == 8).then_some(Self::Isometric),
        }
    }
}

/// The whole numbers n for which `n * step` lies in `range`.
#[inline]
fn multiples(range: Range<i64>, step: i64) -> Range<i64> {
    let [start, end] = [range.start, range.end].map(|bound| bound + step - 1);
    // Most cells have a side that is a power of two, and a shift is much quicker than a division.
    if step & (step - 1) == 0 {
        return start >> step.trailing_zeros()..end >> step.trailing_zeros();
    }
    start.div_euclid(step)..end.div_euclid(step)
}

#[inline]
fn clamped([columns, rows]: [Range<i64>; 2], cells: ViewRect) -> ViewRect {
    let edge = |value: i64| value.clamp(-(1 << 30), 1 << 30) as i32;
    ViewRect::from_edges(edge(columns.start), edge(rows.start), edge(columns.end), edge(rows.end)).intersection(cells)
}

impl Lattice {
    /// The corner of the cell in a column and a row.
    #[inline]
    pub fn corner(&self, [column, row]: [i32; 2]) -> [i32; 2] {
        let ([width, height], [c, r]) = (self.step.map(i64::from), [column, row].map(i64::from));
        let [x, y] = match self.arrangement {
            Arrangement::Orthogonal { .. } => [c * width, r * height],
            Arrangement::Isometric => [((c - r) * width) >> 1, ((c + r) * height) >> 1],
            Arrangement::Staggered { moves_columns: true, moves_even } => {
                [c * width, r * height + ((c & 1) ^ i64::from(moves_even)) * (height / 2)]
            }
            Arrangement::Staggered { moves_columns: false, moves_even } => {
                [c * width + ((r & 1) ^ i64::from(moves_even)) * (width / 2), r * height]
            }
        };
        [x + i64::from(self.origin[0]), y + i64::from(self.origin[1])].map(|at| at.clamp(-(1 << 30), 1 << 30) as i32)
    }

    /// Along each axis, the corners from which `reach` meets `area`, without the origin.
    #[inline]
    fn corners(&self, area: ViewRect, reach: ViewRect) -> [Range<i64>; 2] {
        let along = |axis: usize, [start, end]: [i32; 2], [near, far]: [i32; 2]| {
            let origin = i64::from(self.origin[axis]);
            i64::from(start) - i64::from(far) + 1 - origin..i64::from(end) - i64::from(near) - origin
        };
        [
            along(0, [area.x(), area.right()], [reach.x(), reach.right()]),
            along(1, [area.y(), area.bottom()], [reach.y(), reach.bottom()]),
        ]
    }

    /// For [`Arrangement::Isometric`], the values of column minus row, and of column plus row, that have these corners.
    fn diagonals(&self, [x, y]: [Range<i64>; 2]) -> [Range<i64>; 2] {
        [(x, self.step[0]), (y, self.step[1])].map(|(at, step)| multiples(2 * at.start..2 * at.end, step.into()))
    }

    /// The columns and rows of `cells` that include every cell from whose corner `reach` meets `area`.
    #[inline]
    pub fn cells_under(&self, area: ViewRect, reach: ViewRect, cells: ViewRect) -> ViewRect {
        if area.is_empty() || reach.is_empty() {
            return ViewRect::EMPTY;
        }
        let (mut corners, step) = (self.corners(area, reach), self.step.map(i64::from));
        match self.arrangement {
            Arrangement::Orthogonal { .. } => {}
            Arrangement::Staggered { moves_columns, .. } => {
                let axis = usize::from(moves_columns);
                corners[axis].start -= step[axis] / 2;
            }
            Arrangement::Isometric => {
                let [across, down] = self.diagonals(corners);
                let columns = multiples(down.start + across.start..down.end + across.end - 1, 2);
                return clamped([columns, multiples(down.start - across.end + 1..down.end - across.start, 2)], cells);
            }
        }
        let [x, y] = corners;
        clamped([multiples(x, step[0]), multiples(y, step[1])], cells)
    }

    /// Visits, from back to front, those of `cells` from whose corner `reach` meets `area`, and perhaps their neighbours.
    #[inline]
    pub fn visit<B>(
        &self,
        area: ViewRect,
        reach: ViewRect,
        cells: ViewRect,
        mut visit: impl FnMut([i32; 2]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let cells = self.cells_under(area, reach, cells);
        if cells.is_empty() {
            return ControlFlow::Continue(());
        }
        let ([left, top], [right, bottom]) = ([cells.x(), cells.y()], [cells.right(), cells.bottom()]);
        match self.arrangement {
            Arrangement::Isometric => {
                let [across, down] = self.diagonals(self.corners(area, reach));
                for sum in down.start.max((left + top).into())..down.end.min((right + bottom - 1).into()) {
                    let columns = multiples(sum + across.start..sum + across.end, 2);
                    let first = columns.start.max(left.into()).max(sum - i64::from(bottom) + 1);
                    for column in first..columns.end.min(right.into()).min(sum - i64::from(top) + 1) {
                        visit([column as i32, (sum - column) as i32])?;
                    }
                }
            }
            Arrangement::Staggered { moves_columns: true, moves_even } => {
                let upper = left + ((left & 1) ^ i32::from(moves_even));
                for row in top..bottom {
                    for first in [upper, 2 * left + 1 - upper] {
                        (first..right).step_by(2).try_for_each(|column| visit([column, row]))?;
                    }
                }
            }
            Arrangement::Orthogonal { .. } | Arrangement::Staggered { .. } => {
                let reversed =
                    if let Arrangement::Orthogonal { reversed } = self.arrangement { reversed } else { [false; 2] };
                for row in (top..bottom).map(|row| if reversed[1] { top + bottom - 1 - row } else { row }) {
                    for column in left..right {
                        visit([if reversed[0] { left + right - 1 - column } else { column }, row])?;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// The naive twin of the order of [`Self::visit`]: a cell is drawn before those with a greater key.
    #[cfg(test)]
    pub(crate) fn order(&self, [column, row]: [i32; 2]) -> [i32; 2] {
        match self.arrangement {
            Arrangement::Orthogonal { reversed } => {
                [if reversed[1] { -row } else { row }, if reversed[0] { -column } else { column }]
            }
            Arrangement::Isometric => [column + row, column],
            Arrangement::Staggered { moves_columns: true, moves_even } => {
                [2 * row + ((column & 1) ^ i32::from(moves_even)), column]
            }
            Arrangement::Staggered { .. } => [row, column],
        }
    }
}
