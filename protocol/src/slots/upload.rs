//! Writes the `forget` and `images` messages that bring one viewer's slots up to date with the encoder's cache.

use bytes::Bytes;

use super::cache::{Slot, SlotCache};
use super::entry::{self, EntryFormat};
use crate::display::Resource;
use crate::wire::message::{self, tag};
use crate::wire::packed;
use crate::wire::spans::Spans;
use crate::wire::writer::Writer;

/// An image of at least this size is sent by itself, and its messages are cached for as long as it is in use.
const LARGE_BYTES: u64 = 256 * 1024;
/// Smaller images are compressed together, in batches of about this many bytes.
const BATCH_BYTES: u64 = 4 << 20;
/// How many batches are cached for other viewers of the same frame.
const MAX_CACHED_BATCHES: usize = 16;

/// The set of slots whose images one viewer has been sent, as a bit for each.
#[derive(Debug, Default)]
pub(crate) struct HeldSlots(Vec<u64>);

impl HeldSlots {
    /// Records whether the viewer holds a slot, and returns whether it did before.
    fn replace(&mut self, slot: u32, is_held: bool) -> bool {
        let (word, bit) = (slot as usize / 64, 1 << (slot % 64));
        self.0.resize(self.0.len().max(word + 1), 0);
        let was_held = self.0[word] & bit != 0;
        self.0[word] = if is_held { self.0[word] | bit } else { self.0[word] & !bit };
        was_held
    }
}

/// What a viewer has to be sent for one slot.
#[derive(Clone, Copy, PartialEq, Eq)]
struct SlotUpdate {
    slot: u32,
    /// If set, the viewer has the image as of this frame, and needs only the later edits.
    edits_after: Option<u64>,
}

/// Some slot updates, encoded once for all viewers that need exactly those.
struct Batch {
    updates: Vec<SlotUpdate>,
    /// Whether the batch is a single large image, sent whole. Only such a batch stays cached after its frame.
    is_large_image: bool,
    messages: Vec<Bytes>,
}

/// Encodes images for viewers, and caches the messages so that viewers with the same needs share them.
pub(crate) struct Uploader {
    format: EntryFormat,
    batches: Vec<Batch>,
}

impl Uploader {
    pub(crate) fn new(format: EntryFormat) -> Self {
        Self { format, batches: Vec::new() }
    }

    pub(crate) fn memory(&self) -> usize {
        self.batches.iter().flat_map(|batch| &batch.messages).map(Bytes::len).sum()
    }

    /// Drops the batches that are out of date, now that `cache` has moved on to a new frame.
    pub(crate) fn start_frame(&mut self, cache: &SlotCache) {
        let is_unchanged = |slot: &Slot| slot.resource.is_some() && slot.last_changed() < cache.frame;
        self.batches
            .retain(|batch| batch.is_large_image && cache.slot(batch.updates[0].slot).is_some_and(is_unchanged));
    }

    /// Returns the messages that must precede the current frame, and updates `held` to match. `since` is the viewer's
    /// last frame, or 0 if it is getting a keyframe.
    pub(crate) fn messages(&mut self, cache: &SlotCache, held: &mut HeldSlots, since: u64) -> Vec<Bytes> {
        let has_previous_frame = since > 0 && since + 1 == cache.frame;
        let mut messages = Vec::new();
        if since == 0 {
            if !std::mem::take(&mut held.0).is_empty() {
                messages.push(Bytes::from_static(&[tag::FORGET]));
            }
        } else if !has_previous_frame || cache.last_eviction == cache.frame {
            messages.extend(forget_stale(cache, held, since));
        }

        let mut updates = Vec::new();
        for &slot in if has_previous_frame { &cache.changed_live } else { &cache.live } {
            if !held.replace(slot, true) {
                updates.push(SlotUpdate { slot, edits_after: None });
            } else if cache.slot(slot).is_some_and(|slot| slot.last_changed() > since) {
                updates.push(SlotUpdate { slot, edits_after: Some(since) });
            }
        }
        updates.sort_unstable_by_key(|update| update.slot);

        let (mut batch, mut batch_bytes) = (Vec::new(), 0);
        for update in updates {
            let bytes = cache.slot(update.slot).and_then(|slot| slot.resource.as_ref()).map_or(0, Resource::bytes);
            if bytes >= LARGE_BYTES {
                messages.extend(self.encode_batch(cache, vec![update], update.edits_after.is_none()));
                continue;
            }
            batch.push(update);
            batch_bytes += bytes;
            if batch_bytes >= BATCH_BYTES {
                messages.extend(self.encode_batch(cache, std::mem::take(&mut batch), false));
                batch_bytes = 0;
            }
        }
        if !batch.is_empty() {
            messages.extend(self.encode_batch(cache, batch, false));
        }
        messages
    }

    /// Returns the `images` message for `updates`, split into parts if it is long.
    fn encode_batch(&mut self, cache: &SlotCache, updates: Vec<SlotUpdate>, is_large_image: bool) -> Vec<Bytes> {
        if let Some(batch) = self.batches.iter().find(|batch| batch.updates == updates) {
            return batch.messages.clone();
        }
        let mut content = Vec::new();
        for &update in &updates {
            write_entry(self.format, cache, update, &mut content);
        }
        let messages = message::split(&[tag::IMAGES], &packed::pack(&content));
        if is_large_image || self.batches.iter().filter(|batch| !batch.is_large_image).count() < MAX_CACHED_BATCHES {
            self.batches.push(Batch { updates, is_large_image, messages: messages.clone() });
        }
        messages
    }
}

/// A `forget` message for the held slots that have been evicted or refilled after the frame `since`, if there are any.
fn forget_stale(cache: &SlotCache, held: &mut HeldSlots, since: u64) -> Option<Bytes> {
    let mut message = vec![tag::FORGET];
    for (slot, index) in cache.slots.iter().zip(0u32..) {
        if slot.as_ref().is_none_or(|slot| slot.base_frame > since) && held.replace(index, false) {
            message.uint(index);
        }
    }
    (message.len() > 1).then(|| message.into())
}

/// Writes one entry of an `images` message.
fn write_entry(format: EntryFormat, cache: &SlotCache, update: SlotUpdate, out: &mut Vec<u8>) {
    let Some(Slot { resource: Some(resource), edits, .. }) = cache.slot(update.slot) else { return };
    let edited_after = |since| Spans::union(edits.iter().filter(|edit| edit.frame > since).map(|edit| &edit.spans));
    out.uint(update.slot);
    entry::write(format, resource, update.edits_after.map(edited_after), out);
}
