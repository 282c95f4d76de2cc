//! Worlds that run in real time. The benchmark's groups `pacing` and `idle` measure how well they keep it.

use std::{thread::sleep, time::Duration};

use serde_json::json;
use spritecast_tests::{Http, Server, wait_until};

fn late_ticks(world: &Http) -> u64 {
    world.status()["late_ticks"].as_u64().unwrap()
}

#[test]
fn a_stopped_process_counts_late_ticks_and_goes_on() {
    let server = Server::with_scene(json!({"paused": false, "objects": [{"vx": 1}]}));
    let worlds = [server.world("main"), server.world("still")];
    worlds[1].put("", json!({})).expect(201);
    wait_until("both to run", || worlds.iter().all(|world| world.tick() > 5));
    let late_before = worlds.each_ref().map(late_ticks);
    server.process().signal("STOP");
    // Longer than the quarter of a second that a world catches up.
    sleep(Duration::from_millis(1_500));
    server.process().signal("CONT");

    for (world, before) in worlds.iter().zip(late_before) {
        wait_until("ticks to be counted as late", || late_ticks(world) > before);
        let tick = world.tick();
        wait_until("the world to go on", || world.tick() > tick);
    }
}

#[test]
fn a_thousand_idle_worlds_go_on_ticking() {
    let server = Server::start(&["empty"]);
    for n in 1..1_000 {
        server.world(&n.to_string()).put("", json!({"objects": [{"sprite": "ball", "collide": "box"}]})).expect(201);
    }
    let last = server.world("999");
    wait_until("the last world to settle", || last.tick() > 5);
    let tick = last.tick();
    wait_until("the idle world's tick to rise", || last.tick() > tick + 60);
}

#[test]
fn an_overloaded_world_takes_commands_and_leaves_the_others_running() {
    let server = Server::with_scene(json!({"paused": false, "objects": [{"vx": 1}]}));
    let overloaded = server.world("overloaded");
    let objects = vec![json!({"sprite": "ball", "collide": "box", "vx": 1}); 5_000];
    overloaded.put("", json!({"tick_rate": 240, "objects": objects})).expect(201);
    wait_until("the overloaded world to fall behind", || late_ticks(&overloaded) > 0);
    assert_eq!(overloaded.read("events?type=overload&limit=1&wait=60")["events"][0]["type"], "overload");
    let tick = server.tick();
    wait_until("the other world to go on", || server.tick() > tick + 10);
    assert_eq!(overloaded.delete("objects?all=true").expect(200).json()["terminated"], 5_000);
}
