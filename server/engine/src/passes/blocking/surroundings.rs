//! The solid pieces around one mover, gathered once so that the many tests of its move are quick.

use spritecast_graphics::CellCache;
use spritecast_protocol::WorldRect;

use super::{
    obstacles::{BOXES_PER_WORK, Obstacles, OutOfWork},
    pieces::{Hit, Kinds, Piece, add_pieces, leading_edge, normal_among},
    terrain::{Terrain, TerrainCache},
};
use crate::{
    model::Normal,
    passes::collision::{Collider, SAMPLE_RADIUS, area_of_move},
    store::{Flags, Slot},
};

/// Pieces are gathered this far around what is asked for. That covers a slow move, and the sample for its normal.
const MARGIN: i32 = SAMPLE_RADIUS + 4;

/// An object that may block the mover.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub slot: Slot,
    pub kind: Kinds,
    /// See [`Obstacles::shift`].
    pub shift: [i32; 2],
}

/// The cells around a character, of the first tile maps among its neighbours.
pub(super) type CellCaches = [CellCache; 2];

/// The lists of one move, which the next may use again.
#[derive(Default)]
pub(super) struct Buffers {
    found: Vec<Slot>,
    neighbours: Vec<Neighbour>,
}

pub(super) struct Surroundings<'a> {
    pub obstacles: Obstacles<'a>,
    /// All the kinds among the neighbours.
    pub kinds: Kinds,
    /// A still tile map among the neighbours, whose cells are not in `pieces`.
    terrain: Option<(Slot, Terrain<'a>)>,
    /// The index of its cache in `cells`.
    terrain_cells: usize,
    /// The pieces of the neighbours that are in `area` now.
    pieces: Vec<Piece<'a>>,
    area: WorldRect,
    /// The objects that block nothing for the rest of this move.
    ignored: Vec<Slot>,
    buffers: &'a mut Buffers,
    cells: &'a mut CellCaches,
}

impl<'a> Surroundings<'a> {
    /// Nothing is gathered before the first [`Self::cover`] or [`Self::cover_box`].
    #[inline(always)]
    pub fn new(obstacles: Obstacles<'a>, cells: &'a mut CellCaches, buffers: &'a mut Buffers) -> Self {
        let (kinds, area, pieces, ignored) = (Kinds::empty(), WorldRect::EMPTY, Vec::new(), Vec::new());
        Self { obstacles, kinds, terrain: None, terrain_cells: 0, pieces, area, ignored, buffers, cells }
    }

    /// The objects that have been in the gathered area during this tick, in spawn order.
    #[inline]
    pub fn neighbours(&self) -> &[Neighbour] {
        &self.buffers.neighbours
    }

    /// Makes sure that what is in `rect` has been gathered.
    #[inline(always)]
    pub fn cover(&mut self, rect: WorldRect) -> Result<(), OutOfWork> {
        let area = self.area;
        let is_covered = area.x() <= rect.x()
            && area.y() <= rect.y()
            && rect.right() <= area.right()
            && rect.bottom() <= area.bottom();
        if is_covered { Ok(()) } else { self.gather_pieces(rect.inflated(MARGIN)) }
    }

    /// The first [`Self::cover`], for a mover that fills `rect` and plans to go so far.
    #[inline(always)]
    pub fn cover_box(
        &mut self,
        rect: WorldRect,
        distance: [i32; 2],
        cache: &'a mut TerrainCache,
    ) -> Result<(), OutOfWork> {
        if !TerrainCache::suits(distance) {
            return self.cover(rect);
        }
        let mut cache = Some(cache);
        self.gather(area_of_move(rect, distance), |map, cells| cache.take()?.terrain(map, rect, distance, cells))
    }

    #[inline(never)]
    fn gather_pieces(&mut self, area: WorldRect) -> Result<(), OutOfWork> {
        self.gather(area, |_, _| None)
    }

