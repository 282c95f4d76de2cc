//! Changes to objects that apply together or not at all.
//!
//! Each operation changes the store at once and notes how to take that back, so the next one sees it. The dense
//! arrays, the contacts and the events follow only when all have passed.

use super::{World, assets::check_room};
use crate::{
    Error, ErrorKind, Happening, Outcome, Reason,
    limits::PARENT_DEPTH,
    object::{Age, Object},
    spec::{Name, Op, OpKind, Patch},
    store::Slot,
};

enum Step {
    Spawned,
    Changed(Box<Object>),
    Removed(Reason),
}

/// What has been done so far.
pub(super) struct Transaction {
    /// Each with its object, and the index of its operation.
    steps: Vec<(Step, Slot, u32)>,
    operation: u32,
    last_id: u64,
}

pub(crate) fn missing_object(kind: ErrorKind, id: &str) -> Error {
    Error::new(kind, format!("there is no object {id:?}; spawn it first, or check whether it has been terminated"))
}

impl World {
    pub(crate) fn apply_one(&mut self, op: Op) -> Result<Outcome, Error> {
        let count = self.objects.count();
        let slot = self.transact(vec![op], |error, _| error)?[0];
        if !self.objects.is_live(slot) {
            return Ok(Outcome::Done);
        }
        Ok(Outcome::Object { object: Box::new(self.view_of(slot)), created: self.objects.count() > count })
    }

    pub(super) fn apply_all(&mut self, ops: Vec<Op>) -> Result<Vec<Name>, Error> {
        let slots = self.transact(ops, |error, index| error.at(format_args!("[{index}]")))?;
        Ok(slots.into_iter().map(|slot| self.objects.record(slot).id.clone()).collect())
    }

    /// Gives the slot that each operation acted on.
    pub(crate) fn transact(
        &mut self,
        mut ops: Vec<Op>,
        place: impl Fn(Error, u32) -> Error,
    ) -> Result<Vec<Slot>, Error> {
        let mut transaction = self.begin();
        self.assign_ids(&mut ops);
        let mut slots = Vec::with_capacity(ops.len());
        let staged = ops.into_iter().zip(0..).try_for_each(|(op, index)| {
            transaction.operation = index;
            self.stage(op, &mut transaction).map(|slot| slots.push(slot)).map_err(|error| place(error, index))
        });
        let checked = staged.and_then(|()| {
            let mut written = transaction.steps.iter().filter(|(step, slot, _)| self.links_anew(step, *slot));
            written.try_for_each(|&(_, slot, index)| {
                self.check_family(slot).map_err(|error| place(error.at("parent"), index))
            })
        });
        match checked {
            Ok(()) => self.commit(transaction),
            Err(_) => self.roll_back(transaction),
        }
        checked.map(|()| slots)
    }

    pub(super) fn begin(&self) -> Transaction {
        Transaction { steps: Vec::new(), operation: 0, last_id: self.last_id }
    }

    /// Names the spawns that have no id, with ids that neither the world nor the list has.
    fn assign_ids(&mut self, ops: &mut [Op]) {
        let is_nameless = |op: &Op| op.kind == OpKind::Spawn && op.patch.id.is_none();
        if !ops.iter().any(is_nameless) {
            return;
        }
        let listed: foldhash::HashSet<_> =
            ops.iter().filter_map(|op| op.patch.id.as_ref()).filter(|id| id.starts_with('_')).cloned().collect();
        for op in ops.iter_mut().filter(|op| is_nameless(op)) {
            while op.patch.id.as_ref().is_none_or(|id| listed.contains(id) || self.objects.find(id).is_some()) {
                self.last_id += 1;
                op.patch.id = Some(Name::trusted(&format!("_{}", self.last_id)));
            }
        }
    }

    fn stage(
        &mut self,
        Op { kind, patch: Patch { id, fields } }: Op,
        transaction: &mut Transaction,
    ) -> Result<Slot, Error> {
        let id = id.ok_or_else(|| Error::invalid("only a spawn can do without an id; name the object").at("id"))?;
        let (step, slot) = match (kind, self.objects.find(&id)) {
            (OpKind::Spawn, Some(_)) => {
                let message =
                    format!("the id {id:?} is taken; choose another, leave it out, or use put to replace the object");
                return Err(Error::new(ErrorKind::Conflict, message).at("id"));
            }
            (OpKind::Patch | OpKind::Delete, None) => return Err(missing_object(ErrorKind::NotFound, &id).at("id")),
            (OpKind::Delete, Some(slot)) => {
                if let Some(field) = fields.first() {
                    return Err(Error::invalid("a delete takes only an id; leave this field out").at(field.name()));
                }
                self.stage_removal(vec![(slot, Reason::Request)], transaction);
                return Ok(slot);
            }
            (OpKind::Spawn | OpKind::Put | OpKind::Upsert, None) => {
                check_room(self.objects.count() + 1, self.tuning.max_objects, "objects")?;
                let mut object = Object::new(id, Age::new(0, self.tick, false));
                self.edit(&mut object, fields, false)?;
                (object.previous, object.record.previous_z) = ([object.x.0, object.y.0], object.record.z.0);
                (Step::Spawned, self.objects.push(object))
            }
            (OpKind::Put | OpKind::Patch | OpKind::Upsert, Some(slot)) => {
                let old = self.objects.get(slot);
                let mut object = if kind == OpKind::Put { reset(&old) } else { old.clone() };
                self.edit(&mut object, fields, kind != OpKind::Put)?;
                self.objects.set(slot, object);
                (Step::Changed(Box::new(old)), slot)
            }
        };
        transaction.steps.push((step, slot, transaction.operation));
        Ok(slot)
    }

