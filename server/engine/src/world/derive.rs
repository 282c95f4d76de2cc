//! Keeps the dense arrays in step with the objects' fields.

use super::World;
use crate::{
    ErrorKind,
    collision::Tile,
    limits,
    object::{Age, MAIN, Record},
    spec::{Collide, Edges, OnCollision},
    store::{Flags, NONE, Slot},
};

/// Leaves room in an `i32` for a coordinate and a look beside it.
const FURTHEST_SHIFT: f64 = 1.1e9;

impl World {
    /// What an object's clock reads.
    pub(crate) fn seconds(&self, record: &Record) -> f64 {
        record.clock(self.tick) as f64 / f64::from(self.settings.tick_rate.get())
    }

    /// Finds an object's parent. Both must have been checked.
    pub(super) fn link(&mut self, slot: Slot) {
        let parent = self.objects.record(slot).extra.parent.as_ref().and_then(|parent| self.objects.find(parent));
        self.objects.bodies.parent[slot as usize] = parent.unwrap_or(NONE);
        if let Some(parent) = parent {
            self.raise_flag(parent, Flags::PARENT);
        }
    }

    /// Puts a linked object and its descendants on the screen of their eldest ancestor, and derives them.
    pub(super) fn settle_in(&mut self, slot: Slot) {
        let eldest = self.objects.bodies.lineage(slot).last().unwrap_or(slot);
        let extra = &self.objects.record(eldest).extra;
        let screen =
            if extra.is_blank() { 0 } else { self.screens.find(&extra.screen, ErrorKind::Invalid).unwrap_or(0) };
        self.move_to_screen(slot, screen);
    }

