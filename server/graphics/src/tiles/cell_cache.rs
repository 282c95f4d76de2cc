//! Remembers what blocks in a few cells of a map, for an object that looks at nearly the same ones in every tick.
//!
//! The cells of a large map are far apart in memory, and finding one follows four pointers.

use std::ops::ControlFlow;

use spritecast_protocol::ViewRect;

use super::map::TileMap;
use crate::limits::MAP_TILES;

/// The columns and the rows that are remembered.
const SIDE: i32 = 8;
/// Stands for a cell in which nothing blocks.
const NOT_SOLID: u16 = u16::MAX;
const _: () = assert!(MAP_TILES <= NOT_SOLID as usize);

/// A square of cells of one map. It changes no result, and may be used with any map.
#[derive(Clone)]
#[repr(C)]
pub struct CellCache {
    /// A hash of the map's cells and of its tileset.
    map: u128,
    /// The column and the row of the first cell.
    origin: [i32; 2],
    /// Row by row, a bit for each cell in which something blocks.
    blocking: u64,
    /// In the same order, indexes of the tileset's solids.
    solids: [u16; (SIDE * SIDE) as usize],
}

impl Default for CellCache {
    fn default() -> Self {
        Self { map: 0, origin: [0; 2], blocking: 0, solids: [NOT_SOLID; _] }
    }
}

impl CellCache {
    /// Reads a value from each of its cache lines, for a caller that wants them fetched ahead of their use.
    #[inline]
    pub fn prefetch(&self) -> [u64; 3] {
        [self.map as u64, self.solids[16].into(), self.solids[48].into()]
    }

    /// Makes the cache hold these columns and rows of a map. Returns false if they are too many.
    #[inline]
    pub(super) fn cover(&mut self, map: &TileMap, cells: ViewRect) -> bool {
        let (id, [x, y]) = (map.tileset.id ^ map.cells.id(), self.origin);
        let is_held = ViewRect::new(x, y, SIDE as u32, SIDE as u32).intersection(cells) == cells && self.map == id;
        if !is_held && cells.width().max(cells.height()) <= SIDE as u32 {
            self.fill(map, cells);
            self.map = id;
            return true;
        }
        is_held
    }

    /// Most of the spare cells go to the side to which the object has moved.
    fn fill(&mut self, map: &TileMap, cells: ViewRect) {
        for (origin, [start, end]) in
            self.origin.iter_mut().zip([[cells.x(), cells.right()], [cells.y(), cells.bottom()]])
        {
            let spare = SIDE - (end - start);
            let before = match start - *origin {
                ..0 => spare - spare / 3,
                before if before > spare => spare / 3,
                _ => spare / 2,
            };
            *origin = start - before;
        }
        let [x, y] = self.origin;
        // Reading all cells in a loop of its own lets the processor fetch their chunks at the same time.
        let values: [_; (SIDE * SIDE) as usize] = std::array::from_fn(|index| {
            map.cells.get([x + index as i32 % SIDE, y + index as i32 / SIDE].map(i32::cast_unsigned))
        });
        self.solids = values.map(|cell| map.tileset.solid_index(cell).map_or(NOT_SOLID, |index| index as u16));
        self.blocking = self.solids.iter().rfold(0, |bits, &index| bits << 1 | u64::from(index != NOT_SOLID));
    }

    /// The index of what blocks in a cell that is held.
    #[inline]
    pub(super) fn solid_index(&self, [column, row]: [i32; 2]) -> Option<usize> {
        let index = self.solids[((row - self.origin[1]) * SIDE + column - self.origin[0]) as usize];
        (index != NOT_SOLID).then_some(index.into())
    }

    /// Visits, row by row, those of some cells that are held in which something blocks, each with the index of that.
    #[inline(always)]
    pub(super) fn visit(
        &self,
        cells: ViewRect,
        mut visit: impl FnMut([i32; 2], usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let [x, y] = self.origin;
        let in_row = ((1 << cells.width()) - 1) << (cells.x() - x);
        let in_column = (u64::from_le_bytes([1; 8]) >> (64 - SIDE as u32 * cells.height())) << (SIDE * (cells.y() - y));
        let mut blocking = self.blocking & (in_row * in_column);
        while blocking != 0 {
            let index = blocking.trailing_zeros() as i32;
            blocking &= blocking - 1;
            visit([x + index % SIDE, y + index / SIDE], self.solids[index as usize].into())?;
        }
        ControlFlow::Continue(())
    }
}
