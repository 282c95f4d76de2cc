//! `--data`: what outlasts a crash, what is refused, `replay`, and backups.

mod backup;
mod crashes;
mod folder;
mod full_disk;
mod history;
mod idempotency;
mod random;
mod refusals;
mod releases;
mod replay;
mod restarts;
mod rules;
mod viewers;

use serde_json::Value;
use spritecast_tests::Http;

/// A font whose every letter is a square.
const FONT: &[u8] = include_bytes!("../../data/square.ttf");

/// The ids of a world's objects, in spawn order.
#[track_caller]
fn ids(world: &Http) -> Vec<String> {
    let page = world.read("objects?limit=100000");
    assert_eq!(page["next"], Value::Null);
    page["objects"].as_array().unwrap().iter().map(|object| object["id"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn seq(world: &Http) -> u64 {
    world.status()["seq"].as_u64().unwrap()
}

/// Random text, which hardly compresses.
fn noise(random: &mut fastrand::Rng, length: usize) -> String {
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}
