//! The collision pass: finds the objects that touch. A grid finds overlapping boxes (the broad phase), and their masks
//! decide (the narrow phase).
//!
//! The work of a tick is limited by a count and not by time, so that an overloaded world replays exactly too.

mod broad;
mod collider;
mod narrow;
mod normal;
mod prediction;
mod sleep;
mod swept;

use fearless_simd::Level;

use self::{
    broad::{BOXES_PER_THREAD, Search},
    narrow::{grid_entries, grid_entries_with_hitboxes},
    prediction::{Prediction, Predictor, TickInput},
    sleep::Sleepers,
};
pub(crate) use self::{
    collider::{Collider, may_touch},
    normal::{SAMPLE_RADIUS, SurfaceSample},
    swept::{SLIDE_MARGIN, SweptIndex, area_of_move},
};
use crate::{
    model::{
        EventData, Reason,
        limits::{COLLISION_WORK, COLLISION_WORK_PER_OBJECT},
    },
    parallel,
    store::{
        Contact, EventLog, Flags, KnownPairs, Objects, Slot, Store,
        grid::{Grid, SizeBounds},
    },
};

/// The most bytes that a unit of work takes: a pair in each of seven buffers, which may be half empty.
const WORK_BYTES: usize = 14 * size_of::<Contact>();
/// The work that a world may do however little memory is free, beside that for each of its objects.
const LEAST_WORK: usize = 4_096;

/// What the collision pass keeps from tick to tick.
#[derive(Default)]
pub(crate) struct CollisionState {
    /// The awake objects that collide. Each pass that uses it fills it anew, so it is kept only to reuse its allocation.
    awake: Grid,
    sleepers: Sleepers,
    predictor: Predictor,
    /// The pairs that the search finds. It is kept only to reuse its allocation.
    found: Vec<Contact>,
    /// The work of the last search that tested all pairs. The buffers have room for that much.
    last_work: usize,
    overloaded: bool,
    /// The tick of the last `overload` event.
    last_overload_event: Option<u64>,
}

/// What the blocking pass has found out for the collision pass.
#[derive(Default)]
pub(crate) struct BlockingOutcome {
    /// Pairs that count as touching, although blocking may have kept their pixels apart.
    pub contacts: Vec<Contact>,
    /// By slot, whether a character is known to have no contact but one of those, with the map that it stands on. It may be
    /// empty, and changes no result.
    pub is_lone: Vec<bool>,
    /// Whether the blocking pass reached its work limit.
    pub overloaded: bool,
    /// Whether an object with `slide` has moved, or rests against something else than before. Either can happen to one
    /// that has no speed.
    pub has_changed_characters: bool,
}

impl CollisionState {
    /// The state of a restored world. The argument is what [`Self::last_overload_event`] returned.
    pub fn restore(last_overload_event: Option<u64>) -> Self {
        Self { last_overload_event, ..Self::default() }
    }

    /// The tick of the last `overload` event. All other state of this pass can be computed again.
    pub fn last_overload_event(&self) -> Option<u64> {
        let Self { last_overload_event, awake: _, sleepers: _, predictor: _, found: _, last_work: _, overloaded: _ } =
            self;
        *last_overload_event
    }

    /// Whether the last tick left pairs untested.
    pub fn is_overloaded(&self) -> bool {
        self.overloaded
    }

    pub fn predicted_count(&self) -> usize {
        self.predictor.predicted_count()
    }

    pub fn memory(&self) -> usize {
        let Self { awake, sleepers, predictor, found, last_work: _, overloaded: _, last_overload_event: _ } = self;
        awake.memory() + sleepers.grid.memory() + predictor.memory() + size_of::<Contact>() * found.capacity()
    }

    /// Frees the buffers that are kept only to be used again.
    pub fn shrink(&mut self) {
        (self.awake, self.found) = Default::default();
        self.predictor.shrink();
    }
}

/// The most work that the collision pass may do in a tick. The blocking pass may do as much again.
pub(crate) fn work_limit(objects: &Objects) -> usize {
    COLLISION_WORK + COLLISION_WORK_PER_OBJECT * objects.count()
}

