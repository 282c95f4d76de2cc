//! The manual's way to back up a cluster.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread,
};

use serde_json::{Value, json};
use spritecast_tests::{Http, Nats, run, server_command, wait_until};

use super::{node, owner};

const WORLDS: [&str; 3] = ["main", "second", "third"];
const OBJECTS: usize = 8;

/// Gives every object the number `round` in one write, which is too large for a journal to hold inline.
fn write_round(world: &Http, round: u64, random: &mut fastrand::Rng) {
    let mut operation = |id: usize| {
        let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(16_000).collect();
        json!({ "op": "put", "id": id.to_string(), "x": round, "data": { "noise": noise } })
    };
    world.post("batch", (0..OBJECTS).map(&mut operation).collect()).expect(200);
}

#[test]
#[ignore = "needs nats-server"]
fn a_backup_taken_during_large_writes_restores_every_world_on_a_new_cluster() {
    let (nats, scratch) = (Nats::start(), tempfile::tempdir().unwrap());
    let [a, _b, relay] =
        [("a", &[][..]), ("b", &[]), ("relay", &["--relay"])].map(|(name, flags)| node(&nats.url(), name, flags));
    for name in &WORLDS[1..] {
        a.world(name).put("", json!({ "paused": true })).expect(201);
    }
    assert!(WORLDS.iter().any(|name| owner(&a.world(name)) == "b"));

    let (folder, answered, is_done) = (scratch.path().join("backup"), AtomicU64::new(0), AtomicBool::new(false));
    let (answered_before, saved) = thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            for round in (1..1_000).take_while(|_| !is_done.load(SeqCst)) {
                WORLDS.iter().for_each(|name| write_round(&a.world(name), round, &mut random));
                answered.store(round, SeqCst);
            }
        });
        wait_until("some writes", || answered.load(SeqCst) >= 2);
        let before = answered.load(SeqCst);
        let saved = run(server_command().args(["backup", relay.url(), "--out"]).arg(&folder));
        is_done.store(true, SeqCst);
        (before, saved.expect(0).stdout)
    });

    let new_nats = Nats::start();
    let [mut c, d] = ["c", "d"].map(|name| node(&new_nats.url(), name, &[]));
    run(server_command().arg("restore").arg(&folder).arg(d.url())).expect(0);
    // What moves to the other node comes from NATS.
    c.stop("TERM").expect(0);
    assert_eq!(saved.lines().count(), WORLDS.len());
    for (name, line) in WORLDS.iter().zip(saved.lines()) {
        let world = d.world(name);
        wait_until("the world to move", || owner(&world) == "d");
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["hash"], world.hash());
        let objects = world.read("objects")["objects"].take();
        let rounds: Vec<_> = objects.as_array().unwrap().iter().map(|object| object["x"].as_f64().unwrap()).collect();
        assert!(rounds == [rounds[0]; OBJECTS] && rounds[0] >= answered_before as f64, "{rounds:?}");
    }
}
