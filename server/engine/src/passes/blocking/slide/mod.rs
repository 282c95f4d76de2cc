//! The character controller: moves the objects that have `on_collision: "slide"`.
//!
//! They move after all other objects, so each sees its obstacles where they end the tick. A character is first carried
//! and pushed by what has moved, then freed of any overlap, and then makes its own move, one pixel at a time.

mod character;
mod platforms;
mod rest;
mod shortcut;
mod speculation;
mod walk;

use std::{mem::replace, ops::Range};

use self::{
    character::Character,
    speculation::{SpeculativeMove, speculate},
};
use super::{
    BlockingPass,
    obstacles::Obstacles,
    surroundings::{Buffers, CellCaches, Surroundings},
    terrain::TerrainCache,
};
use crate::{
    model::{Record, Surfaces},
    store::{Contact, Slot, Store},
};

/// The work that each character may do, whatever other objects have used.
const OWN_WORK: usize = 512;
/// Characters move in blocks of this many, which bounds the memory of the moves that are worked out ahead. Each block wakes
/// the other threads once.
const BLOCK: usize = 16_384;

/// What one character remembers of the tile maps around it.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct MapCaches {
    terrain: TerrainCache,
    cells: CellCaches,
}

/// A character's move in this tick.
pub(super) struct PlannedMove {
    slot: Slot,
    from: [f64; 2],
    to: [f64; 2],
    stage: Stage,
    /// If the move has been made and affects others, the first index of the block in which that was.
    changed_in: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Planned,
    /// It waits for the moves of other characters.
    Deferred,
    Done,
}

/// How a character's move ends.
struct MoveResult {
    position: [f64; 2],
    velocity: [f64; 2],
    surfaces: Surfaces,
}

/// What is stored of a move.
#[derive(Clone, Copy)]
struct Outcome {
    position: [f64; 2],
    velocity: [f64; 2],
    /// `None` if they are as before.
    surfaces: Option<Surfaces>,
    /// Whether it changes what other characters read: the position, or `vx`.
    affects_others: bool,
}

impl Outcome {
    #[inline(always)]
    fn of(MoveResult { position, velocity, surfaces }: MoveResult, planned: &PlannedMove, record: &Record) -> Self {
        let surfaces = (surfaces != record.extra.surfaces).then_some(surfaces);
        Self { position, velocity, surfaces, affects_others: position != planned.from || velocity[0] != record.vx.0 }
    }
}

/// Puts the characters back where the tick found them, so that other moves see them there, and returns their moves.
pub(super) fn take_back(store: &mut Store, characters: &[Slot], wrapped: &[Slot]) -> Vec<PlannedMove> {
    let plan = |&slot: &Slot| {
        let to = store.columns().position(slot);
        let from = if wrapped.binary_search(&slot).is_ok() { to } else { store.columns().previous(slot) };
        if from != to {
            store.set_position(slot, from);
        }
        PlannedMove { slot, from, to, stage: Stage::Planned, changed_in: None }
    };
    characters.iter().map(plan).collect()
}

/// Makes the moves in spawn order, except that a character goes after those that it stands on or follows.
pub(super) fn run(
    pass: &mut BlockingPass<'_>,
    store: &mut Store,
    moves: Vec<PlannedMove>,
    caches: &mut [MapCaches],
    threads: usize,
) {
    let (count, (stack, buffers, touched)) = (moves.len(), Default::default());
    let (mut turns, mut speculated) =
        (Turns { pass, store, moves, caches, block: 0..0, stack, buffers, touched }, Vec::new());
    for first in (0..count).step_by(BLOCK) {
        turns.block = first..count.min(first + BLOCK);
        let Turns { pass, store, moves, caches, block, .. } = &mut turns;
        let displaced = pass.index.displaced_count();
        speculate(pass, store, moves, block.clone(), &mut caches[block.clone()], threads, &mut speculated);
        for index in block.clone() {
            turns.stack.push(index);
            while let Some(current) = turns.stack.pop() {
                let known = speculated.get(current.wrapping_sub(first)).and_then(Option::as_ref);
                let known =
                    known.filter(|known| !turns.pass.index.may_be_displaced_into(known.dependencies.area, displaced));
                if turns.moves[current].stage != Stage::Done
                    && !known.is_some_and(|known| turns.take_known(current, known))
                {
                    turns.take(current);
                }
            }
        }
    }
}

