//! The narrow phase: decides which pairs of overlapping boxes touch.

use std::ops::ControlFlow;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use foldhash::HashSet;

use super::{Collider, may_touch};
use crate::store::{
    Contact, Flags, Objects, Slot, SmallMask,
    grid::{Entry, GridLevel, PairSink},
};

/// Set in a grid entry's payload for an object with [`Flags::NEEDS_FILTER`].
/// With this bit set, the payload is past the end of the table of small masks, so one bounds check tests for both.
const NEEDS_FILTER: u32 = 1 << 31;
/// Set beside it for one with [`Flags::RESTRICTS_CONTACTS`], so that other pairs need not read their flags.
const RESTRICTS_CONTACTS: u32 = 1 << 30;
/// The bits of the object's bitmap's index.
const BITMAP: u32 = RESTRICTS_CONTACTS - 1;

/// A function from the slot of an object that collides, and has no `hitbox`, to its entry in a grid.
#[inline(always)]
pub(super) fn grid_entries(objects: &Objects) -> impl Fn(Slot) -> Entry + Sync {
    let (columns, count) = (objects.columns(), objects.slot_count());
    let [x, y] = &columns.axes;
    // Slices of one known length share one bounds check.
    let (lefts, tops, widths, heights) = (&x.start[..count], &y.start[..count], &x.size[..count], &y.size[..count]);
    let (bitmaps, flags) = (&columns.bitmap[..count], &columns.flags[..count]);
    #[inline(always)]
    move |slot| {
        let index = slot as usize;
        let payload = bitmaps[index]
            | if flags[index].contains(Flags::NEEDS_FILTER) { NEEDS_FILTER } else { 0 }
            | if flags[index].contains(Flags::RESTRICTS_CONTACTS) { RESTRICTS_CONTACTS } else { 0 };
        let start = [lefts[index], tops[index]];
        Entry { start, end: [start[0] + widths[index], start[1] + heights[index]], slot, payload }
    }
}

/// A slower [`grid_entries`] for any object that collides. A `hitbox` has no bitmap, and takes the general test.
#[inline(always)]
pub(super) fn grid_entries_with_hitboxes(objects: &Objects) -> impl Fn(Slot) -> Entry + Sync {
    let plain = grid_entries(objects);
    move |slot| match objects.columns().flags(slot).contains(Flags::HAS_HITBOX) {
        true => {
            let restricts = objects.columns().flags(slot).contains(Flags::RESTRICTS_CONTACTS);
            let payload = BITMAP | NEEDS_FILTER | if restricts { RESTRICTS_CONTACTS } else { 0 };
            Entry { payload, ..Entry::new(objects.solid_rect(slot), slot) }
        }
        false => plain(slot),
    }
}

/// Tests pairs and collects those that touch, until its work passes a limit.
pub(super) struct NarrowPhase<'a> {
    objects: &'a Objects,
    /// Pairs that count as touching already, and so may be left out.
    forced: &'a HashSet<Contact>,
    pub found: Vec<Contact>,
    pub work: usize,
    limit: usize,
    /// The last large object that was tested against a small one, and its collider unless it restricts its contacts.
    large: Option<(Slot, Option<Collider<'a>>)>,
}

impl<'a> NarrowPhase<'a> {
    /// `buffer` is emptied, and used for the pairs that are found.
    pub fn new(objects: &'a Objects, forced: &'a HashSet<Contact>, limit: usize, mut buffer: Vec<Contact>) -> Self {
        buffer.clear();
        Self { objects, forced, found: buffer, work: 0, limit, large: None }
    }

