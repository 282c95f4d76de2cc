//! Encodes pixels as PNG, APNG and BMP files.

use std::{
    cell::Cell,
    fmt::Display,
    io::{self, Write},
};

use image::{ExtendedColorType, codecs::bmp::BmpEncoder};
use png::{Compression, DeflateCompression};
use spritecast_protocol::{BandedPicture, Pixmap};
use spritecast_values::{Error, limits::LOOK_SIDE};

use super::{
    delay::Delay,
    pixels::{Reserve, Rows, area},
};
use crate::limits::BMP_PIXELS;

/// The length of the chunks of a PNG that is written by rows.
const CHUNK_BYTES: usize = 64 << 10;
/// A larger image is written by rows. Encoding it at once would take three times its size.
const WHOLE_BYTES: usize = 4 << 20;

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
    encode(picture, format, &|_| Ok(()))
}

/// The same for a picture that is drawn while it is encoded.
pub fn encode_banded(picture: &BandedPicture, format: PictureFormat) -> Result<Vec<u8>, Error> {
    encode(picture, format, &|_| Ok(()))
}

pub(crate) fn encode(image: &dyn Rows, format: PictureFormat, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
    match format {
        PictureFormat::Png => png(&[image], &[], reserve),
        PictureFormat::Bmp => bmp(image, reserve),
    }
}

fn bmp(image: &dyn Rows, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
    let size @ [width, height] = image.size();
    if area(size) > BMP_PIXELS {
        return Err(Error::limit(format!(
            "the picture is {width}x{height}, past the limit of {BMP_PIXELS} pixels for a BMP; ask for a PNG"
        )));
    }
    reserve(2 * raw_bytes(image) + image.reading_cost())?;
    let mut file = Vec::new();
    BmpEncoder::new(&mut file)
        .encode(&straight(image)?, width, height, ExtendedColorType::Rgba8)
        .map_err(encoding_error)?;
    Ok(file)
}

/// Encodes one frame as a PNG, or several as an APNG. `delays` is empty for a PNG, and otherwise has one for each
/// frame.
pub(crate) fn png(frames: &[&dyn Rows], delays: &[Delay], reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
    if let [image] = *frames
        && (image.reading_cost() > 0 || raw_bytes(image) > WHOLE_BYTES)
    {
        return large_png(image, reserve);
    }
    let mut file = Vec::new();
    let length = Cell::new(0);
    let mut encoder = png_encoder(Output { file: &mut file, length: &length }, frames[0].size());
    if !delays.is_empty() {
        encoder.set_animated(delays.len() as u32, 0).map_err(encoding_error)?;
    }
    let mut writer = encoder.write_header().map_err(encoding_error)?;
    for (index, &frame) in frames.iter().enumerate() {
        if let Some(delay) = delays.get(index) {
            writer.set_frame_delay(delay.0, delay.1).map_err(encoding_error)?;
        }
        // The frame is held with straight alpha, compressed, and in the file.
        reserve(length.get() + 3 * raw_bytes(frame) + frame.reading_cost())?;
        writer.write_image_data(&straight(frame)?).map_err(encoding_error)?;
    }
    writer.finish().map_err(encoding_error)?;
    Ok(file)
}

/// Encodes an image without a copy of all its pixels.
fn large_png(image: &dyn Rows, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
    // The file of the largest images is several times smaller this way, and so can be uploaded again.
    if image.size().iter().any(|&side| side > LOOK_SIDE) {
        return png_by_rows(image, DeflateCompression::Level(2), reserve);
    }
    let file = png_by_rows(image, DeflateCompression::FdeflateUltraFast, reserve)?;
    if file.len() <= raw_bytes(image) {
        return Ok(file);
    }
    // The quick compressor makes noise larger.
    drop(file);
    png_by_rows(image, DeflateCompression::NoCompression, reserve)
}

fn png_by_rows(image: &dyn Rows, compression: DeflateCompression, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
    let (mut file, mut rgba, length, mut reserved) = (Vec::new(), Vec::new(), Cell::new(0), 0);
    let mut encoder = png_encoder(Output { file: &mut file, length: &length }, image.size());
    encoder.set_deflate_compression(compression);
    let mut writer = encoder.write_header().map_err(encoding_error)?;
    let mut stream = writer.stream_writer_with_size(CHUNK_BYTES).map_err(encoding_error)?;
    reserve(image.reading_cost())?;
    image.for_each_row(&mut |row| {
        if length.get() >= reserved {
            reserved = length.get() + CHUNK_BYTES;
            // A vector that grows may be copied.
            reserve(2 * reserved + image.reading_cost())?;
        }
        rgba.clear();
        rgba.extend(row.iter().map(|pixel| pixel.to_straight()));
        stream.write_all(rgba.as_flattened()).map_err(encoding_error)
    })?;
    stream.finish().map_err(encoding_error)?;
    writer.finish().map_err(encoding_error)?;
    Ok(file)
}

fn png_encoder(output: Output<'_>, [width, height]: [u32; 2]) -> png::Encoder<'static, Output<'_>> {
    let mut encoder = png::Encoder::new(output, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(Compression::Fast);
    encoder
}

/// A file in memory, whose length can be read while an encoder writes to it.
struct Output<'a> {
    file: &'a mut Vec<u8>,
    length: &'a Cell<usize>,
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.extend_from_slice(bytes);
        self.length.set(self.file.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn raw_bytes(image: &dyn Rows) -> usize {
    4 * area(image.size()) as usize
}

/// All the pixels as RGBA bytes with straight alpha.
fn straight(image: &dyn Rows) -> Result<Vec<u8>, Error> {
    let mut pixels = Vec::with_capacity(area(image.size()) as usize);
    image.for_each_row(&mut |row| {
        pixels.extend(row.iter().map(|pixel| pixel.to_straight()));
        Ok(())
    })?;
    Ok(pixels.into_flattened())
}

fn encoding_error(cause: impl Display) -> Error {
    Error::limit(format!("the picture cannot be saved ({cause}); use a smaller one"))
}
