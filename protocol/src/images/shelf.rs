//! The encoder's choice of what each slot holds.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::delivery::Parcel;
use crate::limits::{MAX_IDLE_BYTES, MAX_IDLE_SLOTS, MAX_SLOT_BYTES};
use crate::wire::spans::Spans;
use crate::{Image, ImageId, Pixmap, ViewRect};

/// An image this small that comes back is a frame of an animation, and is worth more kept than edited.
const MAX_RECURRING_BYTES: u64 = 128 * 128 * 4;
/// Up to this size, a viewer has room for an image at each of 360 angles.
const MAX_TURNING_BYTES: u64 = MAX_IDLE_BYTES / 360;
const MAX_OVERWRITTEN_IDS: usize = 4096;
/// How much of a slot's past is kept for viewers that skip frames.
const MAX_EDITS: usize = 256;
const MAX_EDIT_SPANS: usize = 1 << 16;

/// An image that a frame needs.
pub(crate) struct Wanted<'a> {
    pub(crate) image: &'a Arc<Image>,
    /// What stood in its place before, of which it may be an edit.
    pub(crate) predecessor: Option<&'a Arc<Image>>,
}

/// Times are numbers of frames.
pub(super) struct Slot {
    id: ImageId,
    bytes: u64,
    /// Only while the current frame uses it: the pixels of any other image are never sent.
    pub(super) image: Option<Arc<Image>>,
    used: u64,
    recurs: bool,
    /// A viewer that was last served before this has other content, which `edits` cannot mend.
    pub(super) filled: u64,
    pub(super) edits: VecDeque<(u64, Spans)>,
}

/// The slots as a viewer that saw every frame has them. Those that were longest unused are emptied first.
pub(crate) struct Shelf {
    idle_limit: u64,
    pub(super) frame: u64,
    pub(super) slots: Vec<Option<Slot>>,
    by_id: HashMap<ImageId, u32>,
    vacant: Vec<u32>,
    bytes: u64,
    /// Small images that were lost to an edit.
    overwritten: HashSet<ImageId>,
    /// The slots that the current frame uses.
    pub(super) live: Vec<u32>,
    /// Those of them that a viewer of the frame before may lack.
    pub(super) arrivals: Vec<u32>,
    /// The last frame that emptied a slot.
    pub(super) evicted: u64,
    pub(super) parcels: Vec<Parcel>,
}

impl Shelf {
    pub(crate) fn new(idle_limit: u64) -> Self {
        Self {
            idle_limit,
            frame: 0,
            slots: Vec::new(),
            by_id: HashMap::default(),
            vacant: Vec::new(),
            bytes: 0,
            overwritten: HashSet::default(),
            live: Vec::new(),
            arrivals: Vec::new(),
            evicted: 0,
            parcels: Vec::new(),
        }
    }

    pub(crate) fn memory(&self) -> usize {
        let edits = self.slots.iter().flatten().flat_map(|slot| &slot.edits).map(|edit| 8 * edit.1.len());
        self.slots.len() * size_of::<Slot>()
            + (self.by_id.capacity() + self.overwritten.capacity()) * size_of::<(ImageId, u32)>()
            + edits.chain(self.parcels.iter().map(Parcel::bytes)).sum::<usize>()
    }

    /// Starts the next frame, and gives the slot of each image. Together they must be within the limits on live images.
    pub(crate) fn stock(&mut self, wanted: &[Wanted]) -> Vec<u32> {
        self.frame += 1;
        self.arrivals.clear();
        let was_live = std::mem::take(&mut self.live);
        // All that is already there is claimed first, so that nothing in use is edited or evicted.
        let mut slots: Vec<_> = wanted.iter().map(|wanted| self.claim(wanted.image)).collect();
        let mut missing = HashMap::default();
        for (slot, wanted) in slots.iter_mut().zip(wanted).filter(|(slot, _)| slot.is_none()) {
            if !missing.contains_key(&wanted.image.id()) {
                *slot = self.claim(wanted.image).or_else(|| self.edit(wanted));
            }
            if slot.is_none() {
                missing.insert(wanted.image.id(), wanted.image.bytes());
            }
        }
        was_live.into_iter().for_each(|index| self.release(index));
        self.evict(missing.values().sum());
        let slots = slots.into_iter().zip(wanted);
        let slots = slots
            .map(|(slot, Wanted { image, .. })| slot.or_else(|| self.claim(image)).unwrap_or_else(|| self.fill(image)));
        let slots = slots.collect();
        self.retire_parcels();
        slots
    }

    fn claim(&mut self, image: &Arc<Image>) -> Option<u32> {
        let index = *self.by_id.get(&image.id())?;
        let slot = self.slots[index as usize].as_mut()?;
        if slot.image.is_none() {
            (slot.image, slot.recurs) = (Some(image.clone()), true);
            self.arrivals.push(index);
        }
        if std::mem::replace(&mut slot.used, self.frame) != self.frame {
            self.live.push(index);
        }
        Some(index)
    }

