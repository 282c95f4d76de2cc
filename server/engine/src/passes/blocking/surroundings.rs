//! The solid pieces around one mover, gathered once so that the many tests of its move are quick.

use std::ops::ControlFlow;

use spritecast_graphics::CellCache;
use spritecast_protocol::WorldRect;

use super::obstacles::{BOXES_PER_WORK, Obstacles, OutOfWork};
use crate::{
    passes::collision::{Collider, SAMPLE_RADIUS, SurfaceSample},
    store::{Flags, Slot},
};

/// Pieces are gathered this far around what is asked for. That covers a slow move, and the sample for its normal.
const MARGIN: i32 = SAMPLE_RADIUS + 4;

bitflags::bitflags! {
    /// Each obstacle is of exactly one of these kinds.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Kinds: u8 {
        /// A wall that has not moved in this tick.
        const STILL = 1;
        /// A wall that has moved, and that nothing stops.
        const MOVED = 1 << 1;
        /// An object with `stop` or `bounce` that is moving.
        const GIVING_WAY = 1 << 2;
        /// An object with `slide`.
        const CHARACTER = 1 << 3;
        const STILL_ONE_WAY = 1 << 4;
        const MOVED_ONE_WAY = 1 << 5;

        const WALL = Self::STILL.bits() | Self::MOVED.bits() | Self::GIVING_WAY.bits();
        const SOLID = Self::WALL.bits() | Self::CHARACTER.bits();
        const ONE_WAY = Self::STILL_ONE_WAY.bits() | Self::MOVED_ONE_WAY.bits();
    }
}

/// An object that may block the mover.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub slot: Slot,
    pub kind: Kinds,
    /// See [`Obstacles::shift`].
    pub shift: [i32; 2],
}

/// An object, or one solid cell of a tile map.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub collider: Collider<'a>,
    pub owner: Slot,
    pub kind: Kinds,
}

/// The cells around a character, of the first tile maps among its neighbours.
pub(super) type CellCaches = [CellCache; 2];

/// The lists of one move, which the next may use again.
#[derive(Default)]
pub(super) struct Buffers<'a> {
    found: Vec<Slot>,
    neighbours: Vec<Neighbour>,
    pieces: Vec<Piece<'a>>,
}

pub(super) struct Surroundings<'a> {
    pub obstacles: Obstacles<'a>,
    /// The objects that have been in `area` during this tick, in spawn order.
    pub neighbours: Vec<Neighbour>,
    /// All the kinds among `neighbours`.
    pub kinds: Kinds,
    /// The pieces of `neighbours` that are in `area` now.
    pieces: Vec<Piece<'a>>,
    area: WorldRect,
    /// The objects that block nothing for the rest of this move.
    ignored: Vec<Slot>,
    found: Vec<Slot>,
    cells: &'a mut [CellCache],
}

impl<'a> Surroundings<'a> {
    /// Nothing is gathered before the first [`Self::cover`].
    #[inline]
    pub fn new(obstacles: Obstacles<'a>, cells: &'a mut [CellCache], buffers: Buffers<'a>) -> Self {
        let Buffers { found, neighbours, pieces } = buffers;
        let (kinds, area, ignored) = (Kinds::empty(), WorldRect::EMPTY, Vec::new());
        Self { obstacles, neighbours, kinds, pieces, area, ignored, found, cells }
    }

