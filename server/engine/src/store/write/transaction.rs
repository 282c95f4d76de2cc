//! Stores drafts and removes objects, all together or not at all.
//!
//! A write has two phases. Staging changes the records at once, so that each operation sees the ones before it, and
//! keeps an undo log in case one fails. Committing cannot fail: it updates the columns, contacts and events.

use spritecast_values::{Error, ErrorKind};

use super::{DataWrite, Draft};
use crate::{
    model::{EventData, Field, Object, Op, OpKind, Patch, Reason, limits::PARENT_DEPTH},
    store::{EventLog, Slot, Store, bitmaps::AddedBitmaps, missing_object},
};

/// A part of so many patches is large enough for the allocator to return its memory to the system.
const PATCHES_PER_PART: usize = 32_768;

/// Changes that have been staged and validated. The store is inconsistent until they are passed to [`Store::commit`].
#[must_use]
pub(crate) struct Transaction {
    undo_log: Vec<UndoEntry>,
    /// The index of the operation that is being staged.
    operation: u32,
    /// The store's `last_id` before the transaction.
    last_id: u64,
    /// The bytes of the `data` that merges have copied. The undo log keeps every version.
    copied_bytes: usize,
}

/// One change to one object. An operation that removes a parent has an entry for each descendant too.
struct UndoEntry {
    change: Change,
    slot: Slot,
    operation: u32,
}

enum Change {
    Spawned,
    /// Holds the object as it was before.
    Replaced(Box<Object>),
    /// Only the position has changed, from this one.
    Moved([f64; 2]),
    Removed(Reason),
}

/// Why a list of operations was refused.
pub(crate) struct OpError {
    /// The index of the operation at fault.
    pub index: u32,
    pub error: Error,
}

impl Transaction {
    #[inline]
    fn push(&mut self, change: Change, slot: Slot) {
        self.undo_log.push(UndoEntry { change, slot, operation: self.operation });
    }
}

impl Store {
    /// Overwrites a live object with its edited draft. It is a transaction of one change, which makes no event.
    pub fn commit_draft(&mut self, slot: Slot, draft: Draft) -> Result<(), Error> {
        let mut transaction = self.begin();
        self.stage_replacement(slot, draft, &mut transaction);
        if let Err(error) = self.admit_look(slot, &mut AddedBitmaps::default()) {
            self.roll_back(transaction);
            return Err(error);
        }
        let transaction = self.finish_staging(transaction).map_err(|refusal| refusal.error)?;
        self.derive_written(&transaction);
        Ok(())
    }

    /// Stages a list of operations, and returns the slot that each acted on. On an error the store is unchanged.
    pub fn stage(&mut self, mut ops: Vec<Op>) -> Result<(Transaction, Vec<Slot>), OpError> {
        let transaction = self.begin();
        self.assign_ids(&mut ops, |op| (op.kind, &mut op.patch));
        self.stage_named(transaction, ops.len(), &mut ops.into_iter())
    }

    /// [`Self::stage`] for the objects of a scene, which are not copied into a list of operations first.
    pub fn stage_spawns(&mut self, mut objects: Vec<Patch>) -> Result<Transaction, OpError> {
        let transaction = self.begin();
        self.assign_ids(&mut objects, |patch| (OpKind::Spawn, patch));
        // The patches are moved into parts, which are freed while the store grows.
        let (count, mut patches) = (objects.len(), objects.into_iter());
        let parts: Vec<Vec<_>> =
            (0..count).step_by(PATCHES_PER_PART).map(|_| patches.by_ref().take(PATCHES_PER_PART).collect()).collect();
        drop(patches);
        let mut ops = parts.into_iter().flatten().map(|patch| Op { kind: OpKind::Spawn, patch });
        self.stage_named(transaction, count, &mut ops).map(|(transaction, _)| transaction)
    }

