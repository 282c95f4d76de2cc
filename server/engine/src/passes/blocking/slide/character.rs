//! One character during its move: where it is, and the tests that the stages of the move share.

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snap;

use super::{MoveResult, PlannedMove, Stage, find_move};
use crate::{
    model::{Extra, Record, Surfaces, clamp_coordinate},
    passes::{
        blocking::{
            body::{Body, feet},
            line::PixelLine,
            obstacles::{Obstacles, OutOfWork, add},
            pieces::{Hit, Kinds},
            surroundings::Surroundings,
            terrain::TerrainCache,
        },
        collision::{Collider, SLIDE_MARGIN},
    },
    store::{Flags, Slot, pixels_between},
};

pub(super) const UP: [i32; 2] = [0, -1];
pub(super) const DOWN: [i32; 2] = [0, 1];

/// The coordinate that lies so many whole `pixels` from that of `from`, with the fraction of a pixel that `like` has.
#[inline(always)]
pub(super) fn coordinate(from: f64, pixels: i32, like: f64) -> f64 {
    let pixel = f64::from(snap(from)) + f64::from(pixels);
    let exact = like + (pixel - f64::from(snap(like)));
    clamp_coordinate(if f64::from(snap(exact)) == pixel { exact } else { pixel })
}

/// Offsets are whole pixels of the character's own coordinates, from where its move began.
pub(super) struct Character<'a> {
    pub around: Surroundings<'a>,
    pub body: Body<'a>,
    pub record: &'a Record,
    pub extra: &'a Extra,
    /// Where the character would be if nothing were in its way.
    pub to: [f64; 2],
    /// The offset of `to`.
    pub planned: [i32; 2],
    /// The offset that it has reached.
    pub at: [i32; 2],
    /// What blocks it at this stage of its move.
    pub blocking: Kinds,
    /// The objects that it touches in this tick, although it may not overlap them.
    pub touched: &'a mut Vec<Slot>,
}

impl<'a> Character<'a> {
    /// The character must be at the start of its move. `touched` is emptied, and used for that field.
    #[inline(always)]
    pub fn new(
        around: Surroundings<'a>,
        &PlannedMove { from, to, .. }: &PlannedMove,
        touched: &'a mut Vec<Slot>,
    ) -> Self {
        let Obstacles { objects, mover, .. } = around.obstacles;
        touched.clear();
        Self {
            around,
            body: Body { collider: Collider::of(objects, mover), from, groups: objects.group_transform(mover) },
            record: objects.record(mover),
            extra: &objects.record(mover).extra,
            to,
            planned: pixels_between(None, from, to),
            at: [0; 2],
            blocking: Kinds::all(),
            touched,
        }
    }

    pub fn work_left(&self) -> usize {
        self.around.obstacles.work_left
    }

    /// Gathers what is around the start of the move.
    #[inline(always)]
    pub fn look_around(&mut self, cache: &'a mut TerrainCache) -> Result<(), OutOfWork> {
        match self.body.collider.is_box() && self.body.groups.is_none() {
            true => self.around.cover_box(self.body.collider.rect, self.planned, cache),
            false => self.around.cover(self.body.collider.rect),
        }
    }

    /// The box around the planned move.
    fn planned_box(&self) -> WorldRect {
        self.body.collider.rect.union(self.body.at(self.planned).rect)
    }

    /// The box around the planned move, and the box that has been reached, if the index of boxes may not cover that.
    #[inline]
    pub fn displaced_box(&self) -> Option<[WorldRect; 2]> {
        let is_near = |axis: usize| self.at[axis].abs_diff(self.planned[axis]) <= SLIDE_MARGIN as u32;
        let is_covered = is_near(0) && is_near(1) && self.body.groups.is_none();
        (!is_covered).then(|| [self.planned_box(), self.body.at(self.at).rect])
    }

    /// The indexes of the moves that should be made before this one: those of the characters that it stands on, and of
    /// those that are in its way and go the same way.
    #[inline]
    pub fn leaders(&self, moves: &[PlannedMove]) -> Vec<u32> {
        if self.around.kinds.intersects(Kinds::CHARACTER | Kinds::ONE_WAY) {
            self.find_leaders(moves)
        } else {
            Vec::new()
        }
    }

    #[inline(never)]
    fn find_leaders(&self, moves: &[PlannedMove]) -> Vec<u32> {
        let (objects, own_move) = (self.around.obstacles.objects, self.intended());
        let (way, below) = (self.planned_box().inflated(1), self.body.at(DOWN).rect);
        let leads = |&index: &usize| {
            let PlannedMove { slot, from, to, stage, .. } = moves[index];
            let rect = objects.solid_rect(slot);
            let agreement = own_move[0] * (to[0] - from[0]) + own_move[1] * (to[1] - from[1]);
            let is_above = rect.bottom() <= self.body.collider.rect.y();
            stage == Stage::Planned
                && (rect.overlaps(below) || rect.overlaps(way) && agreement > 0.0 && (!is_above || own_move[1] < 0.0))
        };
        let characters =
            self.around.neighbours().iter().filter(|other| objects.columns().flags(other.slot).contains(Flags::SLIDES));
        characters.filter_map(|other| find_move(moves, other.slot)).filter(leads).map(|index| index as u32).collect()
    }

