//! Saves the picture of a world for `render` and `replay`: the last frame as an image, or all frames as a GIF.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    num::NonZero,
    path::{Path, PathBuf},
};

use clap::{
    builder::{PathBufValueParser, TypedValueParser},
    error::ErrorKind,
};
use spritecast_engine::{PictureFormat, View, World, encode_picture, spec::Name};
use spritecast_protocol::{Fit, Pixmap, Rasterizer, Zoom, picture_size};
use spritecast_runtime::ViewRequest;

use super::{Failure, animation::Animation};
use crate::area::{ViewArea, view_request};

#[derive(clap::Args)]
#[group(id = "picture")]
pub(super) struct Flags {
    /// Save the last frame as .png or .bmp, or all frames as .gif
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(Output::new))]
    out: Option<Output>,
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
    /// Put only every Nth tick into a GIF
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZero<u32>,
}

#[derive(Clone)]
struct Output {
    path: PathBuf,
    /// The format of a still image, or `None` for a GIF.
    still: Option<PictureFormat>,
}

impl Output {
    fn new(path: PathBuf) -> Result<Self, &'static str> {
        let still = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Some(PictureFormat::Png),
            Some("bmp") => Some(PictureFormat::Bmp),
            Some("gif") => None,
            _ => return Err("the name gives no format; end it in .png, .bmp or .gif"),
        };
        Ok(Self { path, still })
    }

    /// The output is written to this path and then renamed, so that a failure leaves an existing file intact.
    fn temporary_path(&self) -> PathBuf {
        self.path.with_added_extension("part")
    }
}

enum Sink {
    Still(File, PictureFormat),
    Animation(Box<Animation<BufWriter<File>>>),
}

/// An output file that is being written. Dropping it unfinished removes the partial file.
pub(super) struct Recording<'a> {
    flags: &'a Flags,
    sink: Option<Sink>,
    request: ViewRequest,
    rasterizer: Rasterizer,
    /// Fixed at the first frame, because an animation cannot change its size.
    view: Option<View>,
    ticks: u64,
}

impl<'a> Recording<'a> {
    /// Creates the file at once, so that a path that cannot be written fails before the first tick.
    pub fn begin(flags: &'a Flags) -> Result<Self, Failure> {
        let request =
            view_request(flags.view, flags.follow.clone(), flags.zoom, flags.fit).unwrap_or_else(|(name, message)| {
                clap::Error::raw(ErrorKind::ValueValidation, format!("invalid value for '--{name}': {message}\n"))
                    .exit()
            });
        let open = |out: &Output| {
            let file = File::create(out.temporary_path()).map_err(|error| cannot_write(&out.path, error))?;
            Ok::<_, Failure>(match out.still {
                Some(format) => Sink::Still(file, format),
                None => Sink::Animation(Box::new(Animation::new(BufWriter::new(file)))),
            })
        };
        let sink = flags.out.as_ref().map(open).transpose()?;
        Ok(Self { flags, sink, request, rasterizer: Rasterizer::default(), view: None, ticks: 0 })
    }

    pub fn wants_every_tick(&self) -> bool {
        matches!(self.sink, Some(Sink::Animation(_)))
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
        let seconds = f64::from(self.flags.every.get()) / f64::from(world.settings().tick_rate.get());
        if let (Some(Sink::Animation(animation)), Some(out)) = (&mut self.sink, &self.flags.out) {
            animation.push(&picture, seconds).map_err(|error| cannot_write(&out.path, error))?;
        }
        Ok(())
    }

    pub fn finish(mut self, world: &mut World) -> Result<(), Failure> {
        if self.wants_every_tick() && self.view.is_none() {
            self.add_frame(world)?;
        }
        let (Some(sink), Some(out)) = (self.sink.take(), &self.flags.out) else { return Ok(()) };
        let written = match sink {
            Sink::Still(mut file, format) => file.write_all(&encode_picture(&self.draw(world)?, format)?),
            Sink::Animation(animation) => animation.finish().and_then(|mut file| file.flush()),
        };
        written
            .and_then(|()| fs::rename(out.temporary_path(), &out.path))
            .map_err(|error| cannot_write(&out.path, error))
    }

    fn draw(&mut self, world: &mut World) -> Result<Pixmap, Failure> {
        let view = self.view.get_or_insert_with(|| self.request.resolve(world.settings().size()));
        picture_size(view.rect, self.request.scale).map_err(|error| format!("--zoom: {error}"))?;
        let list = world.display(std::slice::from_ref(view)).remove(0);
        Ok(self.rasterizer.render(&list, self.request.scale.camera(list.view))?)
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.sink = None;
        if let Some(out) = &self.flags.out {
            fs::remove_file(out.temporary_path()).ok();
        }
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> Failure {
    format!("cannot write {}: {error}", path.display()).into()
}
