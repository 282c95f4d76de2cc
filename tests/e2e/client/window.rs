//! The client's window, on a private X display for each test.

use std::fs;

use serde_json::{Value, json};
use spritecast_client::Codec;
use spritecast_tests::{Desktop, Process, Server, Viewer, client_command, wait_until};

use super::{BLACK, centered, expect_fit, expect_pixels, read_image, small_world, wait_for_event};

#[test]
#[ignore = "needs Xvfb"]
fn the_window_holds_the_frame_and_esc_closes_it() {
    let (server, desktop) = (Server::start(&["demo", "--paused"]), Desktop::start());
    for codec in ["pixels", "sprites", "vector"] {
        let (mut client, window) =
            desktop.client(server.url(), &format!("--codec {codec} --borderless --position 30,20 --stats"));
        expect_pixels(&window, &server.frame());
        assert!(window.xdotool("getwindowgeometry ID").contains("Position: 30,20"));
        let tick = server.step(45)["tick"].take();
        expect_pixels(&window, &server.frame());
        window.focus();
        desktop.xdotool("key Escape");
        assert_eq!(client.wait().expect(0).json()["tick"], tick);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn the_picture_is_whole_after_shrinking_enlarging_and_covering() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (mut client, window) = desktop.client(server.url(), "--scale 2 --position 0,0");
    expect_fit(&window, &server, "", 400, 200);
    for (width, height) in [(1, 1), (1, 300), (90, 1)] {
        window.xdotool(&format!("windowsize --sync ID {width} {height}"));
        wait_until("a tiny picture", || window.pixels().pixels().any(|&pixel| pixel != BLACK));
    }
    window.xdotool("windowsize --sync ID 400 500");
    let whole = centered(&server.get("frame.png?fit=400x500").picture(), 400, 500);
    expect_pixels(&window, &whole);

    server.world("cover").put("", json!({"background": "red"})).expect(201);
    let cover = Process::spawn(desktop.on_display(client_command().args([
        server.url(),
        "--world",
        "cover",
        "--position",
        "0,0",
    ])));
    expect_pixels(&desktop.window("^cover - spritecast$"), &server.world("cover").frame());
    drop(cover);
    expect_pixels(&window, &whole);
    window.xdotool("windowunmap --sync ID windowmap --sync ID");
    expect_pixels(&window, &whole);
    assert!(client.is_running());
}

#[test]
#[ignore = "needs Xvfb"]
fn a_click_between_bars_has_the_world_position_under_the_pointer() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (_client, window) = desktop.client(server.url(), "--view 60,20,100,70 --position 50,40");
    window.xdotool("windowsize --sync ID 500 140");
    expect_fit(&window, &server, "&view=60,20,100,70", 500, 140);
    window.focus();
    window.point_at(150 + 2 * 45, 2 * 37);
    desktop.xdotool("mousedown 3");
    let down = wait_for_event(&server, "pointer", "down");
    assert_eq!(
        json!([down["x"], down["y"], down["id"], down["local"], down["button"], down["buttons"]]),
        json!([105, 57, "box", [5, 7], 2, 2])
    );
    desktop.xdotool("mouseup 3");
    assert_eq!(wait_for_event(&server, "pointer", "up")["buttons"], 0);
    // The press and the release of the wheel's button come in different polls of the window.
    desktop.xdotool("mousedown 5 sleep 0.1 mouseup 5");
    assert_eq!(wait_for_event(&server, "pointer", "wheel")["delta"], json!([0, 100]));
    window.point_at(20, 70);
    wait_for_event(&server, "pointer", "leave");
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_of_the_scene_is_dragged_and_a_second_client_sees_it() {
    let (server, desktop) = (Server::start(&["windows", "--paused"]), Desktop::start());
    let (_dragger, window) = desktop.client(server.url(), "--position 0,0");
    let mut second = Viewer::new(&server, Codec::Pixels);
    let rect_of = |id: &str| {
        serde_json::from_value::<[i32; 4]>(server.read(&format!("objects/{id}"))["state"]["rect"].take()).unwrap()
    };
    let (before, [x, y, ..], start) = (server.frame(), rect_of("aquarium-bar"), rect_of("aquarium"));
    expect_pixels(&window, &before);
    window.focus();
    window.point_at(x + 200, y + 10);
    desktop.xdotool("mousedown 1");
    assert_eq!(wait_for_event(&server, "pointer", "down")["id"], "aquarium-bar");
    window.point_at(x + 380, y + 160);
    wait_until("it to follow", || rect_of("aquarium")[..2] == [start[0] + 180, start[1] + 150]);
    desktop.xdotool("mouseup 1");
    wait_for_event(&server, "pointer", "up");

    let after = server.frame();
    assert!(after != before);
    second.until("the moved window", |client, _| client.picture().unwrap().bytes() == after.as_raw().as_slice());
    expect_pixels(&window, &after);
}

#[test]
#[ignore = "needs Xvfb"]
fn the_function_keys_are_the_clients_own_and_the_others_reach_the_server() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (mut client, window) = desktop.client(server.url(), "--send-escape");
    let frame = server.frame();
    expect_pixels(&window, &frame);
    window.focus();
    for key in ["F2", "F3"] {
        desktop.xdotool(&format!("key {key}"));
        wait_until("an overlay", || window.pixels() != frame);
        desktop.xdotool(&format!("key {key}"));
        expect_pixels(&window, &frame);
    }
    desktop.xdotool("key F12");
    wait_until("a screenshot", || client.stderr().contains("saved spritecast-0.png"));
    assert_eq!(read_image(&desktop.folder().join("spritecast-0.png")), frame);
    desktop.xdotool("key F1");
    wait_until("the world to run", || server.status()["paused"] == false);

    desktop.xdotool("key a Escape keydown Left");
    let keys = || -> Vec<_> {
        let events = server.read("events?type=key")["events"].take();
        events
            .as_array()
            .unwrap()
            .iter()
            .map(|event| format!("{} {}", event["code"], event["action"]).replace('"', ""))
            .collect()
    };
    wait_until("the keys", || keys().len() >= 5);
    assert_eq!(keys()[..5], ["KeyA down", "KeyA up", "Escape down", "Escape up", "ArrowLeft down"]);
    server.world("other").put("", json!({})).expect(201);
    let _other = Process::spawn(desktop.on_display(client_command().args([server.url(), "--world", "other"])));
    desktop.window("^other - spritecast$").focus();
    wait_until("the held key to be released", || keys().last().unwrap() == "ArrowLeft up");
    assert!(client.is_running());
}

