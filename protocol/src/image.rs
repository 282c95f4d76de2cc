//! An immutable image, identified by a hash of its content.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::pixmap::Pixmap;

/// The hash of an image's size and pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageId(pub u128);

/// Pixels that never change again, so that they can be shared and cached by [`ImageId`].
#[derive(Debug)]
pub struct Image {
    id: ImageId,
    is_opaque: bool,
    pixmap: Pixmap,
}

impl Image {
    /// Takes over a picture, and computes its hash.
    pub fn new(pixmap: Pixmap) -> Self {
        let id = ImageId(xxh3_128_with_seed(pixmap.bytes(), u64::from(pixmap.width())));
        let common_bits = |y| pixmap.row_words(y).iter().fold(u32::MAX, |bits, pixel| bits & pixel);
        let is_opaque = (0..pixmap.height()).all(|y| common_bits(y).to_ne_bytes()[3] == 255);
        Self { id, is_opaque, pixmap }
    }

    /// The hash of the image's content.
    #[inline]
    pub fn id(&self) -> ImageId {
        self.id
    }

    /// The image's pixels.
    #[inline]
    pub fn pixmap(&self) -> &Pixmap {
        &self.pixmap
    }

    /// Whether every pixel has an alpha of 255.
    #[inline]
    pub(crate) fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    #[inline]
    pub(crate) fn area(&self) -> u64 {
        self.pixmap.pixels().len() as u64
    }

    pub(crate) fn bytes(&self) -> u64 {
        4 * self.area()
    }

    pub(crate) fn has_same_size(&self, other: &Self) -> bool {
        self.pixmap.bounds() == other.pixmap.bounds()
    }
}
