//! Lists the objects that have [`Flags::COMPOSED`]: groups, markers that keep their size, and their descendants, and
//! what is drawn between pixels, only at some zooms, with a shadow, as added light, or as a trail.
//!
//! A group's members are listed in its own coordinates, between items that open and end it. Objects come in the order of
//! drawing, so those of one group are consecutive.

use std::sync::Arc;

use spritecast_graphics::{Bitmap, set_size_and_angle};
use spritecast_protocol::{
    MotionHint, Pixel, WorldRect, Zoom,
    display::{
        Drawing, FIGURE_UNITS, Figure, Geometry, Item, ItemKind, Layer, NO_INDEX, Pose, RoundedBox, SCALE_UNITS,
        SUBPIXEL_UNITS,
    },
};
use spritecast_values::rounding::{SLACK, snapped};

use super::{
    builder::ListBuilder,
    culling::SUBPIXEL_MARGIN,
    item::{opacity_parts, step},
};
use crate::{
    model::{Record, limits::PARENT_DEPTH},
    store::{Flags, GroupPose, Slot},
};

/// One of the nested scopes that an object can open for what follows it, outermost first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// Places a group or a marker, and fades a group.
    Outer = 1,
    /// Clips the object's descendants.
    Clip = 2,
    /// Scales and turns them.
    Inner = 3,
}

/// What an object has inherited from its ancestors, since the innermost scope that they have opened.
struct Inherited {
    /// The point that the object's position is an offset from, and its velocity in pixels a tick.
    origin: [f64; 2],
    velocity: [f64; 2],
    /// How far past its whole pixel the nearest moving ancestor is, unless `origin` includes that.
    fraction: [f64; 2],
    opacity: f64,
    /// The clip of ancestors that are in no scope.
    clip: Option<WorldRect>,
    subpixel: bool,
    keeps_size: bool,
    /// The scopes that the object is in.
    depth: usize,
}

/// The scopes that are open at the end of a list.
#[derive(Default)]
pub(super) struct Composer {
    open: Vec<(Slot, Scope)>,
}

/// Whether an object shows at a zoom between these two, going by its own and its ancestors' fields. If so, returns the
/// zooms at which it does.
pub(super) fn shown_zooms<'a>(records: impl Iterator<Item = &'a Record>, [least, most]: [f64; 2]) -> Option<[Zoom; 2]> {
    let (mut min, mut max) = (0.0, f64::INFINITY);
    for Record { extra, visible, .. } in records {
        if !visible || extra.opacity.0 == 0.0 {
            return None;
        }
        min = extra.min_zoom.map_or(min, |zoom| zoom.0.max(min));
        max = extra.max_zoom.map_or(max, |zoom| zoom.0.min(max));
    }
    let zooms = [min, max].map(Zoom::clamped);
    let is_possible = min <= max && min <= Zoom::MAX.get() && max >= Zoom::MIN.get();
    (is_possible && zooms[0] <= Zoom::clamped(most) && zooms[1] >= Zoom::clamped(least)).then_some(zooms)
}

impl Inherited {
    /// The item at `offset` from the origin. Its position is in fractions of a pixel if `pose` says so.
    fn item(&self, builder: &mut ListBuilder<'_>, key: u64, figure: u32, offset: [f64; 2], pose: Pose) -> Item {
        let units = if pose.subpixel { f64::from(SUBPIXEL_UNITS) } else { 1.0 };
        let exact = [0, 1].map(|axis| (self.origin[axis] + offset[axis]) * units + SLACK);
        let motion = [0, 1].map(|axis| {
            let fraction = if self.subpixel { exact[axis] - exact[axis].floor() } else { self.fraction[axis] };
            let velocity = if pose.subpixel == self.subpixel { self.velocity[axis] * units } else { 0.0 };
            MotionHint { fraction: (fraction * 65_536.0) as u16, velocity: (velocity * 65_536.0).round() as i32 }
        });
        let (pose, position) = (builder.list.add_pose(pose), exact.map(|value| value.floor() as i32));
        Item { pose, motion, clip: self.clip, ..Item::new(key, figure, position) }
    }

    /// Moves on to the coordinates of an object's children, as if it were no group.
    fn descend(&mut self, builder: &ListBuilder<'_>, member: Slot, record: &Record) {
        let columns = builder.store.columns();
        self.subpixel |= record.extra.subpixel;
        self.opacity *= record.extra.opacity.0;
        for (axis, position) in columns.position(member).into_iter().enumerate() {
            self.origin[axis] += if self.subpixel { position } else { snapped(position) };
            let step = step(columns, member, axis);
            if step != 0.0 {
                self.velocity[axis] += step;
                self.fraction[axis] = position + SLACK - snapped(position);
            }
        }
    }
}

