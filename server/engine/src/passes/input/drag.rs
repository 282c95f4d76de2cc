//! Moves a `draggable` object with a viewer's pointer.

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name};

use crate::{
    model::{Draggable, Field, clamp_coordinate},
    passes::display::ViewPoint,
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
    pub fn start(store: &mut Store, pressed: Slot, pointer: &ViewPoint) -> Option<Self> {
        let (objects, columns) = (store.objects(), store.columns());
        let slot = match objects.record(pressed).extra.draggable {
            _ if columns.flags(pressed).contains(Flags::PAUSED) => return None,
            Draggable::No => return None,
            Draggable::Itself => pressed,
            Draggable::Parent => columns.parent(pressed)?,
        };
        let (pointer, position) = (in_parent(store, slot, pointer)?, columns.position(slot));
        let offset = [0, 1].map(|axis| pointer[axis] - position[axis]);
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
    pub fn follow(&self, store: &mut Store, slot: Slot, pointer: &ViewPoint) {
        let (columns, Some(pointer)) = (store.columns(), in_parent(store, slot, pointer)) else { return };
        let [x, y] = [0, 1].map(|axis| clamp_coordinate(pointer[axis] - self.offset[axis]));
        if [x, y] != columns.position(slot) && !columns.flags(slot).contains(Flags::PAUSED) {
            write(store, slot, vec![Field::X(Coord(x)), Field::Y(Coord(y))]);
        }
    }
}

/// The pointer in the coordinates that an object's position is in. `None` if a group's scale of 0 leaves it none.
fn in_parent(store: &Store, slot: Slot, pointer: &ViewPoint) -> Option<[f64; 2]> {
    let (objects, columns) = (store.objects(), store.columns());
    let point = columns
        .parent(slot)
        .map_or_else(|| pointer.on_screen(columns.flags(slot)), |parent| pointer.for_object(objects, parent));
    let (point, transform) = (point.map(clamp_coordinate), objects.parent_transform(slot));
    Some(transform.linear().inverse()?.map([0, 1].map(|axis| point[axis] - transform.translation[axis])))
}

/// A drag is a write like any other, so it cancels a tween. If the write is refused, the object stays where it is.
fn write(store: &mut Store, slot: Slot, fields: Vec<Field>) {
    let draft = store.edit(store.draft(slot), fields, DataWrite::Replace);
    let _ = draft.and_then(|draft| store.commit_draft(slot, draft));
}
