//! The objects of a world in spawn order, with indexes by id and by parent.
//!
//! A removed object keeps its slot, without [`Flags::LIVE`], until there are enough such gaps to compact the arrays.
//! The mutating methods here keep the indexes right, but not the derived columns, so only `write/` may call them.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::{HashMap, HashSet};
use spritecast_graphics::Bitmap;
use spritecast_values::{Coord, Error, Name};

use super::{
    AwakeLists, Columns, Flags, Slot,
    bitmaps::{AddedBitmaps, BitmapTable},
    columns::{NONE, compact_column},
    id_index::IdIndex,
    index::{NeighbourIndex, PlaceIndex, TagIndex},
    privacy::Privacy,
};
use crate::model::{Extra, Object, Record, ScriptError};

/// This many gaps are never worth a compaction.
const MIN_GAPS: usize = 256;
/// An estimate of what one object takes in the hash maps and the lists of awake objects.
const INDEX_BYTES: usize = 56;
/// About what one object takes in the columns.
const COLUMN_BYTES: usize = 96;

#[derive(Default)]
pub(crate) struct Objects {
    pub(super) records: Vec<Record>,
    pub(super) columns: Columns,
    pub(super) bitmaps: BitmapTable,
    pub(super) awake: AwakeLists,
    /// Whether a sleeping object has woken or been removed since the contacts were last brought up to date.
    pub(super) has_woken: bool,
    /// Whether any public object has ever had [`Flags::COMPOSED`].
    pub(super) has_composed: bool,
    /// Whether any object has ever had [`Flags::CONTAINER`].
    pub(super) has_containers: bool,
    /// The ids of the objects that, if they are containers, have to be laid out again.
    pub(super) stale_layouts: HashSet<Name>,
    pub(super) privacy: Privacy,
    /// The objects with a `shadow`, and those with `trail`.
    pub(super) shadowed: BTreeSet<Slot>,
    pub(super) trails: BTreeSet<Slot>,
    /// Whether the next tick may change a trail even if nothing moves.
    pub(super) are_trails_changing: bool,
    /// These three are made by the first queries that need them.
    pub(super) places: Option<Box<PlaceIndex>>,
    pub(super) neighbours: Option<Box<NeighbourIndex>>,
    pub(super) tags: Option<TagIndex>,
    sleep_epoch: u64,
    by_id: IdIndex,
    /// Keyed by the parent's id and not its slot, since a list of operations may name a parent before it spawns it.
    children: HashMap<Name, BTreeSet<Slot>>,
    pub(super) last_serial: u64,
    /// The sum of [`Record::counted_bytes`] over the live objects.
    heap_bytes: usize,
    /// The live objects whose script has failed.
    script_errors: usize,
}

impl Objects {
    /// An estimate of what an object takes in the arrays and indexes, beside [`Record::heap_bytes`].
    pub const SLOT_BYTES: usize = size_of::<Record>() + INDEX_BYTES + COLUMN_BYTES;

    /// The number of live objects.
    #[inline]
    pub fn count(&self) -> usize {
        self.by_id.count()
    }

    /// The number of objects whose script has failed.
    pub fn script_errors(&self) -> usize {
        self.script_errors
    }

    /// The number of slots, including those of removed objects.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    #[inline]
    pub fn bitmaps(&self) -> &BitmapTable {
        &self.bitmaps
    }

    /// Rises when objects fall asleep, and when all wake at once. An index of the sleeping objects is valid for one
    /// epoch, although it may hold objects that have since woken or been removed.
    pub fn sleep_epoch(&self) -> u64 {
        self.sleep_epoch
    }

    /// Whether some public object may be drawn a little outside its `rect`, between pixels.
    pub fn may_have_subpixel(&self) -> bool {
        self.has_composed
    }

    pub fn find(&self, id: &str) -> Option<Slot> {
        self.by_id.find(&self.records, id)
    }

