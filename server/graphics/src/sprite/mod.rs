//! Sprites: decoded images with their frames and timing.
//!
//! A sprite has pages and frames. Its pages are the images of its file: one for a still image or a sprite sheet, and
//! several for an animation. Its frames are what an object shows: the pages themselves, or the cells of a sheet.

mod builder;
mod built_in;
pub(crate) mod editor;
pub(crate) mod frame;
mod playback;
pub(crate) mod pyramid;
mod sheet;
mod source;
pub(crate) mod spec;
mod stored;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use spritecast_values::{Base64, Error, Positive, Whole};

use self::{
    editor::FrameEditor,
    frame::FrameImage,
    playback::{Playback, Timing},
    source::Source,
    spec::SpriteSpec,
};
use crate::{
    formats::{
        encode::{self, PictureFormat},
        pixels::{Reserve, Rows},
    },
    limits::{PLAIN_TILES, SPRITE_BYTES},
    panic::catch_panic,
};

/// An image, a sheet of frames or an animation. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sprite(Arc<SpriteData>);

#[derive(Debug)]
struct SpriteData {
    pages: Vec<FrameImage>,
    playback: Playback,
    frames: Vec<FrameImage>,
    timing: Timing,
    memory: usize,
}

impl Sprite {
    /// Decodes the file that `spec` names, whose bytes the caller has read. Without bytes, makes a blank canvas.
    pub fn decode(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<Self, Error> {
        Self::decode_within(spec, bytes, &|_| Ok(()))
    }

    /// Decodes as [`Self::decode`] does, and asks `reserve` for the memory. What a large image compresses to shows only
    /// as it is decoded, so the amount grows. A bad header fails before any is asked for.
    pub fn decode_within(spec: &SpriteSpec, bytes: Option<&[u8]>, reserve: Reserve<'_>) -> Result<Self, Error> {
        let reserve_frames = |frame_bytes: usize, decoder_bytes: usize| match frame_bytes <= SPRITE_BYTES {
            true => reserve(frame_bytes + decoder_bytes),
            false => Err(Error::limit(format!(
                "the image is past the limit of {} MiB for a sprite, even when it is compressed; scale it down",
                SPRITE_BYTES >> 20
            ))),
        };
        let decode = || {
            let source = Source::open(spec, bytes)?;
            let cost = source.decode_cost();
            reserve(cost)?;
            source.decode(spec, &|frame_bytes| reserve_frames(frame_bytes, cost))
        };
        let (pages, delays) = catch_panic(decode).unwrap_or_else(decoder_panicked)?;
        let playback = Playback {
            frame_size: spec.frame_size.map(|size| size.map(Whole::get)),
            fps: spec.fps.map(Positive::get),
            delays,
        };
        let page_bytes = memory_of(&pages);
        Self::from_pages(pages, playback, &|frame_bytes| reserve_frames(page_bytes + frame_bytes, 0))
    }

    /// `reserve` is told the bytes of the frames that are cut from a sheet.
    fn from_pages(pages: Vec<FrameImage>, playback: Playback, reserve: Reserve<'_>) -> Result<Self, Error> {
        playback.check(&pages)?;
        let cells = playback.frame_size.map(|size| sheet::split(&pages[0], size, reserve)).transpose()?;
        Ok(Self::new(pages, cells, playback))
    }

    /// `cells` are the frames of a sheet.
    fn new(pages: Vec<FrameImage>, cells: Option<Vec<FrameImage>>, playback: Playback) -> Self {
        let memory = memory_of(&pages) + cells.as_deref().map_or(0, memory_of);
        let frames = cells.unwrap_or_else(|| pages.clone());
        let timing = Timing::new(frames.len(), playback.fps, &playback.delays);
        Self(Arc::new(SpriteData { pages, playback, frames, timing, memory }))
    }

    /// A copy in which `paint` has changed each page. The frame layout and the timing stay.
    pub(crate) fn repainted(&self, paint: &dyn Fn(&mut FrameEditor)) -> Self {
        let SpriteData { pages, playback, frames, .. } = &*self.0;
        let repaint = |page| {
            let mut editor = FrameEditor::new(page, PLAIN_TILES / pages.len());
            paint(&mut editor);
            editor.finish()
        };
        let painted: Vec<_> = pages.iter().map(repaint).collect();
        let cells = playback.frame_size.map(|_| sheet::split_again(&pages[0], &painted[0], frames));
        Self::new(painted, cells, playback.clone())
    }

    /// The whole image or sheet, or an animation's first frame, as a file. `reserve` is asked for the memory.
    pub fn to_file(&self, format: PictureFormat, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
        encode::encode(&self.0.pages[0], format, reserve)
    }

    /// A spec that embeds the pixels as a PNG, and decodes to an identical sprite. `reserve` is asked for the memory.
    pub fn to_spec(&self, reserve: Reserve<'_>) -> Result<SpriteSpec, Error> {
        let Playback { frame_size, fps, delays } = &self.0.playback;
        let pages: Vec<_> = self.pages().iter().map(|page| page as &dyn Rows).collect();
        Ok(SpriteSpec {
            base64: Some(Base64(encode::png(&pages, delays, reserve)?.into())),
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

    /// The bytes that the sprite holds.
    pub fn memory(&self) -> usize {
        self.0.memory
    }

    /// Whether both are clones of one sprite, and so share their memory.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The hash of the sprite's pixels, frame layout and timing. After a large sprite is painted on, the first call reads
    /// all its pixels.
    pub fn id(&self) -> u128 {
        self.0.playback.hash(&self.0.pages)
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
    pub(crate) fn pages(&self) -> &[FrameImage] {
        &self.0.pages
    }

    /// Whether the frames are cut from a sheet, and so are a second copy of its pixels.
    pub(crate) fn is_sheet(&self) -> bool {
        self.0.playback.frame_size.is_some()
    }

    fn playback(&self) -> &Playback {
        &self.0.playback
    }
}

fn memory_of(frames: &[FrameImage]) -> usize {
    frames.iter().map(|frame| size_of::<FrameImage>() + frame.memory()).sum()
}

fn decoder_panicked<T>() -> Result<T, Error> {
    Err(Error::invalid("the image is damaged, and its decoder gave up; save it again"))
}
