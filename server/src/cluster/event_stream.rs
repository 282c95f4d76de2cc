//! Keeps an event stream open while its world moves.
//!
//! The reader's node asks the next owner for what follows the last event that it passed on. What that owner no longer
//! has comes as a `gap`, as for any reader who is behind.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::{Body, BodyDataStream},
    http::StatusCode,
    response::Response,
};
use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, stream};
use tokio::{
    select,
    time::{sleep, timeout},
};

use super::{Cluster, errand::Errand, forward::Cargo};
use crate::limits::{KEEP_ALIVE, STORE_RETRY};

/// On an owner's answer: the number after which its stream of events starts.
pub(crate) const STREAM_START: &str = "spritecast-after";
const LAST_ID: &str = "last-event-id";

struct Reader {
    cluster: Arc<Cluster>,
    errand: Errand,
    birth: Option<u64>,
    /// The number of the last event that was passed on.
    after: String,
    parts: Option<BodyDataStream>,
    /// The beginning of an event. A stream may break before its end.
    pending: BytesMut,
}

impl Cluster {
    /// Any answer but an event stream is left as it is.
    pub(super) fn keep_streaming(
        self: &Arc<Self>,
        errand: Errand,
        birth: Option<u64>,
        mut response: Response,
        revoked: impl Future<Output = ()> + Send + 'static,
    ) -> Response {
        let Some(after) = response.headers_mut().remove(STREAM_START) else { return response };
        let (after, cluster) = (String::from_utf8_lossy(after.as_bytes()).into(), Arc::clone(self));
        response.map(|body| {
            let (app, parts) = (Arc::clone(&cluster.app), Some(body.into_data_stream()));
            let reader = Reader { cluster, errand, birth, after, parts, pending: BytesMut::new() };
            let parts = stream::unfold(reader, async |mut reader| Some((reader.next().await?, reader)));
            let ended = async move {
                select! {
                    () = revoked => {}
                    () = app.stopping() => {}
                }
            };
            // Looking for an owner takes longer than a proxy may wait.
            let lively = stream::unfold(Box::pin(parts), async |mut parts| {
                let part = timeout(KEEP_ALIVE * 5 / 4, parts.next()).await;
                Some((part.unwrap_or(Some(Bytes::from_static(b": keep-alive\n\n")))?, parts))
            });
            Body::from_stream(lively.take_until(ended).map(Ok::<_, Infallible>))
        })
    }
}

impl Reader {
    /// Whole events, unless the world is deleted.
    async fn next(&mut self) -> Option<Bytes> {
        loop {
            let Some(parts) = &mut self.parts else {
                self.reopen().await?;
                continue;
            };
            let Some(Ok(part)) = parts.next().await else {
                self.parts = None;
                self.pending.clear();
                continue;
            };
            self.pending.extend_from_slice(&part);
            if let Some(end) = self.pending.windows(2).rposition(|pair| pair == b"\n\n") {
                let whole = self.pending.split_to(end + 2).freeze();
                if let Some(id) = whole.rsplit(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"id: ")) {
                    self.after = String::from_utf8_lossy(id).into();
                }
                return Some(whole);
            }
        }
    }

    /// One try. None if the world is gone for good.
    async fn reopen(&mut self) -> Option<()> {
        self.errand.headers.0.retain(|(name, _)| name != LAST_ID);
        self.errand.headers.0.push((LAST_ID.into(), self.after.clone()));
        match self.cluster.deliver(&self.errand, Cargo::Whole(Bytes::new())).await {
            Ok((birth, response)) if birth != self.birth || response.status() == StatusCode::NOT_FOUND => return None,
            Ok((_, response)) if response.status() == StatusCode::OK => {
                self.parts = Some(response.into_body().into_data_stream());
            }
            _ => sleep(STORE_RETRY).await,
        }
        Some(())
    }
}
