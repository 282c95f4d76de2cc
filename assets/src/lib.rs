//! The built-in scenes of spritecast, and the pictures that they name.

/// A scene file that is part of the program.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltInScene {
    /// What users call it.
    pub name: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// Its TOML text.
    pub source: &'static str,
}

macro_rules! scenes {
    ($($name:literal: $description:literal,)+) => {
        &[$(BuiltInScene { name: $name, description: $description, source: include_str!(concat!("../scenes/", $name, ".toml")) }),+]
    };
}

/// Every built-in scene. The first is the default.
pub const SCENES: &[BuiltInScene] = scenes! {
    "demo": "sprites that fly and collide",
    "empty": "a black world with nothing in it",
};

const FILES: &[(&str, &[u8])] = &[];

/// A file that a built-in scene names, by its path from the folder of the scenes.
pub fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == path).map(|(_, bytes)| *bytes)
}
