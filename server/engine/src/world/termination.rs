//! How objects leave: the last pass of a tick, and removals between ticks.

use super::World;
use crate::{
    Reason,
    spec::Name,
    store::{Flags, NONE, Slot},
};

impl World {
    /// Marks an object, so that it leaves at the end of this tick.
    pub(crate) fn doom(&mut self, slot: Slot, reason: Reason) {
        self.objects.record_mut(slot).mark(reason);
        self.raise_flag(slot, Flags::DOOMED);
    }

    pub(super) fn terminate(&mut self) {
        self.objects.update_roster();
        if !self.objects.roster.doomed.is_empty() {
            self.remove(self.objects.roster.doomed.clone(), Reason::Request);
            self.close_gaps();
        }
    }

    pub(super) fn clear(&mut self, tag: Option<&Name>) -> usize {
        let tagged = |&slot: &Slot| tag.is_none_or(|tag| self.objects.record(slot).extra.tags.contains(tag));
        self.remove(self.objects.slots().filter(tagged).collect(), Reason::Request)
    }

    /// Removes objects and their descendants, and says how many left. An earlier mark outranks `reason`.
    pub(super) fn remove(&mut self, slots: Vec<Slot>, reason: Reason) -> usize {
        let (count, mut transaction) = (self.objects.count(), self.begin());
        self.stage_removal(slots.into_iter().map(|slot| (slot, reason)).collect(), &mut transaction);
        self.commit(transaction);
        count - self.objects.count()
    }

    /// Ends the contacts of objects that have left, and frees what they held.
    pub(super) fn bury(&mut self, slots: &[Slot]) {
        if slots.is_empty() {
            return;
        }
        let ended = self.collisions.contacts.end_for_departed(&self.objects.bodies);
        self.events.push_contacts(self.tick, &ended);
        slots.iter().for_each(|&slot| self.objects.bury(slot));
    }

    /// Gives the objects new slots without gaps, if enough have left.
    pub(super) fn close_gaps(&mut self) {
        if let Some(moved) = self.objects.plan_compaction() {
            self.events.renumber(&self.objects, |slot| Some(moved[slot as usize]).filter(|&slot| slot != NONE));
            self.collisions.contacts.renumber(&moved);
            self.objects.compact(&moved);
            self.scripts.note_renumbering();
        }
    }
}
