//! Decodes PNG, BMP, JPEG, GIF, WebP and QOI files, still or animated.

use std::{fmt::Display, io::Cursor};

use image::{
    AnimationDecoder, Frames, ImageDecoder, ImageFormat, ImageReader, Limits,
    codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder},
    metadata::Orientation,
};
use spritecast_values::Error;

use super::{
    color_key::{ColorKey, RowConverter},
    delay::Delay,
    jpeg,
    pixels::{RowSink, area, check_frame_pixels, check_size},
    rgba::{Layout, Samples},
};
use crate::limits::{SPRITE_FRAMES, WHOLE_IMAGE_PIXELS};

/// The most that a decoder may allocate for its metadata and its own buffers.
const DECODER_BYTES: u64 = 600 << 20;
/// What the decoder of an animation holds for each pixel: its canvas, a copy to return to, and a frame in two forms.
const ANIMATION_BYTES_PER_PIXEL: usize = 16;
/// What decoding holds for each column, in the rows that it is working on.
const BYTES_PER_COLUMN: usize = 256;

/// Takes rows of RGBA with straight alpha, each with the size of its frame.
type RgbaSink<'a> = &'a mut dyn FnMut([u32; 2], &[[u8; 4]]) -> Result<(), Error>;

/// An image file whose header has been read and is within the limits.
pub(crate) struct RasterFile<'a> {
    bytes: &'a [u8],
    format: ImageFormat,
    size: [u32; 2],
    frames: usize,
    /// Whether this is a PNG whose rows are stored in the order in which they show.
    has_ordered_rows: bool,
}

