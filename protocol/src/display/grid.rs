//! The part of a tile map that a view needs: some chunks of its cells, and the images that the cells stand for.
//!
//! A grid is drawn as one large image that is put together from its cells, so no scale or angle shows a seam.

use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock};

use xxhash_rust::xxh3::xxh3_128;

use super::digest;
use super::lattice::Lattice;
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::limits::{MAX_GRID_CHUNKS, MAX_GRID_SIDE, MAX_PALETTE};

/// The cells along one side of a chunk.
pub const CHUNK_SIDE: u32 = 16;
/// The cells of a chunk.
pub const CHUNK_CELLS: usize = (CHUNK_SIDE * CHUNK_SIDE) as usize;

/// A square of cells. Each has a value, which is 0 for an empty one.
#[derive(Debug)]
pub struct Chunk {
    id: u128,
    /// The distinct values, rising.
    values: Box<[u32]>,
    /// For each cell, row by row, an index into `values`.
    indexes: [u8; CHUNK_CELLS],
}

impl Chunk {
    /// The chunk whose cells have these values, row by row.
    pub fn new(cells: &[u32; CHUNK_CELLS]) -> Arc<Self> {
        static EMPTY: LazyLock<Arc<Chunk>> = LazyLock::new(|| Chunk::unshared(&[0; CHUNK_CELLS]));
        if *cells == [0; CHUNK_CELLS] { EMPTY.clone() } else { Self::unshared(cells) }
    }

    fn unshared(cells: &[u32; CHUNK_CELLS]) -> Arc<Self> {
        let mut values = Vec::with_capacity(CHUNK_CELLS);
        for run in cells.chunk_by(|a, b| a == b) {
            if let Err(index) = values.binary_search(&run[0]) {
                values.insert(index, run[0]);
            }
        }
        let indexes = cells.map(|cell| values.partition_point(|&value| value < cell) as u8);
        Arc::new(Self { id: xxh3_128(bytemuck::cast_slice(cells)), values: values[..].into(), indexes })
    }

    /// The chunk whose cells are all empty.
    pub fn empty() -> Arc<Self> {
        Self::new(&[0; CHUNK_CELLS])
    }

    /// The hash of the cells.
    #[inline]
    pub fn id(&self) -> u128 {
        self.id
    }

    /// The value of a cell. Its column and row count modulo the chunk's side.
    #[inline]
    pub fn get(&self, [column, row]: [u32; 2]) -> u32 {
        self.values[usize::from(self.indexes[(row % CHUNK_SIDE * CHUNK_SIDE + column % CHUNK_SIDE) as usize])]
    }

    /// The values of all cells, row by row.
    pub fn cells(&self) -> [u32; CHUNK_CELLS] {
        self.indexes.map(|index| self.values[usize::from(index)])
    }

    /// The distinct values, rising.
    pub fn values(&self) -> &[u32] {
        &self.values
    }

    /// For each cell, the index of its value in [`Self::values`].
    pub fn indexes(&self) -> &[u8; CHUNK_CELLS] {
        &self.indexes
    }

    /// The bytes that the chunk takes. All empty ones are the same, and take none.
    pub fn memory(&self) -> usize {
        if *self.values == [0] { 0 } else { 48 + size_of::<Self>() + size_of_val(&*self.values) }
    }
}

/// What the cells with one value show. `I` stands for the image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PaletteEntry<I = Arc<Image>> {
    /// The cells' value.
    pub value: u32,
    /// What they show.
    pub image: I,
    /// From a cell's corner to the image's top-left.
    pub offset: [i32; 2],
}

/// The images of a grid's cells. A cell whose value has no entry shows nothing.
#[derive(Debug)]
pub struct Palette {
    id: u128,
    entries: Vec<PaletteEntry>,
    reach: ViewRect,
}

impl PaletteEntry {
    /// The pixels that the image covers in a cell with this corner.
    #[inline]
    pub fn rect(&self, [x, y]: [i32; 2]) -> ViewRect {
        let [width, height] = self.image.size();
        ViewRect::new(x + self.offset[0], y + self.offset[1], width, height)
    }
}

impl Palette {
    /// Returns `None` unless the values rise from above 0, and the entries are within the limits.
    pub fn new(entries: Vec<PaletteEntry>) -> Option<Self> {
        let fits = |entry: &PaletteEntry| {
            entry.value > 0 && entry.offset.iter().all(|shift| shift.unsigned_abs() <= MAX_GRID_SIDE)
        };
        let is_sorted = entries.is_sorted_by(|a, b| a.value < b.value);
        (entries.len() <= MAX_PALETTE && is_sorted && entries.iter().all(fits)).then(|| Self {
            id: digest::id(|words| words.palette(&entries)),
            reach: entries.iter().fold(ViewRect::EMPTY, |reach, entry| reach.union(entry.rect([0; 2]))),
            entries,
        })
    }

    pub(crate) fn id(&self) -> u128 {
        self.id
    }

    pub(crate) fn entries(&self) -> &[PaletteEntry] {
        &self.entries
    }

    /// All pixels that a cell with its corner at 0,0 may cover.
    pub fn reach(&self) -> ViewRect {
        self.reach
    }

