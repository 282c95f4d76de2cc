//! Where a box fits on a tile map, at a bit for each place, so that most tests of a character's move read one bit.
//!
//! The bits are the map's solid pixels dilated by the box, which is its *configuration space*. A character keeps them for
//! a window around itself, until it leaves that or the map changes.

use std::ops::ControlFlow;

use spritecast_graphics::{CellCache, TileSolids};
use spritecast_protocol::{ViewRect, WorldRect};

use super::pieces::is_flat;
use crate::{model::limits::STEP_HEIGHT, passes::collision::Collider};

/// The places in a window.
const COLUMNS: i32 = 64;
const ROWS: i32 = 32;
/// How far from its planned move a character mostly tests: a step, and the ground below that.
const REACH: i32 = STEP_HEIGHT + 1;
/// The longest move along an axis that a window is used for.
const MAX_MOVE: u32 = 16;
/// The longest side of a box, and the most pixels of tiles under a window, that a window is made for. So
/// filling one takes about the work that each character may do in any case.
const MAX_SIDE: u32 = 128;
const MAX_PIXELS: u64 = 1 << 18;

/// One row of places. The lowest bit is the leftmost.
#[derive(Clone, Copy, Default)]
struct Row {
    blocked: u64,
    /// The places that a piece blocks which [`is_flat`] from above and below.
    flat: u64,
}

/// The window of one character. It changes no result.
#[derive(Default)]
#[repr(C)]
pub(super) struct TerrainCache {
    /// The map's id, and the size of the box.
    key: (u128, [u32; 2]),
    /// Whether a window is made for those.
    is_suitable: bool,
    /// The places of the box's top-left that `rows` hold, in the map's rectangle.
    window: ViewRect,
    /// The index of the row in which the last move began.
    last_row: u8,
    rows: [Row; ROWS as usize],
}

/// What a map blocks of the places near one move. Offsets count from where the box starts.
#[derive(Clone, Copy)]
pub(super) struct Terrain<'a> {
    pub map: Collider<'a>,
    start: WorldRect,
    /// The least offset that is known, and how many are along each axis.
    first: [i32; 2],
    counts: [u32; 2],
    /// The rows from that of `first`, and its column in them.
    rows: &'a [Row],
    column: u32,
}

impl TerrainCache {
    /// Reads what the next move will probably test, for a caller that wants it fetched ahead.
    #[inline]
    pub fn prefetch(&self) -> [u64; 3] {
        [ROWS as usize - 2, 0, 2].map(|below| self.rows[(usize::from(self.last_row) + below) % ROWS as usize].blocked)
    }

    /// Whether a move is short enough for a window.
    #[inline(always)]
    pub fn suits(distance: [i32; 2]) -> bool {
        distance[0].unsigned_abs().max(distance[1].unsigned_abs()) <= MAX_MOVE
    }

