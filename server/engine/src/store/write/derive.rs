//! Recomputes what follows from an object's fields: its flags, step, bitmap index, `rect`, parent slot and screen.

use std::sync::Arc;

use spritecast_graphics::{Affine, Bitmap};
use spritecast_values::{ErrorKind, rounding::snapped};

use crate::{
    model::{Age, Collide, limits},
    store::{Flags, Screens, Slot, Store, flags::FlagContext},
};

/// The largest offset of a `rect`. It leaves room in an `i32` for a coordinate and the size of a bitmap.
const MAX_OFFSET: f64 = 1.1e9;
/// A group's member is placed to this fraction of a pixel.
const MEMBER_SUBPIXELS: f64 = 256.0;

/// An object as its groups have scaled and turned it.
struct Member {
    /// From its snapped position to the pixel of its screen where that ends up.
    origin: [f64; 2],
    bitmap: Option<Arc<Bitmap>>,
}

impl Store {
    /// Wakes a live object, derives its columns from its record, and moves its descendants along.
    pub(super) fn derive(&mut self, slot: Slot) {
        self.derive_alone(slot);
        self.objects.mark_layouts(slot);
        self.move_descendants(slot);
    }

    fn derive_alone(&mut self, slot: Slot) {
        self.objects.wake(slot);
        let mut parent = self.objects.columns.parent(slot).map(|parent| self.objects.columns.flags(parent));
        let member = if self.objects.record(slot).extra.trail.is_some() {
            // A marker's trail is zoomed as the marker's moves are.
            let above = self.objects.columns.ancestry(slot).nth(2).map(|above| self.objects.columns.flags(above));
            parent = parent.map(|flags| (flags - Flags::KEEPS_SIZE) | above.unwrap_or_default() & Flags::KEEPS_SIZE);
            Some(self.place_trail(slot))
        } else if parent.is_some() {
            self.place_in_groups(slot, parent)
        } else {
            None
        };
        let (objects, time, index) = (&mut self.objects, self.time, slot as usize);
        let (columns, record) = (&mut objects.columns, &mut objects.records[index]);
        let placed = member.as_ref().map_or(&record.bitmap, |member| &member.bitmap);
        let size = placed.as_ref().map_or([0; 2], |bitmap| bitmap.size);
        let bitmap = &mut columns.bitmap[index];
        let solidity = match record.solidity() {
            Collide::Pixel if member.is_some() && placed.as_ref().is_some_and(|placed| !placed.has_mask()) => {
                Collide::Box
            }
            solidity => solidity,
        };
        *bitmap = objects.bitmaps.exchange(*bitmap, placed.as_ref(), solidity);
        let context = FlagContext {
            screen: self.screens.get(columns.screen(slot)),
            on_main_screen: columns.screen(slot) == Screens::MAIN,
            parent,
            is_animated: self.assets.is_animated(record),
            size,
        };
        let flags = Flags::derive(record, context) | columns.flags(slot) & Flags::HAS_CHILDREN;
        objects.privacy.update(slot, columns.flags(slot), flags);
        if std::mem::replace(&mut columns.flags[index], flags) != flags {
            objects.awake.invalidate();
        }
        record.age = Age::new(record.age.at(time.tick), time.tick, flags.contains(Flags::PAUSED));
        objects.has_composed |= flags.contains(Flags::COMPOSED) && !flags.contains(Flags::PRIVATE);
        objects.has_containers |= flags.contains(Flags::CONTAINER);
        for ((axis, speed), size) in columns.axes.iter_mut().zip([record.vx, record.vy]).zip(size) {
            axis.step[index] = if flags.contains(Flags::LINEAR) { speed.0 * time.dt } else { 0.0 };
            axis.size[index] = size as i32;
        }
        match member {
            Some(Member { origin, bitmap }) => _ = self.set_offset(slot, origin, bitmap.map(|bitmap| bitmap.offset)),
            None => _ = self.derive_offset(slot),
        }
    }

    /// Where an object is, if its groups scale or turn it. `parent` are the flags of its parent.
    fn place_in_groups(&mut self, slot: Slot, parent: Option<Flags>) -> Option<Member> {
        // The transform depends on these two flags, which have yet to be derived.
        let (placing, mut wanted) =
            (Flags::IN_GROUP | Flags::SUBPIXEL, parent.map_or(Flags::empty(), Flags::inherited));
        if self.objects.record(slot).extra.subpixel {
            wanted |= Flags::SUBPIXEL;
        }
        let outdated = (wanted ^ self.objects.columns.flags(slot)) & placing;
        if !outdated.is_empty() {
            self.objects.columns.flags[slot as usize].toggle(outdated);
            self.objects.awake.invalidate();
        }
        let (transform, record) = (self.objects.group_transform(slot)?, self.objects.record(slot));
        let position = self.objects.columns.position(slot);
        // Rounding the point lets a group that only moves keep its members' bitmaps.
        let point = transform.place(position).map(|value| (value * MEMBER_SUBPIXELS + 0.5).floor() / MEMBER_SUBPIXELS);
        let from_pixel = transform.to_screen.linear().translated(point.map(|value| value - value.floor()));
        let cache = &mut self.assets.cache;
        let bitmap =
            record.bitmap.as_ref().map(|own| cache.in_group(own, &record.pose, from_pixel, transform.is_exact));
        Some(Member { origin: [0, 1].map(|axis| point[axis].floor() - snapped(position[axis])), bitmap })
    }

    /// Where a trail is. Its points do not move with it, nor with its parent.
    fn place_trail(&mut self, slot: Slot) -> Member {
        let (transform, record) = (self.objects.trail_transform(slot), self.objects.record(slot));
        let point = transform.translation.map(|value| (value * MEMBER_SUBPIXELS + 0.5).floor() / MEMBER_SUBPIXELS);
        let from_pixel = transform.linear().translated(point.map(|value| value - value.floor()));
        let bitmap = record.bitmap.as_ref().map(|own| match from_pixel == Affine::IDENTITY {
            true => own.clone(),
            false => self.assets.cache.in_group(own, &record.drawn_pose(), from_pixel, false),
        });
        let position = self.objects.columns.position(slot);
        Member { origin: [0, 1].map(|axis| point[axis].floor() - snapped(position[axis])), bitmap }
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
        let bitmap_offset = self.objects.record(slot).bitmap.as_ref().map(|bitmap| bitmap.offset);
        let origin = match self.objects.columns.parent(slot) {
            Some(_) => self.objects.parent_transform(slot).translation,
            None => [0.0; 2],
        };
        self.set_offset(slot, origin, bitmap_offset)
    }

    /// `origin` leads from the object's snapped position to the pixel of its screen that `bitmap_offset` counts from.
    fn set_offset(&mut self, slot: Slot, origin: [f64; 2], bitmap_offset: Option<[i32; 2]>) -> bool {
        let (columns, mut changed) = (&mut self.objects.columns, false);
        for (axis, bitmap_offset) in bitmap_offset.unwrap_or_default().into_iter().enumerate() {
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
            // Whatever is composed may have inherited another transform or other flags.
            let [outer, inner] = [slot, child].map(|member| self.objects.columns.flags(member));
            if (outer | inner).contains(Flags::COMPOSED) || (outer ^ inner).intersects(Flags::PRIVATE | Flags::DOCKED) {
                self.derive_alone(child);
            } else if self.derive_offset(child) {
                self.objects.wake(child);
            }
            if generations > 1 && self.objects.columns.flags(child).contains(Flags::HAS_CHILDREN) {
                self.move_generations(child, generations - 1);
            }
        }
    }
}
