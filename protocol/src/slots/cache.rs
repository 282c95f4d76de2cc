//! The encoder's cache of resources, which decides what each of a viewer's slots holds.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::display::Resource;
use crate::geometry::ViewRect;
use crate::image::{Image, ImageId};
use crate::limits::{MAX_SLOT_BYTES, MAX_UNUSED_BYTES, MAX_UNUSED_SLOTS};
use crate::pixmap::Pixmap;
use crate::wire::spans::Spans;

/// A recurring image up to this size is probably a frame of an animation, so it gets its own slot and is never edited.
const MAX_RECURRING_BYTES: u64 = 128 * 128 * 4;
/// Up to this size, a viewer has room for an image at each of 360 angles, so the angles are cached and not edited.
const MAX_ROTATING_BYTES: u64 = MAX_UNUSED_BYTES / 360;
/// How many overwritten images are remembered, in order to notice when one recurs.
const MAX_OVERWRITTEN_IDS: usize = 4096;
/// How many of a slot's edits are kept for viewers that skip frames.
const MAX_EDITS: usize = 256;
/// How many spans those edits may have together.
const MAX_EDIT_SPANS: usize = 1 << 16;

/// A resource that a frame needs.
pub(crate) struct SlotRequest<'a> {
    pub(crate) resource: Resource,
    /// The image that was shown in the same place before. The new one may be sent as an edit of it.
    pub(crate) predecessor: Option<&'a Arc<Image>>,
}

impl<'a> SlotRequest<'a> {
    pub(crate) fn image(image: &Arc<Image>, predecessor: Option<&'a Arc<Image>>) -> Self {
        Self { resource: Resource::Image(image.clone()), predecessor }
    }
}

/// A slot that holds a resource. Frames are given by their number.
pub(super) struct Slot {
    id: ImageId,
    bytes: u64,
    /// Present only while the current frame uses it, since no other is ever sent.
    pub(super) resource: Option<Resource>,
    /// The last frame that used the slot.
    last_used: u64,
    /// Whether the image has come back into use after a frame without it.
    recurs: bool,
    /// The frame from which `edits` start. A viewer whose last frame is older needs the whole image again.
    pub(super) base_frame: u64,
    pub(super) edits: VecDeque<Edit>,
}

/// The pixels of a slot's image that one frame changed.
pub(super) struct Edit {
    pub(super) frame: u64,
    pub(super) spans: Spans,
}

impl Slot {
    /// The last frame that changed the slot's content.
    pub(super) fn last_changed(&self) -> u64 {
        self.edits.back().map_or(self.base_frame, |edit| edit.frame)
    }
}

/// The slots of a viewer that has received every frame. The least recently used are evicted first.
pub(crate) struct SlotCache {
    /// The most bytes of images that are kept while no frame uses them.
    unused_limit: u64,
    /// The number of the current frame.
    pub(super) frame: u64,
    pub(super) slots: Vec<Option<Slot>>,
    by_id: HashMap<ImageId, u32>,
    vacant: Vec<u32>,
    bytes: u64,
    /// Small images whose slot has been overwritten by an edit.
    overwritten: HashSet<ImageId>,
    /// The slots that the current frame uses.
    pub(super) live: Vec<u32>,
    /// The live slots that a viewer of the previous frame may lack, or have an older version of.
    pub(super) changed_live: Vec<u32>,
    /// The last frame that evicted an image.
    pub(super) last_eviction: u64,
}

impl SlotCache {
    pub(crate) fn new(unused_limit: u64) -> Self {
        Self {
            unused_limit,
            frame: 0,
            slots: Vec::new(),
            by_id: HashMap::default(),
            vacant: Vec::new(),
            bytes: 0,
            overwritten: HashSet::default(),
            live: Vec::new(),
            changed_live: Vec::new(),
            last_eviction: 0,
        }
    }

    /// The slot at `index`, unless it is vacant.
    pub(super) fn slot(&self, index: u32) -> Option<&Slot> {
        self.slots[index as usize].as_ref()
    }

