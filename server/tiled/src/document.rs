//! Tiled's maps, tilesets and templates, with the names of its JSON form.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, IgnoredAny},
};
use spritecast_values::{Coord, Error, Fraction, Whole, limits::LOOK_SIDE, parse};

use crate::{properties::Properties, xml};

/// The fields that a type does not know. Those that matter are named in a warning.
pub(crate) type Others = BTreeMap<String, IgnoredAny>;
type Side = Whole<1, LOOK_SIDE>;

/// Whether a text is one of Tiled's files, and not a scene.
pub fn is_tiled_file(text: &str) -> bool {
    let has_mark = |fields: Others| fields.contains_key("tilewidth") || fields.contains_key("onlyShowAdjacentMaps");
    let may_be_json = text.contains(r#""tilewidth""#) || text.contains(r#""onlyShowAdjacentMaps""#);
    text.trim_start().starts_with('<') || may_be_json && serde_json::from_str(text).is_ok_and(has_mark)
}

/// Parses a file in either form. `kind` is `map`, `tileset` or `template`.
pub(crate) fn read<T: DeserializeOwned>(text: &str, kind: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Header {
        r#type: Option<String>,
    }

    let check = |found: Option<&str>| match found {
        Some("world") => Err(Error::invalid("a Tiled world is not supported; list its maps under maps, with x and y")),
        Some(found) if found != kind => Err(Error::invalid(format!("this is a {found:.40}; give a Tiled {kind}"))),
        _ => Ok(()),
    };
    if text.trim_start().starts_with('<') {
        let json = xml::to_json(text)?;
        check(json["type"].as_str())?;
        return parse(json);
    }
    let header: Header = serde_json::from_str(text).map_err(|error| {
        Error::invalid(format!("this is neither XML nor valid JSON ({error}); save it again in Tiled"))
    })?;
    check(header.r#type.as_deref())?;
    parse(&mut serde_json::Deserializer::from_str(text))
}

#[derive(Deserialize)]
pub(crate) struct Map {
    pub orientation: String,
    pub renderorder: Option<String>,
    pub width: u32,
    pub height: u32,
    pub tilewidth: Side,
    pub tileheight: Side,
    #[serde(default)]
    pub hexsidelength: u16,
    pub staggeraxis: Option<String>,
    pub staggerindex: Option<String>,
    #[serde(default)]
    pub parallaxoriginx: Coord,
    #[serde(default)]
    pub parallaxoriginy: Coord,
    pub backgroundcolor: Option<String>,
    #[serde(default)]
    pub infinite: bool,
    #[serde(default)]
    pub class: String,
    #[serde(default)]
    pub properties: Properties,
    #[serde(default)]
    pub tilesets: Vec<Tileset>,
    #[serde(default)]
    pub layers: Vec<Layer>,
    #[serde(flatten)]
    pub others: Others,
}

/// A tileset, or with `source` a reference to one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Tileset {
    pub firstgid: u32,
    pub source: Option<String>,
    pub name: String,
    pub tilewidth: u32,
    pub tileheight: u32,
    pub margin: u32,
    pub spacing: u32,
    pub image: Option<String>,
    pub transparentcolor: Option<String>,
    pub tileoffset: Point,
    pub grid: Option<Grid>,
    pub objectalignment: Option<String>,
    pub tilerendersize: Option<String>,
    pub fillmode: Option<String>,
    pub properties: Properties,
    pub tiles: Vec<Tile>,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Point {
    pub x: Coord,
    pub y: Coord,
}

/// The grid in which a tileset's collision shapes are drawn.
#[derive(Deserialize)]
pub(crate) struct Grid {
    pub orientation: String,
    pub width: u16,
    pub height: u16,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Tile {
    pub id: u32,
    pub r#type: String,
    pub class: String,
    pub image: Option<String>,
    pub transparentcolor: Option<String>,
    /// The part of the image that is the tile.
    pub x: u16,
    pub y: u16,
    pub width: Option<Side>,
    pub height: Option<Side>,
    pub animation: Vec<Frame>,
    pub objectgroup: Option<Layer>,
    pub properties: Properties,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Frame {
    pub tileid: u32,
    /// Milliseconds.
    pub duration: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Layer {
    pub r#type: String,
    pub name: String,
    pub class: String,
    pub visible: Option<bool>,
    pub opacity: Option<Fraction>,
    pub tintcolor: Option<String>,
    pub mode: Option<String>,
    pub offsetx: Coord,
    pub offsety: Coord,
    pub parallaxx: Option<Coord>,
    pub parallaxy: Option<Coord>,
    pub properties: Properties,
    /// In cells, or for an image layer in pixels. Only old files have other values than 0.
    pub x: Coord,
    pub y: Coord,
    pub width: u32,
    pub height: u32,
    pub encoding: Option<String>,
    pub compression: Option<String>,
    pub data: Option<Data>,
    pub chunks: Vec<Chunk>,
    pub draworder: Option<String>,
    pub objects: Vec<Object>,
    pub image: Option<String>,
    pub transparentcolor: Option<String>,
    pub repeatx: bool,
    pub repeaty: bool,
    pub layers: Vec<Layer>,
    #[serde(flatten)]
    pub others: Others,
}

/// A rectangle of an infinite layer.
#[derive(Deserialize)]
pub(crate) struct Chunk {
    pub x: i32,
    pub y: i32,
    pub width: u16,
    pub height: u16,
    pub data: Data,
}

/// Cells, each of which is a *gid*: the number of a tile among those of all tilesets, from 1, and its flips.
pub(crate) enum Data {
    /// Base64, or numbers between commas.
    Text(String),
    Numbers(Vec<u32>),
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Data;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of tiles' numbers, or Base64")
            }

            fn visit_str<E>(self, text: &str) -> Result<Data, E> {
                Ok(Data::Text(text.into()))
            }

            fn visit_string<E>(self, text: String) -> Result<Data, E> {
                Ok(Data::Text(text))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Data, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Data::Numbers)
            }
        }

        from.deserialize_any(Visitor)
    }
}

/// An object. What it leaves out comes from its template.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Object {
    pub id: u32,
    pub template: Option<String>,
    pub name: Option<String>,
    pub r#type: Option<String>,
    pub class: Option<String>,
    pub x: Coord,
    pub y: Coord,
    pub width: Option<Coord>,
    pub height: Option<Coord>,
    pub rotation: Option<Coord>,
    pub opacity: Option<Fraction>,
    pub visible: Option<bool>,
    pub gid: Option<u32>,
    pub ellipse: bool,
    pub capsule: bool,
    pub point: bool,
    pub polygon: Option<Vec<Point>>,
    pub polyline: Option<Vec<Point>>,
    pub text: Option<Text>,
    pub properties: Properties,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Text {
    pub text: String,
    pub pixelsize: Option<Coord>,
    pub color: Option<String>,
    pub wrap: bool,
    pub bold: bool,
    pub italic: bool,
    pub underline: bool,
    pub strikeout: bool,
    pub kerning: Option<bool>,
    pub fontfamily: Option<String>,
    pub halign: Option<String>,
    pub valign: Option<String>,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Deserialize)]
