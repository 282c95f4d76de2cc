//! The viewer's slots.

use std::sync::Arc;

use crate::limits::{MAX_SLOT_BYTES, MAX_SLOTS};
use crate::wire::reader::Reader;
use crate::wire::{ensure, packed, spans, within};
use crate::{DecodeError, Image, Pixmap};

/// What the server has put in each slot.
#[derive(Default)]
pub(crate) struct Store {
    slots: Vec<Option<Arc<Image>>>,
    bytes: u64,
}

impl Store {
    pub(crate) fn get(&self, slot: u32) -> Result<&Arc<Image>, DecodeError> {
        let image = self.slots.get(slot as usize).and_then(Option::as_ref);
        image.ok_or(DecodeError::Malformed("it uses an image that was not sent"))
    }

    /// One more than the highest slot that may be full.
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Takes the body of a `forget` message.
    pub(crate) fn forget(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        if body.is_empty() {
            *self = Self::default();
        }
        let mut reader = Reader(body);
        while !reader.0.is_empty() {
            self.empty(reader.uint()?);
        }
        Ok(())
    }

    /// Takes the body of an `images` message.
    pub(crate) fn receive(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        let content = packed::unpack(body)?;
        let mut reader = Reader(&content);
        let mut last = None;
        while !reader.0.is_empty() {
            let slot: u32 = reader.uint()?;
            within(slot.into(), MAX_SLOTS - 1, "slots")?;
            ensure(last.replace(slot) < Some(slot), "its slots are out of order")?;
            let image = Image::new(self.read_entry(slot, &mut reader)?);
            self.empty(slot);
            self.bytes += image.bytes();
            within(self.bytes, MAX_SLOT_BYTES, "the images that a viewer keeps")?;
            self.slots.resize(self.slots.len().max(slot as usize + 1), None);
            self.slots[slot as usize] = Some(Arc::new(image));
        }
        Ok(())
    }

    fn read_entry(&self, slot: u32, reader: &mut Reader) -> Result<Pixmap, DecodeError> {
        let width = reader.uint()?;
        if width == 0 {
            let mut pixmap = self.get(slot)?.pixmap().clone();
            spans::apply(reader, &mut pixmap)?;
            return Ok(pixmap);
        }
        let height = reader.uint()?;
        let too_large = |_| DecodeError::Limit("an image's size");
        let bytes = reader.take(4 * Pixmap::check(width, height).map_err(too_large)?)?;
        let mut pixmap = Pixmap::new(width, height).map_err(too_large)?;
        bytemuck::cast_slice_mut(pixmap.pixels_mut()).copy_from_slice(bytes);
        Ok(pixmap)
    }

    fn empty(&mut self, slot: u32) {
        self.bytes -= self.slots.get_mut(slot as usize).and_then(Option::take).map_or(0, |image| image.bytes());
    }
}
