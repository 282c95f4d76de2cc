//! An item's motion along x or y: its prediction, and the corrections to that.

use crate::wire::bits::{BitReader, BitWriter};
use crate::{DecodeError, Stride};

/// The orders of the Exp-Golomb codes.
const ERROR_ORDER: u32 = 1;
const POSITION_ORDER: u32 = 9;
const STEP_ORDER: u32 = 15;

/// A correction rounds the fraction to this many bits. More would not outlast the rounding of the step.
const FRACTION_BITS: u32 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) position: i32,
    pub(super) stride: Stride,
}

/// How an item goes on from a place that was not predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Course {
    /// As it just moved. This suits curves, tweens and drags, whose steps change all the time.
    Follow,
    Rest,
    /// With the same step, from this fraction.
    Refine(u16),
    /// With the opposite step, as after a bounce.
    Reverse(u16),
    Launch(Stride),
}

impl Course {
    /// The cheapest course that is likely to hold. `held` is the step that the viewer has, `hints` are the strides of
    /// the last list and this one, and `keeps_moving` says that the item moved in both.
    pub(super) fn choose(held: i32, hints: [Stride; 2], keeps_moving: bool) -> Self {
        let Stride { fraction, step } = hints[1];
        let fraction = coarse(fraction >> (16 - FRACTION_BITS));
        let is_near = |other: i32| step.abs_diff(other) <= 1;
        match step {
            0 if keeps_moving && hints[0].step == 0 => Self::Follow,
            0 => Self::Rest,
            _ if is_near(held) => Self::Refine(fraction),
            _ if is_near(held.wrapping_neg()) => Self::Reverse(fraction),
            _ if is_near(hints[0].step) => Self::Launch(Stride { fraction, step }),
            _ => Self::Follow,
        }
    }
}

/// The middle of the fractions that have these top bits.
fn coarse(top: u16) -> u16 {
    (top << (16 - FRACTION_BITS)) | (1 << (15 - FRACTION_BITS))
}

impl Axis {
    #[inline]
    pub(super) fn predicted(self, elapsed: u32) -> Self {
        let total = i64::from(self.stride.fraction) + i64::from(elapsed) * i64::from(self.stride.step);
        let stride = Stride { fraction: total as u16, step: self.stride.step };
        Self { position: self.position.wrapping_add((total >> 16) as i32), stride }
    }

    fn corrected(self, position: i32, course: Course, elapsed: u32) -> Self {
        let stride = match course {
            Course::Follow => {
                let moved = i64::from(position.wrapping_sub(self.position)) << 16;
                Stride { fraction: 1 << 15, step: moved.checked_div(elapsed.into()).unwrap_or(0) as i32 }
            }
            Course::Rest => Stride::default(),
            Course::Refine(fraction) => Stride { fraction, step: self.stride.step },
            Course::Reverse(fraction) => Stride { fraction, step: self.stride.step.wrapping_neg() },
            Course::Launch(stride) => stride,
        };
        Self { position, stride }
    }

    /// Writes what takes this axis to `position`, and gives the axis as the viewer then has it.
    pub(super) fn write_move(self, position: i32, course: Course, elapsed: u32, out: &mut BitWriter) -> Self {
        let predicted = self.predicted(elapsed);
        if !out.flag(predicted.position != position) {
            return predicted;
        }
        let (code, length, fraction) = match course {
            Course::Follow => (0b0u8, 1, None),
            Course::Rest => (0b100, 3, None),
            Course::Refine(fraction) => (0b101, 3, Some(fraction)),
            Course::Reverse(fraction) => (0b110, 3, Some(fraction)),
            Course::Launch(stride) => (0b111, 3, Some(stride.fraction)),
        };
        out.bits(code, length);
        let base = if course == Course::Rest { self.position } else { predicted.position };
        out.signed(position.wrapping_sub(base), ERROR_ORDER);
        if let Some(fraction) = fraction {
            out.bits(fraction >> (16 - FRACTION_BITS), FRACTION_BITS);
        }
        if let Course::Launch(stride) = course {
            out.signed(stride.step, STEP_ORDER);
        }
        self.corrected(position, course, elapsed)
    }

    pub(super) fn read_move(self, elapsed: u32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let predicted = self.predicted(elapsed);
        if !bits.flag()? {
            return Ok(predicted);
        }
        let code = if bits.flag()? { Some(bits.bits(2)?) } else { None };
        let error = bits.signed(ERROR_ORDER)?;
        let mut fraction = || bits.bits(FRACTION_BITS).map(|top| coarse(top as u16));
        let course = match code {
            None => Course::Follow,
            Some(0) => Course::Rest,
            Some(1) => Course::Refine(fraction()?),
            Some(2) => Course::Reverse(fraction()?),
            Some(_) => Course::Launch(Stride { fraction: fraction()?, step: bits.signed(STEP_ORDER)? }),
        };
        let base = if course == Course::Rest { self.position } else { predicted.position };
        Ok(self.corrected(base.wrapping_add(error), course, elapsed))
    }

    /// Writes the whole axis. The fraction of one that stands still is left out, since nothing ever depends on it.
    pub(super) fn write_start(self, origin: i32, out: &mut BitWriter) {
        out.signed(self.position.wrapping_sub(origin), POSITION_ORDER);
        if out.flag(self.stride.step != 0) {
            out.bits(self.stride.fraction, 16);
            out.signed(self.stride.step, STEP_ORDER);
        }
    }

    pub(super) fn read_start(origin: i32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let position = origin.wrapping_add(bits.signed(POSITION_ORDER)?);
        let stride = match bits.flag()? {
            true => Stride { fraction: bits.bits(16)? as u16, step: bits.signed(STEP_ORDER)? },
            false => Stride::default(),
        };
        Ok(Self { position, stride })
    }
}
