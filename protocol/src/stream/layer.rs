//! Sends one viewer's private layer: a second `vector` stream with slots of its own, wrapped in `layer` messages.

use std::sync::Arc;

use bytes::Bytes;

use super::parts::Parts;
use crate::codecs::vector::{VectorDecoder, VectorEncoder};
use crate::layer::{PrivateLayer, Splice};
use crate::limits::{MAX_BODY_BYTES, MAX_UNUSED_BYTES};
use crate::slots::{HeldSlots, SlotCache, SlotStore, Uploader};
use crate::wire::error::{DecodeError, ensure};
use crate::wire::hello::Codec;
use crate::wire::message::{self, tag};
use crate::wire::reader::Reader;
use crate::wire::writer::Writer;

/// The viewer's picture cannot be sent as a shared list and a layer, and needs a list of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayerRefused;

/// Encodes the layers of one receiver, who must get every message.
pub struct LayerEncoder {
    vector: VectorEncoder,
    cache: SlotCache,
    held_slots: HeldSlots,
    /// How many lists have been sent.
    lists: u64,
    sent: Option<PrivateLayer>,
    checksum: Option<u32>,
    memory: usize,
}

impl Default for LayerEncoder {
    fn default() -> Self {
        let (vector, held_slots, cache) = (Default::default(), Default::default(), SlotCache::new(MAX_UNUSED_BYTES));
        Self { vector, cache, held_slots, lists: 0, sent: None, checksum: None, memory: 0 }
    }
}

impl LayerEncoder {
    /// About how many bytes the encoder holds, with its last list.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.memory
    }

    /// Whether the receiver has this layer already.
    pub fn has_sent(&self, layer: &PrivateLayer) -> bool {
        self.sent.as_ref().is_some_and(|sent| {
            sent.splices == layer.splices
                && (Arc::ptr_eq(&sent.list, &layer.list) || sent.list.draws_same_as(&layer.list))
        })
    }

    /// The `layer` message that brings the receiver to this layer, in parts if it is long. After an error the encoder
    /// has to be dropped.
    pub fn encode(&mut self, layer: &PrivateLayer) -> Result<Vec<Bytes>, LayerRefused> {
        let mut body = Vec::new();
        body.uint(layer.splices.len() as u64);
        for splice in &layer.splices {
            body.uint(splice.shared);
            body.uint(splice.private);
        }
        if self.vector.encode(&(&layer.list).into(), &mut self.cache).ok_or(LayerRefused)? {
            let images = Uploader::new(Codec::Vector.into()).messages(&self.cache, &mut self.held_slots, self.lists);
            let delta = self.vector.delta_body(1).filter(|_| self.lists > 0);
            let steps = delta.unwrap_or_else(|| self.vector.keyframe_body(&self.cache));
            for message in images.iter().chain(&message::frame(tag::VECTOR, layer.list.tick, &steps)) {
                body.counted(message);
            }
            (self.lists, self.checksum) = (self.lists + 1, None);
            self.memory = self.vector.memory() + self.cache.memory() + 2 * layer.list.memory();
        }
        self.sent = Some(layer.clone());
        if body.len() as u64 <= MAX_BODY_BYTES { Ok(message::split(&[tag::LAYER], &body)) } else { Err(LayerRefused) }
    }

    pub(super) fn has_items(&self) -> bool {
        self.sent.as_ref().is_some_and(|sent| !sent.list.items.is_empty())
    }

    pub(super) fn checksum(&mut self) -> u32 {
        *self.checksum.get_or_insert_with(|| self.vector.checksum())
    }
}

/// Decodes what a [`LayerEncoder`] writes.
#[derive(Default)]
pub struct LayerDecoder {
    /// Of a `layer` message, and of a message inside it.
    parts: [Parts; 2],
    store: SlotStore,
    vector: VectorDecoder,
    layer: Option<PrivateLayer>,
}

impl LayerDecoder {
    /// Decodes a `layer` message, or a part of one.
    pub fn feed(&mut self, message: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader(message);
        match reader.byte()? {
            tag::PART => self.parts[0].add(reader.0),
            tag::LAYER => self.parts[0].join(reader.0).and_then(|body| self.apply(&body)),
            _ => Err(DecodeError::Malformed("unknown kind of message")),
        }
    }

    /// The layer as of the last message.
    pub fn layer(&self) -> Option<&PrivateLayer> {
        self.layer.as_ref()
    }

    /// The bytes in the layer's slots.
    pub fn image_bytes(&self) -> u64 {
        self.store.bytes()
    }

    /// Applies the body of a `layer` message.
    pub(super) fn apply(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        if body.is_empty() {
            *self = Self::default();
            return Ok(());
        }
        let (mut reader, mut splices) = (Reader(body), Vec::new());
        for _ in 0..reader.uint::<u32>()? {
            splices.push(Splice { shared: reader.uint()?, private: reader.uint()? });
        }
        let (mut list, parts) = (self.layer.take().map(|layer| layer.list), &mut self.parts[1]);
        while !reader.0.is_empty() {
            let mut inner = Reader(reader.counted()?);
            match inner.byte()? {
                tag::PART => parts.add(inner.0)?,
                tag::FORGET => self.store.forget(inner.0)?,
                tag::IMAGES => self.store.receive(Codec::Vector.into(), &parts.join(inner.0)?)?,
                tag::VECTOR => {
                    ensure(reader.0.is_empty(), "a layer goes on after its frame")?;
                    let (tick, steps) = (inner.uint()?, parts.join(inner.0)?);
                    list = Some(Arc::new(self.vector.decode(tick, &steps, &self.store)?));
                }
                _ => return Err(DecodeError::Malformed("unknown kind of message in a layer")),
            }
        }
        self.layer = Some(PrivateLayer { list: list.ok_or(DecodeError::Malformed("a layer has no frame"))?, splices });
        Ok(())
    }
}
