//! The JSON that TexturePacker, Aseprite and their imitators write, with the additions for PixiJS and Phaser. Keys
//! that are not named here are ignored.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, de};
use spritecast_values::{Error, Seconds, Whole, is_default};

use super::Region;
use crate::{
    formats::metadata::{Tag, TagFrames},
    limits::{SPRITE_FRAMES, SPRITE_SIDE},
};

type Pixels = Whole<0, SPRITE_SIDE>;
type Count = Whole<0, 65_535>;

/// One file of an atlas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AtlasDocument {
    frames: Frames,
    /// Phaser's list of pages.
    #[serde(skip_serializing_if = "is_default")]
    textures: Vec<Texture>,
    /// PixiJS's runs of frames.
    #[serde(skip_serializing_if = "is_default")]
    animations: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    meta: Meta,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Texture {
    image: Option<String>,
    frames: Frames,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Meta {
    image: Option<String>,
    #[serde(rename = "frameTags")]
    tags: Vec<FrameTag>,
    related_multi_packs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct FrameTag {
    name: String,
    from: Count,
    to: Count,
    #[serde(default)]
    direction: Direction,
    repeat: Option<Count>,
}

/// In the order in which an `.aseprite` file numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    #[default]
    Forward,
    Reverse,
    Pingpong,
    PingpongReverse,
}

/// Frames in the order of the file, which has them as a list or by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
struct Frames(Vec<Frame>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = r#"a frame, such as {"frame": {"x": 0, "y": 0, "w": 16, "h": 16}}"#)]
pub(crate) struct Frame {
    #[serde(default)]
    filename: String,
    /// Its size is that of the upright pixels, also if they are rotated.
    frame: Rectangle,
    #[serde(default, skip_serializing_if = "is_default")]
    rotated: bool,
    sprite_source_size: Option<Position>,
    source_size: Option<Size>,
    /// Milliseconds.
    #[serde(skip_serializing_if = "is_default")]
    duration: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Rectangle {
    x: Pixels,
    y: Pixels,
    w: Pixels,
    h: Pixels,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    x: Pixels,
    y: Pixels,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Size {
    w: Pixels,
    h: Pixels,
}

/// The frames that lie in one image.
pub(crate) struct Page<'a> {
    pub image: Option<&'a str>,
    pub frames: &'a [Frame],
}

pub(super) fn parse(text: &str) -> Result<AtlasDocument, Error> {
    if let Err(error) = serde_json::from_str::<de::IgnoredAny>(text) {
        return Err(Error::invalid(format!("the JSON is damaged or cut off ({error}); export the atlas again")));
    }
    spritecast_values::parse(&mut serde_json::Deserializer::from_str(text))
}

impl AtlasDocument {
    pub(super) fn of_regions(image: Option<String>, regions: &[Region]) -> Self {
        let frame = |region: &Region| {
            let [[x, y], [w, h], offset, size] =
                [region.corner, region.trimmed_size, region.offset, region.size].map(|pair| pair.map(Whole));
            Frame {
                filename: region.name.clone(),
                frame: Rectangle { x, y, w, h },
                rotated: region.is_turned,
                sprite_source_size: Some(Position { x: offset[0], y: offset[1] }),
                source_size: Some(Size { w: size[0], h: size[1] }),
                duration: None,
            }
        };
        let meta = Meta { image, ..Meta::default() };
        Self { frames: Frames(regions.iter().map(frame).collect()), meta, ..Self::default() }
    }

    /// The pages that have frames.
    pub fn pages(&self) -> impl Iterator<Item = Page<'_>> {
        let textures = self.textures.iter().map(|texture| (&texture.image, &texture.frames));
        let pages = [(&self.meta.image, &self.frames)].into_iter().chain(textures);
        pages
            .map(|(image, frames)| Page { image: image.as_deref(), frames: &frames.0 })
            .filter(|page| !page.frames.is_empty())
    }

    /// The named animations. `first_frame` is the number that this document's first frame has in the sprite.
    pub fn tags(&self, first_frame: u32) -> impl Iterator<Item = Tag> {
        let spans = self.meta.tags.iter().map(move |FrameTag { name, from, to, direction, repeat }| {
            let span = [from, to].map(|frame| first_frame + frame.get());
            Tag::of_aseprite(name.clone(), span, *direction as u8, repeat.map_or(0, Whole::get))
        });
        let lists = self.animations.iter().filter(|(_, frames)| !frames.is_empty()).map(|(name, frames)| Tag {
            name: name.clone(),
            frames: TagFrames::Listed(frames.clone()),
            bounces: false,
            passes: None,
        });
        spans.chain(lists)
    }

    /// The paths of the documents of the other pages.
    pub fn related(&self) -> &[String] {
        &self.meta.related_multi_packs
    }
}

impl Frame {
    pub fn region(&self) -> Region {
        let Rectangle { x, y, w, h } = self.frame;
        let (trimmed_size, offset) = ([w.0, h.0], self.sprite_source_size.map_or([0; 2], |at| [at.x.0, at.y.0]));
        let source = self.source_size.map_or([0; 2], |size| [size.w.0, size.h.0]);
        // A frame that was padded inside its rectangle is larger than its source.
        let size = [0, 1].map(|axis| source[axis].max(offset[axis] + trimmed_size[axis]).max(1));
        let corner = if w.0 == 0 || h.0 == 0 { [0; 2] } else { [x.0, y.0] };
        Region { name: self.filename.clone(), corner, trimmed_size, is_turned: self.rotated, offset, size }
    }

    pub fn milliseconds(&self) -> Option<u16> {
        self.duration.map(|duration| (duration.get().round() as u16).max(1))
    }
}

impl<'de> Deserialize<'de> for Frames {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        fn collect<E: de::Error>(mut next: impl FnMut() -> Result<Option<Frame>, E>) -> Result<Frames, E> {
            let frames = std::iter::from_fn(|| next().transpose()).take(SPRITE_FRAMES + 1);
            let frames: Vec<_> = frames.collect::<Result<_, _>>()?;
            if frames.len() > SPRITE_FRAMES {
                return Err(E::custom(format_args!(
                    "these are past the limit of {SPRITE_FRAMES} frames; split the atlas"
                )));
            }
            Ok(Frames(frames))
        }

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Frames;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("frames, as a list or by name")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Frames, A::Error> {
                collect(|| list.next_element())
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Frames, A::Error> {
                collect(|| Ok(map.next_entry::<String, Frame>()?.map(|(filename, frame)| Frame { filename, ..frame })))
            }
        }

        from.deserialize_any(Visitor)
    }
}
