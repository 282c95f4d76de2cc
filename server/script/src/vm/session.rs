//! Runs a list of handler calls in rounds, with the host functions bound to the world for that time.

use std::{
    cell::{Cell, RefCell},
    io::Read,
};

use mlua::{Either, FromLuaMulti, IntoLuaMulti, Lua, MultiValue, Table, Value};
use spritecast_engine::{
    Rules,
    limits::SCRIPT_BUDGET,
    script::{Argument, HandlerCall, ObjectRef, ScriptFailure, ScriptHost, ScriptVm, Slot, WrittenObjects},
};

use super::{
    Vm,
    host_functions::{Host, HostFunctions, NearArguments, NearResults, with_host},
};
use crate::{
    bindings::{
        HostError, HostFunction, HostResult,
        buffers::{ROUND_CALLS, apply_log, object_entries},
        neighbours,
        objects::{self, Handle},
        space, tiles, viewers, world,
    },
    limits::{BASE_WORK, FULL_SCRIPTS, IDLE_MEMORY, MEMORY},
    value::{has_holes, to_luau},
};

struct Session<'a, 'world> {
    host: RefCell<&'a mut ScriptHost<'world>>,
    vm: &'a Vm,
    calls: &'a [HandlerCall],
    /// The indexes of the calls that the sandbox has been handed.
    round: RefCell<Vec<usize>>,
    /// The index of the last call that has spawned an object, and the index of the first object that it has spawned.
    first_spawn: Cell<Option<(usize, usize)>>,
    /// The objects whose `data` must not stay cached after this round. The length of a list with holes depends on its
    /// table's history, which a world that is loaded again does not have.
    uncacheable: RefCell<Vec<Slot>>,
    /// [`IDLE_MEMORY`], for this world's `script_budget`.
    idle_memory: usize,
}

/// The amounts of work from which the sandbox works out what each call may use.
///
/// Each handler of each script has the world's `script_budget` in one tick, for all its objects, and a call may use a
/// quarter of what is left. It may instead use a quarter of what all handlers together have left of that amount, or an
/// equal share of it among the objects that are being called, if either is more.
struct Shares {
    /// What each handler has at the start of a tick.
    per_handler: f64,
    /// What every call may use, whatever the calls before it have done.
    equal: f64,
    /// A handler that has less than this left gets nothing. Handlers of events can be called any number of times, so
    /// even their least share has to run out at some point.
    floor: f64,
}

/// See [`ScriptVm::run`].
pub(super) fn run(vm: &mut Vm, host: &mut ScriptHost<'_>, calls: &[HandlerCall], argument: Argument<'_>) {
    let scale = (host.budget() / f64::from(SCRIPT_BUDGET)).max(1.0);
    let [memory, idle_memory] = [MEMORY, IDLE_MEMORY].map(|bytes| (bytes as f64 * scale) as usize);
    let caches_dropped = vm.sandbox.lua.set_memory_limit(memory).and_then(|_| vm.drop_stale_caches());
    let (round, first_spawn, uncacheable) = Default::default();
    let session = Session { host: RefCell::new(host), vm, calls, round, first_spawn, uncacheable, idle_memory };
    let mut next = 0;
    let outcome = caches_dropped.and_then(|()| {
        with_host(&session, || {
            while next < calls.len() {
                next = session.run_round(next, argument)?;
            }
            Ok(())
        })
    });
    // The sandbox catches the errors of scripts, so it fails itself only when the VM has no memory left.
    if let Err(error) = outcome {
        session.report_failure(next.min(calls.len() - 1), ScriptFailure::new(1, error.to_string()).fatal(true));
        vm.invalidate(WrittenObjects::All);
        let _ = vm.collect_garbage();
    }
}

impl Session<'_, '_> {
    /// Makes some of the calls from `first` on, and returns the index of the next one to make.
    fn run_round(&self, first: usize, argument: Argument<'_>) -> mlua::Result<usize> {
        let (vm, lua, host, calls) = (self.vm, &self.vm.sandbox.lua, self.host.borrow(), self.calls);
        let is_enabled = |&index: &usize| host.is_script_enabled(calls[index].slot);
        let indexes: Vec<_> = (first..calls.len()).filter(is_enabled).take(ROUND_CALLS).collect();
        let entries = object_entries(&host, indexes.iter().map(|&index| (calls[index].slot, calls[index].handler_id)));
        vm.sandbox.calls.write_bytes(0, entries.as_flattened());
        self.round.replace(indexes.clone());
        let (same, each) = match argument {
            Argument::Same(same) => (to_luau(lua, same, true)?, Value::Nil),
            Argument::Each(each) => {
                let of_round = indexes.iter().map(|&index| each[index].clone()).collect();
                (Value::Nil, to_luau(lua, &of_round, true)?)
            }
        };
        let budget = host.budget();
        let (work_left, is_first_round) = (budget - host.work(), host.work() == 0.0);
        let Shares { per_handler, equal, floor } = self.shares(&host);
        let work = (work_left, is_first_round, per_handler, equal, floor);
        let (tick, has_first_rules) = (host.tick() as f64, host.rules() == Rules::FIRST);
        let HostFunctions { call, near } = &vm.sandbox.host_functions;
        let continues_list = first > 0;
        let arguments = (call, near, tick, has_first_rules, continues_list, indexes.len(), same, each, work);
        drop(host);

        let (succeeded, work_left, unused_randoms, failure): (usize, f64, u64, Option<Table>) =
            vm.sandbox.run.call(arguments)?;
        self.host.borrow_mut().set_work(budget - work_left);
        self.host.borrow_mut().return_randoms(unused_randoms);
        let mut made = succeeded;
        if let Some(failure) = failure {
            if vm.memory() > 2 * self.idle_memory {
                vm.collect_garbage()?;
            }
            vm.call::<()>("recover", ())?;
            self.report_failure(indexes[succeeded], vm.read_failure(&failure, 1)?);
            made += 1;
        }
        self.uncacheable.take().into_iter().try_for_each(|slot| vm.call::<()>("evict_data", slot))?;
        let next = indexes.get(made).copied().or(indexes.last().map(|last| last + 1)).unwrap_or(calls.len());
        vm.reclaim_memory(self.idle_memory)?;
        if next == calls.len() {
            vm.compact_data(calls.len(), self.idle_memory)?;
        }
        Ok(next)
    }

