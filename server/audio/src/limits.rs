//! The limits on a sound. A browser holds it decoded, at about 190 kB for each second of each channel.

use std::ops::RangeInclusive;

pub const FILE_BYTES: usize = 64 << 20;
pub const SECONDS: f64 = 300.0;
pub const CHANNELS: RangeInclusive<u32> = 1..=8;
/// The samples a second that every browser decodes.
pub const SAMPLE_RATES: RangeInclusive<u32> = 8_000..=192_000;
