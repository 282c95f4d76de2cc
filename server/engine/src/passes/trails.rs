//! The pass that lets each object with `trail` follow its parent.

use foldhash::HashSet;

use crate::{
    model::{
        TrailHead, TrailPoints,
        limits::{TRAIL_POINTS, WORLD_TRAIL_POINTS},
    },
    store::{Columns, Flags, Slot, Store},
};

/// A trail with `subpixel` follows moves of this many pixels.
const SUBPIXEL_STEP: f64 = 0.25;
/// However many trails a world has, each may have this many points.
const MIN_POINTS: usize = 3;

/// Has to run after all moves of a tick.
pub(crate) fn run(store: &mut Store) {
    let (trails, time) = (store.objects().trails(), store.time());
    let max_points = (WORLD_TRAIL_POINTS / trails.len().max(1)).clamp(MIN_POINTS, TRAIL_POINTS);
    let mut are_changing = false;
    for slot in trails {
        let (objects, flags) = (store.objects(), store.columns().flags(slot));
        let record = objects.record(slot);
        let Some(seconds) = record.extra.trail.filter(|_| !flags.contains(Flags::PAUSED)) else { continue };
        let head = TrailHead {
            position: objects.trail_head(slot, Columns::position),
            age: record.age.at(time.tick),
            ticks: if seconds.0 > 0.0 { time.ticks(seconds.0) as i64 } else { 0 },
            step: if flags.contains(Flags::SUBPIXEL) { SUBPIXEL_STEP } else { 1.0 },
            max_points,
        };
        let next = match &record.extra.trail_points {
            Some(points) => points.advanced(head),
            None => {
                let first = TrailPoints::starting_at(objects.trail_head(slot, Columns::previous), head.age - 1);
                Some(first.advanced(head).unwrap_or(first))
            }
        };
        // A line that cannot be drawn, as after a very long jump, starts again.
        if next.is_some_and(|next| !store.set_trail_points(slot, next)) {
            store.set_trail_points(slot, TrailPoints::starting_at(head.position, head.age));
        }
        are_changing |= store.objects().record(slot).extra.trail_points.as_deref().is_some_and(TrailPoints::has_length);
    }
    store.set_trails_changing(are_changing);
}

/// Starts the trails of objects that an edge has wrapped again, so that no line crosses the world.
pub(crate) fn restart_wrapped(store: &mut Store, wrapped: &[Slot]) {
    if wrapped.is_empty() {
        return;
    }
    let trails = store.objects().trails();
    let wrapped: HashSet<_> = if trails.is_empty() { HashSet::default() } else { wrapped.iter().collect() };
    for slot in trails {
        let objects = store.objects();
        if wrapped.contains(&objects.columns().root(slot)) {
            let age = objects.record(slot).age.at(store.tick());
            store.set_trail_points(slot, TrailPoints::starting_at(objects.trail_head(slot, Columns::position), age));
        }
    }
}
