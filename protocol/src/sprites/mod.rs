//! The `sprites` codec. Both ends keep the same [`stage::Stage`], and each frame corrects what it predicts.

mod axis;
mod decode;
mod encode;
mod stage;
mod step;

pub(crate) use decode::SpritesDecoder;
pub(crate) use encode::SpritesEncoder;
