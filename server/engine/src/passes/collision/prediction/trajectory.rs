//! Extrapolates the boxes of objects that fly straight, and checks in each tick which objects are where that puts them.

use std::borrow::Cow;

use fearless_simd::{Simd, i32x16, prelude::*, u8x64};
use fearless_simd_macros::simd;
use spritecast_values::rounding::{snapped, to_integer};

use crate::store::{Columns, Flags, Objects, Slot, grid::Entry, scan::BLOCK};

/// The most ticks that one prediction covers.
pub(super) const MAX_TICKS: usize = 16;
/// The bits after the point of a velocity, and of a position within its pixel.
const VELOCITY_BITS: u32 = 15;
const FRACTION_BITS: u32 = 12;
/// In the place of a bitmap's index, for a slot that has no trajectory. Nor has one whose index is this or more.
const NO_TRAJECTORY: u16 = u16::MAX;
/// The flags that decide whether an object is an awake collider, and those that it then has.
const AWAKE_COLLIDER: [Flags; 2] = [Flags::COLLIDES.union(Flags::SLEEPING), Flags::COLLIDES];
/// The contacts of an object with one of these depend on more than its box and its small mask.
const NEEDS_GENERAL_TEST: Flags = Flags::NEEDS_FILTER.union(Flags::HAS_HITBOX);

/// What an awake collider is in one tick. Any other slot is 0.
const PREDICTED: u8 = 1;
const UNPREDICTED: u8 = 2;

/// A constant velocity along one axis, and the place within a pixel at which it starts. Both are rounded up to fixed point,
/// so that an object which lands exactly on the edge of a pixel is predicted in that pixel.
#[derive(Clone, Copy, Default)]
pub(super) struct AxisMotion(i32);

impl AxisMotion {
    /// The step must be under 16 pixels.
    #[inline(always)]
    fn new(position: f64, step: f64) -> Self {
        let fixed = |value: f64, bits: u32| (value * f64::from(1 << bits)).ceil();
        let fraction = fixed(position - snapped(position), FRACTION_BITS).min(f64::from((1 << FRACTION_BITS) - 1));
        Self(to_integer(fixed(step, VELOCITY_BITS)) << FRACTION_BITS | to_integer(fraction.max(0.0)))
    }

    /// The start, and what each tick adds, in pixels with [`VELOCITY_BITS`] bits after the point.
    #[inline(always)]
    fn fixed_point(self) -> [i32; 2] {
        [(self.0 & ((1 << FRACTION_BITS) - 1)) << (VELOCITY_BITS - FRACTION_BITS), self.0 >> FRACTION_BITS]
    }

    /// The whole pixels that are covered in so many ticks.
    #[inline(always)]
    pub fn displacement(self, ticks: i32) -> i32 {
        let [start, velocity] = self.fixed_point();
        (start + velocity * ticks) >> VELOCITY_BITS
    }

    /// [`Self::displacement`] for several numbers of ticks.
    #[inline(always)]
    pub fn displacements<S: Simd>(self, ticks: i32x16<S>) -> i32x16<S> {
        let [start, velocity] = self.fixed_point();
        (ticks * velocity + start) >> VELOCITY_BITS
    }
}

/// The box that a swept entry has, `tick` ticks after the first of `0..=last_tick`.
#[inline(always)]
pub(super) fn entry_at(swept: &Entry, [x, y]: [AxisMotion; 2], tick: i32, last_tick: i32) -> Entry {
    let [left, right] = span_at_start(swept, 0, x, last_tick);
    let [top, bottom] = span_at_start(swept, 1, y, last_tick);
    let [dx, dy] = [x.displacement(tick), y.displacement(tick)];
    Entry { start: [left + dx, top + dy], end: [right + dx, bottom + dy], ..*swept }
}

/// Where the box of a swept entry begins and ends along an axis, in the first tick.
#[inline(always)]
fn span_at_start(swept: &Entry, axis: usize, motion: AxisMotion, last_tick: i32) -> [i32; 2] {
    let displacement = motion.displacement(last_tick);
    [swept.start[axis] - displacement.min(0), swept.end[axis] - displacement.max(0)]
}

