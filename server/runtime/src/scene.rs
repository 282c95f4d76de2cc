//! Builds a world from a parsed scene: reads the files that it names, decodes its sprites and fonts, and includes its maps.

use std::{cell::Cell, sync::Arc};

use spritecast_engine::{
    Error, Font, LoadContext, Sprite, Tuning, World,
    spec::{Base64, FontSpec, LoadedScene, Name, Scene, ScriptSpec, SoundSpec, SpriteSpec},
};
pub use spritecast_tiled::is_tiled_file;
use spritecast_tiled::{Reader, include_maps};

use crate::{limits::SCENE_IMAGES, memory::Reserve};

/// Reads the files that a scene names.
pub trait Files {
    fn read(&self, path: &str) -> Result<Arc<[u8]>, Error>;

    fn read_text(&self, path: &str) -> Result<String, Error>;
}

/// Refuses every file. A scene that comes in a request may not read the server's disk.
pub struct NoFiles;

impl NoFiles {
    fn refusal() -> Error {
        Error::invalid(
            "a request cannot read the server's disk; send the file's bytes as base64, a script's or a map's text as \
             source, and what a map refers to in its files",
        )
    }
}

impl Files for NoFiles {
    fn read(&self, _: &str) -> Result<Arc<[u8]>, Error> {
        Err(Self::refusal())
    }

    fn read_text(&self, _: &str) -> Result<String, Error> {
        Err(Self::refusal())
    }
}

/// Builds the world of a scene, which can be reset to it. That is slow. While fonts and sprites are decoded and
/// scripts are compiled, `reserve` is asked for all the bytes that are held.
pub fn build_world(scene: Scene, files: &dyn Files, tuning: Tuning, reserve: Reserve<'_>) -> Result<Box<World>, Error> {
    build_world_with(scene, files, tuning, reserve, World::resettable)
}

/// [`World::within`] or [`World::resettable`].
type LoadWorld = fn(LoadedScene, Tuning, &dyn Fn(usize) -> Result<(), Error>) -> Result<World, Error>;

/// Reads a scene's files, decodes its fonts, sprites and maps, and lets `load` make a world of the result.
pub fn build_world_with(
    mut scene: Scene,
    files: &dyn Files,
    tuning: Tuning,
    reserve: Reserve<'_>,
    load: LoadWorld,
) -> Result<Box<World>, Error> {
    for (name, script) in &mut scene.scripts {
        inline_script(script, files).map_err(|error| error.at(name).at("scripts"))?;
    }
    let cell_bytes = scene.unpack_cells(&|bytes| Ok(reserve(bytes)?))?;
    for (name, sound) in &mut scene.sounds {
        inline_sound(sound, files).map_err(|error| error.at(name).at("sounds"))?;
    }
    let mut decoded_bytes = 0;
    let scene = scene.convert(Ok, |spec| {
        let font = decode_font(&spec, files, &|bytes| Ok(reserve(cell_bytes + decoded_bytes + bytes)?))?;
        decoded_bytes += font.memory();
        Ok(font)
    })?;
    let fonts: Vec<_> = scene.fonts.clone().into_iter().collect();
    let decode = |spec: SpriteSpec| {
        let reserve = |bytes| {
            if decoded_bytes + bytes > SCENE_IMAGES {
                let limit = format!("the limit of {} GiB for the decoded images of a scene", SCENE_IMAGES >> 30);
                return Err(Error::limit(format!("this sprite is past {limit}; use fewer or smaller ones")));
            }
            Ok(reserve(cell_bytes + decoded_bytes + bytes)?)
        };
        decode_sprite(&spec, files, &fonts, &reserve).inspect(|sprite| decoded_bytes += sprite.memory())
    };
    let mut scene = scene.convert(decode, Ok)?;
    for (name, sprite) in &scene.sprites {
        sprite.warnings().iter().for_each(|warning| tracing::warn!("sprites.{name}: {warning}"));
    }
    let held = Cell::new(cell_bytes + decoded_bytes);
    let reader = Reader {
        bytes: &|path| files.read(path),
        text: &|path| files.read_text(path),
        reserve: &|bytes| {
            held.set(cell_bytes + decoded_bytes + bytes);
            Ok(reserve(held.get())?)
        },
    };
    let maps = include_maps(&mut scene, reader)?;
    maps.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    load(scene, tuning, &|bytes| Ok(reserve(held.get() + bytes)?)).map(Box::new).map_err(|error| maps.locate(error))
}

/// Decodes the sprite that a description holds or names. `reserve` is told the bytes that this holds.
fn decode_sprite(
    spec: &SpriteSpec,
    files: &dyn Files,
    fonts: &[(Name, Font)],
    reserve: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<Sprite, Error> {
    let bytes = source_bytes(&spec.file, &spec.base64, files)?;
    Sprite::load(spec, bytes.as_deref(), &LoadContext { read: &|path| files.read(path), reserve, fonts })
}

/// Decodes the font that a description holds or names. `reserve` is asked for the memory that unpacking it takes.
pub fn decode_font(
    spec: &FontSpec,
    files: &dyn Files,
    reserve: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<Font, Error> {
    let bytes = source_bytes(&spec.file, &spec.base64, files)?;
    Font::decode_within(&bytes.ok_or_else(|| Error::invalid("the font has no source; give file or base64"))?, reserve)
}

/// The bytes of a sprite, a font or a sound, which has at most one of `file` and `base64`.
pub fn source_bytes(
    file: &Option<String>,
    base64: &Option<Base64>,
    files: &dyn Files,
) -> Result<Option<Arc<[u8]>>, Error> {
    match (file, base64) {
        (Some(_), Some(_)) => Err(Error::invalid("there are two sources; give file or base64").at("base64")),
        (Some(path), None) => files.read(path).map(Some).map_err(|error| error.at("file")),
        (None, bytes) => Ok(bytes.as_ref().map(|bytes| Arc::clone(&bytes.0))),
    }
}

/// Moves the text of a script's `file` into its `source`.
fn inline_script(script: &mut ScriptSpec, files: &dyn Files) -> Result<(), Error> {
    let Some(path) = script.file.take() else { return Ok(()) };
    if script.source.is_some() {
        return Err(Error::invalid("there are two sources; give file or source").at("source"));
    }
    script.source = Some(files.read_text(&path).map_err(|error| error.at("file"))?);
    Ok(())
}

/// Moves the bytes of a sound's `file` into its `base64`.
pub(crate) fn inline_sound(sound: &mut SoundSpec, files: &dyn Files) -> Result<(), Error> {
    sound.base64 = source_bytes(&sound.file.take(), &sound.base64, files)?.map(Base64);
    Ok(())
}
