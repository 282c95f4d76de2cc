//! Searches that are answered ahead in batches, and loops that read them without handles, give what the general way gives. A
//! script takes that way if it calls `world` by another name, and makes another search first.

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::{emitted, events, serve};

/// `WORLD` is the global, or a local with the same table. `RARE` happens in about one call of 60, so that batches last a while.
/// Where it takes the handle of `other` only once, the loop has no others.
const AGENT: &str = r#"
local alias, script = world, {}
local function count_around(object)
    local count = 0
    for _, other in WORLD.near(object.x, object.y, 9) do count += other.data.n + other.vy end
    return count
end
function script.update(self)
    BEFORE
    local sum, is_rare = 0, math.random(60) == 1
    for index, other in WORLD.near(self.x, self.y, if math.random(20) == 1 then 9 else 20, TAG) do
        sum += index * (other.x + other.vx + other.data.n + (other.data["extra"] or 0))
        if other == self then self.vx = sum % 50 - 25 elseif self ~= other and is_rare then RARE end
        sum += other.y + other.vx + other.data.n
    end
    AFTER
    self.data.n = math.floor(sum) % 100
    self.data.sum = (self.data.sum + sum) % 1e6
end
return script
"#;

/// A search that finds nothing.
const ELSEWHERE: &str = "alias.near(-5000, 0, 1)";

/// The source with all shortcuts, and with none.
fn twins(source: &str) -> [String; 2] {
    [["world", "", ELSEWHERE], ["alias", ELSEWHERE, ""]]
        .map(|[name, before, after]| source.replace("WORLD", name).replace("BEFORE", before).replace("AFTER", after))
}

/// Their data is small, large, or has a table inside.
fn crowd(count: usize) -> Value {
    let object = |at: usize| {
        let mut data = json!({ "n": at % 7, "sum": 0 });
        match at % 11 {
            0 => data["list"] = json!([1]),
            1 => data["word"] = "w".repeat(3_000).into(),
            _ => {}
        }
        let (x, y, tags) = (at * 137 % 601, at * 253 % 599, &["odd"][..at % 2]);
        json!({ "id": format!("o{at}"), "script": "s", "x": x, "y": y, "vy": at % 9, "tags": tags, "data": data })
    };
    (0..count).map(object).collect()
}

fn assert_twins_agree(tag: &str, rare: &str) {
    let runs = twins(&AGENT.replace("TAG", tag).replace("RARE", rare)).map(|source| {
        let server = serve(&source, crowd(900));
        server.step(5);
        assert_eq!(events(&server, "script_error"), Vec::<Value>::new(), "{rare}");
        server.read("objects")
    });
    assert!(runs[0] == runs[1], "{tag}: {rare}");
}

#[test]
fn what_a_handler_does_to_objects_shows_in_later_searches() {
    for rare in [
        "other.x += 15 self.y -= 15",
        "other.ax = 5 self.z = 2",
        "local it = other it.vx, it.vy = other.vy, 3",
        "other:teleport(self.x, self.y + 1)",
        "other.terminate = true",
        "sum += count_around(other) self.vy += 1 sum += count_around(self)",
        "for _, third in alias.near(self.x, self.y, 20) do third.vx += 1 end",
        "local soon = world.get('o' .. (tonumber(self.id:sub(2)) + 2) % 900) local it = other it.x, it.y = soon.x, soon.y",
    ] {
        assert_twins_agree("nil", rare);
    }
    assert_twins_agree("if math.random(9) == 1 then nil else 'odd'", "other.tags = {} self.tags = { 'odd' }");
}

#[test]
fn what_a_handler_does_to_data_shows_at_once() {
    for rare in [
        "other.data.n += 1 self.data.n += 2",
        "local data = other.data data.extra = (other.data.extra or 0) + 1",
        "local it = other it.data = { n = 3, sum = 1 } it.data.n += 1",
        "other.data.n += 1 other.data.sum += 1",
        "if other.data.list then other.data.list[1] += 1 sum += other.data.list[1] else other.data.list = { 5 } end",
    ] {
        assert_twins_agree("nil", rare);
    }
}

