//! The browser viewer's page and files.

use std::{
    collections::BTreeMap,
    io::Write,
    sync::{LazyLock, OnceLock},
};

use axum::{
    http::{HeaderMap, HeaderValue, header},
    response::Response,
};
use flate2::{Compression, write::GzEncoder};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{
    answer::{Answer, Tagged, respond},
    call::Call,
    problem::Problem,
    query::NoQuery,
};
use spritecast_runtime::{Version, memory::OutgoingBytes};

// `wasm-unsafe-eval` lets the page's own scripts compile WebAssembly. It does not allow `eval`.
macro_rules! policy {
    ($more:literal) => {
        concat!(
            "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; ",
            "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
            $more
        )
    };
}

/// A page from elsewhere may frame the bare picture, but not the buttons, which it could trick a user into pressing.
const BARE_POLICY: &str = policy!("");
const POLICY: &str = policy!("; frame-ancestors 'self'");

const INDEX: &str = "index.html";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the page reads the values itself, and says what is wrong with them")]
pub(super) struct PageQuery {
    /// The world to show. Default `main`.
    world: Option<String>,
    /// `x,y,width,height`. Default the whole of a world of at most 4,096 pixels a side, or with `follow`, `zoom` or `fit`
    /// as for `frame.png`.
    view: Option<String>,
    /// Keeps this object in the middle of the view.
    follow: Option<String>,
    /// Draws the picture at this zoom. Default the largest at which the view fits the window.
    zoom: Option<String>,
    /// Draws the picture to fit `WIDTHxHEIGHT`, whatever the window's size.
    fit: Option<String>,
    /// What events call this viewer.
    name: Option<String>,
    /// `vector`, `sprites` or `pixels`. Default `auto`, which is the first of these that the server has.
    codec: Option<String>,
    /// With any value or none, shows the picture alone on a transparent page.
    bare: Option<String>,
}

/// One file of the viewer. A browser keeps it, and asks each time whether it is still the same.
pub(super) struct File(Response);

impl File {
    fn tagged(call: &Call, path: &str, content: &'static [u8], policy: &'static str) -> Tagged<Self> {
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/javascript; charset=utf-8",
        };
        let compressed = accepts_gzip(&call.head.headers).then(|| gzipped(path, content)).flatten();
        let body = compressed.unwrap_or(content);
        let mut response = respond(media_type, body);
        if compressed.is_some() {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        response.headers_mut().append(header::VARY, HeaderValue::from_static("Accept-Encoding"));
        response.headers_mut().extend([
            (header::CACHE_CONTROL, HeaderValue::from_static("no-cache")),
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy)),
        ]);
        Tagged(Version::of_bytes(body), Self(response))
    }
}

/// Whether `Accept-Encoding` names gzip, with a weight other than 0.
fn accepts_gzip(headers: &HeaderMap) -> bool {
    let lines = headers.get_all(header::ACCEPT_ENCODING).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let is_refused = weight.split_once('=').is_some_and(|(_, weight)| weight.trim().parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}

/// The file at `path` in the gzip format. It is compressed when it is first asked for, and then kept.
fn gzipped(path: &str, content: &[u8]) -> Option<&'static [u8]> {
    static FILES: LazyLock<BTreeMap<&str, OnceLock<Option<Vec<u8>>>>> = LazyLock::new(|| {
        let paths = spritecast_web::FILES.iter().map(|(path, _)| *path).chain([INDEX]);
        paths.map(|path| (path, OnceLock::new())).collect()
    });
    let compress = || {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(content).and_then(|()| encoder.finish()).ok()
    };
    FILES.get(path)?.get_or_init(compress).as_deref()
}

impl Answer for File {
    fn into_response(self, _: &OutgoingBytes) -> Response {
        self.0
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        let content = json!({
            "text/html": {}, "text/css": {}, "text/javascript": {}, "image/svg+xml": {}, "application/wasm": {},
        });
        json!({ "200": { "description": "The file.", "content": content } })
    }
}

pub(super) async fn index(call: Call, query: PageQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let policy = if query.bare.is_some() { BARE_POLICY } else { POLICY };
    Ok(File::tagged(&call, INDEX, spritecast_web::PAGE, policy))
}

pub(super) async fn file(call: Call, _: NoQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let wanted = call.parameter("file");
    let found = spritecast_web::FILES.iter().find(|(path, _)| *path == wanted);
    let missing = || Problem::not_found(format!("the viewer has no file {wanted:.200}; its page is at /"));
    found.map(|(path, content)| File::tagged(&call, path, content, POLICY)).ok_or_else(missing)
}
