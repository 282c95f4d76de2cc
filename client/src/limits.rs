//! The time-outs and size limits of the client library.

use std::time::Duration;

/// How often the client checks that the server has sent something. A server does so at least every few seconds.
pub(crate) const SILENCE_CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// The connection counts as lost after this many checks in a row without a message. Checks are counted, and not
/// seconds, so that a process which was suspended does not drop a good connection when it resumes.
pub(crate) const MAX_SILENT_CHECKS: u32 = 3;
/// The longest WebSocket message that the client accepts.
pub(crate) const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// The acknowledgement of a frame shorter than this may wait for the next frames.
pub(crate) const SMALL_FRAME_BYTES: usize = 1 << 10;
/// The most that is read from the socket at once.
pub(crate) const SOCKET_BUFFER_BYTES: usize = 64 << 10;
/// The most that the WebSocket takes of that at once. It is small, because tungstenite clears so much before every read.
pub(crate) const READ_BUFFER_BYTES: usize = 512;
/// The most outgoing data that is buffered while the server does not read.
pub(crate) const MAX_WRITE_BUFFER_BYTES: usize = 64 << 10;
