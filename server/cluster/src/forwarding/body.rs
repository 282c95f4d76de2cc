//! Sends and receives the bodies of requests and responses over an RPC stream, in parts.

use std::{io, sync::Arc};

use axum::body::Body;
use bytes::Bytes;
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};

use crate::{
    limits::BODY_PART_BYTES,
    messages::HttpMessage,
    rpc::{RpcError, RpcStream},
};

/// The parts of a request's body, as they arrive from the client.
pub(super) type BodyStream = BoxStream<'static, Result<Bytes, axum::Error>>;

/// The body of a request that is being forwarded.
pub enum RequestBody {
    /// A short body, which can be sent again if the world moves.
    Whole(Bytes),
    /// A long body, which passes through as it arrives, once the owner asks for it.
    Streaming(BodyStream),
    /// A streaming body that has been passed on, so that the request cannot be sent again.
    Consumed,
}

impl RequestBody {
    /// Consumes a streaming body. Any other is left as it is.
    pub(super) fn take_upload(&mut self) -> Option<BodyStream> {
        match std::mem::replace(self, Self::Consumed) {
            Self::Streaming(upload) => Some(upload),
            other => {
                *self = other;
                None
            }
        }
    }

    /// The body for a handler on this node. A streaming one is consumed.
    pub(super) fn take_for_handler(&mut self) -> Body {
        match self {
            Self::Whole(bytes) => bytes.clone().into(),
            _ => Body::from_stream(self.take_upload().unwrap_or_else(|| stream::empty().boxed())),
        }
    }
}

/// Sends bytes that are not the end of their body.
pub(super) async fn send_parts(stream: &RpcStream, bytes: &[u8]) -> Result<(), RpcError> {
    for part in bytes.chunks(BODY_PART_BYTES) {
        stream.send(&HttpMessage::Part { last: false }, part).await?;
    }
    Ok(())
}

/// The body that the peer sends. If it has to be asked for, that happens when the body is first read.
pub(super) fn receive_body(stream: Arc<RpcStream>, must_ask: bool) -> Body {
    let parts = stream::try_unfold((Some(stream), must_ask), async |(stream, must_ask)| {
        let Some(stream) = stream else { return Ok(None) };
        if must_ask {
            stream.send(&HttpMessage::Continue, &[]).await?;
        }
        let (HttpMessage::Part { last }, bytes) = stream.receive().await? else { return Err(RpcError::Closed) };
        let rest = if last { None } else { Some(stream) };
        Ok(Some((bytes, (rest, false))))
    });
    Body::from_stream(parts.map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe)))
}
