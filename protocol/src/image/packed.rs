//! A compressed image. The server stores the tiles of a large sprite in this form, and sends them as they are.

use xxhash_rust::xxh3::xxh3_128_with_seed;
use xxhash_rust::xxh32::xxh32;

use super::ImageId;
use crate::compression::{compress, decompress};
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// The first byte of the data: the pixels follow as they are, or as the planes that [`to_planes`] makes.
const PLAIN: u8 = 0;
const PLANES: u8 = 1;
/// Pixels that compress by this factor as they are, as drawn art does, are not tried as planes.
const GOOD_RATIO: usize = 8;

/// An image that is compressed without loss.
#[derive(Debug)]
pub struct PackedImage {
    id: ImageId,
    size: [u32; 2],
    data: Box<[u8]>,
}

impl PackedImage {
    /// Compresses a picture.
    pub fn pack(pixmap: &Pixmap) -> Self {
        let mut data = [&[PLAIN][..], &compress(pixmap.bytes())].concat();
        if GOOD_RATIO * data.len() > pixmap.bytes().len() {
            let planes = to_planes(pixmap);
            let planes = compress(&planes);
            if planes.len() + 1 < data.len() {
                data = [&[PLANES][..], &planes].concat();
            }
        }
        Self::from_data([pixmap.width(), pixmap.height()], data.into())
    }

    /// The image that has this [`Self::data`]. Whether that is sound shows only when it is unpacked.
    pub fn from_data(size: [u32; 2], data: Box<[u8]>) -> Self {
        let id = ImageId(xxh3_128_with_seed(&data, u64::from(size[0]) << 32 | u64::from(size[1])));
        Self { id, size, data }
    }

    /// The pixels, or `None` if the data is damaged.
    pub fn unpack(&self) -> Option<Pixmap> {
        let mut pixmap = Pixmap::new(self.size[0], self.size[1]).ok()?;
        let (&form, compressed) = self.data.split_first()?;
        let content = decompress(compressed, pixmap.bytes().len())?;
        match form {
            PLAIN => bytemuck::cast_slice_mut(pixmap.pixels_mut()).copy_from_slice(&content),
            PLANES => from_planes(&content, &mut pixmap),
            _ => return None,
        }
        Some(pixmap)
    }

    /// The hash of the compressed data.
    pub fn id(&self) -> ImageId {
        self.id
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The compressed pixels.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    pub(crate) fn checksum(&self) -> u32 {
        xxh32(&self.data, 0)
    }
}

/// Splits a picture into the planes red minus green, green, blue minus green, and alpha. Each byte becomes its
/// difference from the mean of the bytes to its left and above it, which leaves little of a photograph.
fn to_planes(pixmap: &Pixmap) -> Vec<u8> {
    let (width, area) = (pixmap.width() as usize, pixmap.pixels().len());
    let mut planes = vec![0; 4 * area];
    let mut above = vec![[0; 4]; width];
    for (y, row) in pixmap.pixels().chunks_exact(width).enumerate() {
        let mut left = above[0];
        for (x, (&Pixel([r, g, b, a]), above)) in row.iter().zip(&mut above).enumerate() {
            let values = [r.wrapping_sub(g), g, b.wrapping_sub(g), a];
            for plane in 0..4 {
                planes[plane * area + y * width + x] = values[plane].wrapping_sub(predict(left[plane], above[plane]));
            }
            (left, *above) = (values, values);
        }
    }
    planes
}

fn from_planes(planes: &[u8], pixmap: &mut Pixmap) {
    let (width, area) = (pixmap.width() as usize, pixmap.pixels().len());
    let mut above = vec![[0; 4]; width];
    for (y, row) in pixmap.pixels_mut().chunks_exact_mut(width).enumerate() {
        let mut left = above[0];
        for (x, (pixel, above)) in row.iter_mut().zip(&mut above).enumerate() {
            let restore =
                |plane: usize| planes[plane * area + y * width + x].wrapping_add(predict(left[plane], above[plane]));
            let values @ [r, g, b, a] = [restore(0), restore(1), restore(2), restore(3)];
            *pixel = Pixel([r.wrapping_add(g), g, b.wrapping_add(g), a]);
            (left, *above) = (values, values);
        }
    }
}

/// The mean of two bytes that wrap round, as the differences between channels do.
#[inline(always)]
fn predict(left: u8, above: u8) -> u8 {
    left.wrapping_add_signed(above.wrapping_sub(left) as i8 >> 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_unpack_to_the_same_pixels_and_planes_suit_a_photograph() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut picture = |pixel: fn(u32, u32, u8) -> [u8; 4]| {
            let mut pixmap = Pixmap::new(201, 90).unwrap();
            for (index, target) in (0..).zip(pixmap.pixels_mut()) {
                *target = Pixel(pixel(index % 201, index / 201, rng.u8(..4)));
            }
            pixmap
        };
        let flat = picture(|x, y, _| if (x / 20 + y / 30) % 2 == 0 { [9, 8, 7, 255] } else { [0; 4] });
        let photo = picture(|x, y, noise| [x as u8 + noise, y as u8 + noise, (x / 2 + y) as u8 + noise, 255]);
        for (pixmap, form, ratio) in [(flat, PLAIN, 50), (photo, PLANES, 4)] {
            let packed = PackedImage::pack(&pixmap);
            assert_eq!(packed.data()[0], form);
            assert!(packed.data().len() * ratio < pixmap.bytes().len(), "{} bytes", packed.data().len());
            assert!(packed.unpack() == Some(pixmap));
            assert!(PackedImage::from_data([200, 90], packed.data().into()).unpack().is_none());
        }
    }
}
