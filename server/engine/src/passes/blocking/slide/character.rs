//! One character during its move: where it is, and the tests that the stages of the move share.

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snapped;

use super::{Arrival, Outcome, PlannedMove, Stage, find_move};
use crate::{
    model::{Record, Surfaces, clamp_coordinate},
    passes::{
        blocking::{
            body::{Body, feet},
            line::PixelLine,
            obstacles::{Obstacles, OutOfWork, add},
            surroundings::{Kinds, Piece, Surroundings},
        },
        collision::Collider,
    },
    store::{Flags, Slot, pixels_between},
};

pub(super) const UP: [i32; 2] = [0, -1];
pub(super) const DOWN: [i32; 2] = [0, 1];

/// Offsets are whole pixels of the character's own coordinates, from where its move began.
pub(super) struct Character<'a> {
    pub around: Surroundings<'a>,
    pub body: Body<'a>,
    pub record: &'a Record,
    /// Where the character would be if nothing were in its way.
    pub to: [f64; 2],
    /// The offset of `to`.
    pub planned: [i32; 2],
    /// The offset that it has reached.
    pub at: [i32; 2],
    /// What blocks it at this stage of its move.
    pub blocking: Kinds,
    /// The objects that it touches in this tick, although it may not overlap them.
    pub touched: Vec<Slot>,
}

impl<'a> Character<'a> {
    /// The character must be at the start of its move. `touched` is emptied, and used for that field.
    #[inline]
    pub fn new(around: Surroundings<'a>, &PlannedMove { from, to, .. }: &PlannedMove, mut touched: Vec<Slot>) -> Self {
        let Obstacles { objects, mover, .. } = around.obstacles;
        touched.clear();
        Self {
            around,
            body: Body { collider: Collider::of(objects, mover), from, groups: objects.group_transform(mover) },
            record: objects.record(mover),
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

    /// The box around the planned move, and the box that has been reached.
    fn boxes(&self) -> (WorldRect, WorldRect) {
        (self.body.collider.rect.union(self.body.at(self.planned).rect), self.body.at(self.at).rect)
    }

    /// All that has to be stored of a move that has ended.
    #[inline]
    pub fn outcome(&self, Arrival { position, velocity, surfaces }: Arrival) -> Outcome {
        let (planned, reached) = self.boxes();
        let surfaces = (surfaces != self.record.extra.surfaces).then_some(surfaces);
        let affects_others = position != self.body.from || velocity[0] != self.record.vx.0;
        Outcome { position, velocity, surfaces, planned, reached, affects_others }
    }

    /// The indexes of the moves that should be made before this one: those of the characters that it stands on, and of
    /// those that are in its way and go the same way.
    pub fn leaders(&mut self, moves: &[PlannedMove]) -> Result<Vec<usize>, OutOfWork> {
        self.around.cover(self.body.collider.rect)?;
        if !self.around.kinds.intersects(Kinds::CHARACTER | Kinds::ONE_WAY) {
            return Ok(Vec::new());
        }
        let (objects, own_move) = (self.around.obstacles.objects, self.intended());
        let (way, below) = (self.boxes().0.inflated(1), self.body.at(DOWN).rect);
        let leads = |&index: &usize| {
            let PlannedMove { slot, from, to, stage, .. } = moves[index];
            let rect = objects.solid_rect(slot);
            let agreement = own_move[0] * (to[0] - from[0]) + own_move[1] * (to[1] - from[1]);
            let is_above = rect.bottom() <= self.body.collider.rect.y();
            stage == Stage::Planned
                && (rect.overlaps(below) || rect.overlaps(way) && agreement > 0.0 && (!is_above || own_move[1] < 0.0))
        };
        let characters =
            self.around.neighbours.iter().filter(|other| objects.columns().flags(other.slot).contains(Flags::SLIDES));
        Ok(characters.filter_map(|other| find_move(moves, other.slot)).filter(leads).collect())
    }

    pub fn make_move(&mut self, moves: &[PlannedMove], world_size: [u32; 2]) -> Result<Arrival, OutOfWork> {
        self.around.cover(self.body.collider.rect)?;
        self.follow_platforms()?;
        if !self.leave_overlaps(moves)? {
            return Ok(Arrival { velocity: [0.0; 2], ..self.halt() });
        }
        let start = self.at;
        let is_on_ground = self.planned[0] != 0 && self.presses_down() && self.support(start)?.is_some();
        let blockers = self.walk(self.planned, is_on_ground)?;
        if self.record.extra.sweep {
            self.touch_passed(start)?;
        }
        self.come_to_rest(blockers, world_size)
    }

    /// Ends the move where it has come to, for a character that can go no further in this tick.
    pub fn halt(&self) -> Arrival {
        let position = [0, 1].map(|axis| self.coordinate(axis, self.body.from[axis]));
        Arrival { position, velocity: [self.record.vx.0, self.record.vy.0], surfaces: Surfaces::default() }
    }

    /// The coordinate of the pixel that has been reached, with the fraction of a pixel that `like` has.
    pub fn coordinate(&self, axis: usize, like: f64) -> f64 {
        let pixel = snapped(self.body.from[axis]) + f64::from(self.at[axis]);
        let exact = like + (pixel - snapped(like));
        clamp_coordinate(if snapped(exact) == pixel { exact } else { pixel })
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
        self.intended()[1] > 0.0 || !self.rises() && self.record.extra.ay.0 > 0.0
    }

    /// A piece that the character would overlap at an offset. One-way platforms do not count.
    #[inline(never)]
    pub fn hit(&mut self, at: [i32; 2]) -> Result<Option<Piece<'a>>, OutOfWork> {
        self.around.hit(self.body.at(at), self.blocking & Kinds::SOLID)
    }

    pub fn is_free(&mut self, at: [i32; 2]) -> Result<bool, OutOfWork> {
        Ok(self.hit(at)?.is_none())
    }

    /// A piece that keeps the character from going down from an offset.
    pub fn support(&mut self, at: [i32; 2]) -> Result<Option<Piece<'a>>, OutOfWork> {
        match self.hit(add(at, DOWN))? {
            None => self.entered_platform(at, add(at, DOWN)),
            solid => Ok(solid),
        }
    }

    /// A piece of a one-way platform that the character's feet are in at `after`, although they were not in that
    /// platform at `before`. What is around `after` must have been gathered.
    pub fn entered_platform(&mut self, before: [i32; 2], after: [i32; 2]) -> Result<Option<Piece<'a>>, OutOfWork> {
        let kinds = self.blocking & Kinds::ONE_WAY;
        if !self.around.kinds.intersects(kinds) {
            return Ok(None);
        }
        let mut passing = Vec::new();
        self.around.add_hits(feet(self.body.at(before)), kinds, &mut passing)?;
        let is_new = |piece: &Piece<'_>| kinds.intersects(piece.kind) && !passing.contains(&piece.owner);
        self.around.hit_where(feet(self.body.at(after)), is_new)
    }

    pub fn touch(&mut self, other: Slot) {
        if !self.touched.contains(&other) {
            self.touched.push(other);
        }
    }

    /// Touches the sensors on the straight line from `start` to where the character is.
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
