//! Checks that a scene file is either refused, or runs, draws, and exports to a scene that goes on identically.

use spritecast_documents::scene::load_scene;
use spritecast_engine::{Tuning, World};
use spritecast_protocol::{Rasterizer, Scale, WorldRect, Zoom, render_plain};
use spritecast_script::Luau;

/// Worlds larger than this are not run: a few bytes can ask for images that take seconds to draw, and test nothing new.
const RUN_BYTES: usize = 1 << 20;
const TICKS: u64 = 4;

/// Returns whether the scene was accepted.
pub fn check(file: &[u8]) -> bool {
    let tuning = Tuning { scripts: &Luau, ..Tuning::default() };
    let Ok(mut world) = load_scene(file, tuning) else { return false };
    if !run(&mut world) {
        return true;
    }
    let list = world.display(&[WorldRect::new(-8, -8, 64, 48).into()]).remove(0);
    for camera in [1.0, 0.7].map(|zoom| Scale::Zoom(Zoom::clamped(zoom)).camera(list.view)) {
        assert!(Rasterizer::default().render(&list, camera) == render_plain(&list, camera), "the compositors differ");
    }

    let export = world.snapshot().into_scene().expect("a world can be exported");
    let export = serde_json::to_vec(&export).expect("a scene is plain JSON");
    let mut copy = load_scene(&export, tuning).unwrap_or_else(|error| panic!("the export is refused: {error}"));
    assert_eq!(copy.snapshot().hash(), world.snapshot().hash(), "the export differs");
    if run(&mut world) {
        copy.skip(TICKS);
        assert_eq!(copy.snapshot().hash(), world.snapshot().hash(), "the export goes on differently");
    }
    true
}

/// Runs a few ticks, and returns whether the world stayed within [`RUN_BYTES`].
fn run(world: &mut World) -> bool {
    for _ in 0..TICKS {
        if world.memory() > RUN_BYTES {
            return false;
        }
        world.tick();
    }
    world.memory() <= RUN_BYTES
}
