//! Builds a Luau state with the sandbox's own modules from `luau/`, and with only the globals that scripts may use.

use std::{
    cell::OnceCell,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use mlua::{
    Buffer, Function, Lua, LuaOptions, MultiValue, StdLib, Table, Value, VmState,
    chunk::{ChunkMode, Compiler},
};
use spritecast_engine::script::Handler;
use spritecast_values::limits::COORDINATE;

use super::host_functions::HostFunctions;
use crate::{
    bindings::{
        HostFunction,
        buffers::{LOG_ENTRY_BYTES, LOGGED_FIELDS, OBJECT_ENTRY_BYTES, ROUND_CALLS, SHARED_ENTRIES, VELOCITY_CODE},
        world::RANDOM_BATCH,
    },
    limits, maths,
};

const LOG_BYTES: usize = 1024 * LOG_ENTRY_BYTES;

/// The modules that every call of a handler goes through, and that are therefore worth compiling to native code.
const HOT_MODULES: [&str; 10] =
    ["meter", "link", "data", "objects", "order", "world", "neighbours", "loop_reads", "space", "dispatch"];

/// How Luau runs its code. The results are the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Interpreted,
    /// Several times faster, but slower to load. Where the system forbids it, Luau interprets.
    Native,
}

macro_rules! modules {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../luau/", $name, ".luau")))),+] };
}

/// The name and the bytecode of each of the sandbox's modules, in the order in which they are loaded.
static MODULES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let modules = modules!(
        "meter",
        "link",
        "columns",
        "data",
        "objects",
        "order",
        "strings",
        "tables",
        "world",
        "neighbours",
        "loop_reads",
        "space",
        "modules",
        "globals",
        "dispatch"
    );
    let compiler = Compiler::new().set_optimization_level(2);
    modules.map(|(name, source)| (name, compiler.compile(source).expect("the sandbox's own code compiles"))).into()
});

pub(super) struct Sandbox {
    pub lua: Lua,
    /// An object entry for each call of the current round.
    pub calls: Buffer,
    /// The writes that scripts have made and the world has yet to get.
    pub log: Buffer,
    /// The object entries of the last `world.near`, if they fit.
    pub found: Buffer,
    /// The answers to the searches of later calls, once there have been any.
    pub batch: OnceCell<Buffer>,
    /// The next random numbers, of which the last is used first.
    pub randoms: Buffer,
    /// What `require` gives, by the name of the script.
    pub script_tables: Table,
    require: Function,
    /// The module `luau/dispatch.luau`.
    pub dispatch: Table,
    /// The function of `dispatch` that every round calls. Looking it up takes as long as a small handler.
    pub run: Function,
    pub host_functions: HostFunctions,
}

impl Sandbox {
    pub fn new([width, height]: [u32; 2], mode: Mode) -> mlua::Result<Self> {
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::BIT | StdLib::MATH | StdLib::BUFFER;
        let lua = Lua::new_with(libraries | StdLib::DEBUG, LuaOptions::new())?;
        lua.gc_stop();
        lua.set_memory_limit(limits::MEMORY)?;
        let calls = lua.create_buffer_with_capacity(ROUND_CALLS * OBJECT_ENTRY_BYTES)?;
        let log = lua.create_buffer_with_capacity(LOG_BYTES)?;
        let found = lua.create_buffer_with_capacity(SHARED_ENTRIES * OBJECT_ENTRY_BYTES)?;
        let randoms = lua.create_buffer_with_capacity(RANDOM_BATCH * size_of::<f64>())?;

        // Each module is given this table, and is then added to it under its name.
        let engine = lua.create_table_from([("width", width), ("height", height)])?;
        engine.raw_set("calls", &calls)?;
        engine.raw_set("log", &log)?;
        engine.raw_set("found", &found)?;
        engine.raw_set("randoms", &randoms)?;
        engine.raw_set("velocity_code", VELOCITY_CODE)?;
        engine.raw_set("libm", maths::table(&lua)?)?;
        engine.raw_set("handler_names", Handler::NAMES)?;
        engine.raw_set("checked_handlers", Handler::CHECKED_NAMES)?;
        engine.raw_set("logged_fields", lua.create_table_from(LOGGED_FIELDS.iter().map(|field| field.0).zip(0..))?)?;
        engine.raw_set(
            "host_functions",
            lua.create_table_from(HostFunction::ALL.iter().map(|function| function.0).zip(0..))?,
        )?;
        let numbers = [
            ("coordinate", COORDINATE),
            ("held_objects", limits::HELD_OBJECTS as f64),
            ("base_work", limits::BASE_WORK),
        ];
        engine.raw_set("limits", lua.create_table_from(numbers)?)?;
        add_step_counter(&lua, &engine)?;

        load_modules(&lua, &engine, mode)?;
        restrict_globals(&lua, &engine.raw_get::<Table>("globals")?.raw_get("globals")?)?;
        let dispatch: Table = engine.raw_get("dispatch")?;
        let (run, host_functions) = (dispatch.raw_get("run")?, HostFunctions::new(&lua)?);
        let modules: Table = engine.raw_get("modules")?;
        let (script_tables, require) = (modules.raw_get("tables")?, modules.raw_get("require")?);
        Ok(Self {
            lua,
            calls,
            log,
            found,
            batch: OnceCell::new(),
            randoms,
            script_tables,
            require,
            dispatch,
            run,
            host_functions,
        })
    }

