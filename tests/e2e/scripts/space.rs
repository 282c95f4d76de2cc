//! `world.near`, `world.raycast`, `world.path` and `teleport`, and the budget of work.

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::{assert_fails, emitted, events, scene, serve, update_script};

/// What an `update` of the object `a` with this body returns, among these other objects.
#[track_caller]
fn result_among(mut objects: Value, body: &str) -> Value {
    objects
        .as_array_mut()
        .unwrap()
        .push(json!({ "id": "a", "script": "s", "shape": { "rect": [10, 10] }, "collide": "box" }));
    let server = serve(&update_script(&format!("world.emit('result', (function() {body}\nend)())")), objects);
    server.step(1);
    emitted(&server)[0][1].take()
}

fn block(id: &str, [x, y, width, height]: [i32; 4]) -> Value {
    json!({ "id": id, "x": x, "y": y, "shape": { "rect": [width, height] }, "collide": "box", "tags": [id] })
}

/// Cells of 40 pixels, with a wall that leaves the lowest row open, and a closed room in the last column.
fn map() -> Value {
    let cells = [[-1, 0, -1, 0, -1], [-1, 0, -1, 0, 0], [-1, -1, -1, -1, -1]].concat();
    json!({ "id": "map", "x": 1000, "tiles": { "sprite": "ball", "columns": 5, "cells": cells, "solid": [0] } })
}

