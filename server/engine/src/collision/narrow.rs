//! Decides which pairs of overlapping boxes touch.

use std::ops::ControlFlow;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;

use super::{Contact, Solid, Tile};
use crate::{
    grid::{Entry, Level, PairSink},
    spec::Collide,
    store::{Flags, Objects, Slot},
};

/// Set in an entry's note, beside the number of its shape, if tiles alone do not decide its pairs.
const CHOOSY: u32 = 1 << 31;
/// A pixel test of this area costs as much as one more pair.
const PIXELS_PER_WORK: u64 = 4096;

/// What it costs to test two boxes. It depends on nothing else, so that every run meets the cap at the same tick.
pub(crate) fn work_of(a: WorldRect, b: WorldRect) -> usize {
    let both = a.intersection(b);
    1 + (u64::from(both.width().next_multiple_of(64)) * u64::from(both.height()) / PIXELS_PER_WORK) as usize
}

impl Objects {
    /// Gives the box of an object that collides.
    #[inline(always)]
    pub(super) fn entries(&self) -> impl Fn(Slot) -> Entry {
        let ([x, y], count) = (&self.bodies.axes, self.records.len());
        // Slices of one known length need one bounds check between them.
        let (lefts, tops, widths, heights) = (&x.start[..count], &y.start[..count], &x.size[..count], &y.size[..count]);
        let (shapes, flags) = (&self.bodies.shape[..count], &self.bodies.flags[..count]);
        #[inline(always)]
        move |slot| {
            let index = slot as usize;
            let note = shapes[index] | if flags[index].contains(Flags::CHOOSY) { CHOOSY } else { 0 };
            let start = [lefts[index], tops[index]];
            Entry { start, end: [start[0] + widths[index], start[1] + heights[index]], slot, note }
        }
    }

    /// What is solid of an object that collides.
    pub fn solid(&self, slot: Slot) -> Solid<'_> {
        self.solid_at(self.bodies.rect(slot), self.bodies.shape[slot as usize])
    }

    fn solid_at(&self, rect: WorldRect, shape: u32) -> Solid<'_> {
        let shape = self.shapes.get(shape).filter(|shape| shape.solidity == Collide::Pixel);
        Solid { rect, mask: shape.map(|shape| shape.bitmap.mask()) }
    }

    /// Whether two objects that collide would touch if their pixels met.
    pub fn may_touch(&self, a: Slot, b: Slot) -> bool {
        let accepts = |one: Slot, other: Slot| {
            // This spares a look at its record, which is seldom in a cache.
            if !self.bodies.flags(one).contains(Flags::CHOOSY) {
                return true;
            }
            let hits = self.record(one).extra.hits.as_ref();
            hits.is_none_or(|hits| self.record(other).extra.tags.iter().any(|tag| hits.contains(tag)))
                && self.bodies.lineage(one).all(|member| member != other)
        };
        self.bodies.screen[a as usize] == self.bodies.screen[b as usize] && accepts(a, b) && accepts(b, a)
    }
}

/// Tests pairs until its work is used up.
pub(super) struct Narrow<'a> {
    objects: &'a Objects,
    pub found: Vec<Contact>,
    pub work: usize,
    cap: usize,
}

impl<'a> Narrow<'a> {
    /// `found` is taken for its memory.
    pub fn new(objects: &'a Objects, cap: usize, mut found: Vec<Contact>) -> Self {
        found.clear();
        Self { objects, found, work: 0, cap }
    }

    pub fn go_on(&self) -> ControlFlow<()> {
        if self.work > self.cap { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn test<S: Simd>(&mut self, simd: S, a: &Entry, b: &Entry) -> ControlFlow<()> {
        self.work += 1;
        if test_one(simd, &self.objects.shapes.tiles, a, b).unwrap_or_else(|| self.touch_choosy(a, b)) {
            self.found.push(Contact::new(a.slot, b.slot));
        }
        self.go_on()
    }

    fn touch_choosy(&mut self, a: &Entry, b: &Entry) -> bool {
        self.work += work_of(a.rect(), b.rect()) - 1;
        let solid = |entry: &Entry| self.objects.solid_at(entry.rect(), entry.note & !CHOOSY);
        self.work <= self.cap && self.objects.may_touch(a.slot, b.slot) && solid(a).touches(solid(b))
    }
}

impl PairSink for Narrow<'_> {
    #[inline(never)]
    fn take<S: Simd>(&mut self, simd: S, level: &Level, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        self.work += firsts.len();
        let (before, entry) = (self.found.len(), level.entries());
        self.found.resize(before + firsts.len(), Contact::default());
        let (count, decided) =
            test_many(simd, &self.objects.shapes.tiles, level, [firsts, seconds], &mut self.found[before..]);
        self.found.truncate(before + count);
        for (&first, &second) in firsts.iter().zip(seconds).take_while(|_| !decided) {
            let (a, b) = (entry(first as usize), entry(second as usize));
            if (a.note | b.note) & CHOOSY != 0 && self.touch_choosy(&a, &b) {
                self.found.push(Contact::new(a.slot, b.slot));
            }
        }
        self.go_on()
    }
}

/// Whether two objects touch, if their tiles decide that.
#[inline(always)]
fn by_tiles<S: Simd>(simd: S, tiles: &[Tile], a: &Entry, b: &Entry) -> Option<bool> {
    let (one, other) = (tiles.get(a.note as usize)?, tiles.get(b.note as usize)?);
    Some(one.touches(simd, other, [b.start[0] - a.start[0], b.start[1] - a.start[1]]))
}

#[simd]
fn test_one<S: Simd>(simd: S, tiles: &[Tile], a: &Entry, b: &Entry) -> Option<bool> {
    by_tiles(simd, tiles, a, b)
}

/// Gives how many pairs it put in `found`, and whether tiles decided them all.
#[simd]
fn test_many<S: Simd>(
    simd: S,
    tiles: &[Tile],
    level: &Level,
    pairs: [&[i32]; 2],
    found: &mut [Contact],
) -> (usize, bool) {
    let (entry, mut count, mut decided) = (level.entries(), 0, true);
    for (&first, &second) in pairs[0].iter().zip(pairs[1]) {
        let (a, b) = (entry(first as u32 as usize), entry(second as u32 as usize));
        match by_tiles(simd, tiles, &a, &b) {
            Some(touch) => {
                found[count] = Contact::new(a.slot, b.slot);
                count += usize::from(touch);
            }
            None => decided = false,
        }
    }
    (count, decided)
}
