//! The two moves that most characters make in most ticks, worked out from their terrain alone: through open space, and
//! along gentle ground. Each ends exactly as [`Character::make_move`](super::character::Character::make_move) would.

use super::{
    MapCaches, MoveResult, PlannedMove,
    character::{DOWN, coordinate},
    walk::is_steep,
};
use crate::{
    model::{Normal, Surfaces},
    passes::{
        blocking::{
            obstacles::Obstacles,
            pieces::{Hit, Kinds, Piece, add_pieces, leading_edge, normal_among},
            terrain::Terrain,
        },
        collision::{Collider, SAMPLE_RADIUS},
        update::stopping_edges,
    },
    store::{Flags, Slot, pixels_between},
};

/// How the move of a box ends that has only a still tile map near it, and that map if the box stands on it. `None` for any
/// other move. `pieces` is only a buffer.
#[inline(always)]
pub(super) fn simple_move<'a>(
    obstacles: &Obstacles<'a>,
    &PlannedMove { slot, from, to, .. }: &PlannedMove,
    MapCaches { terrain, cells: [cells, ..] }: &mut MapCaches,
    pieces: &mut Vec<Piece<'a>>,
    world_size: [u32; 2],
) -> Option<(MoveResult, Option<Slot>)> {
    let (objects, distance) = (obstacles.objects, pixels_between(None, from, to));
    let (body, record, flags) = (Collider::of(objects, slot), objects.record(slot), objects.columns().flags(slot));
    if !body.is_box() || record.extra.sweep || objects.columns().parent(slot).is_some() || record.tiles().is_some() {
        return None;
    }
    let owner = obstacles.only_still_wall(body.rect, distance)?;
    let map = Collider::of(objects, owner);
    let terrain = terrain.terrain(map, body.rect, distance, cells)?;
    let (intended, mut velocity) = ([to[0] - from[0], to[1] - from[1]], [record.vx.0, record.vy.0]);

    let is_on_ground = intended[1] > 0.0 && terrain.blocks(DOWN)?;
    let (mut at, mut like, mut surfaces) = (distance, to, Surfaces::default());
    if is_on_ground {
        at = walk(&terrain, distance, intended[0])?;
        let below = [at[0], at[1] + 1];
        let mut normal = Normal::against(DOWN);
        if !terrain.is_flat_at(below)? {
            let (feet, hit) = (leading_edge(body.offset(below), DOWN), Hit { owner, kind: Kinds::STILL });
            pieces.clear();
            add_pieces(pieces, Piece { collider: map, hit }, feet.rect.inflated(SAMPLE_RADIUS), Some(cells));
            normal = Some(normal_among(pieces, feet, DOWN, hit, Kinds::SOLID)).filter(|&normal| !is_steep(normal))?;
        }
        (like[1], velocity[1]) = (0.0, if velocity[1] * intended[1] > 0.0 { 0.0 } else { velocity[1] });
        surfaces = Surfaces { floor: true, normal, ..surfaces };
    } else if !terrain.is_open() {
        return None;
    }
    let position = [coordinate(from[0], at[0], like[0]), coordinate(from[1], at[1], like[1])];
    if flags.contains(Flags::HAS_EDGE_RULE) && stopping_edges(record, position, world_size) != [[false; 2]; 2] {
        return None;
    }
    Some((MoveResult { position, velocity, surfaces }, is_on_ground.then_some(owner)))
}

/// Follows ground that rises and falls by at most a pixel at a time. Returns the offset that is reached, unless there is a
/// wall on the way, or next to that place in the `intended` direction.
#[inline(always)]
fn walk(terrain: &Terrain<'_>, distance: [i32; 2], intended: f64) -> Option<[i32; 2]> {
    let is_free = |x, y| terrain.blocks([x, y]).map(|blocks| !blocks);
    // The height at which the next pixel to one side can be entered.
    let enter = |[x, y]: [i32; 2], sign: i32| match is_free(x + sign, y)? {
        true => Some(y),
        false => (is_free(x, y - 1)? && is_free(x + sign, y - 1)?).then_some(y - 1),
    };
    // A whole pixel of a fall may slip on ground that is not flat.
    let holds = |[x, y]: [i32; 2]| Some(!is_free(x, y + 1)? && (distance[1] == 0 || terrain.is_flat_at([x, y + 1])?));
    let (mut at, sign) =
        (Some([0, 0]).filter(|&at| is_free(0, 0) == Some(true) && holds(at) == Some(true))?, distance[0].signum());
    for _ in 0..distance[0].abs() {
        let (x, y) = (at[0] + sign, enter(at, sign)?);
        at = [x, y + i32::from(is_free(x, y + 1)?)];
        holds(at)?.then_some(())?;
    }
    if intended <= 0.0 {
        enter(at, -1)?;
    }
    if intended >= 0.0 {
        enter(at, 1)?;
    }
    Some(at)
}
