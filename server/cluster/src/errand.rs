//! An HTTP request as it passes between nodes, and how the owner of its world runs it.
//!
//! The cluster carries such a request without knowing its route. The server says what it means, by a [`RequestHandler`].

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderMap, HeaderName, HeaderValue},
    response::Response,
};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;
use spritecast_runtime::{Role, ServiceError};

use super::Cluster;

/// Headers that stay on the node which got them: secrets, and those about the connection.
const KEPT_BACK: [&str; 6] =
    ["authorization", "connection", "cookie", "expect", "proxy-authorization", "transfer-encoding"];

/// Answers requests from the worlds of this node, and forwards none.
pub trait RequestHandler: Send + Sync {
    fn handle(&self, request: &ForwardedRequest, body: Body) -> BoxFuture<'static, Response>;

    /// Whether the request creates or replaces its world, and so does not need the stored one.
    fn creates_world(&self, request: &ForwardedRequest) -> bool;

    /// The answer to a request that is refused before it is handled.
    fn refuse(&self, error: ServiceError) -> Response;
}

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

/// HTTP headers in a form that JSON can carry: each byte of a value is the character with that number.
#[derive(Clone, Serialize, Deserialize)]
pub struct Headers(pub Vec<(String, String)>);

/// What comes through an errand's pipe after its first message. Each brings the next bytes of a body.
#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The world is not here, and nothing was changed.
    Moved,
    /// The owner wants the request's body.
    Continue,
    Head {
        status: u16,
        headers: Headers,
        last: bool,
    },
    Part {
        last: bool,
    },
}

impl Headers {
    /// All the headers but the secret ones and those about the connection.
    pub fn of(map: &HeaderMap) -> Self {
        let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
        let passed = map.iter().filter(|(name, _)| !KEPT_BACK.contains(&name.as_str()));
        Self(passed.map(|(name, value)| (name.to_string(), text(value))).collect())
    }

    pub fn to_map(&self) -> HeaderMap {
        let header = |(name, text): &(String, String)| {
            let bytes: Vec<_> = text.chars().map(|character| character as u8).collect();
            Some((name.parse::<HeaderName>().ok()?, HeaderValue::from_bytes(&bytes).ok()?))
        };
        self.0.iter().filter_map(header).collect()
    }
}

impl ForwardedRequest {
    pub fn is_write(&self) -> bool {
        !["GET", "HEAD"].contains(&self.method.as_str())
    }
}

impl Cluster {
    /// Runs an errand as the world's owner. None if this node is not that, and then nothing was changed.
    pub(super) async fn run_as_owner(
        self: &Arc<Self>,
        errand: &ForwardedRequest,
        body: impl FnOnce() -> Body,
    ) -> Option<Response> {
        let tenancy = self.open_tenancy(&errand.world).await?;
        if let Some(fault) = tenancy.fault()
            && !self.handler.creates_world(errand)
            && !self.worlds.contains(&errand.world)
        {
            return Some(self.handler.refuse(fault.into()));
        }
        let _visit = if errand.is_write() { Some(tenancy.begin_write(self)?) } else { None };
        let response = self.handler.handle(errand, body()).await;
        // What a write has stored is true whoever owns the world by now. A read or a refusal may be out of date.
        let stands = errand.is_write() && !response.status().is_client_error();
        (stands || tenancy.holds()).then_some(response)
    }
}
