//! A sprite's frame layout, timing and named animations, in the form that journals and snapshots store.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use spritecast_values::{CollectByInsertion, Error, is_default};
use xxhash_rust::xxh3::Xxh3;

use super::{
    frame::FrameImage,
    grid::Grid,
    names::Label,
    timeline::{Timeline, Timing},
};
use crate::formats::{atlas::Region, delay::Delay};

/// The rate of a named animation that is given no timing.
const DEFAULT_FPS: f64 = 10.0;

/// How a sprite is cut into frames, and how those are played.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Playback {
    /// Splits a sheet into frames of this size.
    pub frame_size: Option<[u32; 2]>,
    pub fps: Option<f64>,
    /// One for each frame, or none.
    pub delays: Vec<Delay>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Options,
}

/// The part of a [`Playback`] that the first release does not know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    #[serde(skip_serializing_if = "is_default")]
    pub margin: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub spacing: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub frame_count: Option<u32>,
    /// The frames of an atlas.
    #[serde(skip_serializing_if = "is_default")]
    pub regions: Vec<Region>,
    /// How often all the frames play. `None` for ever.
    #[serde(skip_serializing_if = "is_default")]
    pub passes: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub animations: BTreeMap<Label, Animation>,
}

/// A named run of frames. Without `fps` or `delays` it has the sprite's timing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Animation {
    pub frames: Vec<u32>,
    pub fps: Option<f64>,
    pub delays: Vec<Delay>,
    pub passes: Option<u32>,
}

impl Playback {
    pub fn grid(&self) -> Option<Grid> {
        let Options { margin, spacing, frame_count, .. } = self.options;
        self.frame_size.map(|frame_size| Grid { frame_size, margin, spacing, frame_count })
    }

    /// Whether the frames are cut from the page.
    pub fn is_sheet(&self) -> bool {
        self.frame_size.is_some() || !self.options.regions.is_empty()
    }

    /// Where the frames lie in the page. Empty if the pages themselves are the frames.
    pub fn regions(&self, pages: &[FrameImage]) -> Result<Cow<'_, [Region]>, Error> {
        if pages.len() > 1 && self.frame_size.is_some() {
            return Err(Error::invalid("an animation has its frames already; leave it out").at("frame_size"));
        }
        match self.grid() {
            Some(grid) => grid.regions(pages[0].size()).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.options.regions)),
        }
    }

    /// The names that an atlas gives the frames.
    pub fn frame_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.options.regions.iter().map(|region| &*region.name)
    }

    /// Whether the timing and the animations suit a sprite of so many frames.
    pub fn fits(&self, frames: usize) -> bool {
        let fits = |Animation { frames: steps, delays, .. }: &Animation| {
            steps.iter().max().is_some_and(|&last| (last as usize) < frames) && [0, steps.len()].contains(&delays.len())
        };
        [0, frames].contains(&self.delays.len()) && self.options.animations.values().all(fits)
    }

    /// The timeline of all the frames, unless the first one always shows. `fps` overrides the delays.
    pub fn timeline(&self, frames: usize) -> Option<Timeline> {
        let frames: Vec<_> = (0..frames as u32).collect();
        let timing = self.timing_of(&frames).filter(|_| frames.len() > 1)?;
        Some(Timeline::new(frames, timing, self.options.passes))
    }

    pub fn named_timelines(&self) -> BTreeMap<Label, Timeline> {
        let timeline = |Animation { frames, fps, delays, passes }: &Animation| {
            let timing = match fps {
                Some(fps) => Timing::FixedRate(*fps),
                None if !delays.is_empty() => Timing::of_delays(delays.iter().copied()),
                None => self.timing_of(frames).unwrap_or(Timing::FixedRate(DEFAULT_FPS)),
            };
            Timeline::new(frames.clone(), timing, *passes)
        };
        self.options
            .animations
            .iter()
            .map(|(name, animation)| (name.clone(), timeline(animation)))
            .collect_by_insertion()
    }

    fn timing_of(&self, frames: &[u32]) -> Option<Timing> {
        let delays = || Timing::of_delays(frames.iter().map(|&frame| self.delays[frame as usize]));
        self.fps.map(Timing::FixedRate).or_else(|| (!self.delays.is_empty()).then(delays))
    }

    /// About the bytes of the names and the animations, with the indexes that a sprite makes of them.
    pub fn memory(&self) -> usize {
        const ENTRY: usize = 192;
        let Options { regions, animations, .. } = &self.options;
        regions.iter().map(|region| ENTRY + 3 * region.name.len()).sum::<usize>()
            + animations.iter().map(|(name, run)| ENTRY + name.len() + 8 * run.frames.len()).sum::<usize>()
    }

    /// The hash of the pages and of all this.
    pub fn hash(&self, pages: &[FrameImage]) -> u128 {
        let mut hasher = Xxh3::new();
        let [width, height] = self.frame_size.unwrap_or_default().map(u64::from);
        for number in [width, height, self.fps.map_or(0, f64::to_bits)] {
            hasher.update(&number.to_le_bytes());
        }
        for page in pages {
            hasher.update(&page.image_hash().0.to_le_bytes());
        }
        for delay in &self.delays {
            hasher.update([delay.0, delay.1].map(u16::to_le_bytes).as_flattened());
        }
        if !is_default(&self.options) {
            hasher.update(&serde_json::to_vec(&self.options).expect("the options are plain data"));
        }
        hasher.digest128()
    }
}
