//! The order in which objects are drawn, and the opacity and clip that they inherit from their ancestors.

use std::cmp::Ordering;

use spritecast_protocol::WorldRect;

use super::{
    culling::Area,
    item::{OPAQUE, opacity_parts},
};
use crate::{
    model::limits::PARENT_DEPTH,
    store::{Flags, Objects, Slot, Store},
};

/// Sorts slots that are in spawn order into the order of drawing.
pub(super) fn sort_back_to_front(store: &Store, slots: Vec<Slot>) -> Vec<Slot> {
    let (objects, columns) = (store.objects(), store.columns());
    if !slots.iter().any(|&slot| columns.flags(slot).contains(Flags::NEEDS_SORTING)) {
        return slots;
    }
    let mut keyed: Vec<_> = slots.into_iter().map(|slot| (family_key(store, slot), slot)).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order_in_family(objects, a.1, b.1)));
    keyed.into_iter().map(|(_, slot)| slot).collect()
}

/// Orders two objects from back to front.
pub(super) fn order(store: &Store, a: Slot, b: Slot) -> Ordering {
    family_key(store, a).cmp(&family_key(store, b)).then_with(|| order_in_family(store.objects(), a, b))
}

/// The sort key of an object's root.
#[inline]
fn family_key(store: &Store, slot: Slot) -> (u16, (i64, Slot)) {
    (rank(store, slot), sibling_key(store.objects(), store.columns().root(slot)))
}

/// The place of an object's screen, from back to front.
#[inline]
pub(super) fn rank(store: &Store, slot: Slot) -> u16 {
    store.screens().get(store.columns().screen(slot)).rank
}

/// The sort key among siblings: `z`, as an integer that sorts like it, and then spawn order.
fn sibling_key(objects: &Objects, slot: Slot) -> (i64, Slot) {
    let is_layered = objects.columns().flags(slot).contains(Flags::NEEDS_SORTING);
    let bits = if is_layered { objects.record(slot).z.0.to_bits() as i64 } else { 0 };
    (if bits < 0 { bits ^ i64::MAX } else { bits }, slot)
}

/// Orders two objects with the same root. A parent comes after its trails and before its other children, and they come
/// before its next sibling.
fn order_in_family(objects: &Objects, a: Slot, b: Slot) -> Ordering {
    let keys_from_root = |slot: Slot| {
        let (mut path, mut depth) = ([0; PARENT_DEPTH + 1], 0);
        for (place, member) in path.iter_mut().zip(objects.columns().ancestry(slot)) {
            *place = member;
            depth += 1;
        }
        let side = move |member: Slot| {
            if member == slot && objects.is_trail(slot) { Ordering::Less } else { Ordering::Greater }
        };
        let keys =
            path.into_iter().take(depth).rev().skip(1).map(move |member| (side(member), sibling_key(objects, member)));
        keys.chain([(Ordering::Equal, (0, 0))])
    };
    keys_from_root(a).cmp(keys_from_root(b))
}

/// The opacity of an object without [`Flags::COMPOSED`], and its clip if an ancestor cuts it. `None` if nothing of the
/// object shows in the area.
#[inline]
pub(super) fn appearance(objects: &Objects, slot: Slot, area: Area) -> Option<((u8, u16), Option<WorldRect>)> {
    let columns = objects.columns();
    if !columns.flags(slot).contains(Flags::NEEDS_SORTING) {
        return Some((OPAQUE, None));
    }
    let (rect, mut opacity, mut clip) = (columns.rect(slot), 1.0, None::<WorldRect>);
    for member in columns.ancestry(slot) {
        let record = objects.record(member);
        opacity *= if record.visible { record.extra.opacity.0 } else { 0.0 };
        if record.extra.clip && member != slot {
            clip = Some(clip.map_or(columns.rect(member), |clip| clip.intersection(columns.rect(member))));
        }
    }
    let (opacity, visible) = (opacity_parts(opacity), clip.map_or(rect, |clip| clip.intersection(rect)));
    let shows = opacity.0 > 0 && visible.overlaps(area.for_flags(columns.flags(slot)));
    shows.then_some((opacity, clip.filter(|_| visible != rect)))
}