/// The characters of one tick, as they take their turns.
struct Turns<'a, 'pass> {
    pass: &'a mut BlockingPass<'pass>,
    store: &'a mut Store,
    moves: Vec<PlannedMove>,
    caches: &'a mut [MapCaches],
    /// The indexes of the moves that have last been worked out ahead.
    block: Range<usize>,
    /// The indexes of the moves that are due, the next one last.
    stack: Vec<usize>,
    /// These two are kept only to reuse their allocations.
    buffers: Buffers,
    touched: Vec<Slot>,
}

impl Turns<'_, '_> {
    /// As [`Self::take`], with what has been worked out ahead. Returns false if that no longer holds.
    #[inline]
    fn take_known(&mut self, current: usize, known: &SpeculativeMove) -> bool {
        if defer(&mut self.moves, &mut self.stack, current, known.leaders.as_slice()) {
            return true;
        }
        let has_changed = |&slot: &Slot| {
            find_move(&self.moves, slot)
                .is_some_and(|index| self.moves[index].changed_in == Some(self.block.start as u32))
        };
        let holds = !known.dependencies.characters.as_slice().iter().any(has_changed);
        if holds {
            self.finish(current, &known.outcome, known.touched.as_slice());
            if let Some(is_lone) = self.pass.outcome.is_lone.get_mut(self.moves[current].slot as usize) {
                *is_lone = known.stands_alone;
            }
        }
        holds
    }

    /// Makes a move, unless it has to wait for others.
    #[inline(never)]
    fn take(&mut self, current: usize) {
        let Self { pass, store, moves, caches, stack, buffers, .. } = self;
        let (slot, MapCaches { terrain, cells }) = (moves[current].slot, &mut caches[current]);
        let obstacles = Obstacles { work_left: OWN_WORK + pass.work_left, ..pass.obstacles(store, slot) };
        let mut touched = std::mem::take(&mut self.touched);
        let mut character = Character::new(Surroundings::new(obstacles, cells, buffers), &moves[current], &mut touched);
        let gathered = character.look_around(terrain);
        let leaders = if gathered.is_ok() { character.leaders(moves) } else { Vec::new() };
        let result = (!defer(moves, stack, current, &leaders))
            .then(|| gathered.and_then(|()| character.make_move(moves, store.settings().size())));
        let is_overloaded = matches!(result, Some(Err(_)));
        let outcome = result
            .map(|result| Outcome::of(result.unwrap_or_else(|_| character.halt()), &moves[current], character.record));
        let (work_left, displaced) = (character.work_left(), character.displaced_box());
        pass.work_left = pass.work_left.min(work_left);
        pass.outcome.overloaded |= is_overloaded;
        if let Some(outcome) = outcome {
            self.finish(current, &outcome, &touched);
            if let Some([planned, reached]) = displaced {
                self.pass.index.follow(self.store.objects(), slot, planned, reached);
            }
        }
        self.touched = touched;
    }

    #[inline]
    fn finish(&mut self, current: usize, outcome: &Outcome, touched: &[Slot]) {
        let (&Outcome { position, velocity, surfaces, affects_others }, own) = (outcome, &mut self.moves[current]);
        touched.iter().for_each(|&other| self.pass.outcome.contacts.push(Contact::new(own.slot, other)));
        self.pass.outcome.has_changed_characters |= position != own.from || surfaces.is_some();
        self.store.end_slide(own.slot, position, velocity, surfaces);
        (own.stage, own.changed_in) = (Stage::Done, affects_others.then_some(self.block.start as u32));
    }
}

/// Puts a move back on the stack, below those of its leaders that have not begun. Returns false if there are none, or if
/// the move has waited once already.
#[inline]
fn defer(moves: &mut [PlannedMove], stack: &mut Vec<usize>, current: usize, leaders: &[u32]) -> bool {
    let is_first_turn = replace(&mut moves[current].stage, Stage::Deferred) == Stage::Planned;
    let due = leaders.iter().map(|&index| index as usize).filter(|&index| moves[index].stage == Stage::Planned);
    let waits = is_first_turn && due.clone().next().is_some();
    if waits {
        stack.extend([current].into_iter().chain(due));
    }
    waits
}

/// The index of a character's move.
fn find_move(moves: &[PlannedMove], slot: Slot) -> Option<usize> {
    // Characters that were spawned together have consecutive slots.
    let guess = slot.wrapping_sub(moves.first()?.slot) as usize;
    if moves.get(guess).is_some_and(|planned| planned.slot == slot) {
        return Some(guess);
    }
    moves.binary_search_by_key(&slot, |planned| planned.slot).ok()
}
