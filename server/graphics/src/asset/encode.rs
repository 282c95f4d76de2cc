//! Pictures as PNG and BMP files.

use std::fmt::Display;

use image::{ExtendedColorType, codecs::bmp::BmpEncoder};
use spritecast_protocol::Pixmap;

use super::timing::Delay;
use spritecast_values::Error;

/// A file format that pictures are saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// 8-bit RGBA.
    Png,
    /// 32 bits a pixel, with an alpha mask.
    Bmp,
}

/// The bytes of a file that holds the picture, with straight alpha.
pub fn encode_picture(picture: &Pixmap, format: PictureFormat) -> Result<Vec<u8>, Error> {
    match format {
        PictureFormat::Png => png([picture].into_iter(), &[]),
        PictureFormat::Bmp => {
            let mut file = Vec::new();
            BmpEncoder::new(&mut file)
                .encode(&picture.to_straight(), picture.width(), picture.height(), ExtendedColorType::Rgba8)
                .map_err(failed)?;
            Ok(file)
        }
    }
}

/// A PNG of one page, or an APNG of as many pages as there are delays.
pub(super) fn png<'a>(pages: impl Iterator<Item = &'a Pixmap>, delays: &[Delay]) -> Result<Vec<u8>, Error> {
    let mut pages = pages.peekable();
    let (width, height) = pages.peek().map_or((0, 0), |first| (first.width(), first.height()));
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    if !delays.is_empty() {
        encoder.set_animated(delays.len() as u32, 0).map_err(failed)?;
    }
    let mut writer = encoder.write_header().map_err(failed)?;
    for (index, page) in pages.enumerate() {
        if let Some(delay) = delays.get(index) {
            writer.set_frame_delay(delay.0, delay.1).map_err(failed)?;
        }
        writer.write_image_data(&page.to_straight()).map_err(failed)?;
    }
    writer.finish().map_err(failed)?;
    Ok(file)
}

fn failed(cause: impl Display) -> Error {
    Error::limit(format!("the picture cannot be saved ({cause}); use a smaller one"))
}
