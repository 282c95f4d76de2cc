//! The files of spritecast's browser viewer, embedded for the server to send.
//!
//! This crate is internal to spritecast, and not a stable interface. It holds only data, and may depend on no other
//! crate.

/// The viewer's HTML. It loads [`FILES`] from the relative path `viewer/`.
pub const PAGE: &[u8] = include_bytes!("../page/index.html");

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_bytes!(concat!("../page/", $path)))),+] };
}

/// The path and the content of each file that the page loads.
pub const FILES: &[(&str, &[u8])] = files! {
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
    "picture/keys.js",
    "picture/layout.js",
    "picture/painter.js",
    "picture/pointer.js",
    "stream/connection.js",
    "stream/decoder.js",
    "stream/decoder.wasm",
    "stream/outgoing.js",
    "style.css",
    "viewer.js",
};
