//! The character controller: moves the objects that have `on_collision: "slide"`.
//!
//! They move after all other objects, so each sees its obstacles where they end the tick. A character is first carried
//! and pushed by what has moved, then freed of any overlap, and then makes its own move, one pixel at a time.

mod character;
mod platforms;
mod rest;
mod walk;

use self::character::Character;
use super::{BlockingPass, obstacles::Obstacles};
use crate::{
    model::Surfaces,
    store::{Contact, Slot, Store},
};

/// The work that each character may do, whatever other objects have used.
const OWN_WORK: usize = 512;

/// A character's move in this tick.
pub(super) struct PlannedMove {
    slot: Slot,
    from: [f64; 2],
    to: [f64; 2],
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Planned,
    /// It waits for the moves of other characters.
    Deferred,
    Done,
}

/// How a character's move ends.
struct Arrival {
    position: [f64; 2],
    velocity: [f64; 2],
    surfaces: Surfaces,
}

/// Puts the characters back where the tick found them, so that other moves see them there, and returns their moves.
pub(super) fn take_back(store: &mut Store, characters: &[Slot], wrapped: &[Slot]) -> Vec<PlannedMove> {
    let plan = |&slot: &Slot| {
        let to = store.columns().position(slot);
        let from = if wrapped.binary_search(&slot).is_ok() { to } else { store.columns().previous(slot) };
        if from != to {
            store.set_position(slot, from);
        }
        PlannedMove { slot, from, to, stage: Stage::Planned }
    };
    characters.iter().map(plan).collect()
}

/// Makes the moves in spawn order, except that a character goes after those that it stands on or follows.
pub(super) fn run(pass: &mut BlockingPass<'_>, store: &mut Store, mut moves: Vec<PlannedMove>) {
    let (mut stack, mut touched): (Vec<_>, _) = ((0..moves.len()).rev().collect(), Vec::new());
    while let Some(current) = stack.pop() {
        let PlannedMove { slot, from, stage, .. } = moves[current];
        if stage == Stage::Done {
            continue;
        }
        moves[current].stage = Stage::Deferred;
        let obstacles = Obstacles { work_left: OWN_WORK + pass.work_left, ..pass.obstacles(store, slot) };
        touched.clear();
        let mut character = Character::new(obstacles, &moves[current], &mut touched);
        // Out of work, it has no leaders, and its move fails in the same way.
        let leaders = if stage == Stage::Planned { character.leaders(&moves).unwrap_or_default() } else { Vec::new() };
        if !leaders.is_empty() {
            pass.work_left = pass.work_left.min(character.work_left());
            stack.push(current);
            stack.extend(leaders);
            continue;
        }
        let arrival = character.make_move(&moves, store.settings().size());
        let (is_overloaded, arrival) = (arrival.is_err(), arrival.unwrap_or_else(|_| character.halt()));
        let (planned, reached) = character.boxes();
        pass.work_left = pass.work_left.min(character.work_left());

        let outcome = &mut *pass.outcome;
        outcome.overloaded |= is_overloaded;
        outcome.contacts.extend(touched.iter().map(|&other| Contact::new(slot, other)));
        let Arrival { position, velocity, surfaces } = arrival;
        outcome.has_changed_characters |= position != from || surfaces != store.objects().record(slot).extra.surfaces;
        store.end_slide(slot, position, velocity, surfaces);
        pass.index.follow(store.objects(), slot, planned, reached);
        moves[current].stage = Stage::Done;
    }
}

/// The index of a character's move.
fn find_move(moves: &[PlannedMove], slot: Slot) -> Option<usize> {
    moves.binary_search_by_key(&slot, |planned| planned.slot).ok()
}
