//! The resources and counters that all channels and connections of one server share.

use std::sync::atomic::AtomicU64;

use spritecast_runtime::{
    EncoderPool,
    memory::{MemoryBudget, OutgoingBytes},
};

use super::wake_queue::WakeQueue;

pub(super) struct Shared {
    pub counters: StreamCounters,
    pub budget: MemoryBudget,
    pub outgoing: OutgoingBytes,
    pub encoders: EncoderPool,
    pub wakes: WakeQueue,
}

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
