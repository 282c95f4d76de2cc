//! Predicts one changing number of an item, such as its position along x, and encodes the corrections to that prediction.

use super::Dialect;
use crate::blit_list::MotionHint;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::error::DecodeError;

/// The orders of the Exp-Golomb codes for a prediction's error, an initial position, a velocity and an acceleration.
const ERROR_ORDER: u32 = 1;
const POSITION_ORDER: u32 = 9;
const VELOCITY_ORDER: u32 = 15;
const ACCELERATION_ORDER: u32 = 10;

/// A correction rounds the fraction to this many bits. More precision would soon be lost to the rounding of the
/// velocity.
const FRACTION_BITS: u32 = 12;

/// A number, and how it is expected to change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Axis {
    pub(crate) position: i32,
    pub(crate) motion: MotionHint,
    /// What the velocity gains before each tick's move. Always 0 in the `sprites` codec.
    pub(crate) acceleration: i32,
}

/// The motion that an item takes on after its position was predicted wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MotionUpdate {
    /// The velocity of the move just made. This suits curves and drags, whose velocity keeps changing.
    Extrapolate,
    /// No motion.
    Stop,
    /// The same velocity, with a new fraction.
    Refine(u16),
    /// The opposite velocity, as after a bounce, with a new fraction.
    Reverse(u16),
    /// A velocity and a fraction that are both sent.
    Explicit(MotionHint),
    /// Those and an acceleration, as under gravity. Only the `vector` codec has this.
    Accelerate(MotionHint, i32),
}

impl MotionUpdate {
    /// Chooses the cheapest update that is likely to keep predicting well. `viewer_velocity` is the velocity that
    /// viewers have, `hints` come from the previous list and the new one, and `keeps_moving` says that the item moved
    /// in both frames. Velocities that differ by at most `tolerance` count as equal.
    pub(crate) fn choose(viewer_velocity: i32, hints: [MotionHint; 2], keeps_moving: bool, tolerance: u32) -> Self {
        let MotionHint { fraction, velocity } = quantized(hints[1]);
        let is_near = |other: i32| velocity.abs_diff(other) <= tolerance;
        match velocity {
            0 if keeps_moving && hints[0].velocity == 0 => Self::Extrapolate,
            0 => Self::Stop,
            _ if is_near(viewer_velocity) => Self::Refine(fraction),
            _ if is_near(viewer_velocity.wrapping_neg()) => Self::Reverse(fraction),
            _ if is_near(hints[0].velocity) => Self::Explicit(MotionHint { fraction, velocity }),
            _ => Self::Extrapolate,
        }
    }

    /// The update for an item that has this hint and a steady acceleration.
    pub(crate) fn accelerate(hint: MotionHint, acceleration: i32) -> Self {
        Self::Accelerate(quantized(hint), acceleration)
    }
}

/// A hint with the fraction that a viewer would get.
fn quantized(hint: MotionHint) -> MotionHint {
    MotionHint { fraction: dequantize(hint.fraction >> (16 - FRACTION_BITS)), ..hint }
}

/// Expands the top bits of a fraction to the middle of the range that they stand for.
fn dequantize(top: u16) -> u16 {
    (top << (16 - FRACTION_BITS)) | (1 << (15 - FRACTION_BITS))
}

impl Axis {
    /// An axis as a viewer gets it with a new item. Without a velocity the fraction is not sent.
    #[inline]
    pub(crate) const fn new(position: i32, motion: MotionHint) -> Self {
        let fraction = if motion.velocity == 0 { 0 } else { motion.fraction };
        Self { position, motion: MotionHint { fraction, ..motion }, acceleration: 0 }
    }

    /// The axis after `elapsed` ticks.
    #[inline(always)]
    pub(crate) fn predicted(self, elapsed: u32) -> Self {
        let (ticks, MotionHint { fraction, velocity }) = (i64::from(elapsed), self.motion);
        let gained = ticks * (ticks + 1) / 2 * i64::from(self.acceleration);
        let total = i64::from(fraction) + ticks * i64::from(velocity) + gained;
        let velocity = velocity.wrapping_add(self.acceleration.wrapping_mul(elapsed as i32));
        let position = self.position.wrapping_add((total >> 16) as i32);
        Self { position, motion: MotionHint { fraction: total as u16, velocity }, acceleration: self.acceleration }
    }

    /// Advances two axes by `elapsed` ticks if that brings them to `position`, and then returns whether they have moved.
    #[inline(always)]
    pub(crate) fn advance_to(axes: &mut [Self; 2], position: [i32; 2], elapsed: u32) -> Option<bool> {
        let [x, y] = *axes;
        // The constant spares the multiplications.
        let predicted @ [new_x, new_y] =
            if elapsed == 1 { [x.predicted(1), y.predicted(1)] } else { [x.predicted(elapsed), y.predicted(elapsed)] };
        (new_x.position == position[0] && new_y.position == position[1]).then(|| {
            *axes = predicted;
            (x.position != position[0]) | (y.position != position[1])
        })
    }

