//! Data folders that a server refuses to start on. The server names the file, and changes nothing.

use std::fs;

use serde_json::json;

use super::{
    folder::{Folder, seal},
    ids, noise,
};

/// A folder that a crash left with two worlds, whose log has been moved into the file.
fn used_folder() -> Folder {
    let folder = Folder::new();
    let mut server = folder.serve();
    server.world("another").put("", json!({ "paused": true })).expect(201);
    for n in 0..8 {
        server.post("objects", json!({ "data": noise(&mut fastrand::Rng::with_seed(n), 16_000) })).expect(201);
    }
    server.kill();
    folder.sql().execute_batch("VACUUM").unwrap();
    folder
}

#[track_caller]
fn expect_refused(folder: &Folder, words: &str) {
    let (before, refusal) = (folder.contents(), folder.refusal());
    assert!(refusal.contains(folder.file().to_str().unwrap()) && refusal.contains(words), "{refusal}");
    assert!(folder.contents() == before, "the folder was changed after {refusal}");
}

#[test]
fn a_second_server_is_refused_and_the_first_goes_on() {
    let folder = Folder::new();
    let mut first = folder.serve();
    let refusal = folder.refusal();
    assert!(refusal.contains(&format!("{} is in use by another server", folder.path())), "{refusal}");
    first.post("objects", json!({ "id": "a" })).expect(201);
    first.restart();
    assert_eq!(ids(&first), ["a"]);
}

#[test]
fn a_newer_format_is_refused() {
    let folder = used_folder();
    folder.sql().execute("UPDATE journal SET body = ?1 WHERE position = 3", [seal(7, "what is to come")]).unwrap();
    expect_refused(&folder, "has format 7");
    folder.sql().pragma_update(None, "user_version", 99).unwrap();
    expect_refused(&folder, "has format 99");
    assert!(folder.replay(&[]).expect(1).stderr.contains("use a newer release"));
}

#[test]
fn a_damaged_file_is_refused() {
    let folder = used_folder();
    let whole = fs::read(folder.file()).unwrap();
    let changed = |range: std::ops::Range<usize>, mask: u8| {
        let mut bytes = whole.clone();
        bytes[range].iter_mut().for_each(|byte| *byte ^= mask);
        bytes
    };
    let middle = whole.len() / 2 / 4096 * 4096;
    let files = [
        Vec::new(),
        b"my shopping list".to_vec(),
        whole[..100].to_vec(),
        whole[..middle].to_vec(),
        changed(0..4, 0xff),
        changed(100..4096, 0x55),
        changed(middle..middle + 4096, 0xff),
        changed(whole.len() - 4096 * 6 + 4000..whole.len() - 4096 * 6 + 4001, 1),
    ];
    for file in files {
        fs::write(folder.file(), file).unwrap();
        expect_refused(&folder, "is damaged");
        assert!(folder.replay(&[]).expect(1).stderr.contains("is damaged"));
    }
    for statement in ["DELETE FROM journal WHERE position = 3", "DROP TABLE snapshots", "PRAGMA application_id = 0"] {
        fs::write(folder.file(), &whole).unwrap();
        folder.sql().execute_batch(statement).unwrap();
        expect_refused(&folder, "is damaged");
    }
    fs::write(folder.file(), whole).unwrap();
    assert_eq!(ids(&folder.serve()).len(), 8);
}

#[test]
fn the_log_of_a_crash_is_not_thrown_away_with_a_damaged_file() {
    let folder = Folder::new();
    folder.serve().post("objects", json!({})).expect(201);
    assert!(folder.file().with_extension("db-wal").exists());
    fs::write(folder.file(), "").unwrap();
    expect_refused(&folder, "is damaged");
    fs::remove_file(folder.file()).unwrap();
    expect_refused(&folder, "is missing");
}

#[test]
fn a_file_is_no_folder() {
    let folder = Folder::new();
    fs::write(folder.beside("my data"), "").unwrap();
    assert!(folder.refusal().contains(&format!("cannot use {}", folder.path())));
}
