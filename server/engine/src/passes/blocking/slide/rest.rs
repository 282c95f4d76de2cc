//! Ends a character's move: finds what it is flush against, and takes away its speed toward that.

use super::{MoveResult, character::Character};
use crate::{
    model::{Normal, Surfaces},
    passes::{
        blocking::{
            body::feet,
            obstacles::{OutOfWork, add},
            pieces::Kinds,
        },
        update::stopping_edges,
    },
    store::{Flags, Slot},
};

/// The normal of what a character rests against, for each kind of surface.
#[derive(Default)]
struct Normals {
    floor: Option<Normal>,
    wall: Option<Normal>,
    ceiling: Option<Normal>,
}

impl Normals {
    /// Records a surface that stops the unit step `toward`, unless one of its kind has been found.
    fn add(&mut self, toward: [i32; 2], normal: Normal) {
        match toward[1] {
            0 => &mut self.wall,
            1.. => &mut self.floor,
            _ => &mut self.ceiling,
        }
        .get_or_insert(normal);
    }
}

impl Character<'_> {
    /// `blockers` are what has stopped each axis of the move.
    pub fn come_to_rest(
        &mut self,
        mut blockers: [Option<Slot>; 2],
        world_size: [u32; 2],
    ) -> Result<MoveResult, OutOfWork> {
        let (intended, mut normals) = (self.intended(), Normals::default());
        let does_not_leave = |toward: &[i32; 2]| (0..2).all(|axis| f64::from(toward[axis]) * intended[axis] >= 0.0);
        let sides = [[0, 1], [-1, 0], [1, 0], [0, -1]].into_iter().filter(does_not_leave);
        for toward in sides.clone() {
            let axis = usize::from(toward[0] == 0);
            if let Some(blocker) = self.rest_against(toward, &mut normals)?
                && intended[axis] != 0.0
            {
                blockers[axis] = Some(blocker);
            }
        }

        let objects = self.around.obstacles.objects;
        let position =
            [0, 1].map(|axis| self.coordinate(axis, if blockers[axis].is_some() { 0.0 } else { self.to[axis] }));
        let mut velocity = [self.record.vx.0, self.record.vy.0];
        for axis in 0..2 {
            if let Some(blocker) = blockers[axis].filter(|_| velocity[axis] * intended[axis] > 0.0) {
                // It keeps pace with what moves away sideways. Platforms carry it up and down.
                let pace = if axis == 0 { objects.record(blocker).vx.0 } else { 0.0 };
                velocity[axis] = pace.clamp(velocity[axis].min(0.0), velocity[axis].max(0.0)) + 0.0;
            }
        }
        if objects.columns().flags(self.around.obstacles.mover).contains(Flags::HAS_EDGE_RULE) {
            let edges = stopping_edges(self.record, position, world_size);
            for toward in sides.filter(|&[x, y]| edges[usize::from(x == 0)][usize::from(x + y > 0)]) {
                normals.add(toward, Normal::against(toward));
            }
        }
        let Normals { floor, wall, ceiling } = normals;
        let normal = floor.or(wall).or(ceiling).unwrap_or_default();
        let surfaces = Surfaces { floor: floor.is_some(), wall: wall.is_some(), ceiling: ceiling.is_some(), normal };
        Ok(MoveResult { position, velocity, surfaces })
    }

    /// Touches what is one unit step away, and records its normal. Returns the object, if it stops a move that way.
    fn rest_against(&mut self, toward: [i32; 2], normals: &mut Normals) -> Result<Option<Slot>, OutOfWork> {
        let (next, [x, y]) = (add(self.at, toward), toward);
        let Some(hit) = (if x == 0 { self.vertical_blocker(y)? } else { self.hit(next)? }) else { return Ok(None) };
        if x != 0 && self.rise_past(x)?.is_some() {
            return Ok(None);
        }
        self.touch(hit.owner);
        if self.around.neighbours().len() > 1 {
            self.touch_all_at(next, y > 0)?;
        }
        // Only one normal is kept, and the floor's comes first.
        let normal =
            if normals.floor.is_some() && x != 0 { Normal::against(toward) } else { self.normal_of(hit, toward)? };
        if x == 0 && self.slip(normal, y)?.is_some() {
            normals.wall.get_or_insert(normal);
            return Ok(None);
        }
        normals.add(toward, normal);
        Ok(Some(hit.owner))
    }

    /// Touches all that blocks the step to `next`. If it `descends`, one-way platforms do too.
    #[inline(never)]
    fn touch_all_at(&mut self, next: [i32; 2], descends: bool) -> Result<(), OutOfWork> {
        let body = self.body.at(next);
        self.around.add_hits(body, Kinds::SOLID, self.touched)?;
        if descends && self.around.kinds.intersects(Kinds::ONE_WAY) {
            // Those that its feet are in at both places overlap it, and so touch it in any case.
            self.around.add_hits(feet(body), Kinds::ONE_WAY, self.touched)?;
        }
        Ok(())
    }
}
