//! The numbered slots in which a viewer keeps images. Both codecs refer to images by slot.
//!
//! On the server, [`ImageCache`] decides what each slot holds, and [`Uploader`] writes the messages that bring one
//! viewer's slots up to date. In the viewer, [`ImageStore`] applies those messages.

mod cache;
mod store;
mod upload;

pub(crate) use cache::{ImageCache, ImageRequest};
pub(crate) use store::ImageStore;
pub(crate) use upload::{HeldSlots, Uploader};
