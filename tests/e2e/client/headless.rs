//! Flags, exits and reconnection, without a display.

use std::{fs, process::Command};

use serde_json::json;
use spritecast_client::Codec;
use spritecast_tests::{Process, Server, Viewer, client_command, run, wait_until};
use tempfile::TempDir;

use super::{expect_idle, picture, wait_for_viewers};

fn headless(url: &str, flags: &str) -> Command {
    let mut command = client_command();
    command.args([url, "--headless"]).args(flags.split_whitespace()).env_remove("DISPLAY");
    command
}

#[test]
fn it_stops_at_a_tick_with_the_picture_and_the_figures() {
    let folder = TempDir::new().unwrap();
    for (codec, chosen, file) in
        [("pixels", "pixels", "a.png"), ("sprites", "sprites", "b.BMP"), ("auto", "sprites", "c.png")]
    {
        let server = Server::start(&["demo", "--paused"]);
        let flags = format!("--codec {codec} --view -20,30,400,300 --until-tick 20 --stats --screenshot {file}");
        let mut client = Process::spawn(headless(server.address(), &flags).current_dir(&folder));
        wait_for_viewers(&server, 1);
        server.step(20);
        let finished = client.wait().expect(0);
        let stats = finished.json();
        let names: Vec<_> = stats.as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(names.len(), 8, "{stats}");
        assert_eq!([&stats["tick"], &stats["checksum_failures"], &stats["reconnects"]], [20, 0, 0]);
        assert_eq!((&stats["codec"], finished.stderr.as_str()), (&json!(chosen), ""));
        assert!(stats["frames"].as_u64() > Some(0) && stats["seconds"].is_number(), "{stats}");
        assert!(
            (1_000..=stats["bytes"].as_u64().unwrap()).contains(&stats["first_frame_bytes"].as_u64().unwrap()),
            "{stats}"
        );
        assert!(picture(&folder.path().join(file)) == server.get("frame.png?view=-20,30,400,300").picture(), "{codec}");
    }
}

#[test]
fn it_stops_after_its_seconds_or_on_a_signal() {
    let server = Server::start(&["empty", "--token", "secret"]);
    let control = server.with_token("secret");
    control.world("a b").put("/v1/worlds/a%20b", json!({})).expect(201);
    let mut client = Process::spawn(&mut headless(server.url(), "--token secret --name Ann --stats"));
    wait_for_viewers(&control, 1);
    assert_eq!(control.read("viewers")["viewers"][0]["name"], "Ann");
    client.signal("INT");
    assert_eq!(client.wait().expect(0).json()["reconnects"], 0);

    let stats =
        run(headless(server.url(), "--token secret --seconds 0.3 --stats").args(["--world", "a b"])).expect(0).json();
    assert!(stats["seconds"].as_f64() >= Some(0.3) && stats["frames"] == 1, "{stats}");
}

#[test]
fn a_failure_exits_1_with_one_message_and_a_wrong_call_exits_2() {
    let server = Server::start(&["empty", "--token", "secret"]);
    for (flags, words) in [
        ("--token guess", "401"),
        ("--token secret --world nowhere", "nowhere"),
        ("--token secret --seconds 0 --screenshot /no/such/folder/a.png", "cannot save"),
    ] {
        let said = run(&mut headless(server.url(), flags)).expect(1).stderr;
        assert!(said.contains(words) && said.lines().count() == 1 && !said.contains("guess"), "{said}");
    }
    let mut windowed = client_command();
    let said = run(windowed.args([server.url(), "--token", "secret"]).env_remove("DISPLAY")).expect(1).stderr;
    assert!(said.contains("--headless"), "{said}");
    for flags in
        ["--view 1,2,3", "--codec h264", "--scale 0", "--size 10", "--seconds -1", "--screenshot a.tiff", "--what"]
    {
        run(&mut headless(server.url(), flags)).expect(2);
    }
}

#[test]
fn a_run_that_is_meant_to_end_gives_up_on_a_server_that_does_not_answer() {
    let server = Server::empty();
    server.process().signal("STOP");
    let said = run(&mut headless(server.url(), "--until-tick 1")).expect(1).stderr;
    assert!(said.contains("check the address") && said.lines().count() == 1, "{said}");
}

#[test]
fn it_comes_back_to_a_server_that_restarts_with_another_size() {
    let folder = TempDir::new().unwrap();
    let scene = folder.path().join("small.json");
    fs::write(&scene, json!({"width": 123, "height": 45, "objects": [{"sprite": "ball", "vx": 60}]}).to_string())
        .unwrap();
    let mut server = Server::empty();
    let mut client =
        Process::spawn(headless(server.url(), "--until-tick 5 --stats --screenshot a.png").current_dir(&folder));
    wait_for_viewers(&server, 1);
    // Those who came earlier are served earlier.
    Viewer::new(&server, Codec::Sprites).beat();
    server.restart_with(&[scene.to_str().unwrap(), "--paused"]);
    wait_until("the client to say so", || client.stderr().contains("trying again"));
    server.step(5);
    assert_eq!(client.wait().expect(0).json()["reconnects"], 1);
    assert_eq!(picture(&folder.path().join("a.png")), server.frame());
}

#[test]
fn a_still_world_costs_client_and_server_next_to_nothing() {
    let server =
        Server::with_scene(json!({"paused": false, "width": 1920, "height": 1080, "objects": [{"sprite": "ball"}]}));
    let client = Process::spawn(&mut headless(server.url(), "--codec pixels"));
    wait_for_viewers(&server, 1);
    Viewer::new(&server, Codec::Pixels);
    expect_idle([&client, server.process()]);
}

#[test]
fn the_example_saves_frames() {
    let (server, folder) = (Server::start(&["demo", "--paused"]), TempDir::new().unwrap());
    run(Command::new(env!("CARGO_BIN_EXE_e2e-save-frames")).arg(server.url()).arg(folder.path()).arg("1")).expect(0);
    assert!(picture(&folder.path().join("00000000.png")) == server.frame());
}
