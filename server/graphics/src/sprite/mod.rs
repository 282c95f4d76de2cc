//! Sprites: decoded images with their frames and timing.
//!
//! A sprite has pages and frames. Its pages are the images of its file: one for a still image or a sprite sheet, and
//! several for an animation. Its frames are what an object shows: the pages themselves, or the cells of a sheet. An
//! atlas is a sheet whose frames have names and places of their own; its images are joined into one page.

mod atlas;
mod builder;
mod built_in;
pub(crate) mod editor;
pub(crate) mod frame;
mod grid;
pub(crate) mod names;
mod options;
mod playback;
pub(crate) mod pyramid;
mod sheet;
pub(crate) mod source;
pub(crate) mod spec;
mod stored;
#[cfg(test)]
mod tests;
pub(crate) mod timeline;

use std::{collections::BTreeMap, sync::Arc};

use spritecast_values::{Base64, Error, ErrorKind, is_default};

use self::{
    editor::FrameEditor,
    frame::FrameImage,
    names::{FrameNames, FrameRef, Label},
    playback::Playback,
    source::LoadContext,
    spec::SpriteSpec,
    timeline::Timeline,
};
use crate::{
    formats::{
        encode::{self, PictureFormat},
        pixels::{Reserve, Rows, area},
    },
    limits::{PLAIN_TILES, SPRITE_BYTES, SPRITE_PIXELS},
    panic::catch_panic,
};

/// An image, a sheet of frames or an animation. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sprite(Arc<SpriteData>);

#[derive(Debug)]
struct SpriteData {
    pages: Vec<FrameImage>,
    frames: Vec<FrameImage>,
    description: Arc<Description>,
    memory: usize,
}

/// The part of a sprite that painting does not change.
#[derive(Debug)]
struct Description {
    playback: Playback,
    frame_names: FrameNames,
    /// Of all the frames. `None` if the first always shows.
    timeline: Option<Timeline>,
    animations: BTreeMap<Label, Timeline>,
    warnings: Vec<String>,
    memory: usize,
}

impl Sprite {
    /// Decodes the file that `spec` names, whose bytes the caller has read. Without bytes, makes a blank canvas.
    pub fn decode(spec: &SpriteSpec, bytes: Option<&[u8]>) -> Result<Self, Error> {
        Self::decode_within(spec, bytes, &|_| Ok(()))
    }

    /// Decodes as [`Self::decode`] does, and asks `reserve` for the memory.
    pub fn decode_within(spec: &SpriteSpec, bytes: Option<&[u8]>, reserve: Reserve<'_>) -> Result<Self, Error> {
        Self::load(spec, bytes, &LoadContext::new(reserve))
    }

    /// Decodes as [`Self::decode`] does, with the files and the memory that `context` gives.
    pub fn load(spec: &SpriteSpec, bytes: Option<&[u8]>, context: &LoadContext<'_>) -> Result<Self, Error> {
        let reserve = |frame_bytes: usize, decoder_bytes: usize| match frame_bytes <= SPRITE_BYTES {
            true => (context.reserve)(frame_bytes + decoder_bytes),
            false => Err(Error::limit(format!(
                "the image is past the limit of {} MiB for a sprite, even when it is compressed; scale it down",
                SPRITE_BYTES >> 20
            ))),
        };
        options::check(spec)?;
        let decode = || match &spec.atlas {
            Some(atlas) => atlas::decode(spec, atlas, bytes, context, &reserve).map_err(|error| error.at("atlas")),
            None => source::decode(spec, bytes, context.fonts, &reserve),
        };
        let (pages, mut file) = catch_panic(decode).unwrap_or_else(decoder_panicked)?;
        let mut warnings = std::mem::take(&mut file.warnings);
        let playback = options::to_playback(spec, file, &pages)?;
        warnings.extend(playback.grid().and_then(|grid| grid.warning(pages[0].size())));
        let held = memory_of(&pages) + playback.memory();
        Self::from_pages(pages, playback, warnings, &|frame_bytes| reserve(held + frame_bytes, 0))
    }

    /// `reserve` is told the bytes of the frames that are cut from a sheet.
    fn from_pages(
        pages: Vec<FrameImage>,
        playback: Playback,
        warnings: Vec<String>,
        reserve: Reserve<'_>,
    ) -> Result<Self, Error> {
        let mismatch = || Error::invalid("the sprite's frames and delays do not match; load it again");
        let first = pages.first().ok_or_else(mismatch)?;
        let frames = match &*playback.regions(&pages)? {
            [] => pages.clone(),
            regions => {
                let place = if playback.frame_size.is_some() { "frame_size" } else { "atlas" };
                let is_about_cut = |error: &Error| error.kind() != ErrorKind::Memory;
                sheet::split(first, regions, reserve)
                    .map_err(|error| if is_about_cut(&error) { error.at(place) } else { error })?
            }
        };
        if !playback.fits(frames.len()) || pages.len() > 1 && playback.delays.len() != pages.len() {
            return Err(mismatch());
        }
        let (timeline, animations) = (playback.timeline(frames.len()), playback.named_timelines());
        let memory =
            playback.memory() + timeline.iter().chain(animations.values()).map(Timeline::memory).sum::<usize>();
        let frame_names = FrameNames::new(playback.frame_names());
        Ok(Self::new(
            pages,
            frames,
            Arc::new(Description { playback, frame_names, timeline, animations, warnings, memory }),
        ))
    }

