//! Image files to upload.

use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};

/// The picture as a PNG file.
pub fn encode_png(picture: &RgbaImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png).expect("a PNG can be written to memory");
    file.into_inner()
}

/// A PNG file of one colour.
pub fn solid_png(width: u32, height: u32, color: [u8; 4]) -> Vec<u8> {
    encode_png(&RgbaImage::from_pixel(width, height, Rgba(color)))
}

/// A square PNG that does not compress, and so takes four bytes for each pixel.
pub fn noise_png(side: u32) -> Vec<u8> {
    let mut pixels = vec![0; (side * side * 4) as usize];
    fastrand::Rng::with_seed(side.into()).fill(&mut pixels);
    encode_png(&RgbaImage::from_raw(side, side, pixels).expect("the size fits"))
}
