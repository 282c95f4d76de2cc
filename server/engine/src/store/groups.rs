//! The geometry of groups: how an object's coordinates map to those of its screen, when ancestors scale and turn them.

use spritecast_graphics::Affine;
use spritecast_protocol::WorldRect;
use spritecast_values::rounding::{snap, snapped};

use super::{Flags, Objects, Slot};
use crate::model::{Record, clamp_coordinate};

/// What a group does to its members, relative to the pixel that its position falls in.
#[derive(Clone, Copy)]
pub(crate) struct GroupPose {
    pub scale: [f64; 2],
    /// Where the members' 0,0 lies before the turn. A mirrored look stays in its box, so its members are moved too.
    pub shift: [f64; 2],
    pub degrees: f64,
    pub pivot: [f64; 2],
}

impl GroupPose {
    /// `None` unless the object is a group that is scaled or turned.
    pub fn of(record: &Record) -> Option<Self> {
        let (scale, degrees) = (record.pose.scale.0, record.pose.angle.0);
        if !record.extra.group || (scale == [1.0; 2] && degrees == 0.0) {
            return None;
        }
        let (corner, size) =
            record.bitmap.as_ref().map_or(([0; 2], [0; 2]), |bitmap| (bitmap.upright_offset(), bitmap.upright_size));
        let (corner, size) = (corner.map(f64::from), size.map(f64::from));
        let shift = [0, 1].map(|axis| if scale[axis] < 0.0 { 2.0 * corner[axis] + size[axis] } else { 0.0 });
        let pivot = [0, 1].map(|axis| corner[axis] + record.pose.pivot[axis].0 * size[axis]);
        Some(Self { scale, shift, degrees, pivot })
    }

    pub(super) fn transform(self) -> Affine {
        Affine::scale(self.scale).translated(self.shift).then(Affine::rotation(self.degrees, self.pivot))
    }
}

/// How the groups of an object scale and turn it.
#[derive(Clone, Copy)]
pub(crate) struct MemberTransform {
    /// From the coordinates that the object's position is in to those of its screen.
    pub to_screen: Affine,
    /// Whether its position counts with its fraction, which the groups may enlarge to many pixels.
    pub is_exact: bool,
}

impl MemberTransform {
    /// The point of the screen at which the object is drawn if it has this position.
    pub fn place(self, position: [f64; 2]) -> [f64; 2] {
        self.to_screen.map(if self.is_exact { position } else { position.map(snapped) })
    }

    fn pixels_between(self, from: [f64; 2], to: [f64; 2]) -> [i32; 2] {
        let [from, to] = [from, to].map(|position| self.place(position).map(snapped));
        [0, 1].map(|axis| (to[axis] - from[axis]).clamp(-2e9, 2e9) as i32)
    }
}

impl Objects {
    /// Whether an object has `subpixel` within a group that is scaled or turned.
    fn is_placed_exactly(&self, slot: Slot) -> bool {
        self.columns.flags(slot).contains(Flags::SUBPIXEL | Flags::IN_GROUP)
            && self.columns.ancestry(slot).skip(1).any(|ancestor| GroupPose::of(self.record(ancestor)).is_some())
    }

    /// The point of its parent's coordinates at which an object is drawn.
    pub fn drawn_position(&self, slot: Slot) -> [f64; 2] {
        let position = self.columns.position(slot);
        if self.is_placed_exactly(slot) { position } else { position.map(snapped) }
    }

    /// Maps the coordinates that an object's position is in to those of its screen.
    pub fn parent_transform(&self, slot: Slot) -> Affine {
        if !self.columns.flags(slot).contains(Flags::IN_GROUP) {
            return Affine::IDENTITY.translated(self.columns.origin(slot));
        }
        self.columns.ancestry(slot).skip(1).fold(Affine::IDENTITY, |transform, ancestor| {
            let turned =
                GroupPose::of(self.record(ancestor)).map_or(transform, |pose| transform.then(pose.transform()));
            turned.translated(self.drawn_position(ancestor))
        })
    }

    /// The same, but only if that is more than a move by whole pixels.
    #[inline]
    pub fn group_transform(&self, slot: Slot) -> Option<MemberTransform> {
        if self.columns.flags(slot).contains(Flags::IN_GROUP) { self.member_transform(slot) } else { None }
    }

