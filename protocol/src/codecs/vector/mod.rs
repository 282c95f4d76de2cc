//! The `vector` codec, which sends the display list, so that each viewer draws it at its own size.
//!
//! Images, tiles and glyphs go into slots, once. Texts and shapes travel with their items, each as its difference from
//! one that the viewer has. Position, opacity, angle and size are predicted.

mod content;
mod decode;
mod encode;
mod figure_slots;
mod figures;
mod grids;
mod state;
mod trend;

pub(crate) use decode::VectorDecoder;
pub(crate) use encode::{VectorEncoder, unchanged_body};