    /// `to_terrain` may turn a still tile map that has a cache of cells into the terrain.
    #[inline(always)]
    fn gather(
        &mut self,
        area: WorldRect,
        mut to_terrain: impl FnMut(Collider<'a>, &mut CellCache) -> Option<Terrain<'a>>,
    ) -> Result<(), OutOfWork> {
        let (Buffers { found, neighbours }, Obstacles { objects, mover, .. }) = (&mut *self.buffers, self.obstacles);
        (self.area, self.kinds, self.terrain) = (WorldRect::EMPTY, Kinds::empty(), None);
        neighbours.clear();
        self.pieces.clear();
        let (is_map, mut maps) = (objects.record(mover).tiles().is_some(), 0);
        self.obstacles.find(area, found)?;
        for &slot in &*found {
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
            neighbours.push(Neighbour { slot, kind, shift });
            self.kinds |= kind;
            let mut cells = None;
            if whole.tiles.is_some() {
                (cells, maps) = (self.cells.get_mut(maps), maps + 1);
            }
            if kind == Kinds::STILL
                && let Some(terrain) = cells.as_mut().and_then(|cells| to_terrain(whole, cells))
            {
                (self.terrain, self.terrain_cells) = (Some((slot, terrain)), maps - 1);
                continue;
            }
            self.obstacles.charge(whole.work_of_pieces(area))?;
            add_pieces(&mut self.pieces, Piece { collider: whole, hit: Hit { owner: slot, kind } }, area, cells);
        }
        self.area = area;
        Ok(())
    }

    /// What blocks the mover of [`Self::cover_box`] at an offset, if the terrain alone decides that.
    #[inline(always)]
    pub fn hit_on_terrain(&self, offset: [i32; 2]) -> Option<Option<Hit>> {
        let (owner, terrain) = self.terrain.as_ref()?;
        match terrain.blocks(offset)? {
            true => Some(Some(Hit { owner: *owner, kind: Kinds::STILL })),
            false => self.pieces.is_empty().then_some(None),
        }
    }

    /// The first piece of one of `kinds` that `body` touches.
    #[inline(always)]
    pub fn hit(&mut self, body: Collider<'_>, kinds: Kinds) -> Result<Option<Piece<'a>>, OutOfWork> {
        self.hit_where(body, |hit| kinds.intersects(hit.kind))
    }

    /// The first piece that `body` touches, of those that are `wanted`.
    #[inline(always)]
    pub fn hit_where(
        &mut self,
        body: Collider<'_>,
        wanted: impl Fn(Hit) -> bool,
    ) -> Result<Option<Piece<'a>>, OutOfWork> {
        self.cover(body.rect)?;
        if let Some((owner, terrain)) = &self.terrain
            && let hit = (Hit { owner: *owner, kind: Kinds::STILL })
            && wanted(hit)
        {
            match terrain.offset_of(body).and_then(|offset| terrain.blocks(offset)) {
                Some(true) => return Ok(Some(Piece { collider: terrain.map, hit })),
                Some(false) => {}
                None => self.gather_pieces(self.area)?,
            }
        }
        self.obstacles.charge(1 + self.pieces.len() / BOXES_PER_WORK)?;
        let rect = body.rect;
        for piece in &self.pieces {
            let other = piece.collider.rect;
            let overlaps = (rect.x() < other.right())
                & (other.x() < rect.right())
                & (rect.y() < other.bottom())
                & (other.y() < rect.bottom());
            if overlaps && wanted(piece.hit) {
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
            self.hit_where(body, |hit| kinds.intersects(hit.kind) && !owners.contains(&hit.owner))?
        {
            owners.push(piece.hit.owner);
        }
        Ok(())
    }

    /// Lets the mover pass through an object for the rest of this move.
    pub fn ignore(&mut self, slot: Slot) {
        self.ignored.push(slot);
        self.pieces.retain(|piece| piece.hit.owner != slot);
        self.terrain.take_if(|(owner, _)| *owner == slot);
    }

    /// Whether the terrain is flat where it blocks the mover of [`Self::cover_box`] at an offset, from above or below.
    #[inline(always)]
    pub fn is_terrain_flat_at(&self, offset: [i32; 2]) -> bool {
        self.terrain.as_ref().is_some_and(|(_, terrain)| terrain.is_flat_at(offset) == Some(true))
    }

    /// The normal of the surface of `kinds` that `body` has entered by the unit step `toward`, where it has met `hit`.
    pub fn normal(
        &mut self,
        body: Collider<'_>,
        toward: [i32; 2],
        hit: Hit,
        kinds: Kinds,
    ) -> Result<Normal, OutOfWork> {
        let body = leading_edge(body, toward);
        let area = body.rect.inflated(SAMPLE_RADIUS);
        // What is far enough from a move on terrain not to have been gathered hardly changes a normal.
        self.cover(if self.terrain.is_some() { body.rect } else { area })?;
        self.obstacles.charge(4 + body.work(body) + self.pieces.len() / BOXES_PER_WORK)?;
        let gathered = self.pieces.len();
        if let Some((owner, terrain)) = &self.terrain {
            let whole = Piece { collider: terrain.map, hit: Hit { owner: *owner, kind: Kinds::STILL } };
            add_pieces(&mut self.pieces, whole, area, self.cells.get_mut(self.terrain_cells));
        }
        let normal = normal_among(&self.pieces, body, toward, hit, kinds);
        self.pieces.truncate(gathered);
        Ok(normal)
    }
}
