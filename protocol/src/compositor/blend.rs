//! Alpha-blends one block of pixels over another, with SIMD.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use crate::blit_list::Blend;
use crate::pixel::Pixel;

/// The most pixels in a vector.
const MAX_LANES: usize = 16;

/// A vector that is loaded from index `MAX_LANES - n` of these is a mask of its first `n` lanes.
const TAIL_MASKS: [[u32; MAX_LANES]; 2] = [[u32::MAX; MAX_LANES], [0; MAX_LANES]];

/// What is done with the source: it is drawn over the target as it is, faded and drawn over it, or faded and added.
const OVER: u8 = 0;
const FADED: u8 = 1;
const ADDED: u8 = 2;

/// A rectangle of pixels to draw. `source` and `target` each run from the rectangle's first pixel to the end of their
/// buffer.
pub(crate) struct Block<'a> {
    pub(crate) source: &'a [u32],
    pub(crate) source_stride: u32,
    pub(crate) target: &'a mut [u32],
    pub(crate) target_stride: u32,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

impl Block<'_> {
    /// Draws a source that is fully opaque.
    #[inline(always)]
    pub(super) fn copy(self) {
        for row in 0..self.height {
            let source = &self.source[row * self.source_stride as usize..][..self.width];
            self.target[row * self.target_stride as usize..][..self.width].copy_from_slice(source);
        }
    }

    /// Draws the source over the target.
    #[inline(always)]
    pub(super) fn blend<S: Simd>(self, simd: S) {
        // With a constant number of vectors, the loop over a row of a typical sprite is unrolled. The browser's
        // module does without those copies.
        match self.width.div_ceil(S::u32s::LEN) {
            1 if !cfg!(target_family = "wasm") => self.blend_rows::<S, OVER>(simd, 255, 1),
            2 if !cfg!(target_family = "wasm") => self.blend_rows::<S, OVER>(simd, 255, 2),
            4 if !cfg!(target_family = "wasm") => self.blend_rows::<S, OVER>(simd, 255, 4),
            vectors => self.blend_rows::<S, OVER>(simd, 255, vectors),
        }
    }

    /// Fades the source, and puts it on the target.
    pub(crate) fn draw(self, blend: Blend, opacity: u8) {
        dispatch!(Level::new(), simd => draw_block(simd, self, blend, opacity));
    }

    /// Blends rows that are `vectors` vectors long.
    ///
    /// The loops use no iterators, since one that was not inlined would be compiled for the baseline instruction set.
    #[inline(always)]
    fn blend_rows<S: Simd, const MODE: u8>(self, simd: S, opacity: u8, vectors: usize) {
        let lanes = S::u32s::LEN;
        // A row's last vector may overhang the row. The extra pixels are masked to transparent, and so change nothing.
        let (last, length) = ((vectors - 1) * lanes, vectors * lanes);
        let mask = S::u32s::from_slice(simd, &TAIL_MASKS.as_flattened()[MAX_LANES - (self.width - last)..][..lanes]);
        let factor = S::u16s::splat(simd, opacity.into());
        // A 32-bit offset cannot overflow an index, so each buffer needs only one bounds check for each row.
        let (mut from, mut to, mut rows) = (0u32, 0u32, self.height);
        while rows > 0
            && let Some(source) = self.source.get(from as usize..from as usize + length)
            && let Some(target) = self.target.get_mut(to as usize..to as usize + length)
        {
            let mut at = 0;
            while at < last {
                let pixels = S::u32s::from_slice(simd, &source[at..at + lanes]);
                over::<S, MODE>(simd, pixels, factor, &mut target[at..at + lanes]);
                at += lanes;
            }
            over::<S, MODE>(simd, S::u32s::from_slice(simd, &source[last..]) & mask, factor, &mut target[last..]);
            (from, to, rows) = (from + self.source_stride, to + self.target_stride, rows - 1);
        }
        while rows > 0 {
            let (source, target) = (&self.source[from as usize..][..self.width], &mut self.target[to as usize..]);
            blend_padded::<S, MODE>(simd, source, factor, target);
            (from, to, rows) = (from + self.source_stride, to + self.target_stride, rows - 1);
        }
    }
}

/// Draws a block in any way. Callers that are not hot share this one copy of the code.
#[simd]
#[inline(never)]
pub(super) fn draw_block<S: Simd>(simd: S, block: Block<'_>, blend: Blend, opacity: u8) {
    let vectors = block.width.div_ceil(S::u32s::LEN);
    match blend {
        Blend::Normal => block.blend_rows::<S, FADED>(simd, opacity, vectors),
        Blend::Add => block.blend_rows::<S, ADDED>(simd, opacity, vectors),
    }
}

/// Draws each of `colors` over `target`, faded by the pixel of `mask`, whose four channels are equal.
pub(crate) fn blend_masked(colors: &[Pixel], mask: &[Pixel], target: &mut [Pixel]) {
    dispatch!(Level::new(), simd => blend_masked_with(simd, colors, mask, target));
}

