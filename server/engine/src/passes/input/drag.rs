//! Moves a `draggable` object with a viewer's pointer.

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name};

use crate::{
    model::{Draggable, Field, clamp_coordinate},
    store::{DataWrite, Flags, Slot, Store},
};

/// A drag that is under way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Drag {
    /// The object that moves.
    pub id: Name,
    /// From the object's anchor to the pointer.
    #[serde(rename = "grip")]
    offset: [f64; 2],
}

impl Drag {
    /// Starts a drag if the `pressed` object allows one, and brings the dragged object in front of its siblings.
    pub fn start(store: &mut Store, pressed: Slot, pointer: [f64; 2]) -> Option<Self> {
        let (objects, columns) = (store.objects(), store.columns());
        let slot = match objects.record(pressed).extra.draggable {
            _ if columns.flags(pressed).contains(Flags::PAUSED) => return None,
            Draggable::No => return None,
            Draggable::Itself => pressed,
            Draggable::Parent => columns.parent(pressed)?,
        };
        let (origin, position) = (columns.origin(slot), columns.position(slot));
        let offset = [0, 1].map(|axis| pointer[axis] - origin[axis] - position[axis]);
        let drag = Self { id: objects.record(slot).id.clone(), offset };

        let container = |slot: Slot| (columns.parent(slot), columns.screen(slot));
        let siblings = objects.slots().filter(|&other| other != slot && container(other) == container(slot));
        let highest = siblings.map(|sibling| objects.record(sibling).z.0).reduce(f64::max);
        if let Some(highest) = highest.filter(|&highest| highest >= objects.record(slot).z.0) {
            write(store, slot, vec![Field::Z(Coord(clamp_coordinate(highest + 1.0)))]);
        }
        Some(drag)
    }

    /// Moves the dragged object, which is in `slot`, to the pointer.
    pub fn follow(&self, store: &mut Store, slot: Slot, pointer: [f64; 2]) {
        let columns = store.columns();
        let [x, y] =
            [0, 1].map(|axis| clamp_coordinate(pointer[axis] - columns.origin(slot)[axis] - self.offset[axis]));
        if [x, y] != columns.position(slot) && !columns.flags(slot).contains(Flags::PAUSED) {
            write(store, slot, vec![Field::X(Coord(x)), Field::Y(Coord(y))]);
        }
    }
}

/// A drag is a write like any other, so it cancels a tween. If the write is refused, the object stays where it is.
fn write(store: &mut Store, slot: Slot, fields: Vec<Field>) {
    let draft = store.edit(store.draft(slot), fields, DataWrite::Replace);
    let _ = draft.and_then(|draft| store.commit_draft(slot, draft));
}
