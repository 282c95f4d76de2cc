//! Tests of the compositor and of whole streams, from encoder to decoder.

mod bandwidth;
mod compositor;
mod flow;
mod golden;
mod malformed_input;
mod round_trip;
mod scene;
mod viewer;

use crate::wire::hello::Codec;

const CODECS: [Codec; 2] = [Codec::Pixels, Codec::Sprites];
