//! Typed setters for the values that scripts write in every tick. They need no validation and do not copy the object.
//!
//! Each takes the slot of a live object. They need not be recorded for [`Store::take_written`], since the script runtime,
//! which consumes that record, is where the values come from.

use std::sync::Arc;

use spritecast_values::{Coord, Name};

use super::DataWrite;
use crate::{
    model::{Field, Reason, ScriptError, Surfaces},
    store::{Flags, Slot, Store},
};

impl Store {
    /// Sets `x` (axis 0) or `y` (axis 1).
    #[inline]
    pub fn set_coordinate(&mut self, slot: Slot, axis: usize, value: Coord) {
        if self.objects.record(slot).extra.tween.is_some() {
            return self.set_tweened_coordinate(slot, axis, value);
        }
        let mut position = self.objects.columns.position(slot);
        position[axis] = value.0;
        self.set_position(slot, position);
    }

    /// Moves an object and its descendants. Its tween goes on.
    #[inline(always)]
    pub fn set_position(&mut self, slot: Slot, position: [f64; 2]) {
        const HAS_CONSEQUENCES: Flags =
            Flags::IN_GROUP.union(Flags::PRIVATE).union(Flags::SLEEPING).union(Flags::HAS_CHILDREN);
        self.objects.columns.set_position(slot, position);
        self.changed = true;
        if self.objects.columns.flags(slot).intersects(HAS_CONSEQUENCES) || self.objects.has_containers {
            self.follow_move(slot);
        }
    }

    #[inline(never)]
    fn follow_move(&mut self, slot: Slot) {
        let columns = &self.objects.columns;
        if columns.flags(slot).contains(Flags::IN_GROUP) {
            self.derive(slot);
        } else {
            self.objects.privacy.record_move(slot, columns.flags(slot));
            self.objects.wake(slot);
            self.objects.mark_layouts(slot);
            self.move_descendants(slot);
        }
    }

    /// A new position may cancel the tween, which the general write knows how to do.
    fn set_tweened_coordinate(&mut self, slot: Slot, axis: usize, value: Coord) {
        let field = if axis == 0 { Field::X(value) } else { Field::Y(value) };
        let draft = self.edit(self.draft(slot), vec![field], DataWrite::Replace);
        // This fails only if the world is past its limit for bitmaps. The object then stays where it is.
        let _ = draft.and_then(|draft| self.commit_draft(slot, draft));
    }

    /// Sets `vx` and `vy`.
    #[inline]
    pub fn set_velocity(&mut self, slot: Slot, [vx, vy]: [Coord; 2]) {
        let (record, columns) = (&mut self.objects.records[slot as usize], &mut self.objects.columns);
        (record.vx, record.vy) = (vx, vy);
        self.changed = true;
        if columns.flags(slot).contains(Flags::LINEAR) && [vx.0, vy.0] != [0.0; 2] {
            // The object is awake and its flags stay the same, so only its steps follow.
            let [x, y] = &mut columns.axes;
            (x.step[slot as usize], y.step[slot as usize]) = (vx.0 * self.time.dt, vy.0 * self.time.dt);
        } else if !columns.flags(slot).contains(Flags::ONLY_ACCELERATES)
            && (record.extra.ay.0 == 0.0 || columns.flags(slot).contains(Flags::PAUSED))
        {
            // Nothing follows from the velocity of an object that falls, which has the full update in any case.
            self.derive(slot);
        }
    }

    /// Has this tick's move of an object begin where the object is now.
    pub fn forget_move(&mut self, slot: Slot) {
        for axis in &mut self.objects.columns.axes {
            axis.previous[slot as usize] = axis.position[slot as usize];
        }
    }

    /// Stores the result of the move of an object with `slide`. `surfaces` are given if they have changed.
    #[inline]
    pub fn end_slide(&mut self, slot: Slot, position: [f64; 2], velocity: [f64; 2], surfaces: Option<Surfaces>) {
        if let Some(surfaces) = surfaces {
            self.objects.extra_mut(slot).surfaces = surfaces;
        }
        if self.objects.columns.position(slot) != position {
            self.set_position(slot, position);
        }
        let record = self.objects.record(slot);
        if [record.vx.0, record.vy.0] != velocity {
            self.set_velocity(slot, velocity.map(Coord));
        }
    }

    /// Sets `ax` and `ay`.
    pub fn set_acceleration(&mut self, slot: Slot, [ax, ay]: [Coord; 2]) {
        let extra = self.objects.extra_mut(slot);
        (extra.ax, extra.ay) = (ax, ay);
        self.derive(slot);
        self.changed = true;
    }

    pub fn set_spin(&mut self, slot: Slot, spin: Coord) {
        self.objects.extra_mut(slot).spin = spin;
        self.derive(slot);
        self.changed = true;
    }

    pub fn set_z(&mut self, slot: Slot, z: Coord) {
        self.objects.record_mut(slot).z = z;
        self.derive(slot);
        self.changed = true;
    }

    /// Replaces the number under an existing top-level key of `data`. The caller vouches that the number is finite,
    /// and that the data stays within its size limit.
    pub fn set_data_number(&mut self, slot: Slot, key: &str, number: f64) {
        self.objects.record_mut(slot).extra.data.set_number(key, number);
    }

    /// Marks an object to be removed at the end of the tick. If it is marked already, it keeps its first reason.
    pub fn mark_terminating(&mut self, slot: Slot, reason: Reason) {
        self.objects.record_mut(slot).mark_terminating(reason);
        self.objects.insert_flag(slot, Flags::TERMINATING);
        self.changed = true;
    }

    /// Changes the reason that the `terminated` event of a marked object will give.
    pub fn set_termination_reason(&mut self, slot: Slot, reason: Reason) {
        self.objects.record_mut(slot).reason = reason;
    }

    /// Records whether an object's script has had its `on_spawn`.
    pub fn set_script_started(&mut self, slot: Slot, has_started: bool) {
        self.objects.record_mut(slot).extra.script_status.has_started = has_started;
        // No list of awake objects depends on the flags of scripts.
        self.objects.columns.flags[slot as usize].set(Flags::SCRIPT_STARTED, has_started);
    }

    /// Switches an object's script off after a failure.
    pub fn disable_script(&mut self, slot: Slot, error: ScriptError) {
        self.objects.set_script_error(slot, Some(Arc::new(error)));
        self.objects.columns.flags[slot as usize] -= Flags::SCRIPT_ENABLED;
    }

    /// Switches a script back on for all the objects for which it has failed, itself or in a script that requires it.
    pub fn enable_script(&mut self, name: &Name) {
        let mut scripts = self.assets.scripts().clone();
        scripts.retain(|own, script| own == name || script.requires_others() && script.source().contains(&**name));
        for slot in self.objects.slots().collect::<Vec<_>>() {
            let extra = &self.objects.record(slot).extra;
            if let Some(error) = &extra.script_status.error
                && (error.script == *name || extra.script.as_ref().is_some_and(|own| scripts.contains_key(own)))
            {
                self.objects.set_script_error(slot, None);
                self.objects.insert_flag(slot, Flags::SCRIPT_ENABLED);
            }
        }
        self.changed = true;
    }
}
