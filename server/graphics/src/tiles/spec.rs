//! How a scene or a request describes a tile map. The doc comments appear in the OpenAPI description.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Coord, Length, List, Name, Positive, Whole, is_default, limits::LOOK_SIDE, schema};

use super::{cell::Cell, packed::PackedCells};
use crate::limits::{MAP_SIDE_CELLS, MAP_TILES};

pub(super) type FrameNumber = Whole<0, { !Cell::FLIPS - 1 }>;
/// Polygons, in the pixels of a frame.
pub(super) type Outlines = List<List<[Coord; 2], 3, 256>, 0, 64>;
/// Frames, each with its seconds.
pub(super) type Animation = List<(FrameNumber, Positive), 1, 256>;

/// A grid of cells, each of which shows a frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a tile map, such as {"sprite": "ground", "columns": 2, "cells": [0, -1]}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Tiles", extend("examples" = [{"sprite": "red", "columns": 3, "cells": [0, -1, 0], "solid": [0]}])))]
pub(super) struct TilesSpec {
    /// The sprite whose frames are the tiles. The frames of a list of sprites are numbered on from one to the next.
    pub sprite: Sources,
    /// The cells in a row.
    pub columns: Whole<1, MAP_SIDE_CELLS>,
    /// The number of rows. A list of `cells` implies it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Whole<1, MAP_SIDE_CELLS>>,
    /// Row by row. Without them, a map that keeps its columns and rows keeps its cells, and any other is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<CellList>,
    /// The frames that block.
    #[serde(default, skip_serializing_if = "is_default")]
    pub solid: List<FrameNumber, 0, { 16 * MAP_TILES }>,
    /// For a `solid` frame, the polygons that block in place of its pixels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Outlines>"))]
    pub shapes: BTreeMap<FrameKey, Outlines>,
    /// For a frame, those that its cells show in turn, each as `[frame, seconds]`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Animation>"))]
    pub animations: BTreeMap<FrameKey, Animation>,
    /// The width and height of a cell. Default the size of frame 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell_size: Option<[Whole<1, LOOK_SIDE>; 2]>,
    /// Default `orthogonal`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub orientation: Orientation,
    /// On a staggered or hexagonal map, whether rows (`y`, the default) or columns (`x`) are shifted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stagger_axis: StaggerAxis,
    /// Whether the `odd` ones, the default, or the `even` ones are shifted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stagger_index: StaggerIndex,
    /// The length of a hexagon's sides along the `stagger_axis`. Default half of the cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hex_side: Option<Length>,
    /// The order in which an orthogonal map's tiles are drawn. Default `right_down`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub render_order: RenderOrder,
}

/// How the cells lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Orientation {
    #[default]
    Orthogonal,
    Isometric,
    Staggered,
    Hexagonal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum StaggerAxis {
    X,
    #[default]
    Y,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum StaggerIndex {
    #[default]
    Odd,
    Even,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum RenderOrder {
    #[default]
    RightDown,
    RightUp,
    LeftDown,
    LeftUp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = r#"this names no sprite; give a name, or a list of names and of {"sprite", "offset"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "TileSprites"))]
pub(super) enum Sources {
    One(Source),
    Many(List<Source, 1, MAP_TILES>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "TileSprite"))]
pub(super) enum Source {
    Plain(Name),
    Moved {
        sprite: Name,
        /// Moves its frames by so many whole pixels from the bottom-left of their cells.
        offset: [Coord; 2],
    },
}

impl Sources {
    pub fn all(&self) -> &[Source] {
        match self {
            Self::One(source) => std::slice::from_ref(source),
            Self::Many(sources) => sources,
        }
    }
}

impl Source {
    pub fn name(&self) -> &Name {
        let (Self::Plain(sprite) | Self::Moved { sprite, .. }) = self;
        sprite
    }

    pub fn offset(&self) -> [f64; 2] {
        if let Self::Moved { offset, .. } = self { offset.map(Coord::get) } else { [0.0; 2] }
    }
}

/// The number of a frame as the key of a map, where JSON and TOML have only text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FrameKey(pub u32);

impl Serialize for FrameKey {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for FrameKey {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = String::deserialize(from)?.parse().map(Self);
        number.map_err(|_| de::Error::custom(r#"this key is no frame; use a frame's number, as in "7""#))
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum CellList {
    Plain(Vec<Cell>),
    Packed(PackedCells),
}

impl<'de> Deserialize<'de> for CellList {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = CellList;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a list of frames' numbers, or {"base64", "compression"}"#)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<CellList, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(CellList::Plain)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<CellList, A::Error> {
                PackedCells::deserialize(de::value::MapAccessDeserializer::new(map)).map(CellList::Packed)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(CellList, "Cells", |generator| {
    "anyOf": [generator.subschema_for::<Vec<Cell>>(), generator.subschema_for::<PackedCells>()],
});