    pub fn make_move(&mut self, moves: &[PlannedMove], world_size: [u32; 2]) -> Result<MoveResult, OutOfWork> {
        if !Kinds::STILL.contains(self.around.kinds) {
            self.follow_platforms()?;
        }
        if !self.is_free(self.at)? && !self.leave_overlaps(moves)? {
            return Ok(MoveResult { velocity: [0.0; 2], ..self.halt() });
        }
        let start = self.at;
        let is_on_ground = self.planned[0] != 0 && self.presses_down() && self.support(start)?.is_some();
        let blockers = self.walk(self.planned, is_on_ground)?;
        if self.extra.sweep {
            self.touch_passed(start)?;
        }
        self.come_to_rest(blockers, world_size)
    }

    /// Ends the move where it has come to, for a character that can go no further in this tick.
    pub fn halt(&self) -> MoveResult {
        let position = [0, 1].map(|axis| self.coordinate(axis, self.body.from[axis]));
        MoveResult { position, velocity: [self.record.vx.0, self.record.vy.0], surfaces: Surfaces::default() }
    }

    /// The coordinate of the pixel that has been reached, with the fraction of a pixel that `like` has.
    pub fn coordinate(&self, axis: usize, like: f64) -> f64 {
        coordinate(self.body.from[axis], self.at[axis], like)
    }

    /// The character's own move, with its fractions.
    pub fn intended(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.to[axis] - self.body.from[axis])
    }

    pub fn rises(&self) -> bool {
        self.intended()[1] < 0.0
    }

    /// Without gravity, as in a game that is seen from above, nothing keeps a character on the ground.
    fn presses_down(&self) -> bool {
        self.intended()[1] > 0.0 || !self.rises() && self.extra.ay.0 > 0.0
    }

    /// What the character would overlap at an offset. One-way platforms do not count.
    #[inline(always)]
    pub fn hit(&mut self, at: [i32; 2]) -> Result<Option<Hit>, OutOfWork> {
        self.around.hit_on_terrain(at).map_or_else(|| self.hit_among_pieces(at), Ok)
    }

    #[inline(never)]
    fn hit_among_pieces(&mut self, at: [i32; 2]) -> Result<Option<Hit>, OutOfWork> {
        Ok(self.around.hit(self.body.at(at), self.blocking & Kinds::SOLID)?.map(|piece| piece.hit))
    }

    #[inline(always)]
    pub fn is_free(&mut self, at: [i32; 2]) -> Result<bool, OutOfWork> {
        Ok(self.hit(at)?.is_none())
    }

    /// What keeps the character from going down from an offset.
    #[inline(always)]
    pub fn support(&mut self, at: [i32; 2]) -> Result<Option<Hit>, OutOfWork> {
        match self.hit(add(at, DOWN))? {
            None => self.entered_platform(at, add(at, DOWN)),
            solid => Ok(solid),
        }
    }

    /// A one-way platform that the character's feet are in at `after`, although they were not at `before`. What is
    /// around `after` must have been gathered.
    #[inline(always)]
    pub fn entered_platform(&mut self, before: [i32; 2], after: [i32; 2]) -> Result<Option<Hit>, OutOfWork> {
        let kinds = self.blocking & Kinds::ONE_WAY;
        if self.around.kinds.intersects(kinds) { self.entered_platform_of(kinds, before, after) } else { Ok(None) }
    }

    #[inline(never)]
    fn entered_platform_of(
        &mut self,
        kinds: Kinds,
        before: [i32; 2],
        after: [i32; 2],
    ) -> Result<Option<Hit>, OutOfWork> {
        let mut passing = Vec::new();
        self.around.add_hits(feet(self.body.at(before)), kinds, &mut passing)?;
        let is_new = |hit: Hit| kinds.intersects(hit.kind) && !passing.contains(&hit.owner);
        Ok(self.around.hit_where(feet(self.body.at(after)), is_new)?.map(|piece| piece.hit))
    }

    pub fn touch(&mut self, other: Slot) {
        if !self.touched.contains(&other) {
            self.touched.push(other);
        }
    }

    /// Touches the sensors on the straight line from `start` to where the character is.
    #[inline(never)]
    fn touch_passed(&mut self, start: [i32; 2]) -> Result<(), OutOfWork> {
        let (first, last, objects) = (self.body.at(start), self.body.at(self.at).rect, self.around.obstacles.objects);
        let line = PixelLine::to([last.x().saturating_sub(first.rect.x()), last.y().saturating_sub(first.rect.y())]);
        for other in self.around.obstacles.within(first.rect.union(last))? {
            if objects.record(other).extra.sensor
                && self.around.obstacles.first_touch(first, line, Collider::of(objects, other))?.is_some()
            {
                self.touch(other);
            }
        }
        Ok(())
    }
}
