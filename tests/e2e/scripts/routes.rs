//! Uploading, reading and removing scripts, and scripts in scene files.

use serde_json::json;
use spritecast_tests::{Server, run, server_command, wait_until};

use super::{events, serve, update_script};

#[test]
fn a_script_is_stored_read_listed_and_removed() {
    let server = Server::empty();
    let source = "-- héllo\r\nreturn {}\r\n";
    server.send("PUT", "scripts/s", source).expect(201);
    server.send("PUT", "scripts/s", source).expect(200);
    assert_eq!(server.get("scripts/s").expect(200).text(), source);
    server.put("scripts/t", json!({ "source": "return {}" })).expect(201);
    assert_eq!(server.read("scripts")["scripts"], json!([{ "name": "s", "bytes": 22 }, { "name": "t", "bytes": 9 }]));

    server
        .post("objects", json!({ "script": "ss" }))
        .expect_problem(422, r#"script: there is no script "ss"; did you mean "s"?"#);
    server.post("objects", json!({ "id": "a", "script": "s" })).expect(201);
    server.delete("scripts/s").expect_problem(409, "in use");
    server.patch("objects/a", json!({ "script": null })).expect(200);
    server.delete("scripts/s").expect(204);
    server.get("scripts/s").expect(404);
    server.delete("scripts/s").expect(404);
}

#[test]
fn a_script_that_does_not_load_is_refused_with_its_line_and_changes_nothing() {
    let server = serve(&update_script("self.x += 1"), json!([{ "id": "a", "script": "s" }]));
    let hash = server.hash();
    let deep = format!("return {}{}", "(".repeat(900), ")".repeat(900));
    for (source, words) in [
        ("local a = 1\nlocal b = = 2", "line 2: Expected identifier"),
        ("\n\nerror('early')", "line 3: early"),
        ("local a = 1\n", "must return a table"),
        ("return { update = 5 }", "make it a function"),
        (
            "local s = {}\nfunction s.on_colision() end\nreturn s",
            r#"line 2: there is no handler "on_colision"; did you mean"#,
        ),
        ("\nfunction helper() end return {}", "line 2: globals are read-only"),
        ("\nwhile true do end", "line 2: it is past the limit of work"),
        ("local r = math.random() return {}", "move this into a handler"),
        ("local t = world.tick return {}", "move this into a handler"),
        ("local __sc_gauge = {} return {}", "reserved"),
        ("return {}\n\0\0 more", "zero byte"),
        ("\x06\x03\x01bytecode", "line 1"),
        (&deep, "line 1"),
        (r#"{"file": "ship.luau"}"#, "never reads the server's disk"),
    ] {
        server.send("PUT", "scripts/s", source).expect_problem(422, words);
    }
    assert!(server.send("PUT", "scripts/s", " ".repeat(300_000)).text().contains("limit of 262144"));
    server.put("", json!({ "scripts": { "s": { "file": "ship.luau" } } })).expect_problem(422, "scripts.s.file");
    server.put("", json!({ "scripts": { "s": { "source": "\n?" } } })).expect_problem(422, "scripts.s: line 2");
    assert_eq!(server.hash(), hash);
}

#[test]
fn uploading_again_swaps_a_script_in_and_switches_it_back_on() {
    let failing =
        "return { on_spawn = function(self) self.y += 1 end, update = function(self)\nself.x += self.data.step end }";
    let objects = json!([{ "id": "a", "script": "s" }, { "id": "b", "script": "s", "data": { "step": 1 } }]);
    let server = serve(failing, objects);
    server.step(3);
    server.patch("objects/a", json!({ "data": { "step": 10 } })).expect(200);
    server.step(1);
    let places =
        || ["a", "b"].map(|id| server.read(&format!("objects/{id}"))).map(|at| [at["x"].clone(), at["y"].clone()]);
    assert_eq!(places(), [[0, 1], [4, 1]]);

    server.send("PUT", "scripts/s", failing.replace("self.x +=", "self.x -=")).expect(200);
    server.step(1);
    assert_eq!(places(), [[-10, 1], [3, 1]]);
    assert_eq!(events(&server, "script_error").len(), 1);
    assert_eq!(server.read("events?type=script_error&id=a")["events"][0]["line"], 2);
}

#[test]
fn a_scene_file_names_script_files_and_watch_follows_them() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, script) = (folder.path().join("scene.toml"), folder.path().join("mover.luau"));
    std::fs::write(&scene, "scripts.mover = { file = 'mover.luau' }\nobjects = [{ id = 'a', script = 'mover' }]")
        .unwrap();
    std::fs::write(&script, "return {\n  update = function(self) self.x = end }").unwrap();
    let refused = run(server_command().arg("check").arg(&scene)).expect(1);
    assert!(refused.stderr.contains("scripts.mover: line 2"), "{}", refused.stderr);

    std::fs::write(&script, format!("\u{feff}{}", update_script("self.x = 1").replace('\n', "\r\n"))).unwrap();
    let server = Server::start(&[scene.to_str().unwrap(), "--watch"]);
    wait_until("the script runs", || server.read("objects/a")["x"] == 1);
    server.post("objects", json!({ "id": "guest" })).expect(201);
    std::fs::write(&script, "return {\n\n?").unwrap();
    wait_until("the broken edit is reported", || server.process().stderr().contains("scripts.mover: line 3"));
    std::fs::write(&script, update_script("self.x = 22")).unwrap();
    wait_until("the edit runs", || server.read("objects/a")["x"] == 22);
    server.get("objects/guest").expect(200);

    std::fs::write(&scene, "scripts.mover = { file = 'mover.luau' }").unwrap();
    wait_until("an edit of the scene replaces the world", || server.status()["object_count"] == 0);
}
