//! The client's keyboard layouts, its gestures on a map, and its session.

use std::process::Command;

use serde_json::{Value, json};
use spritecast_tests::{Desktop, Http, Process, Server, Window, client_command, run, wait_for, wait_until};

use super::{expect_pixels, small_world, wait_for_event, wait_for_viewers};

fn events(server: &Http, query: &str) -> Vec<Value> {
    server.read(&format!("events?{query}"))["events"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs Xvfb"]
fn keys_are_named_by_their_places_and_text_is_that_of_the_layout() {
    let (server, desktop) = (small_world(), Desktop::start());
    // The numbers are keycodes. French has a dead circumflex at 34, and AltGr at 108.
    for (layout, keys, expected) in [
        (
            "fr",
            "key 24 18 22 50+11 34 26 108+19 37+54",
            "KeyQ a Digit9 ç Backspace ShiftLeft+shift Digit2+shift 2 BracketLeft KeyE ê AltRight Digit0 @ ControlLeft+ctrl KeyC+ctrl",
        ),
        ("ru", "key 25 50+47 49", "KeyW ц ShiftLeft+shift Semicolon+shift Ж Backquote ё"),
    ] {
        run(desktop.on_display(Command::new("setxkbmap").arg(layout))).expect(0);
        let (client, window) = desktop.client(server.url(), "");
        expect_pixels(&window, &server.frame());
        window.focus();
        let query = format!("type=key,text&after={}", server.status()["seq"]);
        desktop.xdotool(&keys.replace("key", "key --delay 100"));
        let describe = |event: &Value| {
            let names =
                [&event["code"], &event["text"]].into_iter().chain(event["modifiers"].as_array().into_iter().flatten());
            names.filter_map(Value::as_str).collect::<Vec<_>>().join("+")
        };
        let heard =
            || events(&server, &query).iter().filter(|it| it["action"] != "up").map(describe).collect::<Vec<_>>();
        wait_until("the last key", || heard().last().map(String::as_str) == expected.split(' ').next_back());
        assert_eq!(heard().join(" "), expected);
        drop(client);
        wait_for_viewers(&server, 0);
    }
}

fn map(navigation: &str) -> Server {
    let marks: Value =
        (0..60).map(|n| json!({"text": n.to_string(), "x": 900 + n * 9, "y": 900 + n * 47 % 400})).collect();
    Server::with_scene(json!({"width": 5000, "height": 5000, "navigation": navigation, "objects": marks}))
}

#[track_caller]
fn expect_view(window: &Window, server: &Http, query: &str) {
    expect_pixels(window, &server.get(&format!("frame.png?view={query}")).picture());
}

/// Sends a key, and waits for its event. The client has then seen all that came before.
fn settle(server: &Http, desktop: &Desktop, before: &str) {
    let query = format!("type=key&after={}", server.status()["seq"]);
    desktop.xdotool(&format!("{before} key z"));
    wait_until("the key", || events(server, &query).iter().any(|it| it["code"] == "KeyZ" && it["action"] == "up"));
}

#[test]
#[ignore = "needs Xvfb"]
fn on_a_map_a_drag_pans_the_wheel_zooms_about_the_pointer_and_a_click_clicks() {
    let (server, desktop) = (map("map"), Desktop::start());
    for codec in ["vector", "sprites"] {
        let (_client, window) = desktop.client(server.url(), &format!("--view 1000,1000,300,200 --codec {codec}"));
        let query = format!("type=pointer&after={}", server.status()["seq"]);
        expect_view(&window, &server, "1000,1000,300,200");
        window.focus();
        window.point_at(200, 150);
        settle(&server, &desktop, "mousedown 1");
        window.point_at(100, 50);
        expect_view(&window, &server, "1100,1100,300,200");
        settle(&server, &desktop, "mouseup 1");
        desktop.xdotool("click --repeat 3 --delay 30 4");
        expect_view(&window, &server, "1150,1125,150,100&zoom=2");

        settle(&server, &desktop, "mousedown 1");
        settle(&server, &desktop, "mouseup 1");
        let presses = || {
            let presses =
                events(&server, &query).into_iter().filter(|it| it["action"] != "move" && it["action"] != "leave");
            presses.map(|it| json!([it["action"], it["x"], it["y"]])).collect::<Vec<_>>()
        };
        wait_until("the click", || presses().len() >= 2);
        assert_eq!(presses(), [json!(["down", 1200, 1150]), json!(["up", 1200, 1150])]);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn without_navigation_the_gestures_are_input() {
    let (server, desktop) = (map("none"), Desktop::start());
    let (_client, window) = desktop.client(server.url(), "--view 1000,1000,300,200");
    expect_view(&window, &server, "1000,1000,300,200");
    window.focus();
    window.point_at(200, 150);
    settle(&server, &desktop, "keydown alt key Right mousedown 2");
    let down = wait_for_event(&server, "pointer", "down");
    assert_eq!(json!([down["button"], down["modifiers"], down["x"]]), json!([1, ["alt"], 1200]));
    assert!(events(&server, "type=key").iter().any(|event| event["code"] == "ArrowRight"));
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_keeps_its_size_and_shows_the_camera_that_the_world_sets() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (_client, window) = desktop.client(server.url(), "");
    expect_pixels(&window, &server.frame());
    let path = format!("viewers/{}", server.read("viewers")["viewers"][0]["viewer"].as_str().unwrap());
    for (camera, query) in [
        (json!({"zoom": 2}), "50,25,100,50&zoom=2"),
        (json!({"follow": "box"}), "0,0,100,50&zoom=2&follow=box"),
        (json!({"follow": null, "zoom": null, "view": [80, 40, 50, 25]}), "80,40,50,25&fit=200x100"),
        (json!({"view": null}), "0,0,200,100"),
    ] {
        server.patch(&path, camera).expect(200);
        expect_view(&window, &server, query);
    }
}

#[test]
fn the_client_has_its_id_again_after_a_restart() {
    let mut server = small_world();
    let _client = Process::spawn(client_command().args([server.url(), "--headless"]));
    let id = |server: &Http| {
        wait_for("a viewer", || server.read("viewers")["viewers"][0]["viewer"].as_str().map(String::from))
    };
    let before = id(&server);
    // A viewer is listed before it has been sent its secret.
    wait_until("the first bytes", || !server.get("/metrics").text().contains("spritecast_stream_bytes_total 0\n"));
    server.kill();
    server.restart();
    assert_eq!(id(&server), before);
}
