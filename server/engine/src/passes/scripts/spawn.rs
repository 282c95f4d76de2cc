//! The objects that scripts spawn. They are validated at once, and join the world when the tick or the command ends.

use spritecast_values::{Error, Name};

use super::ScriptFailure;
use crate::{
    model::{EventData, Op, OpKind, Reason},
    store::{Draft, EventLog, Store},
};

/// The object whose handler is running, and its script.
pub(super) struct Caller {
    pub id: Name,
    pub script: Name,
}

pub(super) struct PendingSpawn {
    pub draft: Draft,
    /// Who is told, and at which line of its script, if the object cannot join after all.
    pub caller: Caller,
    pub line: u32,
}

#[derive(Default)]
pub(super) struct PendingSpawns {
    /// In order of spawning. `None` is a spawn that has been cancelled.
    spawns: Vec<Option<PendingSpawn>>,
    ids: foldhash::HashSet<Name>,
}

impl PendingSpawns {
    /// The number of spawns, including the cancelled ones.
    pub fn len(&self) -> usize {
        self.spawns.len()
    }

    pub fn ids(&self) -> &foldhash::HashSet<Name> {
        &self.ids
    }

    pub fn get(&self, index: usize) -> Result<&Draft, Error> {
        self.spawns.get(index).and_then(Option::as_ref).map(|spawn| &spawn.draft).ok_or_else(cancelled)
    }

    pub fn get_mut(&mut self, index: usize) -> Result<&mut Draft, Error> {
        self.spawns.get_mut(index).and_then(Option::as_mut).map(|spawn| &mut spawn.draft).ok_or_else(cancelled)
    }

    pub fn push(&mut self, spawn: PendingSpawn) {
        self.ids.insert(spawn.draft.record.id.clone());
        self.spawns.push(Some(spawn));
    }

    /// Cancels the newest spawns, as far back as they all come from the object `caller`.
    pub fn cancel_latest_of(&mut self, caller: &Name) {
        for place in self.spawns.iter_mut().rev() {
            let Some(spawn) = place.take_if(|spawn| spawn.caller.id == *caller) else { break };
            self.ids.remove(&spawn.draft.record.id);
        }
    }

    /// Adds the objects to the store, each in a transaction of its own.
    pub fn commit(self, store: &mut Store, events: &mut EventLog) {
        for PendingSpawn { draft, caller, line } in self.spawns.into_iter().flatten() {
            // A child is dropped with a parent that has been removed in the meantime.
            if draft.record.extra.parent.as_ref().is_some_and(|parent| store.objects().find(parent).is_none()) {
                continue;
            }
            match store.stage(vec![Op { kind: OpKind::Spawn, patch: draft.to_patch() }]) {
                Ok((transaction, slots)) => {
                    store.commit(transaction, events);
                    if draft.record.terminate {
                        store.set_termination_reason(slots[0], Reason::Script);
                    }
                }
                Err(refusal) => caller.fail(store, events, ScriptFailure::new(line, refusal.error.to_string())),
            }
        }
    }
}

impl Caller {
    /// Logs a `script_error` event, and switches the script off for the object if the object still has it.
    pub fn fail(self, store: &mut Store, events: &mut EventLog, ScriptFailure { line, message, .. }: ScriptFailure) {
        let Self { id, script } = self;
        if let Some(slot) = store.objects().find(&id)
            && store.objects().record(slot).extra.script.as_ref() == Some(&script)
        {
            store.disable_script(slot);
        }
        events.push(store.tick(), EventData::ScriptError { id, script, line, message });
    }
}

fn cancelled() -> Error {
    Error::invalid("this object was never spawned")
}
