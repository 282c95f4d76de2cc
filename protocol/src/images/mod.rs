//! The slots of images that a viewer keeps, which both codecs use.

mod delivery;
mod shelf;
mod store;

pub(crate) use delivery::Holdings;
pub(crate) use shelf::{Shelf, Wanted};
pub(crate) use store::Store;
