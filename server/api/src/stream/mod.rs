//! Streams worlds to their viewers over WebSocket.
//!
//! ```text
//! ViewSource ─ display lists ─► Channel, one for each view ─ shared bytes ─► Subscriber ─► Connection, one for each viewer
//! ```
//!
//! Channels draw and encode on the threads of the [`EncoderPool`](spritecast_runtime::EncoderPool). Connections run on
//! the I/O threads, and only move bytes.

mod broadcaster;
mod channel;
mod close_reason;
mod connection;
mod control;
mod counters;
mod identity;
mod input;
mod memory;
mod outbox;
mod registry;
mod send_queue;
mod shared;
mod sound;
mod subscriber;
mod view_request;
mod websocket;

pub use self::registry::ChannelRegistry;
pub(crate) use self::{channel::Encoding, connection::Connection, counters::StreamCounters, identity::Identity};
