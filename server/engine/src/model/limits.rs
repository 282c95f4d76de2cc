//! The limits on a world.

pub use spritecast_graphics::limits::SPRITE_SIDE;
pub use spritecast_graphics::limits::TEXT_CHARACTERS;
pub use spritecast_protocol::DEFAULT_VIEW;
pub use spritecast_values::limits::{COORDINATE, LOOK_SIDE, NAME_CHARACTERS, POINTS};

/// Objects in one world, unless the server sets another number.
pub const OBJECTS: usize = 1_000_000;
/// Pixels along one side of a world.
pub const WORLD_SIDE: u32 = 1_000_000;
/// Ticks a second.
pub const TICK_RATE: u32 = 240;
/// Pixels of the world along one side of a view: those of the largest picture at the smallest zoom.
pub const VIEW_SIDE: u32 = 1 << 24;
/// Entries in an object's `tags` or `hits`.
pub const TAGS: usize = 256;
/// Bytes of an object's `data`, as compact JSON.
pub const DATA_BYTES: usize = 16 * 1024;
/// Levels of nesting in JSON.
pub const JSON_DEPTH: usize = 64;
/// Ancestors of an object.
pub const PARENT_DEPTH: usize = 16;
/// Points that one trail remembers.
pub const TRAIL_POINTS: usize = 1_000;
/// Points that the trails of one world remember, in equal shares.
pub const WORLD_TRAIL_POINTS: usize = 1 << 20;
/// Screens in one world.
pub const SCREENS: usize = 1_000;
/// Sprites in one world. As many fonts come on top.
pub const ASSETS: usize = 100_000;
/// Viewers in one world, including bots.
pub const VIEWERS: usize = 100_000;
/// Entries in the `viewers` of an object or a screen.
pub const LISTED_VIEWERS: usize = 10_000;
/// Keys that one viewer can hold down at once.
pub const HELD_KEYS: usize = 64;
/// Pointers and fingers of one viewer.
pub const POINTERS: u32 = 10;
/// Bytes of the text in one input.
pub const TYPED_BYTES: usize = 1024;
/// Viewers who have left a world, and whose cameras it keeps for their return.
pub const KEPT_CAMERAS: usize = 4_096;
/// Contact events that a world keeps. As many other events come on top.
pub const EVENTS: usize = 65_536;
/// Bytes of the events that a world keeps, unless the server sets another number.
pub const EVENT_BYTES: usize = 16 << 20;
/// Collision work in a tick: one unit for each pair of overlapping boxes, and more for large pixel tests.
pub const COLLISION_WORK: usize = 1_000_000;
/// What each object adds to [`COLLISION_WORK`].
pub const COLLISION_WORK_PER_OBJECT: usize = 8;
/// Cells of a tile map that one request changes or reads.
pub const EDITED_CELLS: u64 = 1 << 20;
/// Packed cells in one request or scene.
pub const PACKED_CELLS: u64 = 1 << 28;
/// Pixels of the highest step that an object with `slide` walks up or down.
pub const STEP_HEIGHT: i32 = 4;
/// Work that each handler of each script has in one tick, unless a world sets its `script_budget`.
pub const SCRIPT_BUDGET: u32 = 80_000_000;
/// Scripts in one world.
pub const SCRIPTS: usize = 256;
/// Bytes of the source of all of a world's scripts.
pub const SCRIPT_BYTES: usize = 2 * 1024 * 1024;
/// Input events that wait for the next tick to be passed to scripts.
pub const QUEUED_INPUTS: usize = 4_096;
/// Characters in the message of a `script_error`.
pub const SCRIPT_MESSAGE_CHARACTERS: usize = 1_000;
/// Sounds in one world.
pub const SOUNDS: usize = 1_000;
/// Cues in one batch, and those that wait for a frame. A browser would play no more at once.
pub const CUES: usize = 64;
