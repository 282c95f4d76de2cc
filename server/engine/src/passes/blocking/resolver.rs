//! Decides how far one object's move gets, given the objects around it.

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snapped;

use super::line::PixelLine;
use crate::{
    model::OnCollision,
    passes::collision::{Collider, SweptIndex, may_touch},
    store::{MemberTransform, Objects, Slot, pixels_between},
};

/// Considering one neighbour counts as this many pairs of the collision pass.
const WORK_PER_NEIGHBOUR: usize = 4;

/// What becomes of a move.
pub(super) enum Resolution {
    /// The move stands.
    Free,
    /// The move is undone, and the object's motion and tween do not advance.
    Wait,
    /// The move ends at `position`, because it was blocked along `axes`.
    Blocked { position: [f64; 2], axes: [bool; 2] },
}

/// The tick's work for blocking has been used up.
pub(super) struct OutOfWork;

pub(super) struct MoveResolver<'a> {
    objects: &'a Objects,
    index: &'a SweptIndex<'a>,
    mover: Slot,
    from: [f64; 2],
    to: [f64; 2],
    /// From the coordinates of `from` and `to` to the screen, if the mover's groups scale or turn them.
    groups: Option<MemberTransform>,
    /// The mover at `from`.
    collider: Collider<'a>,
    pub work_left: usize,
    /// The objects that blocked the mover, and those that it swept over.
    pub touched: Vec<Slot>,
}

impl<'a> MoveResolver<'a> {
    pub fn new(objects: &'a Objects, index: &'a SweptIndex<'a>, mover: Slot, work_left: usize) -> Self {
        let (from, to) = (objects.columns().previous(mover), objects.columns().position(mover));
        let groups = objects.group_transform(mover);
        let collider = Collider::of(objects, mover).offset(pixels_between(groups, to, from));
        Self { objects, index, mover, from, to, groups, collider, work_left, touched: Vec::new() }
    }

    /// `wrapped` says that an edge has taken the mover to the other side of the world, so there is no line to sweep.
    pub fn resolve(&mut self, wrapped: bool) -> Result<Resolution, OutOfWork> {
        let record = self.objects.record(self.mover);
        let sweeps = record.extra.sweep && !wrapped;
        let stops = matches!(record.on_collision, Some(OnCollision::Stop | OnCollision::Bounce));
        if record.on_collision == Some(OnCollision::Wait) && self.must_wait(sweeps)? {
            Ok(Resolution::Wait)
        } else if sweeps {
            self.sweep(stops)
        } else if stops {
            self.slide()
        } else {
            Ok(Resolution::Free)
        }
    }

    /// Whether a later spawned object, where it was when the tick began, is in the way of the move.
    fn must_wait(&mut self, sweeps: bool) -> Result<bool, OutOfWork> {
        let (old, new) = (self.collider, self.collider_at(self.to));
        let mut others = if sweeps {
            self.neighbours(old.rect.union(new.rect))?
        } else {
            [self.neighbours(old.rect)?, self.neighbours(new.rect)?].concat()
        };
        others.retain(|&other| other > self.mover && !self.objects.record(other).extra.sensor);
        for other in others {
            let before = Collider { rect: self.objects.previous_rect(other), ..Collider::of(self.objects, other) };
            if self.touch(old, before)? || self.touch(new, before)? || sweeps && self.first_touch(before)?.is_some() {
                self.touched.push(other);
            }
        }
        Ok(!self.touched.is_empty())
    }

    /// Tries the whole move, then its x alone, then its y alone.
    fn slide(&mut self) -> Result<Resolution, OutOfWork> {
        for axes in [[false, false], [false, true], [true, false]] {
            let position = self.end_without(axes);
            let blockers = self.blockers_at(position)?;
            if blockers.is_empty() {
                return Ok(if self.touched.is_empty() {
                    Resolution::Free
                } else {
                    Resolution::Blocked { position, axes }
                });
            }
            self.touched.extend(blockers);
        }
        Ok(Resolution::Blocked { position: self.from, axes: [true; 2] })
    }

