//! Immutable images, identified by a hash of their content.

mod packed;
mod runs;

use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_128_with_seed;

pub use self::packed::PackedImage;
pub(crate) use self::runs::{RunPixels, Runs};
use crate::pixmap::Pixmap;

/// The hash of an image's size and pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageId(pub u128);

/// Pixels that never change again, so that they can be shared and cached by [`ImageId`].
#[derive(Debug)]
pub struct Image {
    id: ImageId,
    size: [u32; 2],
    is_opaque: bool,
    pixels: Pixels,
    checksum: OnceLock<u32>,
}

/// How an image's pixels are stored.
#[derive(Debug)]
pub(crate) enum Pixels {
    Dense(Pixmap),
    /// Run-length encoded, and expanded only if a codec needs the image whole.
    Sparse(Box<(Runs, OnceLock<Pixmap>)>),
}

impl Image {
    /// Takes over a picture, and computes its hash.
    pub fn new(pixmap: Pixmap) -> Self {
        let id = ImageId(xxh3_128_with_seed(pixmap.bytes(), u64::from(pixmap.width())));
        let common_bits = |y| pixmap.row_words(y).iter().fold(u32::MAX, |bits, pixel| bits & pixel);
        let is_opaque = (0..pixmap.height()).all(|y| common_bits(y).to_ne_bytes()[3] == 255);
        let size = [pixmap.width(), pixmap.height()];
        Self { id, size, is_opaque, pixels: Pixels::Dense(pixmap), checksum: OnceLock::new() }
    }

    pub(crate) fn from_runs(runs: Runs) -> Self {
        let (id, size) = (ImageId(runs.hash()), runs.size());
        let pixels = Pixels::Sparse(Box::new((runs, OnceLock::new())));
        Self { id, size, is_opaque: false, pixels, checksum: OnceLock::new() }
    }

    /// The hash of the image's content.
    #[inline]
    pub fn id(&self) -> ImageId {
        self.id
    }

    /// The width and the height.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The image's pixels.
    #[inline]
    pub fn pixmap(&self) -> &Pixmap {
        match &self.pixels {
            Pixels::Dense(pixmap) => pixmap,
            Pixels::Sparse(sparse) => sparse.1.get_or_init(|| sparse.0.expand()),
        }
    }

    #[inline]
    pub(crate) fn pixels(&self) -> &Pixels {
        &self.pixels
    }

    /// Whether every pixel is known to have an alpha of 255.
    #[inline]
    pub(crate) fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    #[inline]
    pub(crate) fn area(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// The pixels that drawing the image touches.
    #[inline]
    pub(crate) fn drawn_area(&self) -> u64 {
        match &self.pixels {
            Pixels::Dense(_) => self.area(),
            Pixels::Sparse(sparse) => sparse.0.area(),
        }
    }

    /// The bytes of the pixels in a slot.
    pub(crate) fn bytes(&self) -> u64 {
        4 * self.area()
    }

    /// The bytes that the image holds at present.
    pub fn memory(&self) -> usize {
        size_of::<Self>()
            + match &self.pixels {
                Pixels::Dense(pixmap) => pixmap.bytes().len(),
                Pixels::Sparse(sparse) => sparse.0.memory() + sparse.1.get().map_or(0, |pixmap| pixmap.bytes().len()),
            }
    }

    pub(crate) fn checksum(&self) -> u32 {
        *self.checksum.get_or_init(|| self.pixmap().checksum())
    }

    pub(crate) fn has_same_size(&self, other: &Self) -> bool {
        self.size == other.size
    }
}
