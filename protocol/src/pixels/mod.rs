//! The `pixels` codec. The viewer rebuilds the dirty tiles from the background and from masked copies out of its last
//! picture, and is sent the pixels that are then still wrong. It keeps a small image that comes back and that its last
//! picture cannot give, such as each turn of a spinning sprite.

mod acquaintance;
mod decode;
mod encode;
mod outline;
mod plan;
mod shape;
mod sightings;

pub(crate) use decode::decode;
pub(crate) use encode::PixelsEncoder;