#[test]
fn near_gives_the_nearest_first_and_sees_this_ticks_writes() {
    let objects = json!([
        { "id": "far", "x": 30, "y": 40, "tags": ["t"] }, { "id": "out", "x": 51, "tags": ["t"] },
        { "id": "close", "x": -3 }, { "id": "child", "parent": "out", "x": -45, "tags": ["t"] },
    ]);
    let body = "local function ids(list) local all = {} for i, o in list do all[i] = o.id end return table.concat(all, ' ') end
        local before = { ids(world.near(0, 0, 50)), ids(world.near(0, 0, 50, 't')) }
        world.get('far').x, self.vx, self.x = 0, 5, 500
        return { before, ids(world.near(0, 41, 1)), world.near(500, 0, 0)[1] == self, #world.near(0, 0, math.huge) }";
    assert_eq!(result_among(objects, body), json!([["a close child far", "child far"], "far", true, 5]));
}

#[test]
fn a_result_of_near_that_a_script_has_added_keys_to_is_walked_in_their_order() {
    let body = "local found, keys = world.near(0, 0, 1), {}
        for _, key in { 'd', 'b', 'e', 'a', 'c' } do found[key] = true end
        for key in found do table.insert(keys, key) end
        return table.concat(keys, ' ')";
    assert_eq!(result_among(json!([]), body), json!("1 a b c d e"));
}

#[test]
fn what_one_agent_writes_to_its_neighbours_the_next_one_sees() {
    // More agents than the sandbox keeps handles for, each of which finds all the others.
    let body = "local sum = 0
        for _, other in world.near(0, 0, math.huge) do sum += other.data.own + other.data.given + other.vx end
        local next = world.near(self.x + 10, 0, 1)[1]
        if next and self.x % 20 == 0 then next.data.given = self.data.given + 1 elseif next then next.vx = self.vx + 2 end
        self.data.own = 1 + self.vx
        if not next then world.emit('sum', sum) end";
    let agent = |index: i32| json!({ "x": 10 * index, "script": "s", "data": { "own": 0, "given": 0 } });
    let server = serve(&update_script(body), (0..300).map(agent).collect());
    server.step(1);
    // Each odd agent has been given 1, and each even one but the first a speed of 2, which it has added to its own 1.
    assert_eq!(emitted(&server), json!([["sum", 299 + 150 + 2 * 2 * 149]]));
}

#[test]
fn a_ray_names_what_it_meets_with_the_point_and_the_normal() {
    let mut objects = json!([
        block("wall", [100, -50, 10, 100]),
        block("mist", [50, -50, 10, 100]),
        block("ledge", [0, 60, 20, 5]),
        map()
    ]);
    (objects[1]["sensor"], objects[2]["one_way"]) = (json!(true), json!(true));
    let body = "local function cast(from, to, tags)
            local hit = world.raycast{ from = from, to = to, tags = tags }
            return if hit then { hit.id, hit.object.id, hit.x, hit.y, hit.distance, hit.normal } else false
        end
        return { cast(self, { 200, 0 }), cast({ 200, 5 }, { x = 0, y = 5 }, { 'mist' }), cast({ 5, 5 }, { 99, 5 }), cast({ 105, 0 }, { 0, 0 }),
            cast({ 5, 5 }, { 5, 60 }), cast({ 5, 99 }, { 5, 20 }), cast({ 900, 20 }, { 2000, 20 })[1] }";
    let expected = json!([
        ["wall", "wall", 100, 0, 100, [-1, 0]],
        ["mist", "mist", 60, 5, 140, [1, 0]],
        false,
        ["wall", "wall", 105, 0, 0, [0, 0]],
        ["ledge", "ledge", 5, 60, 55, [0, -1]],
        false,
        "map",
    ]);
    assert_eq!(result_among(objects, body), expected);
}

#[test]
fn a_path_goes_round_walls_follows_edits_and_suits_a_motion() {
    let body = "local from = { 1005, 5 }
        local path = world.path{ from = from, to = { 1090, 30 }, map = 'map' }
        self.motion = { kind = 'path', points = path, speed = 60 }
        local map = world.get('map')
        local closed = world.path{ from = from, to = { 1170, 10 }, map = map } == nil and world.path{ from = from, to = { 0, 0 }, map = map } == nil
        map:set_tile(1, 0, nil) map:set_tile(1, 1, nil)
        return { path, closed, #world.path{ from = from, to = { 1090, 90 }, map = map }, #world.path{ from = from, to = { 1090, 90 }, map = map, diagonal = false } }";
    let path = [[1020, 20], [1020, 60], [1020, 100], [1060, 100], [1100, 100], [1100, 60], [1100, 20]];
    assert_eq!(result_among(json!([map()]), body), json!([path, true, 3, 5]));
}

#[test]
fn a_teleport_moves_an_object_whole_where_a_plain_write_is_blocked() {
    for (body, position) in
        [("self.x, self.y = 205, 102", [205, 0]), ("self:teleport(205, 102) assert(self.y == 102)", [205, 102])]
    {
        let player = json!({ "id": "a", "script": "s", "shape": { "rect": [12, 20] }, "on_collision": "stop" });
        let server = serve(&update_script(body), json!([block("goal", [200, 100, 40, 40]), player]));
        server.step(1);
        let player = server.read("objects/a");
        assert_eq!((json!([player["x"], player["y"]]), emitted(&server)), (json!(position), json!([])));
    }
}

#[test]
fn a_wrong_query_says_what_to_write() {
    let server = Server::empty();
    for (body, words) in [
        ("world.raycast(0, 0, 1, 1)", "takes one table"),
        ("world.raycast{ from = self, to = self, tag = 'x' }", "tag: unknown field"),
        ("world.raycast{ from = self }", "to: this is no point"),
        ("world.raycast{ from = { 0 / 0, 0 }, to = self }", "from: NaN is not a finite number"),
        ("world.raycast{ from = self, to = self, tags = 5 }", "tags: "),
        ("world.path{ from = self, to = self, map = 'none' }", "map: there is no such object"),
        ("world.path{ from = self, to = self, map = self }", "tile map"),
        ("world.near(0, 0, -1)", "radius: it is negative"),
        ("world.near(0, 0)", "radius: "),
        ("self.teleport(1, 2)", "with a colon"),
        ("self:teleport(1, 2e9)", "y: "),
    ] {
        assert_fails(&server, &update_script(body), 2, words);
    }
}

#[test]
fn queries_are_charged_for_what_they_touch_and_stop_at_the_limit() {
    let far = (0..3000).map(|index| json!({ "x": 5000 + index, "y": 5000, "tags": ["far"] }));
    let mut objects: Vec<_> = far.collect();
    objects.push(json!({ "id": "map", "tiles": { "sprite": "ball", "columns": 2000, "rows": 2000, "solid": [0] } }));
    let bodies = [
        "for _ = 1, 2000 do world.find{ tag = 'rare' } world.find{ rect = { 0, 0, 9, 9 } } world.near(0, 0, 9, 'far') end",
        "while true do world.raycast{ from = self, to = { 70000, 70000 } } end",
        "while true do world.path{ from = self, to = { 70000, 50000 }, map = 'map' } end",
    ];
    let mut scene = scene("return {}", json!([]));
    for (body, name) in bodies.into_iter().zip(["find", "ray", "path"]) {
        scene["scripts"][name] = json!({ "source": update_script(body) });
        objects.push(json!({ "script": name }));
    }
    scene["objects"] = objects.into();
    let server = Server::with_scene(scene);
    server.step(1);
    let errors = events(&server, "script_error");
    assert_eq!(errors.iter().map(|error| error["script"].clone()).collect::<Value>(), json!(["ray", "path"]));
    assert!(errors.iter().all(|error| error["message"].as_str().unwrap().contains("past the limit of work")));
}

#[test]
fn a_world_that_uses_them_all_goes_on_alike_after_an_export() {
    let body = "local map = world.get('map')
        local hit = world.raycast{ from = self, to = { self.x + world.random(-90, 90), self.y + 90 } }
        local path = world.path{ from = self, to = { 1000 + world.random(199), world.random(119) }, map = map }
        self.vx = (if hit then hit.normal[1] * 50 + hit.distance else 0) + #world.near(self.x, self.y, 60) * (if path then #path else -9)
        if self.state.on_floor then self.vy = -200 elseif self.y > 200 then self:teleport(1000 + world.random(180), -30) end";
    let walker =
        json!({ "script": "s", "x": 1050, "y": -20, "hitbox": [0, 0, 6, 9], "ay": 900, "on_collision": "slide" });
    let server = serve(&update_script(body), json!([map(), walker, walker, walker]));
    server.step(70);
    let copy = Server::with_scene(server.read("scene"));
    server.step(100);
    copy.step(100);
    assert_eq!((copy.hash(), emitted(&server)), (server.hash(), json!([])));
}

#[test]
fn script_budget_raises_the_cap_on_work_within_the_servers_flag() {
    let server = Server::start(&["empty", "--max-script-budget", "200000000"]);
    let source = update_script("for _ = 1, 3000000 do end world.emit('done')");
    assert_fails(&server, &source, 2, "past the limit of work");
    let before = server.hash();
    assert_eq!(server.patch("", json!({ "script_budget": 200_000_000 })).json()["script_budget"], 200_000_000);
    assert_ne!(server.hash(), before);
    server.send("PUT", "scripts/s", source).expect(200);
    server.step(1);
    assert_eq!((events(&server, "script").len(), &server.read("scene")["script_budget"]), (1, &json!(200_000_000)));
    server.patch("", json!({ "script_budget": 200_000_001 })).expect_problem(422, "--max-script-budget");
    server.put("", json!({ "script_budget": 300_000_000 })).expect_problem(422, "--max-script-budget");
}
