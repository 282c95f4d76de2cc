//! Saves the picture of a world for `render` and `replay`: the last frame as an image, or all frames as a video.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    num::NonZero,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use clap::error::ErrorKind;
use spritecast_api::{ViewArea, view_request};
use spritecast_engine::{PictureFormat, View, World, encode_picture, spec::Name};
use spritecast_protocol::{Fit, Pixmap, Rasterizer, Zoom, picture_size};
use spritecast_runtime::ViewRequest;
use spritecast_video::{FrameRate, Target, VideoWriter};

use crate::Failure;

#[derive(clap::Args)]
#[group(id = "picture")]
pub(crate) struct Flags {
    /// Save the last frame as .png or .bmp, or all frames as .gif, .mp4, .mkv, .mov, .webm and the like. Also takes an
    /// rtmp:// or srt:// address, or - for raw RGBA on standard output
    #[arg(long, value_name = "FILE")]
    out: Option<OsString>,
    /// The part of the world to draw [default: its top-left corner, at most 1920x1080, or with --fit all of it]
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true)]
    view: Option<ViewArea>,
    /// Centre the view on this object
    #[arg(long, value_name = "ID")]
    follow: Option<Name>,
    /// Pixels of the picture for each pixel of the world, from 1/1024 to 64 [default: 1]
    #[arg(long, value_name = "Z")]
    zoom: Option<Zoom>,
    /// Take the largest zoom at which the view fits this size
    #[arg(long, value_name = "WxH")]
    fit: Option<Fit>,
    /// Put only every Nth tick into a video
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZero<u32>,
}

impl Flags {
    pub fn out(&self) -> Option<&Path> {
        self.out.as_deref().map(Path::new)
    }

    /// Whether the frames go to standard output, so that nothing else may.
    pub fn uses_stdout(&self) -> bool {
        self.out.as_ref().is_some_and(|out| out == "-")
    }
}

enum Output {
    Still(PictureFormat),
    Video(Target),
}

impl Output {
    fn parse(text: &OsStr) -> Result<Self, String> {
        match Path::new(text).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Still(PictureFormat::Png)),
            Some("bmp") => Ok(Self::Still(PictureFormat::Bmp)),
            _ => Target::parse(text)
                .map(Self::Video)
                .map_err(|why| format!("{why}. Without ffmpeg, use .png, .bmp or .gif")),
        }
    }
}

/// An image or a GIF is written under another name and then renamed, so that a failure leaves an existing file intact.
/// Dropping this removes what was written.
struct PartialFile {
    path: PathBuf,
    final_path: PathBuf,
}

impl PartialFile {
    fn create(final_path: &Path) -> Result<Self, Failure> {
        let file = Self { path: final_path.with_added_extension("part"), final_path: final_path.into() };
        File::create(&file.path).map_err(|error| file.cannot_write(error))?;
        Ok(file)
    }

    fn commit(self) -> Result<(), Failure> {
        fs::rename(&self.path, &self.final_path).map_err(|error| self.cannot_write(error))
    }

    fn cannot_write(&self, error: std::io::Error) -> Failure {
        format!("cannot write {}: {error}", self.final_path.display()).into()
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// An output that is being written.
pub(crate) struct Recording<'a> {
    flags: &'a Flags,
    output: Option<Output>,
    /// From the first frame of a video on: its writer, and when a live stream is due its next frame.
    video: Option<(VideoWriter, Instant)>,
    /// Dropped after the writer, which has it open.
    partial_file: Option<PartialFile>,
    request: ViewRequest,
    rasterizer: Rasterizer,
    /// Fixed at the first frame, because a video cannot change its size.
    view: Option<View>,
    ticks: u64,
}

impl<'a> Recording<'a> {
    /// Fails at once, and not after the first ticks, if the output cannot be written.
    pub fn begin(flags: &'a Flags) -> Result<Self, Failure> {
        let request = view_request(flags.view, flags.follow.clone(), flags.zoom, flags.fit)
            .unwrap_or_else(|(name, message)| exit_with_invalid_value(name, &message));
        let out = flags.out.as_deref();
        let mut output = out.map(|out| Output::parse(out).unwrap_or_else(|why| exit_with_invalid_value("out", &why)));
        let is_renamed = matches!(output, Some(Output::Still(_) | Output::Video(Target::Gif(_))));
        let partial_file = out.filter(|_| is_renamed).map(|out| PartialFile::create(out.as_ref())).transpose()?;
        match (&mut output, &partial_file) {
            (Some(Output::Video(target)), Some(file)) => *target = Target::Gif(file.path.clone()),
            (Some(Output::Video(target)), None) => VideoWriter::check(target)?,
            _ => {}
        }
        let rasterizer = Rasterizer::default();
        Ok(Self { flags, output, video: None, partial_file, request, rasterizer, view: None, ticks: 0 })
    }

    pub fn wants_every_tick(&self) -> bool {
        matches!(self.output, Some(Output::Video(_)))
    }

    pub fn after_tick(&mut self, world: &mut World) -> Result<(), Failure> {
        self.ticks += 1;
        if self.wants_every_tick() && self.ticks.is_multiple_of(self.flags.every.get().into()) {
            self.add_frame(world)?;
        }
        Ok(())
    }

    fn add_frame(&mut self, world: &mut World) -> Result<(), Failure> {
        let picture = self.draw(world)?;
        let Some(Output::Video(target)) = &self.output else { return Ok(()) };
        let rate = FrameRate::new(world.settings().tick_rate.get(), self.flags.every);
        let (writer, due) = match &mut self.video {
            Some(video) => video.0.show(&picture).map(|()| video)?,
            none => none.insert((VideoWriter::start(target, &picture, rate)?, Instant::now())),
        };
        let seconds = rate.get().recip();
        if target.is_stream() {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            *due += Duration::from_secs_f64(seconds);
        }
        Ok(writer.hold(seconds)?)
    }

    pub fn finish(mut self, world: &mut World) -> Result<(), Failure> {
        match self.output {
            Some(Output::Still(format)) => {
                let image = encode_picture(&self.draw(world)?, format)?;
                if let Some(file) = &self.partial_file {
                    fs::write(&file.path, image).map_err(|error| file.cannot_write(error))?;
                }
            }
            Some(Output::Video(_)) if self.video.is_none() => self.add_frame(world)?,
            _ => {}
        }
        if let Some((writer, _)) = self.video {
            writer.finish()?;
        }
        self.partial_file.map_or(Ok(()), PartialFile::commit)
    }

    fn draw(&mut self, world: &mut World) -> Result<Pixmap, Failure> {
        let view = self.view.get_or_insert_with(|| self.request.resolve(world.settings().size()));
        picture_size(view.rect, self.request.scale).map_err(|error| format!("--zoom: {error}"))?;
        let list = world.display(std::slice::from_ref(view)).remove(0);
        Ok(self.rasterizer.render(&list, self.request.scale.camera(list.view))?)
    }
}

/// Reports a flag's value as clap does, but without repeating it: an address may hold the key of a stream.
pub(crate) fn exit_with_invalid_value(flag: &str, message: &str) -> ! {
    clap::Error::raw(ErrorKind::ValueValidation, format!("invalid value for '--{flag}': {message}\n")).exit()
}
