//! A journal that was written under the first rules of simulation, and that runs into each fault of those rules.
//!
//! The released server, commit 3ceb9e0, wrote `tests/data/rules-1`:
//!
//! ```sh
//! SPRITECAST_SAVE_DATA=1 E2E_SERVER=/path/to/it cargo test -p spritecast-tests --test e2e the_present_rules
//! ```

use std::{collections::BTreeMap, env, fs};

use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

use super::{
    folder::Folder,
    releases::{copy_of, samples},
};

/// Each world's name, and the handlers of its script. Each has the objects `a` and `b`, which get some input.
const WORLDS: [(&str, &str); 7] = [
    (
        "runaways",
        "on_spawn = function(self) for _ = 1, if self.id == 'a' then 60 else 0 do world.spawn { script = 's' } end
            if self.id == 'b' then world.spawn { id = 'modest', script = 's' } end end,
         update = function(self) while #self.id < 4 and #self.id > 1 do end for _ = 1, 1000 do end self.x += 1 end",
    ),
    ("parents", "on_spawn = function() local a, b = world.spawn {}, world.spawn {} a.parent = b.id end"),
    (
        "limits",
        "on_spawn = function(self) if self.id == 'a' then world.spawn {} end end,
         update = function(self) while self.id == 'a' do end end",
    ),
    ("keys", "on_key = function(self, event) self.data[event.code] = world.key_down('ShiftLeft') end"),
    ("flood", "on_key = function(self) for _ = 1, 4 do local _ = table.create(4e5) end self.x += world.tick end"),
    (
        "errors",
        "on_spawn = function(self)
            for _, call in { table.insert, table.freeze, utf8.len, setmetatable, world.random, table.maxn } do
                table.insert(self.data, (select(2, pcall(call, true, true))))
            end
         end",
    ),
    ("reset", "update = function(self) if world.key_down('KeyH') then self.x += 1 end end"),
];

fn play(server: &Http) {
    for (name, handlers) in WORLDS {
        let world = server.world(name);
        let objects = json!([{ "id": "a", "script": "s" }, { "id": "b", "script": "s" }]);
        let scene = json!({ "paused": true, "scripts": { "s": { "source": format!("return {{ {handlers} }}") } }, "objects": objects });
        world.put("", scene.clone()).expect(201);
        for (action, code) in [("down", "ShiftLeft"), ("down", "KeyH"), ("down", "KeyI"), ("up", "ShiftLeft")] {
            world.post("input", json!({ "type": "key", "action": action, "code": code })).expect(200);
        }
        if name == "reset" {
            world.put("", scene).expect(200);
        }
        world.step(3);
        world.post("objects", json!({ "text": "last" })).expect(201);
    }
}

/// The hash of every world but `main`.
fn hashes(server: &Http) -> BTreeMap<String, String> {
    let list = server.read("/v1/worlds");
    let names = list["worlds"].as_array().unwrap().iter().map(|status| status["name"].as_str().unwrap());
    names.filter(|&name| name != "main").map(|name| (name.into(), server.world(name).hash())).collect()
}

fn released_hashes() -> BTreeMap<String, String> {
    serde_json::from_slice(&fs::read(samples().join("rules-1/hashes.json")).unwrap()).unwrap()
}

/// This shows that the sample holds each fault.
#[test]
fn the_present_rules_give_other_worlds() {
    let folder = Folder::new();
    let mut server = folder.serve();
    play(&server);
    if env::var_os("SPRITECAST_SAVE_DATA").is_some() {
        // The hash of this scene shows the work that each call of a script is charged.
        let scene = Server::start(&[&samples().join("golden/scene.toml").to_string_lossy()]).read("scene");
        server.world("golden").put("", scene).expect(201);
        server.world("golden").step(130);
        let hashes = json!(hashes(&server));
        server.kill();
        let (sample, db) = (samples().join("rules-1"), folder.sql());
        // Without the later snapshots, recovery has to run each journal from its start.
        db.execute_batch("DELETE FROM snapshots WHERE NOT begins; VACUUM").unwrap();
        drop(db);
        fs::create_dir_all(&sample).unwrap();
        fs::copy(folder.file(), sample.join("spritecast.db")).unwrap();
        return fs::write(sample.join("hashes.json"), format!("{hashes:#}\n")).unwrap();
    }
    let released = released_hashes();
    for (name, present) in hashes(&server) {
        assert_ne!(present, released[&name], "{name}");
    }
}

#[test]
fn a_journal_of_the_first_rules_is_recovered_and_replayed_exactly_and_goes_on_under_the_present_ones() {
    let folder = copy_of(&samples().join("rules-1"));
    let mut server = folder.serve();
    assert_eq!(hashes(&server), released_hashes());

    let world = server.world("parents");
    let count = |status: Value| status["object_count"].as_u64().unwrap();
    let before = count(world.status());
    world.post("objects", json!({ "script": "s" })).expect(201);
    assert_eq!(count(world.step(1)), before + 3);
    let (hash, log) = (world.hash(), server.stop("KILL").stderr);
    assert!(!log.contains("exactly"), "{log}");

    let replay = folder.replay(&["--world", "parents"]).expect(0);
    assert!(replay.stderr.contains("under other rules") && replay.stderr.contains("agrees"), "{replay:?}");
    assert_eq!(replay.json()["hash"], hash);
}
