//! Data that another release stored.
//!
//! `tests/data/format-N` holds a data folder for each format, and what a server has to find in it. To write the one of
//! the present format again, as when a command is added:
//!
//! ```sh
//! SPRITECAST_SAVE_DATA=1 cargo test -p spritecast-tests --test e2e every_kind_of_command
//! ```

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use spritecast_tests::{Http, Viewer, sample_sound, solid_png, wait_until};
use xxhash_rust::xxh3::xxh3_64;

use super::{FONT, folder::Folder, ids};

/// The samples up to this format are never written again.
const RELEASED_FORMAT: u32 = 1;
/// One is stored as the snapshot of a clean exit, and the other as the journal of a crash.
const WORLDS: [&str; 2] = ["snapshot", "journal"];

pub(super) fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data")
}

/// Applies every kind of command. The result does not depend on how a release simulates, or on how it draws text.
fn use_every_command(server: &Http, name: &str) {
    let world = &server.world(name);
    let scene = json!({ "width": 320, "height": 200, "paused": true, "objects": [{ "id": "old" }] });
    world.put("", scene).expect(201);
    world.step(3);
    drop(Viewer::with(server, |options| options.world(name)));
    wait_until("the viewer to leave", || world.read("events?type=left")["events"] != json!([]));
    world.patch("", json!({ "background": "teal", "tick_rate": 50, "seed": 7 })).expect(200);
    for name in ["kept", "dropped"] {
        world.send("PUT", &format!("sprites/{name}"), solid_png(8, 6, [200, 100, 50, 128])).expect(201);
        world.send("PUT", &format!("fonts/{name}"), FONT).expect(201);
        world.put(&format!("screens/{name}"), json!({ "z": 2 })).expect(201);
        world.send("PUT", &format!("scripts/{name}"), "return {}").expect(201);
    }
    for kind in ["sprites", "fonts", "screens", "scripts"] {
        world.delete(&format!("{kind}/dropped")).expect(204);
    }
    world.post("sprites/kept/draw", json!([{ "shape": { "rect": [2, 2] }, "fill": "lime" }])).expect(200);
    world.patch("screens/kept", json!({ "fixed": true })).expect(200);
    let card = json!({ "id": "card", "sprite": "kept", "draggable": true, "data": { "ü": [1.5, null] } });
    world.with_header("Idempotency-Key", "card").post("objects", card).expect(201);
    let operations = json!([
        { "op": "spawn", "tags": ["brief"] },
        { "op": "put", "id": "label", "text": "A", "font": "kept", "parent": "card", "y": 20 },
        { "op": "upsert", "id": "hud", "shape": { "ellipse": [9, 9] }, "screen": "kept", "x": 300 },
        { "op": "patch", "id": "hud", "tween": { "to": { "y": 50 }, "duration": 0.02 } },
        { "op": "delete", "id": "old" },
    ]);
    world.post("batch", operations).expect(200);
    world.delete("objects?tag=brief").expect(200);
    world.step(5);
    for (action, x) in [("down", 1), ("move", 41)] {
        world.post("input?name=robot", json!({ "type": "pointer", "action": action, "x": x, "y": 1 })).expect(200);
    }
    world.post("input?name=robot", json!({ "type": "key", "action": "down", "code": "KeyA" })).expect(200);
    let orbit = json!({ "kind": "orbit", "center": [99, 99], "radius": 9, "period": 2 });
    world.post("objects", json!({ "id": "moon", "sprite": "ball", "motion": orbit, "ttl": 9, "spin": 5 })).expect(201);
}

/// Applies the kinds of command that the first format lacks, and the others.
fn use_later_commands_too(server: &Http, name: &str) {
    use_every_command(server, name);
    let world = &server.world(name);
    for name in ["kept", "dropped"] {
        world.send("PUT", &format!("sounds/{name}"), sample_sound("opus.ogg")).expect(201);
    }
    world.delete("sounds/dropped").expect(204);
    let operations = json!([
        { "op": "spawn", "id": "map", "tiles": { "sprite": "kept", "columns": 2, "cells": [0, -1] }, "y": 150 },
        { "op": "spawn", "id": "secret", "text": ["a", { "text": "b", "weight": 700 }], "viewers": ["robot"] },
        { "op": "play", "sound": "kept" },
    ]);
    world.post("batch", operations).expect(200);
    world.patch("objects/map/tiles", json!([{ "column": 1, "row": 0, "cell": 0 }])).expect(200);
    let bot = world.read("viewers")["viewers"][0]["viewer"].clone();
    world.patch(&format!("viewers/{}", bot.as_str().unwrap()), json!({ "follow": "moon" })).expect(200);
}

fn contents(server: &Http) -> Value {
    let of_world = |name: &str| {
        let world = server.world(name);
        let mut scene = world.read("scene");
        scene.as_object_mut().unwrap().remove("resume");
        for (name, sprite) in scene["sprites"].as_object_mut().unwrap() {
            *sprite = format!("{:016x}", xxh3_64(&world.get(&format!("sprites/{name}")).expect(200).picture())).into();
        }
        (name.to_owned(), json!({ "tick": world.tick(), "scene": scene }))
    };
    WORLDS.map(of_world).into_iter().collect()
}

