//! Tests of the rasteriser, the compositor and of whole streams, from encoder to decoder.

mod art;
mod bandwidth;
mod compositor;
mod flow;
mod golden;
mod grids;
mod layers;
mod malformed_input;
mod rasteriser;
mod round_trip;
mod scene;
mod viewer;
mod zoomed_streams;

use crate::wire::hello::Codec;

const CODECS: [Codec; 3] = [Codec::Pixels, Codec::Sprites, Codec::Vector];
