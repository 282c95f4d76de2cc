//! The layout pass: places the children of objects with a `layout`, and sizes the rectangles that `fit` their children.
//!
//! A layout depends only on fields and looks, and never on an earlier layout, so a loaded export has the same one.

use std::collections::BTreeSet;

use spritecast_values::{
    CollectByInsertion,
    limits::LOOK_SIDE,
    rounding::{SLACK, snapped},
};

use crate::{
    model::{Layout, Record},
    store::{Flags, Slot, Store},
};

/// A child that takes room in its parent.
struct Child {
    slot: Slot,
    /// From its position to the top-left of its box.
    offset: [f64; 2],
    size: [f64; 2],
}

/// Lays out every container in which something has changed, and those of its ancestors that this affects.
pub(crate) fn run(store: &mut Store) {
    let by_depth = |store: &Store, slot: Slot| (store.columns().ancestry(slot).count(), slot);
    let stale = store.take_stale_layouts();
    if stale.is_empty() {
        return;
    }
    let mut queue: BTreeSet<_> = stale.into_iter().map(|slot| by_depth(store, slot)).collect_by_insertion();
    // The deepest come first, since a container's size depends on those of its children.
    while let Some((_, container)) = queue.pop_last() {
        let is_resized = lay_out(store, container);
        let parent = store.columns().parent(container);
        let affected = parent.filter(|&parent| is_resized && store.columns().flags(parent).contains(Flags::CONTAINER));
        queue.extend(affected.map(|parent| by_depth(store, parent)));
    }
    // These were marked by this pass's own changes.
    store.take_stale_layouts();
}

/// Returns whether the container's size has changed.
fn lay_out(store: &mut Store, container: Slot) -> bool {
    store.watch_moving_children(container);
    let (objects, record) = (store.objects(), store.objects().record(container));
    let children: Vec<_> = objects.children(container).filter_map(|slot| measure(slot, objects.record(slot))).collect();
    let (anchor, own_padding) = (record.pose.anchor.map(|fraction| fraction.0), [record.style.padding.0; 2]);
    let Some(layout) = record.extra.layout.as_deref().cloned() else {
        let size = [0, 1].map(|axis| covering_side(store, &children, axis, anchor[axis], own_padding[axis]));
        return store.set_content_size(container, size, drawable(record, size));
    };
    let padding = layout.padding.map_or(own_padding, |padding| padding.0);
    let packed = packed_size(&layout, &children);
    let content = [0, 1].map(|axis| whole(packed[axis] + 2.0 * padding[axis]));
    let size = [0, 1].map(|axis| fixed_side(record, axis).unwrap_or(content[axis]));
    let is_resized = store.set_content_size(container, content, drawable(record, content));

    let corner = [0, 1].map(|axis| padding[axis] - snapped(anchor[axis] * size[axis]));
    let room = [0, 1].map(|axis| size[axis] - 2.0 * padding[axis]);
    let (along, across) = (layout.direction.axis(), 1 - layout.direction.axis());
    let [mut next, extra_gap] = layout.justify.distribute(room[along] - packed[along], children.len());
    for Child { slot, offset, size } in children {
        let mut place = [next; 2];
        place[across] = (room[across] - size[across]) * layout.align.fraction();
        store.place_child(slot, [0, 1].map(|axis| snapped(corner[axis] + place[axis]) - offset[axis]));
        next += size[along] + layout.gap.0 + extra_gap;
    }
    is_resized
}

/// The box of a child, scaled but not turned, or `None` if it takes no room. One with `viewers` takes none, or
/// those who are not shown it would learn its size.
fn measure(slot: Slot, record: &Record) -> Option<Child> {
    let (offset, size) = match &record.bitmap {
        Some(bitmap) => (bitmap.upright_offset().map(f64::from), bitmap.upright_size.map(f64::from)),
        None => {
            let scale = if record.extra.group { record.pose.scale.0.map(f64::abs) } else { [1.0; 2] };
            let size = [0, 1].map(|axis| whole(f64::from(record.content_size()[axis]) * scale[axis]));
            ([0, 1].map(|axis| -snapped(record.pose.anchor[axis].0 * size[axis])), size)
        }
    };
    (record.visible && record.extra.viewers.is_none() && record.extra.trail.is_none()).then_some(Child {
        slot,
        offset,
        size,
    })
}

/// The size of the children in a row or a column, with their gaps.
fn packed_size(layout: &Layout, children: &[Child]) -> [f64; 2] {
    let gaps = layout.gap.0 * children.len().saturating_sub(1) as f64;
    [0, 1].map(|axis| {
        let sides = children.iter().map(|child| child.size[axis]);
        if axis == layout.direction.axis() { sides.sum::<f64>() + gaps } else { sides.fold(0.0, f64::max) }
    })
}

/// The least side of a box with this anchor that covers the children where they are, with their padding.
fn covering_side(store: &Store, children: &[Child], axis: usize, anchor: f64, padding: f64) -> f64 {
    // The side at which the part `share` of the box is `reach` long.
    let side_for = |reach: f64, share: f64| if share > 0.0 { (reach + padding) / share } else { 0.0 };
    let sides = children.iter().map(|child| {
        let start = snapped(store.columns().position(child.slot)[axis]) + child.offset[axis];
        side_for(-start, anchor).max(side_for(start + child.size[axis], 1.0 - anchor))
    });
    whole(sides.fold(0.0, f64::max))
}

/// A side of the container's look in the coordinates of its children, unless that side follows the children.
fn fixed_side(record: &Record, axis: usize) -> Option<f64> {
    let bitmap = record.bitmap.as_ref().filter(|_| !record.fitted_sides()[axis])?;
    Some(if record.extra.group { bitmap.natural_size()[axis] } else { bitmap.upright_size[axis].into() })
}

/// `size`, cut to what a look may measure at the object's scale. No write is refused for what it does to a container.
fn drawable(record: &Record, size: [f64; 2]) -> [f64; 2] {
    let tweened = record.largest_tween_scale().map_or([1.0; 2], |scale| scale.0);
    [0, 1].map(|axis| {
        let scale = record.pose.scale.0[axis].abs().max(tweened[axis].abs()).max(1.0);
        size[axis].min((f64::from(LOOK_SIDE) / scale).floor())
    })
}

/// A size rounded up to whole pixels.
fn whole(side: f64) -> f64 {
    (side - SLACK).ceil().max(0.0)
}
