//! Keeps a stream of server-sent events open while its world moves to another node.
//!
//! When the stream from the owner breaks, the reader's node asks the next owner for the events after the last one that it
//! passed on. Events that the new owner does not have come as a `gap`, as they do for any reader who is behind.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::{Body, BodyDataStream},
    http::StatusCode,
    response::Response,
};
use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, stream};
use spritecast_cluster::{ForwardOptions, ForwardedRequest, RequestBody, RequestForwarder};
use spritecast_runtime::limits::STORE_RETRY;
use tokio::time::{sleep, timeout};

use super::long_poll_wait;
use crate::{http::call::Call, limits::KEEP_ALIVE};

/// The header in which an owner says after which event number its stream starts. Readers never see it.
pub(in crate::http) const STREAM_START: &str = "spritecast-after";
pub(in crate::http) const LAST_EVENT_ID: &str = "last-event-id";
/// What a stream sends when it has been silent for a while.
pub(in crate::http) const KEEP_ALIVE_COMMENT: &[u8] = b": keep-alive\n\n";

/// Reads the events of one world from whichever node owns it.
struct ResumingReader {
    forwarder: Arc<dyn RequestForwarder>,
    request: ForwardedRequest,
    /// Tells the world from a later one of the same name.
    incarnation: Option<u64>,
    /// The number of the last event that was passed on.
    last_id: String,
    /// `None` while there is no stream from an owner.
    upstream: Option<BodyDataStream>,
    /// The start of an event whose end has not arrived yet.
    partial_event: BytesMut,
}

/// Makes an owner's event stream outlast that owner. Any other response is returned as it is.
pub(super) fn resume_on_failover(
    forwarder: &Arc<dyn RequestForwarder>,
    call: &Call,
    request: ForwardedRequest,
    incarnation: Option<u64>,
    mut response: Response,
) -> Response {
    let Some(start) = response.headers_mut().remove(STREAM_START) else { return response };
    let (revoked, shutdown) = (call.app.access.revoked(&call.grant, &request.world), call.app.shutdown.clone());
    let ended = async move { shutdown.run_until_cancelled(revoked).await };
    response.map(|body| {
        let reader = ResumingReader {
            forwarder: Arc::clone(forwarder),
            request,
            incarnation,
            last_id: String::from_utf8_lossy(start.as_bytes()).into(),
            upstream: Some(body.into_data_stream()),
            partial_event: BytesMut::new(),
        };
        let events = stream::unfold(reader, async |mut reader| Some((reader.next().await?, reader)));
        // Finding the next owner can take longer than a proxy lets a stream be silent.
        let with_keep_alives = stream::unfold(Box::pin(events), async |mut events| {
            let part = timeout(KEEP_ALIVE * 5 / 4, events.next()).await;
            Some((part.unwrap_or(Some(Bytes::from_static(KEEP_ALIVE_COMMENT)))?, events))
        });
        Body::from_stream(with_keep_alives.take_until(ended).map(Ok::<_, Infallible>))
    })
}

impl ResumingReader {
    /// One or more whole events. `None` once the world is deleted.
    async fn next(&mut self) -> Option<Bytes> {
        loop {
            let Some(upstream) = &mut self.upstream else {
                self.reconnect().await?;
                continue;
            };
            let Some(Ok(part)) = upstream.next().await else {
                self.upstream = None;
                self.partial_event.clear();
                continue;
            };
            self.partial_event.extend_from_slice(&part);
            if let Some(end) = self.partial_event.windows(2).rposition(|pair| pair == b"\n\n") {
                let events = self.partial_event.split_to(end + 2).freeze();
                if let Some(id) = events.rsplit(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"id: ")) {
                    self.last_id = String::from_utf8_lossy(id).into();
                }
                return Some(events);
            }
        }
    }

    /// Tries once to open a stream from the present owner. `None` if the world is deleted.
    async fn reconnect(&mut self) -> Option<()> {
        let headers = &mut self.request.headers.0;
        headers.retain(|(name, _)| name != LAST_EVENT_ID);
        headers.push((LAST_EVENT_ID.into(), self.last_id.clone()));
        let options =
            ForwardOptions { assigns_owner: false, extra_wait: long_poll_wait(&self.request).unwrap_or_default() };
        match self.forwarder.forward(&self.request, RequestBody::Whole(Bytes::new()), options).await {
            Ok((incarnation, response))
                if incarnation != self.incarnation || response.status() == StatusCode::NOT_FOUND =>
            {
                return None;
            }
            Ok((_, response)) if response.status() == StatusCode::OK => {
                self.upstream = Some(response.into_body().into_data_stream());
            }
            _ => sleep(STORE_RETRY).await,
        }
        Some(())
    }
}
