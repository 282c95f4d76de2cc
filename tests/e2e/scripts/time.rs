//! `world.time`, which keeps up with real time when ticks are lost.

use std::{thread::sleep, time::Duration};

use serde_json::json;
use spritecast_tests::{Http, Server, run, server_command, wait_until};

use super::{scene, serve, update_script};

const CLOCK: &str = "self.data.time, self.data.tick = world.time, world.tick";

/// The seconds that the clock is ahead of the ticks, at 60 a second.
fn lead(world: &Http) -> f64 {
    let data = &world.read("objects/clock")["data"];
    data["time"].as_f64().unwrap_or(0.0) - data["tick"].as_f64().unwrap_or(0.0) / 60.0
}

#[test]
fn a_stepped_world_gains_one_period_a_tick_at_each_rate_and_through_an_export() {
    let server = serve(&update_script(CLOCK), json!([{"id": "clock", "script": "s"}]));
    server.step(90);
    server.patch("", json!({"tick_rate": 10})).expect(200);
    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    for world in [&*server, &copy] {
        world.step(5);
        assert_eq!(world.read("objects/clock")["data"]["time"], 2);
    }
}

#[test]
fn time_that_a_stopped_server_loses_is_added_and_replays() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().to_str().unwrap();
    let mut server = Server::start(&["empty", "--data", data]);
    server.put("", scene(&update_script(CLOCK), json!([{"id": "clock", "script": "s"}]))).expect(200);
    server.patch("", json!({"paused": false})).expect(200);
    wait_until("the clock to run", || server.tick() > 5);
    server.process().signal("STOP");
    // A world catches up a quarter of a second of this by ticks.
    sleep(Duration::from_millis(1_000));
    server.process().signal("CONT");
    wait_until("the lost time to be added", || lead(&server) > 0.5);

    server.patch("", json!({"paused": true})).expect(200);
    let (hash, lead_before) = (server.hash(), lead(&server));
    server.restart();
    assert_eq!((server.hash(), lead(&server)), (hash.clone(), lead_before));
    server.stop("TERM").expect(0);
    assert_eq!(run(server_command().args(["replay", data])).expect(0).json()["hash"], hash);
}
