//! Every limit of scripts, by name.
//!
//! Work is counted in units. A unit is about one token of source that runs, and whatever allocates pays one unit for
//! every two bytes. So the cap on a handler's work also keeps it within [`MEMORY`], at a point that replay agrees on.

/// Scripts in one world.
pub const SCRIPTS: usize = 256;
/// Bytes of one script's source.
pub const SOURCE_BYTES: usize = 256 * 1024;
/// Bytes of the source of all of a world's scripts.
pub const TOTAL_SOURCE_BYTES: usize = 2 * 1024 * 1024;
/// Levels of nested blocks, expressions and types in a script.
pub const NESTING: usize = 160;
/// Bytes that a world's scripts can hold.
pub const MEMORY: usize = 64 * 1024 * 1024;
/// The part of [`MEMORY`] that caches and garbage may fill between two handlers.
pub const IDLE_MEMORY: usize = 22 * 1024 * 1024;
/// Work that all handlers share in one tick. Each may take a quarter of what is left.
pub const TICK_WORK: f64 = 80_000_000.0;
/// Work that a handler may do even when others have used up [`TICK_WORK`].
pub const OWN_WORK: f64 = 4_000.0;
/// Work for the top levels of all of a world's scripts.
pub const LOAD_WORK: f64 = 4_000_000.0;
/// Objects that one call of a handler can get hold of.
pub const HELD_OBJECTS: usize = 20_000;
/// Values in what a script hands to the world at once.
pub const VALUES: usize = 40_000;
/// Bytes of the strings in what a script hands to the world at once.
pub const VALUE_BYTES: usize = 256 * 1024;
/// Input events that wait for the next tick.
pub const QUEUED_INPUTS: usize = 4_096;
/// Characters in the message of a `script_error`.
pub const MESSAGE_CHARACTERS: usize = 1_000;
/// Calls of `update` in a tick from which it pays to compile scripts to native code.
pub const NATIVE_UPDATES: usize = 256;
/// Bytes of a world's bytecode that are compiled to native code, which holds up one tick. The rest is interpreted.
pub const NATIVE_BYTES: usize = 48 * 1024;
