//! `If-Match`, `If-None-Match` and `ETag`.

use std::thread;

use serde_json::json;
use spritecast_tests::{Http, Server, sample_sound, solid_png};

const FONT: &[u8] = include_bytes!("../../data/square.ttf");

fn tag_of(world: &Http, path: &str) -> String {
    world.get(path).expect(200).header("etag").expect("a tag").into()
}

/// Each path that a `PUT` creates, with two different bodies.
fn members() -> [(&'static str, [Vec<u8>; 2]); 6] {
    [
        ("objects/a", [r#"{"x": 1}"#, r#"{"x": 2}"#].map(Into::into)),
        ("screens/a", [r#"{"z": 1}"#, r#"{"z": 2}"#].map(Into::into)),
        ("scripts/a", ["return {}", "return { }"].map(Into::into)),
        ("sprites/a", [1, 2].map(|red| solid_png(2, 2, [red, 0, 0, 255]))),
        ("fonts/a", [FONT, FONT].map(Into::into)),
        ("sounds/a", ["opus.ogg", "bare.mp3"].map(sample_sound)),
    ]
}

#[test]
fn a_star_asks_whether_the_target_exists() {
    let server = Server::empty();
    let world = server.world("new");
    let (present, absent) = (world.with_header("If-Match", "*"), world.with_header("If-None-Match", "*"));
    present.put("objects/a", json!({})).expect_problem(404, "no world");
    let all: Vec<_> = [("", [b"{}".into(), b"{}".into()])].into_iter().chain(members()).collect();
    for (path, [first, second]) in &all {
        present.send("PUT", path, first).expect_problem(412, "If-Match: it does not exist");
        present.delete(path).expect(404);
        absent.send("PUT", path, first).expect(201);
        absent.send("PUT", path, second).expect_problem(412, "If-None-Match: it exists");
        absent.delete(path).expect(412);
        present.send("PUT", path, second).expect(200);
    }
    for (path, _) in all.iter().rev() {
        present.delete(path).expect(204);
    }
}

#[test]
fn every_route_refuses_a_tag_that_nothing_has() {
    let server = Server::empty();
    for (path, [body, _]) in members() {
        server.send("PUT", path, body).expect(201);
    }
    server.put("objects/map", json!({"tiles": {"sprite": "ball", "columns": 1, "cells": [0]}})).expect(201);
    server.post("input", json!({"type": "blur"})).expect(200);
    let state = || (server.read("?hash=true"), server.read("viewers"));
    let (before, stale) = (state(), server.with_header("If-Match", r#""x""#));
    for (pattern, operations) in server.read("/openapi.json")["paths"].as_object().unwrap() {
        let path = pattern
            .replace("{world}", "main")
            .replace("viewers/{id}", "viewers/bot")
            .replace("{id}/tiles", "map/tiles")
            .replace("{id}", "a")
            .replace("{name}", "a");
        for (method, operation) in operations.as_object().unwrap() {
            let (query, body): (_, Vec<u8>) = match operation["operationId"].as_str().unwrap() {
                // Without the condition, these would not succeed here either.
                "nodes_list" | "page_file" | "stream_open" => continue,
                "inspection_pick" => ("?x=0&y=0", Vec::new()),
                "objects_clear" => ("?all=true", Vec::new()),
                "objects_batch" | "sprites_draw" | "tiles_patch" => ("", b"[]".into()),
                "step_run" => ("", br#"[{"world": "main"}]"#.into()),
                "viewers_input" => ("", br#"{"type": "blur"}"#.into()),
                "scripts_put" => ("", b"return {}".into()),
                "sprites_put" => ("", solid_png(1, 1, [0; 4])),
                "fonts_put" => ("", FONT.into()),
                "sounds_put" => ("", sample_sound("opus.ogg")),
                "backup_put" => ("", server.get("backup").expect(200).body.to_vec()),
                _ => ("", b"{}".into()),
            };
            stale.send(&method.to_uppercase(), &format!("{path}{query}"), body).expect_problem(412, "If-Match: ");
            assert!(operation["responses"]["412"].is_object(), "{method} {pattern}");
        }
    }
    assert_eq!(state(), before);
    stale.get("objects/absent").expect(404);
    stale.patch("objects/absent", json!({})).expect(404);
    server.with_header("If-Unmodified-Since", "Thu, 01 Jan 1970 00:00:00 GMT").delete("objects/a").expect(204);
}

#[test]
fn a_tag_holds_until_its_target_changes() {
    let server = Server::empty();
    for (path, [first, second]) in &members()[..4] {
        server.send("PUT", path, first).expect(201);
        let tag = tag_of(&server, path);
        let cached = server.with_header("If-None-Match", &format!(r#""other", W/{tag}"#));
        let unchanged = cached.get(path).expect(304);
        assert_eq!((unchanged.header("etag"), unchanged.body.len()), (Some(&*tag), 0));
        cached.send("HEAD", path, []).expect(304);
        cached.send("PUT", path, second).expect(412);
        server.with_header("If-Match", &format!("W/{tag}")).send("PUT", path, second).expect(412);

        let current = server.with_header("If-Match", r#""other""#).with_header("If-Match", &tag);
        current.send("PUT", path, second).expect(200);
        current.delete(path).expect_problem(412, "read it again");
        cached.get(path).expect(200);
    }
    assert_ne!(tag_of(&server, "sprites/a"), tag_of(&server, "sprites/a?format=bmp"));
    for path in ["objects/a", "screens/a"] {
        let patched = server.patch(path, json!({ "z": 9 })).expect(200);
        assert_eq!(patched.header("etag"), Some(&*tag_of(&server, path)));
    }
}

#[test]
fn a_repeated_key_gets_its_first_answer_although_the_condition_is_false_by_then() {
    let server = Server::empty();
    let once = server.with_header("If-None-Match", "*").with_header("Idempotency-Key", "a");
    for _ in 0..2 {
        once.put("objects/a", json!({})).expect(201);
    }
}

#[test]
fn of_writers_that_race_with_one_tag_exactly_one_wins() {
    let server = Server::with_scene(json!({ "objects": [{ "id": "a" }] }));
    for round in 0..10 {
        let unchanged = server.with_header("If-Match", &tag_of(&server, "objects/a"));
        let absent = server.world(&format!("w{round}")).with_header("If-None-Match", "*");
        let race = |writer| {
            [unchanged.patch("objects/a", json!({ "data": [round, writer] })).status, absent.put("", json!({})).status]
        };
        let mut statuses: Vec<_> = thread::scope(|scope| {
            let writers = [0, 1, 2, 3].map(|writer| scope.spawn(move || race(writer)));
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 201, 412, 412, 412, 412, 412, 412]);
    }
}
