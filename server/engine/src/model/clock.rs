//! The clock that scripts read as `world.time`.

use serde::{Deserialize, Serialize};
use spritecast_values::Seconds;

use super::{Count, Time, clamp_coordinate};

/// One reading of a world's clock, from which the ticks count on. Adding up ticks one by one would add up rounding errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clock {
    seconds: Seconds,
    tick: Count,
}

impl Clock {
    /// The seconds since the scene was loaded.
    pub fn read(self, time: Time) -> f64 {
        self.seconds.0 + time.seconds(time.tick.saturating_sub(self.tick.0) as i64)
    }

    /// A clock that reads `seconds` more at this time. It stays right if the tick rate changes at this time too.
    pub fn advanced(self, time: Time, seconds: f64) -> Self {
        Self { seconds: Seconds(clamp_coordinate(self.read(time) + seconds)), tick: Count(time.tick) }
    }
}
