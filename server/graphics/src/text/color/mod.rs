//! Makes and caches the pictures of colour glyphs (COLR, CBDT and sbix) and of inline sprites.

mod bitmap;
mod outlines;
mod pixels;
mod recording;

use std::sync::Arc;

use spritecast_protocol::{Image, ImageId, Pixel, ViewRect, display::level_size};

use super::face::Face;
use crate::{
    limits::{CACHED_PICTURE_BYTES, GLYPH_IMAGE_SIDE},
    panic::catch_panic,
    sprite::frame::FrameImage,
    vector::picture::Picture,
};

/// The height of an inline sprite, in the units of its glyph.
pub(super) const SPRITE_UNITS: i32 = 16_384;
/// The memory of an entry besides its picture.
const ENTRY_OVERHEAD_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// The ids of a face and a glyph, and the colour of the text if the glyph uses it.
    Glyph(u128, u32, Option<[u8; 4]>),
    Frame(ImageId),
}

#[derive(Default)]
pub(super) struct PictureCache {
    pictures: foldhash::HashMap<Key, Option<Arc<Picture>>>,
    bytes: usize,
}

impl PictureCache {
    /// `None` for a glyph that has no colours of its own, or is broken. Parts of a glyph may take `text_color`.
    pub fn glyph(&mut self, face: &Face, id: u32, text_color: Pixel) -> Option<Arc<Picture>> {
        let keys = [None, Some(text_color.0)].map(|color| Key::Glyph(face.id, id, color));
        if let Some(picture) = keys.iter().find_map(|key| self.pictures.get(key)) {
            return picture.clone();
        }
        let mut uses_text_color = false;
        let read = || match recording::record(face, id, text_color) {
            Some(recording) => {
                uses_text_color = recording.uses_text_color;
                outlines::picture(&recording, face).or_else(|| pixels::picture(&recording, face))
            }
            None => bitmap::picture(face, id),
        };
        let picture = catch_panic(read).flatten().map(Arc::new);
        self.insert(keys[usize::from(uses_text_color)], picture.clone());
        picture
    }

    /// A frame of a sprite that stands on the baseline, and is [`SPRITE_UNITS`] high.
    pub fn frame(&mut self, frame: &FrameImage) -> Arc<Picture> {
        if let Some(Some(picture)) = self.pictures.get(&Key::Frame(frame.id())) {
            return picture.clone();
        }
        let image = match frame {
            FrameImage::Plain(image) => image.clone(),
            FrameImage::Tiled(pyramid) => {
                let fits = |&level: &u32| level_size(frame.size(), level).iter().all(|&side| side <= GLYPH_IMAGE_SIDE);
                let level = (0..pyramid.last_level()).find(fits).unwrap_or(pyramid.last_level());
                let [width, height] = level_size(frame.size(), level);
                Arc::new(Image::new(pyramid.read(level, ViewRect::new(0, 0, width, height))))
            }
        };
        let [width, height] = frame.size().map(f64::from);
        let right = ((f64::from(SPRITE_UNITS) * width / height).round() as i32).max(1);
        let picture = Arc::new(Picture::of_image(image, [0, -SPRITE_UNITS, right, 0]));
        self.insert(Key::Frame(frame.id()), Some(picture.clone()));
        picture
    }

    fn insert(&mut self, key: Key, picture: Option<Arc<Picture>>) {
        if self.bytes > CACHED_PICTURE_BYTES {
            *self = Self::default();
        }
        self.bytes += ENTRY_OVERHEAD_BYTES + picture.as_ref().map_or(0, |picture| picture.cost);
        self.pictures.insert(key, picture);
    }

    pub fn memory(&self) -> usize {
        self.bytes
    }
}
