//! The bit fields of grids. A grid is written as its difference from the one that its item had, so a view that scrolls
//! gets only the chunks that come into it, an edit only its cells, and an animation only its images' slots.

use std::sync::Arc;

use crate::display::{
    Arrangement, CHUNK_CELLS, CHUNK_SIDE, Chunk, Figure, Grid, GridLayout, Lattice, Palette, PaletteEntry,
};
use crate::geometry::ViewRect;
use crate::limits::MAX_PALETTE;
use crate::slots::{SlotCache, SlotStore};
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::{DecodeError, ensure, ensure_at_most};

/// The order of the Exp-Golomb code for a cell's value.
const VALUE_ORDER: u32 = 5;
/// A chunk in which more cells than this have changed is written whole.
const MAX_EDITS: usize = 24;
const MALFORMED: DecodeError = DecodeError::Malformed("a grid's parts do not fit it");

/// A grid as it was read, with slot numbers for its images.
#[derive(Default)]
pub(super) struct GridRecipe {
    layout: [i32; 9],
    window: ViewRect,
    chunks: Vec<Arc<Chunk>>,
    palette: Vec<PaletteEntry<u32>>,
}

fn edges(window: ViewRect) -> [i32; 4] {
    [window.x(), window.y(), window.right(), window.bottom()]
}

/// For each place of `window`, the chunk that was there in the old one.
fn carried_over(window: ViewRect, old_window: ViewRect, old: &[Arc<Chunk>]) -> Vec<Arc<Chunk>> {
    let empty = Chunk::empty();
    let chunk = |x: i32, y: i32| match old_window.contains(x, y) {
        true => old[((y - old_window.y()) * old_window.width() as i32 + x - old_window.x()) as usize].clone(),
        false => empty.clone(),
    };
    (window.y()..window.bottom()).flat_map(|y| (window.x()..window.right()).map(move |x| chunk(x, y))).collect()
}

pub(super) fn write_grid(grid: &Grid, base: Option<&Grid>, slots: &SlotCache, out: &mut BitWriter) {
    let (layout, old_layout) = (grid.layout().to_numbers(), base.map_or([0; 9], |base| base.layout().to_numbers()));
    if out.flag(layout != old_layout) {
        out.differences(layout, old_layout, 2);
    }
    let (old_window, old_chunks) = base.map_or((ViewRect::EMPTY, &[][..]), |base| (base.window(), base.chunks()));
    out.differences(edges(grid.window()), edges(old_window), 0);
    write_palette(grid.palette().entries(), base.map_or(&[], |base| base.palette().entries()), slots, out);

    let old = carried_over(grid.window(), old_window, old_chunks);
    let changed: Vec<_> = (0..old.len()).filter(|&index| old[index].id() != grid.chunks()[index].id()).collect();
    out.unsigned(changed.len() as u32, 0);
    let mut next = 0;
    for index in changed {
        out.unsigned((index - std::mem::replace(&mut next, index + 1)) as u32, 0);
        write_chunk(&grid.chunks()[index], &old[index], out);
    }
}

/// Reads a grid. The bytes that it does not share with its base are taken from `allowance`.
pub(super) fn read_grid(
    base: Option<&GridRecipe>,
    allowance: &mut u64,
    bits: &mut BitReader,
) -> Result<GridRecipe, DecodeError> {
    let mut take = |bytes: usize| {
        *allowance = allowance.checked_sub(bytes as u64).ok_or(DecodeError::Limit("the size of figures"))?;
        Ok::<_, DecodeError>(())
    };
    let none = GridRecipe::default();
    let base = base.unwrap_or(&none);
    let layout = if bits.flag()? { bits.differences(base.layout, 2)? } else { base.layout };
    let [left, top, right, bottom] = bits.differences(edges(base.window), 0)?;
    let window = ViewRect::from_edges(left, top, right, bottom);
    ensure(Grid::is_valid_window(window), "a grid is too large")?;
    let palette = read_palette(&base.palette, bits)?;
    let mut chunks = carried_over(window, base.window, &base.chunks);
    take(size_of_val(&chunks[..]) + size_of_val(&palette[..]))?;
    let mut next = 0_usize;
    for _ in 0..bits.unsigned(0)? {
        let index = next.saturating_add(bits.unsigned(0)? as usize);
        let chunk = chunks.get_mut(index).ok_or(MALFORMED)?;
        *chunk = read_chunk(chunk, bits)?;
        take(chunk.memory())?;
        next = index + 1;
    }
    Ok(GridRecipe { layout, window, chunks, palette })
}

/// Writes the values whose entries are new, changed or gone.
fn write_palette(entries: &[PaletteEntry], old: &[PaletteEntry], slots: &SlotCache, out: &mut BitWriter) {
    let (mut changes, mut old) = (Vec::new(), old.iter().peekable());
    for entry in entries {
        while let Some(gone) = old.next_if(|old| old.value < entry.value) {
            changes.push((gone.value, None));
        }
        let before = old.next_if(|old| old.value == entry.value);
        if before.is_none_or(|old| (old.image.id(), old.offset) != (entry.image.id(), entry.offset)) {
            changes.push((entry.value, Some(entry)));
        }
    }
    changes.extend(old.map(|gone| (gone.value, None)));
    out.unsigned(changes.len() as u32, 0);
    let (mut last_value, mut last) = (0, [0; 3]);
    for (value, entry) in changes {
        out.unsigned(value - std::mem::replace(&mut last_value, value) - 1, 0);
        out.flag(entry.is_some());
        if let Some(PaletteEntry { image, offset: [x, y], .. }) = entry {
            let numbers = [slots.slot_of(image.id()).cast_signed(), *x, *y];
            out.differences(numbers, std::mem::replace(&mut last, numbers), 0);
        }
    }
}

