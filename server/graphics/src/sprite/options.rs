//! Converts between a sprite's spec, together with what its file says, and its [`Playback`].

use std::collections::BTreeMap;

use spritecast_values::{CollectByInsertion, Error, List, Positive, Whole};

use super::{
    frame::FrameImage,
    names::{FrameNames, FrameRef, Label},
    playback::{Animation, Options, Playback},
    spec::{AnimationSpec, FrameDuration, Looping, SpriteSpec},
};
use crate::{
    formats::{
        atlas::AtlasSpec,
        delay::Delay,
        metadata::{Metadata, Tag, TagFrames},
    },
    limits::ANIMATION_STEPS,
};

/// Rejects options that do not go together, whatever the file holds.
pub(super) fn check(spec: &SpriteSpec) -> Result<(), Error> {
    let (needs_grid, cut_by_atlas) =
        ("this is for a sheet; give frame_size too, or leave it out", "the atlas places the frames; leave it out");
    let (has_grid, has_atlas) = (spec.frame_size.is_some(), spec.atlas.is_some());
    let conflicts = [
        ("base64", spec.file.is_some() && spec.base64.is_some(), "a sprite has one source; give file or base64"),
        ("frame_size", has_atlas && has_grid, cut_by_atlas),
        ("width", has_atlas && spec.width.is_some(), cut_by_atlas),
        ("height", has_atlas && spec.height.is_some(), cut_by_atlas),
        ("margin", !has_grid && spec.margin.is_some(), needs_grid),
        ("spacing", !has_grid && spec.spacing.is_some(), needs_grid),
        ("frame_count", !has_grid && spec.frame_count.is_some(), needs_grid),
        ("files", !has_atlas && !spec.files.is_empty(), "these are for an atlas; give atlas too, or use base64"),
    ];
    let conflict = conflicts.into_iter().find(|(_, applies, _)| *applies);
    conflict.map_or(Ok(()), |(field, _, why)| Err(Error::invalid(why).at(field)))
}

pub(super) fn to_playback(spec: &SpriteSpec, file: Metadata, pages: &[FrameImage]) -> Result<Playback, Error> {
    let looping = spec.looping.unwrap_or(Looping::Forever);
    let mut playback = Playback {
        frame_size: spec.frame_size.map(|size| size.map(Whole::get)),
        fps: spec.fps.map(Positive::get),
        delays: file.delays,
        options: Options {
            margin: spec.margin.map_or(0, Whole::get),
            spacing: spec.spacing.map_or(0, Whole::get),
            frame_count: spec.frame_count.map(Whole::get),
            regions: file.regions,
            passes: None,
            animations: BTreeMap::new(),
        },
    };
    let frame_count = playback.regions(pages)?.len().max(pages.len());
    if pages.len() == 1 && !playback.is_sheet() {
        let timed = spec.fps.map(|_| "fps").or(spec.durations.as_ref().map(|_| "durations"));
        if let Some(field) = timed {
            return Err(Error::invalid("the image has one frame; give frame_size to cut it, or leave it out").at(field));
        }
    }
    if let Some(durations) = &spec.durations {
        playback.delays = to_delays(durations, frame_count)?;
    }
    playback.options.passes = looping.passes(file.passes).filter(|_| frame_count > 1);
    let finder = FrameFinder { names: FrameNames::new(playback.frame_names()), playback: &playback, frame_count };
    playback.options.animations = finder.animations(spec, looping, &file.tags)?;
    Ok(playback)
}

fn to_delays(durations: &[FrameDuration], frames: usize) -> Result<Vec<Delay>, Error> {
    if durations.len() != frames {
        let message = format!("there are {} durations for {frames} frames; give one for each", durations.len());
        return Err(Error::invalid(message).at("durations"));
    }
    Ok(durations.iter().map(|duration| duration.0).collect())
}

/// Turns the names and ranges of frames in animations into their numbers.
struct FrameFinder<'a> {
    names: FrameNames,
    playback: &'a Playback,
    frame_count: usize,
}

