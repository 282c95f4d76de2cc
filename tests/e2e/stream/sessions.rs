//! Viewers' ids, their return by a secret, and the control messages that a session brings.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use spritecast_protocol::{
    Control, Modifiers, Navigation, Pointer, PointerAction, PointerDetails, Scale, ViewerMessage, WorldRect, Zoom,
};
use spritecast_tests::{Http, RawSocket, Server, SessionSocket, wait_for, wait_until};

/// Waits for so many events of these types, and returns some fields of each.
#[track_caller]
fn fields_of(world: &Http, types: &str, count: usize, fields: &[&str]) -> Value {
    let read = || world.read(&format!("events?type={types}"))["events"].as_array().cloned();
    let events = wait_for(types, || read().filter(|events| events.len() >= count));
    events.iter().map(|event| fields.iter().map(|&field| event[field].clone()).collect::<Value>()).collect()
}

#[test]
fn only_its_secret_brings_an_id_back_even_after_a_restart() {
    let mut server = Server::empty();
    server.world("other").put("", json!({})).expect(201);
    let first = SessionSocket::open(&server, "new");
    let mut others = vec![SessionSocket::open(&server.world("other"), &first.secret).id];
    server.kill();
    server.restart();
    others.extend(["new", "", &first.id, &"0".repeat(32)].map(|session| SessionSocket::open(&server, session).id));
    assert_eq!(others.iter().chain([&first.id]).collect::<BTreeSet<_>>().len(), 6);
    assert_eq!(SessionSocket::open(&server, &first.secret).id, first.id);
}

#[test]
fn a_return_is_a_joined_with_the_same_id_and_ends_a_connection_that_is_still_open() {
    let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", "view"]);
    let control = server.with_token("secret");
    let SessionSocket { id, secret, .. } = { SessionSocket::open(&server, "new") };
    fields_of(&control, "left", 1, &[]);
    let mut second = SessionSocket::open(&server, &format!("{secret}&token=secret"));
    second.send(&ViewerMessage::key("KeyA", true));
    fields_of(&control, "key", 1, &[]);
    let _third = SessionSocket::open(&server, &secret);
    assert_eq!(second.socket.wait_for_close().0, 4000);
    drop(second);

    let expected = [
        ("joined", "view"),
        ("left", "view"),
        ("joined", "play"),
        ("key", "play"),
        ("key", "play"),
        ("left", "play"),
        ("joined", "view"),
    ];
    assert_eq!(
        fields_of(&control, "joined,left,key", 7, &["type", "role", "viewer"]),
        json!(expected.map(|(kind, role)| [kind, role, &id]))
    );
    let listed = &control.read("viewers")["viewers"];
    assert_eq!(json!([listed[0]["viewer"], listed[0]["role"], listed[1]]), json!([id, "view", null]));
    assert!(!control.get("scene").text().contains(&secret));
}

