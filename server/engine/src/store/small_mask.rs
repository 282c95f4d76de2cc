//! Collision masks of at most 32 by 32 pixels, laid out so that two are compared in a few vector instructions.

use fearless_simd::{Simd, prelude::*, u32x16};
use spritecast_graphics::Mask;

const SIDE: usize = 32;

/// One word for each row, with [`SIDE`] empty rows above and below, so that a vertical offset needs no branch.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct SmallMask([u32; 3 * SIDE]);

impl SmallMask {
    /// The most pixels along either axis.
    pub const SIDE: usize = SIDE;
    pub const EMPTY: Self = Self([0; 3 * SIDE]);

    #[inline]
    pub(super) fn fits(size: [u32; 2]) -> bool {
        size.iter().all(|&side| side as usize <= SIDE)
    }

    /// A box in which every pixel is solid. The size must fit.
    pub(super) fn filled([width, height]: [u32; 2]) -> Self {
        let mut small = Self::EMPTY;
        small.0[SIDE..][..height as usize].fill(((1u64 << width) - 1) as u32);
        small
    }

    /// A copy of a mask whose size fits.
    pub(super) fn new(mask: &Mask) -> Self {
        let mut small = Self::EMPTY;
        for (row, bits) in small.0[SIDE..].iter_mut().zip(mask.leftmost_bits()) {
            *row = bits as u32;
        }
        small
    }

    #[cfg(test)]
    pub fn from_rows(rows: [u32; SIDE]) -> Self {
        let mut small = Self::EMPTY;
        small.0[SIDE..2 * SIDE].copy_from_slice(&rows);
        small
    }

    /// From the top down, each with its leftmost pixel in the lowest bit.
    #[inline(always)]
    pub fn rows(&self) -> &[u32] {
        &self.0[SIDE..2 * SIDE]
    }

    /// Whether no pixel is solid.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows().iter().fold(0, |union, row| union | row) == 0
    }

    /// Whether a solid pixel lies on one of `other`, which is offset by `[dx, dy]`. Their boxes must overlap.
    #[inline(always)]
    pub fn touches<S: Simd>(&self, simd: S, other: &Self, [dx, dy]: [i32; 2]) -> bool {
        let (own, theirs) = (self.rows(), &other.0[(SIDE as i32 - dy) as usize % (2 * SIDE)..][..SIDE]);
        let (own_shift, their_shift) = (dx.max(0) as u32, (-dx).max(0) as u32);
        let upper = (u32x16::from_slice(simd, &own[..16]) >> own_shift)
            & (u32x16::from_slice(simd, &theirs[..16]) >> their_shift);
        let lower = (u32x16::from_slice(simd, &own[16..]) >> own_shift)
            & (u32x16::from_slice(simd, &theirs[16..]) >> their_shift);
        (upper | lower).simd_eq(0).any_false()
    }
}
