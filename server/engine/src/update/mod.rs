//! The first pass of a tick: velocities, motions, tweens, edges and lifetimes.

mod edge;
mod motion;
mod tween;

use fearless_simd::dispatch;
use spritecast_protocol::WorldRect;

use self::edge::Crossing;
pub(crate) use self::{
    motion::start_motion,
    tween::{TweenRun, interrupts_tween, largest_scale},
};
use crate::{
    Reason, World,
    blocking::{Departure, Moves},
    spec::Seconds,
    store::{Flags, Slot, scan},
    units::{confine, ticks},
};

/// A `rect` is within this many pixels of the unsnapped box that the edges act on.
const SNAP_MARGIN: i32 = 2;

/// The properties that a velocity, a motion or a tween can move.
#[derive(Clone, Copy)]
struct Placement {
    position: [f64; 2],
    angle: f64,
    /// The axes that a motion or a tween has set.
    steered: [bool; 2],
}

impl World {
    pub(crate) fn update(&mut self) -> Moves {
        self.note_places();
        self.run_updates();
        self.objects.update_roster();
        let departures = self.objects.roster.yielders.iter().map(|&slot| Departure::of(&self.objects, slot)).collect();
        let mut moves = Moves { departures, ..Moves::default() };
        self.glide(&mut moves);
        for slot in self.objects.roster.busy.clone() {
            self.advance(slot, &mut moves);
        }
        for slot in self.objects.roster.parents.clone() {
            if self.objects.bodies.flags(slot).contains(Flags::GLIDES) {
                self.carry_children(slot);
            }
        }
        moves
    }

    /// Notes where the tick begins. A resting object is there already.
    fn note_places(&mut self) {
        let objects = &mut self.objects;
        objects.update_roster();
        let dense = objects.is_mostly_awake();
        for axis in &mut objects.bodies.axes {
            match dense {
                true => axis.previous.copy_from_slice(&axis.at),
                false => {
                    objects.roster.awake.iter().for_each(|&slot| axis.previous[slot as usize] = axis.at[slot as usize])
                }
            }
        }
        for slot in objects.roster.restacked.clone() {
            let record = objects.record_mut(slot);
            record.previous_z = record.z.0;
            objects.bodies.flags[slot as usize] -= Flags::RESTACKED;
            objects.roster.invalidate();
        }
    }

    /// Moves the objects that have only a velocity, without a look at their records unless they are near an edge.
    fn glide(&mut self, moves: &mut Moves) {
        let [width, height] = self.size().map(|side| side as i32);
        let inside = WorldRect::from_edges(SNAP_MARGIN, SNAP_MARGIN, width - SNAP_MARGIN, height - SNAP_MARGIN);
        let (dense, objects) = (self.objects.is_mostly_awake(), &mut self.objects);
        let (bodies, roster) = (&mut objects.bodies, &objects.roster);
        if !roster.any.contains(Flags::GLIDES) {
            return;
        }
        let near_edges = if dense {
            for axis in &mut bodies.axes {
                dispatch!(self.tuning.simd, simd => scan::step_all(simd, axis));
            }
            match roster.any.contains(Flags::EDGED) {
                true => dispatch!(self.tuning.simd, simd => scan::protruding(simd, bodies, inside)),
                false => Vec::new(),
            }
        } else {
            for &slot in &roster.awake {
                let index = slot as usize;
                bodies.place(slot, bodies.axes.each_ref().map(|axis| confine(axis.at[index] + axis.step[index])));
            }
            let protrudes = |rect: WorldRect| rect.is_empty() || rect.intersection(inside) != rect;
            roster.awake.iter().copied().filter(|&slot| protrudes(bodies.rect(slot))).collect()
        };
        for slot in near_edges {
            if self.objects.bodies.flags(slot).contains(Flags::GLIDES | Flags::EDGED)
                && self.meet_edges(slot, [false; 2], moves)
            {
                self.derive(slot);
            }
        }
    }

    /// The whole update of one object.
    fn advance(&mut self, slot: Slot, moves: &mut Moves) {
        let (dt, rate, seconds) = (self.dt(), self.settings.tick_rate.get(), self.seconds(self.objects.record(slot)));
        let (position, record) = (self.objects.bodies.position(slot), self.objects.record_mut(slot));
        let (before, scale) =
            (Placement { position, angle: record.pose.angle.0, steered: [false; 2] }, record.pose.scale);

        record.vx.0 = confine(record.vx.0 + record.extra.ax.0 * dt);
        record.vy.0 = confine(record.vy.0 + record.extra.ay.0 * dt);
        let position = [position[0] + record.vx.0 * dt, position[1] + record.vy.0 * dt];
        let mut now = Placement { position, angle: before.angle + record.extra.spin.0 * dt, ..before };
        let path_ended = motion::follow(record, seconds, &mut now);
        let step_ended = tween::advance(record, rate, before, &mut now);
        moves.arrivals.extend([path_ended, step_ended].into_iter().filter(|&notify| notify).map(|_| slot));

        let wave = motion::wave(record).filter(|_| !now.steered[1]);
        if now.angle != before.angle {
            record.pose.angle.0 = confine(now.angle);
        }
        if now.angle != before.angle || record.pose.scale != scale || self.assets.animates(self.objects.record(slot)) {
            self.relook(slot);
        }
        self.objects.bodies.place(slot, now.position.map(confine));
        if self.objects.bodies.flags(slot).contains(Flags::EDGED) {
            self.meet_edges(slot, [now.steered[0], now.steered[1] || wave.is_some()], moves);
        }
        if let Some(height_at) = wave {
            let [x, _] = self.objects.bodies.position(slot);
            self.objects.bodies.place(slot, [x, height_at(x)]);
        }
        self.grow_older(slot);
        self.derive(slot);
    }

    /// Applies the edges on the axes that are not `steered`, and says whether that changed the object.
    fn meet_edges(&mut self, slot: Slot, steered: [bool; 2], moves: &mut Moves) -> bool {
        let (size, mut position, mut changed) = (self.size(), self.objects.bodies.position(slot), false);
        let record = self.objects.record_mut(slot);
        let (origin, extent) =
            record.bitmap.as_ref().map_or(([0.0; 2], [0; 2]), |bitmap| (bitmap.upright_origin, bitmap.upright_size));
        for axis in (0..2).filter(|&axis| !steered[axis]) {
            let speed = if axis == 0 { &mut record.vx.0 } else { &mut record.vy.0 };
            let span = edge::Span { origin: origin[axis], extent: extent[axis].into(), limit: size[axis].into() };
            let Some(crossing) = span.meet(record.edge.0[axis], &mut position[axis], speed) else { continue };
            changed = true;
            match crossing {
                Crossing::Held => {}
                Crossing::Wrapped => moves.wrapped.push(slot),
                Crossing::Gone => record.mark(Reason::Edge),
            }
        }
        self.objects.bodies.place(slot, position.map(confine));
        changed
    }

    fn grow_older(&mut self, slot: Slot) {
        let (rate, record) = (self.settings.tick_rate.get(), self.objects.record_mut(slot));
        if let Some(ttl) = record.extra.ttl {
            // Counted in whole ticks, so that rounding never adds up.
            let left = ticks(ttl.0, rate) - 1;
            record.extra.ttl = Some(Seconds(left as f64 / f64::from(rate)));
            if left == 0 {
                record.mark(Reason::Ttl);
            }
        }
    }
}
