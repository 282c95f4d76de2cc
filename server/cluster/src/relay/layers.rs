//! Carries the private layers of one view's viewers from the owner of a world to a relay.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use spritecast_engine::{Layers, ViewerLayer, spec::Name};
use spritecast_protocol::{DecodeError, LayerDecoder, LayerEncoder};

use crate::messages::FrameMessage;

/// The owner's end.
#[derive(Default)]
pub(super) struct LayerSender {
    /// The viewers that the relay has heard of. One without an encoder needs a list of its own.
    encoders: BTreeMap<Name, Option<LayerEncoder>>,
}

impl LayerSender {
    pub fn memory(&self) -> usize {
        self.encoders.values().flatten().map(LayerEncoder::memory).sum()
    }

    /// The messages that bring the relay to these layers. Unless the list `takes_layers`, none can be spliced in.
    pub fn messages(&mut self, layers: &Layers, takes_layers: bool) -> Vec<(FrameMessage, Bytes)> {
        let ended = self.encoders.extract_if(.., |viewer, _| !layers.contains_key(viewer));
        let mut messages: Vec<_> = ended.map(|(viewer, _)| (FrameMessage::LayerEnded(viewer), Bytes::new())).collect();
        for (viewer, layer) in layers {
            let encoder = self.encoders.entry(viewer.clone()).or_default();
            let encoded = match layer {
                ViewerLayer::Items(layer) if takes_layers => {
                    let encoder = encoder.get_or_insert_default();
                    if encoder.has_sent(layer) { Some(Vec::new()) } else { encoder.encode(layer).ok() }
                }
                _ => None,
            };
            match encoded {
                Some(parts) => {
                    messages.extend(parts.into_iter().map(|part| (FrameMessage::Layer(viewer.clone()), part)))
                }
                None => {
                    *encoder = None;
                    messages.push((FrameMessage::NeedsOwnList(viewer.clone()), Bytes::new()));
                }
            }
        }
        messages
    }
}

/// The relay's end.
#[derive(Default)]
pub(super) struct LayerReceiver {
    /// A viewer without a decoder needs a list of its own.
    decoders: BTreeMap<Name, Option<LayerDecoder>>,
    /// What the decoders hold, unless a message has come since.
    layers: Option<Arc<Layers>>,
    image_bytes: u64,
}

impl LayerReceiver {
    /// The bytes in the layers' slots.
    pub fn image_bytes(&self) -> u64 {
        self.image_bytes
    }

    /// Applies a message about a layer, and passes over any other.
    pub fn receive(&mut self, message: &FrameMessage, bytes: &[u8]) -> Result<(), DecodeError> {
        let (FrameMessage::Layer(viewer) | FrameMessage::NeedsOwnList(viewer) | FrameMessage::LayerEnded(viewer)) =
            message
        else {
            return Ok(());
        };
        let mut decoder = self.decoders.remove(viewer).flatten().unwrap_or_default();
        (self.layers, self.image_bytes) = (None, self.image_bytes - decoder.image_bytes());
        if let FrameMessage::Layer(_) = message {
            decoder.feed(bytes)?;
            self.image_bytes += decoder.image_bytes();
            self.decoders.insert(viewer.clone(), Some(decoder));
        } else if let FrameMessage::NeedsOwnList(_) = message {
            self.decoders.insert(viewer.clone(), None);
        }
        Ok(())
    }

    pub fn layers(&mut self) -> Arc<Layers> {
        let layer = |(viewer, decoder): (&Name, &Option<LayerDecoder>)| {
            let items = decoder.as_ref().and_then(LayerDecoder::layer).cloned();
            (viewer.clone(), items.map_or(ViewerLayer::NeedsOwnList, ViewerLayer::Items))
        };
        Arc::clone(self.layers.get_or_insert_with(|| Arc::new(self.decoders.iter().map(layer).collect())))
    }
}
