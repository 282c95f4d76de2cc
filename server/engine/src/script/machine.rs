//! The virtual machine of one world: its sandbox, its scripts, and its memory.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use mlua::{
    Buffer, Function, IntoLuaMulti, Lua, LuaOptions, MultiValue, StdLib, Table, Value, VmState,
    chunk::{ChunkMode, Compiler},
};

use super::{
    Failure, Script,
    access::{LOG_ENTRY_BYTES, LOGGED_FIELDS, VELOCITY_CODE},
    limits, maths,
    passes::Handler,
};
use crate::{Error, spec::Name, store::Slot};

/// The bytes of an object in a buffer: a slot, a handler's number, `x`, `y`, `vx` and `vy`.
pub(super) const ENTRY_BYTES: usize = 40;
/// The most handlers that are called in one go.
pub(super) const ROUND: usize = 256;
const LOG_BYTES: usize = 1024 * LOG_ENTRY_BYTES;
/// With more objects written than this, it is quicker to forget them all.
const STALE_OBJECTS: usize = 16_384;

/// The parts of the sandbox that every call of a handler goes through.
const HOT_PARTS: [&str; 6] = ["meter", "link", "data", "objects", "world", "dispatch"];

/// How a machine runs its code. The results are the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Interpreted,
    /// Several times faster, but slower to load. Where the system forbids it, Luau interprets.
    Native,
}

macro_rules! parts {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("luau/", $name, ".luau")))),+] };
}

/// The sandbox's own code. Each part is given the table of those before it.
static PARTS: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let parts =
        parts!("meter", "link", "data", "objects", "order", "strings", "tables", "world", "globals", "dispatch");
    let compiler = Compiler::new().set_optimization_level(2);
    parts.map(|(name, source)| (name, compiler.compile(source).expect("the sandbox's own code compiles"))).into()
});

pub(super) struct Machine {
    pub lua: Lua,
    pub mode: Mode,
    pub jobs: Buffer,
    pub log: Buffer,
    /// The keys of `data` that the log names by number.
    pub keys: std::cell::RefCell<Vec<String>>,
    dispatch: Table,
    /// For each script, the number of its first handler and a bit for each one that it has.
    scripts: foldhash::HashMap<Name, (u32, u16)>,
    names: Vec<Name>,
    /// A bit for each handler that some script has.
    handlers: u16,
    /// The objects whose cached `data` may be out of date; `None` is all.
    stale: Option<Vec<Slot>>,
}

impl Machine {
    pub fn new(sources: &BTreeMap<Name, Script>, size: [u32; 2], mode: Mode) -> Result<Self, Error> {
        let broken = |error| Error::limit(format!("the scripts cannot be loaded ({error}); make them smaller"));
        let mut machine = Self::sandbox(size, mode).map_err(broken)?;
        let (mut work, mut room) = (limits::LOAD_WORK, limits::NATIVE_BYTES);
        for (name, script) in sources {
            let left = room.checked_sub(script.bytecode.len()).filter(|_| mode == Mode::Native);
            room = left.unwrap_or(room);
            machine.lua.enable_jit(left.is_some());
            let loaded = machine.load(name, script, &mut work).map_err(broken)?;
            loaded.map_err(|failure| Error::from(failure).at(name))?;
        }
        Ok(machine)
    }

