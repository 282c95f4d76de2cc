//! Converts a decoded image of any pixel type to upright 8-bit RGBA.
//!
//! `DynamicImage` has methods for this, but they are compiled within the `image` crate, for every pair of pixel types.
//! Optimising them would take a twentieth of the whole build, so the release profile leaves that crate unoptimised. The
//! loops here, like the generic decoders, are compiled in this crate.

use image::{DynamicImage, RgbaImage, imageops, metadata::Orientation};

pub(super) fn upright_rgba(image: DynamicImage, orientation: Orientation) -> RgbaImage {
    let mut image = to_rgba(image);
    match orientation {
        Orientation::NoTransforms | Orientation::FlipHorizontal => {}
        Orientation::Rotate90 | Orientation::Rotate90FlipH => image = imageops::rotate90(&image),
        Orientation::Rotate180 | Orientation::FlipVertical => imageops::rotate180_in_place(&mut image),
        Orientation::Rotate270 | Orientation::Rotate270FlipH => image = imageops::rotate270(&image),
    }
    use Orientation::{FlipHorizontal, FlipVertical, Rotate90FlipH, Rotate270FlipH};
    if matches!(orientation, FlipHorizontal | FlipVertical | Rotate90FlipH | Rotate270FlipH) {
        imageops::flip_horizontal_in_place(&mut image);
    }
    image
}

fn to_rgba(image: DynamicImage) -> RgbaImage {
    let (width, height) = (image.width(), image.height());
    let narrow = |sample: u16| ((u32::from(sample) + 128) / 257) as u8;
    let pixels = match image {
        DynamicImage::ImageLuma8(grey) => convert(&grey, |[y]| [y, y, y, u8::MAX]),
        DynamicImage::ImageLumaA8(grey) => convert(&grey, |[y, a]| [y, y, y, a]),
        DynamicImage::ImageRgb8(rgb) => convert(&rgb, |[r, g, b]| [r, g, b, u8::MAX]),
        DynamicImage::ImageLuma16(grey) => convert(&grey, |[y]| [y, y, y, u16::MAX].map(narrow)),
        DynamicImage::ImageLumaA16(grey) => convert(&grey, |[y, a]| [y, y, y, a].map(narrow)),
        DynamicImage::ImageRgb16(rgb) => convert(&rgb, |[r, g, b]| [r, g, b, u16::MAX].map(narrow)),
        DynamicImage::ImageRgba16(rgba) => convert(&rgba, |pixel: [u16; 4]| pixel.map(narrow)),
        // This is RGBA already, since no format that we read has samples in floating point.
        other => return other.into_rgba8(),
    };
    RgbaImage::from_raw(width, height, pixels).expect("every pixel was converted")
}

fn convert<Sample: Copy, const CHANNELS: usize>(
    samples: &[Sample],
    to_rgba: impl Fn([Sample; CHANNELS]) -> [u8; 4],
) -> Vec<u8> {
    samples.as_chunks().0.iter().map(|&pixel| to_rgba(pixel)).collect::<Vec<_>>().into_flattened()
}

#[cfg(test)]
mod tests {
    use image::{ImageBuffer, Rgba};

    use super::*;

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
            assert!(to_rgba(image.clone()) == image.to_rgba8(), "{:?}", image.color());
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
