//! Moves objects with the pointer.

use serde::{Deserialize, Serialize};

use crate::{
    World,
    spec::{Coord, Draggable, Field, Name, Op, OpKind, Patch},
    store::{Flags, Slot},
    units::confine,
};

/// An object that a pointer holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Drag {
    pub id: Name,
    /// From the object's anchor to the pointer.
    grip: [f64; 2],
}

impl World {
    /// Starts a drag if the object under the pointer allows one, and brings what is dragged to the front.
    pub(super) fn pick_up(&mut self, under: Slot, pointer: [f64; 2]) -> Option<Drag> {
        let (objects, bodies) = (&self.objects, &self.objects.bodies);
        let slot = match objects.record(under).extra.draggable {
            _ if bodies.flags(under).contains(Flags::FROZEN) => return None,
            Draggable::No => return None,
            Draggable::Itself => under,
            Draggable::Parent => bodies.parent(under)?,
        };
        let (origin, position) = (bodies.origin(slot), bodies.position(slot));
        let grip = [0, 1].map(|axis| pointer[axis] - origin[axis] - position[axis]);
        let drag = Drag { id: objects.record(slot).id.clone(), grip };

        let place = |slot: Slot| (bodies.parent(slot), bodies.screen[slot as usize]);
        let siblings = objects.slots().filter(|&other| other != slot && place(other) == place(slot));
        let highest = siblings.map(|sibling| objects.record(sibling).z.0).reduce(f64::max);
        if let Some(highest) = highest.filter(|&highest| highest >= objects.record(slot).z.0) {
            self.shove(&drag.id, vec![Field::Z(Coord(confine(highest + 1.0)))]);
        }
        Some(drag)
    }

    pub(super) fn drag(&mut self, slot: Slot, drag: &Drag, pointer: [f64; 2]) {
        let bodies = &self.objects.bodies;
        let position = [0, 1].map(|axis| confine(pointer[axis] - bodies.origin(slot)[axis] - drag.grip[axis]));
        if position != bodies.position(slot) && !bodies.flags(slot).contains(Flags::FROZEN) {
            self.shove(&drag.id, vec![Field::X(Coord(position[0])), Field::Y(Coord(position[1]))]);
        }
    }

    /// A drag is a write like any other, so it cancels a tween. If the write is refused, the object stays.
    fn shove(&mut self, id: &Name, fields: Vec<Field>) {
        let _ = self.apply_one(Op { kind: OpKind::Patch, patch: Patch { id: Some(id.clone()), fields } });
    }
}
