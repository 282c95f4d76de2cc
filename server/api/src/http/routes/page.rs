//! The browser viewer's page and files.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    io::Write,
    sync::{LazyLock, OnceLock},
};

use axum::{
    http::{HeaderMap, HeaderValue, header},
    response::Response,
};
use flate2::{Compression, write::GzEncoder};
use serde::Deserialize;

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

/// Other names are passed over, since sites add their own to the links that they show.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// Unless it is `0`, `false`, `no` or `off`, shows the picture alone on a transparent page.
    bare: Option<String>,
}

/// One file of the viewer. A browser keeps it, and asks each time whether it is still the same.
pub(super) struct File(Response);

impl File {
    fn tagged(call: &Call, path: &str, source: &'static [u8], policy: &'static str) -> Tagged<Self> {
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/javascript; charset=utf-8",
        };
        let StoredFile { content, gzip } = stored(path, source);
        let (headers, (brotli_path, brotli)) = (&call.head.headers, spritecast_web::BROTLI_FILE);
        let compressed = if path == brotli_path && accepts(headers, "br") {
            Some(("br", brotli))
        } else {
            gzip.as_deref().filter(|_| accepts(headers, "gzip")).map(|body| ("gzip", body))
        };
        let body = compressed.map_or(&content[..], |(_, body)| body);
        let mut response = respond(media_type, body);
        if let Some((coding, _)) = compressed {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static(coding));
        }
        response.headers_mut().append(header::VARY, HeaderValue::from_static("Accept-Encoding"));
        response.headers_mut().extend([
            (header::CACHE_CONTROL, HeaderValue::from_static("no-cache")),
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy)),
        ]);
        Tagged(Version::of_bytes(body), Self(response))
    }
}

/// Whether `Accept-Encoding` names this coding, with a weight other than 0.
fn accepts(headers: &HeaderMap, wanted: &str) -> bool {
    let lines = headers.get_all(header::ACCEPT_ENCODING).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let is_refused = weight.split_once('=').is_some_and(|(_, weight)| weight.trim().parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case(wanted) && !is_refused
    })
}

/// A file as it is sent.
struct StoredFile {
    content: Cow<'static, [u8]>,
    gzip: Option<Vec<u8>>,
}

/// The file at `path`. It is prepared when it is first asked for, and then kept.
fn stored(path: &str, source: &'static [u8]) -> &'static StoredFile {
    static FILES: LazyLock<BTreeMap<&str, OnceLock<StoredFile>>> = LazyLock::new(|| {
        let paths = spritecast_web::FILES.iter().map(|(path, _)| *path).chain([INDEX]);
        paths.map(|path| (path, OnceLock::new())).collect()
    });
    FILES[path].get_or_init(|| {
        let content: Cow<[u8]> = if path.ends_with(".js") { without_comments(source).into() } else { source.into() };
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        StoredFile { gzip: encoder.write_all(&content).and_then(|()| encoder.finish()).ok(), content }
    })
}

/// A script without its indentation and its lines of comment, which are a third of its compressed size. Line numbers
/// stay. The page's scripts have no string that spans lines, so a line can be judged by its start.
fn without_comments(source: &[u8]) -> Vec<u8> {
    let (mut code, mut is_in_block) = (Vec::new(), false);
    for line in source.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        is_in_block |= line.starts_with(b"/*");
        if is_in_block {
            let end = line.windows(2).position(|pair| pair == b"*/");
            code.extend(end.map_or(&[][..], |end| &line[end + 2..]));
            is_in_block = end.is_none();
        } else if !line.starts_with(b"//") {
            code.extend(line);
        }
        code.push(b'\n');
    }
    code
}

impl Answer for File {
    fn into_response(self, _: &OutgoingBytes) -> Response {
        self.0
    }
}

pub(super) async fn index(call: Call, query: PageQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let is_off = |value: &str| ["0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off));
    let policy = if query.bare.is_some_and(|value| !is_off(&value)) { BARE_POLICY } else { POLICY };
    Ok(File::tagged(&call, INDEX, spritecast_web::PAGE, policy))
}

pub(super) async fn file(call: Call, _: NoQuery, (): ()) -> Result<Tagged<File>, Problem> {
    let wanted = call.parameter("file");
    let found = spritecast_web::FILES.iter().find(|(path, _)| *path == wanted);
    let missing = || Problem::not_found(format!("the viewer has no file {wanted:.200}; its page is at /"));
    found.map(|(path, content)| File::tagged(&call, path, content, POLICY)).ok_or_else(missing)
}