/// Checks that the expected fields are there. A later release may add others.
#[track_caller]
fn expect_within(found: &Value, wanted: &Value, place: &str) {
    match (found, wanted) {
        (_, Value::Object(wanted)) => {
            wanted.iter().for_each(|(key, wanted)| expect_within(&found[key], wanted, &format!("{place}.{key}")));
        }
        (Value::Array(found), Value::Array(wanted)) if found.len() == wanted.len() => {
            found.iter().zip(wanted).for_each(|(found, wanted)| expect_within(found, wanted, place));
        }
        _ => assert_eq!(found, wanted, "{place}"),
    }
}

pub(super) fn copy_of(sample: &Path) -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path()).unwrap();
    fs::copy(sample.join("spritecast.db"), folder.file()).unwrap();
    folder
}

#[track_caller]
fn expect_every_command(folder: &Folder, absent: &[&str]) {
    let complaint = serde_json::from_str::<spritecast_engine::Command>(r#"{"?": 0}"#).unwrap_err().to_string();
    let kinds: BTreeSet<_> = complaint.split('`').skip(3).step_by(2).filter(|kind| !absent.contains(kind)).collect();
    let records = folder.records("journal");
    let commands = records.iter().filter_map(|record| record["command"]["command"].as_object());
    let stored: BTreeSet<_> = commands.flat_map(|command| command.keys()).map(String::as_str).collect();
    assert_eq!(stored, kinds, "add the new command to this file, and save the folder again as its first lines say");
}

/// A world that is replaced is stored whole, and not as a command. Only a world that runs late has time added.
const NEVER_STORED_HERE: [&str; 2] = ["replace", "add_time"];

#[test]
fn every_kind_of_command_of_the_first_format_is_stored() {
    let later = ["patch_viewer", "put_sound", "delete_sound", "objects_and_cues", "edit_tiles"];
    store_and_compare(1, use_every_command, &[&NEVER_STORED_HERE[..], &later].concat());
}

#[test]
fn every_kind_of_command_is_stored() {
    store_and_compare(2, use_later_commands_too, &NEVER_STORED_HERE);
}

fn store_and_compare(format: u32, use_commands: fn(&Http, &str), absent: &[&str]) {
    let folder = Folder::new();
    let mut server = folder.serve();
    use_commands(&server, "snapshot");
    server.stop("TERM").expect(0);
    server = folder.serve();
    use_commands(&server, "journal");
    let wanted = contents(&server);
    server.kill();
    expect_every_command(&folder, absent);

    let sample = samples().join(format!("format-{format}"));
    if env::var_os("SPRITECAST_SAVE_DATA").is_some() && format > RELEASED_FORMAT {
        fs::create_dir_all(&sample).unwrap();
        folder.sql().execute_batch("VACUUM").unwrap();
        fs::copy(folder.file(), sample.join("spritecast.db")).unwrap();
        fs::write(sample.join("contents.json"), format!("{wanted:#}\n")).unwrap();
    }
    expect_every_command(&copy_of(&sample), absent);
    assert_eq!(contents(&folder.serve()), wanted);
}

#[test]
fn the_folders_of_all_releases_open_whole() {
    let all = fs::read_dir(samples()).unwrap().map(|entry| entry.unwrap().path());
    let all: Vec<_> = all.filter(|path| path.join("contents.json").exists()).collect();
    assert!(!all.is_empty());
    for sample in all {
        let wanted: Value = serde_json::from_slice(&fs::read(sample.join("contents.json")).unwrap()).unwrap();
        let folder = copy_of(&sample);
        let mut server = folder.serve();
        expect_within(&contents(&server), &wanted, &sample.display().to_string());
        server.world("journal").step(1);
        server.stop("TERM").expect(0);
    }
}

/// The journal of a crash, as a release would see it that moves things ten times as fast as the one that wrote it.
fn folder_of_a_slower_release(write: impl FnOnce(&Http)) -> Folder {
    let folder = Folder::new();
    let mut server = folder.serve();
    server.post("objects", json!({ "id": "runner", "sprite": "ball", "vx": 100, "edge": "terminate" })).expect(201);
    write(&server);
    server.kill();
    folder.rewrite_journal(|record| {
        if let Some(speed) = record.pointer_mut("/command/command/object/vx") {
            *speed = (10.0 * speed.as_f64().unwrap()).into();
        }
    });
    folder
}

#[test]
fn a_wrong_hash_is_noticed() {
    let folder = folder_of_a_slower_release(|world| drop(world.step(1)));
    let replay = folder.replay(&[]).expect(1);
    assert!(
        replay.stderr.contains("cannot be replayed exactly: at tick") && replay.stderr.contains("the hash is"),
        "{replay:?}"
    );
    assert_eq!(replay.json()["tick"], 1);
}

#[test]
fn a_journal_that_cannot_be_replayed_exactly_is_still_applied() {
    let folder = folder_of_a_slower_release(|world| {
        world.step(120);
        let operations = json!([
            { "op": "spawn", "id": "child", "parent": "parent" },
            { "op": "patch", "id": "runner", "y": 5 },
            { "op": "spawn", "id": "parent" },
        ]);
        world.post("batch", operations).expect(200);
        world.post("objects", json!({ "id": "last" })).expect(201);
    });
    let mut server = folder.serve();
    assert_eq!((server.tick(), ids(&server)), (120, ["parent", "child", "last"].map(String::from).to_vec()));
    let (hash, log) = (server.hash(), server.stop("TERM").expect(0).stderr);
    assert!(log.contains("cannot be replayed exactly") && log.contains("was applied, except for 1 "), "{log}");

    server = folder.serve();
    assert_eq!(server.hash(), hash);
    assert!(!server.stop("TERM").stderr.contains("exactly"));
}
