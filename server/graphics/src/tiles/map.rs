//! A tile map at one moment, with its images at hand: the figure for a view of it, and what blocks in a part of it.

use std::{
    ops::ControlFlow,
    sync::{Arc, OnceLock},
};

use spritecast_protocol::{
    Pixmap, ViewRect,
    display::{Arrangement, Grid, GridLayout, Lattice, MAX_GRID_CHUNKS, Palette},
};
use spritecast_values::Error;

use super::{
    cell_cache::CellCache,
    cells::Cells,
    look::Tiles,
    tileset::{Tileset, TilesetCache},
};
use crate::{formats::pixels::Reserve, mask::Mask, sprite::Sprite, transform::canvas};

/// How many pixels of the picture beyond a view its filters may read.
const FILTER_REACH: f64 = 4.0;

/// A map that is ready to be drawn. Its coordinates start at the top-left of all that its tiles can cover.
#[derive(Clone, Debug)]
pub struct TileMap {
    pub(super) tileset: Arc<Tileset>,
    pub(super) cells: Cells,
    /// The clock of the animations.
    seconds: f64,
    palette: OnceLock<Arc<Palette>>,
}

impl TileMap {
    pub(crate) fn new(
        cache: &mut TilesetCache,
        (tiles, sprites): (&Tiles, &[&Sprite]),
        seconds: f64,
        by_pixel: bool,
        reserve: Reserve<'_>,
    ) -> Result<Self, Error> {
        let tileset = cache.get(tiles, sprites, by_pixel, reserve)?;
        Ok(Self { tileset, cells: tiles.cells().clone(), seconds, palette: OnceLock::new() })
    }

    /// Hashes of all that the map shows and blocks.
    pub(crate) fn ids(&self) -> [u128; 3] {
        [self.tileset.id, self.cells.id(), self.tileset.phase(self.seconds).into()]
    }

    /// The width and the height in pixels.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        self.tileset.size
    }

    /// Where the box round the cells starts along an axis, and its length. Tiles may reach beyond it.
    pub(crate) fn cells_span(&self, axis: usize) -> [f64; 2] {
        [self.tileset.overhang[axis].into(), self.tileset.geometry.size[axis] as f64]
    }

    /// The bytes that the map holds beside its cells and its sprites.
    pub(crate) fn memory(&self) -> usize {
        self.tileset.bytes
    }

    /// The figure that shows `area` at `scale`, or at half of that.
    pub fn grid(&self, area: ViewRect, scale: f64) -> Grid {
        let Lattice { arrangement, step, .. } = self.tileset.geometry.lattice;
        let spacing = f64::from(step[0].max(step[1])) * if arrangement == Arrangement::Isometric { 0.5 } else { 1.0 };
        // A view needs no more than about a cell for each of its pixels.
        let is_too_fine = |level: &u32| spacing * scale * f64::from(1 << level) < 1.0;
        let first = (0..self.cells.last_level()).take_while(is_too_fine).count() as u32;
        let area = area.inflated((2.0 * FILTER_REACH / scale.min(1.0)).min(1e6) as i32);
        let grid = (first..=self.cells.last_level()).find_map(|level| self.grid_at(level, area));
        grid.expect("the last level has one chunk")
    }

    /// `None` if `area` has too many cells of this level.
    fn grid_at(&self, level: u32, area: ViewRect) -> Option<Grid> {
        let Tileset { geometry, size, is_flush, .. } = &*self.tileset;
        let lattice = Lattice { origin: geometry.lattice.origin.map(|shift| shift >> level), ..geometry.lattice };
        let reduced = |rect: ViewRect| {
            let [right, bottom] = [rect.right(), rect.bottom()].map(|edge| (edge.saturating_sub(1) >> level) + 1);
            ViewRect::from_edges(rect.x() >> level, rect.y() >> level, right, bottom)
        };
        let palette = self.palette.get_or_init(|| Arc::new(self.tileset.palette(self.seconds)));
        let window = Grid::chunks_of(lattice.cells_under(reduced(area), palette.reach(), reduced(geometry.cells)));
        if window.area() > MAX_GRID_CHUNKS {
            return None;
        }
        let row = |y: i32| (window.x()..window.right()).map(move |x| self.cells.chunk(level, [x as u32, y as u32]));
        let chunks = (window.y()..window.bottom()).flat_map(row).collect();
        Grid::new(GridLayout { size: *size, level, lattice, is_flush: *is_flush }, window, chunks, palette.clone())
    }

    /// The pixels of a small area.
    pub(crate) fn draw(&self, area: ViewRect) -> Pixmap {
        let mut picture = canvas(area.size());
        let Some(grid) = self.grid_at(0, area) else { return picture };
        let _ = grid.visit(area, |entry, corner| {
            if let Some((entry, rect)) = entry.map(|entry| (entry, entry.rect(corner))) {
                let part = rect.intersection(area);
                for y in (part.y()..part.bottom()).filter(|_| !part.is_empty()) {
                    let source = &entry.image.pixmap().row((y - rect.y()) as u32)[(part.x() - rect.x()) as usize..];
                    let target = &mut picture.row_mut((y - area.y()) as u32)[(part.x() - area.x()) as usize..];
                    target.iter_mut().zip(source).for_each(|(below, pixel)| *below = pixel.over(*below));
                }
            }
            ControlFlow::<()>::Continue(())
        });
        picture
    }

    /// How many cells [`Self::visit_solids`] looks at, at most.
    #[inline]
    pub(super) fn candidates(&self, area: ViewRect) -> u64 {
        let Tileset { geometry, solid_reach, .. } = &*self.tileset;
        geometry.lattice.cells_under(area, *solid_reach, geometry.cells).area()
    }

    /// Visits what blocks in the cells that meet `area`.
    #[inline]
    pub(super) fn visit_solids<'a>(
        &'a self,
        area: ViewRect,
        cache: Option<&mut CellCache>,
        mut visit: impl FnMut(ViewRect, Option<&'a Mask>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Tileset { geometry, solid_reach, solids, .. } = &*self.tileset;
        let mut visit_solid = |[x, y]: [i32; 2], index: usize| {
            let rect = solids[index].rect.offset(x, y);
            if rect.overlaps(area) { visit(rect, solids[index].mask()) } else { ControlFlow::Continue(()) }
        };
        let (lattice, cells) = (&geometry.lattice, geometry.lattice.cells_under(area, *solid_reach, geometry.cells));
        let cache = cache.and_then(|cache| (!cells.is_empty() && cache.cover(self, cells)).then_some(&*cache));
        if let (Some(cache), Arrangement::Orthogonal { reversed: [false, false] }) = (cache, lattice.arrangement) {
            let corner = |cell: [i32; 2], axis: usize| lattice.origin[axis] + cell[axis] * lattice.step[axis] as i32;
            return cache.visit(cells, |cell, index| visit_solid([corner(cell, 0), corner(cell, 1)], index));
        }
        lattice.visit(area, *solid_reach, geometry.cells, |cell| {
            let index = match cache {
                Some(cache) => cache.solid_index(cell),
                None => self.tileset.solid_index(self.cells.get(cell.map(i32::cast_unsigned))),
            };
            index.map_or(ControlFlow::Continue(()), |index| visit_solid(lattice.corner(cell), index))
        })
    }
}