    /// A read-only copy of the globals, for one script.
    pub fn copy_globals(&self, with_require: bool) -> mlua::Result<Table> {
        let copy = self.lua.create_table()?;
        self.lua.globals().for_each(|name: Value, value: Value| copy.raw_set(name, value))?;
        copy.raw_set("require", with_require.then_some(&self.require))?;
        copy.set_readonly(true);
        copy.set_safeenv(true);
        Ok(copy)
    }

    /// Makes tables, and all that can be reached from them, read-only. It also makes weak tables strong, so that a
    /// script cannot see when garbage is collected.
    pub fn freeze(&self, mut tables: Vec<Table>) -> mlua::Result<()> {
        let mut seen = foldhash::HashSet::default();
        seen.insert(self.lua.globals().raw_get::<Table>("world")?.to_pointer());
        while let Some(table) = tables.pop() {
            if seen.insert(table.to_pointer()) {
                if let Some(metatable) = table.metatable() {
                    metatable.set_readonly(false);
                    metatable.raw_set("__mode", Value::Nil)?;
                    metatable.set_readonly(true);
                    tables.push(metatable);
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
}

/// Runs the sandbox's modules. They keep a copy of Luau's own globals, which scripts do not get.
fn load_modules(lua: &Lua, engine: &Table, mode: Mode) -> mlua::Result<()> {
    let environment = lua.create_table()?;
    lua.globals().for_each(|name: Value, value: Value| environment.raw_set(name, value))?;
    environment.set_safeenv(true);
    for (name, bytecode) in MODULES.iter() {
        lua.enable_jit(mode == Mode::Native && HOT_MODULES.contains(name));
        let module = lua.load(&bytecode[..]).set_name("=engine").set_mode(ChunkMode::Binary);
        engine.raw_set(*name, module.set_environment(environment.clone()).call::<Table>(engine)?)?;
    }
    Ok(())
}

/// Replaces the globals by the `allowed` ones, and makes them and the methods of strings read-only.
fn restrict_globals(lua: &Lua, allowed: &Table) -> mlua::Result<()> {
    let globals = lua.globals();
    globals.clear()?;
    allowed.for_each(|name: Value, value: Value| {
        if let Some(library) = value.as_table() {
            library.set_readonly(true);
        }
        globals.raw_set(name, value)
    })?;
    globals.raw_set("_G", &globals)?;
    let string_metatable = lua.create_table_from([("__index", globals.raw_get::<Table>("string")?)])?;
    string_metatable.set_readonly(true);
    lua.set_type_metatable::<mlua::LuaString>(Some(string_metatable));
    globals.set_readonly(true);
    globals.set_safeenv(true);
    Ok(())
}

/// Adds `start_step_count(limit)`, which starts to count the steps of pattern matching and fails past the limit, and
/// `stop_step_count()`, which stops and returns the count. Luau reports those steps only through its interrupt, which
/// is too slow to leave on.
fn add_step_counter(lua: &Lua, engine: &Table) -> mlua::Result<()> {
    let steps = Arc::new(AtomicU64::new(0));
    let counted = steps.clone();
    let start = lua.create_function(move |lua, limit: f64| {
        let steps = counted.clone();
        lua.set_interrupt(move |lua| {
            if steps.fetch_add(1, Ordering::Relaxed) < limit as u64 {
                return Ok(VmState::Continue);
            }
            lua.remove_interrupt();
            Err(mlua::Error::runtime("the pattern takes too long"))
        });
        Ok(())
    })?;
    let stop = lua.create_function(move |lua, _: MultiValue| {
        lua.remove_interrupt();
        Ok(steps.swap(0, Ordering::Relaxed) as f64)
    })?;
    engine.raw_set("start_step_count", start)?;
    engine.raw_set("stop_step_count", stop)
}
