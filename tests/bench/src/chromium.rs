//! Measures the browser viewer, by running `tests/browser/speed.js`.

use std::process::Command;

use spritecast_protocol::Codec;
use spritecast_tests::Server;

use crate::{
    error::Result,
    paths::checkout_path,
    peers::{json_from, number},
    row::{Row, Unit, format_number},
};

/// Whether the script's packages are installed. If not, says how to install them.
pub fn is_installed() -> bool {
    let is_installed = checkout_path("tests/node_modules/playwright-core").exists();
    if !is_installed {
        eprint!("(no Chromium without `npm ci` in tests/) ");
    }
    is_installed
}

/// The mean time to decode and paint a frame of a running world. `flags` are further ones of `speed.js`.
pub fn frame_time(what: &str, server: &Server, codec: Codec, frames: u32, flags: &[&str]) -> Result<Row> {
    let mut node = Command::new("node");
    node.arg(checkout_path("tests/browser/speed.js")).arg(server.url()).args(["--codec", codec.name()]).args(flags);
    let line = json_from(node.args(["--frames", &frames.to_string()]))?;
    if line["codec"] != codec.name() {
        return Err(format!("Chromium used the codec {}, and not {}", line["codec"], codec.name()).into());
    }
    if number(&line, "/checksum_failures")? > 0.0 {
        return Err(format!("Chromium's picture was wrong, for the row \"{what}\"").into());
    }
    let browser = line["browser"].as_str().and_then(|name| name.split('.').next()).unwrap_or_default();
    let note = format!("95% within {} ms; {browser}", format_number(number(&line, "/frame_ms_p95")?));
    Ok(Row::new(what, number(&line, "/frame_ms")?, Unit::Milliseconds).note(note))
}
