//! Finds a shortest path through the cells of a tile map that are not solid, by A* with a bucket queue.

use spritecast_graphics::TileSolids;

/// The costs of a step to a cell that shares an edge, and of a diagonal one. Their ratio is within 0.2% of √2.
const STRAIGHT: u32 = 12;
const DIAGONAL: u32 = 17;
/// Costs are kept in pages of so many cells a side, which are made when the search gets to them.
const PAGE_SIDE: u32 = 32;
const PAGE_CELLS: usize = (PAGE_SIDE * PAGE_SIDE) as usize;
/// A search gives up once it has got to more pages than this: a million cells, if they lie together.
const MAX_PAGES: usize = 1_024;
/// Making a page counts as taking so many cells from the queue.
const PAGE_WORK: usize = 8;

/// What a page holds for a cell, if that is not its cost. Costs start above these, so no step improves on a wall.
const UNKNOWN: u32 = 0;
const WALL: u32 = 1;
const START: u32 = 2;
const UNREACHED: u32 = u32::MAX;

/// A column and a row.
type Cell = [u32; 2];

pub(crate) struct PathSearch<'a> {
    map: TileSolids<'a>,
    size: [u32; 2],
    is_square: bool,
    diagonal: bool,
    goal: Cell,
    /// For each page of the map, where its costs begin, or 0 if it has not been made.
    pages: Vec<u32>,
    costs: Vec<u32>,
    queue: BucketQueue,
    /// The cells that have been taken from the queue, and an allowance for the pages.
    pub work: usize,
}

impl<'a> PathSearch<'a> {
    /// With `diagonal`, a path on a square grid may also cross a corner at which all four cells are free.
    pub fn new(map: TileSolids<'a>, goal: Cell, diagonal: bool) -> Self {
        let (size, is_square) = (map.grid(), map.is_square_grid());
        let pages = vec![0; (size[0].div_ceil(PAGE_SIDE) * size[1].div_ceil(PAGE_SIDE)) as usize];
        let (work, queue) = (pages.len() / 256, BucketQueue::new());
        Self { map, size, is_square, diagonal, goal, pages, costs: vec![UNKNOWN], queue, work }
    }

    /// The cells from `start`, which may be solid, to the goal. `None` if there is no way, or the search gives up.
    pub fn run(&mut self, start: Cell, max_work: usize) -> Option<Vec<Cell>> {
        let (first, last) = (self.index(start), self.index(self.goal));
        self.costs[first] = START;
        if self.costs[last] == WALL {
            return None;
        }
        self.queue.least = START + self.estimate(start);
        self.queue.push(self.queue.least, start);
        while let Some((total, cell)) = self.queue.pop() {
            self.work += 1;
            let index = self.index(cell);
            let cost = self.costs[index];
            if cell == self.goal {
                return Some(self.trace_back());
            } else if self.work > max_work || self.costs.len() > 1 + MAX_PAGES * PAGE_CELLS {
                break;
            } else if cost + self.estimate(cell) < total {
                // A shorter way to the cell has been found since it was queued.
                continue;
            }
            self.visit_steps(cell, |search, next, index, step| {
                if cost + step < search.costs[index] {
                    search.costs[index] = cost + step;
                    search.queue.push(cost + step + search.estimate(next), next);
                }
            });
        }
        None
    }

    /// A cost to the goal that is never too high.
    #[inline]
    fn estimate(&self, cell: Cell) -> u32 {
        let [across, down] = [0, 1].map(|axis| cell[axis].abs_diff(self.goal[axis]));
        let (long, short) = (across.max(down), across.min(down));
        match (self.is_square, self.diagonal) {
            (true, true) => STRAIGHT * long + (DIAGONAL - STRAIGHT) * short,
            (true, false) => STRAIGHT * (long + short),
            (false, _) => STRAIGHT * long,
        }
    }

