//! Sprites: decoded images with their frames and timing.
//!
//! A sprite has pages and frames. Its pages are the images of its file: one for a still image or a sprite sheet, and
//! several for an animation. Its frames are what an object shows: the pages themselves, or the cells of a sheet.

mod built_in;
pub(crate) mod frame;
mod playback;
pub(crate) mod pyramid;
mod source;
pub(crate) mod spec;
mod stored;

use std::sync::Arc;

use spritecast_protocol::{Image, Pixmap};
use spritecast_values::{Base64, Error, Positive, Whole};

use self::{
    frame::FrameImage,
    playback::{Playback, Timing},
    source::Source,
    spec::SpriteSpec,
};
use crate::{
    formats::{encode, pixels::blank},
    limits::SPRITE_FRAMES,
    panic::catch_panic,
};

/// The memory of a frame besides its pixels.
const FRAME_OVERHEAD_BYTES: usize = 128;

/// An image, a sheet of frames or an animation. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sprite(Arc<SpriteData>);

#[derive(Debug)]
struct SpriteData {
    id: u128,
    pages: Vec<Arc<Image>>,
    playback: Playback,
    frames: Vec<FrameImage>,
    timing: Timing,
}

impl Sprite {
    /// Decodes the file that `spec` names, whose bytes the caller has read. Without bytes, makes a blank canvas.
    pub fn decode(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<Self, Error> {
        let (pages, delays) =
            catch_panic(|| Source::open(spec, bytes)?.decode(spec)).unwrap_or_else(decoder_panicked)?;
        let frame_size = spec.frame_size.map(|size| size.map(Whole::get));
        Self::from_pages(pages, Playback { frame_size, fps: spec.fps.map(Positive::get), delays })
    }

    /// Estimates the most bytes that [`Sprite::decode`] will hold at once, without decoding pixels. A bad header fails
    /// here as it would there.
    pub fn decode_cost(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<usize, Error> {
        Ok(match catch_panic(|| Source::open(spec, bytes)).unwrap_or_else(decoder_panicked)? {
            Source::Canvas([width, height]) => {
                width as usize * height as usize * if spec.frame_size.is_some() { 8 } else { 4 }
            }
            Source::Raster(raster) => raster.decode_cost(),
            Source::Svg(svg) => svg.decode_cost(),
        })
    }

    fn from_pages(pages: Vec<Pixmap>, playback: Playback) -> Result<Self, Error> {
        playback.check(&pages)?;
        let pages: Vec<_> = pages.into_iter().map(|page| Arc::new(Image::new(page))).collect();
        let frames = match playback.frame_size {
            Some(size) => split_sheet(pages[0].pixmap(), size).map_err(|error| error.at("frame_size"))?,
            None => pages.clone(),
        };
        let frames: Vec<_> = frames.iter().map(FrameImage::new).collect();
        let timing = Timing::new(frames.len(), playback.fps, &playback.delays);
        Ok(Self(Arc::new(SpriteData { id: playback.hash(&pages), pages, playback, frames, timing })))
    }

    /// A copy in which `paint` has replaced each page. The frame layout and the timing stay.
    pub(crate) fn repainted(&self, paint: impl FnMut(&Arc<Image>) -> Pixmap) -> Result<Self, Error> {
        Self::from_pages(self.0.pages.iter().map(paint).collect(), self.0.playback.clone())
    }

    /// A spec that embeds the pixels as a PNG, and decodes to an identical sprite.
    pub fn to_spec(&self) -> Result<SpriteSpec, Error> {
        let Playback { frame_size, fps, delays } = &self.0.playback;
        let pages: Vec<_> = self.pages().iter().map(|page| page.pixmap()).collect();
        Ok(SpriteSpec {
            base64: Some(Base64(encode::png(&pages, delays)?.into())),
            frame_size: frame_size.map(|size| size.map(Whole)),
            fps: fps.map(Positive),
            ..SpriteSpec::default()
        })
    }

    /// The width and height of a frame.
    pub fn size(&self) -> [u32; 2] {
        self.0.frames[0].size()
    }

    /// The width and height of the whole image or sheet.
    pub fn page_size(&self) -> [u32; 2] {
        self.0.pages[0].size()
    }

    /// The number of frames, which is at least one.
    #[inline]
    pub fn frame_count(&self) -> u32 {
        self.0.frames.len() as u32
    }

    /// The whole image or sheet, or an animation's first frame.
    pub fn pixmap(&self) -> &Pixmap {
        self.0.pages[0].pixmap()
    }

    /// The bytes that the sprite holds.
    pub fn memory(&self) -> usize {
        let bytes = |images: &[Arc<Image>]| images.len() * (images[0].pixmap().bytes().len() + FRAME_OVERHEAD_BYTES);
        bytes(&self.0.pages)
            + self.0.playback.frame_size.map_or(0, |_| self.0.frames.iter().map(FrameImage::memory).sum())
    }

    /// The hash of the sprite's pixels, frame layout and timing.
    pub fn id(&self) -> u128 {
        self.0.id
    }

    /// Whether the frame depends on the time.
    #[inline]
    pub fn is_animated(&self) -> bool {
        !matches!(self.0.timing, Timing::Still)
    }

    /// The number of the frame that shows `seconds` after the animation started. Animations loop.
    #[inline]
    pub fn frame_at(&self, seconds: f64) -> u32 {
        self.0.timing.frame_at(seconds)
    }

    /// The image of one frame. A number past the last frame wraps around.
    #[inline]
    pub fn image(&self, frame: u32) -> &FrameImage {
        &self.0.frames[frame as usize % self.0.frames.len()]
    }

    /// An animation's frames, or else the one image, which may be a sheet.
    pub(crate) fn pages(&self) -> &[Arc<Image>] {
        &self.0.pages
    }

    fn playback(&self) -> &Playback {
        &self.0.playback
    }
}

/// Splits a sheet into frames, row by row. Partial cells at the right and the bottom are dropped.
fn split_sheet(sheet: &Pixmap, [width, height]: [u32; 2]) -> Result<Vec<Arc<Image>>, Error> {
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

fn decoder_panicked<T>() -> Result<T, Error> {
    Err(Error::invalid("the image is damaged, and its decoder gave up; save it again"))
}