    fn member_transform(&self, slot: Slot) -> Option<MemberTransform> {
        let is_move = |transform: &Affine| {
            transform.linear() == Affine::IDENTITY && transform.translation.iter().all(|shift| shift.fract() == 0.0)
        };
        let to_screen = Some(self.parent_transform(slot)).filter(|transform| !is_move(transform))?;
        Some(MemberTransform { to_screen, is_exact: self.is_placed_exactly(slot) })
    }

    /// The point of its screen at which an object is drawn.
    pub fn screen_position(&self, slot: Slot) -> [f64; 2] {
        self.parent_transform(slot).map(self.drawn_position(slot))
    }

    /// An object's `x` and `y`, with their fractions, as a point of its screen.
    #[inline]
    pub fn exact_screen_position(&self, slot: Slot) -> [f64; 2] {
        let position = self.columns.position(slot);
        if self.columns.parent(slot).is_none() { position } else { self.parent_transform(slot).map(position) }
    }

    /// The pixels of its screen that an object's `hitbox` covers, or without one, its `rect`.
    #[inline(always)]
    pub fn solid_rect(&self, slot: Slot) -> WorldRect {
        if self.columns.flags(slot).contains(Flags::HAS_HITBOX) {
            self.hitbox_rect(slot)
        } else {
            self.columns.rect(slot)
        }
    }

    #[inline(never)]
    fn hitbox_rect(&self, slot: Slot) -> WorldRect {
        let Some(hitbox) = self.record(slot).extra.hitbox else { return self.columns.rect(slot) };
        let rect = hitbox.rect();
        if self.columns.parent(slot).is_none() {
            let [x, y] = self.columns.position(slot).map(snap);
            return rect.offset(x, y);
        }
        let corners = [[rect.x(), rect.y()], [rect.right(), rect.bottom()]].map(|corner| corner.map(f64::from));
        let to_screen = Affine::IDENTITY.translated(self.drawn_position(slot)).then(self.parent_transform(slot));
        let [[left, top], [right, bottom]] =
            to_screen.bounds(corners).map(|corner| corner.map(|edge| snap(clamp_coordinate(edge) + 0.5)));
        WorldRect::from_edges(left, top, right.max(left + 1), bottom.max(top + 1))
    }

    /// How many pixels of its screen an object and each of its ancestors have moved since the tick began. What its
    /// groups have turned or grown since then does not count.
    #[inline]
    fn moves(&self, slot: Slot) -> impl Iterator<Item = [i32; 2]> {
        let columns = &self.columns;
        let moved =
            |member| pixels_between(self.group_transform(member), columns.previous(member), columns.position(member));
        columns.ancestry(slot).map(moved)
    }

    /// How many pixels of its screen an object has moved since the tick began, by itself and with its ancestors.
    #[inline]
    pub fn displacement(&self, slot: Slot) -> [i32; 2] {
        self.moves(slot).fold([0; 2], |sum, moved| [0, 1].map(|axis| sum[axis].saturating_add(moved[axis])))
    }

    /// A box of an object, moved back to where the object and its ancestors were when the tick began.
    #[inline(always)]
    pub fn moved_back(&self, slot: Slot, rect: WorldRect) -> WorldRect {
        if self.columns.parent(slot).is_none() {
            let [dx, dy] = pixels_between(None, self.columns.previous(slot), self.columns.position(slot));
            return rect.offset(-dx, -dy);
        }
        self.moved_back_with_ancestors(slot, rect)
    }

    #[inline(never)]
    fn moved_back_with_ancestors(&self, slot: Slot, rect: WorldRect) -> WorldRect {
        self.moves(slot).fold(rect, |rect, [dx, dy]| rect.offset(-dx, -dy))
    }

    /// The outermost of an object and its ancestors that has `keep_size`.
    pub fn marker_of(&self, slot: Slot) -> Option<Slot> {
        self.columns.ancestry(slot).take_while(|&member| self.columns.flags(member).contains(Flags::KEEPS_SIZE)).last()
    }
}

/// How many pixels of its screen an object moves between two positions. `transform` is its [`Objects::group_transform`].
#[inline(always)]
pub(crate) fn pixels_between(transform: Option<MemberTransform>, from: [f64; 2], to: [f64; 2]) -> [i32; 2] {
    match transform {
        None => [snap(to[0]) - snap(from[0]), snap(to[1]) - snap(from[1])],
        Some(transform) => transform.pixels_between(from, to),
    }
}
