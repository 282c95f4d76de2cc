//! Sends a request to the owner of its world, which may be this node, and tries again if the world has moved.

use std::{borrow::Cow, future::pending, sync::Arc, time::Duration};

use axum::{http::StatusCode, response::Response};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use spritecast_engine::spec::Name;
use spritecast_nats::{Backoff, LeaseBucket, Nats};
use spritecast_runtime::{ServiceError, limits::OWNER_WAIT};
use tokio::{select, time::Instant};

use super::{
    body::{BodyStream, RequestBody, receive_body, send_parts},
    executor::RequestExecutor,
};
use crate::{
    messages::{ForwardedRequest, HttpMessage, RpcCall},
    rpc::{RpcEndpoint, RpcError, RpcStream},
    state::entry::Key,
    store::Catalog,
};

/// Takes requests to the owners of their worlds. The [`super::RequestHandler`] of the owner answers them.
pub trait RequestForwarder: Send + Sync {
    /// Has a request answered by the owner of its world, which may be this node. The response comes with the
    /// incarnation of the world that gave it: a number that tells the world from a later one of the same name.
    fn forward<'a>(
        &'a self,
        request: &'a ForwardedRequest,
        body: RequestBody,
        options: ForwardOptions,
    ) -> BoxFuture<'a, Result<(Option<u64>, Response), ServiceError>>;
}

/// What the route of a request says about forwarding it.
#[derive(Clone, Copy, Default)]
pub struct ForwardOptions {
    /// If the world has no owner, it gets one, since the request may create it or needs its journal.
    pub assigns_owner: bool,
    /// How much longer than usual the caller is willing to wait for an owner, as a long poll is.
    pub extra_wait: Duration,
}

pub(crate) struct Forwarder {
    pub nats: Arc<Nats>,
    pub bucket: Arc<LeaseBucket>,
    pub catalog: Catalog,
    pub endpoint: Arc<RpcEndpoint>,
    pub executor: Arc<RequestExecutor>,
}

impl Forwarder {
    /// Returns the response, and the incarnation of the world that gave it.
    pub async fn forward(
        &self,
        request: &ForwardedRequest,
        mut body: RequestBody,
        options: ForwardOptions,
    ) -> Result<(Option<u64>, Response), ServiceError> {
        let world = &request.world;
        let deadline = Instant::now() + OWNER_WAIT + options.extra_wait;
        let mut backoff = Backoff::default();
        let mut assignment = self.catalog.cached_assignment(world).await?;
        loop {
            let owner = assignment.map(|assignment| assignment.node.process);
            let is_local = owner == Some(self.endpoint.process());
            // An owner that is cut off from NATS answers reads for as long as its lease is valid.
            if request.is_write() || !is_local {
                self.nats.check_connected()?;
            }
            let response = match owner {
                Some(_) if is_local => self.executor.execute(request, &mut || body.take_for_handler()).await,
                Some(process) => self.call_owner(process, request, &mut body).await?,
                None if options.assigns_owner => {
                    self.assign_new_world(world).await?;
                    None
                }
                None => self.executor.execute_unassigned(request, &mut || body.take_for_handler()).await,
            };
            if let Some(response) = response {
                return Ok((assignment.map(|assignment| assignment.incarnation), response));
            }
            if matches!(body, RequestBody::Consumed) || Instant::now() >= deadline {
                return Err(self.bucket.why_no_owner(assignment));
            }
            let latest = self.catalog.assignment(world).await?;
            if latest == assignment {
                backoff.wait().await;
            }
            assignment = latest;
        }
    }

    /// Gives a world its first assignment, unless another request has done so.
    async fn assign_new_world(&self, world: &Name) -> Result<(), ServiceError> {
        let entry = self.bucket.read(&Key::World(world.clone())).await?;
        if entry.exists() { Ok(()) } else { self.bucket.assign_new(world, entry.revision).await }
    }

    /// Runs the request on another node. `None` if it has certainly changed nothing, and the owner has to be looked up
    /// again.
    async fn call_owner(
        &self,
        process: u64,
        request: &ForwardedRequest,
        body: &mut RequestBody,
    ) -> Result<Option<Response>, ServiceError> {
        let stream = self.endpoint.open(process);
        let mut may_have_run = true;
        match send_request(&stream, request, body, &mut may_have_run).await {
            Ok((HttpMessage::Head { status, headers, last }, bytes)) => {
                let mut response = Response::new(if last {
                    stream.finish();
                    bytes.into()
                } else {
                    receive_body(Arc::new(stream), false)
                });
                *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
                *response.headers_mut() = headers.to_map();
                Ok(Some(response))
            }
            Err(RpcError::Closed) if request.is_write() && may_have_run => Err(ServiceError::OwnerLost),
            _ => Ok(None),
        }
    }
}

/// Sends a request with its body, and returns the owner's answer. `may_have_run` is false for as long as the owner
/// waits for the rest of the body.
async fn send_request(
    stream: &RpcStream,
    request: &ForwardedRequest,
    body: &mut RequestBody,
    may_have_run: &mut bool,
) -> Result<(HttpMessage, Bytes), RpcError> {
    let whole_body = if let RequestBody::Whole(bytes) = body { Some(bytes.clone()) } else { None };
    let call = RpcCall::Http { request: Cow::Borrowed(request), includes_body: whole_body.is_some() };
    stream.send(&call, &whole_body.unwrap_or_default()).await?;
    let answer = stream.receive().await?;
    if !matches!(answer, (HttpMessage::Continue, _)) {
        return Ok(answer);
    }
    let upload = body.take_upload().ok_or(RpcError::Closed)?;
    *may_have_run = false;
    let uploaded = async {
        // After a failure, the owner's answer or the broken stream ends the wait.
        if send_upload(stream, upload).await.is_err() {
            pending().await
        }
    };
    select! {
        early_answer = stream.receive() => return early_answer,
        () = uploaded => *may_have_run = true,
    }
    stream.receive().await
}

async fn send_upload(stream: &RpcStream, mut upload: BodyStream) -> Result<(), RpcError> {
    while let Some(part) = upload.next().await {
        let Ok(part) = part else {
            stream.send(&HttpMessage::Abort, &[]).await?;
            return Err(RpcError::Closed);
        };
        send_parts(stream, &part).await?;
    }
    stream.send(&HttpMessage::Part { last: true }, &[]).await
}
