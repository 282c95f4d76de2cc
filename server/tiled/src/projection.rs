//! Where a map's cells and objects lie in Tiled's picture of it.

use serde_json::{Value, json};
use spritecast_protocol::WorldRect;
use spritecast_values::Error;

use crate::{context::unsupported, document::Map};

/// Left, top, right and bottom, in pixels.
pub(crate) type Edges = [f64; 4];

#[derive(Clone, Copy)]
enum Orientation {
    Orthogonal,
    Isometric,
    /// Also hexagonal. `axis` is 0 if columns are shifted, and 1 if rows are.
    Staggered {
        axis: usize,
        is_even: bool,
        side: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Projection {
    orientation: Orientation,
    cell: [u32; 2],
    /// The x of the top corner of an isometric map's first cell.
    origin: f64,
}

impl Projection {
    pub fn of(map: &Map) -> Result<Self, Error> {
        let cell = [map.tilewidth.get(), map.tileheight.get()];
        let orientation = match &*map.orientation {
            "orthogonal" => Orientation::Orthogonal,
            "isometric" => return Ok(Self::isometric(cell, map.height)),
            "staggered" | "hexagonal" => Orientation::Staggered {
                axis: usize::from(map.staggeraxis.as_deref() != Some("x")),
                is_even: map.staggerindex.as_deref() == Some("even"),
                side: if map.orientation == "hexagonal" { map.hexsidelength.into() } else { 0 },
            },
            other => {
                let cure = "use orthogonal, isometric, staggered or hexagonal";
                return Err(unsupported(format_args!("the orientation \"{other:.40}\""), cure));
            }
        };
        Ok(Self { orientation, cell, origin: 0.0 })
    }

    pub const ORTHOGONAL: Self = Self { orientation: Orientation::Orthogonal, cell: [1; 2], origin: 0.0 };

    pub fn isometric(cell: [u32; 2], rows: u32) -> Self {
        Self { orientation: Orientation::Isometric, cell, origin: (f64::from(rows) * f64::from(cell[0]) / 2.0).floor() }
    }

    pub fn is_isometric(self) -> bool {
        matches!(self.orientation, Orientation::Isometric)
    }

    /// The point of the picture for an object's coordinates.
    pub fn point(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [width, height] = self.cell.map(f64::from);
        if self.is_isometric() { [(x - y) / height * width / 2.0 + self.origin, (x + y) / 2.0] } else { [x, y] }
    }

    /// The box round some columns and rows.
    pub fn edges(self, cells: WorldRect) -> Edges {
        let (start, counts) = ([cells.x(), cells.y()].map(f64::from), cells.size().map(f64::from));
        let cell = self.cell.map(f64::from);
        let (corner, size) = match self.orientation {
            Orientation::Orthogonal => {
                ([0, 1].map(|axis| start[axis] * cell[axis]), [0, 1].map(|axis| counts[axis] * cell[axis]))
            }
            Orientation::Isometric => {
                let left = ((start[0] - start[1] - counts[1]) * cell[0] / 2.0).trunc() + self.origin;
                let top = ((start[0] + start[1]) * cell[1] / 2.0).trunc();
                ([left, top], cell.map(|side| ((counts[0] + counts[1]) * side / 2.0).floor()))
            }
            Orientation::Staggered { axis, side, .. } => {
                let mut step = self.cell.map(|side| f64::from(side & !1));
                let slope = ((step[axis] - f64::from(side)) / 2.0).trunc();
                step[axis] = slope + f64::from(side);
                let mut size = [0, 1].map(|axis| counts[axis] * step[axis]);
                size[axis] += slope;
                size[1 - axis] += if counts[axis] > 1.0 { step[1 - axis] / 2.0 } else { 0.0 };
                ([0, 1].map(|axis| start[axis] * step[axis]), size)
            }
        };
        [corner[0], corner[1], corner[0] + size[0], corner[1] + size[1]]
    }

    /// The fields of a tile map that has these columns and rows of `map`, as far as they say where its cells lie.
    pub fn tiles(self, map: &Map, cells: WorldRect) -> Value {
        let mut tiles = json!({
            "columns": cells.width(), "rows": cells.height(), "cell_size": self.cell, "orientation": map.orientation,
        });
        match (self.orientation, &map.renderorder) {
            (Orientation::Orthogonal, Some(order)) => tiles["render_order"] = order.replace('-', "_").into(),
            (Orientation::Staggered { axis, is_even, side }, _) => {
                let is_even = is_even != ([cells.x(), cells.y()][axis] & 1 == 1);
                tiles["stagger_axis"] = ["x", "y"][axis].into();
                tiles["stagger_index"] = if is_even { "even" } else { "odd" }.into();
                tiles["hex_side"] = (map.orientation == "hexagonal").then_some(side).into();
            }
            _ => {}
        }
        tiles
    }
}
