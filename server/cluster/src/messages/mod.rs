//! The heads of the messages that nodes send each other over RPC streams.
//!
//! A cluster is upgraded one node at a time, so the serialised names must not change.

mod http;
mod relay;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use spritecast_engine::spec::Name;

pub use self::http::{ForwardedRequest, Headers};
pub(crate) use self::{
    http::HttpMessage,
    relay::{FrameMessage, OwnerMessage, RelayViewRequest, ViewerAck, ViewerUpdate},
};

/// The first message of a stream, which says what the stream is for.
#[derive(Serialize, Deserialize)]
pub(crate) enum RpcCall<'a> {
    /// Runs an HTTP request on the owner of its world. [`HttpMessage`]s follow in both directions.
    #[serde(rename = "Errand")]
    Http {
        #[serde(rename = "errand")]
        request: Cow<'a, ForwardedRequest>,
        /// Whether the bytes of this message are the whole body. If not, the owner has to ask for the body.
        #[serde(rename = "whole")]
        includes_body: bool,
    },
    /// Answered with `null`.
    Ping,
    /// Answered with [`WorldStatuses`] in pages, and then `null`.
    Statuses,
    /// The caller sends [`RelayViewRequest`]s, and the owner sends [`FrameMessage`]s.
    Frames {
        world: Name,
        #[serde(rename = "birth")]
        incarnation: u64,
        /// Whether the caller knows the `vector` codec. An owner that does not ignores this, and sends `sprites`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        vector: bool,
    },
    /// The caller sends lists of [`ViewerUpdate`]s, and the owner answers each with a [`ViewerAck`].
    #[serde(rename = "Seats")]
    Viewers {
        world: Name,
        #[serde(rename = "birth")]
        incarnation: u64,
        /// Whether the caller takes any [`OwnerMessage`]. An owner of the first release sends no notices anyway.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        notices: bool,
    },
}

/// Worlds that one node owns. A world without a status does not exist, or cannot be read.
pub(crate) type WorldStatuses = Vec<(Name, Option<Box<RawValue>>)>;
