//! Lends a world to the virtual machine while handlers run.

use std::{cell::RefCell, io::Read};

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, MultiValue, Scope, Table, Value};
use serde_json::Value as Json;

use super::{
    Failure,
    access::Who,
    api::Caller,
    limits::{OWN_WORK, TICK_WORK},
    machine::{ENTRY_BYTES, Machine, ROUND, read_failure},
    passes::Handler,
    value::{self, to_luau},
};
use crate::{
    Error, World,
    store::{Flags, Slot},
};

/// One call of a handler.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub slot: Slot,
    pub handler: Handler,
    /// What the machine knows the handler by.
    pub number: u32,
}

/// What handlers get after `self`.
#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    Same(&'a Json),
    /// One for each job. A number is a slot, and stands for its object.
    Each(&'a [Json]),
}

/// Why the world does not do what a script asks.
pub(super) enum Refusal {
    World(Error),
    /// The machine could not make the answer.
    NoMemory,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::World(error)
    }
}

impl From<mlua::Error> for Refusal {
    fn from(_: mlua::Error) -> Self {
        Self::NoMemory
    }
}

/// The work that an answer took, and the answer.
pub(super) type Answer<T> = Result<(usize, T), Refusal>;

struct Session<'a> {
    world: RefCell<&'a mut World>,
    machine: &'a Machine,
    /// The jobs that the machine has now.
    round: RefCell<Vec<Job>>,
}

/// Calls the handlers in order. One that fails is reported and switched off, and the others go on.
pub(super) fn run(world: &mut World, machine: &mut Machine, jobs: &[Job], argument: Argument) {
    let refreshed = machine.refresh();
    let session = Session { world: RefCell::new(world), machine, round: RefCell::default() };
    let mut next = 0;
    let outcome = refreshed.and_then(|()| {
        session.machine.lua.scope(|scope| {
            let host = session.functions(scope)?;
            while next < jobs.len() {
                next = session.run_round(&host, jobs, next, argument)?;
            }
            Ok(())
        })
    });
    // Only a machine with no memory left fails by itself.
    if let Err(error) = outcome {
        let failure = Failure { is_fatal: true, ..Failure::new(1, error.to_string()) };
        session.fail(jobs[next.min(jobs.len() - 1)], failure);
        machine.note_renumbering();
        machine.collect().ok();
    }
}

impl<'a> Session<'a> {
    /// Runs some of the jobs from `first` on, and says where to go on.
    fn run_round(&self, host: &Table, jobs: &[Job], first: usize, argument: Argument) -> mlua::Result<usize> {
        let (machine, world) = (self.machine, self.world.borrow());
        let is_on = |&index: &usize| world.objects.bodies.flags(jobs[index].slot).contains(Flags::SCRIPTED);
        let round: Vec<_> = (first..jobs.len()).filter(is_on).take(ROUND).collect();
        let mut entries = Vec::with_capacity(round.len() * ENTRY_BYTES);
        round.iter().for_each(|&index| world.write_entry(jobs[index].slot, jobs[index].number, &mut entries));
        machine.jobs.write_bytes(0, &entries);
        self.round.replace(round.iter().map(|&index| jobs[index]).collect());
        let (same, each) = match argument {
            Argument::Same(same) => (to_luau(&machine.lua, same, true)?, Value::Nil),
            Argument::Each(each) => {
                let own = round.iter().map(|&index| each[index].clone()).collect();
                (Value::Nil, to_luau(&machine.lua, &own, true)?)
            }
        };
        // Handlers of events are called any number of times, so even their own work has to end somewhere.
        let least = -TICK_WORK - OWN_WORK * world.objects.count() as f64;
        let arguments = (host, world.tick as f64, round.len(), TICK_WORK - world.scripts.turn.work, least, same, each);
        drop(world);

        let (done, left, failure): (usize, f64, Option<Table>) = machine.call("run", arguments)?;
        self.world.borrow_mut().scripts.turn.work = TICK_WORK - left;
        let mut passed = done;
        if let Some(failure) = failure {
            if machine.memory() > 2 * super::limits::IDLE_MEMORY {
                machine.collect()?;
            }
            machine.call::<()>("recover", ())?;
            self.fail(jobs[round[done]], read_failure(&failure, 1)?);
            passed += 1;
        }
        machine.make_room()?;
        Ok(round.get(passed).copied().or(round.last().map(|last| last + 1)).unwrap_or(jobs.len()))
    }