    fn shares(&self, host: &ScriptHost<'_>) -> Shares {
        let floor = -host.budget() - BASE_WORK * host.object_count() as f64;
        if host.rules() == Rules::FIRST {
            return Shares { per_handler: 0.0, equal: 0.0, floor };
        }
        let per_handler = (host.budget() * FULL_SCRIPTS as f64 / self.vm.names.len().max(FULL_SCRIPTS) as f64).floor();
        // No call may have more than a quarter, which is what keeps it within the VM's memory.
        let equal = (host.budget() / self.calls.len().max(4) as f64).floor();
        Shares { per_handler, equal, floor: 2.0 * floor }
    }

    /// The index of the first object that a call has spawned.
    fn first_spawn_of(&self, index: usize) -> Option<usize> {
        self.first_spawn.get().filter(|&(spawner, _)| spawner == index).map(|(_, first)| first)
    }

    fn report_failure(&self, index: usize, failure: ScriptFailure) {
        let call = self.calls[index];
        self.host.borrow_mut().report_failure(call, self.vm.script_of(call), failure, self.first_spawn_of(index));
    }

    /// Applies the first `bytes` of the write log.
    fn flush(&self, host: &mut ScriptHost<'_>, bytes: usize) -> mlua::Result<()> {
        if bytes > 0 {
            let mut log = vec![0; bytes];
            self.vm.sandbox.log.clone().cursor().read_exact(&mut log).map_err(mlua::Error::external)?;
            apply_log(host, &log, &self.vm.data_keys.borrow());
        }
        Ok(())
    }
}

impl Host for Session<'_, '_> {
    fn near(&self, lua: &Lua, (logged, x, y, radius, tag): NearArguments) -> mlua::Result<NearResults> {
        let host = &mut self.host.borrow_mut();
        self.flush(host, logged as usize)?;
        Ok(match neighbours::near(host, lua, &[x, y, radius, tag], &self.vm.sandbox.found) {
            Ok((work, (count, entries))) => (Either::Left(work), count, entries),
            Err(error) => (Either::Right(error.into_message()), 0, None),
        })
    }

