//! Events: in pages, by long polling, and as a stream.

use std::{convert::Infallible, io::Write, sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, header},
    response::Response,
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};
use spritecast_engine::{
    Event, EventPage, EventQuery, EventType,
    spec::{Name, Seconds, Whole},
};
use tokio::time::{Instant, sleep_until};

use crate::{
    access::{Role, unknown_token},
    app::App,
    cluster::STREAM_START,
    http::{
        Call, Problem,
        answer::{Answer, Json, respond},
    },
    limits::{DEFAULT_PAGE, KEEP_ALIVE, PAGE, WAIT},
    memory::{Need, until_sent},
    runtime::{Refusal, WorldHandle},
};

const EVENT_STREAM: &str = "text/event-stream";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadQuery {
    /// Only those numbered above this: the `next` of the last answer. Default 0, and for a stream the present.
    after: Option<u64>,
    /// Only these types.
    r#type: Option<Vec<EventType>>,
    /// Only those about this object.
    id: Option<Name>,
    /// At most this many. Default 1,000.
    limit: Option<Whole<1, PAGE>>,
    /// Holds an empty answer back for this many seconds, at most an hour.
    wait: Option<Seconds>,
}

pub(super) enum Events {
    Page(Json<EventPage>),
    /// With what ends it early.
    Stream(Box<Reader>, BoxFuture<'static, ()>),
}

pub(super) async fn read(call: Call, given: ReadQuery, (): ()) -> Result<Events, Problem> {
    let query = EventQuery {
        after: given.after.unwrap_or(0),
        types: given.r#type.unwrap_or_default(),
        id: given.id,
        limit: given.limit.map_or(DEFAULT_PAGE, Whole::get) as usize,
        input_only_of: (call.grant.role < Role::Control).then(|| call.grant.name.iter().cloned().collect()),
    };
    let mut reader = Reader { app: Arc::clone(&call.app), world: call.world()?, query };
    let revoked = call.app.access.revoked(&call.grant, reader.world.name());
    if wants_stream(&call) {
        // A number from the future is one from before a restart. Waiting for it would pass over all that is new.
        let present = reader.world.read(|world| world.seq()).await?;
        reader.query.after = last_event_id(&call)?.or(given.after).map_or(present, |after| after.min(present));
        reader.query.limit = reader.query.limit.min(DEFAULT_PAGE as usize);
        return Ok(Events::Stream(Box::new(reader), revoked.boxed()));
    }
    let page = tokio::select! {
        page = reader.next_page(Duration::from_secs_f64(given.wait.map_or(0.0, Seconds::get)).min(WAIT)) => page?,
        () = revoked => return Err(unknown_token()),
    };
    call.tab.hold(Need::Upkeep, size_of_val(&page.events[..])).await?;
    Json::of_list(&call, page.events.len(), page).await.map(Events::Page)
}

fn wants_stream(call: &Call) -> bool {
    let mut accepted = call.head.headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.any(|types| types.to_ascii_lowercase().contains(EVENT_STREAM))
}

fn last_event_id(call: &Call) -> Result<Option<u64>, Problem> {
    let given = call.head.headers.get("last-event-id").filter(|value| !value.is_empty());
    let number = |value: &HeaderValue| value.to_str().ok()?.trim().parse().ok();
    let refusal = || Problem::invalid("Last-Event-ID: this is not an event's number; send the last `seq` that you got");
    given.map(|value| number(value).ok_or_else(refusal)).transpose()
}

/// A place in a world's events.
pub(super) struct Reader {
    app: Arc<App>,
    world: WorldHandle,
    query: EventQuery,
}

impl Reader {
    /// The next events. It is empty only after `wait`, or if the server is stopping.
    async fn next_page(&mut self, wait: Duration) -> Result<EventPage, Refusal> {
        let deadline = Instant::now() + wait;
        loop {
            let query = self.query.clone();
            let page = self.world.read(move |world| world.events(&query)).await?;
            self.query.after = self.query.after.max(page.next);
            if !page.events.is_empty() || Instant::now() >= deadline {
                return Ok(page);
            }
            tokio::select! {
                news = self.world.event_after(self.query.after) => news?,
                () = sleep_until(deadline) => return Ok(page),
                () = self.app.stopping() => return Ok(page),
            }
        }
    }

    /// The next part of the stream, unless it ends here.
    async fn next_part(mut self) -> Option<(Vec<u8>, Self)> {
        let app = Arc::clone(&self.app);
        let page = tokio::select! {
            biased;
            () = app.stopping() => return None,
            page = self.next_page(KEEP_ALIVE) => page.ok()?,
        };
        let part = match page.events.len() {
            0 => b": keep-alive\n\n".into(),
            _ => app.off_thread_if_long(page.events.len(), move || messages(&page.events)).await.ok()?,
        };
        Some((part, self))
    }
}

/// They have no `event:` line, which would keep them from a browser's `onmessage`.
fn messages(events: &[Event]) -> Vec<u8> {
    let mut text = Vec::new();
    for event in events {
        write!(text, "id: {}\ndata: ", event.seq).expect("memory can be written");
        serde_json::to_writer(&mut text, event).expect("an event is plain JSON");
        text.extend_from_slice(b"\n\n");
    }
    text
}

impl Answer for Events {
    fn into_response(self) -> Response {
        let (reader, revoked) = match self {
            Self::Page(page) => return page.into_response(),
            Self::Stream(reader, revoked) => (*reader, revoked),
        };
        let start = reader
            .app
            .cluster
            .get()
            .map(|_| (HeaderName::from_static(STREAM_START), HeaderValue::from(reader.query.after)));
        // Some clients and proxies pass the header on only with the first bytes of the body.
        let parts = stream::iter([b": open\n\n".to_vec()]).chain(stream::unfold(reader, Reader::next_part));
        let mut response = respond(
            EVENT_STREAM,
            Body::from_stream(parts.take_until(revoked).map(until_sent).map(Ok::<_, Infallible>)),
        );
        response.headers_mut().extend(start);
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        let mut answers = Json::<EventPage>::describe(generator);
        let example = "id: 7\ndata: {\"seq\":7,\"tick\":120,\"type\":\"spawned\",\"id\":\"ball\"}\n\n";
        answers["200"]["content"][EVENT_STREAM] = json!({ "example": example });
        answers
    }
}
