//! SIGKILL at random moments, under concurrent writers.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use serde_json::json;
use spritecast_tests::{Http, Reply, wait_until};

use super::{folder::Folder, ids, noise, seq};

/// The objects in one write.
const BATCH: usize = 5;
const WORLDS: [&str; 2] = ["main", "other"];

/// Spawns one batch after another, and records which were acknowledged.
struct Writer {
    number: usize,
    /// Batches from here on were not answered.
    next: usize,
    answered: BTreeSet<usize>,
}

impl Writer {
    fn world(&self) -> &'static str {
        WORLDS[self.number % 2]
    }

    /// Half of the writers of each world use keys, and send an unanswered write again.
    fn has_keys(&self) -> bool {
        (self.number / 2).is_multiple_of(2)
    }

    fn tag(&self, batch: usize) -> String {
        format!("{}-{batch}", self.number)
    }

    /// The objects have no ids, so nothing but the key keeps a batch from being applied twice.
    fn send(&self, server: &Http) -> Option<Reply> {
        let (tag, mut world) = (self.tag(self.next), server.world(self.world()));
        if self.has_keys() {
            world = world.with_header("Idempotency-Key", &tag);
        }
        let data = noise(&mut fastrand::Rng::with_seed(self.next as u64), 200);
        let batch = vec![json!({ "op": "spawn", "tags": [tag, "written"], "data": data }); BATCH];
        world.try_send("POST", "batch", json!(batch).to_string()).ok().map(|reply| reply.expect(200))
    }

    fn note_answer(&mut self) {
        self.answered.insert(self.next);
        self.next += 1;
    }
}

/// How many objects of each batch a world holds.
fn batches(world: &Http) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for object in world.read("objects?tag=written&limit=100000")["objects"].as_array().unwrap() {
        *counts.entry(object["tags"][0].as_str().unwrap().into()).or_default() += 1;
    }
    counts
}

#[test]
fn no_answered_write_is_lost_and_no_batch_is_half_there() {
    let rounds = env::var("SPRITECAST_KILL_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap());
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(5));
    // With so little history, kills also fall into snapshots and pruning.
    let mut server = folder.serve_with(&["empty", "--history", "256KiB"]);
    let ball = |n| json!({ "sprite": "ball", "x": 20 * n, "vx": 500 + 99 * n, "edge": "bounce", "collide": "box" });
    server.put("", json!({ "objects": (0..20).map(ball).collect::<Vec<_>>() })).expect(200);
    server.world("other").put("", json!({ "paused": true })).expect(201);
    let mut writers: Vec<_> = (0..8).map(|number| Writer { number, next: 0, answered: BTreeSet::new() }).collect();

    for round in 0..rounds {
        let (http, answers, seen_seq) = (Http::clone(&server), AtomicU64::new(0), AtomicU64::new(0));
        thread::scope(|scope| {
            for writer in &mut writers {
                scope.spawn(|| {
                    while writer.send(&http).is_some() {
                        writer.note_answer();
                        answers.fetch_add(1, Relaxed);
                    }
                });
            }
            scope.spawn(|| {
                while let Ok(status) = http.try_send("GET", "", []) {
                    seen_seq.fetch_max(status.json()["seq"].as_u64().unwrap(), Relaxed);
                }
            });
            let enough = random.u64(0..120);
            wait_until("some writes", || answers.load(Relaxed) >= enough);
            thread::sleep(Duration::from_micros(random.u64(0..5_000)));
            server.kill();
        });
        server.restart();

        assert!(seq(&server) >= seen_seq.into_inner(), "event numbers went back in round {round}");
        for writer in &mut writers {
            if writer.has_keys() {
                writer.send(&server).unwrap();
                writer.note_answer();
            } else {
                writer.next += 1;
            }
        }
        let stored = WORLDS.map(|world| batches(&server.world(world)));
        for (tag, &count) in stored.iter().flatten() {
            assert_eq!(count, BATCH, "the batch {tag} in round {round}");
        }
        for writer in &writers {
            for tag in writer.answered.iter().map(|&batch| writer.tag(batch)) {
                assert!(stored[writer.number % 2].contains_key(&tag), "the batch {tag} was lost in round {round}");
            }
        }
        assert!(!server.process().stderr().contains("WARN"), "{}", server.process().stderr());
        // The worlds stay small, and what was removed has to stay away.
        if round % 4 == 3 {
            for world in WORLDS {
                server.world(world).delete("objects?tag=written").expect(200);
            }
            writers.iter_mut().for_each(|writer| writer.answered.clear());
            server.restart();
            assert_eq!(WORLDS.map(|world| ids(&server.world(world)).len()), [20, 0]);
        }
    }
    for world in WORLDS {
        folder.replay(&["--world", world]).expect(0);
    }
}