    fn stage_named(
        &mut self,
        mut transaction: Transaction,
        count: usize,
        ops: &mut dyn Iterator<Item = Op>,
    ) -> Result<(Transaction, Vec<Slot>), OpError> {
        transaction.undo_log.reserve(count);
        let (mut slots, mut added) = (Vec::with_capacity(count), AddedBitmaps::default());
        for (op, index) in ops.zip(0..) {
            transaction.operation = index;
            let staged = self.stage_op(op, &mut transaction);
            let is_move = matches!(transaction.undo_log.last(), Some(UndoEntry { change: Change::Moved(_), .. }));
            match staged
                .and_then(|slot| if is_move { Ok(slot) } else { self.admit_look(slot, &mut added).map(|()| slot) })
            {
                Ok(slot) => slots.push(slot),
                Err(error) => {
                    self.roll_back(transaction);
                    return Err(OpError { index, error });
                }
            }
        }
        Ok((self.finish_staging(transaction)?, slots))
    }

    /// Stages the removal of live objects and their descendants. One that was already marked keeps its first reason.
    pub fn stage_removal(&mut self, slots: &[Slot], reason: Reason) -> Transaction {
        let mut transaction = self.begin();
        self.unregister_families(slots, reason, &mut transaction);
        self.accept(&transaction);
        transaction
    }

    /// Completes a transaction: logs its events, ends the contacts of removed objects, and derives the written ones.
    pub fn commit(&mut self, transaction: Transaction, events: &mut EventLog) {
        let (tick, seq, mut removed) = (self.time.tick, events.seq(), Vec::new());
        for &UndoEntry { ref change, slot, .. } in &transaction.undo_log {
            let record = self.objects.record(slot);
            match change {
                Change::Spawned => {
                    events.push(tick, EventData::Spawned { id: record.id.clone() });
                    self.objects.awake.add(slot);
                }
                Change::Replaced(_) | Change::Moved(_) => {}
                Change::Removed(reason) => {
                    let (id, tags) = (record.id.clone(), record.extra.tags.clone());
                    let data = EventData::Terminated { id, reason: record.reason_or(*reason), tags };
                    events.push_as(tick, data, self.objects.is_private(slot));
                    removed.push(slot);
                }
            }
        }
        if !removed.is_empty() {
            events.push_contacts(tick, &self.contacts.end_removed(&self.objects.columns), &self.objects);
            removed.into_iter().for_each(|slot| self.objects.release(slot));
        }
        self.derive_written(&transaction);
        events.hide_private_spawns(seq, &self.objects);
    }

    /// If a transaction removes objects, calls `visit` with the store as the transaction leaves it, except that those
    /// objects are still live. `visit` gets them in spawn order, and may write to any object.
    pub fn visit_removed(&mut self, transaction: &Transaction, visit: impl FnOnce(&mut Self, &[(Slot, Reason)])) {
        let mut removed = Vec::new();
        for entry in &transaction.undo_log {
            if let Change::Removed(reason) = entry.change {
                removed.push((entry.slot, self.objects.record(entry.slot).reason_or(reason)));
            }
        }
        if removed.is_empty() {
            return;
        }
        sort_by_slot(&mut removed);
        self.derive_written(transaction);

        // A later operation may have given a removed object's id to a new object, which is hidden meanwhile.
        let mut hidden = Vec::with_capacity(removed.len());
        for &(slot, _) in &removed {
            let successor = self.objects.find(&self.objects.record(slot).id);
            if let Some(successor) = successor {
                self.objects.unregister(successor);
            }
            self.objects.register(slot);
            hidden.push(successor);
        }
        visit(self, &removed);
        for (&(slot, _), successor) in removed.iter().zip(hidden).rev() {
            self.objects.unregister(slot);
            if let Some(successor) = successor {
                self.objects.register(successor);
            }
        }
    }

    /// Fails if the look of an object that has just been staged takes the world past its limit on looks.
    fn admit_look(&self, slot: Slot, added: &mut AddedBitmaps) -> Result<(), Error> {
        let bitmap = self.objects.record(slot).bitmap.as_ref().filter(|_| self.objects.is_live(slot));
        self.objects.admit_bitmap(added, slot, bitmap)
    }

    fn begin(&self) -> Transaction {
        Transaction { undo_log: Vec::new(), operation: 0, last_id: self.last_id, copied_bytes: 0 }
    }

