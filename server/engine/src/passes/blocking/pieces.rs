//! The solid pieces that a mover is tested against, and the normal of the surface that they form.

use std::ops::ControlFlow;

use spritecast_graphics::CellCache;
use spritecast_protocol::WorldRect;

use crate::{
    model::{Normal, limits::STEP_HEIGHT},
    passes::collision::{Collider, SurfaceSample},
    store::Slot,
};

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

/// The object that a test has met.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub owner: Slot,
    pub kind: Kinds,
}

/// An object, or one solid cell of a tile map.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub collider: Collider<'a>,
    pub hit: Hit,
}

/// Adds the pieces of a whole object that are in `area`.
#[inline(never)]
pub(super) fn add_pieces<'a>(
    pieces: &mut Vec<Piece<'a>>,
    whole: Piece<'a>,
    area: WorldRect,
    cells: Option<&mut CellCache>,
) {
    pieces.reserve(12);
    let _ = whole.collider.visit_cached_pieces(area, cells, |collider| {
        pieces.push(Piece { collider, ..whole });
        ControlFlow::Continue(())
    });
}

/// Whether a piece has a straight side across the unit step `toward`, which is too long for a step of a slope.
#[inline]
pub(super) fn is_flat(piece: Collider<'_>, toward: [i32; 2]) -> bool {
    piece.is_box() && piece.rect.size()[usize::from(toward[0] != 0)] > STEP_HEIGHT as u32
}

/// The part of a body that the unit step `toward` may have brought into something: of a box, only one row or column.
#[inline]
pub(super) fn leading_edge(body: Collider<'_>, toward: [i32; 2]) -> Collider<'_> {
    let ahead =
        body.rect.offset(toward[0] * (body.rect.width() as i32 - 1), toward[1] * (body.rect.height() as i32 - 1));
    if body.is_box() { Collider::filled(body.rect.intersection(ahead)) } else { body }
}

/// The normal of the surface of `kinds` that `body` has entered by the unit step `toward`. It is square to the step if any
/// piece that blocks that [`is_flat`]. Otherwise the surface is followed from where `hit` blocks.
#[inline(never)]
pub(super) fn normal_among(
    pieces: &[Piece<'_>],
    body: Collider<'_>,
    toward: [i32; 2],
    hit: Hit,
    kinds: Kinds,
) -> Normal {
    let mut point = None;
    for piece in pieces.iter().filter(|piece| piece.collider.rect.overlaps(body.rect)) {
        let is_hit = piece.hit.owner == hit.owner;
        let blocks = is_hit || (kinds & Kinds::SOLID).intersects(piece.hit.kind);
        if blocks && is_flat(piece.collider, toward) && body.touches(piece.collider) {
            return Normal::against(toward);
        } else if is_hit && point.is_none() {
            point = body.common_pixel(piece.collider);
        }
    }
    let Some(point) = point else { return Normal::against(toward) };
    let mut sample = SurfaceSample::around(point);
    pieces.iter().filter(|piece| kinds.intersects(piece.hit.kind)).for_each(|piece| sample.add(piece.collider));
    sample.normal(toward)
}
