//! Turns a viewer's pointer input into events that name the object under the pointer, and starts and ends drags.

use serde::{Deserialize, Serialize};
use spritecast_protocol::Area;
use spritecast_values::{Coord, Name};

use super::{InputTarget, drag::Drag};
use crate::{
    model::{EventData, Modifiers, PointerAction, PointerEvent, Viewer, clamp_coordinate},
    passes::display::{self, ViewPoint},
    store::{Flags, Slot, Store},
};

/// For each `button` of the DOM, its bit in `buttons`.
const BUTTON_BITS: [u32; 5] = [1, 4, 2, 8, 16];
/// The `button` that drags.
const MAIN_BUTTON: u32 = 0;

/// The state of one of a viewer's pointers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pointer {
    /// In the world's coordinates.
    #[serde(rename = "at")]
    position: [Coord; 2],
    /// The top-left corner of the viewer's view.
    origin: [Coord; 2],
    /// The buttons that are held, as in the DOM.
    buttons: u32,
    /// The object that a held button went down on. It gets the pointer's events until all buttons are released.
    captured: Option<Name>,
    drag: Option<Drag>,
}

/// One pointer input, apart from its position.
pub(super) struct PointerInput {
    pub action: PointerAction,
    pub button: u32,
    /// The buttons that are now held, if the viewer has said so.
    pub buttons: Option<u32>,
    pub delta: [Coord; 2],
    /// The viewer's zoom of the world, and of the `fixed` screens.
    pub zooms: [f64; 2],
    /// The size of the viewer's picture on the `fixed` screens, if it has said so.
    pub screen_size: Option<[f64; 2]>,
    pub pointer_id: u32,
    pub modifiers: Modifiers,
    pub cancelled: bool,
}

impl Pointer {
    /// Takes the coordinates that are given. Without any, `origin` is ignored too.
    pub fn move_to(&mut self, [x, y]: [Option<Coord>; 2], origin: [Coord; 2]) {
        if x.is_some() || y.is_some() {
            (self.position, self.origin) = ([x.unwrap_or(self.position[0]), y.unwrap_or(self.position[1])], origin);
        }
    }

    /// The id of the object that the pointer drags.
    pub fn dragged(&self) -> Option<&Name> {
        self.drag.as_ref().map(|drag| &drag.id)
    }

    /// Ends the capture and the drag.
    fn release_object(&mut self) {
        (self.captured, self.drag) = (None, None);
    }
}

pub(super) fn handle(target: &mut InputTarget<'_>, viewer: &Viewer, pointer: &mut Pointer, input: PointerInput) {
    let PointerInput { action, button, buttons, delta, zooms, screen_size, pointer_id, modifiers, cancelled } = input;
    let default_size = Area::Corner.resolve(target.store.settings().size()).size();
    let picture_size = screen_size.map_or(default_size, |size| size.map(|side| side as u32));
    let (position, origin) = (pointer.position.map(Coord::get), pointer.origin.map(Coord::get));
    let point = ViewPoint { position, origin, zooms, screen_size: picture_size };
    let points = [Flags::empty(), Flags::FIXED].map(|flags| point.on_screen(flags).map(clamp_coordinate).map(Coord));
    let (bit, held) = (BUTTON_BITS[button as usize], buttons.unwrap_or(pointer.buttons));
    pointer.buttons = match action {
        PointerAction::Down => held | bit,
        PointerAction::Up => held & !bit,
        PointerAction::Move | PointerAction::Wheel | PointerAction::Leave => held,
    };
    // A move with no button held means that the release was missed.
    if pointer.buttons == 0 && action != PointerAction::Up {
        pointer.release_object();
    }
    if let Some(drag) = &pointer.drag
        && let Some(slot) = find_shown(target.store, &drag.id, viewer)
    {
        let point = point.docked(target.store.objects(), slot);
        drag.follow(target.store, slot, &point);
    }

    let object = event_object(target, viewer, pointer, action, point);
    let point = object.map_or(point, |slot| point.docked(target.store.objects(), slot));
    let position =
        point.on_screen(object.map_or(Flags::empty(), |slot| target.store.columns().flags(slot))).map(clamp_coordinate);
    let local = object.map(|slot| {
        let (rect, position) =
            (target.store.columns().rect(slot), point.for_object(target.store.objects(), slot).map(clamp_coordinate));
        [position[0] - f64::from(rect.x()), position[1] - f64::from(rect.y())].map(clamp_coordinate).map(Coord)
    });
    let id = object.map(|slot| target.store.objects().record(slot).id.clone());
    if action == PointerAction::Down {
        pointer.captured.clone_from(&id);
    }
    if action == PointerAction::Down && button == MAIN_BUTTON {
        pointer.drag = object.and_then(|slot| Drag::start(target.store, slot, &point, screen_size, target.rules));
    } else if pointer.buttons == 0 {
        pointer.release_object();
    } else if pointer.buttons & BUTTON_BITS[MAIN_BUTTON as usize] == 0 {
        pointer.drag = None;
    }
    let ([x, y], viewer, buttons) = (position.map(Coord), viewer.clone(), pointer.buttons);
    let event = Box::new(PointerEvent {
        viewer,
        action,
        button,
        buttons,
        x,
        y,
        local,
        delta,
        id,
        pointer_id,
        modifiers,
        cancelled,
        points,
    });
    let is_private = object.is_some_and(|slot| target.store.objects().is_private(slot));
    target.events.push_as(target.store.tick(), EventData::Pointer(event), is_private);
}

/// The object with this id, unless it has gone or is no longer shown to the viewer.
fn find_shown(store: &Store, id: &Name, viewer: &Viewer) -> Option<Slot> {
    store.objects().find(id).filter(|&slot| store.is_shown_to(slot, Some(&viewer.id)))
}

/// Ends the drag where it is, and logs a cancelled `up` for each button that is held.
pub(super) fn release_buttons(target: &mut InputTarget<'_>, viewer: &Viewer, pointer_id: u32, pointer: &mut Pointer) {
    pointer.drag = None;
    for (button, bit) in (0..).zip(BUTTON_BITS) {
        if pointer.buttons & bit != 0 {
            let input = PointerInput {
                action: PointerAction::Up,
                button,
                buttons: None,
                delta: [Coord(0.0); 2],
                zooms: [1.0; 2],
                screen_size: None,
                pointer_id,
                modifiers: Modifiers::default(),
                cancelled: true,
            };
            handle(target, viewer, pointer, input);
        }
    }
}

/// The object that an event names: the captured one, or else the one under the pointer, unless it is below a modal
/// screen.
fn event_object(
    target: &mut InputTarget<'_>,
    viewer: &Viewer,
    pointer: &Pointer,
    action: PointerAction,
    point: ViewPoint,
) -> Option<Slot> {
    let InputTarget { store, display, simd, events: _, rules: _ } = target;
    let slot = match pointer.captured.as_ref().and_then(|id| find_shown(store, id, viewer)) {
        Some(captured) => captured,
        None if action == PointerAction::Leave => return None,
        None => display::object_at(store, display, *simd, point, Some(&viewer.id))?,
    };
    (!store.screens().is_below_modal_for(store.columns().screen(slot), &viewer.id)).then_some(slot)
}
