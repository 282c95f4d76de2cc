//! The three lossless encodings of a frame's body.
//!
//! Each can write the current frame as a delta from an earlier one, or as a keyframe, which relies on no earlier frame.
//! `sprites` and `vector` both edit a list of items, and `steps` holds what they have in common.

pub(crate) mod pixels;
pub(crate) mod sprites;
mod steps;
pub(crate) mod vector;
