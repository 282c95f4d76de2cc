//! The browser viewer's page and files.

use axum::{
    http::{HeaderValue, header},
    response::Response,
};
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

macro_rules! policy {
    ($more:literal) => {
        concat!(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; ",
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
            $more
        )
    };
}

/// A page from elsewhere may frame the bare picture, but not the buttons, which it could trick a user into pressing.
const BARE_POLICY: &str = policy!("");
const POLICY: &str = policy!("; frame-ancestors 'self'");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the page reads the values itself, and says what is wrong with them")]
pub(super) struct PageQuery {
    /// The world to show. Default `main`.
    world: Option<String>,
    /// `x,y,width,height`. Default the world's top-left corner, at most 1920 by 1080.
    view: Option<String>,
    /// Keeps this object in the middle of the view.
    follow: Option<String>,
    /// What events call this viewer.
    name: Option<String>,
    /// `auto`, `pixels` or `sprites`.
    codec: Option<String>,
    /// With any value or none, shows the picture alone on a transparent page.
    bare: Option<String>,
}

/// One file of the viewer. A browser keeps it, and asks each time whether it is still the same.
pub(super) struct File(Response);

impl File {
    fn tagged(path: &str, text: &'static str, policy: &'static str) -> Tagged<Self> {
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        };
        let mut response = respond(media_type, text);
        response.headers_mut().extend([
            (header::CACHE_CONTROL, HeaderValue::from_static("no-cache")),
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy)),
        ]);
        Tagged(Version::of_bytes(text.as_bytes()), Self(response))
    }
}

impl Answer for File {
    fn into_response(self, _: &OutgoingBytes) -> Response {
        self.0
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        let content = json!({ "text/html": {}, "text/css": {}, "text/javascript": {}, "image/svg+xml": {} });
        json!({ "200": { "description": "The file.", "content": content } })
    }
}

pub(super) async fn index(_: Call, query: PageQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let policy = if query.bare.is_some() { BARE_POLICY } else { POLICY };
    Ok(File::tagged("index.html", spritecast_web::PAGE, policy))
}

pub(super) async fn file(call: Call, _: NoQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let wanted = call.parameter("file");
    let found = spritecast_web::FILES.iter().find(|(path, _)| *path == wanted);
    let missing = || Problem::not_found(format!("the viewer has no file {wanted:.200}; its page is at /"));
    found.map(|(path, text)| File::tagged(path, text, POLICY)).ok_or_else(missing)
}
