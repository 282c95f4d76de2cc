//! The `render` subcommand.

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use spritecast_engine::World;

use super::{
    Failure, print,
    recording::{self, Recording},
};
use crate::{limits::Limits, scene::Source};

/// No world counts further, so that JavaScript holds every tick exactly.
const MOST_TICKS: u64 = 1 << 52;

#[derive(clap::Args)]
#[group(id = "render")]
pub(super) struct Flags {
    /// A .toml or .json file, or a built-in scene
    scene: Source,
    /// How many ticks to run
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..MOST_TICKS))]
    ticks: u64,
    #[command(flatten)]
    picture: recording::Flags,
}

pub(super) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let mut world = flags.scene.load_once(limits)?;
    let mut recording = Recording::begin(&flags.picture)?;
    let progress = progress_bar(flags.ticks);
    for done in 0..flags.ticks {
        if world.is_still() && !recording.wants_every_tick() {
            world.skip(flags.ticks - done);
            break;
        }
        world.tick();
        recording.after_tick(&mut world)?;
        progress.inc(1);
    }
    recording.finish(&mut world)?;
    progress.finish_and_clear();
    print_summary(&world)
}

/// It shows only on a terminal.
pub(super) fn progress_bar(ticks: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left");
    ProgressBar::new(ticks).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub(super) fn print_summary(world: &World) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Summary {
        tick: u64,
        object_count: usize,
        contact_count: usize,
        hash: String,
    }

    print(serde_json::to_string(&Summary {
        tick: world.current_tick(),
        object_count: world.object_count(),
        contact_count: world.contact_count(),
        hash: world.snapshot().hash(),
    })?)
}
