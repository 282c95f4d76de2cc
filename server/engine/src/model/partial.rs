//! Helpers for partial updates, in which a field may be absent, `null` or given.

use serde::{Deserialize, Deserializer};

/// Reads a field that is present, so that `null` (`Some(None)`) differs from an absent field (`None`).
pub(super) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<Option<T>>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

/// Applies what [`nullable`] read: an absent field changes nothing, and `null` restores the default.
pub(super) fn assign<T>(place: &mut T, given: Option<Option<T>>, default: T) {
    if let Some(value) = given {
        *place = value.unwrap_or(default);
    }
}
