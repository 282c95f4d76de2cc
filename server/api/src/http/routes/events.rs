//! Events: in pages, by long polling, and as a stream.

use std::{convert::Infallible, io::Write, sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::{HeaderValue, header},
    response::Response,
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use serde::Deserialize;
use spritecast_engine::spec::json;
use spritecast_engine::{
    Event, EventPage, EventQuery, EventType,
    spec::{Name, Seconds, Whole},
};

use crate::{
    http::{
        access::unknown_token,
        answer::{Answer, Json, respond},
        app::App,
        call::{Call, CallParts},
        forward::{KEEP_ALIVE_COMMENT, LAST_EVENT_ID, STREAM_START},
        problem::Problem,
    },
    limits::{KEEP_ALIVE, LONGEST_POLL, PAGE},
};
use spritecast_runtime::{EventReader, RequestMemory, ReservedPage, limits::DEFAULT_PAGE, memory::OutgoingBytes};

pub(super) const EVENT_STREAM: &str = "text/event-stream";

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ReadQuery {
    /// Only those numbered above this: the `next` of the last answer. Default 0, and for a stream the present.
    after: Option<u64>,
    /// Only these types.
    r#type: Option<Vec<EventType>>,
    /// Only those about this object.
    id: Option<Name>,
    /// At most this many. Default 1,000. A page of large events ends sooner.
    limit: Option<Whole<1, PAGE>>,
    /// Holds an empty answer back for this many seconds, at most an hour.
    wait: Option<Seconds>,
}

pub(super) enum Events {
    Page(Json<EventPage>),
    Stream(Box<EventStream>),
}

/// A stream of server-sent events that has not begun yet.
pub(super) struct EventStream {
    app: Arc<App>,
    memory: RequestMemory,
    reader: EventReader,
    /// Ends the stream when its token is removed.
    revoked: BoxFuture<'static, ()>,
    /// The node that has forwarded the request needs to know where the stream starts.
    is_forwarded: bool,
}

pub(super) async fn read(call: Call, given: ReadQuery, (): ()) -> Result<Events, Problem> {
    let request = call.request()?;
    let limit = given.limit.map_or(DEFAULT_PAGE, Whole::get) as usize;
    let (after, types) = (given.after.unwrap_or(0), given.r#type.unwrap_or_default());
    let query = EventQuery { after, types, id: given.id, limit, ..EventQuery::default() };
    let revoked = call.app.access.revoked(&call.grant, &request.world);
    if wants_stream(&call) {
        let query = EventQuery { limit: limit.min(DEFAULT_PAGE as usize), ..query };
        let mut reader = call.service().event_reader(&request, query)?;
        reader.seek(last_event_id(&call)?.or(given.after)).await?;
        let (CallParts { app, memory, is_forwarded, .. }, revoked) = (*call, revoked.boxed());
        return Ok(Events::Stream(Box::new(EventStream { app, memory, reader, revoked, is_forwarded })));
    }
    let wait = Duration::from_secs_f64(given.wait.map_or(0.0, Seconds::get)).min(LONGEST_POLL);
    let page = tokio::select! {
        page = call.service().events(&request, query, wait) => page?,
        () = revoked => return Err(unknown_token()),
    };
    Json::of_list(&call.memory, page.events.len(), page).await.map(Events::Page)
}

fn wants_stream(call: &Call) -> bool {
    let mut accepted = call.head.headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.any(|types| types.to_ascii_lowercase().contains(EVENT_STREAM))
}

fn last_event_id(call: &Call) -> Result<Option<u64>, Problem> {
    let given = call.head.headers.get(LAST_EVENT_ID).filter(|value| !value.is_empty());
    let number = |value: &HeaderValue| value.to_str().ok()?.trim().parse().ok();
    let refusal = || Problem::invalid("Last-Event-ID: this is not an event's number; send the last `seq` that you got");
    given.map(|value| number(value).ok_or_else(refusal)).transpose()
}

/// The next part of a stream: some events, or a comment that keeps it alive. `None` once the stream ends.
async fn next_part(app: &App, memory: &RequestMemory, reader: &mut EventReader) -> Option<Vec<u8>> {
    let ReservedPage { page, reservation } = tokio::select! {
        biased;
        () = app.shutdown.cancelled() => return None,
        page = reader.next_page(KEEP_ALIVE) => page.ok()?,
    };
    let part = match page.events.len() {
        0 => KEEP_ALIVE_COMMENT.into(),
        count => memory.run_blocking_if_long(count, move || messages(&page.events)).await.ok()?,
    };
    drop(reservation);
    Some(part)
}

/// Events as server-sent messages. They have no `event:` line, since a browser would then not pass them to `onmessage`.
fn messages(events: &[Event]) -> Vec<u8> {
    let mut text = Vec::new();
    for event in events {
        write!(text, "id: {}\ndata: ", event.seq).expect("memory can be written");
        json::write(&mut text, event).expect("an event is plain JSON");
        text.extend_from_slice(b"\n\n");
    }
    text.shrink_to_fit();
    text
}

impl Answer for Events {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        let EventStream { app, memory, reader, revoked, is_forwarded } = match self {
            Self::Page(page) => return page.into_response(outgoing),
            Self::Stream(stream) => *stream,
        };
        let (start, outgoing) = (reader.position(), outgoing.clone());
        let events = stream::unfold((app, memory, reader), async |(app, memory, mut reader)| {
            Some((next_part(&app, &memory, &mut reader).await?, (app, memory, reader)))
        });
        // Some clients and proxies pass the header on only with the first bytes of the body. The id lets a reader that
        // is cut off before its first event go on from here.
        let parts = stream::iter([format!(": open\nid: {start}\n\n").into_bytes()]).chain(events).take_until(revoked);
        let parts = parts.map(move |part| Ok::<_, Infallible>(outgoing.track(part.into())));
        let mut response = respond(EVENT_STREAM, Body::from_stream(parts));
        if is_forwarded {
            response.headers_mut().insert(STREAM_START, start.into());
        }
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }
}
