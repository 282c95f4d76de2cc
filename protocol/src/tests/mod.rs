//! Tests of the compositor and of whole streams, from encoder to decoder.

mod compositor;
mod costs;
mod golden;
mod hostile;
mod pictures;
mod promises;
mod scene;
mod viewer;

use crate::Codec;

const CODECS: [Codec; 2] = [Codec::Pixels, Codec::Sprites];
