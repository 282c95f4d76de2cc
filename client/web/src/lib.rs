//! The files of spritecast's browser viewer, embedded for the server to send.
//!
//! This crate is internal to spritecast, and not a stable interface. It holds only data, and may depend on no other
//! crate.

/// The viewer's HTML. It loads [`FILES`] from the relative path `viewer/`.
pub const PAGE: &[u8] = include_bytes!("../page/index.html");

/// The path of the largest of the [`FILES`], and its content in the Brotli format.
pub const BROTLI_FILE: (&str, &[u8]) = ("stream/decoder.wasm", include_bytes!("../page/stream/decoder.wasm.br"));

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
    "inspector/editor.js",
    "inspector/events.js",
    "inspector/failures.js",
    "inspector/inspector.js",
    "inspector/json.js",
    "inspector/minimap.js",
    "inspector/notices.js",
    "inspector/object.js",
    "inspector/overlay.js",
    "inspector/plot.js",
    "inspector/stats.js",
    "inspector/style.css",
    "inspector/tree.js",
    "main.js",
    "picture/camera.js",
    "picture/keys.js",
    "picture/layout.js",
    "picture/painter.js",
    "picture/pointer.js",
    "picture/views.js",
    "sound/player.js",
    "stream/connection.js",
    "stream/decoder.js",
    "stream/decoder.wasm",
    "stream/incoming.js",
    "stream/outbox.js",
    "stream/outgoing.js",
    "stream/session.js",
    "style.css",
    "viewer.js",
};
