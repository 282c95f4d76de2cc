//! The resources and counters that all channels and connections of one server share.

use std::sync::Arc;

use spritecast_runtime::{
    EncoderPool,
    memory::{MemoryBudget, OutgoingBytes},
};

use super::{counters::StreamCounters, send_queue::SendQueue};

pub(super) struct Shared {
    pub counters: Arc<StreamCounters>,
    pub budget: MemoryBudget,
    pub outgoing: OutgoingBytes,
    pub encoders: EncoderPool,
    pub sends: SendQueue,
}