    /// The slot of a resource that the current frame uses.
    pub(crate) fn slot_of(&self, id: ImageId) -> u32 {
        self.by_id[&id]
    }

    pub(crate) fn memory(&self) -> usize {
        let edits = self.slots.iter().flatten().flat_map(|slot| &slot.edits).map(|edit| 8 * edit.spans.len());
        self.slots.len() * size_of::<Slot>()
            + (self.by_id.capacity() + self.overwritten.capacity()) * size_of::<(ImageId, u32)>()
            + edits.sum::<usize>()
    }

    /// Starts the next frame, and returns the slot of each requested image. Together the images must be within the
    /// limits on live images.
    pub(crate) fn assign_slots(&mut self, requests: &[SlotRequest]) -> Vec<u32> {
        self.frame += 1;
        self.changed_live.clear();
        let was_live = std::mem::replace(&mut self.live, Vec::with_capacity(requests.len()));
        // Images that are already cached are claimed first, so that none in use is edited or evicted.
        let mut slots: Vec<_> = requests.iter().map(|request| self.claim(&request.resource)).collect();
        let mut missing = HashMap::default();
        for (slot, request) in slots.iter_mut().zip(requests).filter(|(slot, _)| slot.is_none()) {
            if !missing.contains_key(&request.resource.id()) {
                *slot = self.claim(&request.resource).or_else(|| self.edit(request));
            }
            if slot.is_none() {
                missing.insert(request.resource.id(), request.resource.bytes());
            }
        }
        for index in was_live {
            self.release(index);
        }
        self.evict(missing.values().sum());
        slots
            .into_iter()
            .zip(requests)
            .map(|(slot, SlotRequest { resource, .. })| {
                slot.or_else(|| self.claim(resource)).unwrap_or_else(|| self.insert(resource))
            })
            .collect()
    }

    /// Starts a frame that needs the same resources as the last one.
    pub(crate) fn repeat_frame(&mut self) {
        self.frame += 1;
        self.changed_live.clear();
        for &index in &self.live {
            if let Some(slot) = &mut self.slots[index as usize] {
                slot.last_used = self.frame;
            }
        }
    }

    /// If the resource is cached, marks its slot as used by the current frame, and returns the slot.
    fn claim(&mut self, resource: &Resource) -> Option<u32> {
        let index = *self.by_id.get(&resource.id())?;
        let slot = self.slots[index as usize].as_mut()?;
        if slot.resource.is_none() {
            (slot.resource, slot.recurs) = (Some(resource.clone()), true);
            self.changed_live.push(index);
        }
        if std::mem::replace(&mut slot.last_used, self.frame) != self.frame {
            self.live.push(index);
        }
        Some(index)
    }

    /// Stores an image as an edit of its predecessor, if the current frame does not use that and the two differ little.
    fn edit(&mut self, SlotRequest { resource, predecessor }: &SlotRequest) -> Option<u32> {
        let Resource::Image(image) = resource else { return None };
        let old = predecessor.filter(|old| old.has_same_size(image))?;
        let index = *self.by_id.get(&old.id())?;
        let slot = self.slots[index as usize].as_mut().filter(|slot| slot.last_used != self.frame)?;
        let is_small = image.bytes() <= MAX_RECURRING_BYTES;
        if is_small && (slot.recurs || self.overwritten.contains(&image.id())) {
            return None;
        }
        let (before, after) = (old.pixmap(), image.pixmap());
        let mut changes = Spans::default();
        for y in 0..after.height() {
            changes.push_differences(y * after.width(), before.row_words(y), after.row_words(y));
        }
        // A small image that has changed much is more likely a rotated sprite than a drawing.
        if changes.area() > after.bounds().area() / if is_small { 4 } else { 2 } {
            return None;
        }
        if image.bytes() <= MAX_ROTATING_BYTES && looks_rotated(before, after, &changes) {
            return None;
        }
        if is_small {
            if self.overwritten.len() == MAX_OVERWRITTEN_IDS {
                self.overwritten.clear();
            }
            self.overwritten.insert(old.id());
        }
        let mut span_count: usize = slot.edits.iter().map(|edit| edit.spans.len()).sum();
        while (slot.edits.len() >= MAX_EDITS || span_count > MAX_EDIT_SPANS)
            && let Some(Edit { frame, spans }) = slot.edits.pop_front()
        {
            (slot.base_frame, span_count) = (frame, span_count - spans.len());
        }
        slot.edits.push_back(Edit { frame: self.frame, spans: changes });
        (slot.id, slot.resource, slot.last_used) = (image.id(), Some(resource.clone()), self.frame);
        self.by_id.remove(&old.id());
        self.by_id.insert(image.id(), index);
        self.live.push(index);
        self.changed_live.push(index);
        Some(index)
    }

