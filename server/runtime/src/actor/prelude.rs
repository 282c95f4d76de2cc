//! The changes that a step makes to a world just before its first tick.

use spritecast_engine::{
    Command, Viewer,
    spec::{BatchOp, Input},
};

use super::hosted::{Change, HostedWorld};
use crate::{error::ServiceError, precondition::Precondition};

/// In the order of the fields.
#[derive(Default)]
pub(crate) struct Prelude {
    pub precondition: Option<Precondition>,
    /// Present if the world is reset, with the seed if there is one.
    pub reset: Option<Option<i64>>,
    pub ops: Vec<BatchOp>,
    pub inputs: Vec<(Viewer, Input)>,
}

impl Prelude {
    /// If the reset or the operations are refused, nothing changes. An input that is refused is dropped, as on a stream.
    pub(super) fn apply(self, hosted: &mut HostedWorld) -> Result<(), ServiceError> {
        let Self { precondition, reset, ops, inputs } = self;
        precondition.map_or(Ok(()), |precondition| hosted.check_precondition(&precondition))?;
        if reset.is_none() && ops.is_empty() && inputs.is_empty() {
            return Ok(());
        }
        hosted.lifecycle.check_writable().and_then(|()| hosted.check_journal_backlog())?;
        let at_ops = |error| match error {
            ServiceError::World(error) if error.place().starts_with('[') => error.at("ops").into(),
            other => other,
        };
        let batch = (!ops.is_empty()).then(|| Command::of_batch(ops));
        if let Some(seed) = reset {
            if let Some(batch) = &batch {
                hosted.check_reset()?;
                hosted.world.check_after_reset(batch.clone()).map_err(|error| at_ops(error.into()))?;
            }
            hosted.apply(Change::Reset(seed))?;
        }
        if let Some(batch) = batch {
            hosted.apply(Change::Command(batch)).map_err(at_ops)?;
        }
        inputs.into_iter().for_each(|(viewer, input)| hosted.apply_unanswered(Command::Input(viewer, input)));
        Ok(())
    }
}
