//! Moves a character pixel by pixel, over slopes and small steps, and along whatever stops it.

use super::character::{Character, UP};
use crate::{
    model::{Normal, limits::STEP_HEIGHT},
    passes::blocking::{
        body::feet,
        line::PixelLine,
        obstacles::{OutOfWork, add, subtract},
        pieces::{Hit, Kinds},
    },
    store::Slot,
};

/// With more steps than this to go, it pays to look for the next obstacle instead of testing each pixel.
const LONG_WAY: u32 = 64;
/// How far a slope of 45° has to go on, for a step of two pixels to count as a part of it.
const SLOPE_LENGTH: i32 = 8;

/// Whether a surface is too steep to stand on. The tolerance keeps the coarsest stairs of 45° from counting.
#[inline]
pub(super) fn is_steep(Normal([x, y]): Normal) -> bool {
    y == 0 || i32::from(x.abs()) > i32::from(y.abs()) + STEP_HEIGHT
}

impl Character<'_> {
    /// Moves by `distance`. An axis that is blocked is given up, and the other goes on. Returns what blocked each.
    pub fn walk(&mut self, distance: [i32; 2], mut is_on_ground: bool) -> Result<[Option<Slot>; 2], OutOfWork> {
        let (mut left, mut blockers) = (distance, [None; 2]);
        'line: while left != [0; 2] {
            let (line, mut done, mut step) = (PixelLine::to(left), [0; 2], 0);
            while step < line.steps() {
                if line.steps() - step > LONG_WAY && self.around.neighbours().is_empty() && self.body.groups.is_none() {
                    let clear = self.clear_part(left)?;
                    if clear != [0; 2] {
                        (self.at, left) = (add(self.at, clear), subtract(left, clear));
                        self.around.cover(self.body.at(self.at).rect)?;
                        continue 'line;
                    }
                }
                step += 1;
                let next = line.at(step);
                for axis in 0..2 {
                    let sign = next[axis] - done[axis];
                    let blocker = match axis {
                        _ if sign == 0 => continue,
                        0 => self.step_across(sign, &mut is_on_ground)?,
                        _ => self.step_vertically(sign)?,
                    };
                    left[axis] -= sign;
                    if let Some(blocker) = blocker {
                        self.touch(blocker);
                        (blockers[axis], left[axis]) = (Some(blocker), 0);
                        is_on_ground |= axis == 1 && sign > 0;
                        continue 'line;
                    }
                }
                done = next;
            }
        }
        Ok(blockers)
    }

    /// The part of a straight move that comes near no obstacle.
    #[inline(never)]
    fn clear_part(&mut self, distance: [i32; 2]) -> Result<[i32; 2], OutOfWork> {
        let (line, rect) = (PixelLine::to(distance), self.body.at(self.at).rect.inflated(1));
        let (obstacles, mut clear) = (&mut self.around.obstacles, line.steps());
        for other in obstacles.within(rect.union(rect.offset(distance[0], distance[1])))? {
            let near = line.overlapping_steps(rect, obstacles.objects.solid_rect(other));
            if !near.is_empty() && !obstacles.objects.record(other).extra.sensor {
                clear = clear.min(near.start - 1);
            }
        }
        Ok(line.at(clear))
    }

    /// Goes one pixel to the side, and up or down as the ground does. Returns what prevents that.
    fn step_across(&mut self, sign: i32, is_on_ground: &mut bool) -> Result<Option<Slot>, OutOfWork> {
        let next = add(self.at, [sign, 0]);
        let rise = match self.hit(next)? {
            None => self.rise_onto_platform(next)?,
            Some(hit) => match self.rise_past(sign)? {
                Some(rise) => rise,
                None => return Ok(Some(hit.owner)),
            },
        };
        self.at = add(next, [0, -rise]);
        if *is_on_ground && rise <= 0 {
            *is_on_ground = self.descend()?;
        }
        Ok(None)
    }

    /// How far the character has to rise to get past what blocks one pixel to the side. `None` if that is a wall.
    pub fn rise_past(&mut self, sign: i32) -> Result<Option<i32>, OutOfWork> {
        let at = self.at;
        for rise in 1..=STEP_HEIGHT {
            if !self.is_free(add(at, [0, -rise]))? {
                break;
            } else if self.is_free(add(at, [sign, -rise]))? {
                return Ok((rise == 1 || self.is_gentle(sign, rise)?).then_some(rise));
            }
        }
        // A slanted ceiling is followed downward.
        let ducks = self.is_free(add(at, [sign, 1]))? && self.support(at)?.is_none();
        Ok(ducks.then_some(-1))
    }

    /// Whether a step belongs to ground of at most 45°: its tread is as deep as it is high, or it is the one extra
    /// pixel with which a slope may begin.
    fn is_gentle(&mut self, sign: i32, rise: i32) -> Result<bool, OutOfWork> {
        if self.is_free(add(self.at, [sign * rise, -rise]))? {
            return Ok(true);
        }
        for run in 2..=SLOPE_LENGTH {
            if rise > 2 || !self.is_free(add(self.at, [sign * run, -run - 1]))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How far the character rises to stay on top of a one-way platform that it walks into. It passes a higher one.
    fn rise_onto_platform(&mut self, next: [i32; 2]) -> Result<i32, OutOfWork> {
        let Some(platform) = self.entered_platform(self.at, next)? else { return Ok(0) };
        Ok(self.rise_out_of(platform.owner, next, STEP_HEIGHT)?.unwrap_or(0))
    }

    /// How far the character has to rise from an offset for its feet to leave a platform, if that is free.
    pub fn rise_out_of(&mut self, platform: Slot, mut at: [i32; 2], most: i32) -> Result<Option<i32>, OutOfWork> {
        for rise in 1..=most {
            at = add(at, UP);
            if !self.is_free(at)? {
                break;
            } else if self.around.hit_where(feet(self.body.at(at)), |hit| hit.owner == platform)?.is_none() {
                return Ok(Some(rise));
            }
        }
        Ok(None)
    }

    /// Goes down onto ground that is at most a step below. Returns whether there is any.
    fn descend(&mut self) -> Result<bool, OutOfWork> {
        for drop in 0..=STEP_HEIGHT {
            let lower = add(self.at, [0, drop]);
            if self.support(lower)?.is_some() {
                self.at = lower;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Goes one pixel up or down, and to the side along a steep surface. Returns what prevents that.
    fn step_vertically(&mut self, sign: i32) -> Result<Option<Slot>, OutOfWork> {
        let mut next = add(self.at, [0, sign]);
        if let Some(hit) = self.vertical_blocker(sign)? {
            let normal = self.normal_of(hit, [0, sign])?;
            let Some(slip) = self.slip(normal, sign)? else { return Ok(Some(hit.owner)) };
            self.touch(hit.owner);
            next = add(next, [slip, 0]);
        }
        self.at = next;
        Ok(None)
    }

    pub fn vertical_blocker(&mut self, sign: i32) -> Result<Option<Hit>, OutOfWork> {
        if sign > 0 { self.support(self.at) } else { self.hit(add(self.at, UP)) }
    }

    /// How far to the side the character has to go to get on along a surface. `None` if the surface is not steep, or if
    /// the character is wedged.
    #[inline(always)]
    pub fn slip(&mut self, normal: Normal, sign: i32) -> Result<Option<i32>, OutOfWork> {
        if is_steep(normal) { self.slip_aside(normal.0[0].signum().into(), sign) } else { Ok(None) }
    }

    #[inline(never)]
    fn slip_aside(&mut self, side: i32, sign: i32) -> Result<Option<i32>, OutOfWork> {
        for slip in (1..=STEP_HEIGHT).map(|distance| distance * side) {
            let aside = add(self.at, [slip, 0]);
            if !self.is_free(aside)? {
                break;
            }
            let is_open = if sign > 0 { self.support(aside)?.is_none() } else { self.is_free(add(aside, UP))? };
            if is_open {
                return Ok(Some(slip));
            }
        }
        Ok(None)
    }

    /// The normal of the surface at which `hit` blocks the unit step `toward`.
    #[inline(always)]
    pub fn normal_of(&mut self, hit: Hit, toward: [i32; 2]) -> Result<Normal, OutOfWork> {
        let next = add(self.at, toward);
        if toward[0] == 0 && self.around.is_terrain_flat_at(next) || self.body.groups.is_some() {
            return Ok(Normal::against(toward));
        }
        match Kinds::ONE_WAY.intersects(hit.kind) {
            true => self.around.normal(feet(self.body.at(next)), toward, hit, self.blocking),
            false => self.around.normal(self.body.at(next), toward, hit, self.blocking & Kinds::SOLID),
        }
    }
}
