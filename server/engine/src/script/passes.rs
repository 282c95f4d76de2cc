//! Which handlers run, and when.

use std::mem;

use serde_json::Value as Json;

use super::{
    Failure, Scripts,
    host::{self, Argument, Job},
    limits::{NATIVE_UPDATES, QUEUED_INPUTS},
};
use crate::{
    EventQuery, EventType, Happening, Reason, World,
    collision::Change,
    spec::Name,
    store::{Flags, Slot},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handler {
    Spawn,
    Key,
    Viewer,
    Pointer,
    Update,
    Collision,
    Separation,
    Arrived,
    Terminate,
}

impl Handler {
    pub const NAMES: [&str; 9] = [
        "on_spawn",
        "on_key",
        "on_viewer",
        "on_pointer",
        "update",
        "on_collision",
        "on_separation",
        "on_arrived",
        "on_terminate",
    ];

    fn of_input(event: &Json) -> Self {
        match event["type"].as_str() {
            Some("key") => Self::Key,
            Some("pointer") => Self::Pointer,
            _ => Self::Viewer,
        }
    }

    fn of_contact(change: Change) -> Self {
        if change.began() { Self::Collision } else { Self::Separation }
    }
}

impl Scripts {
    fn knows(&self, handler: Handler) -> bool {
        self.machine.as_ref().is_some_and(|machine| machine.knows(handler))
    }

    pub fn note_contacts(&mut self, changes: &[Change]) {
        if self.knows(Handler::Collision) || self.knows(Handler::Separation) {
            self.turn.contacts.extend(changes);
        }
    }

    pub fn note_arrival(&mut self, slot: Slot) {
        if self.knows(Handler::Arrived) {
            self.turn.arrivals.push(slot);
        }
    }
}

impl World {
    /// The start of a tick: `on_spawn`, then input, then `update`.
    pub(crate) fn run_updates(&mut self) {
        self.scripts.has_run = false;
        if self.scripts.machine.is_none() {
            return;
        }
        self.scripts.turn.is_early = true;
        self.start_scripts();
        for event in mem::take(&mut self.scripts.inputs) {
            let handler = Handler::of_input(&event);
            let jobs = if handler == Handler::Pointer {
                let target = event["id"].as_str().and_then(|id| self.objects.find(id));
                self.jobs(handler, target.into_iter().flat_map(|slot| self.objects.bodies.lineage(slot)))
            } else {
                self.jobs(handler, self.scripted())
            };
            self.run(&jobs, Argument::Same(&event));
        }
        let jobs = self.updates();
        if jobs.len() >= NATIVE_UPDATES {
            self.scripts.speed_up(self.size());
        }
        self.run(&jobs, Argument::Same(&self.dt().into()));
        self.scripts.turn.is_early = false;
    }

    /// After the collision pass: the handlers of its events, in their order.
    pub(crate) fn run_reactions(&mut self) {
        if self.scripts.machine.is_none() {
            return;
        }
        let (arrivals, contacts) =
            (mem::take(&mut self.scripts.turn.arrivals), mem::take(&mut self.scripts.turn.contacts));
        let jobs = self.jobs(Handler::Arrived, arrivals.into_iter());
        self.run(&jobs, Argument::Same(&Json::Null));
        self.run_contacts(&contacts);
    }

    /// Whether objects that leave may have a handler to call.
    pub(crate) fn scripts_see_off(&self) -> bool {
        self.scripts.knows(Handler::Terminate) || self.scripts.knows(Handler::Separation)
    }

    /// Calls `on_terminate` for delisted objects, and `on_separation` for what they touch. They are live meanwhile.
    pub(crate) fn see_off(&mut self, mut leaving: Vec<(Slot, Reason)>) {
        leaving.sort_unstable_by_key(|&(slot, _)| slot);
        let mut listed = Vec::new();
        for &(slot, _) in &leaving {
            // A list of operations may have given its id to another, which has to stand back.
            let heir = self.objects.find(&self.objects.record(slot).id);
            heir.into_iter().for_each(|heir| self.objects.delist(heir));
            self.objects.enlist(slot);
            listed.push((slot, heir));
        }
        self.scripts.turn.leaving = leaving.iter().map(|&(slot, _)| slot).collect();
        let told = |&(slot, reason)| Some((self.job(Handler::Terminate, slot)?, serde_json::to_value(reason).ok()?));
        let (jobs, reasons): (Vec<_>, Vec<_>) = leaving.iter().filter_map(told).unzip();
        self.run(&jobs, Argument::Each(&reasons));
        if self.scripts.knows(Handler::Separation) {
            let ends = |slots: [Slot; 2]| slots.iter().any(|&slot| self.is_leaving(slot));
            let ending = self.collisions.contacts.all().into_iter().filter(|contact| ends(contact.slots()));
            self.run_contacts(&ending.map(|contact| Change::new(contact, false)).collect::<Vec<_>>());
        }
        self.scripts.turn.leaving.clear();
        for (slot, heir) in listed.into_iter().rev() {
            self.objects.delist(slot);
            heir.into_iter().for_each(|heir| self.objects.enlist(heir));
        }
    }

    pub(super) fn is_leaving(&self, slot: Slot) -> bool {
        self.scripts.turn.leaving.binary_search(&slot).is_ok()
    }

    /// The end of a tick or a command: what scripts have spawned joins the world.
    pub(crate) fn end_turn(&mut self) {
        if self.scripts.machine.is_some() {
            let turn = mem::take(&mut self.scripts.turn);
            turn.unborn.into_iter().flatten().for_each(|unborn| self.admit(unborn));
        }
    }

    /// Keeps the input events after the number `after` for the next tick.
    pub(crate) fn queue_inputs(&mut self, after: u64) {
        if self.scripts.machine.is_none() {
            return;
        }
        let types = vec![EventType::Key, EventType::Pointer, EventType::Joined, EventType::Left];
        for event in self.events(&EventQuery { after, types, limit: QUEUED_INPUTS, ..EventQuery::default() }).events {
            // Without its number, which is no part of the simulated state.
            let Ok(event) = serde_json::to_value(event.happening) else { continue };
            if self.scripts.knows(Handler::of_input(&event)) && event["type"] != "gap" {
                let inputs = &mut self.scripts.inputs;
                if inputs.len() == QUEUED_INPUTS {
                    inputs.remove(inputs.iter().position(|event| event["action"] == "move").unwrap_or(0));
                }
                inputs.push_back(event);
                self.stir();
            }
        }
    }

    fn start_scripts(&mut self) {
        let fresh: Vec<_> =
            self.scripted().filter(|&slot| !self.objects.bodies.flags(slot).contains(Flags::STARTED)).collect();
        for &slot in &fresh {
            self.set_started(slot, true);
        }
        let jobs = self.jobs(Handler::Spawn, fresh.into_iter());
        self.run(&jobs, Argument::Same(&Json::Null));
    }

    pub(super) fn set_started(&mut self, slot: Slot, has_started: bool) {
        self.objects.record_mut(slot).extra.script_run.has_started = has_started;
        self.objects.bodies.flags[slot as usize].set(Flags::STARTED, has_started);
    }

    fn run_contacts(&mut self, changes: &[Change]) {
        let sides = changes.iter().flat_map(|&change| {
            let [a, b] = change.contact().slots();
            [(change, a, b), (change, b, a)]
        });
        let staying = sides.filter(|&(_, own, _)| !self.is_leaving(own));
        let (jobs, others): (Vec<_>, Vec<_>) = staying
            .filter_map(|(change, own, other)| Some((self.job(Handler::of_contact(change), own)?, other.into())))
            .unzip();
        self.run(&jobs, Argument::Each(&others));
    }

    /// The objects whose scripts may run, in spawn order.
    fn scripted(&self) -> impl Iterator<Item = Slot> {
        self.objects.bodies.flags.iter().zip(0..).filter(|(flags, _)| runs(**flags)).map(|(_, slot)| slot)
    }

    fn job(&self, handler: Handler, slot: Slot) -> Option<Job> {
        let flags = self.objects.bodies.flags(slot);
        if !runs(flags) || !flags.contains(Flags::STARTED) && handler != Handler::Terminate {
            return None;
        }
        let script = self.objects.record(slot).extra.script.as_ref()?;
        Some(Job { slot, handler, number: self.scripts.machine.as_ref()?.handler(script, handler)? })
    }

    fn jobs(&self, handler: Handler, slots: impl Iterator<Item = Slot>) -> Vec<Job> {
        if self.scripts.knows(handler) {
            slots.filter_map(|slot| self.job(handler, slot)).collect()
        } else {
            Vec::new()
        }
    }

    /// The jobs of `update`, without a look at each object's record in each tick.
    fn updates(&mut self) -> Vec<Job> {
        let mut known = mem::take(&mut self.scripts.updates);
        known.resize(self.objects.bodies.flags.len(), None);
        let mut jobs = Vec::new();
        for slot in self.scripted().filter(|&slot| self.objects.bodies.flags(slot).contains(Flags::STARTED)) {
            let number =
                known[slot as usize].get_or_insert_with(|| self.job(Handler::Update, slot).map(|job| job.number));
            jobs.extend(number.map(|number| Job { slot, handler: Handler::Update, number }));
        }
        self.scripts.updates = known;
        jobs
    }

    fn run(&mut self, jobs: &[Job], argument: Argument) {
        if let Some(mut machine) = self.scripts.machine.take_if(|_| !jobs.is_empty()) {
            self.scripts.has_run = true;
            host::run(self, &mut machine, jobs, argument);
            self.scripts.machine = Some(machine);
        }
    }

    /// Tells of a failure, and switches the script off for the object if it still has it.
    pub(super) fn report_failure(&mut self, id: Name, script: Name, Failure { line, message, .. }: Failure) {
        if let Some(slot) =
            self.objects.find(&id).filter(|&slot| self.objects.record(slot).extra.script.as_ref() == Some(&script))
        {
            self.switch_off(slot);
        }
        self.events.push(self.tick, Happening::ScriptError { id, script, line, message });
    }

    pub(super) fn switch_off(&mut self, slot: Slot) {
        self.objects.record_mut(slot).extra.script_run.is_off = true;
        self.objects.bodies.flags[slot as usize] -= Flags::SCRIPTED;
    }
}

pub(super) fn runs(flags: Flags) -> bool {
    flags & (Flags::LIVE | Flags::SCRIPTED | Flags::FROZEN) == Flags::LIVE | Flags::SCRIPTED
}
