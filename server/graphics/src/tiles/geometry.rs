//! The size and the shape of a map's cells, and which of them lie next to each other.

use std::ops::ControlFlow;

use spritecast_protocol::{
    ViewRect,
    display::{Arrangement, Lattice},
};
use spritecast_values::Whole;

use super::spec::{Orientation, RenderOrder, StaggerAxis, StaggerIndex, TilesSpec};

#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub lattice: Lattice,
    /// The size of a cell's box.
    pub cell: [u32; 2],
    /// All columns and rows.
    pub cells: ViewRect,
    /// The size of the box round all cells.
    pub size: [u64; 2],
    /// The length of a hexagon's straight sides, and 0 for any other cell.
    side: u32,
}

impl Geometry {
    /// `first_frame` is the size of frame 0. The first cells lie at 0,0.
    pub fn new(spec: &TilesSpec, [columns, rows]: [u32; 2], first_frame: [u32; 2]) -> Self {
        let mut cell = spec.cell_size.map_or(first_frame, |size| size.map(Whole::get));
        let (mut step, mut origin, mut side) = (cell, [0; 2], 0);
        let spanned = |count: u32, step: u32, cell: u32| u64::from(count - 1) * u64::from(step) + u64::from(cell);
        let (arrangement, size) = match spec.orientation {
            Orientation::Orthogonal => {
                use RenderOrder::{LeftDown, LeftUp, RightUp};
                let order = spec.render_order;
                let reversed = [matches!(order, LeftDown | LeftUp), matches!(order, RightUp | LeftUp)];
                (
                    Arrangement::Orthogonal { reversed },
                    [spanned(columns, step[0], cell[0]), spanned(rows, step[1], cell[1])],
                )
            }
            Orientation::Isometric => {
                origin[0] = spanned(rows, cell[0], 0).div_ceil(2).min(1 << 30) as i32;
                (Arrangement::Isometric, cell.map(|side| spanned(columns + rows, side, side).div_ceil(2)))
            }
            Orientation::Staggered | Orientation::Hexagonal => {
                let (moves_columns, moves_even) =
                    (spec.stagger_axis == StaggerAxis::X, spec.stagger_index == StaggerIndex::Even);
                let (axis, counts) = (usize::from(!moves_columns), [columns, rows]);
                // As in Tiled, a cell has even sides, so that half a step is whole.
                cell = cell.map(|side| (side & !1).max(2));
                if spec.orientation == Orientation::Hexagonal {
                    side = spec.hex_side.map_or(cell[axis] / 2, |side| side.get() as u32).min(cell[axis]);
                }
                step = cell;
                step[axis] = (cell[axis] - side) / 2 + side;
                let mut size = [0, 1].map(|axis| spanned(counts[axis], step[axis], cell[axis]));
                size[1 - axis] += u64::from(if moves_even || counts[axis] > 1 { step[1 - axis] / 2 } else { 0 });
                (Arrangement::Staggered { moves_columns, moves_even }, size)
            }
        };
        Self {
            lattice: Lattice { arrangement, step, origin },
            cell,
            cells: ViewRect::new(0, 0, columns, rows),
            size,
            side,
        }
    }

    /// The box of a cell whose corner is 0,0.
    pub fn cell_box(&self) -> ViewRect {
        ViewRect::new(0, 0, self.cell[0], self.cell[1])
    }

    pub fn centre(&self, cell: [i32; 2]) -> [f64; 2] {
        let corner = self.lattice.corner(cell);
        [0, 1].map(|axis| f64::from(corner[axis]) + f64::from(self.cell[axis]) / 2.0)
    }

    /// The cell whose rectangle, diamond or hexagon holds a point.
    pub fn cell_at(&self, point: [f64; 2]) -> Option<[i32; 2]> {
        let pixel = ViewRect::new(point[0].floor() as i32, point[1].floor() as i32, 1, 1);
        let holds = |cell: [i32; 2]| {
            let centre = self.centre(cell);
            let distance = [0, 1].map(|axis| 2.0 * (point[axis] - centre[axis]).abs() / f64::from(self.cell[axis]));
            let axis = match self.lattice.arrangement {
                Arrangement::Orthogonal { .. } => return true,
                Arrangement::Isometric => 1,
                Arrangement::Staggered { moves_columns, .. } => usize::from(!moves_columns),
            };
            let slope = 1.0 - f64::from(self.side) / f64::from(self.cell[axis]);
            distance[1 - axis] <= 1.0 && distance[axis] + slope * distance[1 - axis] <= 1.0
        };
        let found = self.lattice.visit(pixel, self.cell_box(), self.cells, |cell| {
            if holds(cell) { ControlFlow::Break(cell) } else { ControlFlow::Continue(()) }
        });
        found.break_value()
    }

    /// The cells that share an edge with this one.
    pub fn neighbours(&self, [column, row]: [i32; 2]) -> impl Iterator<Item = [i32; 2]> + use<> {
        let (steps, count) = match self.lattice.arrangement {
            Arrangement::Orthogonal { .. } | Arrangement::Isometric => {
                ([[1, 0], [0, 1], [-1, 0], [0, -1], [0; 2], [0; 2]], 4)
            }
            Arrangement::Staggered { moves_columns, moves_even } => {
                let near = ((if moves_columns { column } else { row } & 1) ^ i32::from(moves_even)) - 1;
                let steps = [[near, -1], [near + 1, -1], [near, 1], [near + 1, 1], [-1, 0], [1, 0]];
                (steps.map(|[x, y]| if moves_columns { [y, x] } else { [x, y] }), if self.side > 0 { 6 } else { 4 })
            }
        };
        let (cells, places) = (self.cells, steps.map(|[x, y]| [column + x, row + y]));
        places.into_iter().take(count).filter(move |&[column, row]| cells.contains(column, row))
    }
}
