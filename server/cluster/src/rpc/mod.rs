//! Two-way message streams between nodes, over plain NATS messages that are not stored.
//!
//! A stream delivers its messages in order and without loss, or it breaks. Its sender waits while its receiver is a
//! full window behind, so a slow receiver holds up only its own stream. Large messages also share a window in
//! bytes with all streams to the same node. That one opens as they arrive, whether or not they are read.

mod endpoint;
mod packet;
mod stream;

pub(crate) use self::{
    endpoint::RpcEndpoint,
    stream::{RpcError, RpcStream},
};
