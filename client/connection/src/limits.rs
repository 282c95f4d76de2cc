//! The time-out and the size limits of a connection.

use std::time::Duration;

/// The longest time from starting to connect until the server's hello, or its HTTP response, has arrived.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The client stops reading the body of an HTTP error response once it has this much.
pub(crate) const MAX_ERROR_BODY_BYTES: usize = 64 << 10;
/// The most characters of a server's text that an error message repeats.
pub(crate) const MAX_QUOTED_CHARS: usize = 500;
