//! The `check` subcommand: loads a scene, and prints a summary or its first error.

use spritecast_api::Limits;
use spritecast_documents::scene::SceneSource;

use crate::{Failure, print};

#[derive(clap::Args)]
#[group(id = "check")]
pub(crate) struct Flags {
    /// A .toml or .json file, a Tiled map, or a built-in scene
    scene: SceneSource,
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let world = flags.scene.load_once(limits.for_scenes(), None)?;
    let settings = world.settings();
    let counts = [
        (world.object_count(), "object"),
        (world.sprites().iter().filter(|(_, _, built_in)| !built_in).count(), "sprite"),
        (world.fonts().len(), "font"),
        (world.screens().len(), "screen"),
    ];
    let counts = counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    let (width, height, rate) = (settings.width.get(), settings.height.get(), settings.tick_rate.get());
    print(format_args!("{}: {width}x{height} at {rate} ticks a second, {}", flags.scene, counts.join(", ")))
}
