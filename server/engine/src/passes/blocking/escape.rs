//! Finds the shortest way out of an overlap.

use std::sync::LazyLock;

use super::{
    body::Body,
    obstacles::{OutOfWork, add},
    pieces::Kinds,
    surroundings::Surroundings,
};
use crate::passes::collision::Collider;

/// Every offset up to this length is tried. Beyond it, only [`DIRECTIONS`] are.
const NEAR: i32 = 4;
/// Of two ways that are equally long, the one that comes first here is taken.
const DIRECTIONS: [[i32; 2]; 8] = [[0, -1], [-1, 0], [1, 0], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1]];

/// The offsets up to [`NEAR`], shortest first, and of equals the highest.
static NEAR_OFFSETS: LazyLock<Vec<[i32; 2]>> = LazyLock::new(|| {
    let mut offsets: Vec<_> = (-NEAR..=NEAR).flat_map(|y| (-NEAR..=NEAR).map(move |x| [x, y])).collect();
    offsets.retain(|&offset| (1..=i64::from(NEAR * NEAR)).contains(&squared_length(offset)));
    offsets.sort_by_key(|&offset| squared_length(offset));
    offsets
});

pub(super) fn squared_length([x, y]: [i32; 2]) -> i64 {
    i64::from(x) * i64::from(x) + i64::from(y) * i64::from(y)
}

/// A search for a place where a body touches nothing.
pub(super) struct Escape<'a, 'b> {
    pub around: &'b mut Surroundings<'a>,
    pub body: &'b Body<'a>,
    /// The body's offset, at which it overlaps something.
    pub start: [i32; 2],
    /// What the body has to get clear of.
    pub solid: Kinds,
    /// Those among `solid` that it may not pass through on its way.
    pub barriers: Kinds,
    /// Whether the way may lead downward.
    pub may_descend: bool,
}

impl Escape<'_, '_> {
    /// The offset from `start` to the nearest free place, if one is found within so many tries.
    pub fn shortest(&mut self, max_probes: usize) -> Result<Option<[i32; 2]>, OutOfWork> {
        for &offset in NEAR_OFFSETS.iter() {
            if (self.may_descend || offset[1] <= 0) && self.is_free(offset)? {
                return Ok(Some(offset));
            }
        }
        // How far along each direction the next place to try is, while that direction is still open.
        let mut distances = DIRECTIONS.map(|[_, y]| (self.may_descend || y <= 0).then_some(1));
        let mut best = None::<[i32; 2]>;
        for _ in 0..max_probes {
            let open = distances.iter().enumerate().filter_map(|(index, distance)| Some(((*distance)?, index)));
            let Some((distance, index)) = open.min() else { break };
            if best.is_some_and(|best| squared_length(best) <= squared_length([distance, 0])) {
                break;
            }
            let offset = DIRECTIONS[index].map(|step| step * distance);
            let there = self.body.at(add(self.start, offset));
            distances[index] = match self.around.hit(there, self.solid)? {
                None => {
                    let way = self.shortened(offset)?;
                    best = best.filter(|&best| squared_length(best) <= squared_length(way)).or(Some(way));
                    None
                }
                Some(_) if self.around.hit(there, self.barriers)?.is_some() => None,
                Some(piece) => distance.checked_add(self.stride(there, piece.collider, DIRECTIONS[index])),
            };
        }
        Ok(best)
    }

    fn is_free(&mut self, offset: [i32; 2]) -> Result<bool, OutOfWork> {
        Ok(self.around.hit(self.body.at(add(self.start, offset)), self.solid)?.is_none())
    }

    /// How far the body can go in `direction` without passing a free place or a barrier, given that it touches `piece`.
    fn stride(&self, body: Collider<'_>, piece: Collider<'_>, direction: [i32; 2]) -> i32 {
        if !body.is_box() || !piece.is_box() || self.body.groups.is_some() {
            return 1;
        }
        let (own, other) = (body.rect, piece.rect);
        let clearance = |step: i32, backward: i32, forward: i32| match step {
            0 => i32::MAX,
            ..0 => backward,
            _ => forward,
        };
        let along_x = clearance(direction[0], own.right() - other.x(), other.right() - own.x());
        let along_y = clearance(direction[1], own.bottom() - other.y(), other.bottom() - own.y());
        let most = if self.barriers.is_empty() { i32::MAX } else { own.width().min(own.height()) as i32 };
        along_x.min(along_y).min(most)
    }

    /// Takes back as much as it can of each axis of a free diagonal offset, as in a corner that is deeper on one side.
    fn shortened(&mut self, mut offset: [i32; 2]) -> Result<[i32; 2], OutOfWork> {
        if offset.contains(&0) {
            return Ok(offset);
        }
        for axis in 0..2 {
            let (sign, mut low, mut high) = (offset[axis].signum(), 0, offset[axis].abs());
            while low < high {
                let middle = low + (high - low) / 2;
                offset[axis] = sign * middle;
                (low, high) = if self.is_free(offset)? { (low, middle) } else { (middle + 1, high) };
            }
            offset[axis] = sign * high;
        }
        Ok(offset)
    }
}
