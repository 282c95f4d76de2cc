//! Pins the JSON of every message to what the released nodes send and expect.

use std::borrow::Cow;

use axum::http::{HeaderMap, HeaderValue};
use serde::de::DeserializeOwned;
use spritecast_engine::{View, Viewer, spec::Input};
use spritecast_protocol::WorldRect;
use spritecast_runtime::Role;

use super::*;

#[track_caller]
fn assert_json<T: Serialize + DeserializeOwned>(message: T, json: &str) {
    assert_eq!(serde_json::to_string(&message).unwrap(), json);
    assert_eq!(serde_json::to_string(&serde_json::from_str::<T>(json).unwrap()).unwrap(), json);
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

#[test]
fn calls_are_as_released() {
    let request = ForwardedRequest {
        world: name("main"),
        method: "PUT".into(),
        path: "/v1/worlds/main".into(),
        query: vec!["hash=true".into()],
        headers: Headers(vec![("accept".into(), "*/*".into())]),
        role: Role::Control,
        name: Some(name("ann")),
    };
    assert_json(
        RpcCall::Http { request: Cow::Owned(request), includes_body: true },
        concat!(
            r#"{"Errand":{"errand":{"world":"main","method":"PUT","path":"/v1/worlds/main","query":["hash=true"],"#,
            r#""headers":[["accept","*/*"]],"role":"control","name":"ann"},"whole":true}}"#,
        ),
    );
    assert_json(RpcCall::Ping, r#""Ping""#);
    assert_json(RpcCall::Statuses, r#""Statuses""#);
    assert_json(
        RpcCall::Frames { world: name("main"), incarnation: 7, vector: false },
        r#"{"Frames":{"world":"main","birth":7}}"#,
    );
    assert_json(
        RpcCall::Viewers { world: name("main"), incarnation: 7, notices: false },
        r#"{"Seats":{"world":"main","birth":7}}"#,
    );
}

#[test]
fn http_messages_are_as_released() {
    let mut map = HeaderMap::new();
    map.insert("etag", HeaderValue::from_bytes(b"\xe9").unwrap());
    map.insert("authorization", HeaderValue::from_static("Bearer secret"));
    assert_json(
        HttpMessage::Head { status: 200, headers: Headers::from_map(&map), last: false },
        r#"{"Head":{"status":200,"headers":[["etag","é"]],"last":false}}"#,
    );
    assert_json(HttpMessage::Abort, r#""Moved""#);
    assert_json(HttpMessage::Continue, r#""Continue""#);
    assert_json(HttpMessage::Part { last: true }, r#"{"Part":{"last":true}}"#);
}

#[test]
fn statuses_are_as_released() {
    let status = RawValue::from_string(r#"{"tick":1}"#.into()).unwrap();
    let page: WorldStatuses = vec![(name("a"), Some(status)), (name("b"), None)];
    assert_json(Some(page), r#"[["a",{"tick":1}],["b",null]]"#);
    assert_json(None::<WorldStatuses>, "null");
}

#[test]
fn frame_messages_are_as_released() {
    let mut request = RelayViewRequest::default();
    request.advance(Some(&View { follow: Some(name("ship")), ..WorldRect::new(-1, 2, 30, 40).into() }));
    assert_json(request.clone(), r#"{"serial":1,"view":[[-1,2],[30,40],"ship"]}"#);
    let released: RelayViewRequest = serde_json::from_str(r#"{"serial":1,"view":[[0,0],[9,9],null]}"#).unwrap();
    assert_eq!(released.view(), Some(WorldRect::new(0, 0, 9, 9).into()), "it gets the public picture");
    request.advance(None);
    assert_json(request, r#"{"serial":2,"view":null}"#);
    assert_json(
        FrameMessage::Frame { serial: 1, tick: 2, paused: true, resets: 3, halts: 4, has_private: false, sounds: None },
        r#"{"Frame":{"serial":1,"tick":2,"paused":true,"resets":3,"halts":4}}"#,
    );
    assert_json([FrameMessage::Partial, FrameMessage::Failed, FrameMessage::Deleted], r#"["More","Failed","Deleted"]"#);
}

#[test]
fn viewer_messages_are_as_released() {
    let viewer = Viewer { id: name("v1"), name: Some(name("ann")), role: None };
    assert_json(
        vec![
            ViewerUpdate::Join(1, spritecast_runtime::Arrival { viewer, is_return: false }),
            ViewerUpdate::Input(1, Input::Blur {}),
            ViewerUpdate::Leave(1),
        ],
        r#"[{"Join":[1,{"viewer":"v1","name":"ann"}]},{"Input":[1,{"type":"blur"}]},{"Leave":1}]"#,
    );
    let acks = [ViewerAck::Applied, ViewerAck::Failed, ViewerAck::Deleted];
    assert_json(acks.map(super::OwnerMessage::Ack), r#"["Sound","Failed","Deleted"]"#);
}
