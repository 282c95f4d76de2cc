//! Handles a replay that diverges from the stored history, as one by another release may.

use spritecast_engine::{
    Command, World,
    spec::{Op, OpKind},
};

use super::record::Progress;

/// Describes the most informative difference between the progress of a replay and the stored progress.
pub(super) fn describe_difference(replayed: &Progress, stored: &Progress) -> String {
    let (what, actual, expected) = match (&replayed.hash, &stored.hash) {
        _ if replayed.objects != stored.objects => {
            ("number of objects", replayed.objects.to_string(), stored.objects.to_string())
        }
        (Some(actual), Some(expected)) if actual != expected => ("hash", actual.clone(), expected.clone()),
        _ if replayed.contacts != stored.contacts => {
            ("number of contacts", replayed.contacts.to_string(), stored.contacts.to_string())
        }
        _ => ("number of the last event", replayed.seq.to_string(), stored.seq.to_string()),
    };
    format!("at tick {} the {what} is {actual}, where {expected} was stored", stored.tick)
}

/// Applies as much of a refused command as still makes sense. Returns how many commands or operations are left out.
pub(super) fn apply_leniently(world: &mut World, command: Command) -> usize {
    let ops = match command {
        Command::Object(op) => vec![op],
        Command::Objects(ops) | Command::ObjectsAndCues(ops, _) => ops,
        _ => return 1,
    };
    // The replay may still have an object that the original world had lost by then, and the other way round.
    let lenient = |op: Op| match op.kind {
        OpKind::Spawn if op.patch.id.is_some() => Op { kind: OpKind::Put, ..op },
        _ => op,
    };
    let mut ops: Vec<_> = ops.into_iter().map(lenient).collect();
    if world.apply(Command::Objects(ops.clone())).is_ok() {
        return 0;
    }
    // A child may stand before its parent in a list, so failed operations are retried as long as others succeed.
    loop {
        let before = ops.len();
        ops.retain(|op| world.apply(Command::Object(op.clone())).is_err());
        if ops.len() == before {
            return ops.iter().filter(|op| op.kind != OpKind::Delete).count();
        }
    }
}
