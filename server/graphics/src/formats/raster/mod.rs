//! Decodes PNG, BMP, JPEG, GIF, WebP, QOI, TGA, TIFF and ICO files, still or animated.

mod animation;
mod gif;
mod icon;
mod jpeg;
mod png;
mod rgba;
mod tiff;

use std::{borrow::Cow, fmt::Display, io::Cursor};

use image::{
    AnimationDecoder, ImageDecoder, ImageFormat, ImageReader, Limits, codecs::webp::WebPDecoder, metadata::Orientation,
};
use spritecast_values::Error;

use self::rgba::{Layout, Samples};
use super::{
    color_key::{ColorKey, RowConverter},
    delay::Delay,
    metadata::Metadata,
    pixels::{RgbaSink, RowSink, area, check_frame_pixels, check_size},
    profile::{ColorModel, ToSrgb},
};
use crate::limits::{DECODED_PIXELS, SPRITE_FRAMES, SPRITE_PIXELS, WHOLE_IMAGE_PIXELS};

/// The most that a decoder may allocate for its metadata and its own buffers.
const DECODER_BYTES: u64 = 600 << 20;
/// What the decoder of an animation holds for each pixel: its canvas, a copy to return to, and a frame in two forms.
const ANIMATION_BYTES_PER_PIXEL: usize = 16;
/// What decoding holds for each column, in the rows that it is working on.
const BYTES_PER_COLUMN: usize = 256;

/// An image file whose header has been read and is within the limits.
pub(crate) struct RasterFile<'a> {
    /// The file, or a copy of it that its decoder accepts.
    bytes: Cow<'a, [u8]>,
    format: ImageFormat,
    header: Header,
}

/// What a file says before its pixels.
struct Header {
    /// As the image is stored, before it is turned upright.
    size: [u32; 2],
    orientation: Orientation,
    frames: usize,
    /// How often an animation plays. `None` for ever.
    passes: Option<u32>,
    /// The pixels of a GIF's largest frame, which may reach past the picture.
    largest_patch: u64,
    /// Whether this is a PNG whose rows are stored in the order in which they show.
    has_ordered_rows: bool,
    /// Whether this is a JPEG that lacks its end marker, and so perhaps more.
    is_unfinished: bool,
    /// What the decoder of a TIFF holds beside the pixels.
    sample_bytes: usize,
    model: ColorModel,
    profile: Option<ToSrgb>,
    warnings: Vec<String>,
}

impl Header {
    fn still(size: [u32; 2]) -> Self {
        Self {
            size,
            orientation: Orientation::NoTransforms,
            frames: 1,
            passes: None,
            largest_patch: 0,
            has_ordered_rows: false,
            is_unfinished: false,
            sample_bytes: 0,
            model: ColorModel::Rgb,
            profile: None,
            warnings: Vec::new(),
        }
    }
}

impl<'a> RasterFile<'a> {
    /// Reads the header and checks it against the limits. Decodes no pixels.
    pub fn open(bytes: &'a [u8], format: ImageFormat) -> Result<Self, Error> {
        let raster = if format == ImageFormat::Ico {
            let (image, format) = icon::largest_image(bytes)?;
            let (bytes, header) = read_header(&image, format)?;
            Self { bytes: bytes.into_owned().into(), format, header }
        } else {
            let (bytes, header) = read_header(bytes, format)?;
            Self { bytes, format, header }
        };
        let Header { size: size @ [width, height], frames, largest_patch, has_ordered_rows, .. } = raster.header;
        check_size(size)?;
        if frames > SPRITE_FRAMES {
            return Err(Error::limit(format!(
                "the animation is past the limit of {SPRITE_FRAMES} frames for a sprite; shorten it"
            )));
        }
        if raster.is_animation() {
            check_frame_pixels(area(size) * frames as u64, DECODED_PIXELS)?;
            check_frame_pixels(area(size).max(largest_patch), SPRITE_PIXELS)?;
        } else if !has_ordered_rows && area(size) > WHOLE_IMAGE_PIXELS {
            return Err(Error::limit(format!(
                "the image is {width}x{height}, past the limit of {WHOLE_IMAGE_PIXELS} pixels for a file that has to be \
                 decoded whole; save it as a PNG without interlacing or EXIF orientation"
            )));
        }
        Ok(raster)
    }

    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// The size of the upright image.
    pub fn size(&self) -> [u32; 2] {
        rgba::upright_size(self.header.size, self.header.orientation)
    }

