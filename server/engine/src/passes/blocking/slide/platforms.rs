//! What other objects do to a character before its own move: they carry it, push it, and keep it out of themselves.

use super::{
    PlannedMove, Stage,
    character::{Character, DOWN},
    find_move,
};
use crate::{
    passes::{
        blocking::{
            body::feet,
            escape::Escape,
            line::PixelLine,
            obstacles::{OutOfWork, add, subtract},
            pieces::Kinds,
            surroundings::Neighbour,
        },
        collision::Collider,
    },
    store::{Flags, Slot},
};

/// The most places that are tried to get a character out of an overlap.
const ESCAPE_PROBES: usize = 4_096;

impl<'a> Character<'a> {
    /// Rides what the character stood on, and yields to what has moved into it. Only what stands still stops that.
    #[inline(never)]
    pub fn follow_platforms(&mut self) -> Result<(), OutOfWork> {
        let has_moved = |other: &Neighbour| other.shift != [0; 2] && !self.ends_on_contact(other.slot);
        if self.around.neighbours().iter().any(has_moved) {
            let moved: Vec<_> = self.around.neighbours().iter().copied().filter(has_moved).collect();
            self.blocking = Kinds::STILL | Kinds::STILL_ONE_WAY;
            if let Some(shift) = self.carrying_shift(&moved)? {
                self.walk(self.body.offset_for(shift), false)?;
            }
            // Another character's way need not have been straight, so it counts only where it has ended.
            for pusher in moved.into_iter().filter(|other| other.kind != Kinds::CHARACTER) {
                let push = self.push_of(pusher)?;
                self.walk(self.body.offset_for(push), false)?;
            }
            self.blocking = Kinds::all();
        }
        self.stay_on_platform()
    }

    fn ends_on_contact(&self, other: Slot) -> bool {
        self.around.obstacles.objects.columns().flags(other).contains(Flags::TERMINATES_ON_CONTACT)
    }

