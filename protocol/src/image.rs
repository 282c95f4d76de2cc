//! A finished picture, named by its content.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::Pixmap;

/// The hash of an image's size and pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageId(pub u128);

/// Pixels that never change again, so that they can be shared and cached by [`ImageId`].
#[derive(Debug)]
pub struct Image {
    id: ImageId,
    pixmap: Pixmap,
}

impl Image {
    /// Seals a picture.
    pub fn new(pixmap: Pixmap) -> Self {
        let id = ImageId(xxh3_128_with_seed(pixmap.bytes(), u64::from(pixmap.width())));
        Self { id, pixmap }
    }

    /// Its content hash.
    pub fn id(&self) -> ImageId {
        self.id
    }

    /// Its pixels.
    pub fn pixmap(&self) -> &Pixmap {
        &self.pixmap
    }
}
