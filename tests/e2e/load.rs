//! The load generator, against a real server.

use std::process::Command;

use serde_json::json;
use spritecast_tests::{ProcessOutput, Server, run};

fn load(server: &Server, flags: &str) -> ProcessOutput {
    let mut command = Command::new(env!("CARGO_BIN_EXE_load"));
    run(command.env_remove("SPRITECAST_TOKEN").args([server.url(), "--seconds", "1"]).args(flags.split(' ')))
}

#[test]
fn the_generator_counts_the_applied_writes_and_leaves_nothing_behind() {
    let server = Server::with_scene(json!({ "objects": [{ "id": "own", "sprite": "red" }] }));
    let done =
        load(&server, "--viewers 30 --own-views 200x100 --writers 2 --write spawn --list 3 --pause 20").expect(0);
    let report = done.json();
    assert_eq!((&report["viewing"]["viewers"], &report["viewing"]["lost_viewers"]), (&json!(30), &json!(0)));
    let events = |kind| server.read(&format!("events?type={kind}"))["events"].as_array().unwrap().len() as u64;
    assert_eq!(events("spawned"), 3 * report["writing"]["requests"].as_u64().unwrap());
    assert_eq!(events("joined"), 30);
    assert_eq!(server.status()["object_count"], 1);
}

#[test]
fn the_generator_says_why_it_was_refused() {
    let server = Server::start(&["empty", "--token", "secret", "--max-objects", "5"]);
    load(&server, "--token secret --writers 2 --list 2").expect(0);
    assert!(load(&server, "--writers 1").expect(1).stderr.contains("answered 401"));
    assert!(load(&server, "--token secret --writers 2 --list 3").expect(1).stderr.contains("limit"));
    assert_eq!(server.with_token("secret").status()["object_count"], 0);
}
