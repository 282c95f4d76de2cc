//! The update pass: applies velocities, motions, tweens, the world's edges and lifetimes.

mod edge;
mod tween;

use fearless_simd::Level;
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, Seconds};

pub(crate) use self::edge::stopping_edges;
use crate::{
    model::{Motion, Reason, Record, Time, clamp_coordinate},
    store::{Flags, ObjectMut, SavedMotion, Slot, Store},
};

/// A `rect` is within this many pixels of the unsnapped box that the edges act on.
const SNAP_MARGIN: i32 = 2;

/// What the blocking pass needs to know about this tick's moves.
#[derive(Default)]
pub(crate) struct Moves {
    /// Each object with [`Flags::BLOCKABLE`] and its state before it moved, in spawn order.
    pub blockable: Vec<(Slot, SavedMotion)>,
    /// The objects with [`Flags::SLIDES`], in spawn order.
    pub characters: Vec<Slot>,
    /// The objects that an edge has wrapped to the other side of the world. Such a move is not swept.
    pub wrapped: Vec<Slot>,
    /// An entry for each path, tween step or animation with `notify` that has ended. It is dropped if the object has to wait.
    pub arrivals: Vec<Slot>,
}

/// The values that a velocity, a motion and a tween may all set, the later overriding the earlier.
#[derive(Clone, Copy)]
struct Transform {
    position: [f64; 2],
    angle: f64,
    /// The axes that a motion or a tween has set. The edges leave those alone.
    steered: [bool; 2],
}

pub(crate) fn run(store: &mut Store, simd: Level, threads: usize) -> Moves {
    let (current, awake) = store.with_awake_lists();
    let save = |&slot: &Slot| (slot, SavedMotion::of(current.objects().record(slot)));
    let (blockable, characters) = (awake.blockable.iter().map(save).collect(), awake.characters.clone());
    let mut moves = Moves { blockable, characters, ..Moves::default() };
    let complex = awake.complex.clone();

    update_linear(store, simd, threads, &mut moves);
    let (time, world_size) = (store.time(), store.settings().size());
    for slot in complex {
        let flags = store.columns().flags(slot);
        let edges = flags.contains(Flags::HAS_EDGE_RULE).then_some(world_size);
        if flags.contains(Flags::ONLY_ACCELERATES) {
            accelerate(store, slot, time.dt);
            edges.into_iter().for_each(|world_size| apply_edges(store, slot, world_size, &mut moves));
        } else {
            store.update(slot, |object| update_complex(object, slot, time, edges, &mut moves));
        }
    }
    moves
}

/// Moves the objects that have only a constant velocity. Only those near an edge have their records read.
fn update_linear(store: &mut Store, simd: Level, threads: usize, moves: &mut Moves) {
    let world_size = store.settings().size();
    let [width, height] = world_size.map(|side| side as i32);
    let interior = WorldRect::from_edges(SNAP_MARGIN, SNAP_MARGIN, width - SNAP_MARGIN, height - SNAP_MARGIN);
    for slot in store.step_linear(simd, threads, interior) {
        apply_edges(store, slot, world_size, moves);
    }
}

fn apply_edges(store: &mut Store, slot: Slot, world_size: [u32; 2], moves: &mut Moves) {
    let (record, position) = (store.objects().record(slot), store.columns().position(slot));
    if let Some(response) = edge::respond(record, position, world_size, [false; 2]) {
        moves.wrapped.extend(response.wrapped.then_some(slot));
        store.update(slot, |object| response.apply(object));
    }
}

/// An object's velocity after a tick, and where that takes it.
#[inline]
fn integrate(record: &Record, [x, y]: [f64; 2], dt: f64) -> [[f64; 2]; 2] {
    let vx = clamp_coordinate(record.vx.0 + record.extra.ax.0 * dt);
    let vy = clamp_coordinate(record.vy.0 + record.extra.ay.0 * dt);
    [[vx, vy], [x + vx * dt, y + vy * dt]]
}

/// Moves an object with [`Flags::ONLY_ACCELERATES`].
#[inline]
fn accelerate(store: &mut Store, slot: Slot, dt: f64) {
    let [velocity, position] = integrate(store.objects().record(slot), store.columns().position(slot), dt);
    store.set_velocity(slot, velocity.map(Coord));
    store.set_position(slot, position.map(clamp_coordinate));
}

/// The whole update of one object. `edges` is the world's size, if its edges act on the object.
fn update_complex(object: &mut ObjectMut<'_>, slot: Slot, time: Time, edges: Option<[u32; 2]>, moves: &mut Moves) {
    let (record, [x, y], dt) = (object.record(), object.position(), time.dt);
    let before = Transform { position: [x, y], angle: record.pose.angle.0, steered: [false; 2] };
    let [velocity, position] = integrate(record, [x, y], dt);
    let mut now = Transform { position, angle: before.angle + record.extra.spin.0 * dt, ..before };
    object.set_velocity(velocity);

    if follow_motion(object, time, &mut now) {
        moves.arrivals.push(slot);
    }
    if tween::advance(object, time, before, &mut now) {
        moves.arrivals.push(slot);
    }
    object.set_position(now.position);
    object.set_angle(now.angle);
    if object.advance_animation() {
        moves.arrivals.push(slot);
    }

    // A wave takes its y from the x that the edges leave, unless a tween sets y.
    let wave = object.record().extra.motion.as_deref().and_then(Motion::wave).filter(|_| !now.steered[1]);
    if let Some(world_size) = edges {
        object.redraw();
        let steered = [now.steered[0], now.steered[1] || wave.is_some()];
        if let Some(response) = edge::respond(object.record(), object.position(), world_size, steered) {
            moves.wrapped.extend(response.wrapped.then_some(slot));
            response.apply(object);
        }
    }
    if let Some(wave) = wave {
        let [x, _] = object.position();
        object.set_position([x, wave.y_at(x)]);
    }
    count_down_ttl(object, time);
}

/// Places an object by its orbit or path, and clears a path that has ended. Returns whether that asks for an event.
fn follow_motion(object: &mut ObjectMut<'_>, time: Time, now: &mut Transform) -> bool {
    let record = object.record();
    let Some(motion) = record.extra.motion.as_deref() else { return false };
    let Some(sample) = motion.sample(record.clock_seconds(time)) else { return false };
    *now = Transform { position: sample.position, angle: sample.angle.unwrap_or(now.angle), steered: [true; 2] };
    let notifies = matches!(motion, Motion::Path { notify: true, .. });
    if sample.has_ended {
        object.clear_motion();
    }
    sample.has_ended && notifies
}

fn count_down_ttl(object: &mut ObjectMut<'_>, time: Time) {
    if let Some(ttl) = object.record().extra.ttl {
        // Counted in whole ticks, so that rounding errors never add up.
        let ticks_left = time.ticks(ttl.0) - 1;
        object.set_ttl(Seconds(time.seconds(ticks_left as i64)));
        if ticks_left == 0 {
            object.mark_terminating(Reason::Ttl);
        }
    }
}
