//! Decodes PNG, BMP, JPEG, GIF, WebP and QOI files, still or animated.

use std::{fmt::Display, io::Cursor};

use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageFormat, ImageReader, Limits, RgbaImage,
    codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder},
    metadata::Orientation,
};
use spritecast_protocol::Pixmap;
use spritecast_values::Error;

use super::{
    color_key::{ColorKey, FrameConverter},
    delay::Delay,
    pixels::check_size,
    rgba::upright_rgba,
};
use crate::limits::{SPRITE_FRAMES, SPRITE_PIXELS};

/// The most that a decoder may allocate: the largest image at 16 bits a channel, and its metadata.
const DECODER_BYTES: u64 = 600 << 20;
/// What a decoder holds for each pixel while it works: up to 16 bits a channel, then RGBA, and an animation's canvas.
const WORKING_BYTES_PER_PIXEL: usize = 16;

/// An image file whose header has been read and is within the limits.
pub(crate) struct RasterFile<'a> {
    bytes: &'a [u8],
    format: ImageFormat,
    size: [u32; 2],
    frames: usize,
}

impl<'a> RasterFile<'a> {
    /// Detects a supported format from the first bytes of a file.
    pub fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
        use ImageFormat::{Bmp, Gif, Jpeg, Png, Qoi, WebP};
        image::guess_format(bytes).ok().filter(|format| matches!(format, Png | Bmp | Jpeg | Gif | WebP | Qoi))
    }

    /// Reads the header and checks it against the limits. Decodes no pixels.
    pub fn open(bytes: &'a [u8], format: ImageFormat) -> Result<Self, Error> {
        let mut raster = Self { bytes, format, size: [0; 2], frames: 1 };
        (raster.size, raster.frames) = raster.read_header()?;
        check_size(raster.size)?;
        if raster.frames > SPRITE_FRAMES {
            return Err(Error::limit(format!(
                "the animation is past the limit of {SPRITE_FRAMES} frames for a sprite; shorten it"
            )));
        }
        check_pixels(raster.frame_pixels() as u64 * raster.frames as u64)?;
        Ok(raster)
    }

    fn frame_pixels(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The most bytes that [`Self::decode`] holds at once.
    pub fn decode_cost(&self) -> usize {
        self.frame_pixels() * (WORKING_BYTES_PER_PIXEL + 4 * self.frames)
    }

    /// Decodes every frame. The delays are empty unless there are several frames.
    pub fn decode(&self, key: Option<ColorKey>) -> Result<(Vec<Pixmap>, Vec<Delay>), Error> {
        let mut converter = FrameConverter::new(key);
        let mut convert = |frame: &RgbaImage| converter.convert(frame.dimensions().into(), frame);
        if self.frames == 1 && self.format != ImageFormat::Gif {
            return Ok((vec![convert(&self.decode_still()?)?], Vec::new()));
        }
        let (mut frames, mut delays) = (Vec::new(), Vec::new());
        for frame in self.decode_animation().map_err(|error| self.damaged(error))?.take(self.frames) {
            let frame = frame.map_err(|error| self.damaged(error))?;
            frames.push(convert(frame.buffer())?);
            delays.push(Delay::from_milliseconds(frame.delay().numer_denom_ms()));
        }
        match frames.len() {
            0 => Err(self.damaged("it has no frame")),
            1 => Ok((frames, Vec::new())),
            _ => Ok((frames, delays)),
        }
    }

    /// Returns the size and the number of frames.
    fn read_header(&self) -> Result<([u32; 2], usize), Error> {
        let (size, frames) = match self.format {
            ImageFormat::Gif => return self.scan_gif(),
            ImageFormat::Png => {
                let mut decoder = png::Decoder::new(self.reader());
                check_size(decoder.read_header_info().map_err(|error| self.damaged(error))?.size().into())?;
                let reader = decoder.read_info().map_err(|error| self.damaged(error))?;
                (reader.info().size(), reader.info().animation_control.map_or(1, |control| control.num_frames))
            }
            ImageFormat::WebP => {
                let decoder = image_webp::WebPDecoder::new(self.reader()).map_err(|error| self.damaged(error))?;
                (decoder.dimensions(), decoder.num_frames())
            }
            // The QOI decoder would report an oversized image as damaged, so the size is read here.
            ImageFormat::Qoi => match self.bytes.as_chunks::<4>().0 {
                [_, width, height, ..] => ((u32::from_be_bytes(*width), u32::from_be_bytes(*height)), 1),
                _ => return Err(self.damaged("its size is missing")),
            },
            _ => {
                let mut reader = ImageReader::with_format(self.reader(), self.format);
                reader.no_limits();
                (reader.into_dimensions().map_err(|error| self.damaged(error))?, 1)
            }
        };
        Ok((size.into(), frames.max(1) as usize))
    }

    /// A GIF's header has no frame count, so this walks the frames without decoding them.
    fn scan_gif(&self) -> Result<([u32; 2], usize), Error> {
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        let mut decoder = options.read_info(self.reader()).map_err(|error| self.damaged(error))?;
        let size = [decoder.width(), decoder.height()].map(u32::from);
        let (mut frames, mut pixels) = (0, 0);
        while frames <= SPRITE_FRAMES {
            match decoder.read_next_frame() {
                Ok(Some(frame)) => pixels += u64::from(frame.width) * u64::from(frame.height),
                Ok(None) => break,
                Err(error) => return Err(self.damaged(error)),
            }
            frames += 1;
        }
        check_pixels(pixels)?;
        Ok((size, frames))
    }

    fn decode_still(&self) -> Result<RgbaImage, Error> {
        if self.format == ImageFormat::Jpeg && !has_jpeg_end_marker(self.bytes) {
            return Err(self.damaged("its end is missing"));
        }
        let mut reader = ImageReader::with_format(self.reader(), self.format);
        reader.limits(decoder_limits());
        let mut decoder = reader.into_decoder().map_err(|error| self.damaged(error))?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let image = DynamicImage::from_decoder(decoder).map_err(|error| self.damaged(error))?;
        Ok(upright_rgba(image, orientation))
    }

    fn decode_animation(&self) -> image::ImageResult<Frames<'a>> {
        Ok(match self.format {
            ImageFormat::Png => PngDecoder::new(self.reader())?.apng()?.into_frames(),
            ImageFormat::Gif => GifDecoder::new(self.reader())?.into_frames(),
            _ => {
                let mut decoder = WebPDecoder::new(self.reader())?;
                // As in browsers, a frame is cleared to transparent, whatever background colour the file names.
                decoder.set_background_color(image::Rgba([0; 4]))?;
                decoder.into_frames()
            }
        })
    }

    /// Every decoder reads through this one type, so that its generic code is compiled only once.
    fn reader(&self) -> Cursor<&'a [u8]> {
        Cursor::new(self.bytes)
    }

    fn damaged(&self, cause: impl Display) -> Error {
        let format = format!("{:?}", self.format).to_uppercase();
        let cause = cause.to_string();
        Error::invalid(format!(
            "the {format} image is damaged or cut off ({}); save it again, and send it whole (with curl: --data-binary)",
            cause.trim_end()
        ))
    }
}

fn decoder_limits() -> Limits {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(DECODER_BYTES);
    limits
}

fn check_pixels(pixels: u64) -> Result<(), Error> {
    if pixels <= SPRITE_PIXELS {
        return Ok(());
    }
    Err(Error::limit(format!(
        "the frames hold {pixels} pixels together, past the limit of {SPRITE_PIXELS} for a sprite; use fewer or smaller frames"
    )))
}

/// Detects a truncated JPEG, which the decoder would silently fill with grey.
fn has_jpeg_end_marker(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    let mut rest = &bytes[2..];
    // The segments before the scan are skipped, because a thumbnail in them has an end marker of its own.
    while let [0xff, marker, high, low, ..] = *rest {
        let length = match marker {
            START_OF_SCAN => break,
            0xff => 1,
            _ => 2 + usize::from(u16::from_be_bytes([high, low])),
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    rest.windows(2).any(|pair| pair == END)
}
