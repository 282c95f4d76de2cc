//! A decoded image, with its frames.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spritecast_protocol::{Image, Pixmap};
use xxhash_rust::xxh3::Xxh3;

use super::{
    blank, encode, guarded,
    raster::Raster,
    svg::{Svg, is_svg},
    timing::{Delay, Timing},
};
use spritecast_values::{Base64, Error, Positive, Whole};

use crate::{asset::SpriteSpec, limits::SPRITE_FRAMES};

/// What a frame costs besides its pixels.
const FRAME_BYTES: usize = 128;

/// An image, a sheet of frames or an animation. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sprite(Arc<Decoded>);

#[derive(Debug)]
struct Decoded {
    id: u128,
    /// The pictures as a file holds them: an animation's frames, or else one picture, which may be a sheet.
    pages: Vec<Arc<Image>>,
    playback: Playback,
    frames: Vec<Arc<Image>>,
    timing: Timing,
}

/// How a sprite's pages become frames in time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Playback {
    frame_size: Option<[u32; 2]>,
    fps: Option<f64>,
    /// One for each page of an animation.
    delays: Vec<Delay>,
}

/// Where a sprite's pixels come from.
enum Source<'a> {
    Canvas([u32; 2]),
    Raster(Raster<'a>),
    Svg(Box<Svg>),
}

impl<'a> Source<'a> {
    fn open(spec: &SpriteSpec, bytes: Option<&'a [u8]>) -> Result<Self, Error> {
        let refuse = |given: bool, field, why: &str| if given { Err(Error::invalid(why).at(field)) } else { Ok(()) };
        refuse(spec.file.is_some() && spec.base64.is_some(), "base64", "a sprite has one source; give file or base64")?;
        let Some(bytes) = bytes else {
            refuse(spec.color_key.is_some(), "color_key", "a blank canvas has no colour to take out; leave it out")?;
            return match (spec.width, spec.height) {
                (Some(width), Some(height)) => Ok(Self::Canvas([width.0, height.0])),
                _ => Err(Error::invalid(
                    "the sprite has no image; give file or base64, or both width and height for a blank canvas",
                )),
            };
        };
        refuse(spec.fill.is_some(), "fill", "only a blank canvas is filled; leave it out")?;
        let Some(format) = Raster::format_of(bytes) else {
            return match is_svg(bytes) {
                true => {
                    Ok(Self::Svg(Svg::open(bytes, spec.width.map(Whole::get), spec.height.map(Whole::get))?.into()))
                }
                false => Err(unknown_format(bytes)),
            };
        };
        let sized = "only an SVG or a blank canvas takes a size; leave it out, and give the object a scale";
        refuse(spec.width.is_some(), "width", sized)?;
        refuse(spec.height.is_some(), "height", sized)?;
        Raster::open(bytes, format).map(Self::Raster)
    }