    fn fail(&self, job: Job, failure: Failure) {
        let mut world = self.world.borrow_mut();
        let Caller { id, script } = self.caller(&world, job);
        if failure.is_fatal {
            world.take_back_spawns(&id);
        }
        if job.handler == Handler::Spawn {
            world.set_started(job.slot, false);
        }
        world.report_failure(id, script, failure);
    }

    fn caller(&self, world: &World, job: Job) -> Caller {
        Caller { id: world.objects.record(job.slot).id.clone(), script: self.machine.script_of(job.number).clone() }
    }

    /// What `luau/link.luau` can ask. Each function gives its work and its results, or the text of a refusal.
    fn functions<'scope, 'env>(&'env self, scope: &'scope Scope<'scope, 'env>) -> mlua::Result<Table> {
        let (machine, host) = (self.machine, self.machine.lua.create_table_with_capacity(0, 32)?);
        let binder = Binder { scope, host: &host, session: self };
        binder.bind("flush", |world, _, bytes: usize| {
            let mut log = vec![0; bytes];
            machine.log.clone().cursor().read_exact(&mut log).map_err(mlua::Error::external)?;
            world.apply_log(&log, &machine.keys.borrow());
            Ok((0, ()))
        })?;
        binder.bind("key_code", |_, _, key: String| {
            machine.keys.borrow_mut().push(key);
            Ok((0, -(machine.keys.borrow().len() as i32)))
        })?;
        binder.bind("id", |world, lua, who: Who| Ok((0, lua.create_string(&*world.record_of(who)?.id)?)))?;
        binder.bind("place", |world, _, who: Who| Ok((0, world.kept_fields(who)?)))?;
        binder.bind("locate", |world, _, id: Value| world.locate(&id))?;
        binder.bind("read", |world, lua, (who, name): (Who, Value)| world.read_field(lua, who, &name))?;
        binder
            .bind("write", |world, _, (who, name, value): (Who, Value, Value)| world.write_named(who, &name, &value))?;
        binder.bind("load_data", |world, lua, (who, most): (Who, f64)| world.load_data(lua, who, most))?;
        binder.bind("store_data", |world, _, (who, value): (Who, Value)| world.store_data(who, &value))?;
        binder.bind("find", |world, lua, query: Value| world.find_entries(lua, &query))?;
        binder.bind("spawn", |world, _, (fields, job, line): (Value, usize, u32)| {
            world.conceive(&fields, self.caller(world, self.round.borrow()[job]), line)
        })?;
        binder.bind("draw", |world, _, (sprite, looks): (Value, Value)| world.draw_looks(&sprite, &looks))?;
        binder.bind("has_screen", |world, _, name: Value| world.has_screen(&name))?;
        binder.bind("read_screen", |world, lua, (name, field): (Value, Value)| {
            world.read_screen(&name, &field).and_then(|(work, read)| Ok((work, value::to_luau(lua, &read, true)?)))
        })?;
        binder.bind("write_screen", |world, _, (name, field, value): (Value, Value, Value)| {
            world.write_screen(&name, &field, &value)
        })?;
        binder.bind("key_down", |world, _, (code, viewer): (Value, Value)| world.key_down(&code, &viewer))?;
        binder.bind("random", |world, _, ()| world.draw_random())?;
        binder.bind("emit", |world, _, (name, data): (Value, Value)| world.emit(&name, &data))?;
        binder.bind("unknown", |_, _, name: Value| Err::<(usize, ()), _>(super::api::unknown_member(&name).into()))?;
        Ok(host)
    }
}

struct Binder<'host, 'scope, 'env, 'world> {
    scope: &'scope Scope<'scope, 'env>,
    host: &'host Table,
    session: &'env Session<'world>,
}

impl<'scope, 'env> Binder<'_, 'scope, 'env, '_> {
    fn bind<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        answer: impl Fn(&mut World, &Lua, A) -> Answer<R> + 'scope,
    ) -> mlua::Result<()> {
        let world = &self.session.world;
        let function = self.scope.create_function(move |lua, arguments: A| -> mlua::Result<MultiValue> {
            match answer(&mut world.borrow_mut(), lua, arguments) {
                Ok((work, results)) => (work, results).into_lua_multi(lua),
                Err(Refusal::World(error)) => error.to_string().into_lua_multi(lua),
                Err(Refusal::NoMemory) => "not enough memory".into_lua_multi(lua),
            }
        })?;
        self.host.raw_set(name, function)
    }
}
