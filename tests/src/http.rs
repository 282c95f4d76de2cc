//! A blocking HTTP client that panics when it cannot reach the server.

use std::io::{BufRead, BufReader};

use image::RgbaImage;
use serde_json::{Value, json};
use ureq::{
    Agent, Body,
    http::{HeaderMap, Request, Response},
};

use crate::wait::TIMEOUT;

/// A client for one server. A path without a leading `/` is taken from its world, which is `main` at first:
/// `objects/a` means `/v1/worlds/main/objects/a`, and the empty path means the world itself.
#[derive(Clone)]
pub struct Http {
    agent: Agent,
    url: String,
    world: String,
    headers: Vec<(String, String)>,
}

impl Http {
    /// A client for the server at `url`, as in `http://127.0.0.1:7878`.
    pub fn new(url: &str) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(TIMEOUT));
        Self { agent: config.build().into(), url: url.into(), world: "main".into(), headers: Vec::new() }
    }

    /// The server's URL, without a trailing `/`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The whole URL of a path.
    pub fn url_of(&self, path: &str) -> String {
        match path.chars().next() {
            Some('/') => format!("{}{path}", self.url),
            None | Some('?') => format!("{}/v1/worlds/{}{path}", self.url, self.world),
            Some(_) => format!("{}/v1/worlds/{}/{path}", self.url, self.world),
        }
    }

    /// The same client, for another world.
    pub fn world(&self, name: &str) -> Self {
        Self { world: name.into(), ..self.clone() }
    }

    /// The same client, sending one more header.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.into(), value.into()));
        client
    }

    /// The same client, sending a token.
    pub fn with_token(&self, secret: &str) -> Self {
        self.with_header("Authorization", &format!("Bearer {secret}"))
    }

    /// Sends any request, and returns an error if the server cannot be reached.
    pub fn try_send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Result<Reply, ureq::Error> {
        let (head, mut body) = self.open(method, path, body.as_ref())?.into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Reply {
            request: format!("{method} {path:.200}"),
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }

    /// Sends any request.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        self.try_send(method, path, body).unwrap_or_else(|error| panic!("{method} {path}: {error}"))
    }

    fn open(&self, method: &str, path: &str, body: &[u8]) -> Result<Response<Body>, ureq::Error> {
        let start = Request::builder().method(method).uri(self.url_of(path));
        let request = self.headers.iter().fold(start, |request, (name, value)| request.header(name, value));
        match method {
            "POST" | "PUT" | "PATCH" => self.agent.run(request.body(body)?),
            _ => self.agent.run(request.body(())?),
        }
    }

    /// Sends a `GET`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, [])
    }

    /// Sends a `GET`, and reads only the head of the answer.
    #[track_caller]
    pub fn get_unread(&self, path: &str) -> UnreadReply {
        let response = self.open("GET", path, &[]).unwrap_or_else(|error| panic!("GET {path}: {error}"));
        UnreadReply { status: response.status().as_u16(), _body: response.into_body() }
    }

    /// Sends a `DELETE`.
    #[track_caller]
    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, [])
    }

    /// Sends a `POST` with JSON.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body.to_string())
    }

    /// Sends a `PUT` with JSON.
    #[track_caller]
    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, body.to_string())
    }

    /// Sends a `PATCH` with JSON.
    #[track_caller]
    pub fn patch(&self, path: &str, body: Value) -> Reply {
        self.send("PATCH", path, body.to_string())
    }

    /// The JSON of a `GET` that must succeed.
    #[track_caller]
    pub fn read(&self, path: &str) -> Value {
        self.get(path).expect(200).json()
    }

    /// The world's status.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.read("")
    }

    /// The world's tick.
    #[track_caller]
    pub fn tick(&self) -> u64 {
        self.status()["tick"].as_u64().expect("a status has a tick")
    }

    /// The world's hash.
    #[track_caller]
    pub fn hash(&self) -> String {
        self.read("?hash=true")["hash"].as_str().expect("a status has a hash if asked").into()
    }

    /// Steps the paused world, and returns its status.
    #[track_caller]
    pub fn step(&self, ticks: u64) -> Value {
        self.post("step", json!({ "ticks": ticks })).expect(200).json()
    }

    /// A full redraw of the default view, with straight alpha.
    #[track_caller]
    pub fn frame(&self) -> RgbaImage {
        self.get("frame.png").expect(200).picture()
    }

    /// The lines of an event stream, as they arrive. The server has accepted the request when this returns.
    #[track_caller]
    pub fn event_stream(&self, path: &str) -> impl Iterator<Item = String> + Send + use<> {
        let response =
            self.with_header("Accept", "text/event-stream").open("GET", path, &[]).expect("the server answers");
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        BufReader::new(response.into_body().into_reader()).lines().map(|line| line.expect("the stream ends cleanly"))
    }
}

/// An answer whose body waits in the server until this is dropped.
pub struct UnreadReply {
    /// The status code.
    pub status: u16,
    _body: Body,
}

/// A server's answer.
pub struct Reply {
    request: String,
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The whole body.
    pub body: Vec<u8>,
}

impl Reply {
    /// Panics unless the reply has this status.
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{} answered {:.2000}", self.request, self.text());
        self
    }

    /// Panics unless the reply is a problem document with this status, whose `detail` contains `words`.
    #[track_caller]
    pub fn expect_problem(self, status: u16, words: &str) -> Self {
        let reply = self.expect(status);
        assert_eq!(reply.header("content-type"), Some("application/problem+json"), "{}", reply.request);
        let problem = reply.json();
        assert_eq!(problem["status"], status);
        let detail = problem["detail"].as_str().expect("a problem has a detail");
        assert!(detail.contains(words), "{} answered {detail:?}, which lacks {words:?}", reply.request);
        reply
    }

    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("{}: {error}: {:.200}", self.request, self.text()))
    }

    /// The body as a picture.
    #[track_caller]
    pub fn picture(&self) -> RgbaImage {
        image::load_from_memory(&self.body).expect("the body is an image").into_rgba8()
    }
}
