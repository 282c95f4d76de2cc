//! Draws a block of pixels over another, a vector at a time.

use fearless_simd::prelude::*;

use crate::Pixel;

/// The most pixels in a vector.
const MAX_LANES: usize = 16;

/// Loaded from `MAX_LANES - n`, this keeps the first n lanes.
const TAIL_MASKS: [[u32; MAX_LANES]; 2] = [[u32::MAX; MAX_LANES], [0; MAX_LANES]];

/// Rows of pixels, each side from its first pixel to the end of its buffer.
pub(super) struct Block<'a> {
    pub(super) source: &'a [u32],
    pub(super) source_stride: usize,
    pub(super) target: &'a mut [u32],
    pub(super) target_stride: usize,
    pub(super) width: usize,
    pub(super) height: usize,
}

impl Block<'_> {
    /// For a source that is opaque.
    #[inline(always)]
    pub(super) fn copy(self) {
        for row in 0..self.height {
            let source = &self.source[row * self.source_stride..][..self.width];
            self.target[row * self.target_stride..][..self.width].copy_from_slice(source);
        }
    }

    /// `opacity` counts only if `FADED`.
    #[inline(always)]
    pub(super) fn blend<S: Simd, const FADED: bool>(self, simd: S, opacity: u8) {
        let lanes = S::u32s::LEN;
        // A row's last vector runs on past it with transparent pixels, which change nothing.
        let last = (self.width - 1) / lanes * lanes;
        let mask = S::u32s::from_slice(simd, &TAIL_MASKS.as_flattened()[MAX_LANES - (self.width - last)..][..lanes]);
        let factor = S::u16s::splat(simd, opacity.into());
        for row in 0..self.height {
            let (from, to) = (row * self.source_stride, row * self.target_stride);
            let (Some(source), Some(target)) =
                (self.source.get(from..from + last + lanes), self.target.get_mut(to..to + last + lanes))
            else {
                blend_slowly(&self.source[from..][..self.width], &mut self.target[to..][..self.width], opacity);
                continue;
            };
            let ((source, source_tail), (target, target_tail)) = (source.split_at(last), target.split_at_mut(last));
            for (source, target) in source.chunks_exact(lanes).zip(target.chunks_exact_mut(lanes)) {
                over::<S, FADED>(simd, S::u32s::from_slice(simd, source), factor, target);
            }
            over::<S, FADED>(simd, S::u32s::from_slice(simd, source_tail) & mask, factor, target_tail);
        }
    }
}

/// For a row so near the end of a buffer that a whole vector does not fit.
#[cold]
fn blend_slowly(source: &[u32], target: &mut [u32], opacity: u8) {
    for (source, target) in source.iter().zip(target) {
        let [source, below] = [*source, *target].map(bytemuck::cast::<u32, Pixel>);
        *target = bytemuck::cast(source.faded(opacity).over(below));
    }
}

#[inline(always)]
fn over<S: Simd, const FADED: bool>(simd: S, source: S::u32s, opacity: S::u16s, target: &mut [u32]) {
    let source = if FADED { scale::<S>(source, opacity) } else { source };
    let rest = if cfg!(target_endian = "little") { !source >> 24 } else { !source & 0xff };
    let below = scale::<S>(S::u32s::from_slice(simd, target), (rest | (rest << 16)).bitcast());
    let sum: S::u32s = source.bitcast::<S::u8s>().saturating_add(below.bitcast::<S::u8s>()).bitcast();
    sum.store_slice(target);
}

/// [`crate::mul`] of each channel and the factor in the 16-bit lane that holds it.
#[inline(always)]
fn scale<S: Simd>(pixels: S::u32s, factor: S::u16s) -> S::u32s {
    let pairs: S::u16s = pixels.bitcast();
    let (low, high) = ((pairs & 0xff) * factor + 128, (pairs >> 8) * factor + 128);
    (((low + (low >> 8)) >> 8) | ((high + (high >> 8)) & 0xff00)).bitcast()
}
