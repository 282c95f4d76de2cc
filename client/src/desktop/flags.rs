//! The desktop program's command-line flags. Their doc comments are the text of `--help`.

use std::{ffi::OsString, fmt::Display, num::NonZero, path::PathBuf, str::FromStr, time::Duration};

use clap::{Args, CommandFactory, Parser, ValueEnum, builder::NonEmptyStringValueParser, error::ErrorKind};
use spritecast_protocol::{Fit, Scale, WorldRect, Zoom};
use spritecast_video::{FrameRate, Target, limits::GIF_FRAME_RATE};

use super::{layout::MAX_WINDOW_SIDE, screenshot};
use crate::{
    codec::Codec,
    options::{Options, parse_view},
};

const DEFAULT_FPS: u32 = 60;
/// A GIF counts hundredths of a second, and so has no even rate of 60.
const DEFAULT_GIF_FPS: u32 = 25;

const KEYS_HELP: &str = "\
Keys:
  Esc   quit                  F3   show frame rate and bandwidth
  F1    pause or resume       F12  save a screenshot
  F2    outline what changes
  Drag with the middle button, or hold Alt and press the arrows, to scroll a large world.
  Other input goes to the server.";

/// Opens a window on a world of a spritecast server.
#[derive(Parser)]
#[command(name = "spritecast-client", version, after_help = KEYS_HELP)]
pub(super) struct Flags {
    /// The server: http, https, ws, wss or a bare host:port, with any path prefix
    #[arg(default_value = "http://127.0.0.1:7878")]
    url: String,
    /// The world to watch [default: main]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    world: Option<String>,
    /// The part of it to watch [default: in a window, all of a world of at most 4096 pixels a side; otherwise its
    /// top-left corner, at most 1920x1080]
    #[arg(long, value_name = "x,y,w,h", value_parser = parse_view, allow_hyphen_values = true)]
    view: Option<WorldRect>,
    /// Keep this object in the middle of the view
    #[arg(long, value_name = "ID")]
    follow: Option<String>,
    /// Draw Z pixels for each pixel of the world, from 1/1024 to 64
    #[arg(long, value_name = "Z", value_parser = Zoom::from_str, conflicts_with_all = ["fit", "scale", "size"])]
    zoom: Option<Zoom>,
    /// Draw at the largest zoom that fits this size; without --view, the whole world
    #[arg(long, value_name = "WxH", value_parser = Fit::from_str, conflicts_with_all = ["scale", "size"])]
    fit: Option<Fit>,
    /// What to be called in the world's events
    #[arg(long)]
    name: Option<String>,
    /// A token, if the server wants one
    #[arg(long, env = "SPRITECAST_TOKEN", value_name = "SECRET", hide_env_values = true)]
    token: Option<String>,
    /// How pictures are sent [default: auto]
    #[arg(long)]
    codec: Option<CodecChoice>,
    /// Ask for at most so many frames a second [default: one for each tick]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=240))]
    max_fps: Option<u32>,
    /// Run without a window or a display
    #[arg(long)]
    pub headless: bool,
    #[command(flatten)]
    pub window: WindowFlags,
    #[command(flatten, next_help_heading = "Exit")]
    pub exit: ExitFlags,
    /// On exit, save the picture as .png or .bmp
    #[arg(long, value_name = "FILE", value_parser = screenshot::parse_path)]
    pub screenshot: Option<PathBuf>,
    /// On exit, print what was received as a line of JSON
    #[arg(long)]
    pub stats: bool,
    /// Record to a .mp4, .mkv, .mov, .webm or .gif file, to an rtmp:// or srt:// address, or to - for raw RGBA on
    /// standard output. All but .gif and - need ffmpeg
    #[arg(long, value_name = "TARGET", help_heading = "Recording")]
    record: Option<OsString>,
    /// Frames a second of the recording, as in 30 or 59.94 [default: 60; for a GIF, 25]. To get fewer from the server, use
    /// --max-fps
    #[arg(long, value_name = "N", value_parser = FrameRate::from_str, requires = "record", help_heading = "Recording")]
    fps: Option<FrameRate>,
}

#[derive(Clone, Copy, ValueEnum)]
enum CodecChoice {
    Auto,
    Pixels,
    Sprites,
    Vector,
}