/// The trajectory of each slot, from the tick in which they were taken.
#[derive(Default)]
pub(super) struct Trajectories {
    /// For each axis, where the box began in that tick.
    origins: [Vec<i32>; 2],
    pub motions: Vec<[AxisMotion; 2]>,
    /// The index of the object's bitmap, or [`NO_TRAJECTORY`].
    bitmaps: Vec<u16>,
    /// The serial of each entry of the bitmap table, since a freed index may be given to another bitmap.
    bitmap_serials: Vec<u64>,
}

impl Trajectories {
    pub fn memory(&self) -> usize {
        let Self { origins: [x, y], motions, bitmaps, bitmap_serials } = self;
        4 * (x.capacity() + y.capacity())
            + 2 * bitmaps.capacity()
            + 8 * (motions.capacity() + bitmap_serials.capacity())
    }

    /// Takes the trajectories of the awake colliders that have only a constant velocity, of at most `max_step` pixels a tick.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, objects: &Objects, max_step: f64) {
        let columns = objects.columns();
        for (origins, axis) in self.origins.iter_mut().zip(&columns.axes) {
            origins.clone_from(&axis.start);
        }
        self.motions.resize(objects.slot_count(), Default::default());
        self.bitmaps.resize(objects.slot_count(), 0);
        extrapolate(simd, columns, max_step, &mut self.motions, &mut self.bitmaps);
        self.bitmap_serials.clear();
        self.bitmap_serials.extend(objects.bitmaps().serials());
    }

    /// Those of the awake `colliders` that have a trajectory.
    pub fn slots<'a>(&self, colliders: &'a [Slot]) -> Cow<'a, [Slot]> {
        let count = self.bitmaps.iter().map(|&bitmap| u32::from(bitmap != NO_TRAJECTORY)).sum::<u32>();
        match count as usize == colliders.len() {
            true => colliders.into(),
            false => colliders.iter().copied().filter(|&slot| self.bitmaps[slot as usize] != NO_TRAJECTORY).collect(),
        }
    }

    /// A function from a slot to the box around its places in the next `ticks` ticks, with its bitmap as the payload. It is
    /// valid in the tick in which the trajectories were taken.
    #[inline(always)]
    pub fn swept_entries(&self, columns: &Columns, ticks: i32) -> impl Fn(Slot) -> Entry + Sync {
        // Slices of one known length share one bounds check.
        let (count, [x, y]) = (self.bitmaps.len(), &columns.axes);
        let (starts, sizes) = ([&x.start[..count], &y.start[..count]], [&x.size[..count], &y.size[..count]]);
        let (motions, bitmaps) = (&self.motions[..count], &self.bitmaps[..]);
        #[inline(always)]
        move |slot| {
            let index = slot as usize;
            let [dx, dy] = [motions[index][0].displacement(ticks), motions[index][1].displacement(ticks)];
            let [left, top] = [starts[0][index], starts[1][index]];
            let end = [left + sizes[0][index] + dx.max(0), top + sizes[1][index] + dy.max(0)];
            Entry { start: [left + dx.min(0), top + dy.min(0)], end, slot, payload: bitmaps[index].into() }
        }
    }

    /// Ends the trajectories of the objects whose bitmap's index has gone to another bitmap.
    pub fn drop_replaced_bitmaps(&mut self, objects: &Objects) {
        let pairs = self.bitmap_serials.iter_mut().zip(objects.bitmaps().serials());
        let is_replaced: Vec<_> = pairs.map(|(known, now)| std::mem::replace(known, now) != now).collect();
        if is_replaced.contains(&true) {
            for bitmap in self.bitmaps.iter_mut().filter(|bitmap| is_replaced.get(usize::from(**bitmap)) == Some(&true))
            {
                *bitmap = NO_TRAJECTORY;
            }
        }
    }
}

