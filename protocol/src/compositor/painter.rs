//! Draws the damaged part of a list, one band of rows at a time.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::background;
use super::blend::Block;
use crate::damage::{BAND, Damage};
use crate::{DisplayList, Image, Pixel, ViewRect};

/// The part of an item that lies in one band. It is small and needs no other record, since painting a band pushes the
/// list out of the processor's cache. No side of a picture or an image passes 16 bits.
#[derive(Clone, Copy)]
struct Slice {
    image: u32,
    /// The pixel of the image that is drawn at `corner`.
    from: u32,
    corner: [u16; 2],
    width: u16,
    height: u8,
    opacity: u8,
}

/// The items that touch the damage, cut into bands.
pub(crate) struct Painter<'a> {
    level: Level,
    list: &'a DisplayList,
    damage: &'a Damage,
    bands: Vec<Vec<Slice>>,
}

impl<'a> Painter<'a> {
    pub(crate) fn new(list: &'a DisplayList, damage: &'a Damage) -> Self {
        let band_count = list.view.height().div_ceil(BAND) as usize;
        let mut bands: Vec<_> =
            (0..band_count).map(|_| Vec::with_capacity(2 * list.items.len() / band_count)).collect();
        let is_full = damage.is_full();
        for item in &list.items {
            let (whole, drawn) = list.place(item);
            if drawn.is_empty() || !(is_full || damage.touches(drawn)) {
                continue;
            }
            let stride = list.image(item).pixmap().width();
            let (mut top, bottom) = (drawn.y() as u32, drawn.bottom() as u32);
            while top < bottom {
                let end = bottom.min((top / BAND + 1) * BAND);
                bands[(top / BAND) as usize].push(Slice {
                    image: item.image,
                    from: (top as i32 - whole.y()) as u32 * stride + (drawn.x() - whole.x()) as u32,
                    corner: [drawn.x() as u16, top as u16],
                    width: drawn.width() as u16,
                    height: (end - top) as u8,
                    opacity: item.opacity,
                });
                top = end;
            }
        }
        Self { level: Level::new(), list, damage, bands }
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
    let (slices, images) = (&painter.bands[band.y() as usize / BAND as usize], &painter.list.images[..]);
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
                from: slice.from + (piece.y() - y) as u32 * image.pixmap().width() + (piece.x() - x) as u32,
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
    /// Below this width a blend is quicker than a call to `memcpy` for each row.
    const MIN_COPIED_WIDTH: usize = 48;

    let to = (u32::from(slice.corner[1]) - band.y() as u32) * band.width() + u32::from(slice.corner[0]);
    let block = Block {
        source: &image.pixmap().words()[slice.from as usize..],
        source_stride: image.pixmap().width(),
        target: &mut rows[to as usize..],
        target_stride: band.width(),
        width: slice.width.into(),
        height: slice.height.into(),
    };
    match slice.opacity {
        255 if block.width >= MIN_COPIED_WIDTH && image.is_opaque() => block.copy(),
        255 => block.blend::<S, false>(simd, 255),
        opacity => block.blend::<S, true>(simd, opacity),
    }
}
