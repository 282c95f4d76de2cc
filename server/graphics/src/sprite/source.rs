//! Picks the source of a sprite's pixels from its spec and its file, and rejects options that do not apply to that
//! source.

use spritecast_protocol::Pixel;
use spritecast_values::{Error, Whole};

use super::{
    builder::{collect_frames, filled},
    frame::FrameImage,
    spec::SpriteSpec,
};
use crate::formats::{
    delay::Delay,
    pixels::{Reserve, check_size},
    raster::RasterFile,
    svg::{SvgFile, source::is_svg},
};

/// Where a sprite's pixels come from.
pub(super) enum Source<'a> {
    Canvas([u32; 2]),
    Raster(RasterFile<'a>),
    Svg(Box<SvgFile>),
}

impl<'a> Source<'a> {
    /// Reads the header of the file, or without one describes a blank canvas.
    pub fn open(spec: &SpriteSpec, bytes: Option<&'a [u8]>) -> Result<Self, Error> {
        let reject_if = |given: bool, field, why: &str| if given { Err(Error::invalid(why).at(field)) } else { Ok(()) };
        reject_if(
            spec.file.is_some() && spec.base64.is_some(),
            "base64",
            "a sprite has one source; give file or base64",
        )?;
        let Some(bytes) = bytes else {
            reject_if(spec.color_key.is_some(), "color_key", "a blank canvas has no colour to take out; leave it out")?;
            return match (spec.width, spec.height) {
                (Some(width), Some(height)) => Ok(Self::Canvas([width.0, height.0])),
                _ => Err(Error::invalid(
                    "the sprite has no image; give file or base64, or both width and height for a blank canvas",
                )),
            };
        };
        reject_if(spec.fill.is_some(), "fill", "only a blank canvas is filled; leave it out")?;
        let Some(format) = RasterFile::format_of(bytes) else {
            return match is_svg(bytes) {
                true => {
                    Ok(Self::Svg(SvgFile::open(bytes, spec.width.map(Whole::get), spec.height.map(Whole::get))?.into()))
                }
                false => Err(unknown_format(bytes)),
            };
        };
        let sized = "only an SVG or a blank canvas takes a size; leave it out, and give the object a scale";
        reject_if(spec.width.is_some(), "width", sized)?;
        reject_if(spec.height.is_some(), "height", sized)?;
        RasterFile::open(bytes, format).map(Self::Raster)
    }

    /// The most bytes that the decoder holds at once, apart from the pages.
    pub fn decode_cost(&self) -> usize {
        match self {
            Self::Canvas(_) => 0,
            Self::Raster(raster) => raster.decode_cost(),
            Self::Svg(svg) => svg.decode_cost(),
        }
    }

    /// Returns the pages, and the delay of each if there are several. `reserve` is told the bytes of the pages.
    pub fn decode(&self, spec: &SpriteSpec, reserve: Reserve<'_>) -> Result<(Vec<FrameImage>, Vec<Delay>), Error> {
        match self {
            Self::Canvas(size) => {
                check_size(*size)?;
                let canvas = filled(*size, spec.fill.map_or(Pixel::TRANSPARENT, |fill| fill.pixel()));
                reserve(canvas.memory()).map(|()| (vec![canvas], Vec::new()))
            }
            Self::Raster(raster) => collect_frames(reserve, |sink| raster.decode(spec.color_key, sink)),
            Self::Svg(svg) => collect_frames(reserve, |sink| svg.decode(spec.color_key, sink).map(|()| Vec::new())),
        }
    }
}

fn unknown_format(bytes: &[u8]) -> Error {
    let what = match image::guess_format(bytes) {
        _ if bytes.is_empty() => "the image is empty".into(),
        _ if bytes.starts_with(&[0x1f, 0x8b]) => "the file is compressed with gzip".into(),
        _ if bytes.starts_with(b"\x89PNG") => {
            "the PNG was altered as if it were text (with curl: --data-binary)".into()
        }
        Ok(format) => format!("{} images are not supported", format!("{format:?}").to_uppercase()),
        Err(_) => "this is not an image in a known format".into(),
    };
    Error::invalid(format!("{what}; use a PNG, BMP, JPEG, GIF, WebP, QOI or SVG file"))
}
