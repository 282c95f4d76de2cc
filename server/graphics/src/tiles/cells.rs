//! The cells of a tile map, in chunks that its versions and the display lists share. An edit copies only what it touches.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_protocol::display::{CHUNK_CELLS, CHUNK_SIDE, Chunk};
use spritecast_values::Error;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::cell::Cell;
use crate::{
    formats::pixels::Reserve,
    limits::{MAP_CELLS, MAP_SIDE_CELLS, MAP_TILES},
};

const SIDE: usize = CHUNK_SIDE as usize;

/// Rows of chunks. Whatever lies past the end of a list is empty, so a blank map takes no memory.
#[derive(Clone, Debug, Default)]
struct Plane(Arc<Vec<Arc<Vec<Arc<Chunk>>>>>);

impl Plane {
    #[inline]
    fn chunk(&self, [x, y]: [u32; 2]) -> Option<&Arc<Chunk>> {
        self.0.get(y as usize)?.get(x as usize)
    }

    /// Stores a chunk. Returns the one that was there, and the bytes by which the lists have grown.
    fn replace(&mut self, [x, y]: [u32; 2], chunk: Arc<Chunk>) -> (Arc<Chunk>, usize) {
        let rows = Arc::make_mut(&mut self.0);
        let new_rows = (y as usize + 1).saturating_sub(rows.len());
        rows.extend(std::iter::repeat_n(Arc::default(), new_rows));
        let row = Arc::make_mut(&mut rows[y as usize]);
        let new_places = (x as usize + 1).saturating_sub(row.len());
        row.extend(std::iter::repeat_with(Chunk::empty).take(new_places));
        (std::mem::replace(&mut row[x as usize], chunk), 16 * new_places + 64 * new_rows)
    }

    /// The cells of the chunk at `place` of the next plane, which has every other column and row of this one.
    fn sampled(&self, [x, y]: [u32; 2]) -> [u32; CHUNK_CELLS] {
        let four = [0, 1, 2, 3].map(|quarter| self.chunk([2 * x + quarter % 2, 2 * y + quarter / 2]));
        std::array::from_fn(|index| {
            let [column, row] = [2 * (index % SIDE), 2 * (index / SIDE)];
            four[row / SIDE * 2 + column / SIDE].map_or(0, |chunk| chunk.get([column as u32, row as u32]))
        })
    }
}

/// A rectangle of cells. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Cells {
    size: [u32; 2],
    /// The cells, and then ever sparser samples of them for views that are zoomed out, down to one chunk.
    planes: Vec<Plane>,
    /// How many cells have each value but 0.
    counts: Arc<BTreeMap<u32, u32>>,
    /// Sums of hashes, so that an edit can update them: of the chunks with their places, and of the keys of `counts`.
    id: u128,
    values_id: u128,
    bytes: usize,
}

impl Cells {
    /// Empty cells in so many columns and rows.
    pub fn blank(size @ [columns, rows]: [u32; 2]) -> Result<Self, Error> {
        if size.contains(&0) {
            return Err(Error::invalid("the map has no cells; give it at least one column and one row"));
        }
        if columns.max(rows) > MAP_SIDE_CELLS || u64::from(columns) * u64::from(rows) > MAP_CELLS {
            return Err(Error::limit(format!(
                "{columns}x{rows} cells are past the limit of {MAP_SIDE_CELLS} a side and {MAP_CELLS} in all for a tile \
                 map; split it into several"
            )));
        }
        let planes = 1 + columns.max(rows).div_ceil(CHUNK_SIDE).next_power_of_two().ilog2() as usize;
        let (planes, counts) = (vec![Plane::default(); planes], Arc::default());
        Ok(Self { size, bytes: 256 + size_of_val(&planes[..]), planes, counts, id: 0, values_id: 0 })
    }

    /// Asks `read_row` for each row from the top, and tells `reserve` the bytes so far.
    pub fn from_rows(
        size: [u32; 2],
        read_row: &mut dyn FnMut(&mut [Cell]) -> Result<(), Error>,
        reserve: Reserve<'_>,
    ) -> Result<Self, Error> {
        let (mut cells, mut places) = (Self::blank(size)?, Vec::new());
        let stride = size[0].next_multiple_of(CHUNK_SIDE) as usize;
        let mut band = vec![Cell::EMPTY; stride * SIDE];
        for y in 0..size[1].div_ceil(CHUNK_SIDE) {
            for (row, index) in band.chunks_exact_mut(stride).zip(y * CHUNK_SIDE..) {
                if index < size[1] { read_row(&mut row[..size[0] as usize])? } else { row.fill(Cell::EMPTY) }
            }
            for x in 0..stride / SIDE {
                let values = std::array::from_fn(|index| band[index / SIDE * stride + x * SIDE + index % SIDE].0);
                places.extend(cells.put(0, [x as u32, y], &values).then_some([x as u32, y]));
            }
            cells.check_values()?;
            reserve(cells.memory() + cells.memory() / 3 + size_of_val(&band[..]))?;
        }
        cells.resample(places);
        Ok(cells)
    }

    /// A copy with these cells changed, in order. They must lie inside.
    pub fn edited(&self, edits: impl IntoIterator<Item = ([u32; 2], Cell)>) -> Result<Self, Error> {
        let (mut cells, mut chunks) = (self.clone(), BTreeMap::new());
        for (at @ [column, row], cell) in edits {
            let place = at.map(|index| index / CHUNK_SIDE);
            let old = || self.planes[0].chunk(place).map_or([0; CHUNK_CELLS], |chunk| chunk.cells());
            chunks.entry(place).or_insert_with(old)[(row % CHUNK_SIDE * CHUNK_SIDE + column % CHUNK_SIDE) as usize] =
                cell.0;
        }
        chunks.retain(|&place, values| cells.put(0, place, values));
        cells.resample(chunks.into_keys().collect());
        cells.check_values().map(|()| cells)
    }

