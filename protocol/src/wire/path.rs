//! The bit fields of a path and of a glyph.

use super::bits::{BitReader, BitWriter};
use super::error::DecodeError;
use super::sequence;
use crate::display::{Glyph, Path, PathPoint, PointKind};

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

/// The bytes of a glyph, as an `images` message carries them.
pub(crate) fn write_glyph(glyph: &Glyph) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.signed(glyph.advance(), LENGTH_ORDER);
    write_path(glyph.path(), &[], &mut out);
    out.finish()
}

pub(crate) fn read_glyph(bytes: &[u8]) -> Result<Glyph, DecodeError> {
    let mut bits = BitReader::new(bytes);
    let advance = bits.signed(LENGTH_ORDER)?;
    Ok(Glyph::new(read_path(&[], &mut bits)?, advance))
}