impl FrameFinder<'_> {
    /// The spec's animations, and those of the file that have other names.
    fn animations(
        &self,
        spec: &SpriteSpec,
        looping: Looping,
        tags: &[Tag],
    ) -> Result<BTreeMap<Label, Animation>, Error> {
        let (mut animations, mut steps) = (BTreeMap::new(), 0);
        let own = spec.animations.iter().map(|(name, run)| (name.clone(), self.of_spec(run, looping)));
        let of_file = tags.iter().filter_map(|tag| Some((Label::new(&tag.name)?, self.of_tag(tag, looping))));
        for (name, animation) in own.chain(of_file) {
            let animation = animation.map_err(|error| error.at(&*name).at("animations"))?;
            steps += animation.frames.len();
            if steps > ANIMATION_STEPS {
                return Err(too_many_steps().at("animations"));
            }
            animations.entry(name).or_insert(animation);
        }
        Ok(animations)
    }

    fn of_spec(&self, spec: &AnimationSpec, looping: Looping) -> Result<Animation, Error> {
        let frames: Vec<_> = match (&spec.frames, &spec.from, &spec.to) {
            (Some(frames), None, None) => {
                let find = |(index, frame)| self.find(frame).map_err(|error| error.at(format_args!("frames[{index}]")));
                frames.iter().enumerate().map(find).collect::<Result<_, _>>()?
            }
            (None, Some(from), Some(to)) => {
                span(self.find(from).map_err(|error| error.at("from"))?, self.find(to).map_err(|error| error.at("to"))?)
            }
            _ => return Err(Error::invalid("it is not clear which frames it has; give either frames, or from and to")),
        };
        let delays = spec.durations.as_ref().map(|durations| to_delays(durations, frames.len())).transpose()?;
        let passes = spec.looping.unwrap_or(looping).passes(None);
        Ok(Animation { frames, fps: spec.fps.map(Positive::get), delays: delays.unwrap_or_default(), passes })
    }

    fn of_tag(&self, tag: &Tag, looping: Looping) -> Result<Animation, Error> {
        let mut frames: Vec<_> = match &tag.frames {
            TagFrames::Span([from, to]) => span(self.within(*from)?, self.within(*to)?),
            TagFrames::Listed(names) => {
                let find = |name: &String| self.within(self.names.find_name(name, self.playback.frame_names())?);
                names.iter().map(find).collect::<Result<_, _>>()?
            }
        };
        let mut passes = looping.passes(tag.passes);
        if tag.bounces && frames.len() > 1 {
            let leg = frames.len() - 1;
            frames.extend(frames[1..leg].iter().rev().copied().collect::<Vec<_>>());
            // The file counts the way there and the way back as a pass each.
            if let (Looping::File, Some(legs)) = (looping, tag.passes) {
                let steps = Some(legs as usize * leg + 1).filter(|&steps| steps <= ANIMATION_STEPS);
                frames = frames.into_iter().cycle().take(steps.ok_or_else(too_many_steps)?).collect();
                passes = Some(1);
            }
        }
        Ok(Animation { frames, passes, ..Animation::default() })
    }

    fn find(&self, frame: &FrameRef) -> Result<u32, Error> {
        self.within(self.names.find(frame, self.playback.frame_names())?)
    }

    fn within(&self, frame: u32) -> Result<u32, Error> {
        let last = self.frame_count - 1;
        match frame as usize <= last {
            true => Ok(frame),
            false => Err(Error::invalid(format!("the sprite has no frame {frame}; use a number from 0 to {last}"))),
        }
    }
}

/// The numbers from one to the other, up or down, with both ends.
fn span(from: u32, to: u32) -> Vec<u32> {
    if from <= to { (from..=to).collect() } else { (to..=from).rev().collect() }
}

fn too_many_steps() -> Error {
    Error::limit(format!(
        "the animations are past the limit of {ANIMATION_STEPS} frames in all; use fewer or shorter ones"
    ))
}

/// The spec that gives this playback again, once it has the pages as a PNG or an APNG.
pub(super) fn to_spec(playback: &Playback) -> SpriteSpec {
    let Playback { frame_size, fps, delays, options } = playback;
    let Options { margin, spacing, frame_count, regions, passes, animations } = options;
    let durations = |delays: &[Delay]| List::new(delays.iter().copied().map(FrameDuration).collect());
    let animation = |Animation { frames, fps, delays, passes }: &Animation| AnimationSpec {
        frames: List::new(frames.iter().map(|&frame| FrameRef::Number(Whole(frame))).collect()),
        fps: fps.map(Positive),
        durations: durations(delays),
        looping: Some(passes.map_or(Looping::Forever, Looping::Passes)),
        ..AnimationSpec::default()
    };
    SpriteSpec {
        frame_size: frame_size.map(|size| size.map(Whole)),
        margin: (*margin > 0).then_some(Whole(*margin)),
        spacing: (*spacing > 0).then_some(Whole(*spacing)),
        frame_count: frame_count.map(Whole),
        atlas: (!regions.is_empty()).then(|| AtlasSpec::of_regions(regions)),
        fps: fps.map(Positive),
        durations: if needs_durations(playback) { durations(delays) } else { None },
        animations: animations.iter().map(|(name, run)| (name.clone(), animation(run))).collect_by_insertion(),
        looping: passes.map(Looping::Passes),
        ..SpriteSpec::default()
    }
}

/// Whether there are delays that an APNG of the pages cannot hold.
pub(super) fn needs_durations(playback: &Playback) -> bool {
    playback.delays.iter().any(|delay| playback.is_sheet() || delay.is_too_short_for_browsers())
}
