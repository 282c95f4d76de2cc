//! Serialises a sprite for journals and snapshots.
//!
//! The stored form has the decoded pixels, not the uploaded file. A release whose JPEG or SVG decoder gives other
//! pixels therefore still restores the same world.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use spritecast_values::{Base64, Error};

use super::{Sprite, playback::Playback};
use crate::formats::{encode, raster::RasterFile};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Each page is a plain 8-bit PNG, which every decoder reads the same way.
    pages: Vec<Base64>,
    playback: Playback,
}

impl Stored {
    fn new(sprite: &Sprite) -> Result<Self, Error> {
        let pages = sprite.pages().iter().map(|page| Ok(Base64(encode::png(&[page.pixmap()], &[])?.into())));
        Ok(Self { pages: pages.collect::<Result<_, Error>>()?, playback: sprite.playback().clone() })
    }

    fn decode(self) -> Result<Sprite, Error> {
        let mut pages = Vec::new();
        for page in &self.pages {
            pages.extend(RasterFile::open(&page.0, image::ImageFormat::Png)?.decode(None)?.0);
        }
        Sprite::from_pages(pages, self.playback)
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
