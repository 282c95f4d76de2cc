//! The client with `--headless`: flags, exit statuses and reconnection.

use std::{fs, process::Command};

use serde_json::json;
use spritecast_client::Codec;
use spritecast_tests::{Process, Server, Viewer, client_command, run, wait_until};
use tempfile::TempDir;

use super::{read_image, wait_for_viewers};

fn headless(url: &str, flags: &str) -> Command {
    let mut command = client_command();
    command.args([url, "--headless"]).args(flags.split_whitespace()).env_remove("DISPLAY");
    command
}

#[test]
fn until_tick_exits_with_the_screenshot_and_the_stats() {
    let folder = TempDir::new().unwrap();
    for (codec, chosen, file) in
        [("pixels", "pixels", "a.png"), ("sprites", "sprites", "b.BMP"), ("auto", "vector", "c.png")]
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
        assert!(
            read_image(&folder.path().join(file)) == server.get("frame.png?view=-20,30,400,300").picture(),
            "{codec}"
        );
    }
}

#[test]
fn the_client_exits_after_its_seconds_or_on_a_signal() {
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
    assert!(stats["seconds"].is_number() && stats["frames"] == 1, "{stats}");
}

#[test]
fn a_failure_exits_1_with_one_message_and_a_usage_error_exits_2() {
    let server = Server::start(&["empty", "--token", "secret"]);
    for (flags, words) in [
        ("--token guess", "401"),
        ("--token secret --world nowhere", "nowhere"),
        ("--token secret --seconds 0 --screenshot /no/such/folder/a.png", "cannot save"),
    ] {
        let stderr = run(&mut headless(server.url(), flags)).expect(1).stderr;
        assert!(stderr.contains(words) && stderr.lines().count() == 1 && !stderr.contains("guess"), "{stderr}");
    }
    let mut windowed = client_command();
    let stderr = run(windowed.args([server.url(), "--token", "secret"]).env_remove("DISPLAY")).expect(1).stderr;
    assert!(stderr.contains("--headless"), "{stderr}");
    for flags in [
        "--view 1,2,3",
        "--codec h264",
        "--scale 0",
        "--size 10",
        "--seconds -1",
        "--screenshot a.tiff",
        "--what",
        "--zoom 65",
        "--fit 0x5",
        "--zoom 2 --fit 9x9",
        "--zoom 2 --size 9x9",
    ] {
        run(&mut headless(server.url(), flags)).expect(2);
    }
}

#[test]
fn a_run_with_an_exit_condition_gives_up_on_a_server_that_does_not_respond() {
    let server = Server::empty();
    server.process().signal("STOP");
    let stderr = run(&mut headless(server.url(), "--until-tick 1")).expect(1).stderr;
    assert!(stderr.contains("check the address") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn the_client_reconnects_to_a_server_that_restarts_with_another_size() {
    let folder = TempDir::new().unwrap();
    let scene = folder.path().join("small.json");
    fs::write(&scene, json!({"width": 123, "height": 45, "objects": [{"sprite": "ball", "vx": 60}]}).to_string())
        .unwrap();
    let mut server = Server::empty();
    let mut client =
        Process::spawn(headless(server.url(), "--until-tick 5 --stats --screenshot a.png").current_dir(&folder));
    wait_for_viewers(&server, 1);
    // Viewers are served in the order of joining, so once this one has a heartbeat, the client has its first frame.
    Viewer::new(&server, Codec::Sprites).next_heartbeat();
    server.restart_with(&[scene.to_str().unwrap(), "--paused"]);
    wait_until("the client to report the lost connection", || client.stderr().contains("trying again"));
    server.step(5);
    assert_eq!(client.wait().expect(0).json()["reconnects"], 1);
    assert_eq!(read_image(&folder.path().join("a.png")), server.frame());
}

#[test]
fn the_example_saves_frames() {
    let (server, folder) = (Server::start(&["demo", "--paused"]), TempDir::new().unwrap());
    run(Command::new(env!("CARGO_BIN_EXE_e2e-save-frames")).arg(server.url()).arg(folder.path()).arg("1")).expect(0);
    assert!(read_image(&folder.path().join("00000000.png")) == server.frame());
}
