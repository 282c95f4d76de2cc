//! A scratch buffer that remembers which part of each row was written, so that using it costs that part and not its area.

use std::ops::Range;

/// Cells row by row. Those outside their row's extent have the default value.
#[derive(Default)]
pub(super) struct Plane<T> {
    width: usize,
    cells: Vec<T>,
    extents: Vec<Range<usize>>,
}

impl<T: Copy + Default> Plane<T> {
    /// Empties the plane, and gives it this size.
    pub(super) fn reset(&mut self, width: usize, height: usize) {
        for (y, extent) in self.extents.drain(..).enumerate() {
            self.cells[y * self.width..][extent].fill(T::default());
        }
        if self.cells.len() < width * height {
            self.cells.resize(width * height, T::default());
        }
        self.width = width;
        self.extents.resize(height, 0..0);
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn height(&self) -> usize {
        self.extents.len()
    }

    /// Some cells of a row, to be written.
    #[inline(always)]
    pub(super) fn write(&mut self, y: usize, columns: Range<usize>) -> &mut [T] {
        let extent = &mut self.extents[y];
        *extent = match extent.end {
            0 => columns.clone(),
            _ => extent.start.min(columns.start)..extent.end.max(columns.end),
        };
        &mut self.cells[y * self.width..][columns]
    }

    /// The part of a row that has been written: its first column, and its cells.
    #[inline]
    pub(super) fn written(&self, y: usize) -> (usize, &[T]) {
        let extent = self.extents[y].clone();
        (extent.start, &self.cells[y * self.width..][extent])
    }
}
