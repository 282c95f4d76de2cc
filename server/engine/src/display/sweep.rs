//! Serves many views with one pass over the awake objects, which reads their arrays once and in order.

use spritecast_protocol::{Item, WorldRect};

use super::item;
use crate::store::{Flags, Objects, Slot};

/// Strips across each axis. The world is wrapped around them.
const STRIPS: usize = 512;
/// A strip is about this part of a view's side.
const STRIPS_A_VIEW: u64 = 16;

/// The shown awake objects in one view, in spawn order.
pub(super) struct Catch {
    pub slots: Vec<Slot>,
    /// As they are drawn, unless some object `is_layered`.
    pub items: Vec<Item>,
    pub is_layered: bool,
}

/// For each strip across one axis, a bit for each view that reaches into it.
struct Strips {
    shift: u32,
    /// Each word has 64 views.
    words: Vec<[u64; STRIPS]>,
}

impl Strips {
    fn new(areas: &[WorldRect], edges: impl Fn(WorldRect) -> [i32; 2]) -> Self {
        let sides: u64 = areas.iter().map(|&area| edges(area)).map(|[start, end]| u64::from(end.abs_diff(start))).sum();
        let shift = (sides / areas.len() as u64 / STRIPS_A_VIEW).next_power_of_two().ilog2();
        let mut strips = Self { shift, words: vec![[0; STRIPS]; areas.len().div_ceil(64)] };
        for (view, &area) in areas.iter().enumerate().filter(|(_, area)| !area.is_empty()) {
            let [first, last] = strips.span(edges(area));
            (first..=last).for_each(|strip| strips.words[view / 64][strip % STRIPS] |= 1 << (view % 64));
        }
        strips
    }

    /// The first and the last strip between two edges, before they are wrapped.
    #[inline(always)]
    fn span(&self, [start, end]: [i32; 2]) -> [usize; 2] {
        let (first, last) = (start >> self.shift, (end - 1).max(start) >> self.shift);
        let wrapped = first.rem_euclid(STRIPS as i32) as usize;
        [wrapped, wrapped + (last.abs_diff(first) as usize).min(STRIPS)]
    }

    /// Small objects, which lie in one strip or two, take no branch that depends on which it is.
    #[inline(always)]
    fn views(&self, word: usize, [first, last]: [usize; 2]) -> u64 {
        let strips = &self.words[word];
        (first + 1..last)
            .fold(strips[first % STRIPS] | strips[last % STRIPS], |all, strip| all | strips[strip % STRIPS])
    }
}

/// What lies in each of these parts of the world. Each is given `room` for so many objects at first.
pub(super) fn sweep(objects: &Objects, areas: &[WorldRect], room: usize) -> Vec<Catch> {
    let (across, down) = (|rect: WorldRect| [rect.x(), rect.right()], |rect: WorldRect| [rect.y(), rect.bottom()]);
    let (bodies, columns, rows) = (&objects.bodies, Strips::new(areas, across), Strips::new(areas, down));
    let empty = |_| Catch { slots: Vec::with_capacity(room), items: Vec::with_capacity(room), is_layered: false };
    let (mut catches, mut near): (Vec<_>, _) = (areas.iter().map(empty).collect(), vec![0; columns.words.len()]);
    for &slot in &objects.roster.awake {
        let (flags, rect) = (bodies.flags(slot), bodies.rect(slot));
        if flags & (Flags::SHOWN | Flags::FIXED) != Flags::SHOWN {
            continue;
        }
        let (wide, high, mut any) = (columns.span(across(rect)), rows.span(down(rect)), 0);
        for (word, views) in near.iter_mut().enumerate() {
            *views = columns.views(word, wide) & rows.views(word, high);
            any |= *views;
        }
        if any == 0 {
            continue;
        }
        let item = item(bodies, slot, u8::MAX, None);
        for (word, mut views) in near.iter().copied().enumerate() {
            while views != 0 {
                let view = 64 * word + views.trailing_zeros() as usize;
                views &= views - 1;
                if areas[view].overlaps(rect) {
                    let catch = &mut catches[view];
                    catch.slots.push(slot);
                    catch.items.push(item);
                    catch.is_layered |= flags.contains(Flags::LAYERED);
                }
            }
        }
    }
    catches
}
