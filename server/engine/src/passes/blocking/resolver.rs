//! Decides how far the move of one object gets that waits, stops, bounces or is swept.

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snapped;

use super::{
    body::{Body, feet},
    escape::{Escape, squared_length},
    line::PixelLine,
    obstacles::{Obstacles, OutOfWork},
    pieces::Kinds,
    surroundings::Surroundings,
};
use crate::{
    model::{OnCollision, Rules},
    passes::collision::Collider,
    store::{Flags, MemberTransform, Slot, pixels_between},
};

/// The most places that are tried to measure the depth of an overlap. Past that, the objects' centres decide.
const DEPTH_PROBES: usize = 256;

/// What becomes of a move.
pub(super) enum Resolution {
    /// The move stands.
    Free,
    /// The move is undone, and the object's motion and tween do not advance.
    Wait,
    /// The move ends at `position`, because it was blocked along `axes` or lifted.
    Blocked { position: [f64; 2], axes: [bool; 2] },
}

pub(super) struct MoveResolver<'a> {
    pub obstacles: Obstacles<'a>,
    rules: Rules,
    from: [f64; 2],
    to: [f64; 2],
    /// From the coordinates of `from` and `to` to the screen, if the mover's groups scale or turn them.
    groups: Option<MemberTransform>,
    /// The mover at `from`.
    collider: Collider<'a>,
    /// The result of [`Self::way_out`] at `from`, once it is known.
    first_way_out: Option<Option<[i32; 2]>>,
    /// The objects that blocked the mover, and those that it swept over.
    pub touched: Vec<Slot>,
}

impl<'a> MoveResolver<'a> {
    pub fn new(obstacles: Obstacles<'a>, rules: Rules) -> Self {
        let Obstacles { objects, mover, .. } = obstacles;
        let (from, to) = (objects.columns().previous(mover), objects.columns().position(mover));
        let groups = objects.group_transform(mover);
        let collider = Collider::of(objects, mover).offset(pixels_between(groups, to, from));
        Self { obstacles, rules, from, to, groups, collider, first_way_out: None, touched: Vec::new() }
    }

    pub fn resolve(&mut self) -> Result<Resolution, OutOfWork> {
        let Obstacles { objects, mover, .. } = self.obstacles;
        // A wrap takes the mover to the other side of the world, so there is no line to sweep.
        let (record, wrapped) = (objects.record(mover), self.obstacles.has_wrapped(mover));
        let (sweeps, stops) = (record.extra.sweep && !wrapped, record.stops());
        if record.on_collision == Some(OnCollision::Wait) && self.must_wait(sweeps)? {
            return Ok(Resolution::Wait);
        }
        let falls = self.to[1] > self.from[1] || record.extra.ay.0 > 0.0;
        let lifts = if stops && falls && !wrapped { self.rise_with_lifts()? } else { Vec::new() };
        let resolution = if sweeps {
            self.sweep(stops)?
        } else if stops {
            self.try_each_axis()?
        } else {
            Resolution::Free
        };
        let is_lifted = !lifts.is_empty();
        self.touched.extend(lifts);
        Ok(match resolution {
            Resolution::Free if is_lifted => Resolution::Blocked { position: self.to, axes: [false; 2] },
            other => other,
        })
    }

    /// Whether a later spawned object, where it was when the tick began, is in the way of the move.
    fn must_wait(&mut self, sweeps: bool) -> Result<bool, OutOfWork> {
        let (old, new, Obstacles { objects, mover, .. }) = (self.collider, self.collider_at(self.to), self.obstacles);
        let mut others = if sweeps {
            self.obstacles.within(old.rect.union(new.rect))?
        } else {
            [self.obstacles.within(old.rect)?, self.obstacles.within(new.rect)?].concat()
        };
        others.retain(|&other| other > mover && !objects.record(other).extra.sensor);
        for other in others {
            let now = Collider::of(objects, other);
            let before = Collider { rect: objects.moved_back(other, now.rect), ..now };
            let is_in_the_way = if objects.record(other).extra.one_way {
                self.lands_on(before, self.to)?
            } else {
                self.obstacles.touch(old, before)?
                    || self.obstacles.touch(new, before)?
                    || sweeps && self.first_touch(before)?.is_some()
            };
            self.touched.extend(is_in_the_way.then_some(other));
        }
        Ok(!self.touched.is_empty())
    }

