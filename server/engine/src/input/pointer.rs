//! Turns what a pointer does into events that name an object.

use serde::{Deserialize, Serialize};

use super::{Viewer, drag::Drag};
use crate::{
    Happening, PointerEvent, World,
    spec::{Coord, Name, PointerAction},
    store::{Flags, Slot},
    units::confine,
};

/// For each `button` of the DOM, its bit in `buttons`.
const BUTTON_BITS: [u32; 5] = [1, 4, 2, 8, 16];

/// What is remembered of one viewer's pointer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pointer {
    /// In the world.
    at: [Coord; 2],
    /// Where its viewer's view begins.
    origin: [Coord; 2],
    buttons: u32,
    /// The object that the first held button went down on.
    captured: Option<Name>,
    drag: Option<Drag>,
}

/// One thing that a pointer did, apart from where.
pub(super) struct Gesture {
    pub action: PointerAction,
    pub button: u32,
    /// The buttons that are now held, if the viewer said.
    pub buttons: Option<u32>,
    pub delta: [Coord; 2],
}

impl Pointer {
    pub fn move_to(&mut self, [x, y]: [Option<Coord>; 2], origin: [Coord; 2]) {
        if x.is_some() || y.is_some() {
            (self.at, self.origin) = ([x.unwrap_or(self.at[0]), y.unwrap_or(self.at[1])], origin);
        }
    }

    pub fn let_go(&mut self) {
        (self.captured, self.drag) = (None, None);
    }
}

impl World {
    /// The frontmost object with a visible pixel at a point of the world, for a view that starts at `origin`.
    pub fn pick(&mut self, at: [Coord; 2], origin: [Coord; 2]) -> Option<Name> {
        let slot = self.object_at(at.map(Coord::get), origin.map(Coord::get))?;
        Some(self.objects.record(slot).id.clone())
    }

    pub(super) fn point(&mut self, viewer: &Viewer, pointer: &mut Pointer, gesture: Gesture) {
        let Gesture { action, button, buttons, delta } = gesture;
        let (bit, held) = (BUTTON_BITS[button as usize], buttons.unwrap_or(pointer.buttons));
        pointer.buttons = match action {
            PointerAction::Down => held | bit,
            PointerAction::Up => held & !bit,
            _ => held,
        };
        // A move with no button held means that the release was missed.
        if pointer.buttons == 0 && action != PointerAction::Up {
            pointer.let_go();
        }
        if let Some(drag) = &pointer.drag
            && let Some(slot) = self.objects.find(&drag.id)
        {
            self.drag(slot, drag, self.on_screen_of(Some(slot), pointer));
        }

        let target = self.target(pointer, action);
        let at = self.on_screen_of(target, pointer);
        let local = target.map(|slot| {
            let rect = self.objects.bodies.rect(slot);
            [at[0] - f64::from(rect.x()), at[1] - f64::from(rect.y())].map(|offset| Coord(confine(offset)))
        });
        let id = target.map(|slot| self.objects.record(slot).id.clone());
        if action == PointerAction::Down {
            pointer.captured.clone_from(&id);
        }
        if action == PointerAction::Down && button == 0 {
            pointer.drag = target.and_then(|slot| self.pick_up(slot, at));
        } else if pointer.buttons == 0 {
            pointer.let_go();
        } else if pointer.buttons & BUTTON_BITS[0] == 0 {
            pointer.drag = None;
        }
        let ([x, y], viewer, buttons) = (at.map(Coord), viewer.clone(), pointer.buttons);
        let event = PointerEvent { viewer, action, button, buttons, x, y, local, delta, id };
        self.events.push(self.tick, Happening::Pointer(Box::new(event)));
    }

    pub(super) fn release_buttons(&mut self, viewer: &Viewer, pointer: &mut Pointer) {
        pointer.drag = None;
        for (button, bit) in (0..).zip(BUTTON_BITS) {
            if pointer.buttons & bit != 0 {
                let gesture = Gesture { action: PointerAction::Up, button, buttons: None, delta: [Coord(0.0); 2] };
                self.point(viewer, pointer, gesture);
            }
        }
    }

    /// The object that an event names.
    fn target(&mut self, pointer: &Pointer, action: PointerAction) -> Option<Slot> {
        let slot = match pointer.captured.as_ref().and_then(|id| self.objects.find(id)) {
            Some(captured) => captured,
            None if action == PointerAction::Leave => return None,
            None => self.object_at(pointer.at.map(Coord::get), pointer.origin.map(Coord::get))?,
        };
        (!self.screens.get(self.objects.bodies.screen[slot as usize]).covered).then_some(slot)
    }

    /// Where the pointer is in the coordinates of an object's screen, or else of the world.
    fn on_screen_of(&self, slot: Option<Slot>, pointer: &Pointer) -> [f64; 2] {
        let fixed = slot.is_some_and(|slot| self.objects.bodies.flags(slot).contains(Flags::FIXED));
        [0, 1].map(|axis| confine(pointer.at[axis].0 - if fixed { pointer.origin[axis].0 } else { 0.0 }))
    }
}
