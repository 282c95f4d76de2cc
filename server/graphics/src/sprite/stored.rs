//! Serialises a sprite for journals and snapshots.
//!
//! The stored form has the decoded pixels, not the uploaded file. A release whose JPEG or SVG decoder gives other
//! pixels therefore still restores the same world.

use std::{collections::VecDeque, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use spritecast_protocol::{
    PackedImage,
    display::{TILE_SIDE, Tile},
};
use spritecast_values::{Base64, Error, limits::LOOK_SIDE};

use super::{
    Sprite,
    builder::collect_frames,
    frame::FrameImage,
    playback::Playback,
    pyramid::{HashedTile, Pyramid, level_count, level_places},
};
use crate::formats::{encode, pixels::check_size, raster::RasterFile};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Each page is a plain 8-bit PNG, which every decoder reads the same way.
    pages: Vec<Base64>,
    /// Takes the place of `pages` if they are larger than the first release can read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pyramids: Vec<StoredPyramid>,
    playback: Playback,
}

#[derive(Serialize, Deserialize)]
struct StoredPyramid {
    size: [u32; 2],
    /// The size and the compressed pixels of each distinct tile.
    tiles: Vec<([u32; 2], Base64)>,
    /// For each level, row by row, indexes into `tiles`.
    levels: Vec<Vec<usize>>,
}

impl Stored {
    fn new(sprite: &Sprite) -> Result<Self, Error> {
        let mut stored = Self { pages: Vec::new(), pyramids: Vec::new(), playback: sprite.playback().clone() };
        for page in sprite.pages() {
            match page {
                FrameImage::Tiled(pyramid) if page.size().iter().any(|&side| side > LOOK_SIDE) => {
                    stored.pyramids.push(StoredPyramid::new(pyramid));
                }
                _ => stored.pages.push(Base64(encode::png(&[page], &[], &|_| Ok(()))?.into())),
            }
        }
        Ok(stored)
    }

    /// What has been stored is never refused for its memory.
    fn decode(self) -> Result<Sprite, Error> {
        let mut pages = Vec::new();
        for page in self.pages {
            let file = RasterFile::open(&page.0, image::ImageFormat::Png)?;
            pages.extend(collect_frames(&|_| Ok(()), |sink| file.decode(None, sink))?.0);
        }
        for pyramid in self.pyramids {
            let pyramid =
                pyramid.decode().ok_or_else(|| Error::invalid("the sprite's tiles are damaged; load it again"))?;
            pages.push(FrameImage::Tiled(Arc::new(pyramid)));
        }
        Sprite::from_pages(pages, self.playback, Vec::new(), &|_| Ok(()))
    }
}

impl StoredPyramid {
    fn new(pyramid: &Pyramid) -> Self {
        let (mut tiles, mut indexes) = (Vec::new(), foldhash::HashMap::default());
        let mut index_of = |HashedTile { hash, tile }: &HashedTile| {
            *indexes.entry(*hash).or_insert_with(|| {
                let data = match tile {
                    Tile::Plain(image) => PackedImage::pack(image.pixmap()).data().into(),
                    Tile::Packed(packed) => packed.data().into(),
                };
                tiles.push((tile.size(), Base64(data)));
                tiles.len() - 1
            })
        };
        let levels = pyramid.levels.iter().map(|level| level.iter().map(&mut index_of).collect()).collect();
        Self { size: pyramid.size(), tiles, levels }
    }

    /// `None` unless every tile unpacks and fits its places.
    fn decode(self) -> Option<Pyramid> {
        check_size(self.size).ok()?;
        let checked = |(size, data): ([u32; 2], Base64)| {
            let packed =
                size.iter().all(|&side| side <= TILE_SIDE).then(|| PackedImage::from_data(size, (*data.0).into()))?;
            Some(HashedTile { hash: HashedTile::hash_of(&packed.unpack()?), tile: Tile::Packed(Arc::new(packed)) })
        };
        let tiles: Vec<_> = self.tiles.into_iter().map(checked).collect::<Option<_>>()?;
        let level = |level: u32| {
            let indexes = self.levels.get(level as usize)?;
            let tiles = level_places(self.size, level).map(|(number, place)| {
                tiles.get(*indexes.get(number as usize)?).filter(|tile| tile.tile.size() == place.size()).cloned()
            });
            tiles.collect::<Option<Vec<_>>>()
        };
        let levels = (0..level_count(self.size)).map(level).collect::<Option<_>>()?;
        Some(Pyramid::new(self.size, levels, VecDeque::new(), None))
    }
}

impl Serialize for Sprite {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Stored::new(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Sprite {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Stored::deserialize(from)?.decode().map_err(de::Error::custom)
    }
}
