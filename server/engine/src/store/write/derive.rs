//! Recomputes what follows from an object's fields: its flags, step, bitmap index, `rect`, parent slot and screen.

use spritecast_values::ErrorKind;

use crate::{
    model::{Age, limits},
    store::{Flags, Screens, Slot, Store, flags::FlagContext},
};

/// The largest offset of a `rect`. It leaves room in an `i32` for a coordinate and the size of a bitmap.
const MAX_OFFSET: f64 = 1.1e9;

impl Store {
    /// Wakes a live object, derives its columns from its record, and moves its descendants along.
    pub(super) fn derive(&mut self, slot: Slot) {
        self.objects.wake(slot);
        let (objects, time, index) = (&mut self.objects, self.time, slot as usize);
        let (columns, record) = (&mut objects.columns, &mut objects.records[index]);
        let context = FlagContext {
            screen: self.screens.get(columns.screen(slot)),
            on_main_screen: columns.screen(slot) == Screens::MAIN,
            is_child: columns.parent(slot).is_some(),
            is_animated: self.assets.is_animated(record),
        };
        let flags = Flags::derive(record, context) | columns.flags(slot) & Flags::HAS_CHILDREN;
        if std::mem::replace(&mut columns.flags[index], flags) != flags {
            objects.awake.invalidate();
        }
        record.age = Age::new(record.age.at(time.tick), time.tick, flags.contains(Flags::PAUSED));
        let bitmap = &mut columns.bitmap[index];
        *bitmap = objects.bitmaps.exchange(*bitmap, record.bitmap.as_ref(), record.solidity());
        let size = record.bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.size);
        for ((axis, speed), size) in columns.axes.iter_mut().zip([record.vx, record.vy]).zip(size) {
            axis.step[index] = if flags.contains(Flags::LINEAR) { speed.0 * time.dt } else { 0.0 };
            axis.size[index] = size as i32;
        }
        self.derive_offset(slot);
        self.move_descendants(slot);
    }

    /// Looks up the slot of an object's parent. The parent must have been validated.
    pub(super) fn link_to_parent(&mut self, slot: Slot) {
        let objects = &mut self.objects;
        let parent = objects.record(slot).extra.parent.as_ref().and_then(|parent| objects.find(parent));
        objects.columns.set_parent(slot, parent);
        if let Some(parent) = parent {
            objects.insert_flag(parent, Flags::HAS_CHILDREN);
        }
    }

    /// Puts an object on the screen of its root ancestor, and derives it. If that moves it, its descendants follow.
    pub(super) fn derive_with_screen(&mut self, slot: Slot) {
        let extra = &self.objects.record(self.objects.columns.root(slot)).extra;
        let screen =
            if extra.is_allocated() { self.screens.find(&extra.screen, ErrorKind::Invalid).ok() } else { None };
        self.move_to_screen(slot, screen.unwrap_or(Screens::MAIN));
    }

    fn move_to_screen(&mut self, slot: Slot, screen: u16) {
        let moved = std::mem::replace(&mut self.objects.columns.screen[slot as usize], screen) != screen;
        let name = &self.screens.get(screen).name;
        if self.objects.record(slot).extra.screen != *name {
            self.objects.extra_mut(slot).screen = name.clone();
        }
        self.derive(slot);
        if moved {
            for child in self.objects.children(slot).collect::<Vec<_>>() {
                self.move_to_screen(child, screen);
            }
        }
    }

    /// Places an object's `rect` by its bitmap and its ancestors, and returns whether the offset changed.
    fn derive_offset(&mut self, slot: Slot) -> bool {
        let bitmap_offset = self.objects.record(slot).bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.offset);
        let columns = &mut self.objects.columns;
        let (origin, mut changed) = (columns.origin(slot), false);
        for (axis, bitmap_offset) in bitmap_offset.into_iter().enumerate() {
            let offset = (origin[axis] + f64::from(bitmap_offset)).clamp(-MAX_OFFSET, MAX_OFFSET) as i32;
            changed |= std::mem::replace(&mut columns.axes[axis].offset[slot as usize], offset) != offset;
        }
        columns.set_position(slot, columns.position(slot));
        changed
    }

    /// Updates the `rect` of each descendant of an object that has moved.
    #[inline]
    pub(super) fn move_descendants(&mut self, slot: Slot) {
        if self.objects.columns.flags(slot).contains(Flags::HAS_CHILDREN) {
            self.move_generations(slot, limits::PARENT_DEPTH);
        }
    }

    fn move_generations(&mut self, slot: Slot, generations: usize) {
        for child in self.objects.children(slot).collect::<Vec<_>>() {
            if self.derive_offset(child) {
                self.objects.wake(child);
            }
            if generations > 1 && self.objects.columns.flags(child).contains(Flags::HAS_CHILDREN) {
                self.move_generations(child, generations - 1);
            }
        }
    }
}
