//! Decides which handlers are called, for which objects and in which order.

use std::{collections::VecDeque, mem};

use serde_json::Value as Json;

use super::{
    Argument, Handler, HandlerCall, Loaded, ScriptHost, Scripts,
    host::Phase,
    input_queue::{input_handler, sender, take_points},
    keys::{EarlierKeys, REPEAT},
};
use crate::{
    model::{Reason, Rules},
    passes::input::Viewers,
    store::{ContactChange, EventLog, Flags, Slot, Store, Transaction, WrittenObjects},
};

/// The start of a tick: calls `on_spawn` for new objects, then the handlers of the queued input, then `update`.
pub(crate) fn run_updates(store: &mut Store, events: &mut EventLog, scripts: &mut Scripts, viewers: &mut Viewers) {
    scripts.state.has_run = false;
    let mut inputs = mem::take(&mut scripts.inputs);
    if let Some(mut dispatcher) = Dispatcher::new(store, events, scripts, viewers, Phase::BeforeUpdate) {
        dispatcher.start_new_scripts();
        dispatcher.deliver_inputs(&mut inputs);
        dispatcher.update_all();
        if !inputs.is_empty() {
            scripts.inputs = inputs;
        }
    }
}

/// After the collision pass: calls `on_arrived` for the `arrivals`, then the handlers of the contacts that changed.
pub(crate) fn run_reactions(
    store: &mut Store,
    events: &mut EventLog,
    scripts: &mut Scripts,
    viewers: &mut Viewers,
    arrivals: &[Slot],
) {
    if let Some(mut dispatcher) = Dispatcher::new(store, events, scripts, viewers, Phase::AfterCollision) {
        let calls = dispatcher.calls(Handler::Arrived, arrivals.iter().copied());
        dispatcher.run(&calls, Argument::Same(&Json::Null));
        if dispatcher.has_handler(Handler::Collision) || dispatcher.has_handler(Handler::Separation) {
            let changes = dispatcher.store().contacts().changes().to_vec();
            dispatcher.deliver_contacts(&changes);
        }
    }
}

/// Calls `on_terminate` for the objects that a transaction removes, then `on_separation` for those that touch them.
pub(crate) fn run_removal_handlers(
    store: &mut Store,
    events: &mut EventLog,
    scripts: &mut Scripts,
    viewers: &mut Viewers,
    transaction: &Transaction,
) {
    let Some(Loaded { vm, .. }) = &scripts.loaded else { return };
    if vm.has_handler(Handler::Terminate) || vm.has_handler(Handler::Separation) {
        store.visit_removed(transaction, |store, removed| {
            if let Some(mut dispatcher) = Dispatcher::new(store, events, scripts, viewers, Phase::Removal(removed)) {
                dispatcher.deliver_removals(removed);
            }
        });
    }
}

/// Whether an object with these flags has a script that may run.
fn may_run(flags: Flags) -> bool {
    flags & (Flags::LIVE | Flags::SCRIPT_ENABLED | Flags::PAUSED) == Flags::LIVE | Flags::SCRIPT_ENABLED
}

/// The objects whose scripts may run, each with its flags, in spawn order.
fn scripted(store: &Store) -> impl Iterator<Item = (Slot, Flags)> {
    (0..).zip(store.columns().flags.iter().copied()).filter(|&(_, flags)| may_run(flags))
}

/// A world's VM, together with the world that its handlers act on.
struct Dispatcher<'a> {
    loaded: &'a mut Loaded,
    host: ScriptHost<'a>,
}

impl<'a> Dispatcher<'a> {
    /// `None` for a world without scripts.
    fn new(
        store: &'a mut Store,
        events: &'a mut EventLog,
        scripts: &'a mut Scripts,
        viewers: &'a mut Viewers,
        phase: Phase<'a>,
    ) -> Option<Self> {
        store.begin_script_growth();
        let host = ScriptHost { store, events, viewers, state: &mut scripts.state, phase };
        Some(Self { loaded: scripts.loaded.as_mut()?, host })
    }

    fn store(&self) -> &Store {
        self.host.store
    }

    fn has_handler(&self, handler: Handler) -> bool {
        self.loaded.vm.has_handler(handler)
    }

    fn start_new_scripts(&mut self) {
        let unstarted = scripted(self.store()).filter(|(_, flags)| !flags.contains(Flags::SCRIPT_STARTED));
        let slots: Vec<_> = unstarted.map(|(slot, _)| slot).collect();
        for &slot in &slots {
            self.host.store.set_script_started(slot, true);
        }
        let calls = self.calls(Handler::Spawn, slots.into_iter());
        self.run(&calls, Argument::Same(&Json::Null));
    }

    /// Takes events from the queue and delivers them. A flood of input is spread over ticks, so that it cannot drive a
    /// script into its limit of work.
    fn deliver_inputs(&mut self, inputs: &mut VecDeque<Json>) {
        let is_first = self.host.rules() == Rules::FIRST;
        let work_limit = if is_first { f64::INFINITY } else { self.host.work() + self.loaded.vm.input_work() };
        if !is_first {
            self.host.state.keys = EarlierKeys::before(inputs.iter());
        }
        while self.host.work() < work_limit
            && let Some(mut event) = inputs.pop_front()
        {
            if let Some(members) = event.as_object_mut() {
                members.remove(REPEAT);
            }
            if !is_first {
                self.host.state.keys.advance(&event);
            }
            self.deliver_input(event);
        }
        self.host.state.keys = EarlierKeys::default();
    }

