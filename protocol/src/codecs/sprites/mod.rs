//! The `sprites` codec, which sends the blit list: each image once, and then where the images are.

mod decode;
mod encode;
mod state;

pub(crate) use decode::SpritesDecoder;
pub(crate) use encode::SpritesEncoder;
