//! The files of spritecast's browser viewer, embedded as text for the server to send.
//!
//! This crate is internal to spritecast, and not a stable interface. It holds only data, and may depend on no other
//! crate.

/// The viewer's HTML. It loads [`FILES`] from the relative path `viewer/`.
pub const PAGE: &str = include_str!("../page/index.html");

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_str!(concat!("../page/", $path)))),+] };
}

/// The path and the text of each file that the page loads.
pub const FILES: &[(&str, &str)] = files! {
    "address.js",
    "icon.svg",
    "inspector/access.js",
    "inspector/api.js",
    "inspector/dom.js",
    "inspector/drop.js",
    "inspector/events.js",
    "inspector/fields.js",
    "inspector/inspector.js",
    "inspector/minimap.js",
    "inspector/object.js",
    "inspector/overlay.js",
    "inspector/plot.js",
    "inspector/stats.js",
    "main.js",
    "picture/fit.js",
    "picture/keys.js",
    "picture/painter.js",
    "picture/pointer.js",
    "stream/checksum.js",
    "stream/connection.js",
    "stream/decoder.js",
    "stream/item.js",
    "stream/limits.js",
    "stream/outgoing.js",
    "stream/picture.js",
    "stream/pixels.js",
    "stream/reader.js",
    "stream/slots.js",
    "stream/sprites.js",
    "stream/surface.js",
    "style.css",
    "vendor/fzstd.js",
    "viewer.js",
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_together_is_under_150_kb() {
        let size = PAGE.len() + FILES.iter().map(|(_, text)| text.len()).sum::<usize>();
        assert!(size < 150_000, "{size} bytes");
    }
}
