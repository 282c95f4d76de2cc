//! The two lossless encodings of a frame's body.
//!
//! Each can write the current frame as a delta from an earlier one, or as a keyframe, which relies on no earlier frame.

pub(crate) mod pixels;
pub(crate) mod sprites;