    fn call(&self, lua: &Lua, function: HostFunction, arguments: MultiValue) -> mlua::Result<MultiValue> {
        let (vm, call) = (self.vm, HostCall { host: &mut self.host.borrow_mut(), lua, arguments });
        match function {
            HostFunction::Flush => call.with(|host, _, bytes: usize| Ok((0, self.flush(host, bytes)?))),
            HostFunction::KeyCode => call.with(|_, _, key: String| {
                let mut keys = vm.data_keys.borrow_mut();
                keys.push(key);
                Ok((0, -(keys.len() as i32)))
            }),
            HostFunction::Id => call.with(|host, lua, Handle(object)| Ok((0, lua.create_string(&**host.id(object)?)?))),
            HostFunction::CachedFields => {
                call.with(|host, _, Handle(object)| Ok((0, objects::kinematics(host, object)?)))
            }
            HostFunction::FindById => call.with(|host, _, id: Value| objects::find_by_id(host, &id)),
            HostFunction::Read => {
                call.with(|host, lua, (Handle(object), name): (_, Value)| objects::read(host, lua, object, &name))
            }
            HostFunction::Write => call.with(|host, _, (Handle(object), name, value): (_, Value, Value)| {
                objects::write(host, object, &name, &value)
            }),
            HostFunction::LoadData => call.with(|host, lua, (Handle(object), max_work)| {
                if let ObjectRef::Stored(slot) = object
                    && host.data(object)?.is_some_and(has_holes)
                {
                    self.uncacheable.borrow_mut().push(slot);
                }
                self.vm.data_loads.update(|count| count + 1);
                objects::load_data(host, lua, object, max_work)
            }),
            HostFunction::StoreData => {
                call.with(|host, _, (Handle(object), data): (_, Value)| objects::store_data(host, object, &data))
            }
            HostFunction::Find => call.with(|host, lua, query: Value| objects::find(host, lua, &query)),
            HostFunction::SearchAhead => call.with(|host, lua, (index, count, radius, tag): (usize, usize, _, _)| {
                let round = self.round.borrow();
                let later = round[index + 1..].iter().take(count).map(|&index| self.calls[index]);
                neighbours::search_ahead(
                    host,
                    lua,
                    (self.calls[round[index]], later),
                    &[radius, tag],
                    &vm.sandbox.batch,
                )
            }),
            HostFunction::Raycast => {
                call.with(|host, _, (caster, x0, y0, x1, y1, tags, work): (Slot, _, _, _, _, Value, f64)| {
                    space::raycast(host, caster, &[x0, y0, x1, y1], &tags, work)
                })
            }
            HostFunction::Path => {
                call.with(|host, lua, (Handle(map), x0, y0, x1, y1, diagonal, work): (_, _, _, _, _, bool, f64)| {
                    space::path(host, lua, map, &[x0, y0, x1, y1], diagonal, work)
                })
            }
            HostFunction::Teleport => {
                call.with(|host, _, (Handle(object), x, y): (_, Value, Value)| space::teleport(host, object, &x, &y))
            }
            HostFunction::Spawn => call.with(|host, _, (fields, index, line): (Value, usize, u32)| {
                let index = self.round.borrow()[index];
                let (work, handle) =
                    objects::spawn(host, &fields, self.calls[index], vm.script_of(self.calls[index]), line)?;
                self.first_spawn.set(Some((index, self.first_spawn_of(index).unwrap_or(!handle as usize))));
                Ok((work, handle))
            }),
            HostFunction::Tile => call
                .with(|host, _, (Handle(map), column, row): (_, Value, Value)| tiles::tile(host, map, &column, &row)),
            HostFunction::SetTile => {
                call.with(|host, _, (Handle(map), column, row, cell): (_, Value, Value, Value)| {
                    tiles::set_tile(host, map, &[column, row, cell])
                })
            }
            HostFunction::CellAt => {
                call.with(|host, _, (Handle(map), x, y): (_, Value, Value)| tiles::cell_at(host, map, &x, &y))
            }
            HostFunction::CellCenter => call.with(|host, _, (Handle(map), column, row): (_, Value, Value)| {
                tiles::cell_center(host, map, &column, &row)
            }),
            HostFunction::Draw => {
                call.with(|host, _, (sprite, looks): (Value, Value)| world::draw(host, &sprite, &looks))
            }
            HostFunction::HasScreen => call.with(|host, _, name: Value| world::has_screen(host, &name)),
            HostFunction::ReadScreen => {
                call.with(|host, lua, (name, field): (Value, Value)| world::read_screen(host, lua, &name, &field))
            }
            HostFunction::WriteScreen => call.with(|host, _, (name, field, value): (Value, Value, Value)| {
                world::write_screen(host, &name, &field, &value)
            }),
            HostFunction::ViewerIds => call.with(|host, lua, ()| viewers::ids(host, lua)),
            HostFunction::HasViewer => call.with(|host, _, id: Value| viewers::exists(host, &id)),
            HostFunction::ReadViewer => {
                call.with(|host, lua, (id, field): (Value, Value)| viewers::read(host, lua, &id, &field))
            }
            HostFunction::WriteViewer => call
                .with(|host, _, (id, field, value): (Value, Value, Value)| viewers::write(host, &id, &field, &value)),
            HostFunction::KeyDown => {
                call.with(|host, _, (code, viewer): (Value, Value)| world::key_down(host, &code, &viewer))
            }
            HostFunction::Random => call.with(|host, _, ()| world::random(host, &vm.sandbox.randoms)),
            HostFunction::Emit => call.with(|host, _, (index, name, data): (usize, Value, Value)| {
                world::emit(host, self.calls[self.round.borrow()[index]].slot, &name, &data)
            }),
            HostFunction::Play => {
                call.with(|host, _, (sound, options): (Value, Value)| world::play(host, &sound, &options))
            }
            HostFunction::OtherMember => call.with(|host, _, name: Value| world::other_member(host, &name)),
        }
    }
}

struct HostCall<'a, 'world> {
    host: &'a mut ScriptHost<'world>,
    lua: &'a Lua,
    arguments: MultiValue,
}

impl<'world> HostCall<'_, 'world> {
    /// To Luau, a host function returns its work and then its results, or else the text of its error.
    fn with<A: FromLuaMulti, R: IntoLuaMulti>(
        self,
        function: impl FnOnce(&mut ScriptHost<'world>, &Lua, A) -> HostResult<R>,
    ) -> mlua::Result<MultiValue> {
        match function(self.host, self.lua, A::from_lua_multi(self.arguments, self.lua)?) {
            Ok((work, results)) => (work, results).into_lua_multi(self.lua),
            Err(error) => HostError::into_message(error).into_lua_multi(self.lua),
        }
    }
}
