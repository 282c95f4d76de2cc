//! Works out the moves of many characters ahead of their turns, on several threads, as if no other character moved.
//! Such a move holds at its turn unless a character near it has changed since.

use std::{hint::black_box, ops::Range};

use super::{MapCaches, OWN_WORK, Outcome, PlannedMove, Stage, character::Character, shortcut::simple_move};
use crate::{
    parallel,
    passes::blocking::{
        BlockingPass,
        obstacles::{Dependencies, InlineList, Obstacles},
        surroundings::{Buffers, Surroundings},
    },
    passes::collision::area_of_move,
    store::{Slot, Store, pixels_between},
};

/// Waking a thread is worth its cost for this many characters.
const CHARACTERS_PER_THREAD: usize = 256;
/// The characters that a thread takes at a time.
const BATCH: usize = 64;

#[derive(Clone)]
pub(super) struct SpeculativeMove {
    pub outcome: Outcome,
    pub dependencies: Dependencies,
    pub touched: InlineList,
    /// The indexes of the moves that come before this one, if they have not begun by then.
    pub leaders: InlineList,
    /// The character ends on a map, and nothing else is near it.
    pub stands_alone: bool,
}

/// Fills `results` for the moves of a block. A move has none if it takes more than the character's own work, starts in an
/// overlap, ends far from where it was planned to, or involves more others than an [`InlineList`] holds.
pub(super) fn speculate(
    pass: &BlockingPass<'_>,
    store: &Store,
    moves: &[PlannedMove],
    block: Range<usize>,
    caches: &mut [MapCaches],
    threads: usize,
    results: &mut Vec<Option<SpeculativeMove>>,
) {
    results.clear();
    results.resize(block.len(), None);
    let world_size = store.settings().size();
    let threads = parallel::threads_for(block.len(), CHARACTERS_PER_THREAD, threads);
    let batches = moves[block].chunks(BATCH).zip(caches.chunks_mut(BATCH)).zip(results.chunks_mut(BATCH));
    parallel::for_each(threads, batches, |((batch, caches), results)| {
        prefetch(store, batch, caches);
        let (mut buffers, mut touched, mut pieces) = Default::default();
        for ((planned, caches), result) in batch.iter().zip(caches).zip(results) {
            let obstacles = Obstacles { work_left: OWN_WORK, ..pass.obstacles(store, planned.slot) };
            if planned.stage != Stage::Planned {
                continue;
            } else if let Some((moved, ground)) = simple_move(&obstacles, planned, caches, &mut pieces, world_size) {
                let (objects, distance) = (store.objects(), pixels_between(None, planned.from, planned.to));
                let area = area_of_move(objects.solid_rect(planned.slot), distance);
                *result = Some(SpeculativeMove {
                    outcome: Outcome::of(moved, planned, objects.record(planned.slot)),
                    dependencies: Dependencies { area, characters: InlineList::default() },
                    touched: InlineList::from(ground),
                    leaders: InlineList::default(),
                    stands_alone: ground.is_some(),
                });
            } else if !obstacles.descends_from_character(planned.slot) {
                *result = try_move(obstacles, planned, caches, (&mut buffers, &mut touched), moves, world_size);
            }
        }
    });
}

#[inline(never)]
fn try_move(
    obstacles: Obstacles<'_>,
    planned: &PlannedMove,
    MapCaches { terrain, cells }: &mut MapCaches,
    (buffers, touched): (&mut Buffers, &mut Vec<Slot>),
    moves: &[PlannedMove],
    world_size: [u32; 2],
) -> Option<SpeculativeMove> {
    let obstacles = Obstacles { dependencies: Some(Dependencies::default()), ..obstacles };
    let mut character = Character::new(Surroundings::new(obstacles, cells, buffers), planned, touched);
    character.look_around(terrain).ok()?;
    let leaders = InlineList::of(character.leaders(moves).into_iter())?;
    let result = character.make_move(moves, world_size).ok().filter(|_| character.displaced_box().is_none())?;
    Some(SpeculativeMove {
        outcome: Outcome::of(result, planned, character.record),
        dependencies: character.around.obstacles.dependencies?,
        touched: InlineList::of(character.touched.iter().copied())?,
        leaders,
        stands_alone: false,
    })
}

/// Reads what the moves will need in a tight loop, so that the processor fetches it from memory all at once.
fn prefetch(store: &Store, moves: &[PlannedMove], caches: &[MapCaches]) {
    let record = |planned: &PlannedMove| store.objects().record(planned.slot);
    for (planned, caches) in moves.iter().zip(caches) {
        let record = record(planned);
        black_box((record.look.is_some(), record.vx.0, record.extra.sweep, caches.terrain.prefetch()));
    }
    // Only the normal of a slope needs the cells.
    for (_, caches) in moves.iter().zip(caches).filter(|(planned, _)| record(planned).extra.surfaces.normal.0[0] != 0) {
        black_box(caches.cells[0].prefetch());
    }
}
