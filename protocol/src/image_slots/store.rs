//! The decoder's image slots, which the server fills, edits and empties.

use std::sync::Arc;

use crate::image::Image;
use crate::limits::{MAX_SLOT_BYTES, MAX_SLOTS};
use crate::pixmap::Pixmap;
use crate::wire::error::{DecodeError, ensure, ensure_at_most};
use crate::wire::reader::Reader;
use crate::wire::{packed, spans};

/// The image in each of a viewer's slots.
#[derive(Default)]
pub(crate) struct ImageStore {
    slots: Vec<Option<Arc<Image>>>,
    bytes: u64,
}

impl ImageStore {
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

    /// Applies the body of a `forget` message.
    pub(crate) fn forget(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        if body.is_empty() {
            *self = Self::default();
        }
        let mut reader = Reader(body);
        while !reader.0.is_empty() {
            self.clear_slot(reader.uint()?);
        }
        Ok(())
    }

    /// Applies the body of an `images` message.
    pub(crate) fn receive(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        let content = packed::unpack(body)?;
        let mut reader = Reader(&content);
        let mut last = None;
        while !reader.0.is_empty() {
            let slot: u32 = reader.uint()?;
            ensure_at_most(slot.into(), MAX_SLOTS - 1, "slots")?;
            ensure(last.replace(slot) < Some(slot), "its slots are out of order")?;
            let image = Image::new(self.read_entry(slot, &mut reader)?);
            self.clear_slot(slot);
            self.bytes += image.bytes();
            ensure_at_most(self.bytes, MAX_SLOT_BYTES, "the images that a viewer keeps")?;
            self.slots.resize(self.slots.len().max(slot as usize + 1), None);
            self.slots[slot as usize] = Some(Arc::new(image));
        }
        Ok(())
    }

    /// Reads the new content of a slot: a whole image, or an edit of the image that the slot holds.
    fn read_entry(&self, slot: u32, reader: &mut Reader) -> Result<Pixmap, DecodeError> {
        let width = reader.uint()?;
        if width == 0 {
            let mut pixmap = self.get(slot)?.pixmap().clone();
            spans::apply(reader, &mut pixmap)?;
            return Ok(pixmap);
        }
        let height = reader.uint()?;
        let too_large = |_| DecodeError::Limit("an image's size");
        let bytes = reader.take(4 * Pixmap::check_size(width, height).map_err(too_large)?)?;
        let mut pixmap = Pixmap::new(width, height).map_err(too_large)?;
        bytemuck::cast_slice_mut(pixmap.pixels_mut()).copy_from_slice(bytes);
        Ok(pixmap)
    }

    fn clear_slot(&mut self, slot: u32) {
        self.bytes -= self.slots.get_mut(slot as usize).and_then(Option::take).map_or(0, |image| image.bytes());
    }
}