    /// Breaks if the work has passed the limit.
    pub fn check_limit(&self) -> ControlFlow<()> {
        if self.work > self.limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn test<S: Simd>(&mut self, simd: S, a: &Entry, b: &Entry) -> ControlFlow<()> {
        self.work += 1;
        let masks = self.objects.bitmaps().small_masks();
        let decided = match (masks.get(a.payload as usize), masks.get(b.payload as usize)) {
            (Some(one), Some(other)) => Some(test_one(simd, one, other, offset(a, b))),
            (None, Some(mask)) => self.test_large(a, b, mask),
            (Some(mask), None) => self.test_large(b, a, mask),
            (None, None) => None,
        };
        if decided.unwrap_or_else(|| self.test_filtered(a, b)) {
            self.found.push(Contact::new(a.slot, b.slot));
        }
        self.check_limit()
    }

    /// Whether a large object touches a small one, if nothing but its size keeps small masks from deciding that. One
    /// large object is mostly tested against many small ones in a row.
    #[inline]
    fn test_large(&mut self, large: &Entry, small: &Entry, mask: &SmallMask) -> Option<bool> {
        if self.large.is_none_or(|(slot, _)| slot != large.slot) {
            let collider = Collider::new(self.objects, large.rect(), large.payload & BITMAP);
            let is_restricted = large.payload & RESTRICTS_CONTACTS != 0;
            self.large = Some((large.slot, (!is_restricted).then_some(collider)));
        }
        let collider = self.large?.1?;
        if collider.tiles.is_some() {
            // Most small objects on a map stand on it, which the blocking pass has found.
            return self.forced.contains(&Contact::new(large.slot, small.slot)).then_some(false);
        }
        let is_inside = (0..2).all(|axis| large.start[axis] <= small.start[axis] && small.end[axis] <= large.end[axis]);
        Some(match is_inside && collider.is_box() {
            true => !mask.is_empty(),
            false => collider.touches(Collider::new(self.objects, small.rect(), small.payload)),
        })
    }

    /// The general test, for a pair that small masks do not decide.
    fn test_filtered(&mut self, a: &Entry, b: &Entry) -> bool {
        let [one, other] = [a, b].map(|entry| Collider::new(self.objects, entry.rect(), entry.payload & BITMAP));
        let is_forced = self.forced.contains(&Contact::new(a.slot, b.slot));
        if is_forced && one.tiles.or(other.tiles).is_some() {
            return false;
        }
        self.work += one.work(other) - 1;
        let is_restricted = (a.payload | b.payload) & RESTRICTS_CONTACTS != 0;
        self.work <= self.limit
            && !is_forced
            && (!is_restricted || may_touch(self.objects, a.slot, b.slot))
            && one.touches(other)
    }
}

impl PairSink for NarrowPhase<'_> {
    #[inline(never)]
    fn take<S: Simd>(&mut self, simd: S, level: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        self.work += firsts.len();
        let (before, entry) = (self.found.len(), level.entries());
        self.found.resize(before + firsts.len(), Contact::default());
        let masks = self.objects.bitmaps().small_masks();
        let (count, all_decided) = test_many(simd, masks, level, [firsts, seconds], &mut self.found[before..]);
        self.found.truncate(before + count);
        if !all_decided {
            for (&first, &second) in firsts.iter().zip(seconds) {
                let (a, b) = (entry(first as usize), entry(second as usize));
                if (a.payload | b.payload) & NEEDS_FILTER != 0 && self.test_filtered(&a, &b) {
                    self.found.push(Contact::new(a.slot, b.slot));
                }
            }
        }
        self.check_limit()
    }
}

#[inline(always)]
fn offset(from: &Entry, to: &Entry) -> [i32; 2] {
    [to.start[0] - from.start[0], to.start[1] - from.start[1]]
}

#[simd]
fn test_one<S: Simd>(simd: S, one: &SmallMask, other: &SmallMask, offset: [i32; 2]) -> bool {
    one.touches(simd, other, offset)
}

/// Writes the pairs whose small masks touch to `found`, which holds default pairs. Returns their number, and
/// whether small masks decided every pair.
#[simd]
fn test_many<S: Simd>(
    simd: S,
    masks: &[SmallMask],
    level: &GridLevel,
    pairs: [&[i32]; 2],
    found: &mut [Contact],
) -> (usize, bool) {
    let (entry, mut all_decided) = (level.entries(), true);
    // The pairs are packed in a loop of their own, since a store whose place waits for a test holds up the next test.
    for ((&first, &second), found) in pairs[0].iter().zip(pairs[1]).zip(&mut *found) {
        let (a, b) = (entry(first as u32 as usize), entry(second as u32 as usize));
        match masks.get(a.payload as usize).zip(masks.get(b.payload as usize)) {
            Some((one, other)) => {
                *found = Contact::new(a.slot, b.slot).if_true(one.touches(simd, other, offset(&a, &b)))
            }
            None => all_decided = false,
        }
    }
    let mut count = 0;
    for index in 0..found.len() {
        let pair = found[index];
        found[count] = pair;
        count += usize::from(pair != Contact::default());
    }
    (count, all_decided)
}
