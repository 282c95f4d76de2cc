//! Sends a request through the cluster to the owner of its world, and brings back the answer.

mod event_stream;

use std::{sync::Arc, time::Duration};

use axum::{http::header, response::Response};
use bytes::Bytes;
use futures_util::StreamExt;
use spritecast_cluster::{BODY_PART_BYTES, ForwardOptions, ForwardedRequest, Headers, RequestBody, RequestForwarder};
use spritecast_engine::spec::Name;
use tokio::select;

pub(super) use self::event_stream::{KEEP_ALIVE_COMMENT, LAST_EVENT_ID, STREAM_START};
use super::{
    access::unknown_token,
    call::{Call, CallParts},
    idempotency::KEY_HEADER,
    problem::Problem,
    route::AnsweredBy,
    upload::Upload,
};
use crate::limits::LONGEST_POLL;

/// How the query of a long poll says how long it waits.
const WAIT_PREFIX: &str = "wait=";

pub(super) async fn forward(
    forwarder: Arc<dyn RequestForwarder>,
    answered_by: AnsweredBy,
    world: Name,
    call: Call,
    upload: Upload,
) -> Result<Response, Problem> {
    let (mut request, body) = (forwarded_request(world, &call), forwarded_body(&call, upload).await?);
    let wait = long_poll_wait(&request);
    // The stored answer to a key outlasts its world, so a write with a key needs the world's journal in any case.
    let has_key = request.is_write() && call.head.headers.contains_key(&KEY_HEADER);
    let assigns_owner = answered_by == AnsweredBy::NewOwner || has_key;

    // The owner knows neither the token nor that this node stops, so a long poll has to be ended from here.
    let options = ForwardOptions { assigns_owner, extra_wait: wait.unwrap_or_default() };
    let answer = select! {
        answer = forwarder.forward(&request, body, options) => Some(answer),
        () = call.app.access.revoked(&call.grant, &request.world), if wait.is_some() => return Err(unknown_token()),
        () = call.app.shutdown.cancelled(), if wait.is_some() => None,
    };
    let (incarnation, response) = match answer {
        Some(answer) => answer?,
        None => {
            // A server that stops gives a long poll the events that there are.
            request.query.retain(|pair| !pair.starts_with(WAIT_PREFIX));
            forwarder.forward(&request, RequestBody::Whole(Bytes::new()), ForwardOptions::default()).await?
        }
    };
    Ok(event_stream::resume_on_failover(&forwarder, &call, request, incarnation, response))
}

/// The request without its token, which stays on this node.
fn forwarded_request(world: Name, CallParts { head, grant, .. }: &CallParts) -> ForwardedRequest {
    let is_token = |pair: &str| form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key == "token");
    let query = head.uri.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| !is_token(pair));
    ForwardedRequest {
        world,
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: query.map(Into::into).collect(),
        headers: Headers::from_map(&head.headers),
        role: grant.caller.role,
        name: grant.caller.name.clone(),
    }
}

/// A short body is read here, so that it can be sent again if the world moves. Any other is streamed.
async fn forwarded_body(call: &Call, upload: Upload) -> Result<RequestBody, Problem> {
    let waits_for_continue = call.head.headers.contains_key(header::EXPECT);
    match upload.length() {
        _ if call.head.method.is_safe() => Ok(RequestBody::Whole(Bytes::new())),
        Some(length) if !waits_for_continue && length <= BODY_PART_BYTES => {
            Ok(RequestBody::Whole(upload.without_unpacking().read(length, "its Content-Length").await?.bytes.into()))
        }
        _ => Ok(RequestBody::Streaming(upload.boxed())),
    }
}

/// How long a request is willing to wait, if it is a long poll. The owner refuses a wait that is no number.
fn long_poll_wait(request: &ForwardedRequest) -> Option<Duration> {
    let given = request.query.iter().find_map(|pair| pair.strip_prefix(WAIT_PREFIX)).filter(|_| !request.is_write())?;
    let wait = given.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Some(wait.unwrap_or_default().min(LONGEST_POLL))
}
