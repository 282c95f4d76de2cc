//! The blocking pass: undoes or shortens the moves of objects that wait for, stop at, bounce off or slide along others,
//! and finds what objects with `sweep` have passed over.

mod body;
mod escape;
mod line;
mod obstacles;
mod pieces;
mod resolver;
mod slide;
mod surroundings;
mod terrain;

use fearless_simd::Level;

use self::{
    obstacles::Obstacles,
    resolver::{MoveResolver, Resolution},
    slide::MapCaches,
};
use super::{
    collision::{BlockingOutcome, CollisionState, SweptIndex, work_limit},
    update::Moves,
};
use crate::{
    model::{EventData, OnCollision, Rules},
    store::{Contact, EventLog, ObjectMut, SavedMotion, Slot, Store},
};

/// What the blocking pass keeps from tick to tick. It changes no result.
#[derive(Default)]
pub(crate) struct BlockingState {
    /// For each character, in spawn order.
    caches: Vec<MapCaches>,
}

impl BlockingState {
    pub fn memory(&self) -> usize {
        size_of::<MapCaches>() * self.caches.capacity()
    }
}

/// Resolves the moves, and logs the `arrived` events of the objects that did not have to wait.
/// Returns those objects, and what the collision pass has to know.
pub(crate) fn run(
    store: &mut Store,
    events: &mut EventLog,
    collisions: &mut CollisionState,
    state: &mut BlockingState,
    Moves { mut blockable, characters, mut wrapped, mut arrivals }: Moves,
    (rules, simd, threads): (Rules, Level, usize),
) -> (Vec<Slot>, BlockingOutcome) {
    let (columns, mut blocked) = (store.columns(), BlockingOutcome::default());
    blockable.retain(|(slot, saved)| columns.position(*slot) != columns.previous(*slot) || saved.has_motion_or_tween());
    if blockable.len() + characters.len() > 0 && !store.objects().bitmaps().is_overweight() {
        wrapped.sort_unstable();
        let (slot_count, mut index) = (store.objects().slot_count(), collisions.index_swept_boxes(store));
        if characters.len() > slot_count / 4 {
            index.find_lone_boxes(simd, slot_count);
            blocked.is_lone = vec![false; slot_count];
        }
        let mut pass = BlockingPass { index, wrapped, work_left: work_limit(store.objects()), outcome: &mut blocked };
        let slides = slide::take_back(store, &characters, &pass.wrapped);
        let waiting = pass.resolve_moves(store, blockable, rules);
        state.caches.resize_with(slides.len(), MapCaches::default);
        slide::run(&mut pass, store, slides, &mut state.caches, threads);
        let (store, awake) = store.with_awake_lists();
        // Something that has left its box may have come near a character after that one's turn.
        if !pass.outcome.is_lone.is_empty()
            && !pass.index.is_exact(store.objects(), &awake.colliders, &pass.outcome.is_lone)
        {
            pass.outcome.is_lone.clear();
        }
        arrivals.retain(|slot| waiting.binary_search(slot).is_err());
    }
    for &slot in &arrivals {
        let id = store.objects().record(slot).id.clone();
        events.push_as(store.tick(), EventData::Arrived { id }, store.objects().is_private(slot));
    }
    (arrivals, blocked)
}

/// What the moves of one tick share.
struct BlockingPass<'a> {
    index: SweptIndex<'a>,
    /// In spawn order.
    wrapped: Vec<Slot>,
    work_left: usize,
    outcome: &'a mut BlockingOutcome,
}

impl BlockingPass<'_> {
    #[inline]
    fn obstacles<'a>(&'a self, store: &'a Store, mover: Slot) -> Obstacles<'a> {
        let Self { index, wrapped, work_left, outcome: _ } = self;
        Obstacles { objects: store.objects(), index, wrapped, mover, work_left: *work_left, dependencies: None }
    }

    /// Resolves the moves in spawn order, and returns the objects that have to wait.
    fn resolve_moves(&mut self, store: &mut Store, moves: Vec<(Slot, SavedMotion)>, rules: Rules) -> Vec<Slot> {
        let mut waiting = Vec::new();
        for (slot, saved) in moves {
            let mut resolver = MoveResolver::new(self.obstacles(store, slot), rules);
            let Ok(resolution) = resolver.resolve() else {
                (self.outcome.overloaded, self.work_left) = (true, 0);
                break;
            };
            let (work_left, touched) = (resolver.obstacles.work_left, resolver.touched);
            self.work_left = work_left;
            self.outcome.contacts.extend(touched.into_iter().map(|other| Contact::new(slot, other)));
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
                Resolution::Blocked { position, axes } => {
                    let is_lifted = position[1] < from[1].min(store.columns().position(slot)[1]);
                    let planned = store.objects().solid_rect(slot);
                    let planned = planned.union(store.objects().moved_back(slot, planned));
                    store.update(slot, |object| stop(object, from, position, axes));
                    if is_lifted && rules >= Rules::THIRD {
                        self.index.follow(store.objects(), slot, planned, store.objects().solid_rect(slot));
                    }
                }
            }
        }
        waiting
    }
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
