//! Works out the moves of many characters ahead of their turns, on several threads, as if no other character moved.
//! Such a move holds at its turn unless a character near it has changed since.

use std::{hint::black_box, mem::take, ops::Range};

use super::{OWN_WORK, Outcome, PlannedMove, Stage, character::Character};
use crate::{
    parallel,
    passes::blocking::{
        BlockingPass,
        obstacles::{Dependencies, Few, Obstacles},
        surroundings::{Buffers, CellCaches, Surroundings},
    },
    store::Store,
};

/// Waking a thread is worth its cost for this many characters.
const CHARACTERS_PER_THREAD: usize = 256;
/// The characters that a thread takes at a time.
const BATCH: usize = 32;

#[derive(Clone)]
pub(super) struct SpeculativeMove {
    pub outcome: Outcome,
    pub dependencies: Dependencies,
    pub touched: Few,
    /// The indexes of the moves that come before this one, if they have not begun by then.
    pub leaders: Few,
}

/// Fills `results` for the moves of a block. A move has none if it takes more than the character's own work, starts in an
/// overlap, or involves more than a [`Few`] others.
pub(super) fn speculate(
    pass: &BlockingPass<'_>,
    store: &Store,
    moves: &[PlannedMove],
    block: Range<usize>,
    cells: &mut [CellCaches],
    threads: usize,
    results: &mut Vec<Option<SpeculativeMove>>,
) {
    results.clear();
    results.resize(block.len(), None);
    let threads = parallel::threads_for(block.len(), CHARACTERS_PER_THREAD, threads);
    let batches = moves[block].chunks(BATCH).zip(cells.chunks_mut(BATCH)).zip(results.chunks_mut(BATCH));
    parallel::for_each(threads, batches, |((batch, cells), results)| {
        prefetch(store, batch, cells);
        let (mut buffers, mut touched) = (Buffers::default(), Vec::new());
        for ((planned, cells), result) in batch.iter().zip(cells).zip(results) {
            let dependencies = Some(Dependencies::default());
            let obstacles = Obstacles { work_left: OWN_WORK, dependencies, ..pass.obstacles(store, planned.slot) };
            if planned.stage == Stage::Planned && !obstacles.descends_from_character(planned.slot) {
                let mut character =
                    Character::new(Surroundings::new(obstacles, cells, buffers), planned, take(&mut touched));
                *result = try_move(&mut character, moves, store.settings().size());
                (buffers, touched) = (character.around.into_buffers(), character.touched);
            }
        }
    });
}

#[inline]
fn try_move(character: &mut Character<'_>, moves: &[PlannedMove], world_size: [u32; 2]) -> Option<SpeculativeMove> {
    let leaders = Few::of(character.leaders(moves).ok()?.into_iter().map(|index| index as u32))?;
    let arrival = character.make_move(moves, world_size).ok()?;
    Some(SpeculativeMove {
        outcome: character.outcome(arrival),
        dependencies: character.around.obstacles.dependencies?,
        touched: Few::of(character.touched.iter().copied())?,
        leaders,
    })
}

/// Reads what the moves will need in a tight loop, so that the processor fetches it from memory all at once.
fn prefetch(store: &Store, moves: &[PlannedMove], cells: &[CellCaches]) {
    for (planned, [cells, ..]) in moves.iter().zip(cells) {
        let record = store.objects().record(planned.slot);
        black_box((record.look.is_some(), record.vx.0, record.extra.sweep, cells.prefetch()));
    }
}
