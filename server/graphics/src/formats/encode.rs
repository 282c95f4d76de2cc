//! Encodes pixels as PNG, APNG and BMP files.

use std::fmt::Display;

use image::{ExtendedColorType, codecs::bmp::BmpEncoder};
use spritecast_protocol::Pixmap;
use spritecast_values::Error;

use super::delay::Delay;

/// A file format that pictures are saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// 8-bit RGBA.
    Png,
    /// 32 bits a pixel, with an alpha mask.
    Bmp,
}

/// Encodes a picture as a file, with straight alpha.
pub fn encode_picture(picture: &Pixmap, format: PictureFormat) -> Result<Vec<u8>, Error> {
    match format {
        PictureFormat::Png => png(&[picture], &[]),
        PictureFormat::Bmp => {
            let mut file = Vec::new();
            BmpEncoder::new(&mut file)
                .encode(&picture.to_straight(), picture.width(), picture.height(), ExtendedColorType::Rgba8)
                .map_err(encoding_error)?;
            Ok(file)
        }
    }
}

/// Encodes one frame as a PNG, or several as an APNG. `delays` is empty for a PNG, and otherwise has one for each
/// frame.
pub(crate) fn png(frames: &[&Pixmap], delays: &[Delay]) -> Result<Vec<u8>, Error> {
    let (width, height) = frames.first().map_or((0, 0), |first| (first.width(), first.height()));
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    if !delays.is_empty() {
        encoder.set_animated(delays.len() as u32, 0).map_err(encoding_error)?;
    }
    let mut writer = encoder.write_header().map_err(encoding_error)?;
    for (index, frame) in frames.iter().enumerate() {
        if let Some(delay) = delays.get(index) {
            writer.set_frame_delay(delay.0, delay.1).map_err(encoding_error)?;
        }
        writer.write_image_data(&frame.to_straight()).map_err(encoding_error)?;
    }
    writer.finish().map_err(encoding_error)?;
    Ok(file)
}

fn encoding_error(cause: impl Display) -> Error {
    Error::limit(format!("the picture cannot be saved ({cause}); use a smaller one"))
}
