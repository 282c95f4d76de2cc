//! The two adapters of the world service: the HTTP API and the stream. It also has their limits and their metrics.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. Other programs use the HTTP API.

mod area;
mod http;
mod limits;
mod metrics;
mod stream;

pub use self::{
    area::{ViewArea, view_request},
    http::{Access, AccessError, AccessFlags, App, ForwardedHandler, Listeners},
    limits::{Limits, parse_seconds, parse_size},
    metrics::ServerMetrics,
    stream::ChannelRegistry,
};
