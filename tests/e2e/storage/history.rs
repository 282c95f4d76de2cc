//! `--history`, and the snapshots that let old history be pruned.

use std::fs;

use serde_json::json;
use spritecast_tests::{Http, wait_until};

use super::{folder::Folder, noise};

const MEBIBYTE: u64 = 1 << 20;

/// Writes about 12 kB that do not compress before each tick, and leaves the world as small as it was.
fn churn(world: &Http, ticks: u64) {
    let mut random = fastrand::Rng::with_seed(ticks);
    for _ in 0..ticks {
        world.put("objects/note", json!({ "data": noise(&mut random, 16_000) }));
        world.step(1);
    }
}

fn size(folder: &Folder) -> u64 {
    fs::metadata(folder.file()).unwrap().len()
}

#[test]
fn the_oldest_history_of_any_world_goes_first() {
    let folder = Folder::new();
    let mut server = folder.serve_with(&["empty", "--paused", "--history", "1MiB"]);
    let idle = server.world("idle");
    idle.put("", json!({ "paused": true })).expect(201);
    churn(&idle, 40);
    folder.replay(&["--world", "idle", "--until-tick", "1"]).expect(0);
    churn(&server, 250);
    let hashes = [server.hash(), idle.hash()];
    server.stop("TERM").expect(0);

    assert!((MEBIBYTE / 2..=MEBIBYTE).contains(&size(&folder)), "the file has {} bytes", size(&folder));
    for world in ["main", "idle"] {
        let refusal = folder.replay(&["--world", world, "--until-tick", "1"]).expect(1).stderr;
        assert!(refusal.contains("does not hold tick 1; it has the ticks"), "{refusal}");
    }
    assert_eq!(folder.replay(&["--until-tick", "230"]).expect(0).json()["tick"], 230);
    assert_eq!(
        ["main", "idle"].map(|world| folder.replay(&["--world", world]).expect(0).json()["hash"].clone()),
        hashes
    );
}

#[test]
fn no_history_at_all_still_keeps_the_present() {
    let folder = Folder::new();
    let mut server = folder.serve();
    churn(&server, 60);
    let hash = server.hash();
    for _ in 0..2 {
        server.kill();
        server = folder.serve_with(&["--history", "0"]);
        assert_eq!(server.hash(), hash);
        let oldest = || folder.replay(&["--until-tick", "59"]).code;
        wait_until("the history to go", || oldest() == Some(1));
    }
    server.stop("TERM").expect(0);
    assert!(size(&folder) < MEBIBYTE / 8, "the file has {} bytes", size(&folder));
    assert_eq!(folder.replay(&[]).expect(0).json()["hash"], hash);
}

#[test]
fn a_deleted_world_leaves_nothing() {
    let folder = Folder::new();
    let mut server = folder.serve();
    churn(&server, 5);
    server.delete("").expect(204);
    server.kill();
    assert!(folder.records("journal").is_empty() && folder.records("snapshots").is_empty());
    assert!(folder.replay(&[]).expect(1).stderr.contains(r#"holds no world "main""#));
}
