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
const PAGE_WORK: usize = 32;

/// What a page holds for a cell, if that is not its cost. Costs start more than a step above a wall, so no step
/// improves on one, or leads back to one.
const WALL: u32 = 1;
const START: u32 = 2 * DIAGONAL;
const UNREACHED: u32 = u32::MAX;

/// A column and a row.
type Cell = [u32; 2];

/// The steps on a square grid: the straight ones first, and each beside its opposite.
const STEPS: [[i32; 2]; 8] = [[-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, 1], [1, -1], [-1, 1]];
/// A bit for each of [`STEPS`].
type Directions = u8;
/// A cell, and the direction of the cell that it was reached from. That one need not be tried, so a corridor has one way on.
type Reached = (Cell, Directions);

pub(crate) struct PathSearch<'a> {
    map: TileSolids<'a>,
    size: [u32; 2],
    is_square: bool,
    diagonal: bool,
    goal: Cell,
    /// For each page of the map, where its costs begin, or 0 if it has not been made.
    pages: Vec<u32>,
    page_columns: u32,
    costs: Vec<u32>,
    /// The steps that can be made from each cell.
    directions: Vec<Directions>,
    queue: BucketQueue,
    /// The cells that have been taken from the queue, and an allowance for the pages.
    pub work: usize,
}

impl<'a> PathSearch<'a> {
    /// With `diagonal`, a path on a square grid may also cross a corner at which all four cells are free.
    pub fn new(map: TileSolids<'a>, goal: Cell, diagonal: bool) -> Self {
        let (size, is_square) = (map.grid(), map.is_square_grid());
        let page_columns = size[0].div_ceil(PAGE_SIDE);
        let pages = vec![0; (page_columns * size[1].div_ceil(PAGE_SIDE)) as usize];
        let (work, queue) = (pages.len() / 256, BucketQueue::new());
        Self {
            map,
            size,
            is_square,
            diagonal,
            goal,
            pages,
            page_columns,
            costs: vec![WALL],
            directions: vec![0],
            queue,
            work,
        }
    }

    /// The cells from `start`, which may be solid, to the goal. `None` if there is no way, or the search gives up.
    pub fn run(&mut self, start: Cell, max_work: usize) -> Option<Vec<Cell>> {
        let (first, last) = (self.index(start), self.index(self.goal));
        self.costs[first] = START;
        if self.costs[last] == WALL {
            return None;
        }
        self.queue.least = START + self.estimate(start);
        self.queue.push(self.queue.least, (start, 0));
        while let Some((total, (cell, way_back))) = self.queue.pop() {
            self.work += 1;
            let index = self.index(cell);
            let cost = self.costs[index];
            if cell == self.goal {
                return Some(self.trace_back(start));
            } else if self.work > max_work || self.costs.len() > 1 + MAX_PAGES * PAGE_CELLS {
                break;
            } else if cost + self.estimate(cell) < total {
                // A shorter way to the cell has been found since it was queued.
                continue;
            }
            let directions = self.directions[index] & !way_back;
            self.visit_steps(
                cell,
                directions,
                #[inline(always)]
                |search, next, index, step, way_back| {
                    if cost + step < search.costs[index] {
                        search.costs[index] = cost + step;
                        search.queue.push(cost + step + search.estimate(next), (next, way_back));
                    }
                },
            );
        }
        None
    }

    /// A cost to the goal that is never too high.
    #[inline(always)]
    fn estimate(&self, cell: Cell) -> u32 {
        let [across, down] = [0, 1].map(|axis| cell[axis].abs_diff(self.goal[axis]));
        let (long, short) = (across.max(down), across.min(down));
        match (self.is_square, self.diagonal) {
            (true, true) => STRAIGHT * long + (DIAGONAL - STRAIGHT) * short,
            (true, false) => STRAIGHT * (long + short),
            (false, _) => STRAIGHT * long,
        }
    }