    fn move_to_screen(&mut self, slot: Slot, screen: u16) {
        let moved = std::mem::replace(&mut self.objects.bodies.screen[slot as usize], screen) != screen;
        let name = if screen == 0 { &MAIN } else { &self.screens.get(screen).name };
        if self.objects.record(slot).extra.screen != *name {
            self.objects.record_mut(slot).extra.screen = name.clone();
        }
        self.derive(slot);
        if moved {
            self.objects
                .children(slot)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|child| self.move_to_screen(child, screen));
        }
    }

    pub(crate) fn raise_flag(&mut self, slot: Slot, flag: Flags) {
        self.objects.wake(slot);
        if !self.objects.bodies.flags(slot).contains(flag) {
            self.objects.bodies.flags[slot as usize] |= flag;
            self.objects.roster.invalidate();
        }
    }

    /// Works out an object's flags, step, shape and `rect` from its record, and moves its children along.
    pub(crate) fn derive(&mut self, slot: Slot) {
        self.objects.wake(slot);
        let (index, dt, flags) = (slot as usize, self.dt(), self.flags_of(slot));
        let objects = &mut self.objects;
        if std::mem::replace(&mut objects.bodies.flags[index], flags) != flags {
            objects.roster.invalidate();
        }
        let record = &mut objects.records[index];
        record.age = Age::new(record.age.at(self.tick), self.tick, flags.contains(Flags::FROZEN));
        let shape = &mut objects.bodies.shape[index];
        *shape = objects.shapes.exchange(*shape, record.bitmap.as_ref(), record.solidity());
        let size = record.bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.size);
        for ((axis, speed), size) in objects.bodies.axes.iter_mut().zip([record.vx, record.vy]).zip(size) {
            axis.step[index] = if flags.contains(Flags::GLIDES) { speed.0 * dt } else { 0.0 };
            axis.size[index] = size as i32;
        }
        self.reanchor(slot);
        self.carry_children(slot);
    }

    fn flags_of(&self, slot: Slot) -> Flags {
        let (record, bodies) = (self.objects.record(slot), &self.objects.bodies);
        let (extra, screen) = (&*record.extra, bodies.screen[slot as usize]);
        let (layer, is_child) = (self.screens.get(screen), bodies.parent(slot).is_some());
        let size = record.bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.size);
        let has_pixels = !size.contains(&0);
        let collides = has_pixels && record.solidity() != Collide::None;
        let edged = !is_child && record.edge != Edges::default();
        let moves = record.vx.0 != 0.0 || record.vy.0 != 0.0;
        let yields = matches!(record.on_collision, Some(OnCollision::Wait | OnCollision::Stop | OnCollision::Bounce));
        // The edges act on the unturned box, which the arrays do not hold.
        let needs_care = edged && record.pose.angle.0 != 0.0;
        let busy = moves && needs_care
            || [extra.ax.0, extra.ay.0, extra.spin.0] != [0.0; 3]
            || extra.ttl.is_some()
            || extra.motion.is_some()
            || extra.tween.is_some()
            || self.assets.animates(record);
        let running = !layer.is_frozen();

        let mut flags = Flags::LIVE | bodies.flags(slot) & Flags::PARENT;
        flags.set(Flags::GLIDES, running && moves && !busy);
        flags.set(Flags::BUSY, running && busy);
        flags.set(Flags::FROZEN, !running);
        flags.set(Flags::DOOMED, record.terminate);
        flags.set(Flags::RESTACKED, record.z.0 != record.previous_z);
        flags.set(Flags::SCRIPTED, extra.script.is_some() && !extra.script_run.is_off);
        flags.set(Flags::STARTED, extra.script_run.has_started);
        flags.set(Flags::EDGED, edged);
        flags.set(Flags::COLLIDES, collides);
        flags.set(Flags::YIELDS, running && collides && (yields || extra.sweep));
        flags.set(Flags::CHOOSY, screen != 0 || is_child || extra.hits.is_some() || !Tile::fits(size));
        flags.set(Flags::FRAGILE, running && record.on_collision == Some(OnCollision::Terminate));
        flags.set(Flags::SHOWN, has_pixels && record.visible && layer.screen.visible);
        flags.set(Flags::FIXED, layer.screen.fixed);
        flags.set(Flags::LAYERED, screen != 0 || is_child || record.z.0 != 0.0 || extra.opacity.0 != 1.0);
        flags
    }

    /// Places an object's `rect` by its look and its ancestors. Says whether that moved it.
    fn reanchor(&mut self, slot: Slot) -> bool {
        let offset = self.objects.record(slot).bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.offset);
        let bodies = &mut self.objects.bodies;
        let (origin, mut moved) = (bodies.origin(slot), false);
        for (along, offset) in offset.into_iter().enumerate() {
            let shift = (origin[along] + f64::from(offset)).clamp(-FURTHEST_SHIFT, FURTHEST_SHIFT) as i32;
            moved |= std::mem::replace(&mut bodies.axes[along].shift[slot as usize], shift) != shift;
        }
        bodies.place(slot, bodies.position(slot));
        moved
    }

    /// Moves the descendants of an object to where it now is.
    #[inline]
    pub(crate) fn carry_children(&mut self, slot: Slot) {
        if self.objects.bodies.flags(slot).contains(Flags::PARENT) {
            self.carry_generations(slot, limits::PARENT_DEPTH);
        }
    }

    fn carry_generations(&mut self, slot: Slot, generations: usize) {
        for child in self.objects.children(slot).collect::<Vec<_>>() {
            if self.reanchor(child) {
                self.objects.wake(child);
            }
            if generations > 1 && self.objects.bodies.flags(child).contains(Flags::PARENT) {
                self.carry_generations(child, generations - 1);
            }
        }
    }

    /// Keeps clocks and tweens at the same time in seconds after the tick rate has changed.
    pub(super) fn retime(&mut self, old_rate: u32) {
        let rate = self.settings.tick_rate.get();
        let convert = |ticks: i64| (i128::from(ticks) * i128::from(rate) / i128::from(old_rate)) as i64;
        for slot in self.objects.slots().collect::<Vec<_>>() {
            let record = &mut self.objects.records[slot as usize];
            if record.extra.motion.is_some() || self.assets.animates(record) {
                record.set_clock(convert(record.clock(self.tick)), self.tick);
            }
            if record.extra.tween_run.elapsed > 0 {
                record.extra.tween_run.elapsed = convert(record.extra.tween_run.elapsed as i64).max(1) as u64;
            }
            self.relook(slot);
            self.derive(slot);
        }
    }

    /// Updates a look within a tick, where nothing can be refused: past a limit, the object keeps the look it has.
    pub(crate) fn relook(&mut self, slot: Slot) -> bool {
        let record = self.objects.record(slot);
        let bitmap = self.assets.bitmap(record, self.seconds(record));
        bitmap.map(|bitmap| self.objects.record_mut(slot).bitmap = bitmap).is_ok()
    }
}
