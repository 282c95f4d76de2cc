//! Runs objects' scripts in Luau: sandboxed, metered by a count of work, and with the same results on every machine.
//!
//! | module | does |
//! |---|---|
//! | `compile`, `rewrite` | instrument a script's source and compile it to bytecode |
//! | `vm`, `luau/` | build one world's sandbox, load its scripts and call their handlers |
//! | `host` | the functions through which the sandbox reads and writes the world, and what each costs |
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It reaches a world only through the
//! engine's [`ScriptHost`](spritecast_engine::script::ScriptHost). It may not touch sockets, files, clocks, the order
//! of a hash map or the platform's maths library.

mod bindings;
mod compile;
mod limits;
mod maths;
mod rewrite;
mod value;
mod vm;

use std::collections::BTreeMap;

use spritecast_engine::{
    Reserve, Script,
    script::{ScriptRuntime, ScriptVm},
};
use spritecast_values::{Error, Name};

pub use self::compile::compile;

/// The script runtime to put into a world's [`Tuning`](spritecast_engine::Tuning).
#[derive(Debug)]
pub struct Luau;

impl ScriptRuntime for Luau {
    fn compile(&self, source: &str, reserve: Reserve<'_>) -> Result<Script, Error> {
        compile(source, reserve)
    }

    fn load(&self, scripts: &BTreeMap<Name, Script>, world_size: [u32; 2]) -> Result<Box<dyn ScriptVm>, Error> {
        Ok(Box::new(vm::Vm::new(scripts, world_size, vm::Mode::Interpreted)?))
    }
}
