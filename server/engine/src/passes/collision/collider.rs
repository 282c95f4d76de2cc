//! Tests whether two objects of any size touch, and says what the test costs.

use std::ops::ControlFlow;

use spritecast_graphics::{CellCache, Mask, TileSolids};
use spritecast_protocol::{ViewRect, WorldRect};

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
    #[inline(always)]
    pub fn of(objects: &'a Objects, slot: Slot) -> Self {
        if objects.columns().flags(slot).contains(Flags::HAS_HITBOX) {
            return Self::filled(objects.solid_rect(slot));
        }
        Self::new(objects, objects.columns().rect(slot), objects.columns().bitmap[slot as usize])
    }

    /// A collider of which all of `rect` is solid.
    #[inline]
    pub fn filled(rect: WorldRect) -> Self {
        Self { rect, mask: None, tiles: None }
    }

    /// The collider of an entry of the bitmap table, placed at `rect`.
    #[inline(always)]
    pub(super) fn new(objects: &'a Objects, rect: WorldRect, bitmap: u32) -> Self {
        let entry = objects.bitmaps().get(bitmap);
        let tiles = entry.and_then(|entry| entry.bitmap.tile_solids());
        let masked = entry.filter(|entry| entry.solidity == Collide::Pixel && tiles.is_none());
        Self { rect, mask: masked.map(|entry| entry.bitmap.mask()).filter(|mask| !mask.is_full()), tiles }
    }

    /// Whether all of `rect` is solid.
    #[inline]
    pub fn is_box(self) -> bool {
        self.mask.is_none() && self.tiles.is_none()
    }

    /// The work of [`Self::visit_pieces`].
    #[inline]
    pub fn work_of_pieces(self, area: WorldRect) -> usize {
        self.tiles.map_or(0, |tiles| tiles.work(self.rect.intersection(area).seen_from(self.rect)))
    }

    /// Visits the collider if its box overlaps `area`, or for a tile map, the solid parts of its cells that do.
    #[inline]
    pub fn visit_pieces(self, area: WorldRect, visit: impl FnMut(Self) -> ControlFlow<()>) -> ControlFlow<()> {
        self.visit_cached_pieces(area, None, visit)
    }

    /// The same, with a cache for a map's cells.
    #[inline]
    pub fn visit_cached_pieces(
        self,
        area: WorldRect,
        cache: Option<&mut CellCache>,
        mut visit: impl FnMut(Self) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let both = self.rect.intersection(area);
        match self.tiles {
            _ if both.is_empty() => ControlFlow::Continue(()),
            None => visit(self),
            Some(tiles) => tiles.visit(both.seen_from(self.rect), cache, |piece, mask| {
                let rect = WorldRect::new(piece.x(), piece.y(), piece.width(), piece.height());
                visit(Self { rect: rect.offset(self.rect.x(), self.rect.y()), mask, tiles: None })
            }),
        }
    }

    /// The 64 pixels to the right from one within `rect`. Those past `rect` may be set, and a tile map counts as a box.
    #[inline]
    pub fn mask_bits(self, x: i32, y: i32) -> u64 {
        self.mask.map_or(u64::MAX, |mask| mask.bits((x - self.rect.x()) as usize, (y - self.rect.y()) as usize))
    }

    /// A pixel that is solid in both colliders, if there is one. A tile map counts as a box.
    #[inline]
    pub fn common_pixel(self, other: Collider<'_>) -> Option<[i32; 2]> {
        let both = self.rect.intersection(other.rect);
        // Most shapes are fullest about their middle, so a search from there ends soonest.
        let middle = both.y() + (both.height() / 2) as i32;
        for y in (middle..both.bottom()).chain(both.y()..middle) {
            for x in (both.x()..both.right()).step_by(64) {
                let inside = u64::MAX >> (64 - (both.right() - x).min(64));
                let common = self.mask_bits(x, y) & other.mask_bits(x, y) & inside;
                if common != 0 {
                    return Some([x + common.trailing_zeros() as i32, y]);
                }
            }
        }
        None
    }

    /// Whether there is a [`Self::common_pixel`].
    #[inline]
    fn shares_pixel(self, other: Collider<'_>) -> bool {
        let both = self.rect.intersection(other.rect);
        match (self.mask, other.mask) {
            _ if both.is_empty() => false,
            (None, None) => true,
            // Small parts of masks take a loop without a branch.
            (Some(mask), None) | (None, Some(mask)) if both.width().max(both.height()) <= 64 => {
                let part = both.seen_from(if self.mask.is_some() { self.rect } else { other.rect });
                rows(mask, part).fold(0, |union, row| union | row) << (64 - part.width()) != 0
            }
            (Some(own), Some(theirs)) if both.width().max(both.height()) <= 64 => {
                let pairs = rows(own, both.seen_from(self.rect)).zip(rows(theirs, both.seen_from(other.rect)));
                pairs.fold(0, |union, (one, other)| union | one & other) != 0
            }
            _ => self.common_pixel(other).is_some(),
        }
    }

    #[inline]
    pub fn offset(self, [dx, dy]: [i32; 2]) -> Self {
        Self { rect: self.rect.offset(dx, dy), ..self }
    }

    /// The work of [`Self::touches`]. It depends on no cache, so every run reaches the limit at the same tick.
    #[inline]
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
    #[inline]
    pub fn touches(self, other: Collider<'_>) -> bool {
        match (self.tiles, other.tiles) {
            (None, None) => self.shares_pixel(other),
            (Some(_), None) => {
                let meets = |piece: Self| match piece.shares_pixel(other) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                };
                self.visit_pieces(other.rect, meets).is_break()
            }
            (None, Some(_)) => other.touches(self),
            (Some(_), Some(_)) => false,
        }
    }
}

/// The 64 pixels from the left of a part of a mask, for each of its rows.
#[inline]
fn rows(mask: &Mask, part: ViewRect) -> impl Iterator<Item = u64> {
    mask.column_bits(part.x() as usize, part.y() as usize..part.bottom() as usize)
}

/// The work of testing the masks of two boxes.
fn pair_work(a: WorldRect, b: WorldRect) -> usize {
    let both = a.intersection(b);
    1 + (u64::from(both.width().next_multiple_of(64)) * u64::from(both.height()) / PIXELS_PER_WORK) as usize
}

/// Whether two objects are allowed to touch: they share a screen, neither descends from the other, and `hits` agrees.
#[inline]
pub(crate) fn may_touch(objects: &Objects, a: Slot, b: Slot) -> bool {
    let columns = objects.columns();
    // The flag spares most objects a read of their record, which is seldom in the processor's cache.
    if !(columns.flags(a) | columns.flags(b)).contains(Flags::RESTRICTS_CONTACTS) {
        return true;
    }
    let accepts = |one: Slot, other: Slot| {
        if !columns.flags(one).contains(Flags::RESTRICTS_CONTACTS) {
            return true;
        }
        let hits = objects.record(one).extra.hits.as_ref();
        hits.is_none_or(|hits| objects.record(other).extra.tags.iter().any(|tag| hits.contains(tag)))
            && columns.ancestry(one).all(|member| member != other)
    };
    columns.screen(a) == columns.screen(b) && accepts(a, b) && accepts(b, a)
}
