//! Objects with their own `update`: Luau scripts that run inside the tick.
//!
//! Nothing in the virtual machine outlives a handler but code, frozen constants and caches. All state is the world's,
//! so a world that is exported and loaded again goes on exactly as it would have.

mod access;
mod api;
mod host;
mod limits;
mod machine;
mod maths;
mod passes;
mod resume;
mod rewrite;
mod source;
mod spawning;
mod value;

use std::collections::{BTreeMap, VecDeque};

pub(crate) use self::resume::{ScriptRun, ScriptsResume};
pub use self::source::Script;
use self::{
    machine::{Machine, Mode},
    spawning::Unborn,
};
use crate::{
    Error, ErrorKind, World,
    collision::Change,
    spec::Name,
    store::{Flags, Slot},
    world::{check_room, unknown},
};

/// A world's scripts. Without any there is no virtual machine, and a tick does nothing for them.
#[derive(Default)]
pub(crate) struct Scripts {
    sources: BTreeMap<Name, Script>,
    /// It is taken out while handlers run.
    machine: Option<Box<Machine>>,
    /// By slot, the number of each object's `update` if it has one, once that has been looked up.
    updates: Vec<Option<Option<u32>>>,
    /// How many random numbers have been drawn.
    draws: u64,
    /// The input events that the next tick hands to handlers.
    inputs: VecDeque<serde_json::Value>,
    /// A handler has run since the last tick began.
    has_run: bool,
    /// What lasts for one tick, or one command.
    turn: Turn,
}

#[derive(Default)]
struct Turn {
    /// The work that handlers have done.
    work: f64,
    /// The tick has yet to move anything.
    is_early: bool,
    contacts: Vec<Change>,
    arrivals: Vec<Slot>,
    /// The objects that are about to leave, in spawn order.
    leaving: Vec<Slot>,
    /// `None` is one that was taken back.
    unborn: Vec<Option<Unborn>>,
    unborn_ids: foldhash::HashSet<Name>,
}

/// Why a script does not load, or a handler did not finish.
#[derive(Debug)]
struct Failure {
    line: u32,
    message: String,
    /// It ran into a limit.
    is_fatal: bool,
}

impl Failure {
    fn new(line: u32, message: impl AsRef<str>) -> Self {
        Self { line, message: message.as_ref().chars().take(limits::MESSAGE_CHARACTERS).collect(), is_fatal: false }
    }
}

impl From<Failure> for Error {
    fn from(Failure { line, message, .. }: Failure) -> Self {
        Self::invalid(format!("line {line}: {message}"))
    }
}

impl Scripts {
    /// Makes these the scripts of a world of this size, or refuses them and changes nothing.
    pub fn install(&mut self, sources: BTreeMap<Name, Script>, size: [u32; 2]) -> Result<(), Error> {
        check_room(sources.len(), limits::SCRIPTS, "scripts")?;
        let bytes = sources.values().map(|script| script.source().len()).sum();
        check_room(bytes, limits::TOTAL_SOURCE_BYTES, "bytes of scripts")?;
        self.machine =
            if sources.is_empty() { None } else { Some(Box::new(Machine::new(&sources, size, Mode::Interpreted)?)) };
        (self.sources, self.updates) = (sources, Vec::new());
        if self.sources.is_empty() {
            self.inputs.clear();
        }
        Ok(())
    }

    /// Swaps in a machine that runs native code. A machine holds no state, so this can happen between any handlers.
    fn speed_up(&mut self, size: [u32; 2]) {
        if let Some(machine) = self.machine.as_mut().filter(|machine| machine.mode == Mode::Interpreted) {
            match Machine::new(&self.sources, size, Mode::Native) {
                Ok(native) => **machine = native,
                Err(_) => machine.mode = Mode::Native,
            }
        }
    }

    /// A script's top level may have read the world's size, so it runs again.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<(), Error> {
        self.install(self.sources.clone(), size).map_err(|error| error.at("scripts"))
    }

    pub fn sources(&self) -> &BTreeMap<Name, Script> {
        &self.sources
    }

    pub fn find(&self, name: &str, missing: ErrorKind) -> Result<&Script, Error> {
        self.sources.get(name).ok_or_else(|| unknown(missing, "script", name, self.sources.keys().map(|name| &**name)))
    }

    /// Whether the next tick may have a handler to call.
    pub fn stirs(&self) -> bool {
        self.has_run || !self.inputs.is_empty()
    }

    pub fn memory(&self) -> usize {
        let sources: usize = self.sources.values().map(|script| script.source().len() + script.bytecode.len()).sum();
        sources + self.machine.as_ref().map_or(0, |machine| machine.memory())
    }

    /// Call it when an object has been written.
    pub fn note_write(&mut self, slot: Slot) {
        if let Some(update) = self.updates.get_mut(slot as usize) {
            *update = None;
        }
        if let Some(machine) = &mut self.machine {
            machine.note_write(slot);
        }
    }

    /// Call it when the objects have new slots.
    pub fn note_renumbering(&mut self) {
        self.updates.clear();
        if let Some(machine) = &mut self.machine {
            machine.note_renumbering();
        }
    }
}

impl World {
    /// One script.
    pub fn script(&self, name: &str) -> Result<Script, Error> {
        self.scripts.find(name, ErrorKind::NotFound).cloned()
    }

    /// Its scripts, by name.
    pub fn scripts(&self) -> Vec<(Name, Script)> {
        self.scripts.sources.clone().into_iter().collect()
    }

    /// Says whether the name is new. The objects that the script was switched off for get it back.
    pub(crate) fn put_script(&mut self, name: Name, script: Script) -> Result<bool, Error> {
        let mut sources = self.scripts.sources.clone();
        let created = sources.insert(name.clone(), script).is_none();
        self.scripts.install(sources, self.size()).map_err(|error| error.at("scripts"))?;
        for slot in self.objects.slots().collect::<Vec<_>>() {
            let extra = &self.objects.record(slot).extra;
            if extra.script_run.is_off && extra.script.as_ref() == Some(&name) {
                self.objects.record_mut(slot).extra.script_run.is_off = false;
                self.raise_flag(slot, Flags::SCRIPTED);
            }
        }
        self.stir();
        Ok(created)
    }

    pub(crate) fn delete_script(&mut self, name: &Name) -> Result<(), Error> {
        self.scripts.find(name, ErrorKind::NotFound)?;
        self.check_unused("script", name, |record| record.extra.script.as_ref())?;
        let mut sources = self.scripts.sources.clone();
        sources.remove(name);
        self.scripts.install(sources, self.size())
    }
}
