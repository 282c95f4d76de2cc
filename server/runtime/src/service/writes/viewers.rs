//! The writes to viewers, and the input of bots.

use spritecast_engine::{
    Command, Viewer, ViewerDetails,
    spec::{Input, Name, ViewerPatch},
};

use super::Write;
use crate::caller::Role;

impl Write<ViewerDetails> {
    /// Changes a viewer. The outcome is the viewer with all its fields.
    pub fn patch_viewer(id: Name, patch: ViewerPatch) -> Self {
        Self::command(Command::PatchViewer(id.clone(), patch), move |hosted, _| Ok(hosted.world().viewer(&id)?))
    }
}

impl Write<Viewer> {
    /// Sends input as a bot, which has the caller's name, or else this one. The outcome is the bot's viewer.
    pub fn bot_input(name: Option<Name>, input: Input) -> Self {
        let write = Self::new(async move |context| {
            let world = context.world()?;
            let caller = &context.request.caller;
            let viewer = world.admit_bot_input(caller.name.clone().or(name), Some(caller.role.of_viewer()))?;
            let (command, outcome) = (Command::Input(viewer.clone(), input), viewer.clone());
            let applied = context.apply(world.clone(), command, |_, _| Ok(outcome)).await;
            applied.inspect_err(|error| world.withdraw_bot_inputs(&[viewer], error))
        });
        Self { role: Role::Play, ..write }
    }
}
