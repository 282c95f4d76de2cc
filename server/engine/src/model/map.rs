//! How a scene includes a map of the Tiled editor. The engine never sees one: whoever loads a scene turns its maps into
//! sprites and objects first.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spritecast_values::{Base64, Coord, Name};

use super::Patch;

/// A map of the Tiled editor, as `.tmx` or `.tmj`: from `file` or `source`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a map, such as {"file": "level.tmx"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Map"))]
pub struct MapSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    pub file: Option<String>,
    /// The map's text.
    pub source: Option<String>,
    /// The images, tilesets and templates that it names, by their paths, for a request, which can read no disk.
    pub files: BTreeMap<String, Base64>,
    /// Where the left of its picture lies.
    pub x: Coord,
    /// Where the top of its picture lies.
    pub y: Coord,
    /// The `z` of its layers and objects.
    pub z: Coord,
    /// The screen of its layers and objects.
    pub screen: Option<Name>,
    /// By class, fields for each of its layers and objects of that class.
    pub classes: BTreeMap<Name, Patch>,
    /// By id, fields for one of its layers and objects.
    pub objects: BTreeMap<Name, Patch>,
}