/// Updates the store's contacts, logs those that begin or end, and marks the objects that a contact terminates.
pub(crate) fn run(
    store: &mut Store,
    events: &mut EventLog,
    state: &mut CollisionState,
    blocked: &BlockingOutcome,
    simd: Level,
    threads: usize,
) {
    let covered = state.last_work.max(LEAST_WORK + COLLISION_WORK_PER_OBJECT * store.objects().count());
    let limit = store.affordable_collision_work(covered, WORK_BYTES).min(work_limit(store.objects()));
    let work = find_contacts(store, state, &blocked.contacts, &blocked.is_lone, limit, simd, threads);
    match work {
        Some(work) => state.last_work = work + state.sleepers.work,
        None if limit < work_limit(store.objects()) => store.record_collision_shortage(limit),
        None => {}
    }
    let flags = store.with_awake_lists().1.flags | state.sleepers.flags;
    let known = KnownPairs { forced: &blocked.contacts, sorted: state.predictor.contacts() };
    store.replace_contacts(&mut state.found, known, events, threads);
    if flags.contains(Flags::TERMINATES_ON_CONTACT) {
        terminate_on_contact(store);
    }
    state.overloaded = work.is_none() || blocked.overloaded;
    match work {
        Some(work) if !blocked.overloaded => state.sleepers.add_still_objects(store, work, &blocked.contacts),
        _ => report_overload(store, events, state),
    }
}

/// Fills `state.found`. Returns the work that it took, or `None` if pairs were left untested.
fn find_contacts(
    store: &mut Store,
    state: &mut CollisionState,
    forced: &[Contact],
    is_lone: &[bool],
    max_work: usize,
    simd: Level,
    threads: usize,
) -> Option<usize> {
    let (current, awake) = store.with_awake_lists();
    let objects = current.objects();
    state.sleepers.drop_if_outdated(objects);
    if objects.bitmaps().is_overweight() {
        // Drawing the masks would take too long, so nothing is tested.
        store.wake_all();
        state.predictor.give_up(store.tick());
        state.found.clear();
        return None;
    }
    let (number, sleepers, last_work) = (current.tick(), state.sleepers.grid.count(), state.last_work);
    let (colliders, is_short_of_memory) = (&awake.colliders, max_work < work_limit(objects));
    let tick = TickInput { objects, number, colliders, sleepers, last_work, is_short_of_memory, simd, threads };
    let prediction = state.predictor.predict(tick, &mut state.awake);
    let candidates = prediction.map_or(colliders, |prediction| &prediction.unpredicted);
    let needs_test = |slot: &Slot| is_lone.get(*slot as usize) != Some(&true);
    let others = (!is_lone.is_empty()).then(|| candidates.iter().copied().filter(needs_test).collect::<Vec<_>>());
    let colliders = others.as_deref().unwrap_or(candidates);
    // Each would have been one pair at most.
    let lone_work = candidates.len() - colliders.len();
    let skipped_work = lone_work + prediction.map_or(0, Prediction::work);
    state.awake.threads = parallel::threads_for(colliders.len(), BOXES_PER_THREAD, threads);
    if awake.flags.contains(Flags::HAS_HITBOX) {
        state.awake.fill(colliders, grid_entries_with_hitboxes(objects));
    } else if objects.bitmaps().capacity() < colliders.len() {
        state.awake.fill_bounded(colliders, SizeBounds::of(objects.bitmaps().solid_sizes()), grid_entries(objects));
    } else {
        state.awake.fill(colliders, grid_entries(objects));
    }

    let (grid, sleepers) = (&state.awake, &state.sleepers);
    let limit = max_work.checked_sub(sleepers.work + skipped_work);
    let tested = &forced.iter().copied().filter(|contact| contact.slots().iter().all(needs_test)).collect();
    let search = Search {
        objects,
        forced: tested,
        awake: grid,
        prediction,
        sleeping: &sleepers.grid,
        simd,
        threads,
        limit: limit.unwrap_or(0),
    };
    let work = limit.and_then(|_| search.find_all(&mut state.found)).map(|work| work + skipped_work);
    if work.is_none() && (prediction.is_some() || sleepers.work + lone_work > 0 || sleepers.grid.count() > 0) {
        // The work of what is left out is only an upper bound, and an overload must not depend on which objects those are.
        state.predictor.give_up(number);
        store.wake_all();
        return find_contacts(store, state, forced, &[], max_work, simd, threads);
    } else if work.is_none() {
        search.find_uncrowded(colliders, &current.contacts().all(), &mut state.found);
    }
    work
}

fn terminate_on_contact(store: &mut Store) {
    let touching = store.contacts().awake().iter().flat_map(|contact| contact.slots());
    let terminates = |&slot: &_| store.columns().flags(slot).contains(Flags::TERMINATES_ON_CONTACT);
    for slot in touching.filter(terminates).collect::<Vec<_>>() {
        store.mark_terminating(slot, Reason::Collision);
    }
}

/// Logs an `overload` event, at most once a second.
fn report_overload(store: &Store, events: &mut EventLog, state: &mut CollisionState) {
    let time = store.time();
    if state.last_overload_event.is_none_or(|last| time.tick >= last + u64::from(time.rate)) {
        state.last_overload_event = Some(time.tick);
        events.push(time.tick, EventData::Overload);
    }
}
