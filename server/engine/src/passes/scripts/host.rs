//! A world as it is lent to running handlers, and how their calls are counted and fail. The modules beside this one add
//! what scripts can read and change.

use spritecast_values::Name;

use super::{
    Handler, HandlerCall, ScriptFailure,
    keys::EarlierKeys,
    spawn::{Caller, PendingSpawns},
};
use crate::{
    model::{Reason, Rules, Viewer},
    passes::input::Viewers,
    store::{EventLog, Flags, Slot, Store},
};

/// A world, as it is lent to a [`ScriptVm`](super::ScriptVm) while handlers run.
pub struct ScriptHost<'a> {
    pub(super) store: &'a mut Store,
    pub(super) events: &'a mut EventLog,
    pub(super) viewers: &'a mut Viewers,
    pub(super) state: &'a mut HostState,
    pub(super) phase: Phase<'a>,
}

/// What lasts from one run of handlers to the next.
pub(super) struct HostState {
    pub rules: Rules,
    pub random_draws: u64,
    /// Whether a handler has run since the last tick began.
    pub has_run: bool,
    /// The work that handlers have done in this tick or command.
    pub work: f64,
    pub pending: PendingSpawns,
    pub keys: EarlierKeys,
    /// The viewer whose input the running handlers have got.
    pub sender: Option<Viewer>,
}

impl HostState {
    pub fn new(rules: Rules) -> Self {
        let (pending, keys) = Default::default();
        Self { rules, random_draws: 0, has_run: false, work: 0.0, pending, keys, sender: None }
    }
}

/// When handlers are running.
#[derive(Clone, Copy)]
pub(super) enum Phase<'a> {
    /// The tick has been counted, but the update pass has not moved or aged anything yet.
    BeforeUpdate,
    AfterCollision,
    /// These objects, in spawn order, are about to be removed.
    Removal(&'a [(Slot, Reason)]),
}

/// An object that a script holds.
#[derive(Clone, Copy)]
pub enum ObjectRef {
    /// An object in the world.
    Stored(Slot),
    /// An object that a script has spawned, and that joins when the tick or the command ends. They count from 0.
    Pending(usize),
}

impl ScriptHost<'_> {
    /// The rules that the handlers run under.
    pub fn rules(&self) -> Rules {
        self.state.rules
    }

    /// The work that handlers have done in this tick or command, in the runtime's own unit.
    pub fn work(&self) -> f64 {
        self.state.work
    }

    /// The world's `script_budget`.
    pub fn budget(&self) -> f64 {
        self.store.settings().script_budget.0.get().into()
    }

    /// Sets what [`Self::work`] returns. The engine resets it to 0 after each tick and command.
    pub fn set_work(&mut self, work: f64) {
        self.state.work = work;
    }

    /// Whether an object has a script that has not been switched off.
    #[inline]
    pub fn is_script_enabled(&self, slot: Slot) -> bool {
        self.store.columns().flags(slot).contains(Flags::SCRIPT_ENABLED)
    }

    /// Logs that a call of a handler of `script` has failed, and switches the script off for the object.
    /// `first_spawn` is the index of the first object that the call has spawned, if there is one.
    pub fn report_failure(
        &mut self,
        call: HandlerCall,
        script: &Name,
        failure: ScriptFailure,
        first_spawn: Option<usize>,
    ) {
        let caller = self.caller(call, script);
        let first_spawn = match self.rules() {
            Rules::FIRST => Some(self.state.pending.start_of_latest_from(&caller.id)),
            _ => first_spawn,
        };
        if let Some(first) = first_spawn.filter(|_| failure.is_fatal) {
            self.state.pending.cancel_from(first);
        }
        if call.handler == Handler::Spawn {
            self.store.set_script_started(call.slot, false);
        }
        caller.fail(self.store, self.events, failure);
    }

    pub(super) fn caller(&self, call: HandlerCall, script: &Name) -> Caller {
        Caller { id: self.store.objects().record(call.slot).id.clone(), script: script.clone() }
    }

    pub(super) fn is_being_removed(&self, slot: Slot) -> bool {
        matches!(self.phase, Phase::Removal(removed) if removed.binary_search_by_key(&slot, |entry| entry.0).is_ok())
    }
}
