//! The difference between two pictures of one size, which is how pictures wait for the encoder.

use spritecast_protocol::{Pixel, Pixmap};

/// Pictures are compared in pieces of this many pixels.
const PIECE_PIXELS: usize = 64;

/// The pieces of a picture that have changed.
#[derive(Default)]
pub(super) struct Delta {
    /// The index of each piece.
    pieces: Vec<u32>,
    /// Their pixels, one piece after the other.
    pixels: Vec<Pixel>,
}

impl Delta {
    pub fn between(old: &Pixmap, new: &Pixmap) -> Self {
        const PIECE_BYTES: usize = PIECE_PIXELS * size_of::<Pixel>();
        let mut delta = Self::default();
        let pairs = old.bytes().chunks(PIECE_BYTES).zip(new.bytes().chunks(PIECE_BYTES));
        for (index, ((old, new), pixels)) in (0..).zip(pairs.zip(new.pixels().chunks(PIECE_PIXELS))) {
            if old != new {
                delta.pieces.push(index);
                delta.pixels.extend_from_slice(pixels);
            }
        }
        delta.pixels.shrink_to_fit();
        delta
    }

    /// Turns the old picture into the new one.
    pub fn apply(&self, picture: &mut Pixmap) {
        for (&index, pixels) in self.pieces.iter().zip(self.pixels.chunks(PIECE_PIXELS)) {
            picture.pixels_mut()[index as usize * PIECE_PIXELS..][..pixels.len()].copy_from_slice(pixels);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The bytes that it holds.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.pieces[..]) + size_of_val(&self.pixels[..])
    }
}
