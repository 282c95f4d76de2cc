//! From a scene as it is written to a world: its text, the files that it names, and the place of a mistake.

mod folder;
mod json;
mod source;
mod toml;

use std::sync::Arc;

use spritecast_engine::{
    Error, Font, Sprite, World,
    spec::{Base64, FontSpec, Scene, ScriptSpec, SpriteSpec},
};

pub use self::source::load_scene;
pub(crate) use self::{folder::Visited, source::Source};
use crate::{
    limits::{Limits, SCENE_IMAGES},
    memory::Hold,
    text::{self, NotText},
};

/// Reads the files that a scene names.
pub(crate) type Files<'a> = &'a dyn Fn(&str) -> Result<Arc<[u8]>, Error>;

/// The [`Files`] of a request.
pub(crate) fn no_files(_: &str) -> Result<Arc<[u8]>, Error> {
    Err(Error::invalid(
        "a request cannot read the server's disk; send the file's bytes as base64, or a script's text as source",
    ))
}

/// Decodes a scene's images and fonts, and builds its world. This is slow.
pub(crate) fn build(mut scene: Scene, files: Files<'_>, limits: &Limits, hold: Hold<'_>) -> Result<Box<World>, Error> {
    for (name, script) in &mut scene.scripts {
        read_script(script, files).map_err(|error| error.at(name).at("scripts"))?;
    }
    let mut held = 0;
    let sprite = |spec: SpriteSpec| {
        let bytes = bytes_of(&spec.file, &spec.base64, files)?;
        let needed = held + Sprite::decode_cost(&spec, bytes.as_deref())?;
        if needed > SCENE_IMAGES {
            let limit = format!("the limit of {} GiB for the decoded images of a scene", SCENE_IMAGES >> 30);
            return Err(Error::limit(format!("this sprite is past {limit}; use fewer or smaller ones")));
        }
        hold(needed)?;
        Sprite::decode(&spec, bytes.as_deref()).inspect(|sprite| held += sprite.memory())
    };
    World::with_tuning(scene.convert(sprite, |spec| font(&spec, files))?, limits.tuning()).map(Box::new)
}

pub(crate) fn font(spec: &FontSpec, files: Files<'_>) -> Result<Font, Error> {
    let bytes = bytes_of(&spec.file, &spec.base64, files)?;
    Font::decode(&bytes.ok_or_else(|| Error::invalid("the font has no source; give file or base64"))?)
}

/// Puts the text of a script's `file` into its `source`.
fn read_script(script: &mut ScriptSpec, files: Files<'_>) -> Result<(), Error> {
    match script.file.take() {
        Some(_) if script.source.is_some() => {
            Err(Error::invalid("there are two sources; give file or source").at("source"))
        }
        Some(path) => {
            script.source = Some(files(&path).and_then(|bytes| script_text(&bytes)).map_err(|error| error.at("file"))?);
            Ok(())
        }
        None => Ok(()),
    }
}

pub(crate) fn script_text(bytes: &[u8]) -> Result<String, Error> {
    let not_text = |NotText { line, .. }| Error::invalid(format!("line {line}: {}", NotText::MESSAGE));
    text::decode(bytes).map(String::from).map_err(not_text)
}

/// The bytes that `file` or `base64` gives.
pub(crate) fn bytes_of(
    file: &Option<String>,
    base64: &Option<Base64>,
    files: Files<'_>,
) -> Result<Option<Arc<[u8]>>, Error> {
    match (file, base64) {
        (Some(_), Some(_)) => Err(Error::invalid("there are two sources; give file or base64").at("base64")),
        (Some(path), None) => files(path).map(Some).map_err(|error| error.at("file")),
        (None, bytes) => Ok(bytes.as_ref().map(|bytes| Arc::clone(&bytes.0))),
    }
}

/// The index that a place such as `[3].sprite` starts with, and the rest.
fn after_index(place: &str) -> Option<(usize, &str)> {
    let (index, rest) = place.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest.strip_prefix('.').unwrap_or(rest)))
}

/// What follows `key`, if a place starts with it. Names may hold dots, so of several keys the longest is meant.
fn after_key<'a>(place: &'a str, key: &str) -> Option<&'a str> {
    let rest = place.strip_prefix(key)?;
    rest.strip_prefix('.').or((rest.is_empty() || rest.starts_with('[')).then_some(rest))
}
