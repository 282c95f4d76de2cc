//! The `convert` subcommand: prints a scene as JSON that needs no other file.

use spritecast_api::Limits;
use spritecast_documents::scene::SceneSource;
use spritecast_engine::spec::json;

use crate::{Failure, print};

#[derive(clap::Args)]
#[group(id = "convert")]
pub(crate) struct Flags {
    /// A .toml or .json file, a Tiled map, or a built-in scene
    scene: SceneSource,
}

pub(crate) fn run(flags: &Flags, limits: &Limits) -> Result<(), Failure> {
    let world = flags.scene.load_once(limits.for_scenes(), None)?;
    let mut scene = world.snapshot().into_scene()?;
    // A world that has not run has nothing to resume but the count of the ids that it has assigned.
    let has_assigned_ids = scene.objects.iter().flat_map(|object| &object.id).any(|id| id.starts_with('_'));
    if world.current_tick() == 0 && !has_assigned_ids {
        scene.resume = None;
    }
    print(String::from_utf8(json::to_vec(&scene))?)
}
