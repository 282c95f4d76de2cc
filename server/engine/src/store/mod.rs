//! The objects of a world, in spawn order.
//!
//! An object has a slot. One that leaves keeps it, marked as gone, until enough have left to close the gaps at once.

mod bodies;
mod roster;
pub(crate) mod scan;
mod shapes;

use std::collections::BTreeSet;

use foldhash::HashMap;

pub(crate) use self::{
    bodies::{Axis, Bodies, Flags, NONE},
    roster::Roster,
    shapes::Shapes,
};
use crate::{
    object::{Object, Record},
    spec::{Coord, Name},
};

/// An object's place in the store. The earlier spawned has the lower one.
pub(crate) type Slot = u32;

/// Fewer gaps than this are not worth closing.
const FEW_GAPS: usize = 256;

#[derive(Default)]
pub(crate) struct Objects {
    pub records: Vec<Record>,
    pub bodies: Bodies,
    pub shapes: Shapes,
    pub roster: Roster,
    /// A resting object has woken or left since the collision pass last looked.
    pub disturbed: bool,
    /// Counts the times that the set of resting objects grew or its slots changed.
    pub rest_epoch: u64,
    by_id: HashMap<Name, Slot>,
    /// By the parent's id, since a list may name a parent before it spawns it.
    children: HashMap<Name, BTreeSet<Slot>>,
    last_serial: u64,
    /// What the live records hold on the heap.
    heap: usize,
}

impl Objects {
    /// How many are live.
    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    pub fn memory(&self) -> usize {
        const INDEXES: usize = 96;
        self.heap + self.records.len() * (size_of::<Record>() + Bodies::BYTES + INDEXES)
    }

    pub fn find(&self, id: &str) -> Option<Slot> {
        self.by_id.get(id).copied()
    }

    pub fn is_live(&self, slot: Slot) -> bool {
        self.bodies.flags(slot).contains(Flags::LIVE)
    }

    /// The live slots from `first` on.
    pub fn slots_from(&self, first: Slot) -> impl Iterator<Item = Slot> {
        (first..self.records.len() as Slot).filter(|&slot| self.is_live(slot))
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots_from(0)
    }

    /// The slots that have all of these flags.
    pub fn with_flags(&self, wanted: Flags) -> Vec<Slot> {
        (0..).zip(&self.bodies.flags).filter(|(_, flags)| flags.contains(wanted)).map(|(slot, _)| slot).collect()
    }

    pub fn collides(&self, slot: Slot) -> bool {
        self.bodies.flags(slot).contains(Flags::COLLIDES)
    }

    /// Whether a pass over every slot is cheaper than one over the list of the awake.
    pub fn is_mostly_awake(&self) -> bool {
        self.roster.awake.len() > self.records.len() / 8
    }

    #[inline]
    pub fn record(&self, slot: Slot) -> &Record {
        &self.records[slot as usize]
    }

    /// For fields that hold nothing on the heap, and are not `parent`. Others change through [`Self::set`].
    #[inline]
    pub fn record_mut(&mut self, slot: Slot) -> &mut Record {
        &mut self.records[slot as usize]
    }

