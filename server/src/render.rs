//! The `render` subcommand: runs a scene for a number of ticks without a server, and saves its picture.

use std::path::{Path, PathBuf, absolute};

use spritecast_api::Limits;
use spritecast_documents::scene::SceneSource;

use crate::{
    Failure,
    event_file::EventFile,
    output::{print_summary, progress_bar},
    recording::{self, Recording, exit_with_invalid_value},
};

/// Ticks stay below this number, so that JavaScript can hold every tick exactly.
const MAX_TICKS: u64 = 1 << 52;

#[derive(clap::Args)]
#[group(id = "render")]
pub(crate) struct Flags {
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

impl Flags {
    /// Exits if writing the events would destroy the scene or the picture.
    fn check_events_file(&self) {
        let Some(events) = &self.events else { return };
        let resolve = |path: &Path| path.canonicalize().or_else(|_| absolute(path)).ok();
        let is_same = |other: &Path| resolve(other) == resolve(events);
        let message = match &self.scene {
            _ if events == Path::new("-") => "the summary goes to standard output; give a file",
            SceneSource::File(scene) if is_same(scene) => "this is the scene; give another file",
            _ if self.picture.out().is_some_and(is_same) => "--out has the same file; give another",
            _ => return,
        };
        exit_with_invalid_value("events", message);
    }
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    flags.check_events_file();
    let mut world = flags.scene.load_once(limits.for_scenes(), flags.seed)?;
    let mut recording = Recording::begin(&flags.picture)?;
    let mut events = EventFile::create(flags.events.as_deref())?;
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
