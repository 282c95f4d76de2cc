//! An HTTP request as it passes between nodes, and its running on the owner.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode},
    response::{IntoResponse, Response},
};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde::{Deserialize, Serialize};
use spritecast_engine::spec::Name;

use super::Cluster;
use crate::{
    access::{Grant, Role},
    http::{Call, Problem},
    limits::WAIT,
    runtime::Refusal,
};

/// Headers that stay on the node which got them: secrets, and those about the connection.
const KEPT_BACK: [&str; 6] =
    ["authorization", "connection", "cookie", "expect", "proxy-authorization", "transfer-encoding"];

/// A request without its body. The node that got it has checked its token, and vouches for the role.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Errand {
    pub world: Name,
    method: String,
    path: String,
    pub query: Vec<String>,
    pub headers: Headers,
    role: Role,
    name: Option<Name>,
}

/// A value's bytes stand as the characters with those numbers.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Headers(pub Vec<(String, String)>);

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

impl Errand {
    pub fn new(world: Name, Call { head, grant, .. }: &Call) -> Self {
        let is_token = |pair: &str| form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key == "token");
        let query = head.uri.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| !is_token(pair));
        Self {
            world,
            method: head.method.to_string(),
            path: head.uri.path().into(),
            query: query.map(Into::into).collect(),
            headers: Headers::of(&head.headers),
            role: grant.role,
            name: grant.name.clone(),
        }
    }

    /// How long it is willing to wait, if it is a long poll.
    pub fn patience(&self) -> Duration {
        let wait = self.query.iter().find_map(|pair| pair.strip_prefix("wait=")?.parse().ok());
        let wait = wait.filter(|_| !self.is_write()).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        wait.unwrap_or_default().min(WAIT)
    }

    pub fn is_write(&self) -> bool {
        !["GET", "HEAD"].contains(&self.method.as_str())
    }

    /// Whether it needs an owner even if there is no world. A key's answer outlasts the world, in its journal.
    pub fn needs_owner(&self) -> bool {
        self.puts_world() || (self.is_write() && self.headers.0.iter().any(|(name, _)| name == "idempotency-key"))
    }

    fn puts_world(&self) -> bool {
        self.method == "PUT" && self.path.matches('/').count() == "/v1/worlds/W".matches('/').count()
    }
}

impl Cluster {
    /// Runs an errand as the world's owner. None if this node is not that, and then nothing was changed.
    pub(super) async fn run_as_owner(
        self: &Arc<Self>,
        errand: &Errand,
        body: impl FnOnce() -> Body,
    ) -> Option<Response> {
        let tenancy = self.open_tenancy(&errand.world).await?;
        if let Some(fault) =
            tenancy.fault().filter(|_| !errand.puts_world() && self.app.worlds.get(&errand.world).is_err())
        {
            return Some(Problem::from(Refusal::Store(fault)).into_response());
        }
        let _visit = if errand.is_write() { Some(tenancy.begin_write(self)?) } else { None };
        let response = self.run(errand, body()).await;
        // What a write has stored is true whoever owns the world by now. A read or a refusal may be out of date.
        let stands = errand.is_write() && !response.status().is_client_error();
        (stands || tenancy.holds()).then_some(response)
    }

    /// Runs an errand on the worlds that are here.
    pub(super) async fn run(&self, errand: &Errand, body: Body) -> Response {
        let target =
            format!("{}{}{}", errand.path, if errand.query.is_empty() { "" } else { "?" }, errand.query.join("&"));
        let start = Request::builder().method(errand.method.as_str()).uri(target);
        let Ok(mut request) = start.extension(Grant::vouched(errand.role, errand.name.clone())).body(body) else {
            return Problem::new(StatusCode::BAD_GATEWAY, "another node passed on a broken request").into_response();
        };
        *request.headers_mut() = errand.headers.to_map();
        // A body that nobody reads is then left where it is.
        request.headers_mut().insert("expect", HeaderValue::from_static("100-continue"));
        let Ok(response) = TowerToHyperService::new(self.router.clone()).call(request).await;
        response
    }
}