    fn sandbox([width, height]: [u32; 2], mode: Mode) -> mlua::Result<Self> {
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::BIT | StdLib::MATH | StdLib::BUFFER;
        let lua = Lua::new_with(libraries | StdLib::DEBUG, LuaOptions::new())?;
        lua.gc_stop();
        lua.set_memory_limit(limits::MEMORY)?;
        let (jobs, log) =
            (lua.create_buffer_with_capacity(ROUND * ENTRY_BYTES)?, lua.create_buffer_with_capacity(LOG_BYTES)?);
        let engine = lua.create_table_from([("width", width), ("height", height)])?;
        engine.raw_set("jobs", &jobs)?;
        engine.raw_set("log", &log)?;
        engine.raw_set("velocity_code", VELOCITY_CODE)?;
        engine.raw_set("libm", maths::table(&lua)?)?;
        engine.raw_set("handler_names", Handler::NAMES)?;
        engine.raw_set("logged_fields", lua.create_table_from(LOGGED_FIELDS.iter().map(|field| field.0).zip(0..))?)?;
        let numbers = [
            ("coordinate", crate::limits::COORDINATE),
            ("held_objects", limits::HELD_OBJECTS as f64),
            ("own_work", limits::OWN_WORK),
        ];
        engine.raw_set("limits", lua.create_table_from(numbers)?)?;
        add_pattern_watch(&lua, &engine)?;

        let (globals, originals) = (lua.globals(), lua.create_table()?);
        globals.for_each(|name: Value, value: Value| originals.raw_set(name, value))?;
        originals.set_safeenv(true);
        for (name, bytecode) in PARTS.iter() {
            lua.enable_jit(mode == Mode::Native && HOT_PARTS.contains(name));
            let part = lua.load(&bytecode[..]).set_name("=engine").set_mode(ChunkMode::Binary);
            engine.raw_set(*name, part.set_environment(originals.clone()).call::<Table>(&engine)?)?;
        }

        globals.clear()?;
        let allowed: Table = engine.raw_get::<Table>("globals")?.raw_get("globals")?;
        allowed.for_each(|name: Value, value: Value| {
            value.as_table().inspect(|library| library.set_readonly(true));
            globals.raw_set(name, value)
        })?;
        globals.raw_set("_G", &globals)?;
        let of_strings = lua.create_table_from([("__index", globals.raw_get::<Table>("string")?)])?;
        of_strings.set_readonly(true);
        lua.set_type_metatable::<mlua::LuaString>(Some(of_strings));
        globals.set_readonly(true);
        globals.set_safeenv(true);

        let (dispatch, (keys, scripts, names)) = (engine.raw_get("dispatch")?, Default::default());
        Ok(Self { lua, mode, jobs, log, keys, dispatch, scripts, names, handlers: 0, stale: Some(Vec::new()) })
    }

    fn load(&mut self, name: &Name, script: &Script, work: &mut f64) -> mlua::Result<Result<(), Failure>> {
        let chunk =
            self.lua.load(&script.bytecode[..]).set_name("=script").set_mode(ChunkMode::Binary).into_function()?;
        let first = (1 + self.scripts.len() * Handler::NAMES.len()) as u32;
        let (failure, left, module, present, lasting): (Option<Table>, f64, Value, Vec<bool>, Vec<Value>) =
            self.call("load", (chunk, *work, first))?;
        let Some(module) = module.as_table().filter(|_| failure.is_none()) else {
            let last_line = script.source().lines().count().max(1) as u32;
            return Ok(Err(
                failure.map_or(Ok(Failure::new(last_line, "")), |failure| read_failure(&failure, last_line))?
            ));
        };
        if let Some(failure) = misspelt_handler(module, &present)? {
            return Ok(Err(failure));
        }
        self.freeze(lasting.iter().filter_map(Value::as_table).chain([module]).cloned().collect())?;
        let bits = present.iter().rfold(0, |bits, &has| bits << 1 | u16::from(has));
        self.scripts.insert(name.clone(), (first, bits));
        self.names.push(name.clone());
        (self.handlers, *work) = (self.handlers | bits, left);
        Ok(Ok(()))
    }

