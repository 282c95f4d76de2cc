//! One world's virtual machine: loads its scripts into a sandbox, calls their handlers, and keeps its memory bounded.
//!
//! Nothing in it outlives a handler except code, frozen constants and caches. So it can be replaced between any two
//! handlers, and need not be saved.

mod sandbox;
mod session;

use std::{cell::RefCell, collections::BTreeMap};

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Table, Value, chunk::ChunkMode};
use spritecast_engine::{
    Script,
    script::{Argument, Handler, HandlerCall, ScriptFailure, ScriptHost, ScriptVm, WrittenObjects},
};
use spritecast_values::{Error, Name};

pub(crate) use self::sandbox::Mode;
use self::sandbox::Sandbox;
use crate::limits;

pub(crate) struct Vm {
    sandbox: Sandbox,
    /// Whether the scripts have been compiled to native code, or that has been tried.
    mode: Mode,
    /// The scripts and the size that the VM was made with, to make it again in another mode.
    scripts: BTreeMap<Name, Script>,
    world_size: [u32; 2],
    handlers: foldhash::HashMap<Name, ScriptHandlers>,
    /// The scripts' names, in the order in which their handlers are numbered.
    names: Vec<Name>,
    /// The handlers that at least one script has.
    all_handlers: HandlerSet,
    /// The keys of `data` that the write log refers to by index.
    data_keys: RefCell<Vec<String>>,
    /// The objects whose cached `data` may be out of date.
    stale: WrittenObjects,
}

struct ScriptHandlers {
    /// The id of the script's first handler. The others follow in the order of [`Handler::NAMES`].
    first_id: u32,
    present: HandlerSet,
}

/// A bit for each [`Handler`].
#[derive(Clone, Copy, Default)]
struct HandlerSet(u16);

impl HandlerSet {
    fn contains(self, handler: Handler) -> bool {
        self.0 >> handler as u16 & 1 == 1
    }
}

impl ScriptVm for Vm {
    fn has_handler(&self, handler: Handler) -> bool {
        self.all_handlers.contains(handler)
    }

    fn handler_id(&self, script: &str, handler: Handler) -> Option<u32> {
        let ScriptHandlers { first_id, present } = self.handlers.get(script)?;
        present.contains(handler).then_some(first_id + handler as u32)
    }

    fn invalidate(&mut self, objects: WrittenObjects) {
        self.stale.merge(objects);
    }

    fn run(&mut self, host: &mut ScriptHost<'_>, calls: &[HandlerCall], argument: Argument<'_>) {
        if self.mode == Mode::Interpreted
            && calls.len() >= limits::NATIVE_UPDATES
            && calls[0].handler == Handler::Update
        {
            match Self::new(&self.scripts, self.world_size, Mode::Native) {
                Ok(native) => *self = native,
                Err(_) => self.mode = Mode::Native,
            }
        }
        session::run(self, host, calls, argument);
    }

    fn input_work(&self) -> f64 {
        limits::INPUT_WORK
    }

    fn memory(&self) -> usize {
        self.sandbox.lua.used_memory()
    }

    fn shrink(&mut self) {
        // If the VM has no memory even for this, the next handler reports it.
        let _ = self.drop_all_caches().and_then(|()| self.collect_garbage());
    }
}

impl Vm {
    /// Makes a sandbox, and runs the top level of each script in it.
    pub fn new(scripts: &BTreeMap<Name, Script>, world_size: [u32; 2], mode: Mode) -> Result<Self, Error> {
        let out_of_memory = |error| Error::limit(format!("the scripts cannot be loaded ({error}); make them smaller"));
        let mut vm = Self {
            sandbox: Sandbox::new(world_size, mode).map_err(out_of_memory)?,
            mode,
            scripts: scripts.clone(),
            world_size,
            handlers: foldhash::HashMap::default(),
            names: Vec::new(),
            all_handlers: HandlerSet::default(),
            data_keys: RefCell::default(),
            stale: WrittenObjects::default(),
        };
        let (mut work_left, mut native_bytes_left) = (limits::LOAD_WORK, limits::NATIVE_BYTES);
        for (name, script) in scripts {
            let bytecode = script.bytecode().expect("a world compiles its scripts before it loads them");
            let is_native = mode == Mode::Native && bytecode.len() <= native_bytes_left;
            if is_native {
                native_bytes_left -= bytecode.len();
            }
            vm.sandbox.lua.enable_jit(is_native);
            let loaded = vm.load(name, script.source(), bytecode, &mut work_left).map_err(out_of_memory)?;
            loaded.map_err(|failure| Error::from(failure).at(name))?;
        }
        Ok(vm)
    }