    #[inline]
    pub(crate) fn get(&self, value: u32) -> Option<&PaletteEntry> {
        self.entries.binary_search_by_key(&value, |entry| entry.value).ok().map(|index| &self.entries[index])
    }
}

/// The size of a grid and the arrangement of its cells, which stay the same while a view moves over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridLayout {
    /// The size of level 0, in pixels.
    pub size: [u32; 2],
    /// The level that the cells make. Above 0 they are a sample of the map's: one in two to this power along each axis.
    pub level: u32,
    /// Where the cells lie in that level.
    pub lattice: Lattice,
    /// Whether each image just fills a box that no other cell has a part of. Such images can be shrunk one by one.
    pub is_flush: bool,
}

impl GridLayout {
    /// The layout as the stream holds it.
    pub(crate) fn to_numbers(self) -> [i32; 9] {
        let Self { size: [width, height], level, lattice: Lattice { arrangement, step, origin: [x, y] }, is_flush } =
            self;
        let [x, y] = [x, y].map(i32::cast_unsigned);
        [width, height, level, arrangement.code(), step[0], step[1], x, y, is_flush.into()].map(u32::cast_signed)
    }
}

/// Some cells of a tile map. The map is transparent elsewhere.
#[derive(Debug)]
pub struct Grid {
    id: u128,
    layout: GridLayout,
    window: ViewRect,
    chunks: Vec<Arc<Chunk>>,
    palette: Arc<Palette>,
}

impl Grid {
    /// `window` counts chunks, and `chunks` fill it row by row. Returns `None` if a number is beyond its limit.
    pub fn new(layout: GridLayout, window: ViewRect, chunks: Vec<Arc<Chunk>>, palette: Arc<Palette>) -> Option<Self> {
        let GridLayout { size, level, lattice: Lattice { step, origin, .. }, .. } = layout;
        let is_valid = size.iter().chain(&step).all(|side| (1..=MAX_GRID_SIDE).contains(side))
            && origin.iter().all(|shift| shift.unsigned_abs() <= MAX_GRID_SIDE)
            && level <= MAX_GRID_SIDE.ilog2()
            && Self::is_valid_window(window)
            && window.area() == chunks.len() as u64;
        let id = || digest::id(|words| words.grid(layout, window, &chunks, &palette));
        is_valid.then(id).map(|id| Self { id, layout, window, chunks, palette })
    }

    pub(crate) fn is_valid_window(window: ViewRect) -> bool {
        window.x().min(window.y()) >= 0
            && window.right().max(window.bottom()) <= (MAX_GRID_SIDE / CHUNK_SIDE) as i32
            && window.area() <= MAX_GRID_CHUNKS
    }

    /// The chunks that hold these cells, none of which is left of or above 0,0.
    pub fn chunks_of(cells: ViewRect) -> ViewRect {
        let side = CHUNK_SIDE as i32;
        let [right, bottom] = [cells.right(), cells.bottom()].map(|edge| (edge + side - 1) / side);
        if cells.is_empty() {
            ViewRect::EMPTY
        } else {
            ViewRect::from_edges(cells.x() / side, cells.y() / side, right, bottom)
        }
    }

    /// The hash of the content.
    #[inline]
    pub fn id(&self) -> u128 {
        self.id
    }

    pub(crate) fn layout(&self) -> GridLayout {
        self.layout
    }

    pub(crate) fn window(&self) -> ViewRect {
        self.window
    }

    pub(crate) fn chunks(&self) -> &[Arc<Chunk>] {
        &self.chunks
    }

    pub(crate) fn palette(&self) -> &Palette {
        &self.palette
    }

    pub(crate) fn memory(&self) -> usize {
        let chunks = self.chunks.iter().map(|chunk| size_of::<Arc<Chunk>>() + chunk.memory());
        size_of::<Self>() + size_of_val(self.palette.entries()) + chunks.sum::<usize>()
    }

    /// The columns and rows of the cells that are present.
    pub(crate) fn cells(&self) -> ViewRect {
        let Self { window, .. } = self;
        let [left, top, right, bottom] =
            [window.x(), window.y(), window.right(), window.bottom()].map(|edge| edge * CHUNK_SIDE as i32);
        ViewRect::from_edges(left, top, right, bottom)
    }

    /// The chunk at a place of the window.
    #[inline]
    pub(crate) fn chunk(&self, [x, y]: [i32; 2]) -> &Chunk {
        &self.chunks[((y - self.window.y()) * self.window.width() as i32 + x - self.window.x()) as usize]
    }

    /// Visits, from back to front, each cell that may show in `area` of the layout's level, with the cell's corner.
    #[inline]
    pub fn visit<B>(
        &self,
        area: ViewRect,
        mut visit: impl FnMut(Option<&PaletteEntry>, [i32; 2]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let lattice = &self.layout.lattice;
        lattice.visit(area, self.palette.reach, self.cells(), |cell| {
            let value = self.chunk(cell.map(|index| index / CHUNK_SIDE as i32)).get(cell.map(i32::cast_unsigned));
            visit(self.palette.get(value), lattice.corner(cell))
        })
    }
}
