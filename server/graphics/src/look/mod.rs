//! Turns every look, however it is scaled, turned and tinted, into a cached bitmap and mask.
//!
//! A look is made in two steps, and each is cached. The upright look is scaled, mirrored and tinted. A turned look is
//! made from the upright one. Either knows its rectangle at once, and is drawn only when somebody asks for its pixels.

mod bitmap;
mod cache;
mod coverage;
mod figure;
mod imprint;
mod key;
mod paint;
mod resize;
mod shape;
mod text;
mod turn;

use std::{collections::BTreeMap, sync::Arc};

pub use bitmap::Bitmap;
use cache::Cache;
use key::Key;
pub use paint::{PlacedBitmap, paint};
use spritecast_protocol::Pixmap;
use text::Typesetter;
use turn::Turn;

use spritecast_values::{Error, Name};

use crate::{Font, Sprite, spec::Pose, spec::Shape, spec::Style, spec::Text};

/// What a look shows, before it is posed.
#[derive(Clone, Copy)]
pub enum BitmapSource<'a> {
    /// A frame of a sprite.
    Frame(&'a Sprite, u32),
    /// A text in a style.
    Text(&'a Text, &'a Style),
    /// A shape in a style.
    Shape(&'a Shape, &'a Style),
}

/// The looks of one world.
#[derive(Default)]
pub struct BitmapCache {
    cache: Cache,
    typesetter: Typesetter,
}

impl BitmapCache {
    /// The fonts that text may name, and falls back on. BitmapCache made before keep the old ones.
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>) {
        self.typesetter.set_fonts(fonts);
    }

    /// The look of `source` in this pose. Equal requests give the same one while it is cached or held.
    pub fn get(&mut self, source: BitmapSource<'_>, pose: &Pose) -> Result<Arc<Bitmap>, Error> {
        let key = Key::upright(source, pose, self.typesetter.id());
        let upright = self.cache.get_or_make(key, || match source {
            BitmapSource::Frame(sprite, frame) => Bitmap::of_image(sprite.image(frame), pose),
            BitmapSource::Text(text, style) => Bitmap::of_figure(self.typesetter.set(text, style)?, pose, "text"),
            BitmapSource::Shape(form, style) => Bitmap::of_figure(shape::figure(form, style), pose, "shape"),
        })?;
        match Turn::new(pose.angle.0, upright.upright_size, pose.pivot.map(|fraction| fraction.0)) {
            None => Ok(upright),
            Some(turn) => self.cache.get_or_make(key.turned(&turn), || Bitmap::turned(upright, turn)),
        }
    }

    /// The bytes that the looks hold once they are all drawn, whether objects or only the cache keep them.
    pub fn memory(&self) -> usize {
        self.cache.memory() + self.typesetter.memory()
    }

    /// Refuses new looks past so many bytes more than there are now.
    pub fn limit_growth(&mut self, room: Option<usize>) {
        self.cache.limit_growth(room);
    }

    /// Drops what nobody holds.
    pub fn shrink(&mut self) {
        self.cache.shrink();
        self.typesetter.shrink();
    }
}

/// A transparent picture for a look, whose size was checked when the look was made.
fn canvas([width, height]: [u32; 2]) -> Pixmap {
    Pixmap::new(width, height).expect("only looks that are within the limits and not empty are drawn")
}
