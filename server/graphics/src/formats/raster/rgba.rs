//! Converts the rows of a decoded image of any pixel type to upright 8-bit RGBA.
//!
//! `DynamicImage` has methods for this, but they copy the whole image, and are compiled within the `image` crate, for
//! every pair of pixel types. Optimising them would take a twentieth of the whole build, so the release profile leaves
//! that crate unoptimised. The loops here, like the generic decoders, are compiled in this crate.

use image::{ColorType, metadata::Orientation};
use spritecast_values::Error;

use crate::formats::pixels::RgbaSink;

/// How a decoder lays out a pixel.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Grey, grey and alpha, RGB or RGBA.
    pub channels: usize,
    /// Whether a sample has 16 bits rather than 8.
    pub is_wide: bool,
    pub is_big_endian: bool,
}

impl Layout {
    pub const RGBA: Self = Self { channels: 4, is_wide: false, is_big_endian: false };

    /// The layout that the decoders of the `image` crate give.
    pub fn of(color: ColorType) -> Self {
        let (channels, is_wide) = (color.channel_count().into(), color.bytes_per_pixel() > color.channel_count());
        Self { channels, is_wide, is_big_endian: cfg!(target_endian = "big") }
    }

    fn pixel_bytes(self) -> usize {
        self.channels << usize::from(self.is_wide)
    }

    /// Replaces the content of `rgba` with the pixels of `samples`.
    pub fn to_rgba(self, samples: &[u8], rgba: &mut Vec<[u8; 4]>) {
        if self.is_wide {
            let value = |bytes| if self.is_big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) };
            let narrow = |&bytes: &[u8; 2]| ((u32::from(value(bytes)) + 128) / 257) as u8;
            let samples: Vec<u8> = samples.as_chunks().0.iter().map(narrow).collect();
            return Self { is_wide: false, ..self }.to_rgba(&samples, rgba);
        }
        rgba.clear();
        match self.channels {
            1 => rgba.extend(samples.iter().map(|&y| [y, y, y, u8::MAX])),
            2 => rgba.extend(samples.as_chunks().0.iter().map(|&[y, a]| [y, y, y, a])),
            3 => rgba.extend(samples.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX])),
            _ => rgba.extend_from_slice(samples.as_chunks().0),
        }
    }
}

/// A whole image as its decoder gives it.
pub(super) struct Samples {
    pub bytes: Vec<u8>,
    pub layout: Layout,
    pub size: [u32; 2],
    pub orientation: Orientation,
}

/// Whether the upright rows are the stored columns, whether each is reversed, and whether their order is.
fn reading_order(orientation: Orientation) -> [bool; 3] {
    match orientation {
        Orientation::NoTransforms => [false, false, false],
        Orientation::FlipHorizontal => [false, true, false],
        Orientation::FlipVertical => [false, false, true],
        Orientation::Rotate180 => [false, true, true],
        Orientation::Rotate90FlipH => [true, false, false],
        Orientation::Rotate90 => [true, true, false],
        Orientation::Rotate270 => [true, false, true],
        Orientation::Rotate270FlipH => [true, true, true],
    }
}

pub(super) fn upright_size([width, height]: [u32; 2], orientation: Orientation) -> [u32; 2] {
    let [is_transposed, ..] = reading_order(orientation);
    if is_transposed { [height, width] } else { [width, height] }
}

impl Samples {
    /// Makes the image opaque if it has colours but no alpha at all. Old programs leave that channel at zero.
    pub fn ignore_unused_alpha(&mut self) {
        if self.layout.channels != 4 || self.layout.is_wide {
            return;
        }
        let pixels = self.bytes.as_chunks_mut::<4>().0;
        if pixels.iter().all(|pixel| pixel[3] == 0) && pixels.iter().any(|pixel| *pixel != [0; 4]) {
            pixels.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
        }
    }

    pub fn for_each_upright_row(&self, sink: RgbaSink<'_>) -> Result<(), Error> {
        let (size, mut rgba) = (self.upright_size(), Vec::new());
        (0..size[1]).try_for_each(|y| {
            self.upright_row(y, &mut rgba);
            sink(size, &rgba)
        })
    }

    fn upright_size(&self) -> [u32; 2] {
        upright_size(self.size, self.orientation)
    }

    /// Replaces the content of `rgba` with row `y` of the upright image.
    fn upright_row(&self, y: u32, rgba: &mut Vec<[u8; 4]>) {
        let [is_transposed, flip_x, flip_y] = reading_order(self.orientation);
        let line = if flip_y { self.upright_size()[1] - 1 - y } else { y } as usize;
        let pixel_bytes = self.layout.pixel_bytes();
        let stride = self.size[0] as usize * pixel_bytes;
        if is_transposed {
            let pixels = self.bytes.chunks_exact(stride).flat_map(|row| &row[line * pixel_bytes..][..pixel_bytes]);
            self.layout.to_rgba(&pixels.copied().collect::<Vec<_>>(), rgba);
        } else {
            self.layout.to_rgba(&self.bytes[line * stride..][..stride], rgba);
        }
        if flip_x {
            rgba.reverse();
        }
    }
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, GenericImageView, ImageBuffer, Rgba, RgbaImage};

    use super::*;

    fn upright_rgba(image: DynamicImage, orientation: Orientation) -> RgbaImage {
        let (layout, size) = (Layout::of(image.color()), image.dimensions().into());
        let samples = Samples { bytes: image.into_bytes(), layout, size, orientation };
        let ([width, height], mut row, mut pixels) = (samples.upright_size(), Vec::new(), Vec::new());
        for y in 0..height {
            samples.upright_row(y, &mut row);
            pixels.extend(row.as_flattened());
        }
        RgbaImage::from_raw(width, height, pixels).unwrap()
    }

    /// An image of each pixel type, in which the red channel takes every 16-bit value if it is large enough.
    fn of_every_type(width: u32, height: u32) -> [DynamicImage; 8] {
        let pixel = |x, y| Rgba([1, 3, 257, 4_099].map(|factor: u32| ((y * width + x) * factor) as u16));
        let image = DynamicImage::from(ImageBuffer::from_fn(width, height, pixel));
        [
            image.to_luma8().into(),
            image.to_luma_alpha8().into(),
            image.to_rgb8().into(),
            image.to_rgba8().into(),
            image.to_luma16().into(),
            image.to_luma_alpha16().into(),
            image.to_rgb16().into(),
            image,
        ]
    }

    #[test]
    fn every_pixel_type_converts_as_the_image_crate_converts_it() {
        for image in of_every_type(256, 256) {
            assert!(upright_rgba(image.clone(), Orientation::NoTransforms) == image.to_rgba8(), "{:?}", image.color());
        }
    }

    #[test]
    fn every_orientation_turns_as_the_image_crate_turns_it() {
        let [.., image] = of_every_type(5, 3);
        for orientation in (1..=8).map(|exif| Orientation::from_exif(exif).unwrap()) {
            let mut expected = image.clone();
            expected.apply_orientation(orientation);
            assert_eq!(upright_rgba(image.clone(), orientation), expected.into_rgba8(), "{orientation:?}");
        }
    }
}
