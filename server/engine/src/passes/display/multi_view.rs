//! Finds the awake objects in many views with one pass, which reads the columns once and in order.
//!
//! Each axis is cut into strips, and each strip has a bit for every view that it meets. The views that an object may
//! be in are those that both its column and its row have.

use std::array::from_fn;

use spritecast_protocol::WorldRect;

use crate::store::{Flags, Objects, Slot};

/// The number of strips along each axis. They repeat across a world that is larger than they are.
const STRIPS: usize = 512;
/// About this many strips make the side of an average view.
const STRIPS_PER_VIEW: u64 = 20;
/// The words in a [`ViewSet`]. One pass serves 64 views for each.
const WORDS: usize = 4;
/// Objects are handled in batches of this size, whose candidates stay in the fastest cache.
const BATCH: usize = 256;

/// The visible, awake objects that are neither fixed nor markers, in each of some views.
#[derive(Default)]
pub(super) struct Contents {
    /// A table of the objects that are in some view. Their items are made once for all views.
    pub slots: Vec<Slot>,
    pub views: Vec<ViewContents>,
}

/// The objects of one view.
pub(super) struct ViewContents {
    /// Indexes into the table, in spawn order.
    pub entries: Vec<u32>,
    /// Whether all the objects are plain: without [`Flags::NEEDS_SORTING`], and with the default pose.
    pub are_plain: bool,
}

/// A bit for each view of a pass.
type ViewSet = [u64; WORDS];

/// For each strip of one axis, the views that an object may be in if it starts in the strip and is no wider than one.
struct Strips {
    /// The width of a strip is 2 to this power.
    shift: u32,
    views: [ViewSet; STRIPS],
}

impl Strips {
    /// `edges` gives an area's start and end along the axis.
    fn new(areas: &[WorldRect], edges: fn(WorldRect) -> [i32; 2]) -> Self {
        let sides: u64 = areas.iter().map(|&area| edges(area)).map(|[start, end]| u64::from(end.abs_diff(start))).sum();
        let shift = (sides / areas.len() as u64 / STRIPS_PER_VIEW).next_power_of_two().ilog2();
        let mut views = [[0; WORDS]; STRIPS];
        for (view, &area) in areas.iter().enumerate().filter(|(_, area)| !area.is_empty()) {
            let [start, end] = edges(area);
            for strip in ((start >> shift) - 1..=(end - 1) >> shift).take(STRIPS) {
                views[strip as usize % STRIPS][view / 64] |= 1 << (view % 64);
            }
        }
        Self { shift, views }
    }

    /// The views that an object of this start and size may be in.
    #[inline(always)]
    fn candidates(&self, start: i32, size: i32) -> ViewSet {
        let at = |strip: i32| self.views[strip as usize % STRIPS];
        if size <= 1 << self.shift {
            return at(start >> self.shift);
        }
        let strips = (start >> self.shift..=(start + size - 1) >> self.shift).take(STRIPS);
        strips.map(at).fold([0; WORDS], |all, more| from_fn(|word| all[word] | more[word]))
    }
}

/// Those of the `awake` objects that lie in each of the `areas`. Each result starts with room for `capacity` objects.
pub(super) fn find_contents(objects: &Objects, awake: &[Slot], areas: &[WorldRect], capacity: usize) -> Contents {
    let empty = |_| ViewContents { entries: Vec::with_capacity(capacity), are_plain: true };
    let (mut views, mut slots) = (areas.iter().map(empty).collect::<Vec<_>>(), Vec::new());
    for (areas, views) in areas.chunks(64 * WORDS).zip(views.chunks_mut(64 * WORDS)) {
        fill_contents(objects, awake, areas, views, &mut slots);
    }
    Contents { slots, views }
}

/// Whether an object's item is the same in every view, and is drawn in spawn order.
#[inline]
pub(super) fn is_plain(objects: &Objects, slot: Slot) -> bool {
    let (columns, bitmaps) = (objects.columns(), objects.bitmaps());
    !columns.flags(slot).contains(Flags::NEEDS_SORTING)
        && bitmaps.get(columns.bitmap[slot as usize]).is_some_and(|entry| entry.bitmap.has_default_pose())
}

/// Finding candidates and testing them are separate loops, so that each is short and has few branches to mispredict.
fn fill_contents(
    objects: &Objects,
    awake: &[Slot],
    areas: &[WorldRect],
    contents: &mut [ViewContents],
    table: &mut Vec<Slot>,
) {
    let x_strips = Strips::new(areas, |area| [area.x(), area.right()]);
    let y_strips = Strips::new(areas, |area| [area.y(), area.bottom()]);
    let columns = objects.columns();
    let [x, y] = &columns.axes;
    // Each candidate is a slot, the index of a view, and a bit for each of the 64 views from that one on.
    let mut candidates = [(0, 0, 0); BATCH * WORDS];
    for slots in awake.chunks(BATCH) {
        let mut count = 0;
        for &slot in slots {
            let index = slot as usize;
            let along_x = x_strips.candidates(x.start[index], x.size[index]);
            let along_y = y_strips.candidates(y.start[index], y.size[index]);
            for word in 0..WORDS {
                let views = along_x[word] & along_y[word];
                candidates[count] = (slot, 64 * word as u32, views);
                count += usize::from(views != 0);
            }
        }
        for &(slot, first_view, mut views) in &candidates[..count] {
            let (flags, rect) = (columns.flags(slot), columns.rect(slot));
            if !flags.is_visible_at_its_rect() {
                continue;
            }
            if table.last() != Some(&slot) {
                table.push(slot);
            }
            let is_plain = is_plain(objects, slot);
            while views != 0 {
                let view = (first_view + views.trailing_zeros()) as usize;
                views &= views - 1;
                if areas[view].overlaps(rect) {
                    let contents = &mut contents[view];
                    contents.entries.push(table.len() as u32 - 1);
                    contents.are_plain &= is_plain;
                }
            }
        }
    }
}
