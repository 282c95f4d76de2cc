//! The changes that a step makes to a world just before its first tick.

use spritecast_engine::{
    Command, Viewer,
    spec::{Input, Op},
};

use super::hosted::{Change, HostedWorld};
use crate::{error::ServiceError, precondition::Precondition};

/// In the order of the fields.
#[derive(Default)]
pub(crate) struct Prelude {
    pub precondition: Option<Precondition>,
    /// Present if the world is reset, with the seed if there is one.
    pub reset: Option<Option<i64>>,
    pub ops: Vec<Op>,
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
        if let Some(seed) = reset {
            if !ops.is_empty() {
                hosted.check_reset()?;
                hosted.world.check_after_reset(ops.clone()).map_err(|error| at_ops(error.into()))?;
            }
            hosted.apply(Change::Reset(seed))?;
        }
        if !ops.is_empty() {
            hosted.apply(Change::Command(Command::Objects(ops))).map_err(at_ops)?;
        }
        inputs.into_iter().for_each(|(viewer, input)| hosted.apply_unanswered(Command::Input(viewer, input)));
        Ok(())
    }
}
