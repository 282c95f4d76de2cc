//! Sends worlds to their viewers over WebSocket.
//!
//! ```text
//! ViewSource ─ display lists ─► Channel, one for each view ─ shared bytes ─► Subscriber ─► connection, one for each viewer
//! ```
//!
//! Channels draw and encode on the threads of the [`EncoderPool`]. Connections run on the I/O threads, and only move bytes.

mod channel;
mod connection;
mod ending;
mod footprint;
mod framing;
mod input;
mod lineup;
mod subscriber;
mod websocket;

use std::sync::atomic::AtomicU64;

use spritecast_runtime::{
    EncoderPool, lock,
    memory::{MemoryBudget, OutgoingBytes},
};

pub(crate) use self::{connection::Connection, framing::Framing, lineup::Streams};

/// What all channels of one server share.
struct Resources {
    counters: Counters,
    budget: MemoryBudget,
    outgoing: OutgoingBytes,
    encoders: EncoderPool,
}

/// Totals over all streams since the server started.
#[derive(Default)]
pub(crate) struct Counters {
    /// With the WebSocket's headers.
    pub bytes_sent: AtomicU64,
    /// Each viewer counts.
    pub frames_sent: AtomicU64,
    /// Frames that a viewer was spared because it was behind.
    pub skipped_frames: AtomicU64,
}