    fn check_values(&self) -> Result<(), Error> {
        if self.counts.len() <= MAP_TILES {
            return Ok(());
        }
        let fault = format!("the map is past the limit of {MAP_TILES} different tiles, each flip counted as one");
        Err(Error::limit(format!("{fault}; split it into several layers")))
    }

    /// Sets the cells of a chunk, and returns whether that has changed any.
    fn put(&mut self, plane: usize, place: [u32; 2], values: &[u32; CHUNK_CELLS]) -> bool {
        let new = Chunk::new(values);
        if self.planes[plane].chunk(place).map_or(new.values() == [0], |old| old.id() == new.id()) {
            return false;
        }
        let (old, growth) = self.planes[plane].replace(place, new.clone());
        self.bytes = self.bytes + growth + new.memory() - old.memory();
        if plane == 0 {
            let placed = |chunk: &Chunk| match chunk.values() {
                [0] => 0,
                _ => xxh3_128_with_seed(&chunk.id().to_le_bytes(), u64::from(place[0]) << 32 | u64::from(place[1])),
            };
            self.id = self.id.wrapping_add(placed(&new)).wrapping_sub(placed(&old));
            self.count(&new, 1);
            self.count(&old, -1);
        }
        true
    }

    /// Adds a chunk's cells to the counts, or with a `sign` of -1 takes them off.
    fn count(&mut self, chunk: &Chunk, sign: i32) {
        if chunk.values() == [0] {
            return;
        }
        let (counts, mut tally) = (Arc::make_mut(&mut self.counts), [0; CHUNK_CELLS]);
        chunk.indexes().iter().for_each(|&index| tally[usize::from(index)] += sign);
        for (&value, change) in chunk.values().iter().zip(tally).filter(|(value, _)| **value != 0) {
            let count = counts.entry(value).or_default();
            let was_absent = *count == 0;
            *count = count.wrapping_add_signed(change);
            if was_absent || *count == 0 {
                self.values_id ^= xxh3_128(&value.to_le_bytes());
            }
            if *count == 0 {
                counts.remove(&value);
            }
        }
    }

    /// Brings the sparser planes up to date with these chunks of the first.
    fn resample(&mut self, mut places: Vec<[u32; 2]>) {
        for plane in 1..self.planes.len() {
            places.iter_mut().for_each(|place| *place = place.map(|index| index / 2));
            places.sort_unstable_by_key(|&[x, y]| [y, x]);
            places.dedup();
            places.retain(|&place| {
                let values = self.planes[plane - 1].sampled(place);
                self.put(plane, place, &values)
            });
        }
    }

    /// The numbers of columns and of rows.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The number of cells.
    pub fn count_all(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// The cell in a column and a row. Outside the map it is empty.
    #[inline]
    pub fn get(&self, at: [u32; 2]) -> Cell {
        Cell(self.planes[0].chunk(at.map(|index| index / CHUNK_SIDE)).map_or(0, |chunk| chunk.get(at)))
    }

    /// A hash of the cells, which does not depend on how they came to be.
    pub fn id(&self) -> u128 {
        self.id.wrapping_add(u128::from(self.size[0]) << 32 | u128::from(self.size[1]))
    }

    /// The different cells that the map has, but the empty one.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.counts.keys().copied().map(Cell)
    }

    /// A hash of [`Self::distinct`].
    pub fn distinct_id(&self) -> u128 {
        self.values_id
    }

    /// The greatest level that [`Self::chunk`] has.
    pub(super) fn last_level(&self) -> u32 {
        self.planes.len() as u32 - 1
    }

    /// A chunk of the sample that has one cell in two to the power of `level` along each axis.
    pub(super) fn chunk(&self, level: u32, place: [u32; 2]) -> Arc<Chunk> {
        self.planes[level as usize].chunk(place).cloned().unwrap_or_else(Chunk::empty)
    }

    /// The bytes that the cells take.
    pub fn memory(&self) -> usize {
        self.bytes + 24 * self.counts.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edited_cells_equal_those_that_are_read_whole() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..12 {
            let size @ [columns, rows] = [rng.u32(1..70), rng.u32(1..70)];
            let (mut cells, mut plain) = (Cells::blank(size).unwrap(), vec![Cell::EMPTY; (columns * rows) as usize]);
            for _ in 0..6 {
                let edit = |_| ([rng.u32(..columns.min(40)), rng.u32(..rows)], Cell(rng.u32(..4) * rng.u32(..90)));
                let edits: Vec<_> = (0..300).map(edit).collect();
                edits.iter().for_each(|&([column, row], cell)| plain[(row * columns + column) as usize] = cell);
                let before = std::mem::replace(&mut cells, Cells::blank(size).unwrap());
                cells = before.edited(edits).unwrap();
            }
            let mut plain_rows = plain.chunks(columns as usize);
            let mut read_row = |row: &mut [Cell]| {
                row.copy_from_slice(plain_rows.next().unwrap());
                Ok(())
            };
            let read = Cells::from_rows(size, &mut read_row, &|_| Ok(())).unwrap();
            assert_eq!((cells.id(), cells.distinct_id(), &cells.counts), (read.id(), read.distinct_id(), &read.counts));
            for (index, level) in (0..columns * rows).zip((0..=cells.last_level()).cycle()) {
                let at = [index % columns, index / columns].map(|index| index >> level);
                let expected = plain[((at[1] * columns + at[0]) << level) as usize];
                for cells in [&cells, &read] {
                    assert_eq!(Cell(cells.chunk(level, at.map(|index| index / CHUNK_SIDE)).get(at)), expected);
                }
            }
        }
    }
}