    /// Follows the move pixel by pixel. If the mover `stops`, the move ends just before the first object that blocks
    /// it.
    fn sweep(&mut self, stops: bool) -> Result<Resolution, OutOfWork> {
        // Each hit is its step, whether it blocks, and the object.
        let mut hits = Vec::new();
        for other in self.neighbours(self.collider.rect.union(self.collider_at(self.to).rect))? {
            if let Some(step) = self.first_touch(Collider::of(self.objects, other))? {
                hits.push((step, stops && self.blocks(other, self.position_after(step))?, other));
            }
        }
        let end = hits.iter().filter(|&&(_, blocks, _)| blocks).map(|&(step, ..)| step).min();
        let reached =
            |&(step, blocks, _): &(u32, bool, Slot)| end.is_none_or(|end| step < end || blocks && step == end);
        self.touched.extend(hits.into_iter().filter(reached).map(|(.., other)| other));
        let Some(end) = end else { return Ok(Resolution::Free) };

        let (position, next) = (self.position_after(end - 1), self.position_after(end));
        let axes = if self.blockers_at([next[0], position[1]])?.is_empty() {
            [false, true]
        } else {
            [true, !self.blockers_at([position[0], next[1]])?.is_empty()]
        };
        if end == 1 && axes != [true; 2] && self.from[0] != self.to[0] && self.from[1] != self.to[1] {
            // Not even the first pixel is free. The mover slides along the obstacle, or it would never get away.
            self.to = self.end_without(axes);
            return Ok(match self.sweep(stops)? {
                Resolution::Blocked { position, .. } => Resolution::Blocked { position, axes: [true; 2] },
                Resolution::Free | Resolution::Wait => Resolution::Blocked { position: self.to, axes },
            });
        }
        Ok(Resolution::Blocked { position, axes })
    }

    /// Where the move ends if it is undone along `axes`.
    fn end_without(&self, axes: [bool; 2]) -> [f64; 2] {
        [0, 1].map(|axis| if axes[axis] { self.from[axis] } else { self.to[axis] })
    }

    fn line(&self) -> PixelLine {
        PixelLine::to(pixels_between(self.groups, self.from, self.to))
    }

    /// The mover's position after so many steps. It keeps its fraction of a pixel along an axis on which it has not
    /// moved.
    fn position_after(&self, step: u32) -> [f64; 2] {
        if self.groups.is_some() {
            let share = f64::from(step) / f64::from(self.line().steps().max(1));
            return [0, 1].map(|axis| self.from[axis] + (self.to[axis] - self.from[axis]) * share);
        }
        let moved = self.line().at(step);
        [0, 1].map(|axis| match moved[axis] {
            0 => self.from[axis],
            pixels => snapped(self.from[axis]) + f64::from(pixels),
        })
    }

    /// The first step of the move at which the mover touches `other`, if there is one.
    fn first_touch(&mut self, other: Collider<'_>) -> Result<Option<u32>, OutOfWork> {
        let line = self.line();
        for step in line.overlapping_steps(self.collider.rect, other.rect) {
            if self.touch(self.collider.offset(line.at(step)), other)? {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    fn blockers_at(&mut self, position: [f64; 2]) -> Result<Vec<Slot>, OutOfWork> {
        let mut blockers = Vec::new();
        for other in self.neighbours(self.collider_at(position).rect)? {
            blockers.extend(self.blocks(other, position)?.then_some(other));
        }
        Ok(blockers)
    }

    /// Whether `other` keeps the mover from `position`. A mover that overlaps it already may move, but not closer.
    fn blocks(&mut self, other: Slot, position: [f64; 2]) -> Result<bool, OutOfWork> {
        let obstacle = Collider::of(self.objects, other);
        if self.objects.record(other).extra.sensor || !self.touch(self.collider_at(position), obstacle)? {
            return Ok(false);
        }
        let (own, theirs, groups) = (centre(self.collider.rect), centre(obstacle.rect), self.groups);
        let squared_distance = |position: [f64; 2]| {
            let moved = [0, 1].map(|axis| position[axis] - self.from[axis]);
            let moved = groups.map_or(moved, |groups| groups.to_screen.linear().map(moved));
            let [dx, dy] = [0, 1].map(|axis| own[axis] + moved[axis] - theirs[axis]);
            dx * dx + dy * dy
        };
        Ok(squared_distance(position) < squared_distance(self.from) || !self.touch(self.collider, obstacle)?)
    }

    fn collider_at(&self, position: [f64; 2]) -> Collider<'a> {
        self.collider.offset(pixels_between(self.groups, self.from, position))
    }

    fn touch(&mut self, own: Collider<'_>, other: Collider<'_>) -> Result<bool, OutOfWork> {
        self.work_left = self.work_left.checked_sub(own.work(other)).ok_or(OutOfWork)?;
        Ok(own.touches(other))
    }

    /// The objects that the mover may touch, and that were in `area` at some time of this tick, in spawn order.
    fn neighbours(&mut self, area: WorldRect) -> Result<Vec<Slot>, OutOfWork> {
        let mut others = self.index.find(self.objects, area, self.work_left / WORK_PER_NEIGHBOUR).ok_or(OutOfWork)?;
        self.work_left -= others.len() * WORK_PER_NEIGHBOUR;
        others.retain(|&other| other != self.mover && may_touch(self.objects, self.mover, other));
        others.sort_unstable();
        Ok(others)
    }
}

fn centre(rect: WorldRect) -> [f64; 2] {
    [(rect.x(), rect.right()), (rect.y(), rect.bottom())].map(|(start, end)| (f64::from(start) + f64::from(end)) / 2.0)
}
