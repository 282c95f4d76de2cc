//! Fills parts of a picture with a blit list's background.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::blend::fill_solid;
use crate::blit_list::{Background, BlitList};
use crate::geometry::ViewRect;
use crate::pixel::Pixel;

/// Fills `rect` of the picture. `rect` lies inside `band`, whose pixels are `rows`.
#[simd]
#[inline(never)]
pub(super) fn fill<S: Simd>(simd: S, list: &BlitList, rect: ViewRect, band: ViewRect, rows: &mut [Pixel]) {
    let inside = list.world_area().intersection(rect);
    let stride = band.width() as usize;
    let span = |rect: ViewRect, y: i32| {
        let start = (y - band.y()) as usize * stride + rect.x() as usize;
        start..start + rect.width() as usize
    };
    if inside != rect {
        (rect.y()..rect.bottom()).for_each(|y| bytemuck::fill_zeroes(&mut rows[span(rect, y)]));
    }
    if inside.is_empty() {
        return;
    }
    match &list.background {
        Background::Color(color) => {
            for y in inside.y()..inside.bottom() {
                fill_solid(simd, *color, bytemuck::cast_slice_mut(&mut rows[span(inside, y)]));
            }
        }
        Background::Tiled(image) => {
            let tile = image.pixmap();
            let phase = (inside.x() + list.view.x()) as u32 % tile.width();
            let mut row = (inside.y() + list.view.y()) as u32 % tile.height();
            for y in inside.y()..inside.bottom() {
                repeat(tile.row(row), phase as usize, &mut rows[span(inside, y)]);
                row = if row + 1 == tile.height() { 0 } else { row + 1 };
            }
        }
    }
}

/// Fills `target` with repetitions of `pattern`, starting at the pattern's pixel `phase`.
#[inline(always)]
fn repeat(pattern: &[Pixel], phase: usize, target: &mut [Pixel]) {
    let first = target.len().min(pattern.len() - phase);
    target[..first].copy_from_slice(&pattern[phase..][..first]);
    let rest = &mut target[first..];
    if rest.is_empty() {
        return;
    }
    let mut filled = rest.len().min(pattern.len());
    rest[..filled].copy_from_slice(&pattern[..filled]);
    while filled < rest.len() {
        let count = filled.min(rest.len() - filled);
        rest.copy_within(..count, filled);
        filled += count;
    }
}