#[test]
fn a_crowd_whose_data_has_been_compacted_goes_on_as_one_that_is_loaded_afresh() {
    let [source, _] = twins(&AGENT.replace("TAG", "nil").replace("RARE", "other.data.n += 1"));
    let [kept, fresh] = [(); 2].map(|()| serve(&source, crowd(2_500)));
    for tick in 1..=3 {
        fresh.put("", kept.read("scene")).expect(200);
        for server in [&kept, &fresh] {
            server.step(1);
            assert_eq!(events(server, "script_error"), Vec::<Value>::new());
        }
        assert_eq!(kept.hash(), fresh.hash(), "tick {tick}");
    }
}

#[test]
fn each_call_is_charged_the_same() {
    let source = "local alias = world return { update = function(self)
        BEFORE
        local sum = 0
        for _, other in WORLD.near(self.x, self.y, 30) do
            sum += other.data.n + other.data.sum
            if other.x % 3 < 1 then
                local it = other
                local same = WORLD.get(it.id)
                sum += (if other.y % 2 < 1 then same.data.n else it.data.n) + other.data.n
            end
        end
        AFTER
        if world.tick == 3 and self.x % 100 < 2 then while true do self.vx += 1 end end
    end }";
    let runs = twins(source).map(|source| {
        let server = serve(&source, crowd(900));
        server.step(4);
        (events(&server, "script_error").len(), server.read("objects"))
    });
    assert!(runs[0] == runs[1] && runs[0].0 > 10, "{} failed", runs[0].0);
}

/// A turned map pivots on its middle, so its child moves when a tile overhangs its cell.
#[test]
fn a_move_that_follows_from_another_call_shows_in_later_searches() {
    let source = "local alias = world return { update = function(self)
        BEFORE
        self.data.n = #WORLD.near(self.x, self.y, 6, 'child')
        AFTER
        if world.tick == 2 and self.id == 'o100' then world.get('map'):set_tile(0, 0, 0) end
    end }";
    let tiles = json!({ "sprite": "red", "columns": 1, "cells": [-1], "cell_size": [4, 4] });
    let map = json!({ "id": "map", "group": true, "angle": 180, "x": 300, "y": 300, "tiles": tiles });
    let agent = |at: usize| {
        let [x, y] = if at == 101 { [304, 304] } else { [20 * at, 900] };
        json!({ "id": format!("o{at}"), "script": "s", "x": x, "y": y })
    };
    let objects: Value =
        [map, json!({ "parent": "map", "tags": ["child"] })].into_iter().chain((0..200).map(agent)).collect();
    for source in twins(source) {
        let server = serve(&source, objects.clone());
        for found in [1, 0] {
            server.step(1);
            assert_eq!(server.read("objects/o101")["data"]["n"], found, "{source}");
        }
    }
}

#[test]
fn data_that_has_been_paid_for_stops_no_handler() {
    // `get` may leave less than no work, and only the next charge may stop the handler for that.
    let source = "local alias = world return { update = function(self)
        for _, other in WORLD.near(100, 0, 1) do
            local sum = other.data.n
            local same = WORLD.get(other.id)
            GETS
            sum += same.data.n
            self.vx += 1
        end
    end }"
        .replace("GETS", &"WORLD.get(nil) ".repeat(40));
    let others = std::iter::repeat_n(json!({ "x": 100, "data": { "n": 1 } }), 100);
    let objects: Value = [json!({ "id": "a", "script": "s" })].into_iter().chain(others).collect();
    let runs = ["world", "alias"].map(|name| {
        let mut scene = super::scene(&source.replace("WORLD", name), objects.clone());
        scene["script_budget"] = 1_000_000.into();
        let server = Server::with_scene(scene);
        server.step(1);
        (events(&server, "script_error"), server.read("objects/a")["vx"].as_f64().unwrap())
    });
    assert!(runs[0] == runs[1] && runs[0].0.len() == 1 && runs[0].1 > 10.0, "{runs:?}");
}

