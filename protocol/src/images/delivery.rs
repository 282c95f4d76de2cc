//! Brings one viewer's slots up to date.

use bytes::Bytes;

use super::shelf::{Shelf, Slot};
use crate::wire::message::{self, tag};
use crate::wire::packed;
use crate::wire::spans::Spans;
use crate::wire::writer::Writer;

/// An image this large travels alone, and its messages are kept for later viewers while it is in use.
const LARGE_BYTES: u64 = 256 * 1024;
/// Smaller ones are compressed together, up to about this many bytes.
const BATCH_BYTES: u64 = 4 << 20;
/// How many batches are kept for other viewers of the same frame.
const MAX_KEPT_BATCHES: usize = 16;

/// The slots that one viewer has been sent, as a bit each.
#[derive(Debug, Default)]
pub(crate) struct Holdings(Vec<u64>);

impl Holdings {
    /// Sets a slot's bit, and gives what it was.
    fn replace(&mut self, slot: u32, is_held: bool) -> bool {
        let (word, bit) = (slot as usize / 64, 1 << (slot % 64));
        self.0.resize(self.0.len().max(word + 1), 0);
        let was_held = self.0[word] & bit != 0;
        self.0[word] = if is_held { self.0[word] | bit } else { self.0[word] & !bit };
        was_held
    }
}

/// What a viewer needs for one slot.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Order {
    slot: u32,
    /// It needs only the edits after this frame.
    edits_after: Option<u64>,
}

/// Messages that viewers with the same needs share.
pub(super) struct Parcel {
    orders: Vec<Order>,
    /// It holds one large image, whole.
    is_lasting: bool,
    messages: Vec<Bytes>,
}

impl Parcel {
    pub(super) fn bytes(&self) -> usize {
        self.messages.iter().map(Bytes::len).sum()
    }
}

impl Slot {
    fn changed(&self) -> u64 {
        self.edits.back().map_or(self.filled, |edit| edit.0)
    }
}

impl Shelf {
    /// The messages that must precede the current frame for a viewer whose last was `since`, or 0 if it starts afresh.
    pub(crate) fn deliver(&mut self, holdings: &mut Holdings, since: u64) -> Vec<Bytes> {
        let is_in_step = since > 0 && since + 1 == self.frame;
        let mut messages = Vec::new();
        if since == 0 {
            if !std::mem::take(&mut holdings.0).is_empty() {
                messages.push(Bytes::from_static(&[tag::FORGET]));
            }
        } else if !is_in_step || self.evicted == self.frame {
            messages.extend(self.forget_stale(holdings, since));
        }

        let mut orders = Vec::new();
        for &slot in if is_in_step { &self.arrivals } else { &self.live } {
            if !holdings.replace(slot, true) {
                orders.push(Order { slot, edits_after: None });
            } else if self.slots[slot as usize].as_ref().is_some_and(|slot| slot.changed() > since) {
                orders.push(Order { slot, edits_after: Some(since) });
            }
        }
        orders.sort_unstable_by_key(|order| order.slot);

        let (mut batch, mut batch_bytes) = (Vec::new(), 0);
        for order in orders {
            let image = self.slots[order.slot as usize].as_ref().and_then(|slot| slot.image.as_ref());
            let bytes = image.map_or(0, |image| image.bytes());
            if bytes >= LARGE_BYTES {
                messages.extend(self.parcel(vec![order], order.edits_after.is_none()));
                continue;
            }
            batch.push(order);
            batch_bytes += bytes;
            if batch_bytes >= BATCH_BYTES {
                messages.extend(self.parcel(std::mem::take(&mut batch), false));
                batch_bytes = 0;
            }
        }
        if !batch.is_empty() {
            messages.extend(self.parcel(batch, false));
        }
        messages
    }

    /// Drops the parcels that the frame just begun has made useless.
    pub(super) fn retire_parcels(&mut self) {
        let holds = |slot: &Slot| slot.image.is_some() && slot.changed() < self.frame;
        self.parcels.retain(|parcel| {
            parcel.is_lasting && self.slots[parcel.orders[0].slot as usize].as_ref().is_some_and(holds)
        });
    }

    fn forget_stale(&self, holdings: &mut Holdings, since: u64) -> Option<Bytes> {
        let mut message = vec![tag::FORGET];
        for (slot, index) in self.slots.iter().zip(0u32..) {
            if slot.as_ref().is_none_or(|slot| slot.filled > since) && holdings.replace(index, false) {
                message.uint(index);
            }
        }
        (message.len() > 1).then(|| message.into())
    }

    fn parcel(&mut self, orders: Vec<Order>, is_lasting: bool) -> Vec<Bytes> {
        if let Some(parcel) = self.parcels.iter().find(|parcel| parcel.orders == orders) {
            return parcel.messages.clone();
        }
        let mut content = Vec::new();
        orders.iter().for_each(|&order| self.write_entry(order, &mut content));
        let messages = message::split(&[tag::IMAGES], &packed::pack(&content));
        if is_lasting || self.parcels.iter().filter(|parcel| !parcel.is_lasting).count() < MAX_KEPT_BATCHES {
            self.parcels.push(Parcel { orders, is_lasting, messages: messages.clone() });
        }
        messages
    }

    fn write_entry(&self, order: Order, out: &mut Vec<u8>) {
        let Some(Slot { image: Some(image), edits, .. }) = &self.slots[order.slot as usize] else { return };
        let pixmap = image.pixmap();
        let after = |since| Spans::union(edits.iter().filter(|edit| edit.0 > since).map(|edit| &edit.1));
        let changes = order.edits_after.map(after);
        out.uint(order.slot);
        match changes.filter(|changes| 4 * changes.area() + 4 * (changes.len() as u64) < image.bytes()) {
            Some(changes) => {
                out.push(0);
                changes.write(pixmap, out);
            }
            None => {
                out.uint(pixmap.width());
                out.uint(pixmap.height());
                out.extend(pixmap.bytes());
            }
        }
    }
}
