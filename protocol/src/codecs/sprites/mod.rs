//! The `sprites` codec, for viewers that draw the display list themselves.
//!
//! Both ends keep the same list of items and predict their motion in the same way. A frame carries only the corrections.

mod axis;
mod decode;
mod encode;
mod state;
mod step;

pub(crate) use decode::SpritesDecoder;
pub(crate) use encode::SpritesEncoder;