fn read_palette(old: &[PaletteEntry<u32>], bits: &mut BitReader) -> Result<Vec<PaletteEntry<u32>>, DecodeError> {
    let (mut entries, mut old) = (Vec::new(), old.iter().cloned().peekable());
    let (count, mut value, mut last) = (bits.unsigned(0)?, 0_u32, [0; 3]);
    ensure_at_most(count.into(), 2 * MAX_PALETTE as u64, "the size of a figure")?;
    for _ in 0..count {
        value = value.checked_add(bits.unsigned(0)?).and_then(|value| value.checked_add(1)).ok_or(MALFORMED)?;
        entries.extend(std::iter::from_fn(|| old.next_if(|old| old.value < value)));
        old.next_if(|old| old.value == value);
        if bits.flag()? {
            last = bits.differences(last, 0)?;
            entries.push(PaletteEntry { value, image: last[0].cast_unsigned(), offset: [last[1], last[2]] });
        }
    }
    entries.extend(old);
    ensure_at_most(entries.len() as u64, MAX_PALETTE as u64, "the size of a figure")?;
    Ok(entries)
}

/// The indexes of the cells to the left of a cell and above it, or 0 where the chunk has none before it.
fn neighbours(indexes: &[u8; CHUNK_CELLS], cell: usize) -> [u8; 2] {
    [1, CHUNK_SIDE as usize].map(|back| cell.checked_sub(back).map_or(0, |earlier| indexes[earlier]))
}

fn write_chunk(chunk: &Chunk, old: &Chunk, out: &mut BitWriter) {
    let (cells, old_cells) = (chunk.cells(), old.cells());
    let edits = || (0..CHUNK_CELLS).filter(|&cell| cells[cell] != old_cells[cell]);
    let count = edits().count();
    if out.flag(count <= MAX_EDITS) {
        out.unsigned(count as u32, 0);
        for cell in edits() {
            out.bits(cell as u8, 8);
            out.unsigned(cells[cell], VALUE_ORDER);
        }
        return;
    }
    let (values, indexes) = (chunk.values(), chunk.indexes());
    out.bits((values.len() - 1) as u8, 8);
    out.unsigned(values[0], VALUE_ORDER);
    values.windows(2).for_each(|pair| out.unsigned(pair[1] - pair[0] - 1, 0));
    let width = values.len().next_power_of_two().ilog2();
    let predicted = |cell: usize| match neighbours(indexes, cell) {
        [left, _] if left == indexes[cell] => (0, 1),
        [_, above] if above == indexes[cell] => (0b10, 2),
        _ => (0b11 << width | u32::from(indexes[cell]), 2 + width),
    };
    let is_predicted =
        out.flag((0..CHUNK_CELLS).map(|cell| predicted(cell).1).sum::<u32>() < width * CHUNK_CELLS as u32);
    for (cell, &index) in indexes.iter().enumerate() {
        let (code, length) = if is_predicted { predicted(cell) } else { (index.into(), width) };
        out.bits(code, length);
    }
}

fn read_chunk(old: &Chunk, bits: &mut BitReader) -> Result<Arc<Chunk>, DecodeError> {
    if bits.flag()? {
        let mut cells = old.cells();
        for _ in 0..bits.unsigned(0)? {
            let cell = bits.bits(8)? as usize;
            cells[cell] = bits.unsigned(VALUE_ORDER)?;
        }
        return Ok(Chunk::new(&cells));
    }
    let (count, mut values) = (bits.bits(8)? as usize + 1, [0_u32; CHUNK_CELLS]);
    values[0] = bits.unsigned(VALUE_ORDER)?;
    for index in 1..count {
        values[index] = values[index - 1].wrapping_add(bits.unsigned(0)?).wrapping_add(1);
    }
    let (width, is_predicted, mut indexes) = (count.next_power_of_two().ilog2(), bits.flag()?, [0; CHUNK_CELLS]);
    for cell in 0..CHUNK_CELLS {
        let [left, above] = neighbours(&indexes, cell);
        indexes[cell] = if is_predicted && !bits.flag()? {
            left
        } else if is_predicted && !bits.flag()? {
            above
        } else {
            bits.bits(width)? as u8
        };
    }
    ensure(indexes.iter().all(|&index| usize::from(index) < count), "a cell has no value")?;
    Ok(Chunk::new(&indexes.map(|index| values[usize::from(index)])))
}

impl GridRecipe {
    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.chunks[..])
            + size_of_val(&self.palette[..])
            + self.chunks.iter().map(|chunk| chunk.memory()).sum::<usize>()
    }

    /// The figure, with what the slots hold at present.
    pub(super) fn resolve(&self, store: &SlotStore) -> Result<Figure, DecodeError> {
        let [width, height, level, arrangement, step_x, step_y, x, y, is_flush] = self.layout.map(i32::cast_unsigned);
        let arrangement = Arrangement::from_code(arrangement).ok_or(MALFORMED)?;
        let lattice = Lattice { arrangement, step: [step_x, step_y], origin: [x, y].map(u32::cast_signed) };
        let layout = GridLayout { size: [width, height], level, lattice, is_flush: is_flush != 0 };
        let mut entries = Vec::with_capacity(self.palette.len());
        for &PaletteEntry { value, image, offset } in &self.palette {
            entries.push(PaletteEntry { value, image: store.image(image)?.clone(), offset });
        }
        let palette = Arc::new(Palette::new(entries).ok_or(MALFORMED)?);
        Ok(Figure::Grid(Arc::new(Grid::new(layout, self.window, self.chunks.clone(), palette).ok_or(MALFORMED)?)))
    }
}
