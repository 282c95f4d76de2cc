//! The errors that reject an SVG file.

use spritecast_values::Error;

use crate::limits::SVG_ELEMENTS;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the SVG is damaged or cut off ({cause}); save it again, and send it whole"))
}

pub(super) fn external_link(link: &str) -> Error {
    let link: String = link.chars().take(80).collect();
    Error::invalid(format!("the SVG links to the image {link:?}, but may read no file or URL; embed the image in it"))
}

pub(super) fn too_many_elements() -> Error {
    Error::limit(format!(
        "the SVG, with its references expanded, is past the limit of {SVG_ELEMENTS} elements; simplify it, or save it as a PNG"
    ))
}

pub(super) fn too_large(what: &str, limit: f64) -> Error {
    Error::limit(format!("the SVG has {what} past the limit of {limit:e}; use smaller numbers, or save it as a PNG"))
}
