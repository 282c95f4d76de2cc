//! Writes one step: the edits that turn a stage into the next.

use super::axis::{Axis, Course};
use super::stage::{Edges, Scenery, Sprite, Stage, edit};
use crate::wire::bits::BitWriter;

/// What prediction gets wrong at one place in the list.
pub(super) enum Edit {
    /// The sprite at this index of the new stage takes these courses, wherever it is not where it was predicted.
    Change { old: u32, new: u32, courses: [Course; 2] },
    /// The sprite at this index of the new stage is new.
    Insert(u32),
    /// This many sprites are gone.
    Remove(u32),
}

/// Edits, each with the number of sprites that are kept before it.
pub(super) type Edits = Vec<(u32, Edit)>;

/// The step from `old` to `new`. It gives each changed sprite of `new` the strides that the viewer will have.
pub(super) fn write_delta(old: &Stage, new: &mut Stage, elapsed: u32, edits: &Edits) -> Vec<u8> {
    let mut out = BitWriter::default();
    write_head(Some(old.scenery), new.scenery, elapsed, edits.len(), &mut out);
    let order = best_order(edits);
    if !edits.is_empty() {
        out.bits(order, 4);
    }
    let mut edges = Edges::default();
    for (kept, edit) in edits {
        out.unsigned(*kept, order);
        match *edit {
            Edit::Change { old: before, new: after, courses } => {
                let (before, after) = (old.sprites[before as usize], &mut new.sprites[after as usize]);
                if before.style == after.style {
                    write_code(edit::MOVE, &mut out);
                } else {
                    write_code(edit::RESTYLE, &mut out);
                    after.style.write_change(before.style, &mut edges, &mut out);
                }
                after.axes = [0, 1].map(|axis| {
                    Axis::write_move(before.axes[axis], after.axes[axis].position, courses[axis], elapsed, &mut out)
                });
            }
            Edit::Insert(index) => write_insert(new.sprites[index as usize], new.scenery, &mut edges, &mut out),
            Edit::Remove(count) => {
                write_code(edit::REMOVE, &mut out);
                out.unsigned(count - 1, 0);
            }
        }
    }
    out.finish()
}

/// The step that builds `stage` from nothing.
pub(super) fn write_fresh(stage: &Stage) -> Vec<u8> {
    let mut out = BitWriter::default();
    write_head(None, stage.scenery, 0, stage.sprites.len(), &mut out);
    if !stage.sprites.is_empty() {
        out.bits(0u8, 4);
    }
    let mut edges = Edges::default();
    for &sprite in &stage.sprites {
        out.unsigned(0, 0);
        write_insert(sprite, stage.scenery, &mut edges, &mut out);
    }
    out.finish()
}

fn write_head(old: Option<Scenery>, new: Scenery, elapsed: u32, edits: usize, out: &mut BitWriter) {
    out.flag(old.is_none());
    out.unsigned(elapsed, 0);
    new.write_change(old.unwrap_or_default(), out);
    out.unsigned(edits as u32, 0);
}

fn write_insert(sprite: Sprite, scenery: Scenery, edges: &mut Edges, out: &mut BitWriter) {
    write_code(edit::INSERT, out);
    sprite.write(scenery, edges, out);
}

fn write_code((code, length): (u8, u32), out: &mut BitWriter) {
    out.bits(code, length);
}

/// The order of Exp-Golomb code that suits the gaps between the edits: the mean of their logarithms.
fn best_order(edits: &Edits) -> u32 {
    let total: usize = edits.iter().map(|(kept, _)| (kept + 1).ilog2() as usize).sum();
    ((total + edits.len() / 2) / edits.len().max(1)).min(15) as u32
}
