//! Calls the handlers of objects' scripts, in a fixed order, through a virtual machine that a [`ScriptRuntime`] makes.
//!
//! All state is the world's and none is the VM's, so a world that is exported and loaded again goes on exactly.

mod dispatch;
mod host;
mod input_queue;
mod keys;
mod reads;
mod runtime;
mod services;
mod space;
mod spawn;
mod tiles;
mod viewers;
mod writes;

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value as Json;
use spritecast_values::{Error, Name};

use self::host::HostState;
pub(crate) use self::{
    dispatch::{run_reactions, run_removal_handlers, run_updates},
    input_queue::{queue_inputs, queue_joins},
    runtime::NoScripts,
};
pub use self::{
    host::{ObjectRef, ScriptHost},
    runtime::{Argument, Handler, HandlerCall, ScriptFailure, ScriptRuntime, ScriptVm},
    services::PreparedStamp,
    space::RayHit,
    writes::{NumberField, WriteCost},
};
use super::input::Viewers;
use crate::{
    model::{Count, Object, Reason, ResumedScripts, Rules, Script, ScriptError, limits, memory::json_bytes},
    store::{EventLog, Store, StoreSnapshot, WrittenObjects, check_limit},
};

/// What a world keeps for its scripts, apart from their sources and the state on each object.
pub(crate) struct Scripts {
    /// `None` in a world without scripts, whose ticks then do nothing for them.
    loaded: Option<Loaded>,
    /// The input events that the next tick passes to handlers.
    inputs: VecDeque<Json>,
    state: HostState,
}

struct Loaded {
    vm: Box<dyn ScriptVm>,
    /// By slot, the cached result of [`ScriptVm::handler_id`] for [`Handler::Update`], or `None` if it is not known.
    update_handlers: Vec<Option<Option<u32>>>,
}

impl Scripts {
    pub fn new(rules: Rules) -> Self {
        Self { loaded: None, inputs: VecDeque::new(), state: HostState::new(rules) }
    }

    pub fn set_rules(&mut self, rules: Rules) {
        self.state.rules = rules;
    }

    /// Replaces the VM by one with these scripts, for a world of this size. On an error nothing changes.
    pub fn load(
        &mut self,
        runtime: &dyn ScriptRuntime,
        scripts: &BTreeMap<Name, Script>,
        world_size: [u32; 2],
    ) -> Result<(), Error> {
        check_limit(scripts.len(), limits::SCRIPTS, "scripts")?;
        let bytes = scripts.values().map(|script| script.source().len()).sum();
        check_limit(bytes, limits::SCRIPT_BYTES, "bytes of scripts")?;
        if scripts.is_empty() {
            self.loaded = None;
            self.inputs.clear();
        } else {
            self.loaded = Some(Loaded { vm: runtime.load(scripts, world_size)?, update_handlers: Vec::new() });
        }
        Ok(())
    }

    /// Takes the VM of another world, which must have had the same scripts and the same size.
    pub fn take_vm(&mut self, other: &mut Self) {
        self.loaded = other.loaded.take();
        if let Some(loaded) = &mut self.loaded {
            loaded.vm.invalidate(WrittenObjects::All);
            loaded.update_handlers.clear();
        }
    }

    /// Whether any of the scripts has this handler.
    pub fn has_handler(&self, handler: Handler) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.vm.has_handler(handler))
    }

    /// Whether the next tick may have a handler to call.
    pub fn is_active(&self) -> bool {
        self.state.has_run || !self.inputs.is_empty()
    }

    pub fn memory(&self) -> usize {
        // `state` holds nothing between ticks and commands.
        let Self { loaded, inputs, state: _ } = self;
        let queued = inputs.capacity() * size_of::<Json>() + inputs.iter().map(json_bytes).sum::<usize>();
        let of_vm = |Loaded { vm, update_handlers }: &Loaded| vm.memory() + size_of_val(&update_handlers[..]);
        queued + loaded.as_ref().map_or(0, of_vm)
    }

    /// The number of input events that wait for the next tick.
    pub fn queued_inputs(&self) -> usize {
        self.inputs.len()
    }

    /// Frees the VM's garbage and caches.
    pub fn shrink(&mut self) {
        if let Some(Loaded { vm, .. }) = &mut self.loaded {
            vm.shrink();
        }
    }

    /// The state that an export has to save. `None` if the world has no scripts, and no trace of earlier ones.
    pub fn snapshot(&self, store: &StoreSnapshot, viewers: &Viewers) -> Option<ResumedScripts> {
        let Self { inputs, state, loaded: _ } = self;
        // `work`, `pending`, `keys` and `sender` are empty between ticks and commands, and `has_run` only delays idleness.
        let HostState { random_draws, work: _, pending: _, keys: _, sender: _, has_run: _, rules: _ } = state;
        let ids = |wanted: fn(&Object) -> bool| -> Vec<_> {
            store.objects.iter().filter(|object| wanted(object)).map(|object| object.record.id.clone()).collect()
        };
        let terminating = ids(|object| object.record.terminate && object.internal_state().reason == Reason::Script);
        (!store.scripts.is_empty() || *random_draws > 0 || !terminating.is_empty()).then(|| ResumedScripts {
            draws: Count(*random_draws),
            started: ids(|object| object.internal_state().script_status.has_started),
            failed: ids(|object| object.internal_state().script_status.error.is_some()),
            terminating,
            inputs: inputs.iter().cloned().collect(),
            bots: viewers.bots(),
        })
    }

    /// Restores what [`Self::snapshot`] saved, once the scripts and the objects have been loaded.
    pub fn resume(
        &mut self,
        store: &mut Store,
        viewers: &mut Viewers,
        resumed: ResumedScripts,
        mut errors: BTreeMap<Name, ScriptError>,
    ) {
        let ResumedScripts { draws, started, failed, terminating, inputs, bots } = resumed;
        self.state.random_draws = draws.0;
        if self.loaded.is_some() {
            self.inputs = inputs.into_iter().take(limits::QUEUED_INPUTS + limits::VIEWERS).collect();
            viewers.resume_bots(bots);
        }
        let slots = |ids: Vec<Name>| ids.iter().filter_map(|id| store.objects().find(id)).collect::<Vec<_>>();
        let [started, failed, terminating] = [started, failed, terminating].map(slots);
        started.into_iter().for_each(|slot| store.set_script_started(slot, true));
        terminating.into_iter().for_each(|slot| store.set_termination_reason(slot, Reason::Script));
        for slot in failed {
            let record = store.objects().record(slot);
            let Some(script) = record.extra.script.clone() else { continue };
            let mut error = errors.remove(&record.id).unwrap_or_else(|| ScriptError::unknown(script));
            error.message = ScriptFailure::new(error.line, error.message).message;
            store.disable_script(slot, error);
        }
    }
}

/// Ends a tick or a command: the objects that scripts have spawned join the world, and the count of work starts again.
pub(crate) fn commit_pending_spawns(store: &mut Store, events: &mut EventLog, scripts: &mut Scripts) {
    scripts.state.work = 0.0;
    std::mem::take(&mut scripts.state.pending).commit(store, events, scripts.state.rules);
}
