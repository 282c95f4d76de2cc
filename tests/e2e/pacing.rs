//! Worlds in real time. Each bound is worked out from the clock, so that it holds however slow the machine is.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;
use spritecast_tests::{Http, Server, wait_until};

const RATE: f64 = 60.0;

fn run_and_late(world: &Http) -> [f64; 2] {
    let status = world.status();
    ["tick", "late_ticks"].map(|field| status[field].as_f64().unwrap())
}

#[test]
fn a_stopped_process_catches_up_a_quarter_of_a_second_and_counts_the_rest() {
    let server = Server::with_scene(json!({"objects": [{"vx": 1}]}));
    let worlds = [server.world("main"), server.world("still")];
    worlds[1].put("", json!({"paused": true})).expect(201);
    let pause_all = |paused| {
        let before = Instant::now();
        worlds.iter().for_each(|world| drop(world.patch("", json!({"paused": paused})).expect(200)));
        (before, Instant::now())
    };

    let (earliest_start, latest_start) = pause_all(false);
    wait_until("both to run", || worlds.iter().all(|world| world.tick() > 5));
    server.process().signal("STOP");
    sleep(Duration::from_millis(1_500));
    server.process().signal("CONT");
    let earliest_end = Instant::now();
    let owed = ((earliest_end - latest_start).as_secs_f64() * RATE).floor();
    wait_until("every tick to be run or counted", || {
        worlds.iter().all(|world| run_and_late(world).iter().sum::<f64>() >= owed)
    });
    let (_, latest_end) = pause_all(true);

    for [run, late] in worlds.iter().map(run_and_late) {
        assert!(late >= 1.25 * RATE - 2.0, "only {late} ticks were given up");
        assert!(run + late <= (latest_end - earliest_start).as_secs_f64() * RATE, "{run} and {late} are too many");
    }
}

#[test]
fn a_thousand_still_worlds_keep_time_at_next_to_no_cost() {
    let server = Server::start(&["empty"]);
    for n in 1..1_000 {
        server.world(&n.to_string()).put("", json!({"objects": [{"sprite": "ball", "collide": "box"}]})).expect(201);
    }
    let last = server.world("999");
    wait_until("the last world to settle", || last.tick() > 5);
    let (before, cost_before, start) = (run_and_late(&last), server.process().cpu_time(), Instant::now());
    sleep(Duration::from_secs(2));
    let (cost, elapsed) = (server.process().cpu_time() - cost_before, start.elapsed());
    assert!(cost <= elapsed / 50, "{cost:?} of processor time in {elapsed:?}");
    assert!(run_and_late(&last).iter().sum::<f64>() >= before.iter().sum::<f64>() + 2.0 * RATE - 1.0);
}

#[test]
fn an_overloaded_world_takes_commands_and_leaves_the_others_running() {
    let server = Server::with_scene(json!({"paused": false, "objects": [{"vx": 1}]}));
    let crowd = server.world("crowd");
    let objects = vec![json!({"sprite": "ball", "collide": "box", "vx": 1}); 5_000];
    crowd.put("", json!({"tick_rate": 240, "objects": objects})).expect(201);
    wait_until("the crowd to fall behind", || run_and_late(&crowd)[1] > 0.0);
    assert_eq!(crowd.read("events?type=overload&limit=1&wait=60")["events"][0]["type"], "overload");
    let tick = server.tick();
    wait_until("the other world to go on", || server.tick() > tick + 10);
    assert_eq!(crowd.delete("objects?all=true").expect(200).json()["terminated"], 5_000);
}
