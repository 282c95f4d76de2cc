//! Why a message was refused.

use super::hello::VERSION;

/// A message that cannot be understood. The connection that carried it is of no further use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The first message was no hello.
    #[error("this is not a spritecast stream: check the address")]
    NotSpritecast,
    /// The hello named another version of the format.
    #[error("the server speaks version {0} of the stream and this client version {VERSION}: upgrade the older one")]
    Version(u8),
    /// It breaks the format in the way named.
    #[error("malformed message: {0}")]
    Malformed(&'static str),
    /// It asks for more memory or work than the limit named allows.
    #[error("the stream exceeds the limit on {0}")]
    Limit(&'static str),
}

/// Refuses a message unless `holds`.
#[inline]
pub(crate) fn ensure(holds: bool, fault: &'static str) -> Result<(), DecodeError> {
    if holds { Ok(()) } else { Err(DecodeError::Malformed(fault)) }
}

/// Refuses a message unless `amount` is at most `limit`.
#[inline]
pub(crate) fn within(amount: u64, limit: u64, name: &'static str) -> Result<(), DecodeError> {
    if amount <= limit { Ok(()) } else { Err(DecodeError::Limit(name)) }
}
