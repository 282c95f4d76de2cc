//! Puts objects that do not change to sleep, so that the cost of a tick follows what moves.
//!
//! Sleep is only an optimisation: a world gives the same results whichever of its objects are asleep.

use super::narrow::grid_entries_with_hitboxes;
use crate::store::{Columns, Contact, Flags, Objects, Slot, Store, grid::Grid};

/// Ticks between two searches for objects that could sleep.
const INTERVAL: u64 = 16;
/// Fewer objects than this are not worth putting to sleep.
const MIN_NEW_SLEEPERS: usize = 64;
/// Adding sleepers rebuilds their grid, so it waits until the new ones are at least 1/16 of those already asleep.
const SLEEPERS_PER_NEW_SLEEPER: usize = 16;

/// What the collision pass knows about the sleeping objects.
#[derive(Default)]
pub(super) struct Sleepers {
    /// The sleeping objects that collide. It may still hold some that have woken or been removed.
    pub grid: Grid,
    /// An upper bound on the work that testing the sleepers against each other would take.
    pub work: usize,
    /// The union of the sleepers' flags.
    pub flags: Flags,
    /// The store's sleep epoch for which all this is valid.
    epoch: u64,
}

impl Sleepers {
    /// Forgets all sleepers if the store has woken every object.
    pub fn drop_if_outdated(&mut self, objects: &Objects) {
        if self.epoch != objects.sleep_epoch() {
            *self = Self { epoch: objects.sleep_epoch(), ..Self::default() };
        }
    }

    /// From time to time, puts the objects that stand still to sleep. The contacts must have just been found, which
    /// took `work`. `forced` are the contacts that the blocking pass made.
    pub fn add_still_objects(&mut self, store: &mut Store, work: usize, forced: &[Contact]) {
        if !store.tick().is_multiple_of(INTERVAL) {
            return;
        }
        // A contact that only blocking has made must be tested again in the next tick, so that it ends.
        let must_stay_awake: foldhash::HashSet<_> = forced.iter().flat_map(|contact| contact.slots()).collect();
        let (current, awake) = store.with_awake_lists();
        let can_sleep = |slot: &Slot| is_still(current.columns(), *slot) && !must_stay_awake.contains(slot);
        let still: Vec<_> = awake.all.iter().copied().filter(can_sleep).collect();
        let asleep = current.objects().count() - awake.all.len();
        if still.len() < MIN_NEW_SLEEPERS.max(asleep / SLEEPERS_PER_NEW_SLEEPER) {
            return;
        }
        store.put_to_sleep(&still);
        let objects = store.objects();
        self.flags = still.iter().fold(self.flags, |flags, &slot| flags | objects.columns().flags(slot));
        (self.epoch, self.work) = (objects.sleep_epoch(), self.work + work);
        self.grid.fill(&objects.with_flags(Flags::SLEEPING | Flags::COLLIDES), grid_entries_with_hitboxes(objects));
    }
}

/// Whether an object has nothing for any pass to do, and neither it nor an ancestor has moved in this tick.
fn is_still(columns: &Columns, slot: Slot) -> bool {
    !columns.flags(slot).intersects(
        Flags::ACTIVE | Flags::TERMINATING | Flags::Z_CHANGED | Flags::FIXED | Flags::KEEPS_SIZE | Flags::PARALLAX,
    ) && !columns.flags(slot).contains(Flags::SLIDES)
        && columns.ancestry(slot).all(|member| columns.position(member) == columns.previous(member))
}
