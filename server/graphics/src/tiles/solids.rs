//! Answers what collision, rays and paths ask of a tile map, which is too large to have one mask.

use std::ops::ControlFlow;

use spritecast_protocol::{
    ViewRect,
    display::{Arrangement, CHUNK_CELLS, CHUNK_SIDE, Grid},
};
use xxhash_rust::xxh3::xxh3_128;

use super::{cell::Cell, cell_cache::CellCache, map::TileMap};
use crate::{mask::Mask, transform::affine::Affine};

/// Looking at this many cells, or at this many pixels of a turned map, counts as one pair of objects.
const CELLS_PER_WORK: u64 = 16;
const TURNED_PIXELS_PER_WORK: u64 = 8;

/// A map, and where its pose puts it.
#[derive(Debug)]
pub(crate) struct PosedMap {
    pub map: TileMap,
    /// From the map's pixels to those of its object's rectangle, and back. `None` if they are the same.
    transforms: Option<[Affine; 2]>,
    id: u128,
}

impl PosedMap {
    pub fn new(map: TileMap, to_rect: Affine) -> Self {
        let to_map = || to_rect.inverse().unwrap_or(Affine::scale([0.0; 2]).translated([-1.0; 2]));
        let numbers = [to_rect.x_axis, to_rect.y_axis, to_rect.translation];
        let id = map.tileset.solids_id ^ map.cells.id() ^ xxh3_128(bytemuck::bytes_of(&numbers));
        Self { map, id, transforms: (to_rect != Affine::IDENTITY).then(|| [to_rect, to_map()]) }
    }

    /// The same map after a further transform.
    pub fn then(&self, next: Affine) -> Self {
        Self::new(self.map.clone(), self.transforms.map_or(next, |[to_rect, _]| to_rect.then(next)))
    }
}

/// The solid cells of a tile map. All coordinates are pixels of its object's rectangle.
#[derive(Clone, Copy)]
pub struct TileSolids<'a>(pub(crate) &'a PosedMap);

/// The pixels whose centres lie in `rect` after a transform that keeps its sides upright.
fn covered(rect: ViewRect, transform: Affine) -> ViewRect {
    let [[left, top], [right, bottom]] =
        transform.bounds_of(rect).map(|corner| corner.map(|edge| (edge - 0.5).ceil() as i32));
    ViewRect::from_edges(left, top, right, bottom)
}

/// Visits each run of the pixels of `area` that `is_solid` selects.
fn visit_runs(
    area: ViewRect,
    is_solid: impl Fn(i32, i32) -> bool,
    visit: &mut dyn FnMut(ViewRect) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for y in area.y()..area.bottom() {
        let mut x = area.x();
        while let Some(start) = (x..area.right()).find(|&x| is_solid(x, y)) {
            x = (start + 1..area.right()).find(|&x| !is_solid(x, y)).unwrap_or(area.right());
            visit(ViewRect::from_edges(start, y, x, y + 1))?;
        }
    }
    ControlFlow::Continue(())
}

fn has_pixel(rect: ViewRect, mask: &Mask, x: i32, y: i32) -> bool {
    mask.bits((x - rect.x()) as usize, (y - rect.y()) as usize) & 1 != 0
}

impl<'a> TileSolids<'a> {
    /// A hash of the cells, of what blocks in them, and of the pose.
    #[inline]
    pub fn id(self) -> u128 {
        self.0.id
    }

    /// Visits the solid pieces that overlap `area`, and may reach beyond it. A piece without a mask fills its rectangle.
    #[inline]
    pub fn visit(
        self,
        area: ViewRect,
        cache: Option<&mut CellCache>,
        mut visit: impl FnMut(ViewRect, Option<&'a Mask>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self.0.transforms {
            None => self.0.map.visit_solids(area, cache, visit),
            Some(transforms) => self.visit_transformed(transforms, area, cache, &mut |rect| visit(rect, None)),
        }
    }

