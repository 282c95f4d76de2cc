//! The changes that the layout pass makes, and the record of the containers that need it.

use crate::{
    model::clamp_coordinate,
    store::{Flags, Slot, Store},
};

impl Store {
    /// The containers that have changed since the last call, or whose children have. They come in no particular order.
    pub fn take_stale_layouts(&mut self) -> Vec<Slot> {
        if self.objects.stale_layouts.is_empty() {
            return Vec::new();
        }
        // That limit depends on the server's memory, and a layout must come out the same in a replay.
        self.limit_new_bitmaps(None);
        let ids = std::mem::take(&mut self.objects.stale_layouts);
        let slots = ids.iter().filter_map(|id| self.objects.find(id));
        slots.filter(|&slot| self.objects.columns.flags(slot).contains(Flags::CONTAINER)).collect()
    }

    /// Takes a container's children out of the vectorised loop, which would move them without marking the container.
    pub fn watch_moving_children(&mut self, container: Slot) {
        let is_linear = |&child: &Slot| self.objects.columns.flags(child).contains(Flags::LINEAR);
        for child in self.objects.children(container).filter(is_linear).collect::<Vec<_>>() {
            self.derive(child);
        }
    }

    /// Records the size that a container's children take, and gives the sides of its rectangle that fit them the size
    /// `fitted`. Returns whether anything has changed.
    pub fn set_content_size(&mut self, container: Slot, content: [f64; 2], fitted: [f64; 2]) -> bool {
        let (record, content) = (self.objects.record(container), content.map(|side| side as u32));
        let fit = record.fitted_sides();
        let size = record.shape_size().map(|old| [0, 1].map(|axis| if fit[axis] { fitted[axis] } else { old[axis] }));
        if record.extra.content_size == content && size == record.shape_size() {
            return false;
        }
        self.objects.extra_mut(container).content_size = content;
        self.update(container, |object| size.into_iter().for_each(|size| object.set_shape_size(size)));
        true
    }

    /// Moves a container's child. Unlike a write of `x` or `y`, this leaves its tween running.
    pub fn place_child(&mut self, child: Slot, position: [f64; 2]) {
        let position = position.map(clamp_coordinate);
        if position != self.objects.columns.position(child) {
            self.set_position(child, position);
        }
    }
}