    #[inline]
    pub fn into_buffers(self) -> Buffers<'a> {
        Buffers { found: self.found, neighbours: self.neighbours, pieces: self.pieces }
    }

    /// Makes sure that what is in `rect` has been gathered.
    #[inline(always)]
    pub fn cover(&mut self, rect: WorldRect) -> Result<(), OutOfWork> {
        let area = self.area;
        let is_covered = area.x() <= rect.x()
            && area.y() <= rect.y()
            && rect.right() <= area.right()
            && rect.bottom() <= area.bottom();
        if is_covered { Ok(()) } else { self.gather(rect.inflated(MARGIN)) }
    }

    #[inline(never)]
    fn gather(&mut self, area: WorldRect) -> Result<(), OutOfWork> {
        (self.area, self.kinds) = (WorldRect::EMPTY, Kinds::empty());
        self.neighbours.clear();
        self.pieces.clear();
        self.pieces.reserve(12);
        let objects = self.obstacles.objects;
        let (is_map, mut caches) = (objects.record(self.obstacles.mover).tiles().is_some(), self.cells.iter_mut());
        self.obstacles.find(area, &mut self.found)?;
        for &slot in &self.found {
            // The flag spares most objects a read of their record, which is seldom in the processor's cache.
            let (is_passable, whole) =
                (objects.columns().flags(slot).contains(Flags::PASSABLE), Collider::of(objects, slot));
            if is_passable && objects.record(slot).extra.sensor
                || self.ignored.contains(&slot)
                || is_map && whole.tiles.is_some()
            {
                continue;
            }
            let shift = self.obstacles.shift(slot);
            let kind = match (is_passable, shift == [0; 2]) {
                (true, true) => Kinds::STILL_ONE_WAY,
                (true, false) => Kinds::MOVED_ONE_WAY,
                _ if objects.columns().flags(slot).contains(Flags::SLIDES) => Kinds::CHARACTER,
                _ if self.obstacles.gives_way(slot) => Kinds::GIVING_WAY,
                (false, true) => Kinds::STILL,
                (false, false) => Kinds::MOVED,
            };
            self.neighbours.push(Neighbour { slot, kind, shift });
            self.kinds |= kind;
            self.obstacles.charge(whole.work_of_pieces(area))?;
            let _ = whole.visit_cached_pieces(area, whole.tiles.and_then(|_| caches.next()), |collider| {
                self.pieces.push(Piece { collider, owner: slot, kind });
                ControlFlow::Continue(())
            });
        }
        self.area = area;
        Ok(())
    }

    /// The first piece of one of `kinds` that `body` touches.
    #[inline(always)]
    pub fn hit(&mut self, body: Collider<'_>, kinds: Kinds) -> Result<Option<Piece<'a>>, OutOfWork> {
        self.hit_where(body, |piece| kinds.intersects(piece.kind))
    }

    /// The first piece that `body` touches, of those that are `wanted`.
    #[inline(always)]
    pub fn hit_where(
        &mut self,
        body: Collider<'_>,
        wanted: impl Fn(&Piece<'a>) -> bool,
    ) -> Result<Option<Piece<'a>>, OutOfWork> {
        self.cover(body.rect)?;
        self.obstacles.charge(1 + self.pieces.len() / BOXES_PER_WORK)?;
        let rect = body.rect;
        for piece in &self.pieces {
            let other = piece.collider.rect;
            let overlaps = (rect.x() < other.right())
                & (other.x() < rect.right())
                & (rect.y() < other.bottom())
                & (other.y() < rect.bottom());
            if overlaps && wanted(piece) {
                if body.is_box() && piece.collider.is_box() {
                    return Ok(Some(*piece));
                }
                self.obstacles.charge(body.work(piece.collider))?;
                if body.touches(piece.collider) {
                    return Ok(Some(*piece));
                }
            }
        }
        Ok(None)
    }

    /// Adds to `owners` each object of one of `kinds` that `body` touches, unless it is there already.
    pub fn add_hits(&mut self, body: Collider<'_>, kinds: Kinds, owners: &mut Vec<Slot>) -> Result<(), OutOfWork> {
        while let Some(piece) =
            self.hit_where(body, |piece| kinds.intersects(piece.kind) && !owners.contains(&piece.owner))?
        {
            owners.push(piece.owner);
        }
        Ok(())
    }

    /// Lets the mover pass through an object for the rest of this move.
    pub fn ignore(&mut self, slot: Slot) {
        self.ignored.push(slot);
        self.pieces.retain(|piece| piece.owner != slot);
    }

    /// The pixels of `kinds` around a point.
    pub fn sample(&mut self, point: [i32; 2], kinds: Kinds) -> Result<SurfaceSample, OutOfWork> {
        let mut sample = SurfaceSample::around(point);
        self.cover(sample.area())?;
        self.obstacles.charge(4 + self.pieces.len() / BOXES_PER_WORK)?;
        self.pieces.iter().filter(|piece| kinds.intersects(piece.kind)).for_each(|piece| sample.add(piece.collider));
        Ok(sample)
    }
}
