//! The traits through which the engine reaches a script language.

use std::{collections::BTreeMap, fmt::Debug};

use serde_json::Value as Json;
use spritecast_graphics::Reserve;
use spritecast_values::{Error, Name};

use super::ScriptHost;
use crate::{
    model::{Script, limits::SCRIPT_MESSAGE_CHARACTERS},
    store::{Slot, WrittenObjects},
};

/// A script language. It has no state, so any number of worlds and threads can share it.
pub trait ScriptRuntime: Debug + Sync {
    /// Compiles a script, or refuses it with the line at fault. This needs no world, so it can run on any thread.
    /// Before each stage, `reserve` is asked for the bytes that it will hold.
    fn compile(&self, source: &str, reserve: Reserve<'_>) -> Result<Script, Error>;

    /// Makes a VM for one world, and runs the top level of each script. All of them come from [`Self::compile`].
    fn load(&self, scripts: &BTreeMap<Name, Script>, world_size: [u32; 2]) -> Result<Box<dyn ScriptVm>, Error>;
}

/// The virtual machine that runs one world's scripts.
///
/// Between two handlers it may hold only code, constants and caches, since the world does not save it and may replace
/// it at any time. Its results must be the same on every machine.
pub trait ScriptVm: Send {
    /// Whether any of the scripts has this handler.
    fn has_handler(&self, handler: Handler) -> bool;

    /// The number by which the VM knows a script's handler, if the script has that handler.
    fn handler_id(&self, script: &str, handler: Handler) -> Option<u32>;

    /// Drops what is cached of these objects, at the latest before the next handler runs.
    fn invalidate(&mut self, objects: WrittenObjects);

    /// Makes the calls in order, except those for which [`ScriptHost::is_script_enabled`] has become false.
    /// A call that fails is passed to [`ScriptHost::report_failure`], and the others go on. `calls` is not empty.
    fn run(&mut self, host: &mut ScriptHost<'_>, calls: &[HandlerCall], argument: Argument<'_>);

    /// The [`ScriptHost::work`] that the handlers of input may do in a tick. Further input waits for the next tick.
    fn input_work(&self) -> f64 {
        f64::INFINITY
    }

    /// The bytes that the VM holds.
    fn memory(&self) -> usize;

    /// Frees garbage and caches.
    fn shrink(&mut self);
}

/// A function that a script may have, and that the engine calls for each object with that script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    /// Before any other handler of the object. It has no argument.
    Spawn,
    /// With each `key` event.
    Key,
    /// With each `joined` and `left` event.
    Viewer,
    /// With each `pointer` event that names the object or a descendant.
    Pointer,
    /// In every tick, with the tick's length in seconds.
    Update,
    /// With each object that begins to touch this one.
    Collision,
    /// With each object that ceases to touch this one.
    Separation,
    /// When a path or a tween step with `notify` ends. It has no argument.
    Arrived,
    /// Just before the object is removed, with the reason.
    Terminate,
    /// With each `text` event.
    Text,
    /// With each `pointer` event.
    AnyPointer,
}

impl Handler {
    /// The names that scripts give the handlers, in the order of the variants.
    pub const NAMES: [&str; 11] = [
        "on_spawn",
        "on_key",
        "on_viewer",
        "on_pointer",
        "update",
        "on_collision",
        "on_separation",
        "on_arrived",
        "on_terminate",
        "on_text",
        "on_any_pointer",
    ];
    /// How many of [`Self::NAMES`] the first release has. Its scripts were free to use the other names, and names like
    /// them, so only these are checked when a script loads.
    pub const CHECKED_NAMES: usize = 9;
}

/// One call of a handler.
#[derive(Clone, Copy)]
pub struct HandlerCall {
    /// The object that is the handler's `self`.
    pub slot: Slot,
    /// Which handler is called.
    pub handler: Handler,
    /// The result of [`ScriptVm::handler_id`] for the object's script.
    pub handler_id: u32,
}

/// What handlers get after `self`.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// The same value for every call.
    Same(&'a Json),
    /// One value for each call. A number is a slot, and stands for the object in it.
    Each(&'a [Json]),
}

/// Why a script did not load, or a handler did not finish.
#[derive(Debug)]
pub struct ScriptFailure {
    pub(super) line: u32,
    pub(super) message: String,
    pub(super) is_fatal: bool,
    pub(super) script: Option<Name>,
}

impl ScriptFailure {
    /// A failure at a line of the script, counted from 1. A long message is cut.
    pub fn new(line: u32, message: impl AsRef<str>) -> Self {
        Self {
            line,
            message: message.as_ref().chars().take(SCRIPT_MESSAGE_CHARACTERS).collect(),
            is_fatal: false,
            script: None,
        }
    }

    /// Says whether the handler ran into a limit. If it did, the objects that it has just spawned are dropped.
    #[must_use]
    pub fn fatal(self, is_fatal: bool) -> Self {
        Self { is_fatal, ..self }
    }

    /// Names the script that the line is in, if that may be another than the one that was run.
    #[must_use]
    pub fn in_script(self, script: Option<Name>) -> Self {
        Self { script, ..self }
    }

    /// See [`Self::in_script`].
    pub fn script(&self) -> Option<&Name> {
        self.script.as_ref()
    }
}

impl From<ScriptFailure> for Error {
    fn from(ScriptFailure { line, message, .. }: ScriptFailure) -> Self {
        Self::invalid(format!("line {line}: {message}"))
    }
}

/// The runtime of a world that has been given none. It refuses every script.
#[derive(Debug)]
pub(crate) struct NoScripts;

impl NoScripts {
    fn refusal() -> Error {
        Error::invalid("this world was made without a script runtime; leave the scripts out")
    }
}

impl ScriptRuntime for NoScripts {
    fn compile(&self, _: &str, _: Reserve<'_>) -> Result<Script, Error> {
        Err(Self::refusal())
    }

    fn load(&self, _: &BTreeMap<Name, Script>, _: [u32; 2]) -> Result<Box<dyn ScriptVm>, Error> {
        Err(Self::refusal())
    }
}
