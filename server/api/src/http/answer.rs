//! The types that handlers return. Each becomes a response.

use std::{
    io::{self, Write},
    marker::PhantomData,
};

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::Response,
};
use serde::Serialize;
use spritecast_engine::{ObjectView, PictureFormat, spec::json};
use spritecast_runtime::{
    Reply, RequestMemory, Version,
    limits::{SHORT_LIST, SMALL_MEMORY},
    memory::{OutOfMemory, OutgoingBytes, Priority},
};

use super::{preconditions::entity_tag, problem::Problem};

pub(super) const JSON: &str = "application/json";
/// The header that marks the repeated answer to a write with an idempotency key.
const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");

/// Room for the JSON of an ordinary object.
const USUAL_ANSWER: usize = 256;

/// What a handler returns.
pub(super) trait Answer: Send + 'static {
    /// A large body has to be tracked by `outgoing`, so that it counts against the memory budget until it is sent.
    fn into_response(self, outgoing: &OutgoingBytes) -> Response;
}

/// The answer to a write. It goes through the service, which stores it if the request has an idempotency key.
pub(super) trait WriteAnswer: 'static {
    fn into_reply(self) -> Reply;
}

/// A 200 with a body of this media type.
pub(super) fn respond(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// A `T` that has been serialised.
pub(super) struct Json<T>(Vec<u8>, PhantomData<fn() -> T>);

impl<T: Serialize> Json<T> {
    pub fn from_text(text: &str) -> Self {
        Self(text.into(), PhantomData)
    }

    pub fn new(value: &T) -> Self {
        let mut bytes = Vec::with_capacity(USUAL_ANSWER);
        json::write(&mut bytes, value).expect("the value is plain JSON");
        // The line end keeps a shell's prompt off the answer's line.
        bytes.push(b'\n');
        Self(bytes, PhantomData)
    }
}

impl Json<ObjectView> {
    /// The answer with the object's version. Without its line end, this text is what [`Version::of_object`] would hash.
    pub fn tagged(self) -> Tagged<Self> {
        Tagged(Version::of_bytes(self.0.trim_ascii_end()), self)
    }
}

impl<T: Serialize + Send + 'static> Json<T> {
    /// For a value that holds a list of so many `items`. A long text may be refused memory, so this is only for reads.
    pub async fn of_list(memory: &RequestMemory, items: usize, value: T) -> Result<Self, Problem> {
        if items <= SHORT_LIST {
            let mut buffer = SmallBuffer(Vec::with_capacity(USUAL_ANSWER));
            if json::write(&mut buffer, &value).is_ok() {
                buffer.0.push(b'\n');
                return Ok(Self(buffer.0, PhantomData));
            }
        }
        let serialise = move |memory: &RequestMemory| {
            let mut buffer = ReservedBuffer::new(memory);
            json::write(&mut buffer, &value).ok();
            buffer.finish().map(|bytes| Self(bytes, PhantomData))
        };
        memory.run_blocking(serialise).await
    }
}

/// A buffer that takes no more than a request may have without asking.
struct SmallBuffer(Vec<u8>);

impl Write for SmallBuffer {
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        if self.0.len() + part.len() >= SMALL_MEMORY {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.0.write(part)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A buffer that reserves memory before it grows.
struct ReservedBuffer<'a> {
    bytes: Vec<u8>,
    memory: &'a RequestMemory,
    /// What the request had reserved before, for other things.
    reserved_before: usize,
    refusal: Option<OutOfMemory>,
}

impl<'a> ReservedBuffer<'a> {
    fn new(memory: &'a RequestMemory) -> Self {
        Self { bytes: Vec::new(), memory, reserved_before: memory.bytes(), refusal: None }
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> io::Result<()> {
        let capacity = 2 * needed;
        if let Err(refusal) = self.memory.blocking_reserve(Priority::Essential, self.reserved_before + capacity) {
            self.refusal = Some(refusal);
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.bytes.reserve_exact(capacity - self.bytes.len());
        Ok(())
    }

    /// The text with a line end, unless any write was refused memory.
    fn finish(mut self) -> Result<Vec<u8>, Problem> {
        self.write_all(b"\n").ok();
        self.bytes.shrink_to_fit();
        self.refusal.map_or(Ok(self.bytes), |refusal| Err(refusal.into()))
    }
}

impl Write for ReservedBuffer<'_> {
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        let needed = self.bytes.len() + part.len();
        if needed > self.bytes.capacity() {
            self.grow(needed)?;
        }
        self.bytes.extend_from_slice(part);
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: 'static> Answer for Json<T> {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        respond(JSON, outgoing.track(self.0.into()))
    }
}

fn json_reply(status: StatusCode, body: Vec<u8>) -> Reply {
    // An `ETag` may follow.
    let mut headers = Vec::with_capacity(2);
    headers.push(("content-type".into(), JSON.into()));
    Reply { status: status.as_u16(), headers, body, is_replayed: false }
}

impl<T: 'static> WriteAnswer for Json<T> {
    fn into_reply(self) -> Reply {
        json_reply(StatusCode::OK, self.0)
    }
}

