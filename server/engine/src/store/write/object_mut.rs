//! How the update and blocking passes change one object: through setters for the values that a tick simulates.

use std::sync::Arc;

use spritecast_graphics::{ArcShape, Look, Paint, Shape};
use spritecast_values::{Color, Coord, Fraction, Pair, Seconds};

use crate::{
    model::{AnimationProgress, Extra, OnCollision, Reason, Record, Shared, Time, TweenProgress, clamp_coordinate},
    store::{Assets, Slot, Store},
};

/// A live object that is being changed within [`Store::update`].
pub(crate) struct ObjectMut<'a> {
    record: &'a mut Record,
    position: [f64; 2],
    assets: &'a mut Assets,
    time: Time,
    bitmap_is_stale: bool,
    /// Whether the paints have changed, and with them perhaps the object's memory.
    has_new_paints: bool,
}

/// What an object gets back, beside its position, if the blocking pass makes it wait.
pub(crate) struct SavedMotion {
    velocity: [Coord; 2],
    /// Holds the motion and the tween. Saved only for an object that can be made to wait.
    extra: Shared<Extra>,
}

impl SavedMotion {
    pub fn of(record: &Record) -> Self {
        let waits = record.on_collision == Some(OnCollision::Wait);
        Self { velocity: [record.vx, record.vy], extra: if waits { record.extra.clone() } else { Shared::default() } }
    }

    /// Whether waiting would hold up a motion or a tween, which matters even in a tick in which the object is still.
    pub fn has_motion_or_tween(&self) -> bool {
        self.extra.motion.is_some() || self.extra.tween.is_some()
    }
}

impl Store {
    /// Lets `change` alter a live object, and then updates all that follows from the new values.
    #[inline]
    pub fn update(&mut self, slot: Slot, change: impl FnOnce(&mut ObjectMut<'_>)) {
        let mut object = ObjectMut {
            record: &mut self.objects.records[slot as usize],
            position: self.objects.columns.position(slot),
            assets: &mut self.assets,
            time: self.time,
            bitmap_is_stale: false,
            has_new_paints: false,
        };
        let parts = object.record.optional_parts();
        change(&mut object);
        object.redraw();
        let needs_recount = object.has_new_paints || object.record.optional_parts() != parts;
        for (axis, position) in self.objects.columns.axes.iter_mut().zip(object.position) {
            axis.position[slot as usize] = position;
        }
        if needs_recount {
            self.objects.recount(slot);
        }
        self.derive(slot);
        self.changed = true;
    }
}

impl ObjectMut<'_> {
    /// The object's fields. Its bitmap may lag behind them until [`Self::redraw`].
    #[inline]
    pub fn record(&self) -> &Record {
        self.record
    }

    #[inline]
    pub fn position(&self) -> [f64; 2] {
        self.position
    }

    #[inline]
    pub fn set_position(&mut self, position: [f64; 2]) {
        self.position = position.map(clamp_coordinate);
    }

    /// The speeds must be within the limit for coordinates.
    #[inline]
    pub fn set_velocity(&mut self, [vx, vy]: [f64; 2]) {
        (self.record.vx.0, self.record.vy.0) = (vx, vy);
    }

    #[inline]
    pub fn set_angle(&mut self, degrees: f64) {
        if degrees != self.record.pose.angle.0 {
            self.record.pose.angle.0 = clamp_coordinate(degrees);
            self.bitmap_is_stale = true;
        }
    }

    pub fn set_scale(&mut self, scale: Pair) {
        self.bitmap_is_stale |= scale != self.record.pose.scale;
        self.record.pose.scale = scale;
    }

    /// Resizes a rectangle or an ellipse, within the limits of a look's side.
    pub fn set_shape_size(&mut self, size: [f64; 2]) {
        if let Some(shape) = self.record.shape().filter(|shape| shape.size() != Some(size)) {
            self.record.look = Some(Look::Shape(Arc::new(shape.resized(size))));
            self.bitmap_is_stale = true;
        }
    }

