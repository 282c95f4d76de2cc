//! The form in which journals and snapshots hold a sprite.
//!
//! It has the decoded pixels, so that a release whose JPEG or SVG decoder gives others still opens the same world.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{
    encode,
    raster::Raster,
    sprite::{Playback, Sprite},
};
use spritecast_values::{Base64, Error};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Each a plain 8-bit PNG, which can be read in one way only.
    pages: Vec<Base64>,
    playback: Playback,
}

impl Stored {
    fn new(sprite: &Sprite) -> Result<Self, Error> {
        let pages = sprite.pages().iter().map(|page| Ok(Base64(encode::png([page.pixmap()].into_iter(), &[])?.into())));
        Ok(Self { pages: pages.collect::<Result<_, Error>>()?, playback: sprite.playback().clone() })
    }

    fn open(self) -> Result<Sprite, Error> {
        let mut pages = Vec::new();
        for page in &self.pages {
            pages.extend(Raster::open(&page.0, image::ImageFormat::Png)?.decode(None)?.0);
        }
        Sprite::assemble(pages, self.playback)
    }
}

impl Serialize for Sprite {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Stored::new(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Sprite {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Stored::deserialize(from)?.open().map_err(de::Error::custom)
    }
}
