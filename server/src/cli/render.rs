//! The `render` subcommand: runs a scene for a number of ticks without a server, and saves its picture.

use std::path::PathBuf;

use super::{
    Failure,
    event_file::EventFile,
    output::{print_summary, progress_bar},
    recording::{self, Recording},
};
use crate::{limits::Limits, scene::SceneSource};

/// Ticks stay below this number, so that JavaScript can hold every tick exactly.
const MAX_TICKS: u64 = 1 << 52;

#[derive(clap::Args)]
#[group(id = "render")]
pub(super) struct Flags {
    /// A .toml or .json file, a Tiled map, or a built-in scene
    scene: SceneSource,
    /// How many ticks to run
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..MAX_TICKS))]
    ticks: u64,
    /// Start the scripts' random numbers from this seed, not the scene's
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Write every event to this file, as a line of JSON each
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    #[command(flatten)]
    picture: recording::Flags,
}

pub(super) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let mut world = flags.scene.load_once(limits, flags.seed)?;
    let mut events = EventFile::create(flags.events.as_deref())?;
    let mut recording = Recording::begin(&flags.picture)?;
    let progress = progress_bar(flags.ticks);
    for done in 0..flags.ticks {
        if world.is_idle() && !recording.wants_every_tick() {
            world.skip(flags.ticks - done);
            break;
        }
        world.tick();
        events.update(&world)?;
        recording.after_tick(&mut world)?;
        progress.inc(1);
    }
    recording.finish(&mut world)?;
    progress.finish_and_clear();
    print_summary(&world, flags.picture.uses_stdout())?;
    events.finish()
}
