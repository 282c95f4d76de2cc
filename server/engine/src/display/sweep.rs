//! Serves many views with one pass over the awake objects, which reads their arrays in order.

use spritecast_protocol::WorldRect;

use super::Entrant;
use crate::store::{Flags, Objects, Slot};

/// Cells along each side of the table of views. The world is wrapped around it.
const CELLS: i32 = 64;

/// The shown awake objects in each of these parts of the world, in spawn order. Their `entrants` are brought up to date.
pub(super) fn sweep(objects: &Objects, areas: &[WorldRect], entrants: &mut Vec<Entrant>) -> Vec<Vec<Slot>> {
    let sides: u64 = areas.iter().map(|area| u64::from(area.width() + area.height())).sum();
    // A cell is about half as wide as a view.
    let shift = (sides / 4 / areas.len() as u64).next_power_of_two().ilog2();
    let mut cells = vec![Vec::new(); (CELLS * CELLS) as usize];
    for (index, &area) in areas.iter().enumerate().filter(|(_, area)| !area.is_empty()) {
        visit_cells(area, shift, |cell| cells[cell].push((area, index)));
    }

    let (bodies, mut found) = (&objects.bodies, vec![Vec::new(); areas.len()]);
    entrants.resize(objects.records.len(), Entrant::default());
    for &slot in &objects.roster.awake {
        if bodies.flags(slot) & (Flags::SHOWN | Flags::FIXED) != Flags::SHOWN {
            continue;
        }
        let (rect, mut is_seen) = (bodies.rect(slot), false);
        visit_cells(rect, shift, |cell| {
            for &(area, index) in &cells[cell] {
                if area.overlaps(rect) && found[index].last() != Some(&slot) {
                    found[index].push(slot);
                    is_seen = true;
                }
            }
        });
        if is_seen {
            entrants[slot as usize] = Entrant::of(bodies, slot);
        }
    }
    found
}

/// Calls `visit` once for each cell that a rectangle, which is not empty, lies in.
#[inline(always)]
fn visit_cells(rect: WorldRect, shift: u32, mut visit: impl FnMut(usize)) {
    let span = |start: i32, end: i32| start >> shift..(((end - 1) >> shift) + 1).min((start >> shift) + CELLS);
    for row in span(rect.y(), rect.bottom()) {
        for column in span(rect.x(), rect.right()) {
            visit((row.rem_euclid(CELLS) * CELLS + column.rem_euclid(CELLS)) as usize);
        }
    }
}
