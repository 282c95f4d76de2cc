//! Runs a forwarded request on the node that owns its world.

use std::sync::Arc;

use axum::{
    body::{Body, HttpBody, to_bytes},
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture};
use spritecast_runtime::{ServiceError, WorldRegistry};
use tokio::select;

use super::body::{receive_body, send_parts};
use crate::{
    limits::BODY_PART_BYTES,
    messages::{ForwardedRequest, Headers, HttpMessage},
    ownership::OwnedWorlds,
    rpc::{RpcError, RpcStream},
};

/// The server's routes, as the cluster sees them. A handler answers from the worlds of this node, and forwards nothing.
pub trait RequestHandler: Send + Sync {
    fn handle(&self, request: &ForwardedRequest, body: Body) -> BoxFuture<'static, Response>;

    /// Whether the request creates or replaces its world, and so does not need the stored one.
    fn creates_world(&self, request: &ForwardedRequest) -> bool;

    /// The answer to a request that is refused before it is handled.
    fn refuse(&self, error: ServiceError) -> Response;
}

pub(crate) struct RequestExecutor {
    pub owned: Arc<OwnedWorlds>,
    pub registry: Arc<WorldRegistry>,
    pub handler: Box<dyn RequestHandler>,
}

impl RequestExecutor {
    /// Runs a request as the owner of its world. `None` if this node is not the owner, and then nothing was changed.
    /// `body` is called only if the request is run.
    pub(super) async fn execute(
        &self,
        request: &ForwardedRequest,
        body: &mut (dyn FnMut() -> Body + Send),
    ) -> Option<Response> {
        let owned = self.owned.open(&request.world).await?;
        if let Some(error) = owned.read_error()
            && !self.handler.creates_world(request)
            && !owned.exists()
        {
            return Some(self.handler.refuse(error.into()));
        }
        let _write = if request.is_write() { Some(owned.begin_write()?) } else { None };
        let response = self.handler.handle(request, body()).await;
        // What a write has stored is true whoever owns the world by now. A read or a refusal may be out of date.
        let is_final = request.is_write() && !response.status().is_client_error();
        (is_final || self.owned.may_answer(&owned).await).then_some(response)
    }

    /// Has the handler refuse a request for a world without an assignment, since only the handler knows which of the
    /// request's faults to name first. `None` while a world of that name still runs on this node.
    pub(super) async fn execute_unassigned(
        &self,
        request: &ForwardedRequest,
        body: &mut (dyn FnMut() -> Body + Send),
    ) -> Option<Response> {
        if self.registry.contains(&request.world) {
            return None;
        }
        Some(self.handler.handle(request, body()).await)
    }

    /// Answers a request from another node, and abandons it if the stream breaks. Without a `whole_body`, the body is
    /// fetched through the stream.
    pub async fn serve(
        &self,
        stream: RpcStream,
        request: &ForwardedRequest,
        whole_body: Option<Bytes>,
    ) -> Result<(), RpcError> {
        let stream = Arc::new(stream);
        let mut body = || match &whole_body {
            Some(bytes) => bytes.clone().into(),
            None => receive_body(Arc::clone(&stream), true),
        };
        let respond = async {
            match self.execute(request, &mut body).await {
                Some(response) => send_response(&stream, response).await,
                None => stream.send(&HttpMessage::Abort, &[]).await,
            }
        };
        select! {
            biased;
            () = stream.closed() => Ok(()),
            result = respond => result,
        }
    }
}

async fn send_response(stream: &RpcStream, response: Response) -> Result<(), RpcError> {
    let (head, body) = response.into_parts();
    let is_short = body.size_hint().exact().is_some_and(|length| length <= BODY_PART_BYTES as u64);
    let headers = Headers::from_map(&head.headers);
    let head = HttpMessage::Head { status: head.status.as_u16(), headers, last: is_short };
    if is_short {
        stream.send(&head, &to_bytes(body, BODY_PART_BYTES).await.map_err(|_| RpcError::Closed)?).await?;
        stream.finish();
        return Ok(());
    }
    stream.send(&head, &[]).await?;
    let mut parts = body.into_data_stream();
    while let Some(part) = parts.next().await {
        send_parts(stream, &part.map_err(|_| RpcError::Closed)?).await?;
    }
    stream.send(&HttpMessage::Part { last: true }, &[]).await
}
