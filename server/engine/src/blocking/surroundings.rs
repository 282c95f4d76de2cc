//! Judges the move of one object against those around it.

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

use super::way::Way;
use crate::{
    collision::{Collisions, Solid, work_of},
    grid::Entry,
    spec::OnCollision,
    store::{Objects, Slot},
    units::{snap, snapped},
};

/// Judging a neighbour costs as much as this many pairs of the collision pass.
const WORK_PER_NEIGHBOUR: usize = 4;

/// What becomes of a move.
pub(super) enum Verdict {
    Free,
    Wait,
    Held { position: [f64; 2], taken_back: [bool; 2] },
}

/// Every method gives none once the tick's work is used up.
pub(super) struct Surroundings<'a> {
    objects: &'a Objects,
    collisions: &'a Collisions,
    /// The objects in the grid of swept boxes, in spawn order.
    awake: &'a [Slot],
    mover: Slot,
    from: [f64; 2],
    to: [f64; 2],
    /// The mover at `from`.
    solid: Solid<'a>,
    pub work_left: usize,
    /// What blocked it, and what it swept over.
    pub touched: Vec<Slot>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        objects: &'a Objects,
        collisions: &'a Collisions,
        awake: &'a [Slot],
        mover: Slot,
        work_left: usize,
    ) -> Self {
        let (from, to) = (objects.bodies.previous(mover), objects.bodies.position(mover));
        let solid = objects.solid(mover).offset(pixels_between(to, from));
        Self { objects, collisions, awake, mover, from, to, solid, work_left, touched: Vec::new() }
    }

    pub fn judge(&mut self, wrapped: bool) -> Option<Verdict> {
        let record = self.objects.record(self.mover);
        let sweeps = record.extra.sweep && !wrapped;
        let holds = matches!(record.on_collision, Some(OnCollision::Stop | OnCollision::Bounce));
        if record.on_collision == Some(OnCollision::Wait) && self.must_wait(sweeps)? {
            Some(Verdict::Wait)
        } else if sweeps {
            self.sweep(holds)
        } else if holds {
            self.slide()
        } else {
            Some(Verdict::Free)
        }
    }

    fn must_wait(&mut self, sweeps: bool) -> Option<bool> {
        let (old, new) = (self.solid, self.solid_at(self.to));
        let mut others = match sweeps {
            true => self.near(old.rect.union(new.rect))?,
            false => [self.near(old.rect)?, self.near(new.rect)?].concat(),
        };
        others.retain(|&other| other > self.mover && !self.objects.record(other).extra.sensor);
        for other in others {
            let before = Solid { rect: self.objects.bodies.previous_rect(other), ..self.objects.solid(other) };
            if self.meet(old, before)? || self.meet(new, before)? || sweeps && self.first_touch(before)?.is_some() {
                self.touched.push(other);
            }
        }
        Some(!self.touched.is_empty())
    }

    fn slide(&mut self) -> Option<Verdict> {
        for taken_back in [[false, false], [false, true], [true, false]] {
            let position = [0, 1].map(|axis| if taken_back[axis] { self.from[axis] } else { self.to[axis] });
            let blockers = self.blockers_at(position)?;
            if blockers.is_empty() {
                return Some(if self.touched.is_empty() {
                    Verdict::Free
                } else {
                    Verdict::Held { position, taken_back }
                });
            }
            self.touched.extend(blockers);
        }
        Some(Verdict::Held { position: self.from, taken_back: [true; 2] })
    }

    fn sweep(&mut self, holds: bool) -> Option<Verdict> {
        let mut meetings = Vec::new();
        for other in self.near(self.solid.rect.union(self.solid_at(self.to).rect))? {
            if let Some(step) = self.first_touch(self.objects.solid(other))? {
                meetings.push((step, holds && self.blocks(other, self.position_after(step))?, other));
            }
        }
        let end = meetings.iter().filter(|&&(_, blocks, _)| blocks).map(|&(step, ..)| step).min();
        let reached =
            |&(step, blocks, _): &(u32, bool, Slot)| end.is_none_or(|end| step < end || blocks && step == end);
        self.touched.extend(meetings.into_iter().filter(reached).map(|(.., other)| other));
        let Some(end) = end else { return Some(Verdict::Free) };

        let (position, next) = (self.position_after(end - 1), self.position_after(end));
        let taken_back = if self.blockers_at([next[0], position[1]])?.is_empty() {
            [false, true]
        } else {
            [true, !self.blockers_at([position[0], next[1]])?.is_empty()]
        };
        if end == 1 && taken_back != [true; 2] && self.from[0] != self.to[0] && self.from[1] != self.to[1] {
            // No pixel of the way is free, so it slides along the wall, or it would never leave this place.
            self.to = [0, 1].map(|axis| if taken_back[axis] { self.from[axis] } else { self.to[axis] });
            return Some(match self.sweep(holds)? {
                Verdict::Held { position, .. } => Verdict::Held { position, taken_back: [true; 2] },
                _ => Verdict::Held { position: self.to, taken_back },
            });
        }
        Some(Verdict::Held { position, taken_back })
    }

    fn way(&self) -> Way {
        Way::to(pixels_between(self.from, self.to))
    }

    fn position_after(&self, step: u32) -> [f64; 2] {
        let gone = self.way().at(step);
        [0, 1].map(
            |axis| if gone[axis] == 0 { self.from[axis] } else { snapped(self.from[axis]) + f64::from(gone[axis]) },
        )
    }

    /// The first step of its way at which the mover touches `other`, if there is one.
    fn first_touch(&mut self, other: Solid<'_>) -> Option<Option<u32>> {
        let way = self.way();
        for step in way.steps_over(self.solid.rect, other.rect) {
            if self.meet(self.solid.offset(way.at(step)), other)? {
                return Some(Some(step));
            }
        }
        Some(None)
    }

    fn blockers_at(&mut self, position: [f64; 2]) -> Option<Vec<Slot>> {
        let mut blockers = Vec::new();
        for other in self.near(self.solid_at(position).rect)? {
            blockers.extend(self.blocks(other, position)?.then_some(other));
        }
        Some(blockers)
    }

    /// Whether `other` keeps the mover from `position`.
    fn blocks(&mut self, other: Slot, position: [f64; 2]) -> Option<bool> {
        let obstacle = self.objects.solid(other);
        if self.objects.record(other).extra.sensor || !self.meet(self.solid_at(position), obstacle)? {
            return Some(false);
        }
        let (own, theirs) = (centre(self.solid.rect), centre(obstacle.rect));
        let distance = |position: [f64; 2]| {
            let [dx, dy] = [0, 1].map(|axis| own[axis] + (position[axis] - self.from[axis]) - theirs[axis]);
            dx * dx + dy * dy
        };
        Some(distance(position) < distance(self.from) || !self.meet(self.solid, obstacle)?)
    }

    fn solid_at(&self, position: [f64; 2]) -> Solid<'a> {
        self.solid.offset(pixels_between(self.from, position))
    }

    fn meet(&mut self, own: Solid<'_>, other: Solid<'_>) -> Option<bool> {
        self.work_left = self.work_left.checked_sub(work_of(own.rect, other.rect))?;
        Some(own.touches(other))
    }

    /// The objects that the mover could touch, and that were in `area` at some time of this tick, in spawn order.
    fn near(&mut self, area: WorldRect) -> Option<Vec<Slot>> {
        let (mut others, most) = (Vec::new(), self.work_left / WORK_PER_NEIGHBOUR);
        let mut note = |entry: &Entry, is_current: bool| {
            others.extend(is_current.then_some(entry.slot));
            if others.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.collisions.grid.visit(area, |entry| note(entry, true)).continue_value()?;
        let rested = |slot: Slot| self.objects.collides(slot) && self.awake.binary_search(&slot).is_err();
        self.collisions.resting().visit(area, |entry| note(entry, rested(entry.slot))).continue_value()?;
        self.work_left -= others.len() * WORK_PER_NEIGHBOUR;
        others.retain(|&other| other != self.mover && self.objects.may_touch(self.mover, other));
        others.sort_unstable();
        Some(others)
    }
}

fn pixels_between(from: [f64; 2], to: [f64; 2]) -> [i32; 2] {
    [0, 1].map(|axis| snap(to[axis]) - snap(from[axis]))
}

fn centre(rect: WorldRect) -> [f64; 2] {
    [(rect.x(), rect.right()), (rect.y(), rect.bottom())].map(|(start, end)| (f64::from(start) + f64::from(end)) / 2.0)
}