    /// Gives each spawn without an id one that neither the world nor the list has.
    fn assign_ids<T>(&mut self, ops: &mut [T], parts: fn(&mut T) -> (OpKind, &mut Patch)) {
        let needs_id = |(kind, patch): &(OpKind, &mut Patch)| *kind == OpKind::Spawn && patch.id.is_none();
        if !ops.iter_mut().map(parts).any(|op| needs_id(&op)) {
            return;
        }
        let listed = ops.iter_mut().filter_map(|op| parts(op).1.id.as_ref());
        let reserved = listed.filter(|id| id.starts_with('_')).cloned().collect();
        for (_, patch) in ops.iter_mut().map(parts).filter(needs_id) {
            patch.id = Some(self.generate_id(&reserved));
        }
    }

    fn stage_op(&mut self, op: Op, transaction: &mut Transaction) -> Result<Slot, Error> {
        let Op { kind, patch: Patch { id, mut fields } } = op;
        let id = id.ok_or_else(|| Error::invalid("only a spawn can do without an id; name the object").at("id"))?;
        match (kind, self.objects.find(&id)) {
            (OpKind::Spawn, Some(_)) => {
                let message =
                    format!("the id {id:?} is taken; choose another, leave it out, or use put to replace the object");
                Err(Error::new(ErrorKind::Conflict, message).at("id"))
            }
            (OpKind::Patch | OpKind::Delete, None) => Err(missing_object(ErrorKind::NotFound, &id).at("id")),
            (OpKind::Delete, Some(slot)) => {
                if let Some(field) = fields.first() {
                    return Err(Error::invalid("a delete takes only an id; leave this field out").at(field.name()));
                }
                self.unregister_families(&[slot], Reason::Request, transaction);
                Ok(slot)
            }
            (OpKind::Spawn | OpKind::Put | OpKind::Upsert, None) => {
                self.check_capacity(1)?;
                let draft = self.draft_new(id, fields)?;
                let slot = self.objects.push(draft.0);
                transaction.push(Change::Spawned, slot);
                Ok(slot)
            }
            (OpKind::Put, Some(slot)) => {
                fields.iter_mut().for_each(|field| field.inherit_cells(self.objects.record(slot)));
                let draft = self.draft_reset(slot, fields)?;
                self.stage_replacement(slot, draft, transaction);
                Ok(slot)
            }
            (OpKind::Patch | OpKind::Upsert, Some(slot)) => {
                if let Some(position) = self.plain_move(slot, &fields) {
                    transaction.push(Change::Moved(self.objects.replace_position(slot, position)), slot);
                    return Ok(slot);
                }
                if fields.iter().any(|field| matches!(field, Field::Data(_))) {
                    self.check_staging(transaction.copied_bytes)?;
                    transaction.copied_bytes += self.objects.record(slot).counted_bytes as usize;
                }
                let draft = self.edit(self.draft(slot), fields, DataWrite::Merge)?;
                self.stage_replacement(slot, draft, transaction);
                Ok(slot)
            }
        }
    }

    fn stage_replacement(&mut self, slot: Slot, draft: Draft, transaction: &mut Transaction) {
        let old = self.objects.replace(slot, draft.0);
        transaction.push(Change::Replaced(Box::new(old)), slot);
    }

    /// Unregisters live objects and their descendants, and adds their undo_log in spawn order.
    fn unregister_families(&mut self, slots: &[Slot], reason: Reason, transaction: &mut Transaction) {
        let mut removed: Vec<_> = slots.iter().map(|&slot| (slot, reason)).collect();
        slots.iter().for_each(|&slot| self.objects.unregister(slot));
        let mut next = 0;
        while let Some(&(parent, _)) = removed.get(next) {
            let first_child = removed.len();
            removed.extend(self.objects.children(parent).map(|child| (child, Reason::Parent)));
            removed[first_child..].iter().for_each(|&(child, _)| self.objects.unregister(child));
            next += 1;
        }
        sort_by_slot(&mut removed);
        transaction.undo_log.reserve(removed.len());
        for (slot, reason) in removed {
            transaction.push(Change::Removed(reason), slot);
        }
    }

