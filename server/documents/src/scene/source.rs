//! Builds a world from the SCENE of a command line, which is a built-in scene or a file.

use std::{
    borrow::Cow,
    ffi::OsString,
    fmt,
    mem::take,
    path::{Path, PathBuf},
    sync::Arc,
};

use spritecast_assets::{BuiltInScene, SCENES};
use spritecast_engine::{
    Error, Tuning, World, closest,
    spec::{MapSpec, Name, Scene},
};
use spritecast_runtime::{
    memory::{MemoryBudget, Priority, allocator},
    scene::{Files, NoFiles, build_world_with, is_tiled_file},
};

use super::{
    files::FileVersions, json::locate as locate_in_json, large::Parts, paths::describe_read_error, script_text, toml,
};
use crate::{
    json::{self, Layout, ParseError},
    limits::SceneLimits,
    text,
};

/// A scene with more bytes than this is parsed in parts.
const LARGE_TEXT: usize = 8 << 20;

/// Where a scene comes from.
#[derive(Clone, Debug)]
pub enum SceneSource {
    BuiltIn(&'static BuiltInScene),
    File(PathBuf),
}

/// Why a scene did not load.
#[derive(Debug, thiserror::Error)]
pub enum SceneError {
    #[error("{0}")]
    Unreadable(String),
    #[error("{scene}, line {line}, column {column}: {message}")]
    Invalid { scene: String, line: usize, column: usize, message: String },
}

#[derive(Clone, Copy)]
enum Format {
    Toml,
    Json,
}

impl From<OsString> for SceneSource {
    fn from(argument: OsString) -> Self {
        SCENES.iter().find(|scene| argument == scene.name).map_or_else(|| Self::File(argument.into()), Self::BuiltIn)
    }
}

impl fmt::Display for SceneSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(scene) => f.write_str(scene.name),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// Implements [`Files`] with a function from a path to the file's bytes.
struct FilesFn<F>(F);

impl<F: Fn(&str) -> Result<Arc<[u8]>, Error>> Files for FilesFn<F> {
    fn read(&self, path: &str) -> Result<Arc<[u8]>, Error> {
        self.0(path)
    }

    fn read_text(&self, path: &str) -> Result<String, Error> {
        script_text(&self.read(path)?)
    }
}

/// How a scene is to be loaded.
#[derive(Clone, Copy)]
struct LoadOptions<'a> {
    limits: SceneLimits,
    budget: &'a MemoryBudget,
    paused: bool,
    /// Replaces the scene's own.
    seed: Option<i64>,
    /// Only a server's world keeps its scene, to be reset to it.
    is_served: bool,
}

impl LoadOptions<'_> {
    fn build(self, scene: Scene, files: &dyn Files) -> Result<Box<World>, Error> {
        let check = |bytes| self.budget.check(Priority::Growth, bytes);
        let scene = Scene { paused: self.paused || scene.paused, seed: self.seed.unwrap_or(scene.seed), ..scene };
        let load = if self.is_served { World::resettable } else { World::within };
        let world = build_world_with(scene, files, self.limits.tuning, &check, load)?;
        check(world.memory()).map(|()| world).map_err(Error::from)
    }
}

impl SceneSource {
    /// Builds the scene's world for a command that runs no server, and so has no memory budget.
    pub fn load_once(&self, limits: SceneLimits, seed: Option<i64>) -> Result<Box<World>, SceneError> {
        let options =
            LoadOptions { limits, budget: &MemoryBudget::new(usize::MAX), paused: false, seed, is_served: false };
        self.load_with(options, &FileVersions::default())
    }

    /// Builds the scene's world, which is paused if the scene or `paused` says so. The version of each file that is
    /// read is added to `versions`.
    pub fn load(
        &self,
        limits: SceneLimits,
        budget: &MemoryBudget,
        paused: bool,
        versions: &FileVersions,
    ) -> Result<Box<World>, SceneError> {
        let world = self.load_with(LoadOptions { limits, budget, paused, seed: None, is_served: true }, versions);
        allocator::release_freed_memory();
        world
    }

    fn load_with(&self, options: LoadOptions<'_>, versions: &FileVersions) -> Result<Box<World>, SceneError> {
        let limits = options.limits;
        match self {
            Self::BuiltIn(scene) => {
                self.build(scene.source.into(), Format::Toml, &FilesFn(built_in_file), |_| (), options)
            }
            Self::File(path) => {
                let bytes = versions.read(path, limits.file_bytes).map_err(|error| unreadable(path, &error))?;
                let text = text::decode(&bytes).map_err(|error| self.locate_error(error.into(), "", Format::Json))?;
                let (format, text) = (format_of(path, &text), text.into_owned());
                drop(bytes);
                let folder = path.parent().unwrap_or(path);
                let files = FilesFn(|name: &str| versions.read_referenced(folder, name, limits.file_bytes));
                if is_tiled(path, &text) {
                    return self.build_map(text, &files, options);
                }
                self.build(text, format, &files, |scene| versions.record_scripts(folder, scene), options)
            }
        }
    }