    pub fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.children.get(&self.record(slot).id).into_iter().flatten().copied()
    }

    pub fn get(&self, slot: Slot) -> Object {
        let [x, y] = self.bodies.position(slot).map(Coord);
        Object { x, y, previous: self.bodies.previous(slot), record: self.record(slot).clone() }
    }

    /// Overwrites a live object. What follows from its fields is left for the world to derive.
    pub fn set(&mut self, slot: Slot, object: Object) {
        self.forget_fields(slot);
        self.set_position(slot, &object);
        self.records[slot as usize] = object.record;
        self.note_fields(slot);
    }

    pub fn reserve(&mut self, more: usize) {
        self.records.reserve(more);
        self.bodies.reserve(more);
        self.by_id.reserve(more);
    }

    pub fn push(&mut self, object: Object) -> Slot {
        let slot = self.records.len() as Slot;
        // From 1, since a serial is the cursor of a page, and programs take 0 for the start or the end.
        self.last_serial += 1;
        self.bodies.push(self.last_serial);
        self.set_position(slot, &object);
        self.records.push(object.record);
        self.enlist(slot);
        slot
    }

    /// Takes back the last [`Self::push`].
    pub fn pop(&mut self) {
        self.delist(self.records.len() as Slot - 1);
        self.records.pop();
        self.bodies.pop();
    }

    /// Makes a slot live, and findable by its id and its parent's.
    pub fn enlist(&mut self, slot: Slot) {
        self.bodies.flags[slot as usize] |= Flags::LIVE;
        self.by_id.insert(self.record(slot).id.clone(), slot);
        self.note_fields(slot);
    }

    /// The reverse of [`Self::enlist`].
    pub fn delist(&mut self, slot: Slot) {
        self.bodies.flags[slot as usize] -= Flags::LIVE;
        self.by_id.remove(&self.records[slot as usize].id);
        self.forget_fields(slot);
    }

    /// Lets go of all that a delisted object holds but its id, which its contact events still need.
    pub fn bury(&mut self, slot: Slot) {
        let index = slot as usize;
        self.disturbed |= self.bodies.flags(slot).contains(Flags::RESTING);
        self.roster.invalidate();
        self.shapes.release(self.bodies.shape[index]);
        (self.bodies.flags[index], self.bodies.shape[index], self.bodies.parent[index]) = (Flags::empty(), NONE, NONE);
        self.bodies.axes.iter_mut().for_each(|axis| axis.step[index] = 0.0);
        let Record { id, age, .. } = self.record(slot);
        self.records[index] = Object::new(id.clone(), *age).record;
    }

    /// Brings an object back into the passes.
    #[inline]
    pub fn wake(&mut self, slot: Slot) {
        let flags = &mut self.bodies.flags[slot as usize];
        if flags.contains(Flags::RESTING) {
            *flags -= Flags::RESTING;
            self.disturbed = true;
            self.roster.admit(slot);
        }
    }

    pub fn wake_all(&mut self) {
        self.bodies.flags.iter_mut().for_each(|flags| *flags -= Flags::RESTING);
        self.roster.awake = self.slots().collect();
        self.roster.invalidate();
        self.disturbed = true;
        self.rest_epoch += 1;
    }

    pub fn update_roster(&mut self) {
        self.roster.update(&self.bodies.flags);
    }

    /// If there are enough gaps to close, the slot that each object would get; [`NONE`] for those that left.
    pub fn plan_compaction(&self) -> Option<Vec<Slot>> {
        let gaps = self.records.len() - self.count();
        (gaps > FEW_GAPS.max(self.count() / 4)).then(|| {
            let mut moved = vec![NONE; self.records.len()];
            self.slots().zip(0..).for_each(|(old, new)| moved[old as usize] = new);
            moved
        })
    }

    pub fn compact(&mut self, moved: &[Slot]) {
        retain_moved(&mut self.records, moved);
        self.bodies.compact(moved);
        self.by_id.values_mut().for_each(|slot| *slot = moved[*slot as usize]);
        self.by_id.shrink_to(2 * self.records.len());
        for children in self.children.values_mut() {
            *children = children.iter().map(|&child| moved[child as usize]).collect();
        }
        self.wake_all();
    }

    fn set_position(&mut self, slot: Slot, object: &Object) {
        for ((axis, at), previous) in self.bodies.axes.iter_mut().zip([object.x, object.y]).zip(object.previous) {
            (axis.at[slot as usize], axis.previous[slot as usize]) = (at.0, previous);
        }
    }

    fn note_fields(&mut self, slot: Slot) {
        let record = &mut self.records[slot as usize];
        record.heap = record.heap_bytes();
        self.heap += record.heap as usize;
        if let Some(parent) = &record.extra.parent {
            self.children.entry(parent.clone()).or_default().insert(slot);
        }
    }

    fn forget_fields(&mut self, slot: Slot) {
        let record = &self.records[slot as usize];
        self.heap -= record.heap as usize;
        if let Some(parent) = &record.extra.parent
            && let Some(siblings) = self.children.get_mut(parent)
            && siblings.remove(&slot)
            && siblings.is_empty()
        {
            self.children.remove(parent);
        }
    }
}

fn retain_moved<T>(column: &mut Vec<T>, moved: &[Slot]) {
    let mut places = moved.iter();
    column.retain(|_| places.next() != Some(&NONE));
    column.shrink_to(2 * column.len());
}
