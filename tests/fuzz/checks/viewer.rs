//! Checks that a viewer's message is either refused, or survives encoding and leaves a world that can be stored and
//! restored.

#[path = "../../../server/api/src/stream/input.rs"]
mod input;

use std::sync::LazyLock;

use spritecast_documents::scene::load_scene;
use spritecast_engine::{Checkpoint, Command, Tuning, Viewer, World, spec::Input};
use spritecast_protocol::{Scale, ViewerMessage, WorldRect, Zoom};

const SCENE: &str = r#"
    screens.hud = { fixed = true, z = 1 }
    objects = [
        { id = "window", shape.rect = [90, 60], clip = true, collide = "box", edge = "bounce" },
        { id = "bar", parent = "window", shape.rect = [90, 9], draggable = "parent" },
        { id = "ball", shape.ellipse = [16, 16], x = 30, y = 30, draggable = true, ttl = 0.3, on_collision = "stop" },
        { id = "turned", shape.rect = [20, 20], x = -30, angle = 30, scale = [-2, 1], draggable = true },
        { id = "button", shape.rect = [9, 9], y = -20, screen = "hud", draggable = true },
    ]
"#;

/// Each message follows one byte with its length. Returns whether all were accepted.
pub fn check(mut stream: &[u8]) -> bool {
    static START: LazyLock<Checkpoint> = LazyLock::new(|| {
        load_scene(SCENE.as_bytes(), Tuning::default()).expect("the scene is right").snapshot().into_checkpoint()
    });
    let mut world = restore(START.clone());
    let viewer = Viewer { id: "v1".parse().expect("a name"), name: None, role: None };
    let (mut view, mut scale, mut all_taken) = (WorldRect::new(0, 0, 64, 64), Scale::Zoom(Zoom::ONE), true);
    while let Some((&length, rest)) = stream.split_first() {
        let bytes;
        (bytes, stream) = rest.split_at(rest.len().min(length.into()));
        let Ok(message) = ViewerMessage::decode(bytes) else {
            all_taken = false;
            continue;
        };
        assert_eq!(ViewerMessage::decode(&message.encode()).as_ref(), Ok(&message));
        let input = match message {
            ViewerMessage::Pointer(pointer, details) => input::pointer(pointer, details, view, scale.camera(view)),
            ViewerMessage::Key { down, code, modifiers } => {
                input::key(&code, down, modifiers).expect("a decoded code is a name")
            }
            ViewerMessage::Text(text) => input::text(text).unwrap_or(Input::Blur {}),
            ViewerMessage::FocusLost => Input::Blur {},
            ViewerMessage::View(next) => {
                view = next;
                continue;
            }
            ViewerMessage::Scale { scale: next_scale, view: next_view, .. } => {
                (scale, view) = (next_scale, next_view.unwrap_or(view));
                continue;
            }
            ViewerMessage::Ack(_) | ViewerMessage::Refresh => {
                world.tick();
                continue;
            }
        };
        all_taken &= world.apply(Command::Input(viewer.clone(), input)).is_ok();
    }
    if !world.viewers().is_empty() {
        check_storing(&world);
    }
    all_taken
}

fn restore(checkpoint: Checkpoint) -> World {
    World::restore(checkpoint, Tuning::default()).expect("a checkpoint can be restored")
}

fn check_storing(world: &World) {
    let stored = serde_json::to_string(&world.snapshot().into_checkpoint()).expect("a checkpoint is plain JSON");
    let restored = restore(serde_json::from_str(&stored).expect("a checkpoint can be read"));
    assert_eq!(restored.snapshot().hash(), world.snapshot().hash());
}
