//! Vector graphics: outlines, the layered images that shapes and text are made into, and their rasteriser.

mod contours;
mod coverage;
pub(crate) mod drawing;
pub(crate) mod glyph;
mod gradient;
pub(crate) mod image;
pub(crate) mod outline;
mod pen;
pub(crate) mod picture;
pub(crate) mod shape;
