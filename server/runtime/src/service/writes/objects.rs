//! The writes to objects.

use spritecast_engine::{
    Command, ObjectView, Outcome,
    spec::{BatchOp, CellBlock, Name, Op, OpKind, Patch},
};

use super::{Put, Write};
use crate::error::ServiceError;

/// The outcome of a list of operations.
pub struct BatchOutcome {
    /// The tick after which they took effect.
    pub tick: u64,
    /// The object of each operation, and `None` for each cue.
    pub ids: Vec<Option<Name>>,
}

impl Write<Put<Box<ObjectView>>> {
    /// Spawns, puts, patches or upserts one object.
    pub fn object(op: Op) -> Self {
        Self::command(Command::Object(op), |_, outcome| match outcome {
            Outcome::Object { object, created } => Ok(Put { created, value: object }),
            _ => Err(ServiceError::Internal),
        })
    }
}

impl Write<BatchOutcome> {
    /// Applies all the operations, or none.
    pub fn batch(ops: Vec<BatchOp>) -> Self {
        let outcome_items = ops.len();
        let has_id: Vec<_> = ops.iter().map(|op| matches!(op, BatchOp::Object(_))).collect();
        let write = Self::command(Command::of_batch(ops), |hosted, outcome| {
            let Outcome::Ids(ids) = outcome else { return Err(ServiceError::Internal) };
            let mut ids = ids.into_iter();
            let ids = has_id.into_iter().map(|has_id| if has_id { ids.next() } else { None }).collect();
            Ok(BatchOutcome { tick: hosted.world().current_tick(), ids })
        });
        Self { outcome_items, ..write }
    }
}

impl Write<u64> {
    /// Changes cells of a tile map. The outcome is the tick after which that took effect.
    pub fn edit_tiles(id: Name, blocks: Vec<CellBlock>) -> Self {
        Self::command(Command::EditTiles(id, blocks), |hosted, _| Ok(hosted.world().current_tick()))
    }
}

impl Write<usize> {
    /// Terminates the objects with a tag, or all. The outcome is how many have left.
    pub fn clear(tag: Option<Name>) -> Self {
        let write = Self::command(Command::Clear(tag), |_, outcome| match outcome {
            Outcome::Terminated(count) => Ok(count),
            _ => Err(ServiceError::Internal),
        });
        write.deletion()
    }
}

impl Write<()> {
    pub fn delete_object(id: Name) -> Self {
        let mut patch = Patch::default();
        patch.id = Some(id);
        Self::delete(Command::Object(Op { kind: OpKind::Delete, patch }))
    }
}
