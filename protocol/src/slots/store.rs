//! The decoder's slots, which the server fills, edits and empties.

use std::sync::Arc;

use super::entry::{self, EntryFormat};
use crate::display::{Glyph, Resource, Tile};
use crate::image::Image;
use crate::limits::{MAX_SLOT_BYTES, MAX_SLOTS};
use crate::wire::error::{DecodeError, ensure, ensure_at_most};
use crate::wire::packed;
use crate::wire::reader::Reader;

const NOT_SENT: DecodeError = DecodeError::Malformed("it uses an image that was not sent");

/// The resource in each of a viewer's slots.
#[derive(Default)]
pub(crate) struct SlotStore {
    slots: Vec<Option<Resource>>,
    bytes: u64,
}

impl SlotStore {
    #[inline]
    fn get(&self, slot: u32) -> Option<&Resource> {
        self.slots.get(slot as usize)?.as_ref()
    }

    #[inline]
    pub(crate) fn image(&self, slot: u32) -> Result<&Arc<Image>, DecodeError> {
        if let Some(Resource::Image(image)) = self.get(slot) { Ok(image) } else { Err(NOT_SENT) }
    }

    pub(crate) fn tile(&self, slot: u32) -> Result<Tile, DecodeError> {
        match self.get(slot) {
            Some(Resource::Image(image)) => Ok(Tile::Plain(image.clone())),
            Some(Resource::Packed(packed)) => Ok(Tile::Packed(packed.clone())),
            Some(Resource::Glyph(_)) | None => Err(NOT_SENT),
        }
    }

    pub(crate) fn glyph(&self, slot: u32) -> Result<&Arc<Glyph>, DecodeError> {
        match self.get(slot) {
            Some(Resource::Glyph(glyph)) => Ok(glyph),
            _ => Err(DecodeError::Malformed("it uses a glyph that was not sent")),
        }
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
    pub(crate) fn receive(&mut self, format: EntryFormat, body: &[u8]) -> Result<(), DecodeError> {
        let content = packed::unpack(body)?;
        let mut reader = Reader(&content);
        let mut last = None;
        while !reader.0.is_empty() {
            let slot: u32 = reader.uint()?;
            ensure_at_most(slot.into(), MAX_SLOTS - 1, "slots")?;
            ensure(last.replace(slot) < Some(slot), "its slots are out of order")?;
            let resource = entry::read(format, self.get(slot), &mut reader)?;
            self.clear_slot(slot);
            self.bytes += resource.bytes();
            ensure_at_most(self.bytes, MAX_SLOT_BYTES, "the images that a viewer keeps")?;
            self.slots.resize(self.slots.len().max(slot as usize + 1), None);
            self.slots[slot as usize] = Some(resource);
        }
        Ok(())
    }

    fn clear_slot(&mut self, slot: u32) {
        self.bytes -= self.slots.get_mut(slot as usize).and_then(Option::take).map_or(0, |resource| resource.bytes());
    }
}
