//! What the metrics say of the streams.

use std::sync::atomic::AtomicU64;

/// Totals over all streams since the server started.
#[derive(Default)]
pub(crate) struct StreamCounters {
    /// Includes the WebSocket frame headers.
    pub bytes_sent: AtomicU64,
    /// A frame counts once for each viewer that it is sent to.
    pub frames_sent: AtomicU64,
    /// Frames that were not sent to a viewer because that viewer was behind.
    pub skipped_frames: AtomicU64,
}
