//! No object that a script spawns is lost without a word.

use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

use super::{events, scene, serve};

/// A world in which the object `maker` has run `body` once.
fn after(body: &str) -> Server {
    let source = format!("return {{ on_spawn = function(self)\n{body} end }}");
    let server = serve(&source, json!([{ "id": "maker", "script": "s" }, { "id": "old" }]));
    server.step(1);
    server
}

/// The events about objects, each as its type, id and reason.
fn history(world: &Http) -> String {
    let words = |event: &Value| ["type", "id", "reason"].map(|field| event[field].as_str().unwrap_or("")).join(" ");
    let all: Vec<_> = events(world, "spawned,terminated,script_error").iter().map(words).collect();
    all.iter().map(|event| event.trim_end()).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_child_may_be_spawned_before_its_parent() {
    let server = after(
        "local a, b, c = world.spawn { id = 'a', x = 1 }, world.spawn { id = 'b', x = 20 }, world.spawn { id = 'c', x = 300 }
         a.parent, b.parent = b.id, c.id",
    );
    assert_eq!(history(&server), "spawned a, spawned b, spawned c");
    let child = server.read("objects/a");
    assert_eq!((&child["parent"], &child["state"]["rect"][0]), (&json!("b"), &json!(321)));
    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    assert_eq!(copy.hash(), server.hash());
}

#[test]
fn a_child_whose_parent_has_left_follows_it_with_events() {
    let server = after(
        "world.spawn { id = 'a', parent = 'old' } world.spawn { id = 'b', parent = 'a' } world.get('old').terminate = true",
    );
    assert_eq!(
        history(&server),
        "terminated old script, spawned a, spawned b, terminated a parent, terminated b parent"
    );
}

#[test]
fn spawns_that_are_each_others_parent_are_an_error() {
    let server = after("local a = world.spawn { id = 'a' }\na.parent = world.spawn { id = 'b', parent = 'a' }.id");
    assert_eq!(history(&server), "spawned a, spawned b, script_error maker, terminated a parent, terminated b parent");
    let error = &events(&server, "script_error")[0];
    assert!(error["line"] == 2 && error["message"].as_str().unwrap().contains("loop"), "{error}");
}

#[test]
fn a_limit_takes_back_only_the_spawns_of_its_own_call() {
    let source = "return {
        on_spawn = function(self) if self.id == 'hog' then world.spawn { id = 'kept' } end end,
        update = function(self)
            world.spawn { id = `of-{self.id}` }
            if self.id == 'hog' then world.spawn {} while true do end end
        end,
    }";
    let server = Server::start(&["empty", "--max-objects", "5"]);
    server.put("", scene(source, json!([{ "id": "hog", "script": "s" }, { "id": "next", "script": "s" }]))).expect(200);
    server.step(1);
    assert_eq!(history(&server), "script_error hog, spawned kept, spawned of-next");
}