#[test]
fn a_search_is_never_cut_short_in_silence() {
    let server = Server::empty();
    for (count, search, is_refused) in [
        (20_001, "for _, other in world.near(0, 0, 1) do sum += 1 end", false),
        (20_005, "for _, other in world.near(0, 0, 1) do sum += 1 end", true),
        (20_005, "sum = #world.near(0, 0, 1)", true),
    ] {
        let source = super::update_script(&format!("local sum = 0 {search} world.emit('sum', sum)"));
        let objects = (0..count).map(|at| if at == 0 { json!({ "script": "s" }) } else { json!({}) });
        server.put("", super::scene(&source, objects.collect())).expect(200);
        server.step(1);
        if is_refused {
            let errors = events(&server, "script_error");
            assert!(json!(errors.last())["message"].to_string().contains("limit of 20000 objects"), "{errors:?}");
        } else {
            assert_eq!(emitted(&server), json!([["sum", count]]));
        }
    }
}

#[test]
fn a_read_of_data_that_uses_up_the_work_is_named_by_its_line() {
    let others = std::iter::repeat_n(json!({ "x": 100, "data": { "word": "w".repeat(900) } }), 900);
    let objects: Value = [json!({ "script": "s" })].into_iter().chain(others).collect();
    for body in ["local word = other\n.data\n.word", "local it, data = other, other\n.data\n"] {
        let source = format!("for _, other in world.near(100, 0, 1) do {body} end");
        let mut scene = super::scene(&super::update_script(&source), objects.clone());
        scene["script_budget"] = 1_000_000.into();
        let server = Server::with_scene(scene);
        server.step(1);
        assert_eq!(events(&server, "script_error")[0]["line"], 3, "{body}");
    }
}

#[test]
fn a_loop_over_one_key_sees_every_change_of_it() {
    let others: String =
        (0..9).map(|at| format!("for _, o in WORLD.near(-9, -9, 1) do seen = o.data.k{at} end ")).collect();
    for earlier_loops in ["", &others] {
        let source = "local alias = world return { update = function(self)
            local seen, victim = '', alias.get('o' .. math.random(299))
            EARLIER
            for pass = 1, 2 do
                for _, other in WORLD.near(self.x, self.y, 60) do
                    seen ..= tostring(other.data.n) .. ' '
                end
                local choice = math.random(40)
                if choice < 9 then self.data.n = choice
                elseif choice == 9 then self.data.n = -(self.x * 0)
                elseif choice == 10 then victim.data.n = #seen
                elseif choice == 11 then victim.data.n = if pass == 1 then 'word' else false
                elseif choice == 12 then victim.data.n = nil
                elseif choice == 13 then victim.data = { n = pass }
                elseif choice == 14 then victim.data.list = if victim.data.list then nil else { 1 }
                end
            end
            world.emit('seen', seen)
        end }"
            .replace("EARLIER", earlier_loops);
        let runs = ["world", "alias"].map(|name| {
            let server = serve(&source.replace("WORLD", name), crowd(300));
            for tick in 0..6 {
                server.step(1);
                server.patch(&format!("objects/o{}", 40 * tick), json!({ "data": { "n": 1_000 } })).expect(200);
            }
            let before_reset = emitted(&server);
            server.post("reset", json!({ "seed": 2 })).expect(200);
            server.step(2);
            json!([before_reset, emitted(&server)])
        });
        assert!(runs[0] == runs[1] && runs[0].to_string().contains("word"));
    }
}

#[test]
fn data_without_keys_gives_the_same_error_in_a_loop_over_one_key() {
    let source = "local alias = world return { update = function(self)
        local function read() for _, other in WORLD.near(0, 0, 9) do
            local n = other.data.n
        end end
        world.emit('caught', { pcall(read) })
        read()
    end }";
    for (own, other) in [(json!(5), json!({})), (json!({}), json!(true))] {
        let runs = ["world", "alias"].map(|name| {
            let server =
                serve(&source.replace("WORLD", name), json!([{ "script": "s", "data": own }, { "data": other }]));
            server.step(1);
            events(&server, "script,script_error")
        });
        assert!(runs[0] == runs[1] && runs[0].len() == 2, "{runs:?}");
    }
}
