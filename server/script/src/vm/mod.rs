//! One world's virtual machine: loads its scripts into a sandbox, calls their handlers, and keeps its memory bounded.
//!
//! Nothing in it outlives a handler except code, frozen constants and caches. So it can be replaced between any two
//! handlers, and need not be saved.

mod host_functions;
mod loader;
mod sandbox;
mod session;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Table};
use spritecast_engine::{
    Script,
    script::{Argument, Handler, HandlerCall, ScriptHost, ScriptVm, WrittenObjects},
};
use spritecast_values::{Error, Name};

pub(crate) use self::sandbox::Mode;
use self::sandbox::Sandbox;
use crate::limits;

/// Bytes by which the heap has to grow before the collector takes a step.
const COLLECTED_GROWTH: usize = 64 * 1024;
/// The `data` of fewer objects than this stays in the processor's cache, wherever it lies.
const MIN_COMPACTED: usize = 2_048;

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
    /// In a world that uses `require`, each script's own copy of the globals, in the same order.
    globals: Vec<Table>,
    /// The work past [`limits::INTERPRETED_WORK`] in each tick that has added up by `last_tick`.
    excess_work: f64,
    last_tick: u64,
    /// The handlers that at least one script has.
    all_handlers: HandlerSet,
    /// The keys of `data` that the write log refers to by index.
    data_keys: RefCell<Vec<String>>,
    /// How often the sandbox has loaded some `data` since its tables were last compacted.
    data_loads: Cell<usize>,
    /// The objects whose cached `data` may be out of date.
    stale: WrittenObjects,
    /// The size of the heap after the last step of the collector, and the size from which it starts its next cycle.
    last_heap: Cell<usize>,
    next_cycle: Cell<usize>,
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
        let passed = host.tick().saturating_sub(std::mem::replace(&mut self.last_tick, host.tick()));
        self.excess_work = (self.excess_work - passed as f64 * limits::INTERPRETED_WORK).max(0.0);
        if self.mode == Mode::Interpreted
            && self.excess_work + calls.len() as f64 * limits::CALL_WORK >= limits::NATIVE_WORK
        {
            match Self::new(&self.scripts, self.world_size, Mode::Native) {
                Ok(native) => *self = native,
                Err(_) => self.mode = Mode::Native,
            }
        }
        let work_before = host.work();
        session::run(self, host, calls, argument);
        self.excess_work += host.work() - work_before;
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
            names: scripts.keys().cloned().collect(),
            globals: Vec::new(),
            excess_work: 0.0,
            last_tick: 0,
            all_handlers: HandlerSet::default(),
            data_keys: RefCell::default(),
            data_loads: Cell::default(),
            stale: WrittenObjects::default(),
            last_heap: Cell::default(),
            next_cycle: Cell::default(),
        };
        vm.load_all(scripts).map_err(out_of_memory)?.map(|()| vm)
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

    /// Has the sandbox copy its tables of `data` into the order of their calls, once enough are new to repay that.
    /// The copies may double the heap, which has to stay within `idle_memory`, or the caches might be dropped.
    fn compact_data(&self, calls: usize, idle_memory: usize) -> mlua::Result<()> {
        if calls < MIN_COMPACTED || self.data_loads.get() < calls / 2 || self.memory() > idle_memory / 2 {
            return Ok(());
        }
        self.data_loads.set(0);
        self.call("compact_data", ())
    }

    /// Frees garbage, and if need be caches, so that the next handler finds all the memory that its work can pay for.
    fn reclaim_memory(&self, idle_memory: usize) -> mlua::Result<()> {
        self.collect_step()?;
        if self.memory() > idle_memory {
            self.collect_garbage()?;
            if self.memory() > idle_memory / 4 * 3 {
                self.drop_all_caches()?;
                self.collect_garbage()?;
            }
        }
        Ok(())
    }

    /// Lets the collector do work in proportion to the growth of the heap. It runs only between handlers, so that no script
    /// can observe when.
    fn collect_step(&self) -> mlua::Result<()> {
        let heap = self.memory();
        match heap.checked_sub(self.last_heap.get()) {
            None => self.next_cycle.set(0),
            Some(..=COLLECTED_GROWTH) => return Ok(()),
            Some(growth) if heap > self.next_cycle.get() => {
                let has_ended: bool = self.call("collect_step", 2 * growth / 1024)?;
                // A cycle marks all that is cached, so the next waits until the garbage is worth that.
                self.next_cycle.set(if has_ended { self.memory() / 2 * 3 } else { 0 });
            }
            Some(_) => {}
        }
        self.last_heap.set(self.memory());
        Ok(())
    }

    /// Runs a full collection, and leaves the collector stopped, so that it never runs within a handler.
    fn collect_garbage(&self) -> mlua::Result<()> {
        self.sandbox.lua.gc_collect().inspect(|()| self.sandbox.lua.gc_stop())
    }
}