    /// Visits the cells that are one step from `cell`, each with its [`Self::index`], the cost of the step and the direction that
    /// leads back. On a square grid those are the cells in `directions`, and on any other, all that share an edge.
    #[inline(always)]
    fn visit_steps(
        &mut self,
        cell: Cell,
        mut directions: Directions,
        mut visit: impl FnMut(&mut Self, Cell, usize, u32, Directions),
    ) {
        if !self.is_square {
            let (map, size) = (self.map, self.size);
            let is_inside = |next: &Cell| next[0] < size[0] && next[1] < size[1];
            return map.neighbours(cell).filter(is_inside).for_each(|next| {
                let index = self.index(next);
                visit(self, next, index, STRAIGHT, 0);
            });
        }
        while directions != 0 {
            let direction = directions.trailing_zeros() as usize % 8;
            directions &= directions - 1;
            let next = [0, 1].map(|axis| cell[axis].wrapping_add_signed(STEPS[direction][axis]));
            let index = self.index(next);
            visit(self, next, index, if direction < 4 { STRAIGHT } else { DIAGONAL }, 1 << (direction ^ 1));
        }
    }

    /// The place of a cell in `costs` and `directions`.
    #[inline(always)]
    fn index(&mut self, cell @ [column, row]: Cell) -> usize {
        let page = (row / PAGE_SIDE * self.page_columns + column / PAGE_SIDE) as usize;
        if self.pages[page] == 0 {
            self.add_page(page, cell.map(|at| at - at % PAGE_SIDE));
        }
        (self.pages[page] + row % PAGE_SIDE * PAGE_SIDE + column % PAGE_SIDE) as usize
    }

    #[inline(never)]
    fn add_page(&mut self, page: usize, [left, top]: Cell) {
        const SIDE: usize = PAGE_SIDE as usize;
        (self.pages[page], self.work) = (self.costs.len() as u32, self.work + PAGE_WORK);
        // 1 for each free cell of the page, and of a border around it.
        let mut free = [[0; SIDE + 2]; SIDE + 2];
        self.map.find_free_cells([left as i32 - 1, top as i32 - 1], SIDE + 2, free.as_flattened_mut());
        let allowed = if self.diagonal { 0xff } else { 0x0f };
        for rows in free.array_windows() {
            let [above, own, below] = rows;
            self.costs.extend(own[1..=SIDE].iter().map(|&is_free| if is_free == 1 { UNREACHED } else { WALL }));
            self.directions.extend((0..SIDE).map(|x| {
                let [west, east, north, south] = [own[x], own[x + 2], above[x + 1], below[x + 1]];
                let corners = (west & north & above[x])
                    | (east & south & below[x + 2]) << 1
                    | (east & north & above[x + 2]) << 2
                    | (west & south & below[x]) << 3;
                (west | east << 1 | north << 2 | south << 3 | corners << 4) & allowed
            }));
        }
    }

    /// Follows falling costs from the goal to the start. Of equal ways it takes the straightest.
    fn trace_back(&mut self, start: Cell) -> Vec<Cell> {
        let (mut path, mut cell, mut heading, mut way_back) = (vec![self.goal], self.goal, [0; 2], 0);
        while cell != start {
            let index = self.index(cell);
            let (cost, directions, mut before) = (self.costs[index], self.directions[index] & !way_back, None);
            let towards = |next: Cell| [0, 1].map(|axis| next[axis].wrapping_sub(cell[axis]));
            self.visit_steps(
                cell,
                directions,
                #[inline(always)]
                |search, next, index, step, way_back| {
                    if search.costs[index] == cost - step && (before.is_none() || towards(next) == heading) {
                        before = Some((next, way_back));
                    }
                },
            );
            // No direction leads to a start that is solid.
            let (next, back) = before.unwrap_or((start, 0));
            (heading, cell, way_back) = (towards(next), next, back);
            path.push(cell);
        }
        path.reverse();
        path
    }
}

/// A priority queue whose keys never fall, and are never 64 or more above the least. Of equals, the last in is first out.
struct BucketQueue {
    /// By key, modulo their number.
    buckets: [Vec<Reached>; 64],
    /// A bit for each bucket that is not empty.
    occupied: u64,
    least: u32,
}

impl BucketQueue {
    fn new() -> Self {
        Self { buckets: std::array::from_fn(|_| Vec::new()), occupied: 0, least: 0 }
    }

    #[inline(always)]
    fn push(&mut self, key: u32, cell: Reached) {
        self.buckets[key as usize % 64].push(cell);
        self.occupied |= 1 << (key % 64);
    }

    #[inline]
    fn pop(&mut self) -> Option<(u32, Reached)> {
        self.least += self.occupied.rotate_right(self.least).trailing_zeros();
        let bucket = &mut self.buckets[self.least as usize % 64];
        let cell = bucket.pop()?;
        self.occupied &= !(u64::from(bucket.is_empty()) << (self.least % 64));
        Some((self.least, cell))
    }
}
