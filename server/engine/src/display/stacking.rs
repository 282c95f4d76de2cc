//! Which object is in front, and what its ancestors do to it.

use std::cmp::Ordering;

use spritecast_protocol::WorldRect;

use super::{opacity_byte, scenery::Windows};
use crate::{
    World,
    limits::PARENT_DEPTH,
    store::{Flags, Slot},
    units::snap,
};

impl World {
    /// From spawn order to the order of drawing.
    pub(super) fn stack(&self, slots: Vec<Slot>) -> Vec<Slot> {
        let bodies = &self.objects.bodies;
        if !slots.iter().any(|&slot| bodies.flags(slot).contains(Flags::LAYERED)) {
            return slots;
        }
        let key = |slot: Slot| {
            let eldest = bodies.lineage(slot).last().unwrap_or(slot);
            (self.screens.get(bodies.screen[slot as usize]).rank, self.height(eldest))
        };
        let mut keyed: Vec<_> = slots.into_iter().map(|slot| (key(slot), slot)).collect();
        keyed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| self.order_in_family(a.1, b.1)));
        keyed.into_iter().map(|(_, slot)| slot).collect()
    }

    /// Orders siblings: by `z`, as a whole number that sorts like it, then by age.
    fn height(&self, slot: Slot) -> (i64, Slot) {
        let layered = self.objects.bodies.flags(slot).contains(Flags::LAYERED);
        let bits = if layered { self.objects.record(slot).z.0.to_bits() as i64 } else { 0 };
        (if bits < 0 { bits ^ i64::MAX } else { bits }, slot)
    }

    /// A parent comes before its children, and they come before its next sibling.
    fn order_in_family(&self, a: Slot, b: Slot) -> Ordering {
        let descent = |slot: Slot| {
            let mut line = [0; PARENT_DEPTH + 1];
            let depth =
                line.iter_mut().zip(self.objects.bodies.lineage(slot)).map(|(place, member)| *place = member).count();
            line.into_iter().take(depth).rev().map(|member| self.height(member))
        };
        descent(a).cmp(descent(b))
    }

    /// An object's opacity, and the clip if one cuts it. None if nothing of it shows in a window.
    #[inline]
    pub(super) fn appearance(&self, slot: Slot, windows: Windows) -> Option<(u8, Option<WorldRect>)> {
        let bodies = &self.objects.bodies;
        if !bodies.flags(slot).contains(Flags::LAYERED) {
            return Some((u8::MAX, None));
        }
        let (rect, mut opacity, mut clip) = (bodies.rect(slot), 1.0, None::<WorldRect>);
        for member in bodies.lineage(slot) {
            let record = self.objects.record(member);
            opacity *= if record.visible { record.extra.opacity.0 } else { 0.0 };
            if record.extra.clip && member != slot {
                clip = Some(clip.map_or(bodies.rect(member), |clip| clip.intersection(bodies.rect(member))));
            }
        }
        let window = if bodies.flags(slot).contains(Flags::FIXED) { windows.fixed } else { windows.world };
        let (opacity, visible) = (opacity_byte(opacity), clip.map_or(rect, |clip| clip.intersection(rect)));
        (opacity > 0 && visible.overlaps(window)).then_some((opacity, clip.filter(|_| visible != rect)))
    }

    /// The frontmost object with a visible pixel at a point of the world, for a view that starts at `origin`.
    pub(crate) fn object_at(&mut self, [x, y]: [f64; 2], origin: [f64; 2]) -> Option<Slot> {
        self.survey();
        let windows = self.windows(WorldRect::new(snap(x), snap(y), 1, 1), origin.map(snap));
        self.stack(self.in_view(windows, None)).into_iter().rev().find(|&slot| {
            let (bodies, bitmap) = (&self.objects.bodies, &self.objects.record(slot).bitmap);
            let point = if bodies.flags(slot).contains(Flags::FIXED) { windows.fixed } else { windows.world };
            let local = point.seen_from(bodies.rect(slot));
            let image = self.appearance(slot, windows).and_then(|_| bitmap.as_ref()?.image());
            image.is_some_and(|image| image.pixmap().row(local.y() as u32)[local.x() as usize].alpha() > 0)
        })
    }
}
