//! What the steps of an import share: the way to its files, the names that are taken, its memory and its warnings.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    sync::Arc,
};

use serde::de::DeserializeOwned;
use serde_json::Value;
use spritecast_engine::limits::PACKED_CELLS;
use spritecast_error_path::from_value;
use spritecast_graphics::{Reserve, Sprite};
use spritecast_values::{Base64, Error, Name, parse};

use crate::document::{self, Others};

/// What only the editor uses, or what follows from other fields.
const EDITOR_FIELDS: [&str; 26] = [
    "backgroundcolor",
    "class",
    "color",
    "columns",
    "compressionlevel",
    "editorsettings",
    "id",
    "imageheight",
    "imagewidth",
    "locked",
    "nextlayerid",
    "nextobjectid",
    "probability",
    "propertytypes",
    "startx",
    "starty",
    "terrain",
    "terrains",
    "terraintypes",
    "tilecount",
    "tiledversion",
    "tilepropertytypes",
    "transformations",
    "type",
    "version",
    "wangsets",
];
/// The most warnings of one map.
const MAX_WARNINGS: usize = 50;
/// About the bytes that an element of XML, or an object of JSON, takes until it has become part of a scene.
const ELEMENT_BYTES: usize = 2_000;
/// The same for one of the elements that hold a cell.
const CELL_ELEMENT_BYTES: usize = 200;
/// The characters of a name that leave room for a number after it.
const STEM_CHARACTERS: usize = 110;

type ReadFile<'a, T> = &'a dyn Fn(&str) -> Result<T, Error>;

/// How an import gets at files and memory.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// The bytes of a file, by its path from the scene's folder.
    pub bytes: ReadFile<'a, Arc<[u8]>>,
    /// The text of a file.
    pub text: ReadFile<'a, String>,
    /// Is told all the bytes that the import has taken so far.
    pub reserve: Reserve<'a>,
}

/// What a scene's maps have taken so far.
#[derive(Default)]
pub(crate) struct Usage {
    bytes: Cell<usize>,
    cells: Cell<u64>,
}

/// Names that are taken.
#[derive(Default)]
pub(crate) struct Names {
    taken: BTreeSet<Name>,
    /// For a stem, the last number that was tried after it.
    numbers: BTreeMap<String, u32>,
}

pub(crate) struct Context<'a> {
    pub reader: Reader<'a>,
    /// The files that came with the map, in place of those on a disk.
    pub files: &'a BTreeMap<String, Base64>,
    pub usage: &'a Usage,
    pub sprites: &'a mut BTreeMap<Name, Sprite>,
    pub sprite_names: &'a mut Names,
    pub ids: &'a mut Names,
    pub fonts: &'a BTreeSet<Name>,
    pub warnings: BTreeSet<String>,
}

/// Puts the file, layer or object that an error is about into its message, since a scene has no such place.
pub(crate) fn within(what: impl Display) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind(), format!("{what}: {error}"))
}

pub(crate) fn unsupported(feature: impl Display, cure: &str) -> Error {
    Error::invalid(format!("{feature} is not supported; {cure}"))
}

