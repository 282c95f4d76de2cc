//! An HTTP request and its response, as they pass between the node that received the request and the world's owner.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;
use spritecast_runtime::Role;

/// Headers that are not forwarded: secrets, and those about the connection.
const LOCAL_HEADERS: [&str; 6] =
    ["authorization", "connection", "cookie", "expect", "proxy-authorization", "transfer-encoding"];

/// A request without its body. The node that received it has checked its token, and vouches for `role` and `name`.
#[derive(Clone, Serialize, Deserialize)]
pub struct ForwardedRequest {
    pub world: Name,
    pub method: String,
    pub path: String,
    /// The `name=value` pairs of the query, still percent-encoded.
    pub query: Vec<String>,
    pub headers: Headers,
    pub role: Role,
    pub name: Option<Name>,
}

impl ForwardedRequest {
    pub fn is_write(&self) -> bool {
        !["GET", "HEAD"].contains(&self.method.as_str())
    }
}

/// HTTP headers in a form that JSON can carry: each byte of a value is the character with that number.
#[derive(Clone, Serialize, Deserialize)]
pub struct Headers(pub Vec<(String, String)>);

impl Headers {
    /// All the headers but the secret ones and those about the connection.
    pub fn from_map(map: &HeaderMap) -> Self {
        let text = |value: &HeaderValue| {
            value.to_str().map_or_else(|_| value.as_bytes().iter().copied().map(char::from).collect(), str::to_owned)
        };
        let forwarded = map.iter().filter(|(name, _)| !LOCAL_HEADERS.contains(&name.as_str()));
        Self(forwarded.map(|(name, value)| (name.as_str().to_owned(), text(value))).collect())
    }

    pub fn to_map(&self) -> HeaderMap {
        let header = |(name, text): &(String, String)| {
            let mut bytes = Vec::with_capacity(text.len());
            bytes.extend(text.chars().map(|character| character as u8));
            Some((name.parse::<HeaderName>().ok()?, HeaderValue::try_from(bytes).ok()?))
        };
        self.0.iter().filter_map(header).collect()
    }
}

/// What follows the first message of a forwarded request's stream.
#[derive(Serialize, Deserialize)]
pub(crate) enum HttpMessage {
    /// From the called node: it does not own the world, and has changed nothing. From the caller: the request's body
    /// was cut off.
    #[serde(rename = "Moved")]
    Abort,
    /// The owner asks for the request's body.
    Continue,
    /// The start of the response. If it is the `last` message, its bytes are the whole body.
    Head { status: u16, headers: Headers, last: bool },
    /// The next bytes of the request's or the response's body.
    Part { last: bool },
}