    /// Raises the whole move by as much as objects have risen into the mover from below, if there is room above.
    /// Returns those objects.
    fn rise_with_lifts(&mut self) -> Result<Vec<Slot>, OutOfWork> {
        let (objects, mut lifts, mut height) = (self.obstacles.objects, Vec::new(), 0);
        if self.rules < Rules::THIRD || !self.obstacles.index.has_rising() || self.groups.is_some() {
            return Ok(lifts);
        }
        for other in self.obstacles.within(self.collider.rect)? {
            let raised = self.raised_by(other)?;
            lifts.extend((raised > 0).then_some(other));
            height = height.max(raised);
        }
        if height == 0 {
            return Ok(lifts);
        }
        let lifted = self.collider.offset([0, -height]);
        for other in self.obstacles.within(lifted.rect)? {
            let (extra, obstacle) = (&objects.record(other).extra, Collider::of(objects, other));
            let is_solid = !extra.sensor && !extra.one_way && !objects.record(other).stops();
            if is_solid && self.obstacles.touch(lifted, obstacle)? && !self.obstacles.touch(self.collider, obstacle)? {
                return Ok(Vec::new());
            }
        }
        (self.from[1], self.to[1]) = (self.from[1] - f64::from(height), self.to[1] - f64::from(height));
        self.collider = lifted;
        Ok(lifts)
    }

    /// How many pixels `other` has risen into the mover from below.
    fn raised_by(&mut self, other: Slot) -> Result<i32, OutOfWork> {
        let (objects, rise) = (self.obstacles.objects, -self.obstacles.shift(other)[1]);
        let record = objects.record(other);
        if rise <= 0 || record.extra.sensor || record.stops() {
            return Ok(0);
        }
        let (one_way, before) = (record.extra.one_way, Collider::of(objects, other).offset([0, rise]));
        let body = if one_way { feet(self.collider) } else { self.collider };
        if self.obstacles.touch(body, before)? {
            // A mover that has sunk in a little keeps its depth.
            let upper_half = body.offset([0, -(body.rect.height() as i32 / 2)]);
            return Ok(if one_way || self.obstacles.touch(upper_half, before)? { 0 } else { rise });
        }
        let step = self.obstacles.first_touch(body, PixelLine::to([0, rise]), before)?;
        Ok(step.map_or(0, |step| rise - step as i32 + 1))
    }

