//! The termination pass, which removes the objects that are marked to terminate, and removals between ticks.

use super::{
    input::Viewers,
    scripts::{self, Scripts},
};
use crate::{
    model::Reason,
    store::{EventLog, Slot, Store, Transaction},
};

/// Removes the marked objects and their descendants.
pub(crate) fn run(store: &mut Store, events: &mut EventLog, scripts: &mut Scripts, viewers: &mut Viewers) {
    let marked = store.with_awake_lists().1.terminating.clone();
    if !marked.is_empty() {
        remove(store, events, scripts, viewers, &marked, Reason::Request);
        store.compact(events);
    }
}

/// Removes objects and their descendants, and returns how many that were. `reason` is for those that are not marked.
pub(crate) fn remove(
    store: &mut Store,
    events: &mut EventLog,
    scripts: &mut Scripts,
    viewers: &mut Viewers,
    slots: &[Slot],
    reason: Reason,
) -> usize {
    let before = store.objects().count();
    let transaction = store.stage_removal(slots, reason);
    commit(store, events, scripts, viewers, transaction);
    before - store.objects().count()
}

/// Commits a transaction that may remove objects, after scripts have had their last chance to see them.
pub(crate) fn commit(
    store: &mut Store,
    events: &mut EventLog,
    scripts: &mut Scripts,
    viewers: &mut Viewers,
    transaction: Transaction,
) {
    scripts::run_removal_handlers(store, events, scripts, viewers, &transaction);
    store.commit(transaction, events);
}