    /// Runs one script's top level, and registers its handlers. The outer error is the VM's, the inner the script's.
    fn load(
        &mut self,
        name: &Name,
        source: &str,
        bytecode: &[u8],
        work_left: &mut f64,
    ) -> mlua::Result<Result<(), ScriptFailure>> {
        let chunk = self.sandbox.lua.load(bytecode).set_name("=script").set_mode(ChunkMode::Binary).into_function()?;
        let first_id = (1 + self.names.len() * Handler::NAMES.len()) as u32;
        let (failure, work, module, present, retained): (Option<Table>, f64, Value, Vec<bool>, Vec<Value>) =
            self.call("load", (chunk, *work_left, first_id))?;
        let last_line = || source.lines().count().max(1) as u32;
        let module = match (failure, module) {
            (None, Value::Table(module)) => module,
            (None, _) => return Ok(Err(ScriptFailure::new(last_line(), ""))),
            (Some(failure), _) => return Ok(Err(read_failure(&failure, last_line())?)),
        };
        if let Some(failure) = find_misspelt_handler(&module, &present)? {
            return Ok(Err(failure));
        }
        self.sandbox.freeze(retained.iter().filter_map(Value::as_table).cloned().chain([module]).collect())?;
        let present = HandlerSet(present.iter().rfold(0, |bits, &has| bits << 1 | u16::from(has)));
        self.handlers.insert(name.clone(), ScriptHandlers { first_id, present });
        self.names.push(name.clone());
        self.all_handlers.0 |= present.0;
        *work_left = work;
        Ok(Ok(()))
    }

    /// Calls a function of `luau/dispatch.luau`.
    fn call<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> mlua::Result<R> {
        self.sandbox.dispatch.raw_get::<Function>(name)?.call(arguments)
    }

    /// The name of the script that a call runs.
    fn script_of(&self, call: HandlerCall) -> &Name {
        &self.names[(call.handler_id as usize - 1) / Handler::NAMES.len()]
    }

    /// Drops what the sandbox has cached of the objects that have been written.
    fn drop_stale_caches(&mut self) -> mlua::Result<()> {
        match std::mem::take(&mut self.stale) {
            WrittenObjects::All => self.drop_all_caches(),
            WrittenObjects::Slots(slots) => slots.into_iter().try_for_each(|slot| self.call("evict_data", slot)),
        }
    }

    fn drop_all_caches(&self) -> mlua::Result<()> {
        self.data_keys.take();
        self.call("clear_caches", ())
    }

    /// Frees garbage, and if need be caches, so that the next handler finds all the memory that its work can pay for.
    fn reclaim_memory(&self) -> mlua::Result<()> {
        self.call::<()>("collect_step", ())?;
        if self.memory() > limits::IDLE_MEMORY {
            self.collect_garbage()?;
            if self.memory() > limits::IDLE_MEMORY / 4 * 3 {
                self.drop_all_caches()?;
                self.collect_garbage()?;
            }
        }
        Ok(())
    }

    /// Runs a full collection, and leaves the collector stopped, so that it never runs within a handler.
    fn collect_garbage(&self) -> mlua::Result<()> {
        self.sandbox.lua.gc_collect().inspect(|()| self.sandbox.lua.gc_stop())
    }
}

/// Reads the table in which `luau/dispatch.luau` describes a failure.
fn read_failure(failure: &Table, default_line: u32) -> mlua::Result<ScriptFailure> {
    let line = failure.raw_get::<Option<u32>>("line")?.unwrap_or(default_line);
    let message = failure.raw_get::<mlua::LuaString>("message")?.to_string_lossy();
    Ok(ScriptFailure::new(line, message).fatal(failure.raw_get("is_fatal")?))
}

/// Finds the first function whose name is one edit away from a handler that the script lacks. It would never be called.
fn find_misspelt_handler(module: &Table, present: &[bool]) -> mlua::Result<Option<ScriptFailure>> {
    let mut misspelt = Vec::new();
    module.for_each(|name: Value, value: Value| {
        if let (Value::String(name), Value::Function(function)) = (name, value) {
            let (name, line) = (name.to_string_lossy(), function.info().line_defined.unwrap_or(1) as u32);
            for (handler, _) in Handler::NAMES[..Handler::CHECKED_NAMES].iter().zip(present).filter(|&(_, &has)| !has) {
                if name.len() < 20 && strsim::osa_distance(&name.to_lowercase(), handler) <= 1 {
                    misspelt.push((line, format!("there is no handler {name:?}; did you mean {handler:?}?")));
                }
            }
        }
        Ok(())
    })?;
    Ok(misspelt.into_iter().min().map(|(line, message)| ScriptFailure::new(line, message)))
}
