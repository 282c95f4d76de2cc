//! The two Luau functions through which the sandbox calls the host.
//!
//! They last as long as the VM, and find the running session in a thread-local variable. Making them anew for each session, with
//! `Lua::scope`, would take a small world longer than its handlers do.

use mlua::{Buffer, Either, Function, Lua, MultiValue, Value};
use scoped_tls_hkt::scoped_thread_local;

use crate::bindings::HostFunction;

/// The bytes of the write log to apply first, then `x`, `y`, the radius and the tag.
pub(super) type NearArguments = (f64, Value, Value, Value, Value);
/// The work or else the text of an error, the number of objects, and their entries unless those are in the shared buffer.
pub(super) type NearResults = (Either<usize, String>, usize, Option<Buffer>);

/// What answers the sandbox while handlers run.
pub(super) trait Host {
    /// Runs a function that `luau/link.luau` calls.
    fn call(&self, lua: &Lua, function: HostFunction, arguments: MultiValue) -> mlua::Result<MultiValue>;

    /// `world.near`. Agents call it in every tick, so it has a function of its own, whose values need no list.
    fn near(&self, lua: &Lua, arguments: NearArguments) -> mlua::Result<NearResults>;
}

scoped_thread_local!(static HOST: for<'a> &'a dyn Host);

/// Luau functions for the methods of [`Host`]. They may be called only within [`with_host`].
pub(super) struct HostFunctions {
    pub call: Function,
    pub near: Function,
}

impl HostFunctions {
    pub fn new(lua: &Lua) -> mlua::Result<Self> {
        let call = lua.create_function(|lua, (code, arguments): (usize, MultiValue)| {
            HOST.with(|host| host.call(lua, HostFunction::ALL[code].1, arguments))
        })?;
        Ok(Self { call, near: lua.create_function(|lua, arguments| HOST.with(|host| host.near(lua, arguments)))? })
    }
}

/// Does `work`, during which `host` answers the sandboxes that this thread runs.
pub(super) fn with_host<T>(host: &dyn Host, work: impl FnOnce() -> T) -> T {
    HOST.set(host, work)
}
