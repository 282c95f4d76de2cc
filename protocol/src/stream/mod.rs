//! The two ends of a connection: the server's encoder and the viewer's decoder.

pub(crate) mod decoder;
pub(crate) mod encoder;
mod frames;
pub(crate) mod layer;
mod parts;
mod picture;
mod send_window;