    fn visit_transformed(
        self,
        [to_rect, to_map]: [Affine; 2],
        area: ViewRect,
        cache: Option<&mut CellCache>,
        visit: &mut dyn FnMut(ViewRect) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let map = &self.0.map;
        if self.is_turned() {
            let is_solid = |x: i32, y: i32| {
                let [x, y] = to_map.map([x, y].map(|at| f64::from(at) + 0.5)).map(|at| at.floor() as i32);
                let found = map.visit_solids(ViewRect::new(x, y, 1, 1), None, |rect, mask| {
                    let is_hit = mask.is_none_or(|mask| has_pixel(rect, mask, x, y));
                    if is_hit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                found.is_break()
            };
            return visit_runs(area, is_solid, visit);
        }
        let source = to_map.touched(area);
        let mut visit = |piece: ViewRect| {
            let rect = covered(piece, to_rect);
            if rect.overlaps(area) { visit(rect) } else { ControlFlow::Continue(()) }
        };
        map.visit_solids(source, cache, |rect, mask| match mask {
            None => visit(rect),
            Some(mask) => visit_runs(rect.intersection(source), |x, y| has_pixel(rect, mask, x, y), &mut visit),
        })
    }

    /// Whether the map's sides are not parallel to those of its rectangle.
    fn is_turned(self) -> bool {
        self.0
            .transforms
            .is_some_and(|[Affine { x_axis: [a, b], y_axis: [c, d], .. }, _]| [b, c] != [0.0; 2] && [a, d] != [0.0; 2])
    }

    /// The work of visiting `area`, in pairs of small objects. It depends on no cache.
    #[inline]
    pub fn work(self, area: ViewRect) -> usize {
        let map = &self.0.map;
        let work = match self.0.transforms {
            None => map.candidates(area) / CELLS_PER_WORK,
            Some(_) if self.is_turned() => {
                let [x, y] = map.size().map(|side| (side / 2) as i32);
                area.area().saturating_mul(map.candidates(ViewRect::new(x, y, 1, 1)).max(1)) / TURNED_PIXELS_PER_WORK
            }
            Some([_, to_map]) => {
                let source = to_map.touched(area);
                map.candidates(source) / CELLS_PER_WORK + source.area() / (CELLS_PER_WORK * CELLS_PER_WORK)
            }
        };
        work.min(u32::MAX.into()) as usize
    }

    /// About the most pixels that a visit to an area of this size can look at, wherever it is.
    pub fn most_pixels(self, [width, height]: [u32; 2]) -> u64 {
        const CELL_PIXELS: u64 = 256;
        let (area, tileset) = (ViewRect::new(0, 0, width, height), &self.0.map.tileset);
        let source = self.0.transforms.map_or(area, |[_, to_map]| to_map.linear().touched(area));
        let cells =
            tileset.geometry.lattice.cells_under(source, tileset.solid_reach, ViewRect::EMPTY.inflated(1 << 29));
        let each = tileset.solid_reach.area().min(source.area()).max(CELL_PIXELS);
        if self.is_turned() { u64::MAX } else { cells.area().saturating_mul(each) }
    }

    /// The 64 pixels of row `y` that start at column `x`. The lowest bit is the leftmost pixel.
    pub fn bits(self, x: i32, y: i32) -> u64 {
        let (row, mut bits) = (ViewRect::new(x, y, 64, 1), 0);
        let _ = self.visit(row, None, |rect, mask| {
            let part = rect.intersection(row);
            let own = mask.map_or(u64::MAX, |mask| mask.bits((part.x() - rect.x()) as usize, (y - rect.y()) as usize));
            bits |= (own & u64::MAX >> (64 - part.width())) << (part.x() - x);
            ControlFlow::Continue(())
        });
        bits
    }

    /// The numbers of columns and of rows.
    pub fn grid(self) -> [u32; 2] {
        self.0.map.cells.size()
    }

    /// Sets each of `free` to 1 if its cell is in the map and has no `solid` frame. They are rows of so many `columns`, from
    /// the cell `first`.
    pub fn find_free_cells(self, first: [i32; 2], columns: usize, free: &mut [u8]) {
        let (map, [width, height], side) = (&self.0.map, self.grid(), CHUNK_SIDE as i32);
        let wanted = ViewRect::new(first[0], first[1], columns as u32, (free.len() / columns) as u32);
        let (wanted, mut is_free) = (wanted.intersection(ViewRect::new(0, 0, width, height)), [0; CHUNK_CELLS]);
        let chunks = Grid::chunks_of(wanted);
        for [x, y] in (chunks.y()..chunks.bottom()).flat_map(|y| (chunks.x()..chunks.right()).map(move |x| [x, y])) {
            let chunk = map.cells.chunk(0, [x as u32, y as u32]);
            for (is_free, &value) in is_free.iter_mut().zip(chunk.values()) {
                *is_free = map.tileset.solid_index(Cell(value)).is_none().into();
            }
            let part = wanted.intersection(ViewRect::new(x * side, y * side, CHUNK_SIDE, CHUNK_SIDE));
            for row in part.y()..part.bottom() {
                let indexes =
                    &chunk.indexes()[(row % side * side + part.x() % side) as usize..][..part.width() as usize];
                let places = &mut free[(row - first[1]) as usize * columns + (part.x() - first[0]) as usize..];
                places.iter_mut().zip(indexes).for_each(|(place, &index)| *place = is_free[usize::from(index)]);
            }
        }
    }

    /// The column and the row of the cell that holds a point.
    pub fn cell_at(self, point: [f64; 2]) -> Option<[u32; 2]> {
        let point = self.0.transforms.map_or(point, |[_, to_map]| to_map.map(point));
        self.0.map.tileset.geometry.cell_at(point).map(|cell| cell.map(i32::cast_unsigned))
    }

    /// The middle of the cell in a column and a row.
    pub fn cell_centre(self, cell: [u32; 2]) -> [f64; 2] {
        let centre = self.0.map.tileset.geometry.centre(cell.map(u32::cast_signed));
        self.0.transforms.map_or(centre, |[to_rect, _]| to_rect.map(centre))
    }

    /// The width and the height of a cell, as they are scaled.
    pub fn cell_size(self) -> [f64; 2] {
        let scales = self.0.transforms.map_or([1.0; 2], |[to_rect, _]| to_rect.scales());
        [0, 1].map(|axis| scales[axis] * f64::from(self.0.map.tileset.geometry.cell[axis]))
    }

    /// The cells that share an edge with this one.
    pub fn neighbours(self, cell: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
        self.0.map.tileset.geometry.neighbours(cell.map(u32::cast_signed)).map(|cell| cell.map(i32::cast_unsigned))
    }

    /// Whether the cells one column and one row away share a corner with a cell, as on an orthogonal or isometric map.
    pub fn is_square_grid(self) -> bool {
        !matches!(self.0.map.tileset.geometry.lattice.arrangement, Arrangement::Staggered { .. })
    }
}
