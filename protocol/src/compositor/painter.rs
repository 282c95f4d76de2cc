//! Draws the damaged part of a blit list, one band of rows at a time.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::background;
use super::blend::{Block, blend_solid, draw_block};
use crate::blit_list::{Blend, BlitList};
use crate::damage::{BAND_HEIGHT, Damage};
use crate::geometry::ViewRect;
use crate::image::{Image, Pixels, RunPixels, Runs};
use crate::pixel::Pixel;

/// The part of an item that lies in one band.
///
/// A slice is small and self-contained, because painting a band evicts the blit list from the processor's cache.
/// Every coordinate in a picture or an image fits in 16 bits.
#[derive(Clone, Copy)]
struct Slice {
    image: u32,
    /// The index of the image's pixel that is drawn at `corner`.
    from: u32,
    corner: [u16; 2],
    width: u16,
    height: u8,
    opacity: u8,
    blend: Blend,
}

/// Draws one blit list. It holds the items that touch the damage, cut into a slice for each band.
pub(crate) struct Painter<'a> {
    level: Level,
    list: &'a BlitList,
    damage: &'a Damage,
    bands: Vec<Vec<Slice>>,
}

impl<'a> Painter<'a> {
    pub(crate) fn new(list: &'a BlitList, damage: &'a Damage) -> Self {
        let band_count = list.view.height().div_ceil(BAND_HEIGHT) as usize;
        let mut bands: Vec<_> =
            (0..band_count).map(|_| Vec::with_capacity(2 * list.items.len() / band_count)).collect();
        let is_full = damage.is_full();
        for item in &list.items {
            let (whole, drawn) = list.place(item);
            if drawn.is_empty() || !(is_full || damage.touches(drawn)) {
                continue;
            }
            let stride = list.image(item).size()[0];
            let (mut top, bottom) = (drawn.y() as u32, drawn.bottom() as u32);
            while top < bottom {
                let end = bottom.min((top / BAND_HEIGHT + 1) * BAND_HEIGHT);
                bands[(top / BAND_HEIGHT) as usize].push(Slice {
                    image: item.image,
                    from: (top as i32 - whole.y()) as u32 * stride + (drawn.x() - whole.x()) as u32,
                    corner: [drawn.x() as u16, top as u16],
                    width: drawn.width() as u16,
                    height: (end - top) as u8,
                    opacity: item.opacity,
                    blend: item.blend,
                });
                top = end;
            }
        }
        Self { level: Level::new(), list, damage, bands }
    }

    /// Makes the painter use this instruction set, and not the best one available.
    #[cfg(test)]
    pub(crate) fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Draws the damaged tiles of one of [`Damage::bands`], whose pixels are `rows`.
    pub(crate) fn paint(&self, band: ViewRect, rows: &mut [Pixel]) {
        let is_whole = !self.damage.tiles_of(band).contains(&false);
        let mut fill = |rect| dispatch!(self.level, simd => background::fill(simd, self.list, rect, band, rows));
        if is_whole {
            fill(band);
        } else {
            self.damage.pieces(band).for_each(fill);
        }
        let rows = bytemuck::cast_slice_mut(rows);
        dispatch!(self.level, simd => draw_items(simd, self, band, is_whole, rows));
    }

    /// Paints each damaged band into a scratch buffer, and passes it to `visit`. Only the damaged tiles have valid
    /// pixels.
    pub(crate) fn for_each_band(&self, mut visit: impl FnMut(ViewRect, &[Pixel])) {
        let mut buffer = bytemuck::zeroed_vec((self.list.view.width() * BAND_HEIGHT) as usize);
        for band in self.damage.bands().filter(|&band| self.damage.tiles_of(band).contains(&true)) {
            let rows = &mut buffer[..band.area() as usize];
            self.paint(band, rows);
            visit(band, rows);
        }
    }
}

#[simd]
fn draw_items<S: Simd>(simd: S, painter: &Painter<'_>, band: ViewRect, is_whole: bool, rows: &mut [u32]) {
    let (slices, images) = (&painter.bands[band.y() as usize / BAND_HEIGHT as usize], &painter.list.images[..]);
    if is_whole {
        for slice in slices {
            draw(simd, slice, &images[slice.image as usize], band, rows);
        }
        return;
    }
    for slice in slices {
        let (image, [x, y]) = (&images[slice.image as usize], slice.corner.map(i32::from));
        for piece in painter.damage.pieces(ViewRect::new(x, y, slice.width.into(), slice.height.into())) {
            let piece = Slice {
                from: slice.from + (piece.y() - y) as u32 * image.size()[0] + (piece.x() - x) as u32,
                corner: [piece.x() as u16, piece.y() as u16],
                width: piece.width() as u16,
                height: piece.height() as u8,
                ..*slice
            };
            draw(simd, &piece, image, band, rows);
        }
    }
}

#[inline(always)]
fn draw<S: Simd>(simd: S, slice: &Slice, image: &Image, band: ViewRect, rows: &mut [u32]) {
    /// Below this width, blending is quicker than calling `memcpy` for each row.
    const MIN_COPIED_WIDTH: usize = 48;

    let to = (u32::from(slice.corner[1]) - band.y() as u32) * band.width() + u32::from(slice.corner[0]);
    let pixmap = match image.pixels() {
        Pixels::Dense(pixmap) => pixmap,
        Pixels::Sparse(sparse) => {
            return draw_runs(simd, slice, &sparse.0, image.size()[0], &mut rows[to as usize..], band.width());
        }
    };
    let block = Block {
        source: &pixmap.words()[slice.from as usize..],
        source_stride: pixmap.width(),
        target: &mut rows[to as usize..],
        target_stride: band.width(),
        width: slice.width.into(),
        height: slice.height.into(),
    };
    match (slice.blend, slice.opacity) {
        (Blend::Normal, 255) if block.width >= MIN_COPIED_WIDTH && image.is_opaque() => block.copy(),
        (Blend::Normal, 255) => block.blend(simd),
        (blend, opacity) => draw_block(simd, block, blend, opacity),
    }
}

/// Draws a slice of a run-length encoded image of this width. `target` starts at the slice's first pixel.
#[simd]
#[inline(never)]
fn draw_runs<S: Simd>(simd: S, slice: &Slice, runs: &Runs, width: u32, target: &mut [u32], stride: u32) {
    let (left, top) = ((slice.from % width) as usize, (slice.from / width) as usize);
    for row in 0..usize::from(slice.height) {
        for index in 0..runs.count(top + row) {
            let Some((x, length, pixels)) = runs.cut(top + row, index, left, left + usize::from(slice.width)) else {
                continue;
            };
            let target = &mut target[row * stride as usize + x - left..];
            match pixels {
                RunPixels::Solid(pixel) if slice.blend == Blend::Normal => {
                    blend_solid(simd, pixel.faded(slice.opacity), &mut target[..length])
                }
                RunPixels::Solid(pixel) => {
                    let (pixel, target) = (pixel.faded(slice.opacity), bytemuck::cast_slice_mut(&mut target[..length]));
                    target.iter_mut().for_each(|below| *below = slice.blend.apply(pixel, *below));
                }
                RunPixels::Varied(pixels) => {
                    let source = bytemuck::cast_slice(pixels);
                    let block = Block { source, source_stride: 0, target, target_stride: 0, width: length, height: 1 };
                    draw_block(simd, block, slice.blend, slice.opacity);
                }
            }
        }
    }
}