pub(crate) struct Template {
    pub tileset: Option<Tileset>,
    pub object: Object,
}

impl Point {
    pub fn get(self) -> [f64; 2] {
        [self.x.0, self.y.0]
    }
}

impl Tile {
    /// Tiled 1.9 alone calls it `class`.
    pub fn class(&self) -> &str {
        if self.class.is_empty() { &self.r#type } else { &self.class }
    }
}

impl Frame {
    pub fn seconds(self) -> f64 {
        f64::from(self.duration.clamp(1, u16::MAX.into())) / 1_000.0
    }
}

impl Object {
    pub fn size(&self) -> [f64; 2] {
        [self.width, self.height].map(|side| side.map_or(0.0, Coord::get))
    }

    pub fn degrees(&self) -> f64 {
        self.rotation.map_or(0.0, Coord::get)
    }

    /// The object with all that it leaves to its template, but for the tile, whose number counts in another tileset.
    pub fn over(self, template: &Self) -> Self {
        let has_shape = self.ellipse || self.capsule || self.point || self.polygon.is_some() || self.polyline.is_some();
        let shaped = if has_shape { &self } else { template };
        let Self { ellipse, capsule, point, .. } = *shaped;
        let (polygon, polyline) = (shaped.polygon.clone(), shaped.polyline.clone());
        let inherited =
            |own: Option<String>, other: &Option<String>| own.filter(|own| !own.is_empty()).or(other.clone());
        Self {
            name: inherited(self.name, &template.name),
            class: inherited(self.class.or(self.r#type), &template.class.clone().or(template.r#type.clone())),
            r#type: None,
            width: self.width.or(template.width),
            height: self.height.or(template.height),
            rotation: self.rotation.or(template.rotation),
            opacity: self.opacity.or(template.opacity),
            visible: self.visible.or(template.visible),
            text: self.text.or(template.text.clone()),
            properties: self.properties.over(&template.properties),
            ellipse,
            capsule,
            point,
            polygon,
            polyline,
            ..self
        }
    }
}
