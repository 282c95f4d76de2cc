//! The bit fields of a path.

use super::bits::{BitReader, BitWriter};
use super::error::{DecodeError, ensure, ensure_at_most};
use super::sequence;
use crate::display::{FIGURE_UNITS, Path, PathPoint, PointKind};
use crate::limits::MAX_ELEMENTS;

/// The order of the Exp-Golomb code for a length in a figure, or a change of one.
pub(crate) const LENGTH_ORDER: u32 = 8;

/// The points after the first, each relative to the one before it. Those stay the same when a path is moved.
fn path_steps(points: &[PathPoint]) -> Vec<PathPoint> {
    let step = |pair: &[PathPoint]| [0, 1].map(|axis| pair[1].at[axis].wrapping_sub(pair[0].at[axis]));
    points.windows(2).map(|pair| PathPoint { kind: pair[1].kind, at: step(pair) }).collect()
}

fn write_point_kind(kind: PointKind, out: &mut BitWriter) {
    if out.flag(kind != PointKind::On) && out.flag(kind != PointKind::Control) {
        out.flag(kind == PointKind::Closed);
    }
}

fn read_point_kind(bits: &mut BitReader) -> Result<PointKind, DecodeError> {
    let kinds = [PointKind::On, PointKind::Control, PointKind::Open];
    for kind in kinds {
        if !bits.flag()? {
            return Ok(kind);
        }
    }
    Ok(PointKind::Closed)
}

/// Writes a path as an edit of the points `old`, of which there may be none.
pub(crate) fn write_path(path: &Path, old: &[PathPoint], out: &mut BitWriter) {
    out.flag(!path.points().is_empty());
    let Some(first) = path.points().first() else { return };
    write_point_kind(first.kind, out);
    out.differences(first.at, [0; 2], LENGTH_ORDER);
    let steps = path_steps(path.points());
    let added = sequence::write(&path_steps(old), &steps, out);
    if added.is_empty() {
        return;
    }
    // Along each axis: the low bits that are 0 in every step, and the order of code that suits the rest.
    let codes = [0, 1].map(|axis| {
        let values = || added.iter().map(|step| step.at[axis]);
        let shift = values().fold(0, |bits, value| bits | value).trailing_zeros().min(15);
        let lengths: usize =
            values().map(|value| (32 - (value >> shift).unsigned_abs().leading_zeros()) as usize).sum();
        (shift, (lengths / added.len()).min(31) as u32)
    });
    for (shift, order) in codes {
        out.bits(shift, 4);
        out.bits(order, 5);
    }
    for step in added {
        write_point_kind(step.kind, out);
        step.at.into_iter().zip(codes).for_each(|(value, (shift, order))| out.signed(value >> shift, order));
    }
}

pub(crate) fn read_path(old: &[PathPoint], bits: &mut BitReader) -> Result<Path, DecodeError> {
    if !bits.flag()? {
        return Ok(Path::default());
    }
    let first = PathPoint { kind: read_point_kind(bits)?, at: bits.differences([0; 2], LENGTH_ORDER)? };
    let steps = sequence::read(&path_steps(old), bits, |count, steps, bits| {
        if count > 0 {
            let [(x_shift, x_order), (y_shift, y_order)] =
                [(bits.bits(4)?, bits.bits(5)?), (bits.bits(4)?, bits.bits(5)?)];
            for _ in 0..count {
                let kind = read_point_kind(bits)?;
                steps
                    .push(PathPoint { kind, at: [bits.signed(x_order)? << x_shift, bits.signed(y_order)? << y_shift] });
            }
        }
        Ok(())
    })?;
    let mut at = first.at;
    let later = steps.into_iter().map(|step| {
        at = [0, 1].map(|axis| at[axis].wrapping_add(step.at[axis]));
        PathPoint { at, ..step }
    });
    Path::new([first].into_iter().chain(later).collect()).ok_or(DecodeError::Malformed("a path has a broken curve"))
}

/// How a line differs from an earlier one when it has moved as a whole, and changed only at its ends, as a trail does.
struct Slide {
    /// The old points that are dropped at the start, and those that are kept after them.
    skipped: usize,
    kept: usize,
    /// What all kept points gain, in whole pixels.
    shift: [i32; 2],
    /// What the first and the last of them gain beside that, and then the step to each new point.
    moves: Vec<[i32; 2]>,
}

