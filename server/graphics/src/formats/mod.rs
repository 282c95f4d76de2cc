//! File formats: decodes raster images, SVG and fonts from bytes, and encodes PNG and BMP.
//!
//! The bytes come from users, so each decoder checks a file against the limits before it allocates for the pixels.

pub(crate) mod color_key;
pub(crate) mod delay;
pub(crate) mod encode;
pub(crate) mod font;
mod jpeg;
pub(crate) mod pixels;
pub(crate) mod raster;
mod rgba;
pub(crate) mod svg;
mod woff;
