//! The solid part of a mover, at any offset from where its move began.

use spritecast_protocol::WorldRect;

use crate::{
    passes::collision::Collider,
    store::{MemberTransform, pixels_between},
};

#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    /// The mover at `from`.
    pub collider: Collider<'a>,
    pub from: [f64; 2],
    /// From the coordinates of `from` to the screen, if the mover's groups scale or turn them.
    pub groups: Option<MemberTransform>,
}

impl<'a> Body<'a> {
    /// A body whose offsets are pixels of the screen.
    pub fn on_screen(collider: Collider<'a>) -> Self {
        Self { collider, from: [0.0; 2], groups: None }
    }

    /// The mover at an offset in its own coordinates.
    #[inline(always)]
    pub fn at(&self, offset: [i32; 2]) -> Collider<'a> {
        self.collider.offset(self.screen_offset(offset))
    }

    #[inline(always)]
    pub fn screen_offset(&self, offset: [i32; 2]) -> [i32; 2] {
        if self.groups.is_none() { offset } else { self.through_groups(offset) }
    }

    #[cold]
    fn through_groups(&self, offset: [i32; 2]) -> [i32; 2] {
        pixels_between(self.groups, self.from, [0, 1].map(|axis| self.from[axis] + f64::from(offset[axis])))
    }

    /// The offset that comes nearest to a move of so many pixels of the screen.
    pub fn offset_for(&self, pixels: [i32; 2]) -> [i32; 2] {
        let Some(inverse) = self.groups.and_then(|groups| groups.to_screen.linear().inverse()) else { return pixels };
        inverse.map(pixels.map(f64::from)).map(|value| (value + 0.5).floor().clamp(-2e9, 2e9) as i32)
    }
}

/// The lowest solid row of a collider, which is all of it that a one-way platform blocks.
pub(super) fn feet(collider: Collider<'_>) -> Collider<'static> {
    let rect = collider.rect;
    Collider::filled(match collider.mask.and_then(|mask| mask.lowest_span()) {
        Some(span) => WorldRect::new(span.x(), span.y(), span.width(), 1).offset(rect.x(), rect.y()),
        None => WorldRect::new(rect.x(), rect.bottom() - 1, rect.width(), 1),
    })
}
