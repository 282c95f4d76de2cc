//! PNG, BMP, JPEG, GIF, WebP and QOI files, still or animated.

use std::{fmt::Display, io::Cursor};

use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageFormat, ImageReader, Limits, RgbaImage,
    codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder},
    metadata::Orientation,
};
use spritecast_protocol::Pixmap;

use super::{check_size, from_straight, timing::Delay};
use spritecast_values::Error;

use crate::{asset::ColorKey, limits::SPRITE_FRAMES, limits::SPRITE_PIXELS};

/// What a decoder may allocate: the largest picture at 16 bits a channel, and its metadata.
const DECODER_BYTES: u64 = 600 << 20;
/// What a decoder holds for each pixel while it works: up to 16 bits a channel, then RGBA, and an animation's canvas.
const WORKING_BYTES_PER_PIXEL: usize = 16;

/// An image file whose header is read, and within the limits.
pub(super) struct Raster<'a> {
    bytes: &'a [u8],
    format: ImageFormat,
    size: [u32; 2],
    frames: usize,
}

impl<'a> Raster<'a> {
    /// The format, if the bytes start as one of ours does.
    pub fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
        use ImageFormat::{Bmp, Gif, Jpeg, Png, Qoi, WebP};
        image::guess_format(bytes).ok().filter(|format| matches!(format, Png | Bmp | Jpeg | Gif | WebP | Qoi))
    }

    /// Reads no pixels.
    pub fn open(bytes: &'a [u8], format: ImageFormat) -> Result<Self, Error> {
        let mut raster = Self { bytes, format, size: [0; 2], frames: 1 };
        (raster.size, raster.frames) = raster.measure()?;
        check_size(raster.size)?;
        if raster.frames > SPRITE_FRAMES {
            return Err(Error::limit(format!(
                "the animation is past the limit of {SPRITE_FRAMES} frames for a sprite; shorten it"
            )));
        }
        check_pixels(raster.pixels() as u64 * raster.frames as u64)?;
        Ok(raster)
    }

    /// The pixels of one frame.
    pub fn pixels(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The most bytes that [`Raster::decode`] holds at once.
    pub fn cost(&self) -> usize {
        self.pixels() * (WORKING_BYTES_PER_PIXEL + 4 * self.frames)
    }

    /// Every frame, and the delays if there are several.
    pub fn decode(&self, key: Option<ColorKey>) -> Result<(Vec<Pixmap>, Vec<Delay>), Error> {
        let mut keyed = Keyed::new(key);
        if self.frames == 1 && self.format != ImageFormat::Gif {
            return Ok((vec![keyed.apply(&self.still()?)?], Vec::new()));
        }
        let (mut pictures, mut delays) = (Vec::new(), Vec::new());
        for frame in self.animation().map_err(|error| self.broken(error))?.take(self.frames) {
            let frame = frame.map_err(|error| self.broken(error))?;
            pictures.push(keyed.apply(frame.buffer())?);
            delays.push(Delay::from_milliseconds(frame.delay().numer_denom_ms()));
        }
        match pictures.len() {
            0 => Err(self.broken("it has no frame")),
            1 => Ok((pictures, Vec::new())),
            _ => Ok((pictures, delays)),
        }
    }

    fn measure(&self) -> Result<([u32; 2], usize), Error> {
        let (size, frames) = match self.format {
            ImageFormat::Gif => return self.measure_gif(),
            ImageFormat::Png => {
                let mut decoder = png::Decoder::new(self.reader());
                check_size(decoder.read_header_info().map_err(|error| self.broken(error))?.size().into())?;
                let reader = decoder.read_info().map_err(|error| self.broken(error))?;
                (reader.info().size(), reader.info().animation_control.map_or(1, |control| control.num_frames))
            }
            ImageFormat::WebP => {
                let decoder = image_webp::WebPDecoder::new(self.reader()).map_err(|error| self.broken(error))?;
                (decoder.dimensions(), decoder.num_frames())
            }
            // Its decoder would call a huge picture damaged.
            ImageFormat::Qoi => match self.bytes.as_chunks::<4>().0 {
                [_, width, height, ..] => ((u32::from_be_bytes(*width), u32::from_be_bytes(*height)), 1),
                _ => return Err(self.broken("its size is missing")),
            },
            _ => {
                let mut reader = ImageReader::with_format(self.reader(), self.format);
                reader.no_limits();
                (reader.into_dimensions().map_err(|error| self.broken(error))?, 1)
            }
        };
        Ok((size.into(), frames.max(1) as usize))
    }

    /// A GIF does not say how many frames it has, so this skips from one to the next.
    fn measure_gif(&self) -> Result<([u32; 2], usize), Error> {
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        let mut decoder = options.read_info(self.bytes).map_err(|error| self.broken(error))?;
        let size = [decoder.width(), decoder.height()].map(u32::from);
        let (mut frames, mut pixels) = (0, 0);
        while frames <= SPRITE_FRAMES {
            match decoder.read_next_frame() {
                Ok(Some(frame)) => pixels += u64::from(frame.width) * u64::from(frame.height),
                Ok(None) => break,
                Err(error) => return Err(self.broken(error)),
            }
            frames += 1;
        }
        check_pixels(pixels)?;
        Ok((size, frames))
    }

    fn still(&self) -> Result<RgbaImage, Error> {
        if self.format == ImageFormat::Jpeg && !jpeg_is_whole(self.bytes) {
            return Err(self.broken("its end is missing"));
        }
        let mut reader = ImageReader::with_format(self.reader(), self.format);
        reader.limits(decoder_limits());
        let mut decoder = reader.into_decoder().map_err(|error| self.broken(error))?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder).map_err(|error| self.broken(error))?;
        image.apply_orientation(orientation);
        Ok(image.into_rgba8())
    }

    fn animation(&self) -> image::ImageResult<Frames<'a>> {
        Ok(match self.format {
            ImageFormat::Png => PngDecoder::new(self.reader())?.apng()?.into_frames(),
            ImageFormat::Gif => GifDecoder::new(self.reader())?.into_frames(),
            _ => {
                let mut decoder = WebPDecoder::new(self.reader())?;
                // Browsers clear a frame to nothing, whatever background the file names.
                decoder.set_background_color(image::Rgba([0; 4]))?;
                decoder.into_frames()
            }
        })
    }

    fn reader(&self) -> Cursor<&'a [u8]> {
        Cursor::new(self.bytes)
    }

    fn broken(&self, cause: impl Display) -> Error {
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

/// The decoder paints what is missing from a JPEG grey and says nothing, so this looks for the end marker.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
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

/// A colour key. The first frame's corner holds for all frames.
pub(super) struct Keyed {
    key: Option<ColorKey>,
    color: Option<[u8; 3]>,
}

impl Keyed {
    pub fn new(key: Option<ColorKey>) -> Self {
        Self { key, color: None }
    }

    pub fn apply(&mut self, image: &RgbaImage) -> Result<Pixmap, Error> {
        self.color = match self.key.take() {
            Some(ColorKey::Color(color)) => key_of(color.rgba()),
            Some(ColorKey::Corner) => image.pixels().next().and_then(|corner| key_of(corner.0)),
            None => self.color,
        };
        from_straight(image.dimensions().into(), image, self.color)
    }
}

/// A transparent pixel has no colour: the black that it is usually saved with must not take out a sprite's outline.
fn key_of([r, g, b, a]: [u8; 4]) -> Option<[u8; 3]> {
    (a > 0).then_some([r, g, b])
}
