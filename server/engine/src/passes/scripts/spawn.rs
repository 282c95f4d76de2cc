//! The objects that scripts spawn. They are validated at once, and join the world when the tick or the command ends.

use spritecast_values::{Error, Name};

use super::ScriptFailure;
use crate::{
    model::{EventData, Field, Op, OpKind, Reason, Rules, ScriptError},
    store::{DataWrite, Draft, EventLog, Slot, Store},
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

    /// The index from which on all spawns come from the object `caller`.
    pub fn start_of_latest_from(&self, caller: &Name) -> usize {
        let is_own = |spawn: &Option<PendingSpawn>| spawn.as_ref().is_some_and(|spawn| spawn.caller.id == *caller);
        self.spawns.iter().rposition(|spawn| !is_own(spawn)).map_or(0, |other| other + 1)
    }

    /// Cancels the spawn with this index, and all later ones.
    pub fn cancel_from(&mut self, first: usize) {
        for spawn in self.spawns.iter_mut().skip(first).filter_map(Option::take) {
            self.ids.remove(&spawn.draft.record.id);
        }
    }

    /// Adds the objects to the store in the order of spawning, each in a transaction of its own.
    pub fn commit(self, store: &mut Store, events: &mut EventLog, rules: Rules) {
        let (mut orphans, seq) = (Vec::new(), events.seq());
        for PendingSpawn { draft, caller, line } in self.spawns.into_iter().flatten() {
            let mut patch = draft.to_patch();
            let absent_parent = draft.record.extra.parent.clone().filter(|id| store.objects().find(id).is_none());
            if absent_parent.is_some() {
                if rules == Rules::FIRST {
                    continue;
                }
                patch.fields.retain(|field| !matches!(field, Field::Parent(_)));
            }
            match store.stage(vec![Op { kind: OpKind::Spawn, patch }]) {
                Ok((transaction, slots)) => {
                    store.commit(transaction, events);
                    if draft.record.terminate {
                        store.set_termination_reason(slots[0], Reason::Script);
                    }
                    orphans.extend(absent_parent.map(|parent| Orphan { slot: slots[0], parent, caller, line }));
                }
                Err(refusal) => caller.fail(store, events, ScriptFailure::new(line, refusal.error.to_string())),
            }
        }
        if !orphans.is_empty() {
            attach_or_remove(store, events, orphans);
            events.hide_private_spawns(seq, store.objects());
        }
    }
}

/// An object that has joined without its parent, which was not in the world at that moment.
struct Orphan {
    slot: Slot,
    parent: Name,
    caller: Caller,
    line: u32,
}

/// Gives each orphan the parent that has joined after it. One whose parent has left follows it, like any child. One
/// that cannot have its parent, as in a loop, is removed as a failure of its script.
fn attach_or_remove(store: &mut Store, events: &mut EventLog, orphans: Vec<Orphan>) {
    let mut removed = Vec::new();
    for Orphan { slot, parent, caller, line } in orphans {
        if store.objects().find(&parent).is_none() {
            removed.push(slot);
            continue;
        }
        let draft = store.edit(store.draft(slot), vec![Field::Parent(Some(parent))], DataWrite::Replace);
        if let Err(error) = draft.and_then(|draft| store.commit_draft(slot, draft)) {
            caller.fail(store, events, ScriptFailure::new(line, error.to_string()));
            removed.push(slot);
        }
    }
    if !removed.is_empty() {
        let transaction = store.stage_removal(&removed, Reason::Parent);
        store.commit(transaction, events);
    }
}

impl Caller {
    /// Logs a `script_error` event, and switches the script off for the object if the object still has it.
    pub fn fail(self, store: &mut Store, events: &mut EventLog, failure: ScriptFailure) {
        let (Self { id, script: own }, ScriptFailure { line, message, script, .. }) = (self, failure);
        let script = script.unwrap_or_else(|| own.clone());
        if let Some(slot) = store.objects().find(&id)
            && store.objects().record(slot).extra.script.as_ref() == Some(&own)
        {
            store.disable_script(slot, ScriptError { script: script.clone(), line, message: message.clone() });
        }
        let is_private = store.objects().may_be_private(&id);
        events.push_as(store.tick(), EventData::ScriptError { id, script, line, message }, is_private);
    }
}

fn cancelled() -> Error {
    Error::invalid("this object was never spawned")
}