impl Composer {
    #[inline]
    pub fn has_open_scopes(&self) -> bool {
        !self.open.is_empty()
    }

    /// Ends all open scopes but the first `depth`.
    #[inline]
    pub fn close(&mut self, builder: &mut ListBuilder<'_>, depth: usize) {
        while self.open.len() > depth
            && let Some((slot, scope)) = self.open.pop()
        {
            let key = builder.store.columns().serial[slot as usize] | (4 + scope as u64) << 60;
            let pose = builder.list.add_pose(Pose { kind: ItemKind::End, ..Pose::DEFAULT });
            builder.list.items.push(Item { pose, ..Item::new(key, NO_INDEX, [0; 2]) });
        }
    }

    /// Goes into a scope of `member`. If it is not open already, `item` makes the item that opens it, from its key.
    fn enter(
        &mut self,
        builder: &mut ListBuilder<'_>,
        inherited: &mut Inherited,
        (member, scope): (Slot, Scope),
        item: impl FnOnce(&mut ListBuilder<'_>, &Inherited, u64) -> Item,
    ) {
        if self.open.get(inherited.depth) != Some(&(member, scope)) {
            self.close(builder, inherited.depth);
            let columns = builder.store.columns();
            let fixed = inherited.depth == 0 && columns.flags(member).contains(Flags::FIXED);
            let item = item(builder, inherited, columns.serial[member as usize] | (scope as u64) << 60);
            builder.list.items.push(Item { fixed, ..item });
            self.open.push((member, scope));
        }
        (inherited.depth, inherited.clip) = (inherited.depth + 1, None);
    }

    /// Adds an object, inside the scopes of its ancestors and its own.
    pub fn push(&mut self, builder: &mut ListBuilder<'_>, slot: Slot) {
        let (objects, columns) = (builder.store.objects(), builder.store.columns());
        let records = columns.ancestry(slot).map(|member| objects.record(member));
        let (Some(zooms), Some(bitmap)) = (shown_zooms(records, builder.area.zooms), &objects.record(slot).bitmap)
        else {
            return;
        };
        if is_clipped_away(builder, slot) {
            return;
        }
        let (mut path, mut length) = ([0; PARENT_DEPTH + 1], 0);
        for (place, member) in path.iter_mut().zip(columns.ancestry(slot)) {
            (*place, length) = (member, length + 1);
        }
        let (velocity, fraction) = Default::default();
        let mut inherited = Inherited {
            origin: builder.area.shift.map(f64::from),
            velocity,
            fraction,
            opacity: 1.0,
            clip: None,
            subpixel: false,
            keeps_size: false,
            depth: 0,
        };
        let own = objects.record(slot);
        for (depth, &member) in path[..length].iter().enumerate().rev() {
            let record = objects.record(member);
            inherited.descend(builder, member, record);
            // A trail lies beside its parent, and not in it.
            if record.extra.trail.is_some() || depth == 1 && own.extra.trail.is_some() {
                continue;
            }
            self.enter_outer(builder, &mut inherited, member, record);
            if member != slot {
                self.enter_clip(builder, &mut inherited, member, record);
                self.enter_inner(builder, &mut inherited, member, record);
            }
        }
        self.close(builder, inherited.depth);

        let mut blend = own.extra.blend.for_display();
        if own.extra.trail.is_some() {
            (inherited.origin, inherited.velocity, inherited.fraction, inherited.subpixel) = Default::default();
        } else if own.extra.group {
            blend = Pose::DEFAULT.blend;
        }
        let placement = bitmap.placement(&own.drawn_pose(), inherited.subpixel);
        let shadow = own.extra.shadow.as_ref().map(|shadow| shadow.for_display());
        let (figure, key) = (builder.add_figure(slot, bitmap, bitmap.figure()), columns.serial[slot as usize]);
        let item =
            inherited.item(builder, key, figure, placement.offset, Pose { zooms, blend, shadow, ..placement.pose });
        let (opacity, opacity_fraction) = opacity_parts(inherited.opacity);
        let fixed = inherited.depth == 0 && columns.flags(slot).contains(Flags::FIXED);
        builder.list.items.push(Item { opacity, opacity_fraction, fixed, ..item });
    }

    fn enter_outer(&mut self, builder: &mut ListBuilder<'_>, inherited: &mut Inherited, member: Slot, record: &Record) {
        let (is_group, keep_size) = (record.extra.group, record.extra.keep_size && !inherited.keeps_size);
        if !is_group && !keep_size {
            return;
        }
        self.enter(builder, inherited, (member, Scope::Outer), |builder, inherited, key| {
            let subpixel = inherited.subpixel;
            let blend = if is_group { record.extra.blend.for_display() } else { Pose::DEFAULT.blend };
            let pose =
                Pose { kind: ItemKind::Group, size: [SCALE_UNITS; 2], subpixel, keep_size, blend, ..Pose::DEFAULT };
            let (opacity, opacity_fraction) = opacity_parts(if is_group { inherited.opacity } else { 1.0 });
            Item { opacity, opacity_fraction, ..inherited.item(builder, key, NO_INDEX, [0.0; 2], pose) }
        });
        (inherited.origin, inherited.velocity, inherited.fraction) = Default::default();
        inherited.opacity = if is_group { 1.0 } else { inherited.opacity };
        inherited.keeps_size |= keep_size;
    }

    fn enter_clip(&mut self, builder: &mut ListBuilder<'_>, inherited: &mut Inherited, member: Slot, record: &Record) {
        // A parent without a look clips everything away, and its descendants do not get this far.
        let Some(bitmap) = record.bitmap.as_ref().filter(|_| record.extra.clip) else { return };
        if inherited.depth == 0 {
            let [dx, dy] = builder.area.shift;
            let rect = builder.store.columns().rect(member).offset(dx, dy);
            inherited.clip = Some(inherited.clip.map_or(rect, |clip| clip.intersection(rect)));
            return;
        }
        self.enter(builder, inherited, (member, Scope::Clip), |builder, inherited, key| {
            let (figure, offset, pose) = if record.extra.group {
                let placement = bitmap.placement(&record.pose, inherited.subpixel);
                (builder.add_figure(member, bitmap, bitmap.silhouette()), placement.offset, placement.pose)
            } else {
                let pose = Pose { subpixel: inherited.subpixel, ..Pose::DEFAULT };
                (builder.list.add_figure(rectangle(bitmap)), bitmap.offset.map(f64::from), pose)
            };
            inherited.item(
                builder,
                key,
                figure,
                offset,
                Pose { kind: ItemKind::Clip, tint: Pose::DEFAULT.tint, ..pose },
            )
        });
    }

    fn enter_inner(&mut self, builder: &mut ListBuilder<'_>, inherited: &mut Inherited, member: Slot, record: &Record) {
        let Some(GroupPose { scale, shift, degrees, pivot }) = GroupPose::of(record) else { return };
        self.enter(builder, inherited, (member, Scope::Inner), |builder, inherited, key| {
            let mut pose = Pose { kind: ItemKind::Group, subpixel: inherited.subpixel, ..Pose::DEFAULT };
            set_size_and_angle(&mut pose, Some(scale.map(|factor| factor * f64::from(SCALE_UNITS))), degrees);
            if degrees != 0.0 {
                let unscaled = |axis: usize| (pivot[axis] - shift[axis]) / scale[axis].abs();
                pose.pivot = [0, 1].map(|axis| (unscaled(axis) * f64::from(FIGURE_UNITS)).round() as i32);
            }
            inherited.item(builder, key, NO_INDEX, shift, pose)
        });
    }
}

/// Whether an ancestor's clip leaves nothing of an object.
fn is_clipped_away(builder: &ListBuilder<'_>, slot: Slot) -> bool {
    let (objects, columns) = (builder.store.objects(), builder.store.columns());
    let keeps_size = |slot: Slot| columns.flags(slot).contains(Flags::KEEPS_SIZE);
    let reach = objects.drawn_rect(slot).inflated(SUBPIXEL_MARGIN);
    let mut clips = objects.clipping_ancestors(slot);
    // The `rect` of a marker says where it is drawn only in relation to the rest of that marker.
    clips.any(|member| {
        columns.rect(member).is_empty()
            || (keeps_size(member) == keeps_size(slot) && !columns.rect(member).overlaps(reach))
    })
}

/// A figure that fills a bitmap's rectangle.
fn rectangle(bitmap: &Bitmap) -> Figure {
    let size @ [right, bottom] = bitmap.size.map(|side| side * FIGURE_UNITS as u32);
    let shape = RoundedBox { edges: [0, 0, right as i32, bottom as i32], ..RoundedBox::default() };
    Figure::Drawing(Arc::new(Drawing::new(size, vec![Layer::filled(Geometry::Box(shape), Pixel([u8::MAX; 4]))])))
}
