//! Handles viewers that join and leave, and turns their input into events and drags.

mod cameras;
mod drag;
mod pointer;
mod viewers;

use std::collections::BTreeSet;

use fearless_simd::Level;
use spritecast_values::{Error, Name};

pub(crate) use self::{cameras::Cameras, drag::HeldObjects, viewers::Viewers};
use self::{pointer::PointerInput, viewers::ViewerState};
use super::display::DisplayIndex;
use crate::{
    model::{EventData, Input, KeyAction, KeyCode, Modifiers, PointerAction, Rules, Viewer, limits},
    store::{EventLog, Store},
};

/// The parts of a world that input acts on.
pub(crate) struct InputTarget<'a> {
    pub store: &'a mut Store,
    pub events: &'a mut EventLog,
    /// For finding the object under a pointer.
    pub display: &'a mut DisplayIndex,
    pub simd: Level,
    pub rules: Rules,
}

impl InputTarget<'_> {
    fn log(&mut self, event: EventData) {
        self.events.push(self.store.tick(), event);
    }
}

/// Adds a viewer, unless it is there already.
pub(crate) fn join(viewers: &mut Viewers, target: &mut InputTarget<'_>, viewer: &Viewer) -> Result<(), Error> {
    if viewers.add(viewer)? {
        target.log(EventData::Joined(viewer.clone()));
    }
    Ok(())
}

/// Removes a viewer, and releases its keys and buttons.
pub(crate) fn leave(viewers: &mut Viewers, target: &mut InputTarget<'_>, id: &Name) {
    if let Some(mut state) = viewers.remove(id) {
        let viewer = state.viewer(id);
        release_all(target, &viewer, &mut state);
        target.log(EventData::Left(viewer));
    }
}

/// Releases the keys and buttons of the viewers of a world that is being replaced, except of the bots that the new
/// world `brings` along with keys of their own.
pub(crate) fn release_for_reset(viewers: &mut Viewers, target: &mut InputTarget<'_>, brings: &Viewers) {
    for viewer in viewers.list().iter().filter(|viewer| !(viewer.is_bot() && brings.contains(&viewer.id))) {
        release_all(target, viewer, viewers.state_mut(&viewer.id));
    }
}

/// Applies one input of a viewer, which joins first if it is new.
pub(crate) fn handle(
    viewers: &mut Viewers,
    target: &mut InputTarget<'_>,
    viewer: &Viewer,
    input: Input,
) -> Result<(), Error> {
    join(viewers, target, viewer)?;
    let state = viewers.state_mut(&viewer.id);
    match input {
        Input::Pointer {
            action,
            x,
            y,
            button,
            buttons,
            delta,
            origin,
            zoom,
            screen_zoom,
            screen_size,
            pointer_id,
            modifiers,
            cancelled,
        } => {
            let (button, buttons) = (button.map_or(0, |button| button.get()), buttons.map(|buttons| buttons.get()));
            let pointer_id = pointer_id.map_or(0, |id| id.get());
            let pointer = state.pointer_mut(pointer_id);
            pointer.move_to([x, y], origin);
            let zooms = [zoom, screen_zoom].map(|zoom| zoom.map_or(1.0, |zoom| zoom.get()));
            let screen_size = screen_size.map(|size| size.map(|side| side.get()));
            let cancelled = cancelled && action == PointerAction::Up;
            let input =
                PointerInput { action, button, buttons, delta, zooms, screen_size, pointer_id, modifiers, cancelled };
            pointer::handle(target, viewer, pointer, input);
        }
        Input::Key { action, code, modifiers } => handle_key(target, viewer, &mut state.keys, action, code, modifiers)?,
        Input::Text { text } => target.log(EventData::Text { viewer: viewer.clone(), text }),
        Input::Blur {} => release_all(target, viewer, state),
    }
    Ok(())
}

fn handle_key(
    target: &mut InputTarget<'_>,
    viewer: &Viewer,
    held: &mut BTreeSet<KeyCode>,
    action: KeyAction,
    code: KeyCode,
    modifiers: Modifiers,
) -> Result<(), Error> {
    match action {
        KeyAction::Down if held.len() >= limits::HELD_KEYS && !held.contains(&code) => {
            let message = format!("the viewer is at its limit of {} held keys; release one first", limits::HELD_KEYS);
            return Err(Error::limit(message).at("code"));
        }
        KeyAction::Down => held.insert(code.clone()),
        KeyAction::Up => held.remove(&code),
    };
    target.log(EventData::Key { viewer: viewer.clone(), action, code, modifiers });
    Ok(())
}

/// Releases every key and button that a viewer holds, with an event for each.
fn release_all(target: &mut InputTarget<'_>, viewer: &Viewer, state: &mut ViewerState) {
    for code in std::mem::take(&mut state.keys) {
        target.log(EventData::Key {
            viewer: viewer.clone(),
            action: KeyAction::Up,
            code,
            modifiers: Modifiers::default(),
        });
    }
    for (pointer_id, pointer) in state.pointers_mut() {
        pointer::release_buttons(target, viewer, pointer_id, pointer);
    }
}
