//! Whatever a scene file holds is refused, or runs, draws, and is exported to a scene that goes on the same way.

use spritecast_engine::{View, World};
use spritecast_protocol::{WorldRect, render, render_plain};
use spritecast_server::load_scene;

/// A few bytes can ask for images that take seconds to draw, and show nothing that small ones do not.
const RUN_BYTES: usize = 1 << 20;
const TICKS: u64 = 4;

/// Says whether the scene was taken.
pub fn check(file: &[u8]) -> bool {
    let Ok(mut world) = load_scene(file) else { return false };
    if !run(&mut world) {
        return true;
    }
    let list = world.display(&[View { rect: WorldRect::new(-8, -8, 64, 48), follow: None }]).remove(0);
    assert!(render(&list) == render_plain(&list), "the compositors differ");

    let export = world.snapshot().into_scene().expect("a world can be exported");
    let export = serde_json::to_vec(&export).expect("a scene is plain JSON");
    let mut copy = load_scene(&export).unwrap_or_else(|error| panic!("the export is refused: {error}"));
    assert_eq!(copy.snapshot().hash(), world.snapshot().hash(), "the export differs");
    if run(&mut world) {
        copy.skip(TICKS);
        assert_eq!(copy.snapshot().hash(), world.snapshot().hash(), "the export goes on differently");
    }
    true
}

/// Says whether it stayed small.
fn run(world: &mut World) -> bool {
    for _ in 0..TICKS {
        if world.memory() > RUN_BYTES {
            return false;
        }
        world.tick();
    }
    world.memory() <= RUN_BYTES
}