    pub fn frames(&self) -> usize {
        self.header.frames
    }

    /// Whether another decoder can read the file as it was given.
    pub fn is_as_given(&self) -> bool {
        matches!(self.bytes, Cow::Borrowed(_))
    }

    /// Whether its colours have to be converted to sRGB.
    pub fn has_profile(&self) -> bool {
        self.header.profile.is_some() || self.header.model == ColorModel::Cmyk
    }

    fn is_animation(&self) -> bool {
        self.header.frames > 1 || self.format == ImageFormat::Gif
    }

    /// The most bytes that [`Self::decode`] holds at once.
    pub fn decode_cost(&self) -> usize {
        let Header { size, largest_patch, has_ordered_rows, sample_bytes, model, .. } = self.header;
        let channels = if model == ColorModel::Cmyk { 4 } else { 3 };
        let bytes_per_pixel = match self.format {
            // The samples may have 16 bits, and are then held in a third form.
            ImageFormat::Png if self.is_animation() => ANIMATION_BYTES_PER_PIXEL + 8,
            _ if self.is_animation() => ANIMATION_BYTES_PER_PIXEL,
            ImageFormat::Png if has_ordered_rows => 0,
            ImageFormat::Png | ImageFormat::Tga => 8,
            ImageFormat::Jpeg if jpeg::has_one_scan(&self.bytes) => channels,
            // The coefficients of up to four components are kept until the last scan.
            ImageFormat::Jpeg => channels + 8,
            ImageFormat::WebP => 12,
            _ => 4,
        };
        // Some decoders copy the file, or its metadata.
        let copy = if has_ordered_rows && self.is_as_given() { 0 } else { self.bytes.len() };
        let pixels = bytes_per_pixel * area(size).max(largest_patch) as usize;
        (pixels + BYTES_PER_COLUMN * size[0] as usize + copy).saturating_add(sample_bytes)
    }

    /// Decodes every frame into `sink`.
    pub fn decode(&self, key: Option<ColorKey>, sink: RowSink<'_>) -> Result<Metadata, Error> {
        let (bytes, header) = (&*self.bytes, &self.header);
        // Ink has no colour to match a key with, so its decoder applies the profile.
        let mut converter =
            RowConverter::new(key, header.profile.as_ref().filter(|_| header.model != ColorModel::Cmyk));
        let sink: RgbaSink<'_> = &mut |size, row| sink(size, converter.convert(row));
        let still = |()| Vec::new();
        let mut delays = match self.format {
            ImageFormat::Gif => gif::decode(bytes, header, sink),
            ImageFormat::Png if self.is_animation() => png::decode_animation(bytes, header, sink),
            ImageFormat::Png if header.has_ordered_rows => png::decode_by_rows(bytes, header.size, sink).map(still),
            ImageFormat::WebP if self.is_animation() => self.decode_webp_animation(sink),
            ImageFormat::Jpeg => jpeg::decode(bytes, header)?.for_each_upright_row(sink).map(still),
            ImageFormat::Tiff => tiff::decode(bytes, header)?.for_each_upright_row(sink).map(still),
            _ => self.decode_still()?.for_each_upright_row(sink).map(still),
        }?;
        if delays.len() == 1 {
            delays.clear();
        }
        Ok(Metadata { delays, passes: header.passes, warnings: header.warnings.clone(), ..Metadata::default() })
    }