    /// Takes out live objects and their descendants, in spawn order.
    pub(super) fn stage_removal(&mut self, mut leaving: Vec<(Slot, Reason)>, transaction: &mut Transaction) {
        leaving.iter().for_each(|&(slot, _)| self.objects.delist(slot));
        let mut next = 0;
        while let Some(&(parent, _)) = leaving.get(next) {
            let first = leaving.len();
            leaving.extend(self.objects.children(parent).map(|child| (child, Reason::Parent)));
            leaving[first..].iter().for_each(|&(child, _)| self.objects.delist(child));
            next += 1;
        }
        leaving.sort_unstable_by_key(|&(slot, _)| slot);
        transaction
            .steps
            .extend(leaving.into_iter().map(|(slot, reason)| (Step::Removed(reason), slot, transaction.operation)));
    }

    /// Whether a step left a live object with a parent that it did not have.
    fn links_anew(&self, step: &Step, slot: Slot) -> bool {
        let parent = &self.objects.record(slot).extra.parent;
        let is_new = match step {
            Step::Spawned => true,
            Step::Changed(old) => old.record.extra.parent != *parent,
            Step::Removed(_) => false,
        };
        is_new && parent.is_some() && self.objects.is_live(slot)
    }

    fn check_family(&self, slot: Slot) -> Result<(), Error> {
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
        if self.has_generations(slot, PARENT_DEPTH - depth + 1) { Err(too_deep()) } else { Ok(()) }
    }

    fn has_generations(&self, slot: Slot, generations: usize) -> bool {
        generations == 0 || self.objects.children(slot).any(|child| self.has_generations(child, generations - 1))
    }

    fn roll_back(&mut self, transaction: Transaction) {
        self.last_id = transaction.last_id;
        for (step, slot, _) in transaction.steps.into_iter().rev() {
            match step {
                Step::Spawned => self.objects.pop(),
                Step::Changed(old) => self.objects.set(slot, *old),
                Step::Removed(_) => self.objects.enlist(slot),
            }
        }
    }

    /// Stores an edited object at once, as a script's write does.
    pub(crate) fn rewrite(&mut self, slot: Slot, old: Object, new: Object) -> Result<(), Error> {
        let relinks = old.record.extra.parent != new.record.extra.parent;
        self.objects.set(slot, new);
        if relinks {
            self.check_family(slot).map_err(|error| error.at("parent")).inspect_err(|_| self.objects.set(slot, old))?;
            self.link(slot);
        }
        self.settle_in(slot);
        Ok(())
    }

    /// Lets scripts see the world as the transaction leaves it, but with the removed objects still there.
    fn tell_scripts(&mut self, transaction: &Transaction) {
        let (mut written, mut leaving) = (Vec::new(), Vec::new());
        for &(ref step, slot, _) in &transaction.steps {
            let record = self.objects.record(slot);
            match step {
                Step::Removed(reason) => leaving.push((slot, if record.terminate { record.reason } else { *reason })),
                _ => written.extend(self.objects.is_live(slot).then_some(slot)),
            }
            if matches!(step, Step::Changed(_)) {
                self.scripts.note_write(slot);
            }
        }
        if !leaving.is_empty() && self.scripts_see_off() {
            written.iter().for_each(|&slot| self.link(slot));
            written.iter().for_each(|&slot| self.settle_in(slot));
            self.see_off(leaving);
        }
    }

    pub(super) fn commit(&mut self, transaction: Transaction) {
        // From here on nothing can be taken back, and scripts must meet the same as in a replay.
        self.limit_new_looks(None);
        if !self.scripts.sources().is_empty() {
            self.tell_scripts(&transaction);
        }
        let (mut written, mut removed) = (Vec::new(), Vec::new());
        for (step, slot, _) in transaction.steps {
            let record = self.objects.record(slot);
            match step {
                Step::Removed(reason) => {
                    let reason = if record.terminate { record.reason } else { reason };
                    let (id, tags) = (record.id.clone(), record.extra.tags.clone());
                    self.events.push(self.tick, Happening::Terminated { id, reason, tags });
                    removed.push(slot);
                    continue;
                }
                Step::Spawned => {
                    self.events.push(self.tick, Happening::Spawned { id: record.id.clone() });
                    self.objects.roster.admit(slot);
                }
                Step::Changed(_) => {}
            }
            written.extend(self.objects.is_live(slot).then_some(slot));
        }
        self.bury(&removed);
        written.iter().for_each(|&slot| self.link(slot));
        written.iter().for_each(|&slot| self.settle_in(slot));
        self.stir();
    }
}

/// The same object with its fields back at their defaults.
fn reset(old: &Object) -> Object {
    let mut object = Object::new(old.record.id.clone(), old.record.age);
    (object.previous, object.record.previous_z) = (old.previous, old.record.previous_z);
    object
}