    #[inline]
    pub fn is_live(&self, slot: Slot) -> bool {
        self.columns.flags(slot).contains(Flags::LIVE)
    }

    /// The slots of the live objects.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots_from(0)
    }

    pub(super) fn slots_from(&self, first: Slot) -> impl Iterator<Item = Slot> {
        (first..self.slot_count() as Slot).filter(|&slot| self.is_live(slot))
    }

    /// The slots that have all of these flags.
    pub fn with_flags(&self, wanted: Flags) -> Vec<Slot> {
        (0..).zip(&self.columns.flags).filter(|(_, flags)| flags.contains(wanted)).map(|(slot, _)| slot).collect()
    }

    #[inline]
    pub fn record(&self, slot: Slot) -> &Record {
        &self.records[slot as usize]
    }

    pub fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.children.get(&self.record(slot).id).into_iter().flatten().copied()
    }

    /// Counts the bitmap that an object is about to get against the limit on looks.
    pub(super) fn admit_bitmap(
        &self,
        added: &mut AddedBitmaps,
        slot: Slot,
        bitmap: Option<&Arc<Bitmap>>,
    ) -> Result<(), Error> {
        added.admit(&self.bitmaps, bitmap, self.record(slot).solidity(), self.columns.bitmap[slot as usize])
    }

    /// A copy of a whole object.
    pub fn get(&self, slot: Slot) -> Object {
        let [x, y] = self.columns.position(slot).map(Coord);
        Object { x, y, previous: self.columns.previous(slot), record: self.record(slot).clone() }
    }

    pub(super) fn memory(&self) -> usize {
        let Self {
            records,
            columns,
            heap_bytes,
            places,
            neighbours,
            tags,
            // `INDEX_BYTES` stands for these.
            awake: _,
            by_id: _,
            children: _,
            shadowed: _,
            trails: _,
            // The bitmaps are counted by their cache.
            bitmaps: _,
            has_woken: _,
            has_composed: _,
            has_containers: _,
            stale_layouts: _,
            privacy: _,
            are_trails_changing: _,
            sleep_epoch: _,
            last_serial: _,
            script_errors: _,
        } = self;
        let indexes = places.as_deref().map_or(0, PlaceIndex::memory)
            + neighbours.as_deref().map_or(0, NeighbourIndex::memory)
            + tags.as_ref().map_or(0, TagIndex::memory);
        indexes + heap_bytes + records.len() * (size_of::<Record>() + INDEX_BYTES) + columns.memory()
    }

    /// Counts a live object's heap memory again.
    pub(super) fn recount(&mut self, slot: Slot) {
        let record = &mut self.records[slot as usize];
        let counted = record.counted_bytes as usize;
        record.counted_bytes = record.heap_bytes();
        self.heap_bytes = self.heap_bytes - counted + record.counted_bytes as usize;
    }

    /// The rarer fields of a live object, which are allocated and counted if it had none. As [`Self::record_mut`].
    #[inline]
    pub(super) fn extra_mut(&mut self, slot: Slot) -> &mut Extra {
        if !self.record(slot).extra.is_allocated() {
            *self.record_mut(slot).extra = Extra::default();
            self.recount(slot);
        }
        &mut self.record_mut(slot).extra
    }

    /// Sets or clears the failure of a live object's script.
    pub(super) fn set_script_error(&mut self, slot: Slot, error: Option<Arc<ScriptError>>) {
        self.script_errors += usize::from(error.is_some());
        let old = std::mem::replace(&mut self.extra_mut(slot).script_status.error, error);
        self.script_errors -= usize::from(old.is_some());
        self.recount(slot);
    }

    /// For changes that leave `id` and `parent` alone. Heap memory is not counted again.
    #[inline]
    pub(super) fn record_mut(&mut self, slot: Slot) -> &mut Record {
        &mut self.records[slot as usize]
    }

    /// Overwrites a live object with one of the same id, and returns the old one.
    pub(super) fn replace(&mut self, slot: Slot, object: Object) -> Object {
        if let Some(index) = &mut self.tags {
            let (old, new) = (&self.records[slot as usize].extra.tags, &object.record.extra.tags);
            if old != new {
                index.remove(slot, old);
                index.add(slot, new);
            }
        }
        self.unindex_fields(slot);
        let ([x, y], previous) = (self.columns.position(slot).map(Coord), self.columns.previous(slot));
        self.copy_position(slot, &object);
        let record = std::mem::replace(self.record_mut(slot), object.record);
        self.index_fields(slot);
        Object { x, y, previous, record }
    }

    /// Overwrites a live object's position, and returns the old one.
    pub(super) fn replace_position(&mut self, slot: Slot, position: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| std::mem::replace(&mut self.columns.axes[axis].position[slot as usize], position[axis]))
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.records.reserve(additional);
        self.columns.reserve(additional);
        self.by_id.reserve(&self.records, additional);
    }

    pub(super) fn push(&mut self, object: Object) -> Slot {
        let slot = self.slot_count() as Slot;
        // Serials start at 1: they are the cursors of pages, and programs take 0 for the start or the end.
        self.last_serial += 1;
        self.columns.push(self.last_serial);
        self.copy_position(slot, &object);
        self.records.push(object.record);
        self.register(slot);
        slot
    }

    /// Undoes the last [`Self::push`].
    pub(super) fn pop(&mut self) {
        self.unregister(self.slot_count() as Slot - 1);
        self.records.pop();
        self.columns.pop();
        self.last_serial -= 1;
    }

    /// Makes a slot live, and adds it to the indexes.
    pub(super) fn register(&mut self, slot: Slot) {
        self.columns.flags[slot as usize] |= Flags::LIVE;
        self.by_id.insert(&self.records, slot);
        self.columns.moves.push(slot, self.records.len());
        if let Some(index) = &mut self.tags {
            index.add(slot, &self.records[slot as usize].extra.tags);
        }
        self.index_fields(slot);
    }

    /// Undoes [`Self::register`]. The object's fields stay, so that it can be registered again.
    pub(super) fn unregister(&mut self, slot: Slot) {
        self.columns.flags[slot as usize] -= Flags::LIVE;
        self.by_id.remove(&self.records, slot);
        if let Some(index) = &mut self.tags {
            index.remove(slot, &self.records[slot as usize].extra.tags);
        }
        self.unindex_fields(slot);
    }

    /// Frees all that an unregistered object holds except its id, which contact events in the log still refer to.
    pub(super) fn release(&mut self, slot: Slot) {
        let (columns, index) = (&mut self.columns, slot as usize);
        self.has_woken |= columns.flags(slot).contains(Flags::SLEEPING);
        self.awake.invalidate();
        self.privacy.update(slot, columns.flags(slot), Flags::empty());
        self.bitmaps.release(columns.bitmap[index]);
        (columns.flags[index], columns.bitmap[index]) = (Flags::empty(), NONE);
        columns.set_parent(slot, None);
        for axis in &mut columns.axes {
            axis.step[index] = 0.0;
        }
        let Record { id, age, .. } = self.record(slot);
        self.records[index] = Object::new(id.clone(), *age).record;
    }

    /// Brings an object back into the passes, if it is asleep.
    #[inline]
    pub(super) fn wake(&mut self, slot: Slot) {
        let flags = &mut self.columns.flags[slot as usize];
        if flags.contains(Flags::SLEEPING) {
            *flags -= Flags::SLEEPING;
            self.has_woken = true;
            self.awake.add(slot);
        }
    }

    /// Has an object and its parent laid out again, if they are containers.
    #[inline]
    pub(super) fn mark_layouts(&mut self, slot: Slot) {
        if self.has_containers {
            let is_container = |&member: &Slot| self.columns.flags(member).contains(Flags::CONTAINER);
            let containers = self.columns.ancestry(slot).take(2).filter(is_container);
            self.stale_layouts.extend(containers.map(|member| self.records[member as usize].id.clone()));
        }
    }

    pub(super) fn wake_all(&mut self) {
        for flags in &mut self.columns.flags {
            *flags -= Flags::SLEEPING;
        }
        self.awake.all = self.slots().collect();
        self.awake.invalidate();
        self.has_woken = true;
        self.sleep_epoch += 1;
    }

    pub(super) fn put_to_sleep(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.columns.flags[slot as usize] |= Flags::SLEEPING;
        }
        self.awake.invalidate();
        self.sleep_epoch += 1;
    }

    /// Wakes an object, and sets one of its flags.
    pub(super) fn insert_flag(&mut self, slot: Slot, flag: Flags) {
        self.wake(slot);
        if !self.columns.flags(slot).contains(flag) {
            self.columns.flags[slot as usize] |= flag;
            self.awake.invalidate();
        }
    }

    pub(super) fn update_awake_lists(&mut self) {
        self.awake.update(&self.columns.flags);
    }

    /// The new slot for each old one ([`NONE`] for a removed object), if there are enough gaps for a compaction.
    pub(super) fn plan_compaction(&self) -> Option<Vec<Slot>> {
        let gaps = self.slot_count() - self.count();
        if gaps <= MIN_GAPS.max(self.count() / 4) {
            return None;
        }
        let mut new_slots = vec![NONE; self.slot_count()];
        for (old, new) in self.slots().zip(0..) {
            new_slots[old as usize] = new;
        }
        Some(new_slots)
    }

    /// Frees the indexes by place and by tag, until queries need them again.
    pub(super) fn drop_indexes(&mut self) {
        (self.places, self.neighbours, self.tags) = (None, None, None);
        self.columns.moves.give_up();
    }

    pub(super) fn compact(&mut self, new_slots: &[Slot]) {
        compact_column(&mut self.records, new_slots);
        self.columns.compact(new_slots);
        self.privacy.change_all();
        self.drop_indexes();
        self.by_id.renumber(&self.records, new_slots);
        for slots in self.children.values_mut().chain([&mut self.shadowed, &mut self.trails]) {
            *slots = slots.iter().map(|&slot| new_slots[slot as usize]).collect();
        }
        self.wake_all();
    }

    fn copy_position(&mut self, slot: Slot, object: &Object) {
        let values = [object.x, object.y].into_iter().zip(object.previous);
        for (axis, (position, previous)) in self.columns.axes.iter_mut().zip(values) {
            (axis.position[slot as usize], axis.previous[slot as usize]) = (position.0, previous);
        }
    }

    /// Counts an object's heap memory, and lists it under its parent and by its effects.
    fn index_fields(&mut self, slot: Slot) {
        let record = &mut self.records[slot as usize];
        record.counted_bytes = record.heap_bytes();
        self.heap_bytes += record.counted_bytes as usize;
        self.script_errors += usize::from(record.extra.script_status.error.is_some());
        if let Some(parent) = &record.extra.parent {
            self.children.entry(parent.clone()).or_default().insert(slot);
        }
        self.shadowed.extend(record.extra.shadow.as_ref().map(|_| slot));
        self.trails.extend(record.extra.trail.map(|_| slot));
        self.are_trails_changing |= record.extra.trail.is_some();
    }

    fn unindex_fields(&mut self, slot: Slot) {
        let record = &self.records[slot as usize];
        self.heap_bytes -= record.counted_bytes as usize;
        self.script_errors -= usize::from(record.extra.script_status.error.is_some());
        self.shadowed.remove(&slot);
        self.trails.remove(&slot);
        if self.has_containers {
            self.stale_layouts.extend(record.extra.parent.clone());
        }
        if let Some(parent) = &record.extra.parent
            && let Some(siblings) = self.children.get_mut(parent)
            && siblings.remove(&slot)
            && siblings.is_empty()
        {
            self.children.remove(parent);
        }
    }
}
