//! Every limit of the client library, by name.

use std::time::Duration;

/// From the first packet to the server's hello, or to its answer to a request.
pub(crate) const CONNECTING: Duration = Duration::from_secs(10);
/// How often a connection is checked for signs of life. A server sends something at least every few seconds.
pub(crate) const SILENCE_CHECK: Duration = Duration::from_secs(5);
/// Checks in a row that find no sign. Counting them, and not the time, forgives a process that was suspended.
pub(crate) const SILENT_CHECKS: u32 = 3;
/// The longest message that is taken from a server.
pub(crate) const MESSAGE_BYTES: usize = 1 << 20;
/// A frame that is shorter need not be acknowledged at once.
pub(crate) const LIGHT_FRAME_BYTES: usize = 1 << 10;
/// What one read from the socket takes.
pub(crate) const READ_BYTES: usize = 16 << 10;
/// What may wait for a server that does not read.
pub(crate) const UNSENT_BYTES: usize = 64 << 10;
/// What is read of the answer to a request.
pub(crate) const ANSWER_BYTES: u64 = 64 << 10;
/// What is repeated of a server's own words.
pub(crate) const QUOTED_CHARACTERS: usize = 500;