#[simd]
fn blend_masked_with<S: Simd>(simd: S, colors: &[Pixel], mask: &[Pixel], target: &mut [Pixel]) {
    let (lanes, mut at) = (S::u32s::LEN, 0);
    while at + lanes <= target.len() {
        let source = S::u32s::from_slice(simd, bytemuck::cast_slice(&colors[at..at + lanes]));
        let alphas: S::u16s = S::u32s::from_slice(simd, bytemuck::cast_slice(&mask[at..at + lanes])).bitcast();
        over::<S, FADED>(simd, source, alphas >> 8, bytemuck::cast_slice_mut(&mut target[at..at + lanes]));
        at += lanes;
    }
    while at < target.len() {
        target[at] = colors[at].faded(mask[at].alpha()).over(target[at]);
        at += 1;
    }
}

/// Sets all of `target` to one colour. The compiler would not use vectors for that where it optimises for size.
#[inline(always)]
pub(super) fn fill_solid<S: Simd>(simd: S, color: Pixel, target: &mut [u32]) {
    let (word, lanes, length) = (bytemuck::cast(color), S::u32s::LEN, target.len());
    if length < 2 * lanes {
        return target.fill(word);
    }
    let (vector, mut at) = (S::u32s::splat(simd, word), 0);
    while at < length {
        // The last pair of vectors overlaps the one before it.
        let pair = &mut target[at.min(length - 2 * lanes)..][..2 * lanes];
        vector.store_slice(&mut pair[..lanes]);
        vector.store_slice(&mut pair[lanes..]);
        at += 2 * lanes;
    }
}

/// Draws one colour over all of `target`.
#[inline(always)]
pub(super) fn blend_solid<S: Simd>(simd: S, color: Pixel, target: &mut [u32]) {
    let (word, lanes) = (bytemuck::cast(color), S::u32s::LEN);
    if color.is_opaque() {
        return fill_solid(simd, color, target);
    }
    let mut at = 0;
    while at + lanes <= target.len() {
        over::<S, OVER>(simd, S::u32s::splat(simd, word), S::u16s::splat(simd, 255), &mut target[at..at + lanes]);
        at += lanes;
    }
    while at < target.len() {
        target[at] = bytemuck::cast(color.over(bytemuck::cast(target[at])));
        at += 1;
    }
}

/// Blends a row that is so near the end of a buffer that its last vector would not fit.
#[simd]
#[inline(never)]
fn blend_padded<S: Simd, const MODE: u8>(simd: S, source: &[u32], opacity: S::u16s, target: &mut [u32]) {
    let lanes = S::u32s::LEN;
    let mut at = 0;
    while at + lanes <= source.len() {
        over::<S, MODE>(simd, S::u32s::from_slice(simd, &source[at..at + lanes]), opacity, &mut target[at..at + lanes]);
        at += lanes;
    }
    let (count, mut above, mut below) = (source.len() - at, [0; MAX_LANES], [0; MAX_LANES]);
    above[..count].copy_from_slice(&source[at..]);
    below[..count].copy_from_slice(&target[at..][..count]);
    over::<S, MODE>(simd, S::u32s::from_slice(simd, &above[..lanes]), opacity, &mut below[..lanes]);
    target[at..][..count].copy_from_slice(&below[..count]);
}

/// Draws one vector of pixels over `target`, as [`Blend::apply`] does.
#[inline(always)]
fn over<S: Simd, const MODE: u8>(simd: S, source: S::u32s, opacity: S::u16s, target: &mut [u32]) {
    let source = if MODE == OVER { source } else { scale(simd, source, opacity) };
    let rest = if cfg!(target_endian = "little") { !source >> 24 } else { !source & 0xff };
    let below = S::u32s::from_slice(simd, target);
    let below = if MODE == ADDED { below } else { scale(simd, below, (rest | (rest << 16)).bitcast()) };
    let sum: S::u32s = source.bitcast::<S::u8s>().saturating_add(below.bitcast::<S::u8s>()).bitcast();
    sum.store_slice(target);
}

/// Multiplies each channel by the factor in its 16-bit lane, rounding as [`crate::mul`] does.
#[inline(always)]
fn scale<S: Simd>(simd: S, pixels: S::u32s, factor: S::u16s) -> S::u32s {
    let pairs: S::u16s = pixels.bitcast();
    let (low, high) = ((pairs & 0xff) * factor + 128, (pairs >> 8) * factor + 128);
    (divide_by_255(simd, low) | (divide_by_255(simd, high) << 8)).bitcast()
}

/// Takes the upper half of each lane's product with 257. For a product of two bytes plus 128, that is the rounded quotient.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only AVX2 has a way of its own"))]
fn divide_by_255<S: Simd>(simd: S, lanes: S::u16s) -> S::u16s {
    #[cfg(target_arch = "x86_64")]
    if let (16, Some(avx2)) = (S::u16s::LEN, simd.level().as_avx2()) {
        use std::arch::x86_64::{__m256i, _mm256_mulhi_epu16, _mm256_set1_epi16};

        use fearless_simd::u16x16;

        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply(avx2: Avx2, lanes: __m256i) -> __m256i {
                _mm256_mulhi_epu16(lanes, _mm256_set1_epi16(257))
            }
        );
        let product: u16x16<_> = multiply(avx2, u16x16::from_slice(avx2, lanes.as_slice()).into()).simd_into(avx2);
        return S::u16s::from_slice(simd, product.as_slice());
    }
    (lanes + (lanes >> 8)) >> 8
}
