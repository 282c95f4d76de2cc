//! The blocking pass: undoes or shortens the moves of objects that wait for, stop at or bounce off others, and finds
//! what objects with `sweep` have passed over.

mod line;
mod resolver;

use self::resolver::{MoveResolver, Resolution};
use super::{
    collision::{BlockingOutcome, CollisionState, work_limit},
    update::Moves,
};
use crate::{
    model::{EventData, OnCollision},
    store::{Contact, EventLog, ObjectMut, SavedMotion, Slot, Store},
};

/// Resolves the moves in spawn order, and logs the `arrived` events of the objects that did not have to wait.
/// Returns those objects, and what the collision pass has to know.
pub(crate) fn run(
    store: &mut Store,
    events: &mut EventLog,
    collisions: &mut CollisionState,
    Moves { mut blockable, mut wrapped, mut arrivals }: Moves,
) -> (Vec<Slot>, BlockingOutcome) {
    let (columns, mut blocked) = (store.columns(), BlockingOutcome::default());
    blockable.retain(|(slot, saved)| columns.position(*slot) != columns.previous(*slot) || saved.has_motion_or_tween());
    if !blockable.is_empty() && !store.objects().bitmaps().is_overweight() {
        wrapped.sort_unstable();
        let waiting = resolve_moves(store, collisions, blockable, &wrapped, &mut blocked);
        arrivals.retain(|slot| waiting.binary_search(slot).is_err());
    }
    for &slot in &arrivals {
        let id = store.objects().record(slot).id.clone();
        events.push_as(store.tick(), EventData::Arrived { id }, store.objects().is_private(slot));
    }
    (arrivals, blocked)
}

/// Returns the objects that have to wait, in spawn order.
fn resolve_moves(
    store: &mut Store,
    collisions: &mut CollisionState,
    moves: Vec<(Slot, SavedMotion)>,
    wrapped: &[Slot],
    blocked: &mut BlockingOutcome,
) -> Vec<Slot> {
    let index = collisions.index_swept_boxes(store);
    let (mut work_left, mut waiting) = (work_limit(store.objects()), Vec::new());
    for (slot, saved) in moves {
        let mut resolver = MoveResolver::new(store.objects(), &index, slot, work_left);
        let Ok(resolution) = resolver.resolve(wrapped.binary_search(&slot).is_ok()) else {
            blocked.overloaded = true;
            break;
        };
        work_left = resolver.work_left;
        blocked.contacts.extend(resolver.touched.into_iter().map(|other| Contact::new(slot, other)));
        let from = store.columns().previous(slot);
        match resolution {
            Resolution::Free => {}
            Resolution::Wait => {
                waiting.push(slot);
                store.update(slot, |object| {
                    object.set_position(from);
                    object.restore_motion(saved);
                });
            }
            Resolution::Blocked { position, axes } => store.update(slot, |object| stop(object, from, position, axes)),
        }
    }
    waiting
}

/// Ends a move that began at `from` at `position`, and stops or reverses the velocity along the blocked axes.
fn stop(object: &mut ObjectMut<'_>, from: [f64; 2], position: [f64; 2], blocked_axes: [bool; 2]) {
    let (record, to) = (object.record(), object.position());
    let bounces = record.on_collision == Some(OnCollision::Bounce);
    let mut velocity = [record.vx.0, record.vy.0];
    for (axis, speed) in velocity.iter_mut().enumerate() {
        if blocked_axes[axis] && to[axis] != from[axis] {
            *speed = if bounces { speed.copysign(from[axis] - to[axis]) + 0.0 } else { 0.0 };
        }
    }
    object.set_position(position);
    object.set_velocity(velocity);
}
