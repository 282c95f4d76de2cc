//! Prepares the bitmaps that an SVG embeds. resvg reads few formats, applies no colour profile, and silently leaves out
//! an image that it cannot decode.

use std::sync::Arc;

use image::ImageFormat;
use resvg::usvg::ImageKind;
use spritecast_protocol::{Pixel, Pixmap};
use spritecast_values::Error;

use crate::{
    formats::{
        encode::{PictureFormat, encode_picture},
        pixels::area,
        raster::RasterFile,
    },
    limits::SVG_IMAGE_PIXELS,
};

/// The image in a form that resvg draws rightly. `decoded_pixels` counts what has been decoded for the whole SVG. Past
/// the limit on that, an image that resvg can read is passed on unchecked.
pub(super) fn prepare(
    data: &Arc<Vec<u8>>,
    file: &RasterFile<'_>,
    decoded_pixels: &mut u64,
) -> Result<ImageKind, Error> {
    let unchanged = match file.format() {
        _ if !file.is_as_given() => None,
        ImageFormat::Png => Some(ImageKind::PNG(data.clone())),
        ImageFormat::Jpeg => Some(ImageKind::JPEG(data.clone())),
        ImageFormat::Gif => Some(ImageKind::GIF(data.clone())),
        ImageFormat::WebP => Some(ImageKind::WEBP(data.clone())),
        _ => None,
    };
    let (size @ [width, height], mut y) = (file.size(), 0);
    *decoded_pixels += area(size) * file.frames() as u64;
    let too_large =
        || Error::limit(format!("it is past the limit of {SVG_IMAGE_PIXELS} pixels for converted images; embed a PNG"));
    if *decoded_pixels > SVG_IMAGE_PIXELS {
        return unchanged.ok_or_else(too_large);
    }
    if let Some(image) = unchanged.filter(|_| !file.has_profile()) {
        return file.decode(None, &mut |_, _| Ok(())).map(|_| image);
    }
    let mut picture = Pixmap::new(width, height).map_err(|_| too_large())?;
    file.decode(None, &mut |_, row: &[Pixel]| {
        if y < height {
            picture.row_mut(y).copy_from_slice(row);
            y += 1;
        }
        Ok(())
    })?;
    encode_picture(&picture, PictureFormat::Png).map(|png| ImageKind::PNG(Arc::new(png)))
}