/// The path that the file at `from` means by `relative`.
pub(crate) fn resolve(from: &str, relative: &str) -> String {
    if relative.starts_with("data:") {
        return relative.into();
    }
    let folder = if relative.starts_with('/') { "" } else { &from[..from.rfind(['/', '\\']).map_or(0, |end| end + 1)] };
    let mut parts = Vec::new();
    let whole = format!("{folder}{relative}");
    for part in whole.split(['/', '\\']) {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if !matches!(last, "" | "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The name of a file without its folder and its extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = if path.starts_with("data:") { "" } else { path.rsplit('/').next().unwrap_or(path) };
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl Usage {
    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }
}

impl Names {
    pub fn new(taken: impl IntoIterator<Item = Name>) -> Self {
        Self { taken: taken.into_iter().collect(), numbers: BTreeMap::new() }
    }

    /// Takes this very name, if it is a valid one and free.
    pub fn take(&mut self, wanted: &str) -> Option<Name> {
        wanted.parse().ok().filter(|name: &Name| self.taken.insert(name.clone()))
    }

    /// Takes a name that is like `wanted`, or like `fallback` if that is empty.
    pub fn take_like(&mut self, wanted: &str, fallback: &str) -> Name {
        let allowed = |letter: char| if letter == '/' || letter.is_control() { '-' } else { letter };
        let stem: String =
            if wanted.is_empty() { fallback } else { wanted }.chars().take(STEM_CHARACTERS).map(allowed).collect();
        let mut name = self.take(wanted).or_else(|| self.take(&stem));
        loop {
            if let Some(name) = name {
                return name;
            }
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            let numbered = format!("{stem}-{number}");
            name = self.take(&numbered);
        }
    }
}

impl Context<'_> {
    /// Asks for so many bytes beside those that have been taken, for a while.
    pub fn reserve(&self, bytes: usize) -> Result<(), Error> {
        (self.reader.reserve)(self.usage.bytes() + bytes)
    }

    /// Takes so many bytes until the scene is built.
    pub fn take(&self, bytes: usize) -> Result<(), Error> {
        self.reserve(bytes).map(|()| self.usage.bytes.set(self.usage.bytes() + bytes))
    }

    /// Counts cells that are about to be unpacked, since a few bytes can stand for very many.
    pub fn count_cells(&self, cells: u64) -> Result<(), Error> {
        self.usage.cells.set(self.usage.cells.get().saturating_add(cells));
        let fault =
            || format!("the maps are past the limit of {PACKED_CELLS} cells in a scene; use fewer or smaller layers");
        if self.usage.cells.get() <= PACKED_CELLS { Ok(()) } else { Err(Error::limit(fault())) }
    }

    fn included(&self, path: &str) -> Option<&Arc<[u8]>> {
        self.files.get(path).map(|file| &file.0)
    }

    pub fn read_bytes(&self, path: &str) -> Result<Arc<[u8]>, Error> {
        if path.starts_with("data:") {
            return parse::<Base64, _>(Value::from(path)).map(|file| file.0);
        }
        self.included(path).cloned().map_or_else(|| (self.reader.bytes)(path), Ok)
    }

    pub fn read_text(&self, path: &str) -> Result<String, Error> {
        let Some(bytes) = self.included(path) else { return (self.reader.text)(path) };
        let text =
            str::from_utf8(bytes).map_err(|_| Error::invalid("this is not UTF-8 text; save it again in Tiled"))?;
        Ok(text.trim_start_matches('\u{feff}').into())
    }

    /// Parses a map, a tileset or a template, as `kind` says.
    pub fn parse<T: DeserializeOwned>(&self, text: &str, kind: &str) -> Result<T, Error> {
        let cells = text.matches("<tile gid").count() + text.matches("<tile/>").count();
        let elements = text.bytes().filter(|byte| matches!(byte, b'<' | b'{' | b'[')).count() - cells;
        self.take(3 * text.len() + ELEMENT_BYTES * elements + CELL_ELEMENT_BYTES * cells)?;
        document::read(text, kind)
    }

    /// Decodes an image with the options of a sprite.
    pub fn decode(&self, bytes: &[u8], options: Value) -> Result<Sprite, Error> {
        let sprite = Sprite::decode_within(&from_value(options)?, Some(bytes), &|bytes| self.reserve(bytes))?;
        self.take(sprite.memory()).map(|()| sprite)
    }

    /// Adds a sprite to the scene under a name like `wanted`, unless an equal one has that name.
    pub fn add_sprite(&mut self, wanted: &str, sprite: Sprite) -> Name {
        if let Some((name, _)) = self.sprites.get_key_value(wanted).filter(|(_, known)| known.id() == sprite.id()) {
            return name.clone();
        }
        let name = self.sprite_names.take_like(wanted, "image");
        self.sprites.insert(name.clone(), sprite);
        name
    }

    pub fn warn(&mut self, message: String) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.insert(message);
        }
    }

    /// Names the fields of `owner` that are not known, and so have no effect.
    pub fn warn_of_others(&mut self, owner: &str, others: &Others) {
        for name in others.keys().filter(|name| !EDITOR_FIELDS.contains(&name.as_str())) {
            self.warn(format!("\"{name:.60}\" of {owner} is not supported, and has no effect"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_from_the_folder_of_the_file_that_has_it() {
        for (from, relative, expected) in [
            ("a.tmx", "b.png", "b.png"),
            ("maps/a.tmx", "../art/./b.png", "art/b.png"),
            ("../a.tmx", "..\\b.png", "../../b.png"),
            ("/maps/a.tmx", "b.png", "/maps/b.png"),
            ("maps/a.tmx", "/art/b.png", "/art/b.png"),
        ] {
            assert_eq!(resolve(from, relative), expected);
        }
    }
}