    fn new(pages: Vec<FrameImage>, frames: Vec<FrameImage>, description: Arc<Description>) -> Self {
        let cut = if description.playback.is_sheet() { memory_of(&frames) } else { 0 };
        let memory = memory_of(&pages) + cut + description.memory;
        Self(Arc::new(SpriteData { pages, frames, description, memory }))
    }

    /// A copy in which `paint` has changed each page. The frame layout and the timing stay.
    pub(crate) fn repainted(&self, paint: &dyn Fn(&mut FrameEditor)) -> Self {
        let SpriteData { pages, frames, description, .. } = &*self.0;
        let repaint = |page| {
            let mut editor = FrameEditor::new(page, PLAIN_TILES / pages.len());
            paint(&mut editor);
            editor.finish()
        };
        let painted: Vec<_> = pages.iter().map(repaint).collect();
        let frames = match &*self.playback().regions(pages).expect("the sprite was cut so before") {
            [] => painted.clone(),
            regions => sheet::split_again(&pages[0], &painted[0], regions, frames),
        };
        Self::new(painted, frames, description.clone())
    }

    /// The whole image or sheet, or an animation's first frame, as a file. `reserve` is asked for the memory.
    pub fn to_file(&self, format: PictureFormat, reserve: Reserve<'_>) -> Result<Vec<u8>, Error> {
        encode::encode(&self.0.pages[0], format, reserve)
    }

    /// A spec that embeds the pixels as a PNG, and decodes to an identical sprite. `reserve` is asked for the memory.
    pub fn to_spec(&self, reserve: Reserve<'_>) -> Result<SpriteSpec, Error> {
        let pages: Vec<_> = self.pages().iter().map(|page| page as &dyn Rows).collect();
        let delays = if pages.len() > 1 { &self.playback().delays[..] } else { &[] };
        // The spec and its text take several times what the stored form does.
        let described = 4 * self.playback().memory();
        let file = encode::png(&pages, delays, &|bytes| reserve(described + bytes))?;
        Ok(SpriteSpec { base64: Some(Base64(file.into())), ..options::to_spec(self.playback()) })
    }

    /// The width and height of the first frame. Only the frames of an atlas can differ in size.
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
        self.playback().hash(&self.0.pages)
    }

    /// The pixels in all the frames.
    pub fn frame_pixels(&self) -> u64 {
        self.0.frames.iter().map(|frame| area(frame.size())).sum()
    }

    /// The pixels that painting makes again, unless the sprite is large: those of its frames, or of an atlas and its page.
    pub fn painted_pixels(&self) -> u64 {
        self.frame_pixels() + if self.playback().options.regions.is_empty() { 0 } else { area(self.page_size()) }
    }

    /// Whether it has options, or a length, that the first release cannot load.
    pub fn exceeds_first_release(&self) -> bool {
        let playback = self.playback();
        !is_default(&playback.options)
            || options::needs_durations(playback)
            || self.pages().len() > 1 && self.frame_pixels() > SPRITE_PIXELS
    }

    /// Where the sprite may not be what its author meant, each with a cause and a cure. These are not stored.
    pub fn warnings(&self) -> &[String] {
        &self.0.description.warnings
    }

    /// The names that its atlas gives the frames, in order.
    pub fn frame_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.playback().frame_names()
    }

    /// The names of its animations, in order of name.
    pub fn animation_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.description.animations.keys().map(|name| &**name)
    }

    /// The number of a frame. One past the last wraps around.
    #[inline]
    pub fn find_frame(&self, frame: &FrameRef) -> Result<u32, Error> {
        Ok(self.0.description.frame_names.find(frame, self.frame_names())? % self.frame_count())
    }

    /// The timeline of a named animation, or without a name that of all the frames, which a still sprite lacks.
    #[inline]
    pub fn timeline(&self, animation: Option<&str>) -> Result<Option<&Timeline>, Error> {
        let Description { timeline, animations, .. } = &*self.0.description;
        let Some(name) = animation else { return Ok(timeline.as_ref()) };
        let unknown = || names::unknown("animation", name, self.animation_names(), "add it to the sprite's animations");
        animations.get(name).map(Some).ok_or_else(unknown)
    }

    /// Whether the frame depends on the time, without a named animation.
    #[inline]
    pub fn is_animated(&self) -> bool {
        self.0.description.timeline.is_some()
    }

    /// The number of the frame that shows `seconds` after all the frames began to play.
    #[inline]
    pub fn frame_at(&self, seconds: f64) -> u32 {
        self.0.description.timeline.as_ref().map_or(0, |timeline| timeline.frame_at(seconds, None))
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

    /// How many more copies of a page's pixels its frames hold, rounded up. The frames of an atlas may overlap.
    pub(crate) fn copies_in_frames(&self) -> usize {
        match self.playback().options.regions.is_empty() {
            true => self.playback().is_sheet().into(),
            false => self.frame_pixels().div_ceil(area(self.page_size())) as usize,
        }
    }

    fn playback(&self) -> &Playback {
        &self.0.description.playback
    }
}

fn memory_of(frames: &[FrameImage]) -> usize {
    frames.iter().map(|frame| size_of::<FrameImage>() + frame.memory()).sum()
}

fn decoder_panicked<T>() -> Result<T, Error> {
    Err(Error::invalid("the image is damaged, and its decoder gave up; save it again"))
}