    /// A neighbour where it was when the tick began.
    fn before_move(&self, other: Neighbour) -> Collider<'a> {
        Collider::of(self.around.obstacles.objects, other.slot).offset(other.shift.map(|pixels| -pixels))
    }

    /// The move of what the character stood on, unless it jumps or also stands on something still. One that drops through
    /// a sinking platform sinks with it, or the platform would get under its feet again.
    fn carrying_shift(&mut self, moved: &[Neighbour]) -> Result<Option<[i32; 2]>, OutOfWork> {
        if self.rises() || self.support([0; 2])?.is_some() {
            return Ok(None);
        }
        let (body, lower, mut highest) = (self.body.collider, self.body.at(DOWN), None::<[i32; 2]>);
        for &other in moved {
            let (before, obstacles) = (self.before_move(other), &mut self.around.obstacles);
            let carried = if !Kinds::ONE_WAY.intersects(other.kind) {
                (obstacles.touch(lower, before)? && !obstacles.touch(body, before)?).then_some(other.shift)
            } else if obstacles.touch(feet(body), before)? {
                (other.shift[1] > 0 && !self.extra.surfaces.floor).then_some([0, other.shift[1]])
            } else {
                obstacles.touch(feet(lower), before)?.then_some(other.shift)
            };
            highest = highest.into_iter().chain(carried).min_by_key(|shift| shift[1]);
        }
        Ok(highest)
    }

    /// How many pixels of the screen a neighbour pushes the character: the rest of its move once the two have met.
    fn push_of(&mut self, other: Neighbour) -> Result<[i32; 2], OutOfWork> {
        let (own_shift, is_one_way) = (self.body.screen_offset(self.at), Kinds::ONE_WAY.intersects(other.kind));
        // As the neighbour sees it, the character comes toward it along this line.
        let approach = subtract(own_shift, other.shift);
        let (line, before) = (PixelLine::to(approach), self.before_move(other));
        let body = if is_one_way { feet(self.body.collider) } else { self.body.collider };
        let obstacles = &mut self.around.obstacles;
        if obstacles.touch(body, before)? {
            return Ok([0; 2]);
        }
        let Some(step) = obstacles.first_touch(body, line, before)? else { return Ok([0; 2]) };
        let (last_free, first_hit) = (line.at(step - 1), line.at(step));
        let rest = subtract(last_free, approach);
        let is_vertical =
            first_hit[1] != last_free[1] && !obstacles.touch(body.offset([first_hit[0], last_free[1]]), before)?;
        if is_one_way && !(is_vertical && rest[1] < 0) {
            return Ok([0; 2]);
        }
        self.touch(other.slot);
        Ok(if is_vertical { [0, rest[1]] } else { [rest[0], 0] })
    }

    /// Puts the character back on top of a one-way platform that it stood on, and that has come up around its feet
    /// without a move: by a request, a turn, or a new frame of either.
    fn stay_on_platform(&mut self) -> Result<(), OutOfWork> {
        if !self.around.kinds.intersects(Kinds::ONE_WAY) || !self.extra.surfaces.floor || self.rises() {
            return Ok(());
        }
        if let Some(platform) = self.around.hit(feet(self.body.at(self.at)), Kinds::ONE_WAY)?
            && self.support(self.at)?.is_none()
            && let Some(rise) =
                self.rise_out_of(platform.hit.owner, self.at, self.body.collider.rect.height() as i32 / 2)?
        {
            self.at = add(self.at, [0, -rise]);
        }
        Ok(())
    }

    /// Takes the shortest way out of any walls, and then out of other characters. Returns whether it is free of walls.
    #[cold]
    pub fn leave_overlaps(&mut self, moves: &[PlannedMove]) -> Result<bool, OutOfWork> {
        if self.around.obstacles.dependencies.is_some() {
            // What follows depends on which characters have had their turn.
            return Err(OutOfWork);
        }
        for other in self.overlapped(Kinds::WALL)? {
            if self.ends_on_contact(other) {
                self.around.ignore(other);
            }
        }
        // What is squeezed by a moving wall is not pushed through a still one.
        let is_in_still_wall = self.around.hit(self.body.at(self.at), Kinds::STILL)?.is_some();
        if !self.escape(Kinds::WALL, if is_in_still_wall { Kinds::empty() } else { Kinds::STILL })? {
            return Ok(false);
        }
        // A character that has yet to move will get out of the way in its turn.
        for other in self.overlapped(Kinds::CHARACTER)? {
            if find_move(moves, other).is_some_and(|index| moves[index].stage != Stage::Done) {
                self.around.ignore(other);
            }
        }
        if !self.escape(Kinds::SOLID, Kinds::WALL)? {
            self.overlapped(Kinds::CHARACTER)?.into_iter().for_each(|other| self.around.ignore(other));
        }
        Ok(true)
    }

    fn overlapped(&mut self, kinds: Kinds) -> Result<Vec<Slot>, OutOfWork> {
        let mut others = Vec::new();
        self.around.add_hits(self.body.at(self.at), kinds, &mut others).map(|()| others)
    }

    /// Gets clear of all that is `solid`, and returns whether it could.
    fn escape(&mut self, solid: Kinds, barriers: Kinds) -> Result<bool, OutOfWork> {
        let overlapped = self.overlapped(solid)?;
        if overlapped.is_empty() {
            return Ok(true);
        }
        // It falls through a lift that squeezes it only if there is no other way.
        let lifts = |other: &Neighbour| other.shift[1] < 0 && overlapped.contains(&other.slot);
        let may_descend = !self.around.neighbours().iter().any(lifts);
        overlapped.into_iter().for_each(|other| self.touch(other));
        let mut escape =
            Escape { around: &mut self.around, body: &self.body, start: self.at, solid, barriers, may_descend };
        let way = match escape.shortest(ESCAPE_PROBES)? {
            None if !may_descend => Escape { may_descend: true, ..escape }.shortest(ESCAPE_PROBES)?,
            way => way,
        };
        self.at = add(self.at, way.unwrap_or_default());
        Ok(way.is_some())
    }
}