/// The order of the Exp-Golomb code for a [`Slide`]'s moves.
const MOVE_ORDER: u32 = 3;
/// How many points a [`Slide`] drops at most.
const MAX_SKIPPED: usize = 3;

fn difference(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [a[0].wrapping_sub(b[0]), a[1].wrapping_sub(b[1])]
}

impl Slide {
    fn find(new: &[PathPoint], old: &[PathPoint], skipped: usize) -> Option<Self> {
        let kept = old.len().checked_sub(skipped)?.min(new.len());
        let gain = |index: usize| difference(new[index].at, old[skipped + index].at);
        let shift = if kept > 2 { gain(1) } else { [0; 2] };
        let is_slide = kept >= 2
            && shift.iter().all(|length| length % FIGURE_UNITS == 0)
            && (1..kept - 1).all(|index| gain(index) == shift)
            && new[0].kind == PointKind::Open
            && new[1..].iter().all(|point| point.kind == PointKind::On);
        is_slide.then(|| {
            let added = new[kept - 1..].windows(2).map(|pair| difference(pair[1].at, pair[0].at));
            let moves = [0, kept - 1].map(|index| difference(gain(index), shift)).into_iter().chain(added).collect();
            Self { skipped, kept, shift: shift.map(|length| length / FIGURE_UNITS), moves }
        })
    }

    fn write(&self, old_length: usize) -> BitWriter {
        let mut out = BitWriter::default();
        for count in [self.skipped, old_length - self.skipped - self.kept, self.moves.len() - 2] {
            out.unsigned(count as u32, 0);
        }
        out.differences(self.shift, [0; 2], 0);
        let zeros = self.moves.as_flattened().iter().fold(0, |bits, value| bits | value).trailing_zeros().min(7);
        out.bits(zeros, 3);
        self.moves.as_flattened().iter().for_each(|value| out.signed(value >> zeros, MOVE_ORDER));
        out
    }
}

/// The bits of `path` as the line `old` after a [`Slide`], if it is one and that is shorter than [`write_path`].
pub(crate) fn slid_line_bits(path: &Path, old: &[PathPoint]) -> Option<BitWriter> {
    let slides = (0..=MAX_SKIPPED).filter_map(|skipped| Slide::find(path.points(), old, skipped));
    let shortest = slides.map(|slide| slide.write(old.len())).min_by_key(BitWriter::len)?;
    let mut plain = BitWriter::default();
    write_path(path, old, &mut plain);
    (shortest.len() < plain.len()).then_some(shortest)
}

pub(crate) fn read_slid_line(old: &[PathPoint], bits: &mut BitReader) -> Result<Path, DecodeError> {
    let (skipped, dropped, added) = (bits.unsigned(0)?, bits.unsigned(0)?, bits.unsigned(0)?);
    ensure(u64::from(skipped) + u64::from(dropped) + 2 <= old.len() as u64, "it keeps more of a figure than there is")?;
    let kept = &old[skipped as usize..old.len() - dropped as usize];
    ensure_at_most(kept.len() as u64 + u64::from(added), MAX_ELEMENTS, "the size of a figure")?;
    let (shift, zeros) = (bits.differences([0; 2], 0)?.map(|pixels| pixels.wrapping_mul(FIGURE_UNITS)), bits.bits(3)?);
    let moved = |at: [i32; 2], by: [i32; 2]| PathPoint {
        kind: PointKind::On,
        at: [0, 1].map(|axis| at[axis].wrapping_add(by[axis])),
    };
    let mut points: Vec<_> = kept.iter().map(|point| moved(point.at, shift)).collect();
    for index in 0..2 + added as usize {
        let (by, last) = (bits.differences([0; 2], MOVE_ORDER)?.map(|value| value << zeros), points.len() - 1);
        match index {
            0 => points[0] = PathPoint { kind: PointKind::Open, ..moved(points[0].at, by) },
            1 => points[last] = moved(points[last].at, by),
            _ => points.push(moved(points[last].at, by)),
        }
    }
    Path::new(points).ok_or(DecodeError::Malformed("a path has a broken curve"))
}
