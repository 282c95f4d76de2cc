//! Puts the frames of a GIF or an APNG together. Each is a patch on what the frames before it have left.

use image::{Pixel, Rgba};
use spritecast_values::Error;

use crate::formats::pixels::{RgbaSink, area};

/// What becomes of a patch's rectangle before the next frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Disposal {
    Keep,
    Clear,
    Restore,
}

/// The part of the picture that one frame changes. It may reach past the picture.
pub(super) struct Patch<'a> {
    pub corner: [u32; 2],
    pub width: u32,
    pub pixels: &'a [[u8; 4]],
    /// It is drawn over the picture, rather than in place of it.
    pub blends: bool,
    pub disposal: Disposal,
}

pub(super) struct Canvas {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, pixels: vec![[0; 4]; area(size) as usize] }
    }

    /// Gives `sink` the frame that a patch makes.
    pub fn show(&mut self, patch: &Patch<'_>, sink: RgbaSink<'_>) -> Result<(), Error> {
        let before = (patch.disposal == Disposal::Restore).then(|| self.pixels.clone());
        for (target, source) in self.rows_under(patch) {
            for (below, &above) in target.iter_mut().zip(source) {
                if !patch.blends || above[3] == u8::MAX {
                    *below = above;
                } else if above[3] > 0 {
                    Rgba::from_slice_mut(below).blend(&Rgba(above));
                }
            }
        }
        self.pixels.chunks_exact(self.size[0] as usize).try_for_each(|row| sink(self.size, row))?;
        if let Some(before) = before {
            self.pixels = before;
        } else if patch.disposal == Disposal::Clear {
            self.rows_under(patch).for_each(|(target, _)| target.fill([0; 4]));
        }
        Ok(())
    }

    /// Each run of the picture that a patch covers, with the patch's row.
    fn rows_under<'p>(&mut self, patch: &Patch<'p>) -> impl Iterator<Item = (&mut [[u8; 4]], &'p [[u8; 4]])> {
        let [left, right] = [0, patch.width].map(|x| (patch.corner[0] + x).min(self.size[0]) as usize);
        let rows = self.pixels.chunks_exact_mut(self.size[0] as usize).skip(patch.corner[1] as usize);
        rows.map(move |row| &mut row[left..right]).zip(patch.pixels.chunks_exact(patch.width.max(1) as usize))
    }
}
