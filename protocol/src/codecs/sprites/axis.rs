//! Predicts an item's position along one axis, and encodes the corrections to that prediction.

use crate::display_list::MotionHint;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::DecodeError;

/// The orders of the Exp-Golomb codes for a prediction's error, an initial position and a velocity.
const ERROR_ORDER: u32 = 1;
const POSITION_ORDER: u32 = 9;
const VELOCITY_ORDER: u32 = 15;

/// A correction rounds the fraction to this many bits. More precision would soon be lost to the rounding of the
/// velocity.
const FRACTION_BITS: u32 = 12;

/// An item's position and motion along x or y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) position: i32,
    pub(super) motion: MotionHint,
}

/// The motion that an item takes on after its position was predicted wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MotionUpdate {
    /// The velocity of the move just made. This suits curves, tweens and drags, whose velocity keeps changing.
    Extrapolate,
    /// No motion.
    Stop,
    /// The same velocity, with a new fraction.
    Refine(u16),
    /// The opposite velocity, as after a bounce, with a new fraction.
    Reverse(u16),
    /// A velocity and a fraction that are both sent.
    Explicit(MotionHint),
}

impl MotionUpdate {
    /// Chooses the cheapest update that is likely to keep predicting well. `viewer_velocity` is the velocity that
    /// viewers have, `hints` come from the previous list and the new one, and `keeps_moving` says that the item moved
    /// in both frames.
    pub(super) fn choose(viewer_velocity: i32, hints: [MotionHint; 2], keeps_moving: bool) -> Self {
        let MotionHint { fraction, velocity } = hints[1];
        let fraction = dequantize(fraction >> (16 - FRACTION_BITS));
        let is_near = |other: i32| velocity.abs_diff(other) <= 1;
        match velocity {
            0 if keeps_moving && hints[0].velocity == 0 => Self::Extrapolate,
            0 => Self::Stop,
            _ if is_near(viewer_velocity) => Self::Refine(fraction),
            _ if is_near(viewer_velocity.wrapping_neg()) => Self::Reverse(fraction),
            _ if is_near(hints[0].velocity) => Self::Explicit(MotionHint { fraction, velocity }),
            _ => Self::Extrapolate,
        }
    }
}

/// Expands the top bits of a fraction to the middle of the range that they stand for.
fn dequantize(top: u16) -> u16 {
    (top << (16 - FRACTION_BITS)) | (1 << (15 - FRACTION_BITS))
}

impl Axis {
    /// The axis after `elapsed` ticks at its velocity.
    #[inline]
    pub(super) fn predicted(self, elapsed: u32) -> Self {
        let total = i64::from(self.motion.fraction) + i64::from(elapsed) * i64::from(self.motion.velocity);
        let motion = MotionHint { fraction: total as u16, velocity: self.motion.velocity };
        Self { position: self.position.wrapping_add((total >> 16) as i32), motion }
    }

    fn corrected(self, position: i32, update: MotionUpdate, elapsed: u32) -> Self {
        let motion = match update {
            MotionUpdate::Extrapolate => {
                let moved = i64::from(position.wrapping_sub(self.position)) << 16;
                MotionHint { fraction: 1 << 15, velocity: moved.checked_div(elapsed.into()).unwrap_or(0) as i32 }
            }
            MotionUpdate::Stop => MotionHint::default(),
            MotionUpdate::Refine(fraction) => MotionHint { fraction, velocity: self.motion.velocity },
            MotionUpdate::Reverse(fraction) => MotionHint { fraction, velocity: self.motion.velocity.wrapping_neg() },
            MotionUpdate::Explicit(motion) => motion,
        };
        Self { position, motion }
    }

    /// Writes the correction, if any, that brings this axis to `position`. Returns the axis as a viewer will then have
    /// it.
    pub(super) fn write_move(self, position: i32, update: MotionUpdate, elapsed: u32, out: &mut BitWriter) -> Self {
        let predicted = self.predicted(elapsed);
        if !out.flag(predicted.position != position) {
            return predicted;
        }
        let (code, length, fraction) = match update {
            MotionUpdate::Extrapolate => (0b0u8, 1, None),
            MotionUpdate::Stop => (0b100, 3, None),
            MotionUpdate::Refine(fraction) => (0b101, 3, Some(fraction)),
            MotionUpdate::Reverse(fraction) => (0b110, 3, Some(fraction)),
            MotionUpdate::Explicit(motion) => (0b111, 3, Some(motion.fraction)),
        };
        out.bits(code, length);
        let base = if update == MotionUpdate::Stop { self.position } else { predicted.position };
        out.signed(position.wrapping_sub(base), ERROR_ORDER);
        if let Some(fraction) = fraction {
            out.bits(fraction >> (16 - FRACTION_BITS), FRACTION_BITS);
        }
        if let MotionUpdate::Explicit(motion) = update {
            out.signed(motion.velocity, VELOCITY_ORDER);
        }
        self.corrected(position, update, elapsed)
    }

    /// Reads what [`Axis::write_move`] wrote, and returns the updated axis.
    pub(super) fn read_move(self, elapsed: u32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let predicted = self.predicted(elapsed);
        if !bits.flag()? {
            return Ok(predicted);
        }
        let code = if bits.flag()? { Some(bits.bits(2)?) } else { None };
        let error = bits.signed(ERROR_ORDER)?;
        let mut fraction = || bits.bits(FRACTION_BITS).map(|top| dequantize(top as u16));
        let update = match code {
            None => MotionUpdate::Extrapolate,
            Some(0) => MotionUpdate::Stop,
            Some(1) => MotionUpdate::Refine(fraction()?),
            Some(2) => MotionUpdate::Reverse(fraction()?),
            Some(_) => {
                MotionUpdate::Explicit(MotionHint { fraction: fraction()?, velocity: bits.signed(VELOCITY_ORDER)? })
            }
        };
        let base = if update == MotionUpdate::Stop { self.position } else { predicted.position };
        Ok(self.corrected(base.wrapping_add(error), update, elapsed))
    }

    /// Writes the axis of a new item. Without a velocity the fraction has no effect, and is left out.
    pub(super) fn write_initial(self, origin: i32, out: &mut BitWriter) {
        out.signed(self.position.wrapping_sub(origin), POSITION_ORDER);
        if out.flag(self.motion.velocity != 0) {
            out.bits(self.motion.fraction, 16);
            out.signed(self.motion.velocity, VELOCITY_ORDER);
        }
    }

    pub(super) fn read_initial(origin: i32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let position = origin.wrapping_add(bits.signed(POSITION_ORDER)?);
        let motion = match bits.flag()? {
            true => MotionHint { fraction: bits.bits(16)? as u16, velocity: bits.signed(VELOCITY_ORDER)? },
            false => MotionHint::default(),
        };
        Ok(Self { position, motion })
    }
}
