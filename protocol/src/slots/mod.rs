//! The numbered slots in which a viewer keeps resources: images, and for the `vector` codec also compressed tiles and
//! glyphs. Frames refer to them by slot.
//!
//! On the server, [`SlotCache`] decides what each slot holds, and [`Uploader`] writes the messages that bring one
//! viewer's slots up to date. In the viewer, [`SlotStore`] applies those messages.

mod cache;
mod entry;
mod store;
mod upload;

pub(crate) use cache::{SlotCache, SlotRequest};
pub(crate) use store::SlotStore;
pub(crate) use upload::{HeldSlots, Uploader};