    /// Puts an image in its predecessor's slot, if that is free and differs little.
    fn edit(&mut self, &Wanted { image, predecessor }: &Wanted) -> Option<u32> {
        let old = predecessor.filter(|old| old.has_size_of(image))?;
        let index = *self.by_id.get(&old.id())?;
        let slot = self.slots[index as usize].as_mut().filter(|slot| slot.used != self.frame)?;
        let is_small = image.bytes() <= MAX_RECURRING_BYTES;
        if is_small && (slot.recurs || self.overwritten.contains(&image.id())) {
            return None;
        }
        let (before, after) = (old.pixmap(), image.pixmap());
        let mut changes = Spans::default();
        (0..after.height())
            .for_each(|y| changes.push_differences(y * after.width(), before.words_of_row(y), after.words_of_row(y)));
        // A small image that changed much is more likely the next frame of a turn than a drawing.
        if changes.area() > after.bounds().area() / if is_small { 4 } else { 2 } {
            return None;
        }
        if image.bytes() <= MAX_TURNING_BYTES && has_shifted(before, after, &changes) {
            return None;
        }
        if is_small {
            if self.overwritten.len() == MAX_OVERWRITTEN_IDS {
                self.overwritten.clear();
            }
            self.overwritten.insert(old.id());
        }
        let mut kept: usize = slot.edits.iter().map(|edit| edit.1.len()).sum();
        while (slot.edits.len() >= MAX_EDITS || kept > MAX_EDIT_SPANS)
            && let Some((frame, spans)) = slot.edits.pop_front()
        {
            (slot.filled, kept) = (frame, kept - spans.len());
        }
        slot.edits.push_back((self.frame, changes));
        (slot.id, slot.image, slot.used) = (image.id(), Some(image.clone()), self.frame);
        self.by_id.remove(&old.id());
        self.by_id.insert(image.id(), index);
        self.live.push(index);
        self.arrivals.push(index);
        Some(index)
    }

    /// Drops what only a slot in use needs, if this one no longer is.
    fn release(&mut self, index: u32) {
        if let Some(slot) = self.slots[index as usize].as_mut().filter(|slot| slot.used != self.frame) {
            slot.image = None;
            slot.filled = std::mem::take(&mut slot.edits).back().map_or(slot.filled, |edit| edit.0);
        }
    }

    /// Makes room for `incoming` bytes. It frees a quarter more than it must, so that it is seldom needed.
    fn evict(&mut self, incoming: u64) {
        let live: u64 = self.live.iter().flat_map(|&index| &self.slots[index as usize]).map(|slot| slot.bytes).sum();
        let byte_limit = self.idle_limit.min(MAX_SLOT_BYTES.saturating_sub(live + incoming));
        let idle_count = |shelf: &Self| (shelf.by_id.len() - shelf.live.len()) as u64;
        if self.bytes - live <= byte_limit && idle_count(self) <= MAX_IDLE_SLOTS {
            return;
        }
        let ages = self.slots.iter().zip(0..).filter_map(|(slot, index)| Some((slot.as_ref()?.used, index)));
        let mut idle: Vec<(u64, u32)> = ages.filter(|&(used, _)| used != self.frame).collect();
        idle.sort_unstable();
        for (_, index) in idle {
            if self.bytes - live <= byte_limit / 4 * 3 && idle_count(self) <= MAX_IDLE_SLOTS / 4 * 3 {
                break;
            }
            if let Some(slot) = self.slots[index as usize].take() {
                self.bytes -= slot.bytes;
                self.by_id.remove(&slot.id);
                self.vacant.push(index);
            }
        }
        self.evicted = self.frame;
    }

    fn fill(&mut self, image: &Arc<Image>) -> u32 {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[index as usize] = Some(Slot {
            id: image.id(),
            bytes: image.bytes(),
            image: Some(image.clone()),
            used: self.frame,
            recurs: self.overwritten.remove(&image.id()),
            filled: self.frame,
            edits: VecDeque::new(),
        });
        self.bytes += image.bytes();
        self.by_id.insert(image.id(), index);
        self.live.push(index);
        self.arrivals.push(index);
        index
    }
}

/// Whether paint came in some places and went in others, all over the image. A turn does that, even to a plain shape of
/// which few pixels change. A stroke only adds paint or only rubs it out, and a new digit in a text stays in one place.
fn has_shifted(before: &Pixmap, after: &Pixmap, changes: &Spans) -> bool {
    let (mut came, mut went, mut reach) = (false, false, ViewRect::EMPTY);
    for index in changes.pixels() {
        let [old, new] = [before, after].map(|image| image.pixels()[index as usize].alpha());
        (came, went) = (came || new > old, went || new < old);
        reach = reach.union(ViewRect::new((index % after.width()) as i32, (index / after.width()) as i32, 1, 1));
    }
    came && went && 3 * reach.area() > after.bounds().area()
}