    fn decode(&self, spec: &SpriteSpec) -> Result<(Vec<Pixmap>, Vec<Delay>), Error> {
        match self {
            Self::Canvas(size) => {
                let mut canvas = blank(*size)?;
                if let Some(fill) = spec.fill {
                    canvas.pixels_mut().fill(fill.pixel());
                }
                Ok((vec![canvas], Vec::new()))
            }
            Self::Raster(raster) => raster.decode(spec.color_key),
            Self::Svg(svg) => Ok((vec![svg.draw(spec.color_key)?], Vec::new())),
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

fn unreadable<T>() -> Result<T, Error> {
    Err(Error::invalid("the image is damaged, and its decoder gave up; save it again"))
}

impl Sprite {
    /// Decodes the file that `spec` names, whose bytes the caller has read. Without bytes it is a blank canvas.
    pub fn decode(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<Self, Error> {
        let (pages, delays) = guarded(|| Source::open(spec, bytes)?.decode(spec)).unwrap_or_else(unreadable)?;
        let frame_size = spec.frame_size.map(|size| size.map(Whole::get));
        Self::assemble(pages, Playback { frame_size, fps: spec.fps.map(Positive::get), delays })
    }

    /// About the most bytes that [`Sprite::decode`] will hold at once, from the header alone. It refuses what that
    /// would refuse for its header.
    pub fn decode_cost(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<usize, Error> {
        Ok(match guarded(|| Source::open(spec, bytes)).unwrap_or_else(unreadable)? {
            Source::Canvas([width, height]) => {
                width as usize * height as usize * if spec.frame_size.is_some() { 8 } else { 4 }
            }
            Source::Raster(raster) => raster.cost(),
            Source::Svg(svg) => svg.cost(),
        })
    }

    pub(super) fn assemble(pages: Vec<Pixmap>, playback: Playback) -> Result<Self, Error> {
        playback.check(&pages)?;
        let pages: Vec<_> = pages.into_iter().map(|page| Arc::new(Image::new(page))).collect();
        let frames = match playback.frame_size {
            Some(size) => cut(pages[0].pixmap(), size).map_err(|error| error.at("frame_size"))?,
            None => pages.clone(),
        };
        let timing = Timing::new(frames.len(), playback.fps, &playback.delays);
        Ok(Self(Arc::new(Decoded { id: playback.hash(&pages), pages, playback, frames, timing })))
    }

    /// The sprite with every page changed, and the same frames and timing.
    pub(crate) fn repainted(&self, paint: impl FnMut(&Arc<Image>) -> Pixmap) -> Result<Self, Error> {
        Self::assemble(self.0.pages.iter().map(paint).collect(), self.0.playback.clone())
    }

    /// A description that needs no file, and decodes to this very sprite.
    pub fn to_spec(&self) -> Result<SpriteSpec, Error> {
        let Playback { frame_size, fps, delays } = &self.0.playback;
        Ok(SpriteSpec {
            base64: Some(Base64(encode::png(self.pages().iter().map(|page| page.pixmap()), delays)?.into())),
            frame_size: frame_size.map(|size| size.map(Whole)),
            fps: fps.map(Positive),
            ..SpriteSpec::default()
        })
    }

    /// The width and height of a frame.
    pub fn size(&self) -> [u32; 2] {
        let frame = self.0.frames[0].pixmap();
        [frame.width(), frame.height()]
    }

    /// How many frames it has; at least one.
    #[inline]
    pub fn frame_count(&self) -> u32 {
        self.0.frames.len() as u32
    }

    /// The whole image or sheet, or an animation's first frame.
    pub fn pixmap(&self) -> &Pixmap {
        self.0.pages[0].pixmap()
    }

    /// The bytes that it holds.
    pub fn memory(&self) -> usize {
        let bytes = |images: &[Arc<Image>]| images.len() * (images[0].pixmap().bytes().len() + FRAME_BYTES);
        bytes(&self.0.pages) + self.0.playback.frame_size.map_or(0, |_| bytes(&self.0.frames))
    }

    /// The hash of its pixels, frames and timing.
    pub fn id(&self) -> u128 {
        self.0.id
    }

    /// Whether the frame depends on the time.
    #[inline]
    pub fn is_animated(&self) -> bool {
        !matches!(self.0.timing, Timing::Still)
    }

    /// The frame that shows at this time of its loop.
    #[inline]
    pub fn frame_at(&self, seconds: f64) -> u32 {
        self.0.timing.frame_at(seconds)
    }

    /// One frame. A number past the last wraps round.
    #[inline]
    pub fn image(&self, frame: u32) -> &Arc<Image> {
        &self.0.frames[frame as usize % self.0.frames.len()]
    }

    /// An animation's frames, or else the one picture, which may be a sheet.
    pub(crate) fn pages(&self) -> &[Arc<Image>] {
        &self.0.pages
    }

    pub(super) fn playback(&self) -> &Playback {
        &self.0.playback
    }
}

impl Playback {
    fn check(&self, pages: &[Pixmap]) -> Result<(), Error> {
        let animated = pages.len() > 1;
        if pages.is_empty() || self.delays.len() != if animated { pages.len() } else { 0 } {
            return Err(Error::invalid("the sprite's frames and delays do not match; load it again"));
        }
        if animated && self.frame_size.is_some() {
            return Err(Error::invalid("an animation has its frames already; leave it out").at("frame_size"));
        }
        if !animated && self.fps.is_some() && self.frame_size.is_none() {
            return Err(Error::invalid("the image has one frame; give frame_size to cut it, or leave it out").at("fps"));
        }
        Ok(())
    }

    fn hash(&self, pages: &[Arc<Image>]) -> u128 {
        let mut hasher = Xxh3::new();
        let [width, height] = self.frame_size.unwrap_or_default().map(u64::from);
        for number in [width, height, self.fps.map_or(0, f64::to_bits)] {
            hasher.update(&number.to_le_bytes());
        }
        for page in pages {
            hasher.update(&page.id().0.to_le_bytes());
        }
        for delay in &self.delays {
            hasher.update([delay.0, delay.1].map(u16::to_le_bytes).as_flattened());
        }
        hasher.digest128()
    }
}

/// Cuts a sheet into frames, row by row. What is left over at the right and the bottom is no frame.
fn cut(sheet: &Pixmap, [width, height]: [u32; 2]) -> Result<Vec<Arc<Image>>, Error> {
    let empty = blank([width, height])?;
    let (columns, rows) = (sheet.width() / width, sheet.height() / height);
    let count = columns * rows;
    if count == 0 {
        let sheet = format!("{}x{}", sheet.width(), sheet.height());
        return Err(Error::invalid(format!(
            "a frame of {width}x{height} does not fit the {sheet} image; use a smaller one"
        )));
    }
    if count as usize > SPRITE_FRAMES {
        return Err(Error::limit(format!(
            "{count} frames are past the limit of {SPRITE_FRAMES} for a sprite; use larger frames, or several sheets"
        )));
    }
    let frame = |index: u32| {
        let (left, top) = ((index % columns * width) as usize, index / columns * height);
        let mut frame = empty.clone();
        for y in 0..height {
            frame.row_mut(y).copy_from_slice(&sheet.row(top + y)[left..][..width as usize]);
        }
        Arc::new(Image::new(frame))
    };
    Ok((0..count).map(frame).collect())
}
