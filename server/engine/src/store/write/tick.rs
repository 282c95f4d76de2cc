//! The changes of a tick that concern many objects at once: time, linear movement, contacts, sleep and compaction.

use fearless_simd::{Level, dispatch};
use spritecast_protocol::WorldRect;

use crate::{
    model::clamp_coordinate,
    parallel,
    store::{
        Columns, Contact, EventLog, Flags, KnownPairs, Slot, Store, WrittenObjects,
        columns::NONE,
        scan::{self, BLOCK, SLOTS_PER_THREAD},
    },
};

/// Moves every slot by its step, and returns those that then reach outside `interior`.
fn step_dense(columns: &mut Columns, simd: Level, threads: usize, interior: Option<WorldRect>) -> Vec<Slot> {
    columns.moves.give_up();
    let (count, [x, y]) = (columns.flags.len(), &mut columns.axes);
    let mut protruding = vec![Vec::new(); count.div_ceil(BLOCK)];
    let blocks = x.blocks().zip(y.blocks()).zip(protruding.iter_mut().enumerate());
    parallel::for_each(
        parallel::threads_for(count, SLOTS_PER_THREAD, threads),
        blocks,
        |((x, y), (index, protruding))| {
            let mut axes = [x, y];
            axes.iter_mut().for_each(|axis| dispatch!(simd, simd => scan::step_all(simd, axis)));
            if let Some(interior) = interior {
                *protruding = dispatch!(simd, simd => scan::protruding(simd, &axes, (index * BLOCK) as Slot, interior));
            }
        },
    );
    protruding.concat()
}

impl Store {
    /// Counts ticks. That ages every object that is not paused, without a visit to any.
    pub fn advance_time(&mut self, ticks: u64) {
        self.time.tick += ticks;
    }

    /// Records every object's position and `z` as those at which the tick began. Sleeping objects have them already.
    pub fn save_previous_positions(&mut self, threads: usize) {
        let objects = &mut self.objects;
        objects.update_awake_lists();
        if objects.awake.is_dense(objects) {
            let threads = parallel::threads_for(objects.slot_count(), SLOTS_PER_THREAD, threads);
            let axes = objects.columns.axes.iter_mut();
            let blocks = axes.flat_map(|axis| axis.previous.chunks_mut(BLOCK).zip(axis.position.chunks(BLOCK)));
            parallel::for_each(threads, blocks, |(previous, position)| previous.copy_from_slice(position));
        } else {
            for axis in &mut objects.columns.axes {
                objects.awake.all.iter().for_each(|&slot| axis.previous[slot as usize] = axis.position[slot as usize]);
            }
        }
        for slot in objects.awake.z_changed.clone() {
            let record = objects.record_mut(slot);
            record.previous_z = record.z.0;
            objects.columns.flags[slot as usize] -= Flags::Z_CHANGED;
            objects.awake.invalidate();
        }
    }

    /// Moves every object with [`Flags::LINEAR`] by one step, without reading its record, and its descendants with it.
    /// Returns those of them that have an edge rule and now reach outside `interior`.
    pub fn step_linear(&mut self, simd: Level, threads: usize, interior: WorldRect) -> Vec<Slot> {
        self.objects.update_awake_lists();
        let is_dense = self.objects.awake.is_dense(&self.objects);
        let (columns, awake) = (&mut self.objects.columns, &self.objects.awake);
        if !awake.flags.contains(Flags::LINEAR) {
            return Vec::new();
        }
        let interior = awake.flags.contains(Flags::HAS_EDGE_RULE).then_some(interior);
        let mut protruding = if is_dense {
            step_dense(columns, simd, threads, interior)
        } else {
            for &slot in &awake.all {
                let index = slot as usize;
                let moved = columns.axes.each_ref().map(|axis| axis.position[index] + axis.step[index]);
                columns.set_position(slot, moved.map(clamp_coordinate));
            }
            let protrudes =
                |rect: WorldRect| interior.is_some_and(|inside| rect.is_empty() || rect.intersection(inside) != rect);
            awake.all.iter().copied().filter(|&slot| protrudes(columns.rect(slot))).collect()
        };
        protruding.retain(|&slot| columns.flags(slot).contains(Flags::LINEAR | Flags::HAS_EDGE_RULE));

        for parent in awake.parents.clone() {
            if self.objects.columns.flags(parent).contains(Flags::LINEAR) {
                self.move_descendants(parent);
            }
        }
        self.changed = true;
        protruding
    }

    /// Makes the union of `found` and `others` the contacts of the awake objects, and logs those that begin or end.
    ///
    /// `found` must hold no pair twice. It is left with a buffer that the next tick can use again.
    pub fn replace_contacts(
        &mut self,
        found: &mut Vec<Contact>,
        others: KnownPairs<'_>,
        events: &mut EventLog,
        threads: usize,
    ) {
        if std::mem::take(&mut self.objects.has_woken) {
            self.contacts.wake(&self.objects.columns);
        }
        self.contacts.replace(found, others, self.objects.slot_count(), threads);
        events.push_contacts(self.time.tick, self.contacts.changes(), &self.objects);
    }

    /// Takes objects out of the passes until something changes them. Their contacts with each other last meanwhile.
    pub fn put_to_sleep(&mut self, slots: &[Slot]) {
        self.objects.put_to_sleep(slots);
        self.contacts.put_to_sleep(&self.objects.columns);
    }

    pub fn wake_all(&mut self) {
        self.objects.wake_all();
    }

    /// Closes the gaps that removed objects have left, if there are enough. That changes slots, and wakes every object.
    pub fn compact(&mut self, events: &mut EventLog) {
        if let Some(new_slots) = self.objects.plan_compaction() {
            events.renumber(&self.objects, |slot| Some(new_slots[slot as usize]).filter(|&slot| slot != NONE));
            self.contacts.renumber(&new_slots);
            self.objects.compact(&new_slots);
            self.written = WrittenObjects::All;
        }
    }
}
