//! File formats: decodes raster images, SVG, Aseprite files, atlases and fonts from bytes, and encodes PNG and BMP.
//!
//! The bytes come from users, so each decoder checks a file against the limits before it allocates for the pixels.

pub(crate) mod aseprite;
pub(crate) mod atlas;
pub(crate) mod color_key;
pub(crate) mod delay;
pub(crate) mod encode;
pub(crate) mod font;
pub(crate) mod metadata;
pub(crate) mod pixels;
mod profile;
pub(crate) mod raster;
pub(crate) mod resample;
pub(crate) mod signature;
pub(crate) mod svg;
mod woff;