    /// The terrain for a box that plans to move by `distance`. Whether there is one does not depend on the cache.
    #[inline(always)]
    pub fn terrain<'a>(
        &'a mut self,
        map: Collider<'a>,
        start: WorldRect,
        distance: [i32; 2],
        cells: &mut CellCache,
    ) -> Option<Terrain<'a>> {
        let solids = map.tiles.filter(|_| Self::suits(distance))?;
        if self.key != (solids.id(), start.size()) {
            self.start_anew(solids, start.size());
        }
        if !self.is_suitable {
            return None;
        }
        let first = distance.map(|pixels| pixels.min(0) - REACH);
        let counts = distance.map(|pixels| (pixels.abs() + 2 * REACH + 1) as u32);
        let [x, y] = [start.x() - map.rect.x() + first[0], start.y() - map.rect.y() + first[1]];
        let (window, [right, bottom]) = (self.window, [x + counts[0] as i32, y + counts[1] as i32]);
        if (x < window.x()) | (y < window.y()) | (right > window.right()) | (bottom > window.bottom()) {
            self.fill(map, ViewRect::from_edges(x, y, right, bottom), distance, cells);
        }
        self.last_row = (y - first[1] - self.window.y()) as u8;
        let (rows, column) = (&self.rows[(y - self.window.y()) as usize..], (x - self.window.x()) as u32);
        Some(Terrain { map, start, first, counts, rows, column })
    }

    #[inline(never)]
    fn start_anew(&mut self, map: TileSolids<'_>, size @ [width, height]: [u32; 2]) {
        let pixels = || map.most_pixels([width + COLUMNS as u32, height + ROWS as u32]);
        self.is_suitable = width.max(height) <= MAX_SIDE && pixels() <= MAX_PIXELS;
        (self.key, self.window) = ((map.id(), size), ViewRect::EMPTY);
    }

    /// Moves the window over the `needed` places, with most of its spare room ahead.
    #[inline(never)]
    fn fill(&mut self, map: Collider<'_>, needed: ViewRect, distance: [i32; 2], cells: &mut CellCache) {
        let behind = |spare: i32, ahead: i32| [spare - spare / 8, spare / 2, spare / 8][(ahead.signum() + 1) as usize];
        let left = needed.x() - behind(COLUMNS - needed.width() as i32, distance[0]);
        let top = needed.y() - behind(ROWS - needed.height() as i32, distance[1]);
        self.window = ViewRect::new(left, top, COLUMNS as u32, ROWS as u32);

        let ([width, height], rows) = (self.key.1, &mut self.rows);
        rows.fill(Row::default());
        // The places from which the box meets some columns, or some rows, of pixels.
        let columns_meeting = |start: i32, end: i32| {
            let from = |x: i32| u64::MAX.checked_shl((x - left).max(0) as u32).unwrap_or(0);
            from(start - width as i32 + 1) & !from(end)
        };
        let rows_meeting = |start: i32, end: i32| {
            (start - height as i32 + 1 - top).clamp(0, ROWS) as usize..(end - top).clamp(0, ROWS) as usize
        };
        let area = WorldRect::new(left, top, COLUMNS as u32 + width - 1, ROWS as u32 + height - 1);
        let map = map.offset([-map.rect.x(), -map.rect.y()]);
        // A scaled map cuts its pieces off at the edges, which must leave them wide enough to be flat.
        let widened = area.union(area.offset(-REACH, 0)).union(area.offset(REACH, 0));
        let _ = map.visit_cached_pieces(widened, Some(cells), |piece| {
            let part = piece.rect.intersection(area);
            if part.is_empty() {
                return ControlFlow::Continue(());
            } else if piece.is_box() {
                let blocked = columns_meeting(part.x(), part.right());
                let flat = if is_flat(piece, [0, 1]) { blocked } else { 0 };
                for row in &mut rows[rows_meeting(part.y(), part.bottom())] {
                    *row = Row { blocked: row.blocked | blocked, flat: row.flat | flat };
                }
                return ControlFlow::Continue(());
            }
            for y in part.y()..part.bottom() {
                let mut blocked = 0;
                for x in (part.x()..part.right()).step_by(64) {
                    let mut bits = piece.mask_bits(x, y) & u64::MAX >> (64 - (part.right() - x).min(64));
                    while bits != 0 {
                        // Adding its lowest bit carries through the first run of pixels, and clears that.
                        let (first, carried) = (bits.trailing_zeros(), bits.wrapping_add(bits & bits.wrapping_neg()));
                        blocked |= columns_meeting(x + first as i32, x + carried.trailing_zeros() as i32);
                        bits &= carried;
                    }
                }
                rows[rows_meeting(y, y + 1)].iter_mut().for_each(|row| row.blocked |= blocked);
            }
            ControlFlow::Continue(())
        });
    }
}

impl Terrain<'_> {
    /// Whether the map blocks the box at an offset. `None` if that is too far from the move.
    #[inline(always)]
    pub fn blocks(&self, offset: [i32; 2]) -> Option<bool> {
        self.place(offset).map(|(row, column)| row.blocked >> column & 1 == 1)
    }

    /// Whether a piece that [`is_flat`] from above and below does.
    #[inline(always)]
    pub fn is_flat_at(&self, offset: [i32; 2]) -> Option<bool> {
        self.place(offset).map(|(row, column)| row.flat >> column & 1 == 1)
    }

    /// Whether the map blocks no place in the box around the move, nor one that is a pixel outside that.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        let skipped = REACH as u32 - 1;
        let columns = ((1 << (self.counts[0] - 2 * skipped)) - 1) << (self.column + skipped);
        self.rows[skipped as usize..(self.counts[1] - skipped) as usize].iter().all(|row| row.blocked & columns == 0)
    }

    /// The offset of a collider, if it is the box.
    #[inline(always)]
    pub fn offset_of(&self, body: Collider<'_>) -> Option<[i32; 2]> {
        let offset = [body.rect.x().wrapping_sub(self.start.x()), body.rect.y().wrapping_sub(self.start.y())];
        (body.is_box() && body.rect.size() == self.start.size()).then_some(offset)
    }

    #[inline(always)]
    fn place(&self, offset: [i32; 2]) -> Option<(Row, u32)> {
        let [x, y] = [0, 1].map(|axis| offset[axis].wrapping_sub(self.first[axis]) as u32);
        ((x < self.counts[0]) & (y < self.counts[1])).then(|| (self.rows[y as usize], self.column + x))
    }
}
