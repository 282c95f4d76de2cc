//! Picks the source of a sprite's pixels from its spec and its file, and decodes it into pages.

use std::sync::Arc;

use spritecast_protocol::Pixel;
use spritecast_values::{Error, Name, Whole};

use super::{
    builder::{collect_frames, filled},
    frame::FrameImage,
    spec::SpriteSpec,
};
use crate::{
    formats::{
        aseprite::AsepriteFile,
        font::Font,
        metadata::Metadata,
        pixels::{Reserve, RowSink, area, check_frame_pixels, check_size},
        raster::RasterFile,
        resample::{Resampler, fitted_size},
        signature::{self, FileKind},
        svg::SvgFile,
    },
    limits::ANIMATION_PIXELS,
};

type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Arc<[u8]>, Error>;

/// What loading a sprite needs from its caller.
#[derive(Clone, Copy)]
pub struct LoadContext<'a> {
    /// Reads a file that an atlas names, by its path from the scene's folder.
    pub read: ReadFile<'a>,
    /// Is asked for the memory. What a large image compresses to shows only as it is decoded, so the amount grows. A bad
    /// header fails before any is asked for.
    pub reserve: Reserve<'a>,
    /// The world's fonts, for the text of an SVG.
    pub fonts: &'a [(Name, Font)],
}

impl<'a> LoadContext<'a> {
    /// A context that has no files and no fonts.
    pub fn new(reserve: Reserve<'a>) -> Self {
        Self { read: &|_| Err(Error::invalid("no disk is read here; add it")), reserve, fonts: &[] }
    }
}

/// Tells how many bytes the frames so far hold, and how many the decoder.
pub(super) type ReserveFrames<'a> = &'a dyn Fn(usize, usize) -> Result<(), Error>;

/// The pages of a file, or without one of a blank canvas, and what else the file says.
pub(super) fn decode(
    spec: &SpriteSpec,
    bytes: Option<&[u8]>,
    fonts: &[(Name, Font)],
    reserve: ReserveFrames<'_>,
) -> Result<(Vec<FrameImage>, Metadata), Error> {
    let Some(bytes) = bytes else { return Ok((vec![blank_canvas(spec, reserve)?], Metadata::default())) };
    if spec.fill.is_some() {
        return Err(Error::invalid("only a blank canvas is filled; leave it out").at("fill"));
    }
    let (key, [width, height]) = (spec.color_key, [spec.width, spec.height].map(|side| side.map(Whole::get)));
    let collect =
        |size: [u32; 2], frames: usize, cost: usize, decode: &dyn Fn(RowSink<'_>) -> Result<Metadata, Error>| {
            let scaled = fitted_size(size, width, height);
            check_size(scaled)?;
            if frames > 1 {
                check_frame_pixels(area(scaled) * frames as u64, ANIMATION_PIXELS)?;
            }
            let cost = cost + if scaled == size { 0 } else { Resampler::memory(scaled) };
            reserve(0, cost)?;
            collect_frames(&|frame_bytes| reserve(frame_bytes, cost), |sink| {
                if scaled == size {
                    return decode(sink);
                }
                let mut resampler = Resampler::new(scaled);
                decode(&mut |size, row| resampler.push(size, row, sink))
            })
        };
    match signature::identify(bytes)? {
        FileKind::Raster(format) => {
            let file = RasterFile::open(bytes, format)?;
            collect(file.size(), file.frames(), file.decode_cost(), &|sink| file.decode(key, sink))
        }
        FileKind::Aseprite => {
            let file = AsepriteFile::open(bytes)?;
            collect(file.size(), file.frames(), file.decode_cost(), &|sink| file.decode(key, sink))
        }
        FileKind::Svg => {
            let file = SvgFile::open(bytes, [width, height], fonts)?;
            collect(file.size(), 1, file.decode_cost(), &|sink| file.decode(key, sink))
        }
    }
}

fn blank_canvas(spec: &SpriteSpec, reserve: ReserveFrames<'_>) -> Result<FrameImage, Error> {
    if spec.color_key.is_some() {
        return Err(Error::invalid("a blank canvas has no colour to take out; leave it out").at("color_key"));
    }
    let (Some(Whole(width)), Some(Whole(height))) = (spec.width, spec.height) else {
        return Err(Error::invalid(
            "the sprite has no image; give file or base64, or both width and height for a blank canvas",
        ));
    };
    check_size([width, height])?;
    let canvas = filled([width, height], spec.fill.map_or(Pixel::TRANSPARENT, |fill| fill.pixel()));
    reserve(canvas.memory(), 0).map(|()| canvas)
}
