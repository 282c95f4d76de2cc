use std::thread;

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::column;

fn ids(server: &Server, query: &str) -> Value {
    column(&server.read(&format!("objects?{query}"))["objects"], "id")
}

#[test]
fn an_object_is_spawned_patched_reset_and_deleted() {
    let server = Server::empty();
    let spawned = server.post("objects", json!({"id": 7, "sprite": "ball", "x": 5, "data": {"a": 1, "b": 2}}));
    let state = json!({
        "width": 40, "height": 40, "rect": [5, 0, 40, 40], "previous": [5, 0], "age": 0, "is_new": true, "has_moved": true,
    });
    let expected = json!({"id": "7", "sprite": "ball", "x": 5, "y": 0, "data": {"a": 1, "b": 2}, "state": state});
    assert_eq!(spawned.expect(201).json(), expected);
    server.post("objects", json!({"id": "7"})).expect_problem(409, "is taken");
    assert_eq!(server.put("objects/7", expected.clone()).expect(200).json(), expected);

    let patched = server.patch("objects/7", json!({"x": null, "vy": 3, "data": {"a": null}})).expect(200).json();
    assert_eq!([&patched["x"], &patched["vy"], &patched["data"]], [&json!(0), &json!(3), &json!({"b": 2})]);
    server.patch("objects/7", json!({"id": "8"})).expect_problem(422, "an id cannot change");

    server.step(2);
    let reset = server.put("objects/7", json!({"y": 1})).expect(200).json();
    assert_eq!((reset.get("sprite"), &reset["state"]["age"]), (None, &json!(2)));

    server.delete("objects/7").expect(204);
    for method in ["GET", "PATCH", "DELETE"] {
        server.send(method, "objects/7", "{}").expect_problem(404, "there is no object \"7\"");
    }
    server.put("objects/7", json!({})).expect(201);
}

#[test]
fn an_id_is_any_text() {
    let server = Server::empty();
    let object = server.put("objects/%3Cb%3E%20%F0%9F%90%9D%3F%25+", json!({})).expect(201).json();
    assert_eq!(object["id"], "<b> 🐝?%+");
    server.get("objects/a%2Fb").expect_problem(422, "{id} in the path");
    server.get("objects/%FF").expect_problem(400, "UTF-8");
}

#[test]
fn lists_are_filtered_and_paged_in_spawn_order() {
    let server = Server::with_scene(json!({"screens": {"hud": {}}}));
    let objects = json!([
        {"id": "c", "sprite": "ball", "tags": ["odd"]},
        {"sprite": "ball", "x": 100},
        {"id": "a", "sprite": "ball", "x": 200, "tags": ["odd"], "screen": "hud"},
    ]);
    assert_eq!(server.post("objects", objects).expect(201).json(), json!({"ids": ["c", "_1", "a"]}));
    assert_eq!(ids(&server, "tag=odd"), json!(["c", "a"]));
    assert_eq!(ids(&server, "screen=hud"), json!(["a"]));
    assert_eq!(ids(&server, "rect=40,0,160,1"), json!(["_1"]));
    assert_eq!(ids(&server, "rect=39.5,-1,161,2"), json!(["c", "_1", "a"]));

    let first = server.read("objects?limit=2");
    assert_eq!(column(&first["objects"], "id"), json!(["c", "_1"]));
    server.delete("objects/_1").expect(204);
    let second = server.read(&format!("objects?limit=2&after={}", first["next"]));
    assert_eq!((column(&second["objects"], "id"), &second["next"]), (json!(["a"]), &Value::Null));
}

#[test]
fn a_page_has_a_thousand_objects_unless_asked() {
    let server = Server::with_scene(json!({"objects": vec![json!({}); 1_001]}));
    assert_eq!(ids(&server, "").as_array().unwrap().len(), 1_000);
    assert_eq!(ids(&server, "limit=100000").as_array().unwrap().len(), 1_001);
}

#[test]
fn many_objects_are_deleted_only_when_it_is_clear_which() {
    let server = Server::with_scene(json!({"objects": [{"tags": ["t"]}, {"tags": ["t"]}, {}]}));
    for query in ["", "?all=false", "?all=true&tag=t"] {
        server.delete(&format!("objects{query}")).expect_problem(422, "?all=true");
    }
    assert_eq!(server.delete("objects?tag=t").expect(200).json(), json!({"terminated": 2}));
    assert_eq!(server.delete("objects?all=true").expect(200).json(), json!({"terminated": 1}));
}

#[test]
fn a_batch_applies_its_operations_in_order() {
    let server = Server::with_scene(json!({"objects": [{"id": "old"}]}));
    server.step(3);
    let batch = json!([
        {"op": "spawn"},
        {"op": "upsert", "id": "u", "x": 1},
        {"op": "upsert", "id": "u", "y": 2},
        {"op": "put", "id": "p", "x": 3},
        {"op": "patch", "id": "p", "y": 4},
        {"op": "delete", "id": "old"},
    ]);
    assert_eq!(
        server.post("batch", batch).expect(200).json(),
        json!({"tick": 3, "ids": ["_1", "u", "u", "p", "p", "old"]})
    );
    let objects = &server.read("objects")["objects"];
    assert_eq!((column(objects, "x"), column(objects, "y")), (json!([0, 1, 3]), json!([0, 2, 4])));
}

#[test]
fn no_reader_sees_half_a_batch_and_no_write_is_lost() {
    let server = Server::with_scene(json!({"paused": false, "objects": [{"id": "a"}, {"id": "b"}, {"vx": 1}]}));
    thread::scope(|scope| {
        for writer in 0..4 {
            let server = &server;
            scope.spawn(move || {
                for x in 0..50 {
                    let id = format!("{writer}-{x}");
                    let moves = |id| json!({"op": "patch", "id": id, "x": 100 * writer + x});
                    server.post("batch", json!([moves("a"), {"op": "spawn", "id": id}, moves("b")])).expect(200);
                    server.get(&format!("objects/{id}")).expect(200);
                    let places = column(&server.read("objects?limit=2")["objects"], "x");
                    assert_eq!(places[0], places[1]);
                }
            });
        }
    });
    assert_eq!(server.status()["object_count"], 203);
}

#[test]
fn contacts_are_those_of_the_last_tick() {
    let ball = |id| json!({"id": id, "sprite": "ball", "collide": "pixel"});
    let server = Server::with_scene(json!({"objects": [ball("z"), ball("a")]}));
    assert_eq!(server.read("contacts"), json!({"tick": 0, "contacts": []}));
    server.step(1);
    assert_eq!(server.read("contacts"), json!({"tick": 1, "contacts": [["z", "a"]]}));
}

#[test]
fn a_body_is_json_whatever_it_is_called_and_however_it_is_encoded() {
    let server = Server::empty();
    let form = server.with_header("Content-Type", "application/x-www-form-urlencoded");
    let text = "\u{feff}{\"data\": {\"é\": 1}}\r\n";
    for body in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(form.send("POST", "objects", body).expect(201).json()["data"], json!({"é": 1}));
    }
}