    fn decode_still(&self) -> Result<Samples, Error> {
        let mut reader = ImageReader::with_format(Cursor::new(&*self.bytes), self.format);
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(DECODER_BYTES);
        reader.limits(limits);
        let decoder = reader.into_decoder().map_err(|error| damaged(self.format, error))?;
        let mut samples = Samples {
            orientation: self.header.orientation,
            bytes: vec![0; decoder.total_bytes() as usize],
            layout: Layout::of(decoder.color_type()),
            size: decoder.dimensions().into(),
        };
        decoder.read_image(&mut samples.bytes).map_err(|error| damaged(self.format, error))?;
        if matches!(self.format, ImageFormat::Bmp | ImageFormat::Tga | ImageFormat::Ico) {
            samples.ignore_unused_alpha();
        }
        Ok(samples)
    }

    fn decode_webp_animation(&self, sink: RgbaSink<'_>) -> Result<Vec<Delay>, Error> {
        let damaged = |error| damaged(self.format, error);
        let mut decoder = WebPDecoder::new(Cursor::new(&*self.bytes)).map_err(damaged)?;
        // As in browsers, a frame is cleared to transparent, whatever background colour the file names.
        decoder.set_background_color(image::Rgba([0; 4])).map_err(damaged)?;
        let mut delays = Vec::new();
        for frame in decoder.into_frames().take(self.header.frames) {
            let frame = frame.map_err(damaged)?;
            let (size, pixels): ([u32; 2], _) = (frame.buffer().dimensions().into(), frame.buffer().as_chunks().0);
            pixels.chunks_exact(size[0] as usize).try_for_each(|row| sink(size, row))?;
            delays.push(Delay::from_milliseconds(frame.delay().numer_denom_ms()));
        }
        Ok(delays)
    }
}

/// The header, and the bytes to decode. Every decoder reads through a cursor on a slice, so that its generic code is
/// compiled only once.
fn read_header(bytes: &[u8], format: ImageFormat) -> Result<(Cow<'_, [u8]>, Header), Error> {
    let header = match format {
        ImageFormat::Gif => return gif::read_header(bytes),
        ImageFormat::Png => return png::read_header(bytes),
        ImageFormat::Jpeg => return jpeg::read_header(bytes),
        ImageFormat::Tiff => return tiff::read_header(bytes),
        ImageFormat::WebP => read_webp_header(bytes)?,
        // The QOI decoder would report an oversized image as damaged, so the size is read here.
        ImageFormat::Qoi => match bytes.as_chunks::<4>().0 {
            [_, width, height, ..] => Header::still([*width, *height].map(u32::from_be_bytes)),
            _ => return Err(damaged(format, "its size is missing")),
        },
        _ => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            reader.no_limits();
            Header::still(reader.into_dimensions().map_err(|error| damaged(format, error))?.into())
        }
    };
    Ok((bytes.into(), header))
}

fn read_webp_header(bytes: &[u8]) -> Result<Header, Error> {
    let mut decoder =
        image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(|error| damaged(ImageFormat::WebP, error))?;
    decoder.set_memory_limit(bytes.len());
    let mut header =
        Header { frames: decoder.num_frames().max(1) as usize, ..Header::still(decoder.dimensions().into()) };
    if let image_webp::LoopCount::Times(passes) = decoder.loop_count() {
        header.passes = Some(passes.get().into());
    }
    let exif = decoder.exif_metadata().ok().flatten().filter(|_| header.frames == 1);
    header.orientation = exif.as_deref().and_then(Orientation::from_exif_chunk).unwrap_or(header.orientation);
    header.profile =
        ToSrgb::from_icc(decoder.icc_profile().ok().flatten().as_deref(), header.model, &mut header.warnings);
    Ok(header)
}

fn damaged(format: ImageFormat, cause: impl Display) -> Error {
    let (format, cause) = (format!("{format:?}").to_uppercase(), cause.to_string());
    Error::invalid(format!(
        "the {format} image is damaged or cut off ({}); save it again, and send it whole (with curl: --data-binary)",
        cause.trim_end()
    ))
}
