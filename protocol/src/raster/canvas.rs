//! The pixels of a window while they are painted. It remembers which part of each row was written, so that using it
//! costs that part and not its area.

use std::ops::Range;
use std::sync::Arc;

use super::cache::Raster;
use super::work::DrawError;
use crate::geometry::ViewRect;
use crate::image::{Image, Runs};
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// A smaller image is not worth run-length encoding.
const MIN_SPARSE_AREA: u64 = 48 * 48;
/// An image is run-length encoded if that divides its bytes by this.
const MIN_SPARSE_RATIO: usize = 4;

/// Pixels row by row. Those outside their row's extent are transparent.
#[derive(Default)]
pub(super) struct Canvas {
    window: ViewRect,
    pixels: Vec<Pixel>,
    extents: Vec<Range<usize>>,
}

impl Canvas {
    /// Empties the canvas, and gives it the pixels of this window.
    pub(super) fn reset(&mut self, window: ViewRect) {
        let width = self.window.width() as usize;
        for (y, extent) in self.extents.drain(..).enumerate() {
            bytemuck::fill_zeroes(&mut self.pixels[y * width..][extent]);
        }
        if self.pixels.len() < window.area() as usize {
            self.pixels = bytemuck::zeroed_vec(window.area() as usize);
        }
        self.window = window;
        self.extents.resize(window.height() as usize, 0..0);
    }

    pub(super) fn window(&self) -> ViewRect {
        self.window
    }

    /// Some pixels of a row, to be written. Rows and columns count from the window's top-left.
    #[inline(always)]
    pub(super) fn write(&mut self, y: usize, columns: Range<usize>) -> &mut [Pixel] {
        let extent = &mut self.extents[y];
        *extent = match extent.end {
            0 => columns.clone(),
            _ => extent.start.min(columns.start)..extent.end.max(columns.end),
        };
        &mut self.pixels[y * self.window.width() as usize..][columns]
    }

    /// The pixels from the top-left of `area` to the end of the canvas, so that `area` can be written. It must lie
    /// inside the window.
    pub(super) fn write_area(&mut self, area: ViewRect) -> &mut [Pixel] {
        let (left, top) = ((area.x() - self.window.x()) as usize, (area.y() - self.window.y()) as usize);
        for y in top..top + area.height() as usize {
            self.write(y, left..left + area.width() as usize);
        }
        &mut self.pixels[top * self.window.width() as usize + left..]
    }

    /// The part of a row that has been written: its first column, and its pixels.
    #[inline]
    pub(super) fn written(&mut self, y: usize) -> (usize, &mut [Pixel]) {
        let extent = self.extents[y].clone();
        (extent.start, &mut self.pixels[y * self.window.width() as usize..][extent])
    }

    /// The painted pixels with a tint. The image has the window's size, so that a changed text can be sent as an edit.
    pub(super) fn cut_out(&mut self, tint: Pixel) -> Result<Raster, DrawError> {
        if self.extents.iter().all(Range::is_empty) {
            return Ok(None);
        }
        if tint != Pixel([255; 4]) {
            for y in 0..self.extents.len() {
                self.written(y).1.iter_mut().for_each(|pixel| *pixel = pixel.tinted(tint));
            }
        }
        let image = match self.encode_runs() {
            Some(runs) => Image::from_runs(runs),
            None => Image::new(self.to_pixmap()?),
        };
        Ok(Some((Arc::new(image), [self.window.x(), self.window.y()])))
    }

    pub(super) fn to_pixmap(&self) -> Result<Pixmap, DrawError> {
        let mut pixmap = Pixmap::new(self.window.width(), self.window.height())?;
        pixmap.pixels_mut().copy_from_slice(&self.pixels[..self.window.area() as usize]);
        Ok(pixmap)
    }

    /// The painted pixels as runs, if those are much smaller.
    fn encode_runs(&mut self) -> Option<Runs> {
        let area = self.window.area();
        if area < MIN_SPARSE_AREA {
            return None;
        }
        let mut runs = Runs::new(self.window.width());
        for y in 0..self.extents.len() {
            let (first, pixels) = self.written(y);
            runs.push_row(first, pixels);
            if runs.memory() * MIN_SPARSE_RATIO > size_of::<Pixel>() * area as usize {
                return None;
            }
        }
        runs.shrink_to_fit();
        Some(runs)
    }
}
