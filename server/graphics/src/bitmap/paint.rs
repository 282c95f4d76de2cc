//! Paints bitmaps permanently onto a sprite, which serves as a canvas.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use spritecast_protocol::{Pixel, Pixmap, ViewRect, display::TILE_SIDE, mul};
use spritecast_values::Error;

use super::Bitmap;
use crate::{
    limits::PAINT_PIXELS,
    sprite::{
        Sprite,
        editor::{FrameEditor, Write},
        frame::FrameImage,
    },
    vector::image::DrawMode,
};

/// A canvas is painted in blocks of this side, a multiple of a tile's, so that a large one is never all in memory.
const BLOCK_SIDE: u32 = 2_048;

/// A bitmap to paint, and where and how to paint it.
#[derive(Clone, Debug)]
pub struct PlacedBitmap {
    /// The pixels to paint.
    pub bitmap: Arc<Bitmap>,
    /// Where the bitmap's top-left lies on the canvas.
    pub position: [i32; 2],
    /// From 0 for invisible to 255 for opaque.
    pub opacity: u8,
    /// Removes from the canvas as much alpha as the bitmap would cover, instead of painting.
    pub erase: bool,
}

/// Returns a copy of `canvas` with the bitmaps painted on it in order. A sprite sheet is painted as one image, and an
/// animation on every frame.
pub fn paint_bitmaps(canvas: &Sprite, bitmaps: &[PlacedBitmap]) -> Result<Sprite, Error> {
    let bounds = bounds(canvas);
    let repainted = repainted_pixels(canvas, bitmaps);
    let bitmaps: Vec<&PlacedBitmap> = bitmaps.iter().filter(|placed| !placed.area(bounds).is_empty()).collect();
    let pixels: u64 =
        bitmaps.iter().map(|placed| u64::from(placed.bitmap.size[0]) * u64::from(placed.bitmap.size[1])).sum();
    let pixels = pixels.saturating_mul(canvas.pages().len() as u64).max(repainted);
    if pixels > PAINT_PIXELS {
        return Err(Error::limit(format!(
            "the looks cover {pixels} pixels, past the limit of {PAINT_PIXELS} for one drawing; send them in several requests"
        )));
    }
    let mut blocks = BTreeMap::<[u32; 2], Vec<&PlacedBitmap>>::new();
    for placed in bitmaps {
        let [columns, rows] = cells_under(placed.area(bounds), BLOCK_SIDE);
        for block in rows.flat_map(|row| columns.clone().map(move |column| [row, column])) {
            blocks.entry(block).or_default().push(placed);
        }
    }
    Ok(canvas.repainted(&|page| {
        for (block, bitmaps) in &blocks {
            let [top, left] = block.map(|index| (index * BLOCK_SIDE) as i32);
            paint_block(page, ViewRect::new(left, top, BLOCK_SIDE, BLOCK_SIDE).intersection(bounds), bitmaps);
        }
    }))
}

/// The most bytes that [`paint_bitmaps`] adds to the memory while `canvas` is still held. It depends only on sizes
/// and places.
pub fn paint_cost(canvas: &Sprite, bitmaps: &[PlacedBitmap]) -> usize {
    let bytes = size_of::<Pixel>() * repainted_pixels(canvas, bitmaps) as usize * (1 + canvas.copies_in_frames());
    // The coarser levels of a pyramid are a third of the first.
    if is_tiled(canvas) { bytes + bytes / 3 } else { bytes }
}

fn is_tiled(canvas: &Sprite) -> bool {
    matches!(canvas.pages()[0], FrameImage::Tiled(_))
}

fn bounds(canvas: &Sprite) -> ViewRect {
    let [width, height] = canvas.page_size();
    ViewRect::new(0, 0, width, height)
}

/// The pixels that painting makes again in all pages: those of the tiles that it touches, or of a whole plain image.
fn repainted_pixels(canvas: &Sprite, bitmaps: &[PlacedBitmap]) -> u64 {
    let (bounds, pages) = (bounds(canvas), canvas.pages().len() as u64);
    if !is_tiled(canvas) {
        return pages * bounds.area();
    }
    let [width, height] = cells_under(bounds, TILE_SIDE).map(|span| span.len());
    let mut is_touched = vec![false; width * height];
    for area in bitmaps.iter().map(|placed| placed.area(bounds)).filter(|area| !area.is_empty()) {
        let [columns, rows] = cells_under(area, TILE_SIDE);
        rows.for_each(|row| is_touched[row as usize * width + columns.start as usize..][..columns.len()].fill(true));
    }
    let tiles = is_touched.into_iter().filter(|&is_touched| is_touched).count() as u64;
    pages * bounds.area().min(tiles * u64::from(TILE_SIDE * TILE_SIDE))
}

/// The columns and the rows of a grid of squares under an area of a canvas.
fn cells_under(area: ViewRect, side: u32) -> [Range<u32>; 2] {
    [[area.x(), area.right()], [area.y(), area.bottom()]]
        .map(|[start, end]| start as u32 / side..(end as u32).div_ceil(side))
}

fn paint_block(page: &mut FrameEditor, block: ViewRect, bitmaps: &[&PlacedBitmap]) {
    // A brush is the same bitmap many times over, so the last pixels that were drawn are kept.
    let mut last: Option<(&Arc<Bitmap>, ViewRect, Pixmap)> = None;
    for placed in bitmaps {
        let area = placed.area(block);
        let window =
            ViewRect::new(area.x() - placed.position[0], area.y() - placed.position[1], area.width(), area.height());
        last.take_if(|(bitmap, drawn, _)| !Arc::ptr_eq(bitmap, &placed.bitmap) || *drawn != window);
        let (.., pixels) =
            last.get_or_insert_with(|| (&placed.bitmap, window, placed.bitmap.draw(DrawMode::Image, window)));
        page.write(pixels, [area.x(), area.y()], Write::Blend(&|target, source| placed.blend(target, source)));
    }
}

impl PlacedBitmap {
    fn area(&self, bounds: ViewRect) -> ViewRect {
        ViewRect::new(self.position[0], self.position[1], self.bitmap.size[0], self.bitmap.size[1]).intersection(bounds)
    }

    /// Paints a run of the bitmap's pixels onto as many of the canvas.
    fn blend(&self, target: &mut [Pixel], source: &[Pixel]) {
        for (target, source) in target.iter_mut().zip(source).filter(|(_, source)| source.alpha() > 0) {
            *target = match self.erase {
                true => target.faded(u8::MAX - mul(source.alpha(), self.opacity)),
                false => source.faded(self.opacity).over(*target),
            };
        }
    }
}
