//! The `pixels` codec, for viewers that keep only a picture and a few images.
//!
//! A viewer rebuilds the dirty tiles from the background and from masked copies out of its previous picture. It is then
//! sent the residual: the pixels that are still wrong. A small image that recurs, and that the previous picture cannot
//! supply, is stored in a slot. Each angle of a spinning sprite is such an image.

mod decode;
mod encode;
mod plan;
mod planner;
mod seen_images;
mod shape;
mod source_history;
mod stencil;

pub(crate) use decode::decode;
pub(crate) use encode::PixelsEncoder;