    /// Visits each free cell that is one step from `cell`, with its index and the cost of the step.
    #[inline(always)]
    fn visit_steps(&mut self, cell @ [column, row]: Cell, mut visit: impl FnMut(&mut Self, Cell, usize, u32)) {
        let mut try_step = |search: &mut Self, next: Cell, step: u32| {
            if next[0] >= search.size[0] || next[1] >= search.size[1] {
                return false;
            }
            let index = search.index(next);
            let is_free = search.costs[index] != WALL;
            if is_free {
                visit(search, next, index, step);
            }
            is_free
        };
        if !self.is_square {
            let map = self.map;
            return map.neighbours(cell).for_each(|next| _ = try_step(self, next, STRAIGHT));
        }
        let (columns, rows) = ([column.wrapping_sub(1), column + 1], [row.wrapping_sub(1), row + 1]);
        let beside = [try_step(self, [columns[0], row], STRAIGHT), try_step(self, [columns[1], row], STRAIGHT)];
        for next_row in rows {
            if try_step(self, [column, next_row], STRAIGHT) && self.diagonal {
                for side in 0..2 {
                    if beside[side] {
                        try_step(self, [columns[side], next_row], DIAGONAL);
                    }
                }
            }
        }
    }

    /// The place of a cell in `costs`, which is then no longer [`UNKNOWN`].
    #[inline(always)]
    fn index(&mut self, cell @ [column, row]: Cell) -> usize {
        let page = (row / PAGE_SIDE * self.size[0].div_ceil(PAGE_SIDE) + column / PAGE_SIDE) as usize;
        if self.pages[page] == 0 {
            self.add_page(page);
        }
        let index = (self.pages[page] + row % PAGE_SIDE * PAGE_SIDE + column % PAGE_SIDE) as usize;
        if self.costs[index] == UNKNOWN {
            self.costs[index] = if self.map.is_solid(cell) { WALL } else { UNREACHED };
        }
        index
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.pages[page] = self.costs.len() as u32;
        self.costs.resize(self.costs.len() + PAGE_CELLS, UNKNOWN);
        self.work += PAGE_WORK;
    }

    /// Follows falling costs from the goal to the start. Of equal ways it takes the straightest.
    fn trace_back(&mut self) -> Vec<Cell> {
        let (mut path, mut cell, mut heading) = (vec![self.goal], self.goal, [0; 2]);
        loop {
            let index = self.index(cell);
            let (cost, mut before) = (self.costs[index], None);
            let towards = |next: Cell| [0, 1].map(|axis| next[axis].wrapping_sub(cell[axis]));
            self.visit_steps(cell, |search, next, index, step| {
                if search.costs[index].checked_add(step) == Some(cost) && (before.is_none() || towards(next) == heading)
                {
                    before = Some(next);
                }
            });
            let Some(before) = before else { break };
            heading = towards(before);
            cell = before;
            path.push(cell);
        }
        path.reverse();
        path
    }
}

/// A priority queue whose keys never fall, and are never 64 or more above the least. Of equals, the last in is first out.
struct BucketQueue {
    /// By key, modulo their number.
    buckets: [Vec<Cell>; 64],
    /// A bit for each bucket that is not empty.
    occupied: u64,
    least: u32,
}

impl BucketQueue {
    fn new() -> Self {
        Self { buckets: std::array::from_fn(|_| Vec::new()), occupied: 0, least: 0 }
    }

    #[inline]
    fn push(&mut self, key: u32, cell: Cell) {
        self.buckets[key as usize % 64].push(cell);
        self.occupied |= 1 << (key % 64);
    }

    #[inline]
    fn pop(&mut self) -> Option<(u32, Cell)> {
        self.least += self.occupied.rotate_right(self.least).trailing_zeros();
        let bucket = &mut self.buckets[self.least as usize % 64];
        let cell = bucket.pop()?;
        self.occupied &= !(u64::from(bucket.is_empty()) << (self.least % 64));
        Some((self.least, cell))
    }
}
