//! Draws the damaged part of a list, one band of rows at a time.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::background;
use super::blend::Block;
use crate::damage::{BAND, Damage};
use crate::{DisplayList, Image, Pixel, ViewRect};

/// An item, in the picture's coordinates.
#[derive(Clone, Copy)]
struct Placed<'a> {
    image: &'a Image,
    corner: [i32; 2],
    drawn: ViewRect,
    opacity: u8,
}

/// The items that touch the damage, sorted into bands.
pub(crate) struct Painter<'a> {
    level: Level,
    list: &'a DisplayList,
    damage: &'a Damage,
    placed: Vec<Placed<'a>>,
    /// For each band, indices into `placed`.
    bands: Vec<Vec<u32>>,
}

impl<'a> Painter<'a> {
    pub(crate) fn new(list: &'a DisplayList, damage: &'a Damage) -> Self {
        let band_count = list.view.height().div_ceil(BAND) as usize;
        let mut bands: Vec<_> =
            (0..band_count).map(|_| Vec::with_capacity(2 * list.items.len() / band_count)).collect();
        let mut placed = Vec::with_capacity(list.items.len());
        for item in &list.items {
            let (whole, drawn) = list.place(item);
            if damage.touches(drawn) {
                let crossed = (drawn.y() as u32 / BAND) as usize..(drawn.bottom() as u32).div_ceil(BAND) as usize;
                bands[crossed].iter_mut().for_each(|band| band.push(placed.len() as u32));
                placed.push(Placed {
                    image: list.image(item),
                    corner: [whole.x(), whole.y()],
                    drawn,
                    opacity: item.opacity,
                });
            }
        }
        Self { level: Level::new(), list, damage, placed, bands }
    }

    /// Uses another instruction set than the best.
    #[cfg(test)]
    pub(crate) fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Draws the damaged tiles of one of [`Damage::bands`], whose pixels are `rows`.
    pub(crate) fn paint(&self, band: ViewRect, rows: &mut [Pixel]) {
        let is_whole = !self.damage.tiles_of(band).contains(&false);
        if is_whole {
            background::fill(self.list, band, band, rows);
        } else {
            self.damage.pieces(band).for_each(|piece| background::fill(self.list, piece, band, rows));
        }
        let rows = bytemuck::cast_slice_mut(rows);
        dispatch!(self.level, simd => draw_items(simd, self, band, is_whole, rows));
    }

    /// Paints each band that has damage into a spare buffer, and shows it to `take`. Only its damaged tiles are right.
    pub(crate) fn for_each_band(&self, mut take: impl FnMut(ViewRect, &[Pixel])) {
        let mut buffer = bytemuck::zeroed_vec((self.list.view.width() * BAND) as usize);
        for band in self.damage.bands().filter(|&band| self.damage.tiles_of(band).contains(&true)) {
            let rows = &mut buffer[..band.area() as usize];
            self.paint(band, rows);
            take(band, rows);
        }
    }
}

#[simd]
fn draw_items<S: Simd>(simd: S, painter: &Painter<'_>, band: ViewRect, is_whole: bool, rows: &mut [u32]) {
    for &index in &painter.bands[band.y() as usize / BAND as usize] {
        let item = &painter.placed[index as usize];
        let rect = item.drawn.intersection(band);
        if is_whole {
            draw(simd, item, rect, band, rows);
        } else {
            for piece in painter.damage.pieces(rect) {
                draw(simd, item, piece, band, rows);
            }
        }
    }
}

#[inline(always)]
fn draw<S: Simd>(simd: S, item: &Placed, rect: ViewRect, band: ViewRect, rows: &mut [u32]) {
    /// Below this width a blend is quicker than a call to `memcpy` for each row.
    const MIN_COPIED_WIDTH: usize = 48;

    let pixmap = item.image.pixmap();
    let (source_stride, target_stride) = (pixmap.width() as usize, band.width() as usize);
    let from = (rect.y() - item.corner[1]) as usize * source_stride + (rect.x() - item.corner[0]) as usize;
    let block = Block {
        source: &pixmap.words()[from..],
        source_stride,
        target: &mut rows[(rect.y() - band.y()) as usize * target_stride + rect.x() as usize..],
        target_stride,
        width: rect.width() as usize,
        height: rect.height() as usize,
    };
    match item.opacity {
        255 if item.image.is_opaque() && block.width >= MIN_COPIED_WIDTH => block.copy(),
        255 => block.blend::<S, false>(simd, 255),
        opacity => block.blend::<S, true>(simd, opacity),
    }
}