    /// Drops a slot's pixels and edits, unless the current frame uses the slot.
    fn release(&mut self, index: u32) {
        if let Some(slot) = self.slots[index as usize].as_mut().filter(|slot| slot.last_used != self.frame) {
            slot.resource = None;
            slot.base_frame = slot.last_changed();
            slot.edits = VecDeque::new();
        }
    }

    /// Makes room for `incoming` bytes. It evicts down to three quarters of the limits, so that evictions are rare.
    fn evict(&mut self, incoming: u64) {
        let live: u64 = self.live.iter().flat_map(|&index| &self.slots[index as usize]).map(|slot| slot.bytes).sum();
        let byte_limit = self.unused_limit.min(MAX_SLOT_BYTES.saturating_sub(live + incoming));
        let unused_count = |cache: &Self| (cache.by_id.len() - cache.live.len()) as u64;
        if self.bytes - live <= byte_limit && unused_count(self) <= MAX_UNUSED_SLOTS {
            return;
        }
        let ages = self.slots.iter().zip(0..).filter_map(|(slot, index)| Some((slot.as_ref()?.last_used, index)));
        let mut unused: Vec<(u64, u32)> = ages.filter(|&(last_used, _)| last_used != self.frame).collect();
        unused.sort_unstable();
        for (_, index) in unused {
            if self.bytes - live <= byte_limit / 4 * 3 && unused_count(self) <= MAX_UNUSED_SLOTS / 4 * 3 {
                break;
            }
            if let Some(slot) = self.slots[index as usize].take() {
                self.bytes -= slot.bytes;
                self.by_id.remove(&slot.id);
                self.vacant.push(index);
            }
        }
        self.last_eviction = self.frame;
    }

    /// Puts a resource in a vacant slot, and returns the slot.
    fn insert(&mut self, resource: &Resource) -> u32 {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[index as usize] = Some(Slot {
            id: resource.id(),
            bytes: resource.bytes(),
            resource: Some(resource.clone()),
            last_used: self.frame,
            recurs: self.overwritten.remove(&resource.id()),
            base_frame: self.frame,
            edits: VecDeque::new(),
        });
        self.bytes += resource.bytes();
        self.by_id.insert(resource.id(), index);
        self.live.push(index);
        self.changed_live.push(index);
        index
    }
}

/// Whether alpha has risen in some pixels and fallen in others, across much of the image.
///
/// Rotation does that, even to a plain shape of which few pixels change. By contrast a stroke only adds or only erases
/// paint, and a new digit in a text stays in one place.
fn looks_rotated(before: &Pixmap, after: &Pixmap, changes: &Spans) -> bool {
    let (mut alpha_rose, mut alpha_fell, mut extent) = (false, false, ViewRect::EMPTY);
    for index in changes.pixels() {
        let [old, new] = [before, after].map(|image| image.pixels()[index as usize].alpha());
        (alpha_rose, alpha_fell) = (alpha_rose || new > old, alpha_fell || new < old);
        extent = extent.union(ViewRect::new((index % after.width()) as i32, (index / after.width()) as i32, 1, 1));
    }
    alpha_rose && alpha_fell && 3 * extent.area() > after.bounds().area()
}
