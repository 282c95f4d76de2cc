//! Loads a scene from TOML or JSON, along with the files that it names, and reports errors by line and column.

mod field_path;
mod files;
mod json;
mod large;
mod paths;
mod source;
mod toml;

use spritecast_engine::Error;

pub use self::source::load_scene;
pub use self::{files::FileVersions, source::SceneSource};
use crate::text::{self, NotText};

/// Decodes the bytes of a script's file as text.
pub fn script_text(bytes: &[u8]) -> Result<String, Error> {
    let not_text = |NotText { line, .. }| Error::invalid(format!("line {line}: {}", NotText::MESSAGE));
    text::decode(bytes).map(String::from).map_err(not_text)
}