#[test]
#[ignore = "needs Xvfb"]
fn a_large_world_scrolls_by_keys_and_by_the_middle_button() {
    let marks: Value =
        (0..40).map(|n| json!({"text": n.to_string(), "x": 1000 + n * 11, "y": 1000 + n * 47 % 300})).collect();
    let (server, desktop) =
        (Server::with_scene(json!({"width": 5000, "height": 5000, "objects": marks})), Desktop::start());
    let (_client, window) = desktop.client(server.url(), "--view 1000,1000,300,200");
    let view = |x, y| server.get(&format!("frame.png?view={x},{y},300,200")).picture();
    expect_pixels(&window, &view(1000, 1000));
    window.focus();
    window.point_at(200, 150);
    wait_for_event(&server, "pointer", "move");
    // A press of the middle button causes no event to wait for. A key sent after it does, and is handled no earlier.
    desktop.xdotool("mousedown 2 key z");
    wait_for_event(&server, "key", "up");
    window.point_at(150, 120);
    expect_pixels(&window, &view(1050, 1030));
    desktop.xdotool("mouseup 2 keydown alt key Right keyup alt");
    wait_until("a step to the right", || window.pixels() != view(1050, 1030));
    desktop.xdotool("mousedown 1");
    let down = wait_for_event(&server, "pointer", "down");
    assert!(down["x"].as_i64() >= Some(1050 + 64 + 150) && down["y"] == 1030 + 120 && down["button"] == 0, "{down}");
}

#[test]
#[ignore = "needs Xvfb"]
fn the_title_says_when_it_is_disconnected_and_the_window_takes_the_new_size() {
    let (mut server, desktop) = (small_world(), Desktop::start());
    let (_client, window) = desktop.client(server.url(), "");
    let frame = server.frame();
    expect_pixels(&window, &frame);
    server.kill();
    expect_pixels(&desktop.window("^main - spritecast .disconnected.$"), &frame);
    let scene = desktop.folder().join("tall.toml");
    fs::write(&scene, "width = 90\nheight = 310\nobjects = [{ sprite = 'ball', y = 260 }]").unwrap();
    server.restart_with(&[scene.to_str().unwrap()]);
    expect_pixels(&desktop.window("^main - spritecast$"), &server.frame());
}
