//! Serves many views with one pass over the awake objects, which reads their arrays once and in order.

use std::array::from_fn;

use spritecast_protocol::{Item, WorldRect};

use super::item;
use crate::store::{Flags, Objects, Slot};

/// Strips across each axis. The world is wrapped around them.
const STRIPS: usize = 512;
/// A strip is about this part of a view's side.
const STRIPS_A_VIEW: u64 = 20;
/// One pass serves 64 times as many views.
const WORDS: usize = 4;
/// Objects whose finds stay in the fastest cache.
const BATCH: usize = 256;

/// The shown awake objects in one view, in spawn order.
pub(super) struct Catch {
    pub slots: Vec<Slot>,
    /// As they are drawn, unless some object `is_layered`.
    pub items: Vec<Item>,
    pub is_layered: bool,
}

/// A bit for each view of a pass.
type Views = [u64; WORDS];

/// For each strip across one axis, the views that an object can show in if it starts there and is no wider.
struct Strips {
    shift: u32,
    views: [Views; STRIPS],
}

impl Strips {
    fn new(areas: &[WorldRect], edges: impl Fn(WorldRect) -> [i32; 2]) -> Self {
        let sides: u64 = areas.iter().map(|&area| edges(area)).map(|[start, end]| u64::from(end.abs_diff(start))).sum();
        let shift = (sides / areas.len() as u64 / STRIPS_A_VIEW).next_power_of_two().ilog2();
        let mut views = [[0; WORDS]; STRIPS];
        for (view, &area) in areas.iter().enumerate().filter(|(_, area)| !area.is_empty()) {
            let [start, end] = edges(area);
            for strip in ((start >> shift) - 1..=(end - 1) >> shift).take(STRIPS) {
                views[strip as usize % STRIPS][view / 64] |= 1 << (view % 64);
            }
        }
        Self { shift, views }
    }

    #[inline(always)]
    fn near(&self, start: i32, size: i32) -> Views {
        let at = |strip: i32| self.views[strip as usize % STRIPS];
        if size <= 1 << self.shift {
            return at(start >> self.shift);
        }
        let strips = (start >> self.shift..=(start + size - 1) >> self.shift).take(STRIPS);
        strips.map(at).fold([0; WORDS], |all, more| from_fn(|word| all[word] | more[word]))
    }
}

/// What lies in each of these parts of the world. Each is given `room` for so many objects at first.
pub(super) fn sweep(objects: &Objects, areas: &[WorldRect], room: usize) -> Vec<Catch> {
    let empty = |_| Catch { slots: Vec::with_capacity(room), items: Vec::with_capacity(room), is_layered: false };
    let mut catches: Vec<_> = areas.iter().map(empty).collect();
    for (areas, catches) in areas.chunks(64 * WORDS).zip(catches.chunks_mut(64 * WORDS)) {
        pass(objects, areas, catches);
    }
    catches
}

/// Finding and filling are apart, so that each is a short loop with few branches to mispredict.
fn pass(objects: &Objects, areas: &[WorldRect], catches: &mut [Catch]) {
    let columns = Strips::new(areas, |area| [area.x(), area.right()]);
    let rows = Strips::new(areas, |area| [area.y(), area.bottom()]);
    let (bodies, [x, y]) = (&objects.bodies, &objects.bodies.axes);
    let mut finds = [(0, 0, 0); BATCH * WORDS];
    for slots in objects.roster.awake.chunks(BATCH) {
        let mut count = 0;
        for &slot in slots {
            let index = slot as usize;
            let (across, down) =
                (columns.near(x.start[index], x.size[index]), rows.near(y.start[index], y.size[index]));
            for word in 0..WORDS {
                let views = across[word] & down[word];
                finds[count] = (slot, 64 * word as u32, views);
                count += usize::from(views != 0);
            }
        }
        for &(slot, first, mut views) in &finds[..count] {
            let (flags, rect) = (bodies.flags(slot), bodies.rect(slot));
            if flags & (Flags::SHOWN | Flags::FIXED) != Flags::SHOWN {
                continue;
            }
            while views != 0 {
                let view = (first + views.trailing_zeros()) as usize;
                views &= views - 1;
                if areas[view].overlaps(rect) {
                    let catch = &mut catches[view];
                    catch.slots.push(slot);
                    catch.items.push(item(bodies, slot, u8::MAX, None));
                    catch.is_layered |= flags.contains(Flags::LAYERED);
                }
            }
        }
    }
}
