//! The error for a message that cannot be decoded, and the checks that raise it.

use super::VERSION;

/// A message that cannot be decoded. The connection that carried it cannot be used any further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The first message was not a hello.
    #[error("this is not a spritecast stream: check the address")]
    NotSpritecast,
    /// The hello named another version of the format.
    #[error("the server speaks version {0} of the stream and this client version {VERSION}: upgrade the older one")]
    Version(u8),
    /// The message breaks the format. The text says how.
    #[error("malformed message: {0}")]
    Malformed(&'static str),
    /// The message needs more memory or work than a limit allows. The text names the limit.
    #[error("the stream exceeds the limit on {0}")]
    Limit(&'static str),
}

/// Returns [`DecodeError::Malformed`] with `reason`, unless `condition` holds.
#[inline]
pub(crate) fn ensure(condition: bool, reason: &'static str) -> Result<(), DecodeError> {
    if condition { Ok(()) } else { Err(DecodeError::Malformed(reason)) }
}

/// Returns [`DecodeError::Limit`] with `name`, unless `amount` is at most `limit`.
#[inline]
pub(crate) fn ensure_at_most(amount: u64, limit: u64, name: &'static str) -> Result<(), DecodeError> {
    if amount <= limit { Ok(()) } else { Err(DecodeError::Limit(name)) }
}
