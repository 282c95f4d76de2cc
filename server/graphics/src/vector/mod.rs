//! Vector graphics: outlines, the layered images that shapes and text are made into, and their rasteriser.

mod coverage;
pub(crate) mod drawing;
pub(crate) mod glyph;
pub(crate) mod image;
pub(crate) mod outline;
pub(crate) mod shape;
