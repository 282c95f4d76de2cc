//! Tests whether two objects of any size touch, and says what the test costs.

use std::ops::ControlFlow;

use spritecast_graphics::{Mask, TileSolids};
use spritecast_protocol::WorldRect;

use crate::{
    model::Collide,
    store::{Flags, Objects, Slot},
};

/// A pixel test of this area counts as one more pair.
const PIXELS_PER_WORK: u64 = 4096;

/// The solid pixels of an object, at one place.
#[derive(Clone, Copy)]
pub(crate) struct Collider<'a> {
    pub rect: WorldRect,
    /// `None` if all of `rect` is solid, or if `tiles` says what is.
    pub mask: Option<&'a Mask>,
    pub tiles: Option<TileSolids<'a>>,
}

impl<'a> Collider<'a> {
    /// The collider of an object with [`Flags::COLLIDES`].
    pub fn of(objects: &'a Objects, slot: Slot) -> Self {
        Self::new(objects, objects.columns().rect(slot), objects.columns().bitmap[slot as usize])
    }

    /// The collider of an entry of the bitmap table, placed at `rect`.
    pub(super) fn new(objects: &'a Objects, rect: WorldRect, bitmap: u32) -> Self {
        let entry = objects.bitmaps().get(bitmap);
        let tiles = entry.and_then(|entry| entry.bitmap.tile_solids());
        let masked = entry.filter(|entry| entry.solidity == Collide::Pixel && tiles.is_none());
        Self { rect, mask: masked.map(|entry| entry.bitmap.mask()), tiles }
    }

    pub fn offset(self, [dx, dy]: [i32; 2]) -> Self {
        Self { rect: self.rect.offset(dx, dy), ..self }
    }

    /// The work of [`Self::touches`]. It depends on no cache, so every run reaches the limit at the same tick.
    pub fn work(self, other: Collider<'_>) -> usize {
        let both = self.rect.intersection(other.rect);
        match (self.tiles, other.tiles) {
            (None, None) => pair_work(self.rect, other.rect),
            (Some(tiles), None) => pair_work(self.rect, other.rect) + tiles.work(both.seen_from(self.rect)),
            (None, Some(_)) => other.work(self),
            (Some(_), Some(_)) => 1,
        }
    }

    /// Whether a solid pixel of one lies on a solid pixel of the other. Two tile maps never touch.
    pub fn touches(self, other: Collider<'_>) -> bool {
        match (self.tiles, other.tiles) {
            (None, None) => self.masks_touch(other),
            (Some(tiles), None) => {
                let found = tiles.visit(self.rect.intersection(other.rect).seen_from(self.rect), |piece, mask| {
                    let rect = WorldRect::new(piece.x(), piece.y(), piece.width(), piece.height());
                    let piece = Collider { rect: rect.offset(self.rect.x(), self.rect.y()), mask, tiles: None };
                    if piece.masks_touch(other) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                found.is_break()
            }
            (None, Some(_)) => other.touches(self),
            (Some(_), Some(_)) => false,
        }
    }

    fn masks_touch(self, other: Collider<'_>) -> bool {
        let both = self.rect.intersection(other.rect);
        let bits = |Collider { rect, mask, .. }: Collider<'_>, x: i32, y: i32| {
            mask.map_or(u64::MAX, |mask| mask.bits((x - rect.x()) as usize, (y - rect.y()) as usize))
        };
        // Most shapes are fullest about their middle, so a search from there ends soonest.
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

/// The work of testing the masks of two boxes.
fn pair_work(a: WorldRect, b: WorldRect) -> usize {
    let both = a.intersection(b);
    1 + (u64::from(both.width().next_multiple_of(64)) * u64::from(both.height()) / PIXELS_PER_WORK) as usize
}

/// Whether two objects are allowed to touch: they share a screen, neither descends from the other, and `hits` agrees.
pub(crate) fn may_touch(objects: &Objects, a: Slot, b: Slot) -> bool {
    let columns = objects.columns();
    let accepts = |one: Slot, other: Slot| {
        // The flag spares most objects a read of their record, which is seldom in the processor's cache.
        if !columns.flags(one).contains(Flags::NEEDS_FILTER) {
            return true;
        }
        let hits = objects.record(one).extra.hits.as_ref();
        hits.is_none_or(|hits| objects.record(other).extra.tags.iter().any(|tag| hits.contains(tag)))
            && columns.ancestry(one).all(|member| member != other)
    };
    columns.screen(a) == columns.screen(b) && accepts(a, b) && accepts(b, a)
}
