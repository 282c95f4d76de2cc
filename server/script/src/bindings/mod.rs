//! The host functions: the Rust side of all that a script reads and writes of its world.
//!
//! Each converts its arguments from Luau, calls the engine, and says how much work the script is charged. The charges
//! decide where a handler is stopped, so a change in them changes how stored journals replay.

pub(crate) mod buffers;
pub(crate) mod neighbours;
pub(crate) mod objects;
pub(crate) mod space;
pub(crate) mod tiles;
pub(crate) mod viewers;
pub(crate) mod world;

use mlua::Value;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use spritecast_values::{Error, parse};

use crate::value::to_json;

/// The base charge of a simple host function.
const CALL_WORK: usize = 100;
/// The work of making one point of a shape's dashes or of its `path`.
const POINT_WORK: usize = 100;

macro_rules! host_functions {
    ($($variant:ident $name:literal),+ $(,)?) => {
        /// What the sandbox can ask of the host.
        #[derive(Clone, Copy)]
        pub(crate) enum HostFunction {
            $($variant),+
        }

        impl HostFunction {
            /// Each with its name in the sandbox, which calls it by its index here.
            pub const ALL: &[(&str, Self)] = &[$(($name, Self::$variant)),+];
        }
    };
}

host_functions! {
    Flush "flush",
    KeyCode "key_code",
    Id "id",
    CachedFields "cached_fields",
    FindById "find_by_id",
    Read "read",
    Write "write",
    LoadData "load_data",
    StoreData "store_data",
    Find "find",
    SearchAhead "search_ahead",
    Raycast "raycast",
    Path "path",
    Teleport "teleport",
    Spawn "spawn",
    Tile "tile",
    SetTile "set_tile",
    CellAt "cell_at",
    CellCenter "cell_center",
    Draw "draw",
    HasScreen "has_screen",
    ReadScreen "read_screen",
    WriteScreen "write_screen",
    ViewerIds "viewer_ids",
    HasViewer "has_viewer",
    ReadViewer "read_viewer",
    WriteViewer "write_viewer",
    KeyDown "key_down",
    Random "random",
    Emit "emit",
    Play "play",
    OtherMember "other_member",
}

/// The work to charge, and the function's results.
pub(crate) type HostResult<T> = Result<(usize, T), HostError>;

/// Why a host function failed.
pub(crate) enum HostError {
    /// The world refused the call.
    Refused(Error),
    /// The VM had no memory for the results.
    OutOfMemory,
}

impl HostError {
    /// The text of the error that the script gets.
    pub fn into_message(self) -> String {
        match self {
            Self::Refused(error) => error.to_string(),
            Self::OutOfMemory => "not enough memory".into(),
        }
    }
}

impl From<Error> for HostError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<mlua::Error> for HostError {
    fn from(_: mlua::Error) -> Self {
        Self::OutOfMemory
    }
}

/// Parses an argument as a request's JSON would be parsed. `name` is the place that an error gives.
fn parse_argument<T: DeserializeOwned>(value: &Value, name: &str) -> Result<T, Error> {
    to_json(value, &Json::Null).and_then(parse).map_err(|error| error.at(name))
}

/// A table's key, in the form that an error quotes.
fn describe_key(key: &Value) -> String {
    match key {
        Value::String(text) => String::from_utf8_lossy(&text.as_bytes()).chars().take(64).collect(),
        other => format!("[a {}]", other.type_name()),
    }
}