    /// Replaces the object's shape, which must be an arc.
    pub fn set_arc(&mut self, arc: ArcShape) {
        if self.record.shape().and_then(Shape::arc) != Some(arc) {
            (self.record.look, self.bitmap_is_stale) = (Some(Look::Shape(Arc::new(Shape::Arc(arc)))), true);
        }
    }

    pub fn set_tint(&mut self, tint: Color) {
        (self.record.pose.tint, self.bitmap_is_stale) = (tint, true);
    }

    /// Sets those of `fill`, `stroke` and `color` that are given.
    pub fn set_paints(&mut self, paints: [Option<Paint>; 3]) {
        if paints.iter().any(Option::is_some) {
            let ([fill, stroke, color], style) = (paints, &mut *self.record.style);
            (style.fill, style.stroke) = (fill.or(style.fill.take()), stroke.or(style.stroke.take()));
            style.color = color.unwrap_or_else(|| style.color.clone());
            (self.bitmap_is_stale, self.has_new_paints) = (true, true);
        }
    }

    pub fn set_opacity(&mut self, opacity: Fraction) {
        self.record.extra.opacity = opacity;
    }

    pub fn set_ttl(&mut self, ttl: Seconds) {
        self.record.extra.ttl = Some(ttl);
    }

    pub fn set_tween_progress(&mut self, progress: TweenProgress) {
        self.record.extra.tween_progress = progress;
    }

    pub fn clear_tween(&mut self) {
        self.record.clear_tween();
    }

    pub fn clear_motion(&mut self) {
        self.record.extra.motion = None;
    }

    /// Marks the object to be removed at the end of the tick. If it is marked already, it keeps its first reason.
    pub fn mark_terminating(&mut self, reason: Reason) {
        self.record.mark_terminating(reason);
    }

    /// Sets the clock of the object's motion and animation.
    pub fn set_clock(&mut self, clock: i64) {
        self.record.set_clock(clock, self.time.tick);
        self.bitmap_is_stale = true;
    }

    pub fn set_animation_progress(&mut self, progress: AnimationProgress) {
        self.record.set_animation_progress(progress);
        self.bitmap_is_stale = true;
    }

    /// If the object's sprite is animated, shows the frame that is due. Returns whether the animation has now ended, and
    /// asks for an event.
    #[inline]
    pub fn advance_animation(&mut self) -> bool {
        if !self.assets.is_animated(self.record) {
            return false;
        }
        self.bitmap_is_stale = true;
        let (seconds, looping) = (self.record.animation_seconds(self.time), self.record.extra.looping);
        let has_ended =
            self.assets.timeline(self.record).is_some_and(|timeline| timeline.has_ended_at(seconds, looping));
        if has_ended {
            self.record.extra.animation_progress.has_ended = true;
        }
        has_ended && self.record.extra.notify
    }

    /// Undoes this tick's progress of the object's velocity, motion, tween and clock. Its lifetime and fading go on.
    pub fn restore_motion(&mut self, SavedMotion { velocity, extra }: SavedMotion) {
        let record = &mut *self.record;
        let (clock, ttl, opacity) = (record.clock(self.time.tick) - 1, record.extra.ttl, record.extra.opacity);
        ([record.vx, record.vy], record.extra) = (velocity, extra);
        (record.extra.ttl, record.extra.opacity) = (ttl, opacity);
        self.set_clock(clock.max(0));
    }

    /// Brings the bitmap up to date, for a pass that needs its new size before [`Store::update`] ends.
    /// A write has checked the look at the largest scale of its tween, and no angle or memory is refused in a tick. If
    /// a far pivot carries it past the limit of a coordinate, the object keeps the bitmap that it has, and this returns false.
    #[inline]
    pub fn redraw(&mut self) -> bool {
        if !std::mem::take(&mut self.bitmap_is_stale) {
            return true;
        }
        let drawn = self.assets.bitmap(self.record, self.record.animation_seconds(self.time));
        drawn.map(|bitmap| self.record.bitmap = bitmap).is_ok()
    }
}