/// A 201.
pub(super) struct Created<T>(pub Json<T>);

impl<T: 'static> WriteAnswer for Created<T> {
    fn into_reply(self) -> Reply {
        json_reply(StatusCode::CREATED, self.0.0)
    }
}

/// The answer to a `PUT`: 201 if it created something, and 200 if it replaced it.
pub(super) struct PutAnswer<T> {
    created: bool,
    json: Json<T>,
}

impl<T: Serialize> PutAnswer<T> {
    pub fn new(created: bool, value: &T) -> Self {
        Self { created, json: Json::new(value) }
    }
}

impl<T: 'static> WriteAnswer for PutAnswer<T> {
    fn into_reply(self) -> Reply {
        json_reply(if self.created { StatusCode::CREATED } else { StatusCode::OK }, self.json.0)
    }
}

/// An answer with the `ETag` of what it shows.
pub(super) struct Tagged<A>(pub Version, pub A);

impl<A: Answer> Answer for Tagged<A> {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        let mut response = self.1.into_response(outgoing);
        let tag = HeaderValue::try_from(entity_tag(self.0)).expect("hex digits fit a header");
        response.headers_mut().insert(header::ETAG, tag);
        response
    }
}

impl<A: WriteAnswer> WriteAnswer for Tagged<A> {
    fn into_reply(self) -> Reply {
        let mut reply = self.1.into_reply();
        reply.headers.push(("etag".into(), entity_tag(self.0).into()));
        reply
    }
}

/// A 204.
pub(super) struct NoContent;

impl WriteAnswer for NoContent {
    fn into_reply(self) -> Reply {
        Reply { status: StatusCode::NO_CONTENT.as_u16(), ..Reply::default() }
    }
}

/// An `A` that has come back from the service, once its write was stored.
pub(super) struct Written<A>(Reply, PhantomData<fn() -> A>);

impl<A> Written<A> {
    pub fn new(reply: Reply) -> Self {
        Self(reply, PhantomData)
    }
}

impl<A: WriteAnswer> Answer for Written<A> {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        response_of(self.0, outgoing)
            .unwrap_or_else(|| axum::response::IntoResponse::into_response(Problem::internal()))
    }
}

fn response_of(Reply { status, headers, body, is_replayed }: Reply, outgoing: &OutgoingBytes) -> Option<Response> {
    let mut response = Response::new(outgoing.track(body.into()).into());
    *response.status_mut() = status.try_into().ok()?;
    for (name, value) in headers {
        // The usual headers need no parsing.
        let (name, value) = match &*name {
            "content-type" if value == JSON => (header::CONTENT_TYPE, const { HeaderValue::from_static(JSON) }),
            "etag" => (header::ETAG, value.into_owned().try_into().ok()?),
            name => (name.parse().ok()?, value.into_owned().try_into().ok()?),
        };
        response.headers_mut().append(name, value);
    }
    if is_replayed {
        response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    }
    Some(response)
}

/// An image file.
pub(super) struct Picture(pub PictureFormat, pub Vec<u8>);

impl Answer for Picture {
    fn into_response(self, outgoing: &OutgoingBytes) -> Response {
        let media_type = match self.0 {
            PictureFormat::Png => "image/png",
            PictureFormat::Bmp => "image/bmp",
        };
        respond(media_type, outgoing.track(self.1.into()))
    }
}