    /// Checks the new parents, which may have been spawned after their children, and accepts or rolls back.
    fn finish_staging(&mut self, transaction: Transaction) -> Result<Transaction, OpError> {
        for entry in transaction.undo_log.iter().filter(|entry| self.changes_parent(entry)) {
            if let Err(error) = self.check_parent(entry.slot) {
                let index = entry.operation;
                self.roll_back(transaction);
                return Err(OpError { index, error: error.at("parent") });
            }
        }
        self.accept(&transaction);
        Ok(transaction)
    }

    /// Records the changes of a transaction that can no longer be rolled back.
    fn accept(&mut self, transaction: &Transaction) {
        // The limit depends on the server's memory. Scripts may run from here on, and must behave as in a replay.
        self.limit_new_bitmaps(None);
        self.changed = true;
        if !self.assets.scripts().is_empty() {
            // Scripts keep no position between ticks, so they need not hear of an object that has only moved.
            let replaced = transaction.undo_log.iter().filter(|entry| matches!(entry.change, Change::Replaced(_)));
            replaced.for_each(|entry| self.written.push(entry.slot));
        }
    }

    fn roll_back(&mut self, transaction: Transaction) {
        self.last_id = transaction.last_id;
        for UndoEntry { change, slot, .. } in transaction.undo_log.into_iter().rev() {
            match change {
                Change::Spawned => self.objects.pop(),
                Change::Replaced(old) => drop(self.objects.replace(slot, *old)),
                Change::Moved(old) => _ = self.objects.replace_position(slot, old),
                Change::Removed(_) => self.objects.register(slot),
            }
        }
    }

    /// Derives the objects that a transaction has spawned, replaced or moved, and not removed again.
    fn derive_written(&mut self, transaction: &Transaction) {
        // An object's screen and `rect` depend on its ancestors, so all links come first.
        for entry in &transaction.undo_log {
            if self.changes_parent(entry) {
                self.link_to_parent(entry.slot);
            }
        }
        for entry in &transaction.undo_log {
            match entry.change {
                _ if !self.objects.is_live(entry.slot) => {}
                Change::Moved(_) => self.set_position(entry.slot, self.objects.columns.position(entry.slot)),
                _ => self.derive_with_screen(entry.slot),
            }
        }
    }

    /// Whether an entry's object is live, and has another parent than it had before the entry.
    #[inline]
    fn changes_parent(&self, entry: &UndoEntry) -> bool {
        let parent = || &self.objects.record(entry.slot).extra.parent;
        let differs = match &entry.change {
            Change::Spawned => parent().is_some(),
            Change::Replaced(old) => old.record.extra.parent != *parent(),
            Change::Moved(_) | Change::Removed(_) => false,
        };
        differs && self.objects.is_live(entry.slot)
    }

    /// Fails if an object's ancestors are missing or form a loop, or if its parent makes the family too deep.
    fn check_parent(&self, slot: Slot) -> Result<(), Error> {
        let too_deep =
            || Error::limit(format!("that is past the limit of {PARENT_DEPTH} for the depth of parents; nest fewer"));
        let (mut member, mut depth) = (slot, 0);
        while let Some(parent) = &self.objects.record(member).extra.parent {
            member = self.objects.find(parent).ok_or_else(|| missing_object(ErrorKind::Invalid, parent))?;
            depth += 1;
            if member == slot {
                let id = &self.objects.record(slot).id;
                return Err(Error::invalid(format!(
                    "{id:?} would be its own ancestor, which is a loop; choose another parent"
                )));
            } else if depth > PARENT_DEPTH {
                return Err(too_deep());
            }
        }
        if depth > 0 && self.has_generations(slot, PARENT_DEPTH - depth + 1) { Err(too_deep()) } else { Ok(()) }
    }

    /// Whether an object has a descendant that many generations below it.
    fn has_generations(&self, slot: Slot, generations: usize) -> bool {
        generations == 0 || self.objects.children(slot).any(|child| self.has_generations(child, generations - 1))
    }
}

fn sort_by_slot(removed: &mut [(Slot, Reason)]) {
    removed.sort_unstable_by_key(|&(slot, _)| slot);
}