#[test]
fn a_viewer_hears_what_is_set_on_it_until_a_gesture_or_a_new_scene_takes_that_back() {
    let server = Server::empty();
    let (mut viewer, mut without_session) =
        (SessionSocket::open(&server, "new"), RawSocket::open(&server, "codec=vector"));
    let (path, view) = (format!("viewers/{}", viewer.id), WorldRect::new(5, 6, 70, 80));
    let fields = json!({"follow": "ship", "view": [5, 6, 70, 80], "zoom": 2, "keyboard": true});
    let answer = server.patch(&path, fields.clone()).expect(200).json();
    assert!(fields.as_object().unwrap().iter().all(|(name, value)| answer[name] == *value), "{answer}");
    assert_eq!(server.read(&path), answer);
    let (follow, zoom) = (Some("ship".into()), Some(Zoom::clamped(2.0)));
    let all = Control { navigation: Navigation::None, keyboard: true, follow, view: Some(view), zoom };
    assert_eq!(server.patch("", json!({"navigation": "none"})).json()["navigation"], "none");
    viewer.expect(&all);
    viewer.until(|decoder| Some(decoder.camera().zoom) == zoom);

    // Neither a gesture without navigation, nor a resized window, nor a reload changes the camera.
    viewer.send(&ViewerMessage::View(view));
    viewer.send(&ViewerMessage::key("KeyA", true));
    fields_of(&server, "key", 1, &[]);
    server.patch("", json!({"navigation": "map"})).expect(200);
    let all = Control { navigation: Navigation::Map, ..all };
    viewer.expect(&all);
    viewer.send(&ViewerMessage::Scale { scale: Scale::default(), view: Some(view), is_gesture: false });
    viewer.send(&ViewerMessage::key("KeyA", false));
    fields_of(&server, "key", 2, &[]);
    let mut viewer = SessionSocket::open(&server, &viewer.secret);
    viewer.expect(&all);

    viewer.send(&ViewerMessage::View(view));
    viewer.expect(&Control { follow: None, view: None, ..all.clone() });
    wait_until("the following to end", || server.read(&path)["follow"].is_null());
    assert_eq!(server.read(&path)["zoom"], 2);
    viewer.send(&ViewerMessage::Scale { scale: Scale::default(), view: None, is_gesture: true });
    wait_until("the zoom to end", || server.read(&path)["zoom"].is_null());

    server.step(1);
    assert!(without_session.until_tick(1).iter().all(|message| !Control::is_message(message)));
    server.put("", json!({})).expect(200);
    viewer.expect(&Control::default());
}

#[test]
fn a_wrong_camera_is_refused_with_the_cure() {
    let server = Server::empty();
    let viewer = SessionSocket::open(&server, "new");
    let path = format!("viewers/{}", viewer.id);
    let before = server.read(&path);
    for (fields, words) in [
        (json!({"folow": "a"}), "did you mean \"follow\""),
        (json!({"zoom": 0}), "1/1024 to 64"),
        (json!({"view": [0, 0, 0, 10]}), "a view is 1 to"),
        (json!({"follow": "a", "view": [0, 0, 9000, 9000], "zoom": 8}), "a lower zoom"),
    ] {
        server.patch(&path, fields).expect_problem(422, words);
    }
    assert_eq!(server.read(&path), before);
    server.patch("viewers/nobody", json!({})).expect_problem(404, "no viewer");
    server.get("viewers/nobody").expect_problem(404, "no viewer");
    server.patch("", json!({"navigation": "maps"})).expect_problem(422, "map");
}

#[test]
fn fingers_modifiers_and_text_become_events() {
    let server = Server::empty();
    let mut viewer = SessionSocket::open(&server, "new");
    let modifiers = Modifiers::new([true, false, false, true]);
    for (action, id, cancelled) in
        [(PointerAction::Down, 9, false), (PointerAction::Down, 0, false), (PointerAction::Up, 9, true)]
    {
        let pointer = Pointer { action, position: [4, 5], button: 0, buttons: 0, delta: [0.0; 2] };
        viewer.send(&ViewerMessage::Pointer(pointer, PointerDetails { id, modifiers, cancelled }));
    }
    viewer.send(&ViewerMessage::Key {
        down: true,
        code: "KeyC".into(),
        modifiers: Modifiers::new([false, true, true, false]),
    });
    for text in ["ç日本", "\u{8}", "a\r\n\0b"] {
        viewer.send(&ViewerMessage::Text(text.into()));
    }
    assert_eq!(fields_of(&server, "text", 2, &["text"]), json!([["ç日本"], ["a\nb"]]));
    assert_eq!(fields_of(&server, "key", 1, &["modifiers"]), json!([[["ctrl", "alt"]]]));
    let held = ["shift", "meta"];
    assert_eq!(
        fields_of(&server, "pointer", 3, &["pointer_id", "buttons", "modifiers", "cancelled"]),
        json!([[9, 1, held, null], [0, 1, held, null], [9, 0, held, true]])
    );
    viewer.send(&ViewerMessage::Text("a".repeat(1025)));
    assert_eq!(viewer.socket.wait_for_close().0, 1007);
}
