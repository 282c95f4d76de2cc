//! Runs the top levels of a world's scripts: in the order of their names, except that a script comes after those that it
//! requires.

use std::{collections::BTreeMap, ffi::c_void};

use mlua::{Function, Table, Value, chunk::ChunkMode};
use spritecast_engine::{
    Script,
    script::{Handler, ScriptFailure},
};
use spritecast_values::{Error, Name};

use super::{HandlerSet, Mode, ScriptHandlers, Vm};
use crate::limits;

/// How one run of a script's top level has ended.
enum Loading {
    Done,
    Failed(ScriptFailure),
    /// At this line, it requires the script with this index, which has yet to load.
    Needs(usize, u32),
}

impl Vm {
    /// Loads all scripts into a new sandbox. The outer error is the VM's, the inner a script's.
    pub(super) fn load_all(&mut self, scripts: &BTreeMap<Name, Script>) -> mlua::Result<Result<(), Error>> {
        let (chunks, mut work_left) = (self.chunks(scripts)?, limits::LOAD_WORK);
        for first in 0..chunks.len() {
            // Each of these waits for the one after it.
            let mut waiting = vec![first];
            while let Some(&index) = waiting.last().filter(|_| !self.handlers.contains_key(&self.names[first])) {
                let failure = match self.load(index, &chunks[index], &mut work_left)? {
                    Loading::Done => {
                        waiting.pop();
                        continue;
                    }
                    Loading::Needs(other, _) if !waiting.contains(&other) => {
                        waiting.push(other);
                        continue;
                    }
                    Loading::Needs(other, line) => ScriptFailure::new(line, self.describe_cycle(&waiting, other)),
                    Loading::Failed(failure) => failure,
                };
                let name = failure.script().unwrap_or(&self.names[index]).clone();
                return Ok(Err(Error::from(failure).at(name)));
            }
        }
        Ok(Ok(()))
    }

    /// Makes a function of each script. If any uses `require`, each gets its own copy of the globals, by which its
    /// functions can be told from the others'. Only a script that uses `require` has it among them.
    fn chunks(&mut self, scripts: &BTreeMap<Name, Script>) -> mlua::Result<Vec<Function>> {
        let (lua, mut native_bytes_left, mut chunks) = (&self.sandbox.lua, limits::NATIVE_BYTES, Vec::new());
        let has_modules = scripts.values().any(Script::requires_others);
        for (name, script) in scripts {
            let bytecode = script.bytecode().expect("a world compiles its scripts before it loads them");
            let is_native = self.mode == Mode::Native && bytecode.len() <= native_bytes_left;
            if is_native {
                native_bytes_left -= bytecode.len();
            }
            lua.enable_jit(is_native);
            let mut chunk = lua.load(bytecode).set_name("=script").set_mode(ChunkMode::Binary);
            if has_modules {
                let globals = self.sandbox.copy_globals(script.requires_others())?;
                self.globals.push(globals.clone());
                self.sandbox.script_tables.raw_set(&**name, false)?;
                chunk = chunk.set_environment(globals);
            }
            chunks.push(chunk.into_function()?);
        }
        Ok(chunks)
    }

    /// Runs one script's top level, and registers its handlers.
    fn load(&mut self, index: usize, chunk: &Function, work_left: &mut f64) -> mlua::Result<Loading> {
        let (name, first_id) = (self.names[index].clone(), (1 + index * Handler::NAMES.len()) as u32);
        let (failure, work, module, present, retained): (Option<Table>, f64, Value, Vec<bool>, Vec<Value>) =
            self.call("load", (chunk, *work_left, first_id))?;
        let last_line = || self.scripts[&name].source().lines().count().max(1) as u32;
        let module = match (failure, module) {
            (None, Value::Table(module)) => module,
            (None, _) => return Ok(Loading::Failed(ScriptFailure::new(last_line(), ""))),
            (Some(failure), _) => {
                let needs = failure.raw_get::<Option<String>>("needs")?;
                let Some(other) = needs.and_then(|needs| self.names.iter().position(|name| **name == *needs)) else {
                    return Ok(Loading::Failed(self.read_failure(&failure, last_line())?));
                };
                *work_left = failure.raw_get("work_left")?;
                return Ok(Loading::Needs(other, failure.raw_get::<Option<u32>>("line")?.unwrap_or(1)));
            }
        };
        if let Some(failure) = find_misspelt_handler(&module, &present)? {
            return Ok(Loading::Failed(failure));
        }
        self.sandbox.freeze(retained.iter().filter_map(Value::as_table).cloned().chain([module.clone()]).collect())?;
        if !self.globals.is_empty() {
            self.sandbox.script_tables.raw_set(&*name, module)?;
        }
        let present = HandlerSet(present.iter().rfold(0, |bits, &has| bits << 1 | u16::from(has)));
        self.handlers.insert(name, ScriptHandlers { first_id, present });
        self.all_handlers.0 |= present.0;
        *work_left = work;
        Ok(Loading::Done)
    }

    fn describe_cycle(&self, waiting: &[usize], first: usize) -> String {
        let cycle = waiting.iter().skip_while(|&&index| index != first).chain([&first]);
        let names: Vec<_> = cycle.map(|&index| format!("{:?}", self.names[index])).collect();
        format!("scripts require each other in a circle ({}); move one require into a handler", names.join(", "))
    }

    /// Reads the table in which `luau/dispatch.luau` describes a failure.
    pub(super) fn read_failure(&self, failure: &Table, default_line: u32) -> mlua::Result<ScriptFailure> {
        let line = failure.raw_get::<Option<u32>>("line")?.unwrap_or(default_line);
        let message = failure.raw_get::<mlua::LuaString>("message")?.to_string_lossy();
        let function = failure.raw_get::<Option<Function>>("source")?.filter(|_| !self.globals.is_empty());
        let globals: Option<*const c_void> = function.and_then(|function| Some(function.environment()?.to_pointer()));
        let index = self.globals.iter().position(|own| Some(own.to_pointer()) == globals);
        let script = index.map(|index| self.names[index].clone());
        Ok(ScriptFailure::new(line, message).fatal(failure.raw_get("is_fatal")?).in_script(script))
    }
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
