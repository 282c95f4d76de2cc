//! Finds the path of an invalid value in JSON, by parsing it a second time.
//!
//! Tracking the path takes a second parser for every type, which is larger than the first. This crate is not optimised, and
//! holds those parsers for the engine's types, so that the crates that call them need not compile them.
//!
//! It is internal to `spritecast-server`, and not a stable interface.

use serde::de::DeserializeOwned;
use serde_json::Value;
use spritecast_engine::{
    Error,
    spec::{
        self, BatchOp, CellBlock, Cue, FontSpec, Patch, Scene, Screen, ScreenPatch, SettingsPatch, SoundSpec,
        SpriteSpec, Stamp, Tiles, ViewerPatch,
    },
};

/// Parses a text whose syntax is right, slowly. An error's place is the path of the value at fault.
///
/// rustc shares a generic function among crates only if it is never inlined.
#[inline(never)]
pub fn in_text<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    spec::parse(&mut serde_json::Deserializer::from_str(text))
}

/// Parses JSON in memory. It goes through text, so that a type needs no further optimised parser.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    spec::json::from_str(&value.to_string()).or_else(|_| in_value(value))
}

#[inline(never)]
fn in_value<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    spec::parse(value)
}

/// Nothing calls this. It has the functions compiled here for these types. Any other type works too, and takes longer to build.
pub fn instantiate() {
    macro_rules! call {
        ($function:ident: $($type:ty),+) => { $(drop($function::<$type>(Default::default()));)+ };
    }
    call!(in_text: Scene, SettingsPatch, Screen, ScreenPatch, ViewerPatch, SpriteSpec, FontSpec, SoundSpec);
    call!(in_text: Patch, Vec<BatchOp>, Stamp, CellBlock, Cue);
    call!(in_value: Patch, Vec<Stamp>, ScreenPatch, ViewerPatch, CellBlock, Cue, SpriteSpec, Tiles);
}