    /// Tries the whole move, then its x alone, then its y alone.
    fn try_each_axis(&mut self) -> Result<Resolution, OutOfWork> {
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
        for other in self.obstacles.within(self.collider.rect.union(self.collider_at(self.to).rect))? {
            if let Some(step) = self.first_touch(Collider::of(self.obstacles.objects, other))? {
                let blocking_step = if stops { self.first_blocking_step(other, step)? } else { None };
                hits.push((step, false, other));
                hits.extend(blocking_step.map(|step| (step, true, other)));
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
        let was_flush = end == 1 || self.rules >= Rules::THIRD && self.line().at(end - 1)[usize::from(axes[1])] == 0;
        if was_flush && axes != [true; 2] && self.from[0] != self.to[0] && self.from[1] != self.to[1] {
            // The mover began against the obstacle. It slides along it, or it would hardly get away.
            self.to = self.end_without(axes);
            return Ok(match self.sweep(stops)? {
                Resolution::Blocked { position, .. } => Resolution::Blocked { position, axes: [true; 2] },
                Resolution::Free | Resolution::Wait => Resolution::Blocked { position: self.to, axes },
            });
        }
        Ok(Resolution::Blocked { position, axes })
    }

    /// The first step at which `other` blocks the mover, which first touches it at step `first`.
    fn first_blocking_step(&mut self, other: Slot, first: u32) -> Result<Option<u32>, OutOfWork> {
        let (objects, line) = (self.obstacles.objects, self.line());
        let extra = &objects.record(other).extra;
        let may_block_later = !extra.sensor && (extra.one_way || self.limits_depth_in(other));
        let end = match may_block_later {
            true => line.overlapping_steps(self.collider.rect, objects.solid_rect(other)).end,
            false => first + 1,
        };
        for step in first..end {
            if self.blocks(other, self.position_after(step))? {
                return Ok(Some(step));
            }
        }
        Ok(None)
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
        self.obstacles.first_touch(self.collider, line, other)
    }

    fn blockers_at(&mut self, position: [f64; 2]) -> Result<Vec<Slot>, OutOfWork> {
        let mut blockers = Vec::new();
        for other in self.obstacles.within(self.collider_at(position).rect)? {
            blockers.extend(self.blocks(other, position)?.then_some(other));
        }
        Ok(blockers)
    }

    /// Whether `other` keeps the mover from `position`. A mover that overlaps something already may move, but not deeper.
    fn blocks(&mut self, other: Slot, position: [f64; 2]) -> Result<bool, OutOfWork> {
        let (objects, there) = (self.obstacles.objects, self.collider_at(position));
        let (extra, obstacle) = (&objects.record(other).extra, Collider::of(objects, other));
        if extra.sensor || !self.obstacles.touch(there, obstacle)? {
            return Ok(false);
        } else if extra.one_way {
            return self.lands_on(obstacle, position);
        }
        if self.limits_depth_in(other)
            && let Some(way_out) = self.first_way_out()?
        {
            // While the same way leads out, the mover goes along the surface, whichever objects that is made of.
            return Ok(self.obstacles.touch(there.offset(way_out), obstacle)?
                && (!self.obstacles.touch(self.collider, obstacle)?
                    || self.way_out(there)?.is_none_or(|way| squared_length(way) > squared_length(way_out))));
        }
        Ok(self.nears_centre(obstacle.rect, position) || !self.obstacles.touch(self.collider, obstacle)?)
    }

    /// Whether `other` is a wall, in which the depth of an overlap is measured. Two movers are kept apart by their
    /// centres instead.
    fn limits_depth_in(&self, other: Slot) -> bool {
        let slides = self.obstacles.objects.columns().flags(other).contains(Flags::SLIDES);
        self.rules >= Rules::THIRD && !slides && !self.obstacles.gives_way(other)
    }

    fn first_way_out(&mut self) -> Result<Option<[i32; 2]>, OutOfWork> {
        if self.first_way_out.is_none() {
            self.first_way_out = Some(self.way_out(self.collider)?);
        }
        Ok(self.first_way_out.flatten())
    }

    /// The shortest way out of the walls that `body` overlaps. `None` if it overlaps none, or is too deep in them.
    fn way_out(&mut self, body: Collider<'a>) -> Result<Option<[i32; 2]>, OutOfWork> {
        let (mut cells, mut buffers) = Default::default();
        let (mut around, solid) =
            (Surroundings::new(self.obstacles, &mut cells, &mut buffers), Kinds::STILL | Kinds::MOVED);
        let way = if around.hit(body, solid)?.is_some() {
            let (body, barriers) = (&Body::on_screen(body), Kinds::empty());
            Escape { around: &mut around, body, start: [0; 2], solid, barriers, may_descend: true }
                .shortest(DEPTH_PROBES)?
        } else {
            None
        };
        self.obstacles.work_left = around.obstacles.work_left;
        Ok(way)
    }

    /// Whether the mover's centre is closer to that of `other` at `position` than where it began.
    fn nears_centre(&self, other: WorldRect, position: [f64; 2]) -> bool {
        let (own, theirs) = (centre(self.collider.rect), centre(other));
        let squared_distance = |position: [f64; 2]| {
            let moved = [0, 1].map(|axis| position[axis] - self.from[axis]);
            let moved = self.groups.map_or(moved, |groups| groups.to_screen.linear().map(moved));
            let [dx, dy] = [0, 1].map(|axis| own[axis] + moved[axis] - theirs[axis]);
            dx * dx + dy * dy
        };
        squared_distance(position) < squared_distance(self.from)
    }

    /// Whether the mover's feet come down into a one-way platform on their way to `position`.
    fn lands_on(&mut self, platform: Collider<'_>, position: [f64; 2]) -> Result<bool, OutOfWork> {
        let [across, down] = pixels_between(self.groups, self.from, position);
        let (start, line) = (feet(self.collider.offset([across, 0])), PixelLine::to([0, down.max(0)]));
        for step in line.overlapping_steps(start.rect, platform.rect) {
            if self.obstacles.touch(start.offset(line.at(step)), platform)?
                && !self.obstacles.touch(start.offset(line.at(step - 1)), platform)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn collider_at(&self, position: [f64; 2]) -> Collider<'a> {
        self.collider.offset(pixels_between(self.groups, self.from, position))
    }
}

fn centre(rect: WorldRect) -> [f64; 2] {
    [(rect.x(), rect.right()), (rect.y(), rect.bottom())].map(|(start, end)| (f64::from(start) + f64::from(end)) / 2.0)
}
