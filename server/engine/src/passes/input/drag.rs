//! Moves a `draggable` object with a viewer's pointer.

use serde::{Deserialize, Serialize};
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, Name};

use super::Viewers;
use crate::{
    model::{Draggable, Field, Rules, clamp_coordinate},
    passes::display::ViewPoint,
    store::{DataWrite, Flags, Slot, Store},
};

/// So many pixels of what was pressed stay within reach along each axis, or all of it if it is smaller.
const GRIP_PIXELS: f64 = 16.0;

/// A drag that is under way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Drag {
    /// The object that moves.
    pub id: Name,
    /// From the object's anchor to the pointer.
    #[serde(rename = "grip")]
    offset: [f64; 2],
    /// For each axis, the least and the greatest place on the object's screen to which the pointer is followed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<[[f64; 2]; 2]>,
}

impl Drag {
    /// Starts a drag if the `pressed` object allows one, and brings the dragged object in front of its siblings.
    /// `screen_size` is that of the viewer's picture on the `fixed` screens, if it is known.
    pub fn start(
        store: &mut Store,
        pressed: Slot,
        pointer: &ViewPoint,
        screen_size: Option<[f64; 2]>,
        rules: Rules,
    ) -> Option<Self> {
        let (objects, columns) = (store.objects(), store.columns());
        let slot = match objects.record(pressed).extra.draggable {
            _ if columns.flags(pressed).contains(Flags::PAUSED) => return None,
            Draggable::No => return None,
            Draggable::Itself => pressed,
            Draggable::Parent => columns.parent(pressed)?,
        };
        let range = (rules >= Rules::THIRD).then(|| pointer_range(store, pressed, slot, pointer, screen_size));
        let (pointer, position) = (in_parent(store, slot, pointer)?, columns.position(slot));
        let offset = [0, 1].map(|axis| pointer[axis] - position[axis]);
        let drag = Self { id: objects.record(slot).id.clone(), offset, range };

        let container = |slot: Slot| (columns.parent(slot), columns.screen(slot));
        let siblings = objects.slots().filter(|&other| other != slot && container(other) == container(slot));
        // The `z` of a public object must not tell of a private one.
        let siblings = siblings.filter(|&other| objects.is_private(slot) || !objects.is_private(other));
        let highest = siblings.map(|sibling| objects.record(sibling).z.0).reduce(f64::max);
        if let Some(highest) = highest.filter(|&highest| highest >= objects.record(slot).z.0) {
            write(store, slot, vec![Field::Z(Coord(clamp_coordinate(highest + 1.0)))]);
        }
        Some(drag)
    }

    /// Moves the dragged object, which is in `slot`, to the pointer.
    pub fn follow(&self, store: &mut Store, slot: Slot, pointer: &ViewPoint) {
        let (mut pointer, on_screen) = (*pointer, pointer.on_screen(store.columns().flags(slot)));
        for (axis, [least, greatest]) in self.range.into_iter().flatten().enumerate() {
            pointer.position[axis] += on_screen[axis].max(least).min(greatest) - on_screen[axis];
        }
        let (columns, Some(pointer)) = (store.columns(), in_parent(store, slot, &pointer)) else { return };
        let [x, y] = [0, 1].map(|axis| clamp_coordinate(pointer[axis] - self.offset[axis]));
        if [x, y] != columns.position(slot) && !columns.flags(slot).contains(Flags::PAUSED) {
            write(store, slot, vec![Field::X(Coord(x)), Field::Y(Coord(y))]);
        }
    }
}

/// The objects that viewers hold, each with its position and velocity before the update pass.
pub(crate) struct HeldObjects(Vec<(Slot, [f64; 2], [f64; 2])>);

impl HeldObjects {
    pub fn save(store: &Store, viewers: &Viewers, rules: Rules) -> Self {
        let (objects, columns) = (store.objects(), store.columns());
        let held = viewers.dragged().filter(|_| rules >= Rules::THIRD).filter_map(|id| objects.find(id));
        let moving = held.filter(|&slot| columns.flags(slot).intersects(Flags::ACTIVE));
        let velocity = |slot| [objects.record(slot).vx.0, objects.record(slot).vy.0];
        Self(moving.map(|slot| (slot, columns.position(slot), velocity(slot))).collect())
    }

    /// Takes back what the update pass has done to them, so that they stay under their pointers.
    pub fn restore(self, store: &mut Store) {
        for (slot, position, velocity) in self.0 {
            store.update(slot, |object| {
                object.set_position(position);
                object.set_velocity(velocity);
            });
        }
    }
}

/// How far the pointer may take the `dragged` object so that `pressed` can be grabbed again: a strip of it, and the
/// pixel that was pressed, stay inside the world or the picture, and inside every ancestor that clips it.
fn pointer_range(
    store: &Store,
    pressed: Slot,
    dragged: Slot,
    pointer: &ViewPoint,
    screen_size: Option<[f64; 2]>,
) -> [[f64; 2]; 2] {
    let (objects, columns) = (store.objects(), store.columns());
    let edges = |rect: WorldRect, axis: usize| {
        let start = f64::from([rect.x(), rect.y()][axis]);
        [start, start + f64::from(rect.size()[axis])]
    };
    let (flags, dock) = (columns.flags(pressed), pointer.dock(objects, pressed));
    let size = screen_size.filter(|_| flags.contains(Flags::FIXED)).unwrap_or(store.settings().size().map(f64::from));
    let (on_screen, on_object) = (pointer.on_screen(flags), pointer.for_object(objects, pressed));
    [0, 1].map(|axis| {
        let (at, [mut start, mut end]) = (on_screen[axis], [0.0 - dock[axis], size[axis] - dock[axis]]);
        for ancestor in columns.ancestry(dragged).skip(1).filter(|&ancestor| objects.record(ancestor).extra.clip) {
            let shift = at - pointer.for_object(objects, ancestor)[axis];
            let [first, last] = edges(columns.rect(ancestor), axis);
            (start, end) = (start.max(first + shift), end.min(last + shift));
        }
        let [first, last] = edges(columns.rect(pressed), axis);
        let grip = GRIP_PIXELS.min(last - first);
        let (mut least, mut greatest) = (start + grip - (last - on_object[axis]), end - grip + on_object[axis] - first);
        // What is larger than the area, such as a map in a frame, is moved by pixels that end up outside.
        if last - first <= end - start {
            (least, greatest) = (least.max(start), greatest.min(end - 1.0));
        }
        [least.min(at), greatest.max(at)]
    })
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
