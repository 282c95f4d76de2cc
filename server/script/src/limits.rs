//! The limits on Luau scripts. The engine has those that hold for any script language.
//!
//! Work is counted in units. Running one token of source costs about one unit, and an allocation costs one unit for
//! every two bytes. The cap on a handler's work therefore also keeps the handler within [`MEMORY`], and unlike a failed
//! allocation, it stops the handler at the same point in every replay.

use spritecast_engine::limits::SCRIPT_BUDGET;

/// Bytes of one script's source.
pub const SOURCE_BYTES: usize = 256 * 1024;
/// Levels of nested blocks and expressions in a script.
pub const NESTING: usize = 160;
/// Bytes of memory for a world's virtual machine. A greater `script_budget` than the default raises it in proportion.
pub const MEMORY: usize = 64 * 1024 * 1024;
/// The part of [`MEMORY`] that caches and garbage may fill between two handlers.
pub const IDLE_MEMORY: usize = 22 * 1024 * 1024;
/// In a world with more scripts than this, they divide so many times its `script_budget` equally, which bounds a tick.
pub const FULL_SCRIPTS: usize = 8;
/// Work that each call of a handler may do on top of its share.
pub const BASE_WORK: f64 = 4_000.0;
/// Work that the handlers of input may do in one tick, before further input waits for the next.
pub const INPUT_WORK: f64 = SCRIPT_BUDGET as f64 / 2.0;
/// Work for the top levels of all of a world's scripts.
pub const LOAD_WORK: f64 = 4_000_000.0;
/// Distinct objects that one call of a handler can obtain handles to.
pub const HELD_OBJECTS: usize = 20_000;
/// Table entries, at all depths, in one value that a script passes to the world.
pub const VALUES: usize = 40_000;
/// Bytes of all strings in one value that a script passes to the world.
pub const VALUE_BYTES: usize = 256 * 1024;
/// Work in a tick that costs less to interpret than compiling would save.
pub const INTERPRETED_WORK: f64 = 30_000.0;
/// Once a world's scripts have done this much more than [`INTERPRETED_WORK`] in each tick, they are compiled to native code.
pub const NATIVE_WORK: f64 = 500_000.0;
/// The least work of one call of a handler.
pub const CALL_WORK: f64 = 100.0;
/// Bytes of a world's bytecode that are compiled to native code; the rest is interpreted. Compiling delays one tick.
pub const NATIVE_BYTES: usize = 64 * 1024;
