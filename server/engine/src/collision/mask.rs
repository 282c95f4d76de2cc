//! Tests whether the solid pixels of two objects overlap.

use fearless_simd::{Simd, prelude::*, u32x16};
use spritecast_graphics::Mask;
use spritecast_protocol::WorldRect;

/// What of an object is solid, at one place.
#[derive(Clone, Copy)]
pub(crate) struct Solid<'a> {
    pub rect: WorldRect,
    /// Without one, the whole of `rect`.
    pub mask: Option<&'a Mask>,
}

impl Solid<'_> {
    /// The same, somewhere else.
    pub fn offset(self, [dx, dy]: [i32; 2]) -> Self {
        Self { rect: self.rect.offset(dx, dy), ..self }
    }

    /// Whether a solid pixel of one lies on a solid pixel of the other.
    pub fn touches(self, other: Self) -> bool {
        let both = self.rect.intersection(other.rect);
        let bits = |solid: Self, x: i32, y: i32| {
            solid.mask.map_or(u64::MAX, |mask| mask.bits((x - solid.rect.x()) as usize, (y - solid.rect.y()) as usize))
        };
        // Shapes are fullest about their middle, so a search from there ends soonest.
        let middle = both.y() + (both.height() / 2) as i32;
        for y in (middle..both.bottom()).chain(both.y()..middle) {
            for x in (both.x()..both.right()).step_by(64) {
                let inside = u64::MAX >> (64 - (both.right() - x).min(64));
                if bits(self, x, y) & bits(other, x, y) & inside != 0 {
                    return true;
                }
            }
        }
        false
    }
}

const SIDE: usize = 32;

/// The mask of a small look, between empty rows, so that two are compared in a few instructions and with no branch.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Tile([u32; 3 * SIDE]);

impl Tile {
    pub const EMPTY: Self = Self([0; 3 * SIDE]);

    pub fn fits(size: [u32; 2]) -> bool {
        size.iter().all(|&side| side as usize <= SIDE)
    }

    /// A whole box, which must fit.
    pub fn solid([width, height]: [u32; 2]) -> Self {
        let mut tile = Self::EMPTY;
        tile.0[SIDE..][..height as usize].fill(((1u64 << width) - 1) as u32);
        tile
    }

    /// A mask, which must fit.
    pub fn new(mask: &Mask) -> Self {
        let mut tile = Self::EMPTY;
        tile.0[SIDE..].iter_mut().zip(mask.leftmost_bits()).for_each(|(row, word)| *row = word as u32);
        tile
    }

    /// Whether it touches `other`, whose box overlaps its own and begins this far from it.
    #[inline(always)]
    pub fn touches<S: Simd>(&self, simd: S, other: &Self, [dx, dy]: [i32; 2]) -> bool {
        let (own, theirs) = (&self.0[SIDE..2 * SIDE], &other.0[(SIDE as i32 - dy) as usize % (2 * SIDE)..][..SIDE]);
        let (own_shift, their_shift) = (dx.max(0) as u32, (-dx).max(0) as u32);
        let upper = (u32x16::from_slice(simd, &own[..16]) >> own_shift)
            & (u32x16::from_slice(simd, &theirs[..16]) >> their_shift);
        let lower = (u32x16::from_slice(simd, &own[16..]) >> own_shift)
            & (u32x16::from_slice(simd, &theirs[16..]) >> their_shift);
        (upper | lower).simd_eq(0).any_false()
    }
}