    /// `on_pointer` is for the object that the event names, and for its ancestors. Other input goes to all.
    fn deliver_input(&mut self, mut event: Json) {
        let (handler, points) = (input_handler(&event), take_points(&mut event));
        self.host.state.sender = sender(&event);
        let store = self.store();
        let calls = if handler == Handler::Pointer {
            let target = event["id"].as_str().and_then(|id| store.objects().find(id));
            self.calls(handler, target.into_iter().flat_map(|slot| store.columns().ancestry(slot)))
        } else {
            self.calls(handler, scripted(store).map(|(slot, _)| slot))
        };
        self.run(&calls, Argument::Same(&event));
        if let Some(points) = points {
            self.deliver_to_any_pointer(event, points);
        }
        self.host.state.sender = None;
    }

    /// Each object gets the pointer's place on its own screen. `points` has it in the world, then on the `fixed` screens.
    fn deliver_to_any_pointer(&mut self, mut event: Json, points: [[Json; 2]; 2]) {
        let with_screen = |(slot, flags): (Slot, Flags)| {
            Some((self.call(Handler::AnyPointer, slot)?, usize::from(flags.contains(Flags::FIXED))))
        };
        let calls: Vec<_> = scripted(self.store()).filter_map(with_screen).collect();
        for run in calls.chunk_by(|one, other| one.1 == other.1) {
            let [x, y] = points[run[0].1].clone();
            event["x"] = x;
            event["y"] = y;
            self.run(&run.iter().map(|&(call, _)| call).collect::<Vec<_>>(), Argument::Same(&event));
        }
    }

    /// Calls every `update`. The handlers are cached by slot, so that a tick need not read each object's record.
    fn update_all(&mut self) {
        self.invalidate_caches();
        let mut cache = mem::take(&mut self.loaded.update_handlers);
        cache.resize(self.store().objects().slot_count(), None);
        let mut calls = Vec::new();
        for (slot, _) in scripted(self.store()).filter(|(_, flags)| flags.contains(Flags::SCRIPT_STARTED)) {
            let look_up = || self.call(Handler::Update, slot).map(|call| call.handler_id);
            if let Some(handler_id) = *cache[slot as usize].get_or_insert_with(look_up) {
                calls.push(HandlerCall { slot, handler: Handler::Update, handler_id });
            }
        }
        self.loaded.update_handlers = cache;
        self.run(&calls, Argument::Same(&self.store().time().dt.into()));
    }

    /// Calls `on_collision` or `on_separation` for both objects of each pair, except those that are being removed.
    fn deliver_contacts(&mut self, changes: &[ContactChange]) {
        let (mut calls, mut others) = (Vec::new(), Vec::new());
        for change in changes {
            let handler = if change.began() { Handler::Collision } else { Handler::Separation };
            let [a, b] = change.contact().slots();
            for (own, other) in [(a, b), (b, a)] {
                if !self.host.is_being_removed(own)
                    && let Some(call) = self.call(handler, own)
                {
                    calls.push(call);
                    others.push(other.into());
                }
            }
        }
        self.run(&calls, Argument::Each(&others));
    }

    fn deliver_removals(&mut self, removed: &[(Slot, Reason)]) {
        let with_reason =
            |&(slot, reason)| Some((self.call(Handler::Terminate, slot)?, serde_json::to_value(reason).ok()?));
        let (calls, reasons): (Vec<_>, Vec<_>) = removed.iter().filter_map(with_reason).unzip();
        self.run(&calls, Argument::Each(&reasons));
        if self.has_handler(Handler::Separation) {
            let contacts = self.store().contacts().all().into_iter();
            let ending =
                contacts.filter(|contact| contact.slots().iter().any(|&slot| self.host.is_being_removed(slot)));
            self.deliver_contacts(&ending.map(|contact| ContactChange::new(contact, false)).collect::<Vec<_>>());
        }
    }

    /// The call of a handler for an object, if its script may run and has that handler.
    /// Only `on_terminate` is called for an object that has not had its `on_spawn`.
    fn call(&self, handler: Handler, slot: Slot) -> Option<HandlerCall> {
        let flags = self.store().columns().flags(slot);
        if !may_run(flags) || !flags.contains(Flags::SCRIPT_STARTED) && handler != Handler::Terminate {
            return None;
        }
        let script = self.store().objects().record(slot).extra.script.as_ref()?;
        Some(HandlerCall { slot, handler, handler_id: self.loaded.vm.handler_id(script, handler)? })
    }

    fn calls(&self, handler: Handler, slots: impl Iterator<Item = Slot>) -> Vec<HandlerCall> {
        if self.has_handler(handler) { slots.filter_map(|slot| self.call(handler, slot)).collect() } else { Vec::new() }
    }

    fn run(&mut self, calls: &[HandlerCall], argument: Argument<'_>) {
        if !calls.is_empty() {
            self.invalidate_caches();
            self.host.state.has_run = true;
            self.loaded.vm.run(&mut self.host, calls, argument);
            // The VM knows what its own handlers have written, so only the engine's cache has to follow those writes.
            let written = self.host.store.take_written();
            self.forget_update_handlers(&written);
        }
    }

    /// Drops what is cached, here and in the VM, of the objects that were written since handlers last ran.
    fn invalidate_caches(&mut self) {
        let written = self.host.store.take_written();
        self.forget_update_handlers(&written);
        self.loaded.vm.invalidate(written);
    }

    fn forget_update_handlers(&mut self, written: &WrittenObjects) {
        let cache = &mut self.loaded.update_handlers;
        match written {
            WrittenObjects::All => cache.clear(),
            WrittenObjects::Slots(slots) => {
                for &slot in slots {
                    if let Some(entry) = cache.get_mut(slot as usize) {
                        *entry = None;
                    }
                }
            }
        }
    }
}