#[derive(Args)]
#[command(next_help_heading = "Window")]
pub(super) struct WindowFlags {
    /// Open at N times the view's size, as in 2 or 0.5
    #[arg(long, value_name = "N", value_parser = parse_scale, conflicts_with = "size")]
    pub scale: Option<f64>,
    /// Open at this size; the picture keeps its proportions
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[usize; 2]>,
    /// Open with the top-left corner here
    #[arg(long, value_name = "X,Y", value_parser = parse_position, allow_hyphen_values = true)]
    pub position: Option<[i16; 2]>,
    /// Leave out the title bar and the frame
    #[arg(long)]
    pub borderless: bool,
    /// Send Esc to the server, and do not quit on it
    #[arg(long)]
    pub send_escape: bool,
}

/// When to exit.
#[derive(Args, Clone, Copy)]
pub(super) struct ExitFlags {
    /// Exit once tick N or a later one is shown
    #[arg(long = "until-tick", value_name = "N")]
    pub tick: Option<u64>,
    /// Exit S seconds after the first frame
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    pub seconds: Option<Duration>,
}

impl Flags {
    /// Where to record to, and at what rate. Exits with status 2 if the target is invalid. It is not parsed by clap,
    /// whose error message would print it with any stream key in it.
    pub fn recording(&self) -> Option<(Target, FrameRate)> {
        let target = Target::parse(self.record.as_ref()?)
            .unwrap_or_else(|why| exit_with_usage(format_args!("invalid value for '--record': {why}")));
        let is_gif = matches!(target, Target::Gif(_));
        let default = FrameRate::new(if is_gif { DEFAULT_GIF_FPS } else { DEFAULT_FPS }, NonZero::<u32>::MIN);
        let rate = self.fps.unwrap_or(default);
        if is_gif && rate.get() > GIF_FRAME_RATE {
            exit_with_usage(format_args!("a GIF plays at most {GIF_FRAME_RATE} frames a second; lower --fps"));
        }
        Some((target, rate))
    }

    /// The connection's options, where flags override the URL. Exits with status 2 if the URL is invalid. The URL is
    /// not parsed by clap, whose error message would print it with any token in it.
    pub fn options(&self) -> Options {
        let mut options = Options::new(&self.url).unwrap_or_else(|error| exit_with_usage(error));
        if let Some(world) = &self.world {
            options = options.world(world);
        }
        if let Some(view) = self.view {
            options = options.view(view);
        }
        if let Some(id) = &self.follow {
            options = options.follow(id);
        }
        if let Some(name) = &self.name {
            options = options.name(name);
        }
        if let Some(secret) = self.token.as_ref().filter(|secret| !secret.is_empty()) {
            options = options.token(secret);
        }
        if let Some(scale) = self.zoom.map(Scale::Zoom).or(self.fit.map(Scale::Fit)) {
            options = options.with_scale(scale);
        }
        options = self.max_fps.into_iter().fold(options, Options::fps);
        match self.codec {
            Some(CodecChoice::Pixels) => options.codec(Codec::Pixels),
            Some(CodecChoice::Sprites) => options.codec(Codec::Sprites),
            // The URL has named a codec.
            None if options.offer != Codec::OFFER_ALL => options,
            None | Some(CodecChoice::Auto | CodecChoice::Vector) => options.vector(),
        }
    }
}

fn exit_with_usage(message: impl Display) -> ! {
    Flags::command().error(ErrorKind::ValueValidation, message).exit()
}

fn parse_pair<T: FromStr>(text: &str, separators: &[char]) -> Option<[T; 2]> {
    let (first, second) = text.split_once(separators)?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn parse_size(text: &str) -> Result<[usize; 2], String> {
    let size =
        parse_pair(text, &['x', 'X', '×']).filter(|size| size.iter().all(|side| (1..=MAX_WINDOW_SIDE).contains(side)));
    size.ok_or_else(|| format!("a size has 1 to {MAX_WINDOW_SIDE} pixels a side; write one as in 1280x720"))
}

fn parse_position(text: &str) -> Result<[i16; 2], &'static str> {
    parse_pair(text, &[',']).ok_or("a position is two whole numbers of screen pixels; write one as in 100,50")
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.01..=64.0).contains(scale)).ok_or("a scale is a number from 0.01 to 64")
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("this is no number of seconds; write one as in 5 or 0.5")
}
