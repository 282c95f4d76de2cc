//! The kinds of answer. Each describes itself.

use std::{
    io::{self, Write},
    marker::PhantomData,
};

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};
use spritecast_engine::{Outcome, PictureFormat, encode_picture};
use spritecast_protocol::Pixmap;

use super::{Call, Problem, tab::Tab};
use crate::{
    app::SHORT_LIST,
    memory::{Full, Need, until_sent},
};

pub(crate) trait Answer: Send + 'static {
    fn into_response(self) -> Response;

    /// OpenAPI responses, by status.
    fn describe(generator: &mut SchemaGenerator) -> Value;
}

/// A 200 with a body of this media type.
pub(crate) fn respond(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn describe_json<T: JsonSchema>(description: &str, generator: &mut SchemaGenerator) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": generator.subschema_for::<T>() } } })
}

/// A `T` that is already written.
pub(crate) struct Json<T>(Vec<u8>, PhantomData<fn() -> T>);

impl<T: Serialize> Json<T> {
    pub fn new(value: &T) -> Self {
        let mut bytes = serde_json::to_vec(value).expect("an answer is plain JSON");
        // It keeps a shell's prompt off the answer's line.
        bytes.push(b'\n');
        Self(bytes, PhantomData)
    }
}

impl<T: Serialize + Send + 'static> Json<T> {
    /// For a value that holds a list of `length` items. It may be refused memory, so it is not for the answer to a write.
    pub async fn of_list(call: &Call, length: usize, value: T) -> Result<Self, Problem> {
        if length <= SHORT_LIST {
            return Ok(Self::new(&value));
        }
        let write = move |tab: &Tab| {
            let mut text = Text { bytes: Vec::new(), before: tab.bytes(), tab };
            let written = serde_json::to_writer(&mut text, &value).map_err(io::Error::from);
            written.and_then(|()| text.write_all(b"\n")).map_err(|_| Full)?;
            Ok(Self(text.bytes, PhantomData))
        };
        call.tab.off_thread(write).await
    }
}

/// Text that grows only as far as there is memory.
struct Text<'a> {
    bytes: Vec<u8>,
    tab: &'a Tab,
    /// What the tab held for other things.
    before: usize,
}

impl Write for Text<'_> {
    #[inline]
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + part.len() > self.bytes.capacity() {
            let capacity = 2 * (self.bytes.len() + part.len());
            self.tab.hold_now(Need::Upkeep, self.before + capacity).map_err(io::Error::other)?;
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        self.bytes.extend_from_slice(part);
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: JsonSchema + 'static> Answer for Json<T> {
    fn into_response(self) -> Response {
        respond("application/json", until_sent(self.0))
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({ "200": describe_json::<T>("Done.", generator) })
    }
}

/// A 201.
pub(crate) struct Created<T>(pub Json<T>);

impl<T: JsonSchema + 'static> Answer for Created<T> {
    fn into_response(self) -> Response {
        let mut response = self.0.into_response();
        *response.status_mut() = StatusCode::CREATED;
        response
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({ "201": describe_json::<T>("Created.", generator) })
    }
}

/// The answer to a `PUT`: 201 or 200.
pub(crate) struct Stored<T> {
    pub created: bool,
    pub json: Json<T>,
}

impl<T: Serialize> Stored<T> {
    pub fn new(outcome: &Outcome, value: &T) -> Self {
        let created = matches!(outcome, Outcome::Stored { created: true } | Outcome::Object { created: true, .. });
        Self { created, json: Json::new(value) }
    }
}

impl<T: JsonSchema + 'static> Answer for Stored<T> {
    fn into_response(self) -> Response {
        if self.created { Created(self.json).into_response() } else { self.json.into_response() }
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({ "200": describe_json::<T>("Replaced.", generator), "201": describe_json::<T>("Created.", generator) })
    }
}

/// A 204.
impl Answer for () {
    fn into_response(self) -> Response {
        axum::response::IntoResponse::into_response(StatusCode::NO_CONTENT)
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "204": { "description": "Done." } })
    }
}

/// An image file.
pub(crate) struct Picture(PictureFormat, Vec<u8>);

impl Picture {
    /// What a picture takes on its way to a file: its straight pixels, and a file that may be as large.
    pub fn memory(pixels: u64) -> usize {
        8 * pixels as usize
    }

    /// This is slow.
    pub fn encode(picture: &Pixmap, format: PictureFormat) -> Result<Self, Problem> {
        Ok(Self(format, encode_picture(picture, format)?))
    }
}

impl Answer for Picture {
    fn into_response(self) -> Response {
        let media_type = match self.0 {
            PictureFormat::Png => "image/png",
            PictureFormat::Bmp => "image/bmp",
        };
        respond(media_type, until_sent(self.1))
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "The picture, with straight alpha.", "content": { "image/png": {}, "image/bmp": {} } } })
    }
}