    fn correct(&mut self, position: i32, update: MotionUpdate, elapsed: u32) {
        let velocity = self.motion.velocity;
        let motion = match update {
            MotionUpdate::Extrapolate => {
                let moved = i64::from(position.wrapping_sub(self.position)) << 16;
                MotionHint { fraction: 1 << 15, velocity: moved.checked_div(elapsed.into()).unwrap_or(0) as i32 }
            }
            MotionUpdate::Stop => MotionHint::default(),
            MotionUpdate::Refine(fraction) => MotionHint { fraction, velocity },
            MotionUpdate::Reverse(fraction) => MotionHint { fraction, velocity: velocity.wrapping_neg() },
            MotionUpdate::Explicit(motion) | MotionUpdate::Accelerate(motion, _) => motion,
        };
        let acceleration = if let MotionUpdate::Accelerate(_, acceleration) = update { acceleration } else { 0 };
        *self = Self { position, motion, acceleration };
    }

    /// Writes the correction, if any, that brings this axis to `position`, and changes the axis as a viewer will.
    pub(crate) fn write_move(
        &mut self,
        dialect: Dialect,
        position: i32,
        update: MotionUpdate,
        elapsed: u32,
        out: &mut BitWriter,
    ) {
        let predicted = self.predicted(elapsed);
        if !out.flag(predicted.position != position) {
            *self = predicted;
            return;
        }
        let (code, length, fraction) = match update {
            MotionUpdate::Extrapolate => (0b0u8, 1, None),
            MotionUpdate::Stop if dialect == Dialect::Sprites => (0b100, 3, None),
            MotionUpdate::Stop => (0b1000, 4, None),
            MotionUpdate::Accelerate(motion, _) => (0b1001, 4, Some(motion.fraction)),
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
        if let MotionUpdate::Explicit(motion) | MotionUpdate::Accelerate(motion, _) = update {
            out.signed(motion.velocity, VELOCITY_ORDER);
        }
        if let MotionUpdate::Accelerate(_, acceleration) = update {
            out.signed(acceleration, ACCELERATION_ORDER);
        }
        self.correct(position, update, elapsed);
    }

    /// Reads what [`Axis::write_move`] wrote.
    pub(crate) fn read_move(
        &mut self,
        dialect: Dialect,
        elapsed: u32,
        bits: &mut BitReader,
    ) -> Result<(), DecodeError> {
        let predicted = self.predicted(elapsed);
        if !bits.flag()? {
            *self = predicted;
            return Ok(());
        }
        let code = if bits.flag()? { Some(bits.bits(2)?) } else { None };
        let accelerates = code == Some(0) && dialect == Dialect::Vector && bits.flag()?;
        let error = bits.signed(ERROR_ORDER)?;
        let fraction = |bits: &mut BitReader| bits.bits(FRACTION_BITS).map(|top| dequantize(top as u16));
        let hint = |bits: &mut BitReader| -> Result<_, DecodeError> {
            Ok(MotionHint { fraction: fraction(bits)?, velocity: bits.signed(VELOCITY_ORDER)? })
        };
        let update = match code {
            None => MotionUpdate::Extrapolate,
            Some(0) if accelerates => MotionUpdate::Accelerate(hint(bits)?, bits.signed(ACCELERATION_ORDER)?),
            Some(0) => MotionUpdate::Stop,
            Some(1) => MotionUpdate::Refine(fraction(bits)?),
            Some(2) => MotionUpdate::Reverse(fraction(bits)?),
            Some(_) => MotionUpdate::Explicit(hint(bits)?),
        };
        let base = if update == MotionUpdate::Stop { self.position } else { predicted.position };
        self.correct(base.wrapping_add(error), update, elapsed);
        Ok(())
    }

    /// Writes the axis of a new item that does not accelerate. Without a velocity the fraction has no effect, and is
    /// left out.
    pub(crate) fn write_initial(self, origin: i32, out: &mut BitWriter) {
        out.signed(self.position.wrapping_sub(origin), POSITION_ORDER);
        if out.flag(self.motion.velocity != 0) {
            self.write_motion(out);
        }
    }

    pub(crate) fn read_initial(origin: i32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let position = origin.wrapping_add(bits.signed(POSITION_ORDER)?);
        let motion = if bits.flag()? { read_motion(bits)? } else { MotionHint::default() };
        Ok(Self { position, motion, acceleration: 0 })
    }

    /// Writes the axis of a new item with its acceleration.
    pub(crate) fn write_whole(self, origin: i32, out: &mut BitWriter) {
        out.signed(self.position.wrapping_sub(origin), POSITION_ORDER);
        if out.flag(self.motion.velocity != 0 || self.acceleration != 0) {
            self.write_motion(out);
            if out.flag(self.acceleration != 0) {
                out.signed(self.acceleration, ACCELERATION_ORDER);
            }
        }
    }

    pub(crate) fn read_whole(origin: i32, bits: &mut BitReader) -> Result<Self, DecodeError> {
        let mut axis = Self { position: origin.wrapping_add(bits.signed(POSITION_ORDER)?), ..Self::default() };
        if bits.flag()? {
            axis.motion = read_motion(bits)?;
            axis.acceleration = if bits.flag()? { bits.signed(ACCELERATION_ORDER)? } else { 0 };
        }
        Ok(axis)
    }

    fn write_motion(self, out: &mut BitWriter) {
        out.bits(self.motion.fraction, 16);
        out.signed(self.motion.velocity, VELOCITY_ORDER);
    }
}

fn read_motion(bits: &mut BitReader) -> Result<MotionHint, DecodeError> {
    Ok(MotionHint { fraction: bits.bits(16)? as u16, velocity: bits.signed(VELOCITY_ORDER)? })
}