impl<'a> RasterFile<'a> {
    /// Detects a supported format from the first bytes of a file.
    pub fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
        use ImageFormat::{Bmp, Gif, Jpeg, Png, Qoi, WebP};
        image::guess_format(bytes).ok().filter(|format| matches!(format, Png | Bmp | Jpeg | Gif | WebP | Qoi))
    }

    /// Reads the header and checks it against the limits. Decodes no pixels.
    pub fn open(bytes: &'a [u8], format: ImageFormat) -> Result<Self, Error> {
        let mut raster = Self { bytes, format, size: [0; 2], frames: 1, has_ordered_rows: false };
        (raster.size, raster.frames) = raster.read_header()?;
        check_size(raster.size)?;
        if raster.frames > SPRITE_FRAMES {
            return Err(Error::limit(format!(
                "the animation is past the limit of {SPRITE_FRAMES} frames for a sprite; shorten it"
            )));
        }
        if raster.is_animation() {
            check_frame_pixels(area(raster.size) * raster.frames as u64)?;
        } else if !raster.has_ordered_rows && area(raster.size) > WHOLE_IMAGE_PIXELS {
            let [width, height] = raster.size;
            return Err(Error::limit(format!(
                "the image is {width}x{height}, past the limit of {WHOLE_IMAGE_PIXELS} pixels for a file that has to be \
                 decoded whole; save it as a PNG without interlacing or EXIF orientation"
            )));
        }
        Ok(raster)
    }

    fn is_animation(&self) -> bool {
        self.frames > 1 || self.format == ImageFormat::Gif
    }

    /// The most bytes that [`Self::decode`] holds at once.
    pub fn decode_cost(&self) -> usize {
        let bytes_per_pixel = match self.format {
            _ if self.is_animation() => ANIMATION_BYTES_PER_PIXEL,
            ImageFormat::Png if self.has_ordered_rows => 0,
            ImageFormat::Png => 8,
            ImageFormat::Jpeg if jpeg::has_one_scan(self.bytes) => 3,
            // The coefficients of up to four components are kept until the last scan.
            ImageFormat::Jpeg => 3 + 8,
            ImageFormat::WebP => 12,
            _ => 4,
        };
        // Some decoders copy the file, or its metadata.
        let copy = if self.has_ordered_rows { 0 } else { self.bytes.len() };
        bytes_per_pixel * area(self.size) as usize + BYTES_PER_COLUMN * self.size[0] as usize + copy
    }

    /// Decodes every frame into `sink`. Returns their delays, which are empty unless there are several frames.
    pub fn decode(&self, key: Option<ColorKey>, sink: RowSink<'_>) -> Result<Vec<Delay>, Error> {
        let mut converter = RowConverter::new(key);
        let sink: RgbaSink<'_> = &mut |size, row| sink(size, converter.convert(row));
        if !self.is_animation() {
            if self.has_ordered_rows { self.decode_png_by_rows(sink) } else { self.decode_still(sink) }?;
            return Ok(Vec::new());
        }
        let mut delays = Vec::new();
        for frame in self.decode_animation().map_err(|error| self.damaged(error))?.take(self.frames) {
            let frame = frame.map_err(|error| self.damaged(error))?;
            let (size, pixels): ([u32; 2], _) = (frame.buffer().dimensions().into(), frame.buffer().as_chunks().0);
            pixels.chunks_exact(size[0] as usize).try_for_each(|row| sink(size, row))?;
            delays.push(Delay::from_milliseconds(frame.delay().numer_denom_ms()));
        }
        match delays.len() {
            0 => Err(self.damaged("it has no frame")),
            1 => Ok(Vec::new()),
            _ => Ok(delays),
        }
    }

    /// Returns the size and the number of frames.
    fn read_header(&mut self) -> Result<([u32; 2], usize), Error> {
        let (size, frames) = match self.format {
            ImageFormat::Gif => return self.scan_gif(),
            ImageFormat::Png => {
                let mut decoder = png::Decoder::new(self.reader());
                check_size(decoder.read_header_info().map_err(|error| self.damaged(error))?.size().into())?;
                let reader = decoder.read_info().map_err(|error| self.damaged(error))?;
                let orientation = reader.info().exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);
                self.has_ordered_rows =
                    !reader.info().interlaced && orientation.is_none_or(|turn| turn == Orientation::NoTransforms);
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
        check_frame_pixels(pixels)?;
        Ok((size, frames))
    }

    fn decode_png_by_rows(&self, sink: RgbaSink<'_>) -> Result<(), Error> {
        let mut decoder = png::Decoder::new_with_limits(self.reader(), png::Limits { bytes: DECODER_BYTES as usize });
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(|error| self.damaged(error))?;
        let (color, depth) = reader.output_color_type();
        let layout =
            Layout { channels: color.samples(), is_wide: depth == png::BitDepth::Sixteen, is_big_endian: true };
        let mut rgba = Vec::new();
        while let Some(row) = reader.next_row().map_err(|error| self.damaged(error))? {
            layout.to_rgba(row.data(), &mut rgba);
            sink(self.size, &rgba)?;
        }
        Ok(())
    }

    fn decode_still(&self, sink: RgbaSink<'_>) -> Result<(), Error> {
        if self.format == ImageFormat::Jpeg && !jpeg::has_end_marker(self.bytes) {
            return Err(self.damaged("its end is missing"));
        }
        let mut reader = ImageReader::with_format(self.reader(), self.format);
        reader.limits(decoder_limits());
        let mut decoder = reader.into_decoder().map_err(|error| self.damaged(error))?;
        let mut samples = Samples {
            orientation: decoder.orientation().unwrap_or(Orientation::NoTransforms),
            bytes: vec![0; decoder.total_bytes() as usize],
            layout: Layout::of(decoder.color_type()),
            size: decoder.dimensions().into(),
        };
        decoder.read_image(&mut samples.bytes).map_err(|error| self.damaged(error))?;
        let (size, mut rgba) = (samples.upright_size(), Vec::new());
        (0..size[1]).try_for_each(|y| {
            samples.upright_row(y, &mut rgba);
            sink(size, &rgba)
        })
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