    /// Makes tables, and all that can be reached from them, read-only and safe from the garbage collector.
    fn freeze(&self, mut tables: Vec<Table>) -> mlua::Result<()> {
        let mut seen = foldhash::HashSet::default();
        seen.insert(self.lua.globals().raw_get::<Table>("world")?.to_pointer());
        while let Some(table) = tables.pop() {
            if seen.insert(table.to_pointer()) {
                if let Some(meta) = table.metatable() {
                    meta.set_readonly(false);
                    meta.raw_set("__mode", Value::Nil)?;
                    meta.set_readonly(true);
                    tables.push(meta);
                }
                table.set_readonly(true);
                table.for_each(|key: Value, value: Value| {
                    tables.extend([key.as_table(), value.as_table()].into_iter().flatten().cloned());
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// Calls a function of `luau/dispatch.luau`.
    pub fn call<R: mlua::FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> mlua::Result<R> {
        self.dispatch.raw_get::<Function>(name)?.call(arguments)
    }

    /// Whether any script has this handler.
    pub fn knows(&self, handler: Handler) -> bool {
        self.handlers >> handler as u16 & 1 == 1
    }

    /// The number of a script's handler, if it has that one.
    pub fn handler(&self, script: &str, handler: Handler) -> Option<u32> {
        self.scripts
            .get(script)
            .filter(|(_, bits)| bits >> handler as u16 & 1 == 1)
            .map(|(first, _)| first + handler as u32)
    }

    /// The script that a handler belongs to.
    pub fn script_of(&self, number: u32) -> &Name {
        &self.names[(number as usize - 1) / Handler::NAMES.len()]
    }

    pub fn memory(&self) -> usize {
        self.lua.used_memory()
    }

    pub fn note_write(&mut self, slot: Slot) {
        self.stale.take_if(|stale| {
            stale.push(slot);
            stale.len() > STALE_OBJECTS
        });
    }

    pub fn note_renumbering(&mut self) {
        self.stale = None;
    }

    /// Drops the caches that commands have made wrong.
    pub fn refresh(&mut self) -> mlua::Result<()> {
        match self.stale.replace(Vec::new()) {
            None => self.forget(),
            Some(stale) => stale.into_iter().try_for_each(|slot| self.call("forget_data", slot)),
        }
    }

    fn forget(&self) -> mlua::Result<()> {
        self.keys.take();
        self.call("forget", ())
    }

    /// Leaves the next handler all the memory that its work can pay for.
    pub fn make_room(&self) -> mlua::Result<()> {
        self.call::<()>("sweep", ())?;
        if self.memory() > limits::IDLE_MEMORY {
            self.collect()?;
            if self.memory() > limits::IDLE_MEMORY / 4 * 3 {
                self.forget()?;
                self.collect()?;
            }
        }
        Ok(())
    }

    pub fn collect(&self) -> mlua::Result<()> {
        self.lua.gc_collect().inspect(|()| self.lua.gc_stop())
    }
}

/// Luau tells of each step of matching a pattern only through its interrupt, which is too slow to leave on.
fn add_pattern_watch(lua: &Lua, engine: &Table) -> mlua::Result<()> {
    let steps = Arc::new(AtomicU64::new(0));
    let counted = steps.clone();
    let watch = lua.create_function(move |lua, most: f64| {
        let steps = counted.clone();
        lua.set_interrupt(move |lua| {
            if steps.fetch_add(1, Ordering::Relaxed) < most as u64 {
                return Ok(VmState::Continue);
            }
            lua.remove_interrupt();
            Err(mlua::Error::runtime("the pattern takes too long"))
        });
        Ok(())
    })?;
    let unwatch = lua.create_function(move |lua, _: MultiValue| {
        lua.remove_interrupt();
        Ok(steps.swap(0, Ordering::Relaxed) as f64)
    })?;
    engine.raw_set("watch", watch)?;
    engine.raw_set("unwatch", unwatch)
}

pub(super) fn read_failure(failure: &Table, default_line: u32) -> mlua::Result<Failure> {
    let line = failure.raw_get::<Option<u32>>("line")?.unwrap_or(default_line);
    let message = failure.raw_get::<mlua::LuaString>("message")?.to_string_lossy();
    Ok(Failure { is_fatal: failure.raw_get("is_fatal")?, ..Failure::new(line, message) })
}

/// A function that is one slip away from a handler which the script lacks would never be called.
fn misspelt_handler(module: &Table, present: &[bool]) -> mlua::Result<Option<Failure>> {
    let mut slips = Vec::new();
    module.for_each(|name: Value, value: Value| {
        if let (Value::String(name), Value::Function(function)) = (name, value) {
            let name = name.to_string_lossy();
            let absent = Handler::NAMES.iter().zip(present).filter(|(_, has)| !**has).map(|(handler, _)| handler);
            let near = |handler: &&&str| name.len() < 20 && strsim::osa_distance(&name.to_lowercase(), handler) <= 1;
            let line = function.info().line_defined.unwrap_or(1) as u32;
            slips.extend(
                absent
                    .filter(near)
                    .map(|handler| (line, format!("there is no handler {name:?}; did you mean {handler:?}?"))),
            );
        }
        Ok(())
    })?;
    Ok(slips.into_iter().min().map(|(line, message)| Failure::new(line, message)))
}
