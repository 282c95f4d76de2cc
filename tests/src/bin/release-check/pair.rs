//! Sends each request to two servers, and panics if the second one's answer lacks anything of the first one's.

use std::fmt::Debug;

use serde_json::{Value, json};
use spritecast_tests::{Http, Reply, Server};

use crate::{
    compatibility::{self, Change},
    corrections::expect_intended,
    pictures,
};

/// Where requests go: to one server, or to a [`Pair`].
pub trait Target: Clone + 'static {
    fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply;

    fn with_header(&self, name: &str, value: &str) -> Self;

    fn send_json(&self, method: &str, path: &str, body: &Value) -> Reply {
        self.send(method, path, body.to_string())
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, [])
    }

    /// Runs the paused world, and returns its tick.
    fn step(&self, ticks: u64) -> u64 {
        let status = self.send_json("POST", "step", &json!({ "ticks": ticks })).expect(200).json();
        status["tick"].as_u64().expect("a status has a tick")
    }
}

impl Target for Http {
    fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        Http::send(self, method, path, body)
    }

    fn with_header(&self, name: &str, value: &str) -> Self {
        Http::with_header(self, name, value)
    }
}

/// HTTP clients for the released server and for the one that is compared with it, in that order.
#[derive(Clone)]
pub struct Pair(pub [Http; 2]);

impl Target for Pair {
    fn with_header(&self, name: &str, value: &str) -> Self {
        Self(self.0.each_ref().map(|http| http.with_header(name, value)))
    }

    /// Compares the status, the headers and the body, and returns the released server's answer.
    fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        let request = format!("{method} {path:?} {:.1500}", str::from_utf8(body.as_ref()).unwrap_or("(a file)"));
        let [released, present] = self.0.each_ref().map(|http| http.send(method, path, &body));
        if released.status != present.status {
            let is_new_route =
                (released.status == 405 || released.text().contains("there is no route")) && present.status < 500;
            if !is_new_route {
                let [old, new] = [&released, &present].map(|reply| format!("{} {}", reply.status, reply.text()));
                expect_intended(&request, vec![Change::new("status", old, new)]);
            }
            return released;
        }
        if released.body != present.body && released.header("content-type").is_some_and(|it| it.starts_with("image/")) {
            let is_exact = !path.contains("frame.") || self.has_only_plain_sprites();
            let expect = if is_exact { pictures::expect_equal } else { pictures::expect_alike };
            expect(&request, &released.picture(), &present.picture());
            expect_intended(&request, header_changes(&released, &present, &["etag"]));
            return released;
        }
        expect_intended(&request, body_changes(&released, &present));
        expect_intended(&request, header_changes(&released, &present, &[]));
        released
    }
}

impl Pair {
    pub fn new(servers: &[Server; 2]) -> Self {
        Self(servers.each_ref().map(|server| Http::clone(server)))
    }

    pub fn world(&self, name: &str) -> Self {
        Self(self.0.each_ref().map(|http| http.world(name)))
    }

    /// Asks both servers, so that their metrics count the same requests.
    pub fn has_only_plain_sprites(&self) -> bool {
        self.0.each_ref().map(pictures::has_only_plain_sprites) == [true; 2]
    }

    /// Compares only the status and the headers, for an answer whose body may differ.
    pub fn get_both(&self, path: &str) -> [Reply; 2] {
        let replies = self.0.each_ref().map(|http| http.get(path));
        let (request, [released, present]) = (format!("GET {path:?}"), &replies);
        expect_same(&format!("the status of {request}"), [released.status, present.status]);
        expect_intended(&request, header_changes(released, present, &["etag"]));
        replies
    }

    /// Compares the events after this number, the objects, the contacts and the hash. Returns the last event's number.
    pub fn compare_state(&self, after: u64) -> u64 {
        for path in [&format!("events?after={after}&limit=100000"), "objects?limit=100000", "contacts"] {
            self.get(path).expect(200);
        }
        self.get("?hash=true").expect(200).json()["seq"].as_u64().expect("a status has a seq")
    }

    /// Compares the export and a full redraw.
    pub fn compare_export_and_frame(&self) {
        self.get("scene").expect(200);
        self.get("frame.png").expect(200);
    }
}

/// Viewers' ids are random, so this empties them in a JSON body.
fn without_viewer_ids(body: &[u8]) -> Vec<u8> {
    let Ok(text) = str::from_utf8(body) else { return body.to_vec() };
    let member = r#""viewer":"v"#;
    let parts = text.split(member).enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.trim_start_matches(|character: char| character.is_ascii_hexdigit() || character == '-'),
    });
    parts.collect::<Vec<_>>().join(member).into_bytes()
}

fn body_changes(released: &Reply, present: &Reply) -> Vec<Change> {
    let [old, new] = [released, present].map(|reply| without_viewer_ids(&reply.body));
    match [&old, &new].map(|body| serde_json::from_slice::<Value>(body)) {
        [Ok(old), Ok(new)] => compatibility::in_json("", &old, &new),
        _ if old == new => Vec::new(),
        _ => vec![Change::new("body", String::from_utf8_lossy(&old), String::from_utf8_lossy(&new))],
    }
}

/// Leaves out the `ignored` headers, the date, and the length, which grows with every addition to the body.
fn header_changes(released: &Reply, present: &Reply, ignored: &[&str]) -> Vec<Change> {
    let joined = |reply: &Reply, name: &str| {
        let values: Vec<_> =
            reply.headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        (!values.is_empty()).then(|| values.join(", "))
    };
    let names = released.headers.keys().map(|name| name.as_str());
    let compared = names.filter(|name| !["content-length", "date"].contains(name) && !ignored.contains(name));
    let changes = |name| {
        compatibility::in_header(name, &joined(released, name).unwrap_or_default(), joined(present, name).as_deref())
    };
    compared.flat_map(changes).collect()
}

/// Panics unless the released value equals the present one.
pub fn expect_same<T: Debug + PartialEq>(what: &str, values: [T; 2]) {
    if values[0] != values[1] {
        expect_same_text(what, values.map(|value| format!("{value:?}")));
        panic!("difference in {what}");
    }
}

/// Panics unless the texts are equal, and shows them around the first difference.
pub fn expect_same_text(what: &str, [released, present]: [String; 2]) {
    if released != present {
        Change::new("the text", released, present).fail(what);
    }
}
