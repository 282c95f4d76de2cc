//! The forms in which a step gives its frame.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16};
use serde::{Deserialize, Serialize};
use spritecast_protocol::Pixmap;

/// The bytes of each pixel of a frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PixelFormat {
    /// Red, green and blue, over black.
    #[default]
    Rgb,
    /// Those and straight alpha.
    Rgba,
    /// The luma of ITU-R BT.601, over black.
    #[serde(alias = "gray")]
    Grey,
}

impl PixelFormat {
    pub(super) fn convert(self, picture: &Pixmap) -> Vec<u8> {
        match self {
            Self::Rgb => dispatch!(Level::new(), simd => without_alpha(simd, picture.bytes())),
            Self::Rgba => picture.to_straight(),
            Self::Grey => {
                let luma =
                    |&[r, g, b, _]: &[u8; 4]| (77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b) + 128) >> 8;
                picture.bytes().as_chunks().0.iter().map(|pixel| luma(pixel) as u8).collect()
            }
        }
    }
}

/// The first three bytes of each four.
#[inline(always)]
fn without_alpha<S: Simd>(simd: S, rgba: &[u8]) -> Vec<u8> {
    let order = u8x16::from_slice(simd, &[0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);
    let (blocks, rest) = rgba.as_chunks::<16>();
    // Each block stores four bytes too many, which the next one overwrites.
    let mut rgb = vec![0; 12 * blocks.len() + 16];
    for (index, block) in blocks.iter().enumerate() {
        u8x16::from_slice(simd, block).swizzle_dyn_within_blocks(order).store_slice(&mut rgb[12 * index..][..16]);
    }
    rgb.truncate(12 * blocks.len());
    rest.chunks(4).for_each(|pixel| rgb.extend_from_slice(&pixel[..3]));
    rgb
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alpha_is_dropped_from_any_number_of_pixels() {
        for pixels in 0..20 {
            let rgba: Vec<u8> = (0..4 * pixels).collect();
            let plain: Vec<_> = rgba.iter().copied().filter(|byte| byte % 4 < 3).collect();
            assert_eq!(dispatch!(Level::new(), simd => without_alpha(simd, &rgba)), plain);
        }
    }
}