#[simd]
fn extrapolate<S: Simd>(_: S, columns: &Columns, max_step: f64, motions: &mut [[AxisMotion; 2]], bitmaps: &mut [u16]) {
    let (count, [x, y]) = (motions.len(), &columns.axes);
    let (positions, steps) = ([&x.position[..count], &y.position[..count]], [&x.step[..count], &y.step[..count]]);
    let (flags, own_bitmaps, bitmaps) = (&columns.flags[..count], &columns.bitmap[..count], &mut bitmaps[..count]);
    let relevant = AWAKE_COLLIDER[0] | NEEDS_GENERAL_TEST | Flags::NEEDS_FULL_UPDATE;
    for index in 0..count {
        let is_slow = (steps[0][index].abs() <= max_step) & (steps[1][index].abs() <= max_step);
        let is_predictable = is_slow & (flags[index] & relevant == AWAKE_COLLIDER[1]);
        let bitmap = own_bitmaps[index].min(NO_TRAJECTORY.into()) as u16;
        bitmaps[index] = if is_predictable { bitmap } else { NO_TRAJECTORY };
        motions[index] = [
            AxisMotion::new(positions[0][index], steps[0][index]),
            AxisMotion::new(positions[1][index], steps[1][index]),
        ];
    }
}

/// Whether [`classify`] has set a slot's bit.
#[inline(always)]
pub(super) fn is_predicted(predicted: &[u64], slot: Slot) -> bool {
    predicted[slot as usize / 64] >> (slot % 64) & 1 == 1
}

/// Checks up to a [`BLOCK`] of slots from `first` on, `ticks` after the trajectories were taken. Sets a bit in `predicted` for each
/// awake collider that is on its trajectory, and returns the others.
#[simd]
pub(super) fn classify<S: Simd>(
    simd: S,
    trajectories: &Trajectories,
    columns: &Columns,
    ticks: i32,
    first: usize,
    predicted: &mut [u64],
) -> Vec<Slot> {
    let mut padded = [0; BLOCK];
    let states = &mut padded[..BLOCK.min(columns.flags.len() - first)];
    let is_collider = |flags: Flags| flags & AWAKE_COLLIDER[0] == AWAKE_COLLIDER[1];
    // Objects that were spawned since then have no trajectory.
    let known = trajectories.bitmaps.len().saturating_sub(first).min(states.len());
    if known > 0 {
        let (part, [x, y], [lefts, tops]) = (first..first + known, &columns.axes, &trajectories.origins);
        let (starts, origins) =
            ([&x.start[part.clone()], &y.start[part.clone()]], [&lefts[part.clone()], &tops[part.clone()]]);
        let (motions, bitmaps) = (&trajectories.motions[part.clone()], &trajectories.bitmaps[part.clone()]);
        let (flags, own_bitmaps, states) = (&columns.flags[part.clone()], &columns.bitmap[part], &mut states[..known]);
        for index in 0..known {
            let is_on_course = (bitmaps[index] != NO_TRAJECTORY)
                & (own_bitmaps[index] == u32::from(bitmaps[index]))
                & !flags[index].intersects(NEEDS_GENERAL_TEST)
                & (starts[0][index] == origins[0][index].wrapping_add(motions[index][0].displacement(ticks)))
                & (starts[1][index] == origins[1][index].wrapping_add(motions[index][1].displacement(ticks)));
            states[index] = u8::from(is_collider(flags[index])) * if is_on_course { PREDICTED } else { UNPREDICTED };
        }
    }
    for (state, &flags) in states[known..].iter_mut().zip(&columns.flags[first + known..]) {
        *state = u8::from(is_collider(flags)) * UNPREDICTED;
    }
    let mut unpredicted = Vec::new();
    for ((states, predicted), first) in
        padded.as_chunks::<64>().0.iter().zip(predicted).zip((first as Slot..).step_by(64))
    {
        let states = u8x64::from_slice(simd, states);
        *predicted = states.simd_eq(PREDICTED).to_bitmask();
        let mut others = states.simd_eq(UNPREDICTED).to_bitmask();
        while others != 0 {
            unpredicted.push(first + others.trailing_zeros());
            others &= others - 1;
        }
    }
    unpredicted
}