    /// Parses a scene's text, shows the scene to `inspect`, and builds its world.
    fn build(
        &self,
        mut text: String,
        format: Format,
        files: &dyn Files,
        inspect: impl FnOnce(&Scene),
        options @ LoadOptions { limits, .. }: LoadOptions<'_>,
    ) -> Result<Box<World>, SceneError> {
        // A TOML parser may keep either kind of line end in a string of several lines.
        if matches!(format, Format::Toml) {
            text = text.replace("\r\n", "\n");
        }
        // Memory peaks while the scene is parsed and built. The whole text is needed only to locate an error.
        let compressed = zstd::encode_all(text.as_bytes(), 1).unwrap_or_default();
        let whole_text =
            || String::from_utf8(zstd::decode_all(&compressed[..]).unwrap_or_default()).unwrap_or_default();
        allocator::purging_at_once(|| {
            let scene = match format {
                Format::Toml => toml::parse(&text),
                Format::Json => parse_json(take(&mut text), limits, &whole_text),
            };
            drop(text);
            options.build(scene.inspect(inspect)?, files).map_err(ParseError::Invalid)
        })
        .map_err(|error| self.locate_error(error, &whole_text(), format))
    }

    /// Builds the world of a Tiled map, as that of a scene that has only this map.
    fn build_map(&self, text: String, files: &dyn Files, options: LoadOptions<'_>) -> Result<Box<World>, SceneError> {
        let maps = vec![(Name::trusted("map"), MapSpec { source: Some(text), ..MapSpec::default() })];
        let world = options.build(Scene { maps, ..Scene::default() }, files);
        world.map_err(|error| SceneError::Unreadable(format!("{self}: {}", error.message())))
    }

    /// Adds the scene's name, and the line and column in `text`, to an error.
    fn locate_error(&self, error: ParseError, text: &str, format: Format) -> SceneError {
        let ((line, column), message) = match error {
            ParseError::Syntax { line, column, message } => ((line, column), message),
            ParseError::Invalid(error) => {
                let offset = match format {
                    Format::Toml => toml::locate(text, error.place()),
                    Format::Json => locate_in_json(text, error.place()),
                };
                (text::position(text, offset), error.to_string())
            }
        };
        SceneError::Invalid { scene: self.to_string(), line, column, message }
    }
}

/// `whole_text` gives `text` again.
fn parse_json(text: String, limits: SceneLimits, whole_text: &dyn Fn() -> String) -> Result<Scene, ParseError> {
    json::check(&text, Layout::Scene(limits.tuning.max_objects), &|_| Ok(()))?;
    let Some(parts) = (text.len() > LARGE_TEXT).then(|| Parts::of(&text)).flatten() else {
        return json::deserialize(&text);
    };
    drop(text);
    parts.parse().map_or_else(|| json::deserialize(&whole_text()), Ok)
}

/// Loads the bytes of a scene file that names no other file, as the fuzzers do.
pub fn load_scene(bytes: &[u8], tuning: Tuning) -> Result<Box<World>, String> {
    let source = SceneSource::File("scene".into());
    let text = text::decode(bytes).map_err(|error| source.locate_error(error.into(), "", Format::Json));
    let options = LoadOptions {
        limits: SceneLimits { file_bytes: bytes.len(), tuning },
        budget: &MemoryBudget::new(usize::MAX),
        paused: false,
        seed: None,
        is_served: false,
    };
    let read = |text: Cow<'_, str>| match is_tiled_file(&text) {
        true => source.build_map(text.into(), &NoFiles, options),
        false => source.build(text.to_string(), format_of("".as_ref(), &text), &NoFiles, |_| (), options),
    };
    text.and_then(read).map_err(|error| error.to_string())
}

fn built_in_file(path: &str) -> Result<Arc<[u8]>, Error> {
    spritecast_assets::file(path).map(Arc::from).ok_or_else(|| Error::invalid(format!("{path} is not built in")))
}

/// Whether a file is one of the Tiled editor's, by its name or its text.
fn is_tiled(path: &Path, text: &str) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["tmx", "tmj", "world"].iter().any(|known| extension.eq_ignore_ascii_case(known)) || is_tiled_file(text)
}

/// A scene is JSON if its file name says so, or if its text starts with a brace, which no TOML does.
fn format_of(path: &Path, text: &str) -> Format {
    let named_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if named_json || text.trim_start().starts_with('{') { Format::Json } else { Format::Toml }
}

fn unreadable(path: &Path, error: &std::io::Error) -> SceneError {
    let names = || SCENES.iter().map(|scene| scene.name);
    let hint = match closest(&path.to_string_lossy(), names()) {
        Some(near) => format!("did you mean the built-in scene {near:?}?"),
        None => format!(
            "name a .toml, .json, .tmx or .tmj file, or a built-in scene: {}",
            names().collect::<Vec<_>>().join(", ")
        ),
    };
    SceneError::Unreadable(describe_read_error(path, error, &hint))
}
