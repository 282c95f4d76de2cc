//! Reads texture atlases: the JSON of TexturePacker and Aseprite, and the XML of Kenney, Sparrow and Starling.

mod json;
mod xml;

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Error, List, is_default, schema};

pub(crate) use self::json::AtlasDocument;
use super::pixels::{area, check_size};
use crate::limits::ATLAS_PAGES;

/// Where one frame lies in a page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub name: String,
    /// The top-left of its pixels in the page.
    pub corner: [u32; 2],
    /// The size of its pixels when they are upright. A frame with nothing in it may have none.
    pub trimmed_size: [u32; 2],
    /// The page has its pixels turned clockwise by a quarter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_turned: bool,
    /// Where its pixels lie in the frame. The rest of that is transparent.
    pub offset: [u32; 2],
    /// The size of the frame.
    pub size: [u32; 2],
}

impl Region {
    /// A frame that has no name, and is neither trimmed nor turned.
    pub fn whole(corner: [u32; 2], size: [u32; 2]) -> Self {
        Self { name: String::new(), corner, trimmed_size: size, is_turned: false, offset: [0; 2], size }
    }

    /// The size of its pixels in the page.
    pub fn stored_size(&self) -> [u32; 2] {
        let [width, height] = self.trimmed_size;
        if self.is_turned { [height, width] } else { [width, height] }
    }

    /// Fails unless it lies inside a page of this size, and its pixels inside the frame.
    pub fn check(&self, page: [u32; 2]) -> Result<(), Error> {
        let fits = |start: [u32; 2], size: [u32; 2], room: [u32; 2]| {
            (0..2).all(|axis| start[axis].saturating_add(size[axis]) <= room[axis])
        };
        let stored = if area(self.trimmed_size) == 0 { [1; 2] } else { self.stored_size() };
        if fits(self.corner, stored, page) && fits(self.offset, self.trimmed_size, self.size) {
            return check_size(self.size).map_err(|error| error.at(format_args!("frame {:?}", self.name)));
        }
        let (name, [x, y], [width, height], [page_width, page_height]) = (&self.name, self.corner, stored, page);
        Err(Error::invalid(format!(
            "the frame {name:?} is {width}x{height} at {x},{y}, outside the {page_width}x{page_height} image; use the \
             image that was exported with the atlas"
        )))
    }
}

/// The documents of an atlas. One is written alone, and several as a list.
#[derive(Clone, Debug, PartialEq)]
pub struct AtlasSpec(pub(crate) List<AtlasSource, 1, ATLAS_PAGES>);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum AtlasSource {
    /// The path of a document, or its text.
    Text(String),
    Document(Box<AtlasDocument>),
}

impl AtlasSpec {
    /// An atlas that has these frames, and names no image.
    pub(crate) fn of_regions(regions: &[Region]) -> Self {
        Self(List::single(AtlasSource::Document(Box::new(AtlasDocument::of_regions(None, regions)))))
    }
}

impl Serialize for AtlasSpec {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [source] => source.serialize(to),
            sources => sources.serialize(to),
        }
    }
}

struct SourceVisitor;

impl<'de> de::Visitor<'de> for SourceVisitor {
    type Value = AtlasSource;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the path of an atlas, its text, or its JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<AtlasSource, E> {
        Ok(AtlasSource::Text(text.into()))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<AtlasSource, A::Error> {
        Box::deserialize(de::value::MapAccessDeserializer::new(map)).map(AtlasSource::Document)
    }
}

impl<'de> Deserialize<'de> for AtlasSource {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(SourceVisitor)
    }
}

impl<'de> Deserialize<'de> for AtlasSpec {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = List<AtlasSource, 1, ATLAS_PAGES>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the path of an atlas, its text or its JSON, or a list of those")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                SourceVisitor.visit_str(text).map(List::single)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                SourceVisitor.visit_map(map).map(List::single)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                List::deserialize(de::value::SeqAccessDeserializer::new(list))
            }
        }

        from.deserialize_any(Visitor).map(Self)
    }
}

schema!(AtlasSpec, "Atlas", |_| {
    "description": "The JSON of TexturePacker or Aseprite, or Kenney's XML: its path, its text, or the JSON itself. A list has one for each page.",
    "anyOf": [
        {"type": ["string", "object"]},
        {"type": "array", "items": {"type": ["string", "object"]}, "minItems": 1, "maxItems": ATLAS_PAGES},
    ],
});

impl AtlasDocument {
    /// Whether this is a document rather than a path.
    pub fn is_text(text: &str) -> bool {
        without_prelude(text).starts_with(['{', '<'])
    }

    /// About the most bytes that parsing text of this length holds.
    pub fn parsing_cost(length: usize) -> usize {
        24 * length
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        match without_prelude(text) {
            xml if xml.starts_with('<') => xml::parse(xml),
            json if json.starts_with('{') => json::parse(text.trim_start_matches('\u{feff}')),
            _ => Err(Error::invalid(
                "this is neither a JSON object nor XML; export the atlas as JSON (Hash or Array), or as Sparrow XML",
            )),
        }
    }
}

fn without_prelude(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_start()
}
