//! Writes a step of the `sprites` codec: the edits that turn one state into the next.

use super::axis::{Axis, MotionUpdate};
use super::state::{ItemState, PreviousClip, State, ViewState, edit_code};
use crate::wire::bits::BitWriter;

/// A change to the list of items that prediction does not account for.
pub(super) enum Edit {
    /// The item at index `old` becomes that at index `new`. Each axis that was predicted wrongly gets its update.
    Change { old: u32, new: u32, updates: [MotionUpdate; 2] },
    /// The item at this index of the new state is inserted.
    Insert(u32),
    /// This many items are removed.
    Remove(u32),
}

/// Edits, each with the number of correctly predicted items between it and the previous edit.
pub(super) type Edits = Vec<(u32, Edit)>;

/// Writes the step from `old` to `new`. Also sets the motion of each changed item in `new` to what viewers will have.
pub(super) fn write_delta(old: &State, new: &mut State, elapsed: u32, edits: &Edits) -> Vec<u8> {
    let mut out = BitWriter::default();
    write_header(Some(old.view_state), new.view_state, elapsed, edits.len(), &mut out);
    let order = best_order(edits);
    if !edits.is_empty() {
        out.bits(order, 4);
    }
    let mut previous_clip = PreviousClip::default();
    for (kept, edit) in edits {
        out.unsigned(*kept, order);
        match *edit {
            Edit::Change { old: before, new: after, updates } => {
                let (before, after) = (old.items[before as usize], &mut new.items[after as usize]);
                if before.style == after.style {
                    write_code(edit_code::MOVE, &mut out);
                } else {
                    write_code(edit_code::RESTYLE, &mut out);
                    after.style.write_change(before.style, &mut previous_clip, &mut out);
                }
                after.axes = [0, 1].map(|axis| {
                    Axis::write_move(before.axes[axis], after.axes[axis].position, updates[axis], elapsed, &mut out)
                });
            }
            Edit::Insert(index) => {
                write_insert(new.items[index as usize], new.view_state, &mut previous_clip, &mut out)
            }
            Edit::Remove(count) => {
                write_code(edit_code::REMOVE, &mut out);
                out.unsigned(count - 1, 0);
            }
        }
    }
    out.finish()
}

/// Writes a step that builds `state` from nothing.
pub(super) fn write_keyframe(state: &State) -> Vec<u8> {
    let mut out = BitWriter::default();
    write_header(None, state.view_state, 0, state.items.len(), &mut out);
    if !state.items.is_empty() {
        out.bits(0u8, 4);
    }
    let mut previous_clip = PreviousClip::default();
    for &item in &state.items {
        out.unsigned(0, 0);
        write_insert(item, state.view_state, &mut previous_clip, &mut out);
    }
    out.finish()
}

fn write_header(old: Option<ViewState>, new: ViewState, elapsed: u32, edits: usize, out: &mut BitWriter) {
    out.flag(old.is_none());
    out.unsigned(elapsed, 0);
    new.write_change(old.unwrap_or_default(), out);
    out.unsigned(edits as u32, 0);
}

fn write_insert(item: ItemState, view_state: ViewState, previous_clip: &mut PreviousClip, out: &mut BitWriter) {
    write_code(edit_code::INSERT, out);
    item.write(view_state, previous_clip, out);
}

fn write_code((code, length): (u8, u32), out: &mut BitWriter) {
    out.bits(code, length);
}

/// The order of Exp-Golomb code that suits the gaps between the edits: the mean of the gaps' logarithms.
fn best_order(edits: &Edits) -> u32 {
    let total: usize = edits.iter().map(|(kept, _)| (kept + 1).ilog2() as usize).sum();
    ((total + edits.len() / 2) / edits.len().max(1)).min(15) as u32
}
