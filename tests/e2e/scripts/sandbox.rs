//! What a script cannot do.

use serde_json::json;
use spritecast_tests::{Server, wait_until};

use super::{assert_fails, events, result_of, scene, serve, update_script};

const WORK: &str = "limit of work and memory";

const RUNAWAYS: &[(&str, &str)] = &[
    ("while true do end", WORK),
    ("local function f() return 1 + f() end f()", "stack overflow"),
    ("local t = setmetatable({}, { __index = function(t, k) return t[k] end }) local _ = t.x", "stack overflow"),
    ("local t = {} for i = 1, math.huge do t[i] = { i } end", WORK),
    ("local s = 'x' while true do s ..= s end", WORK),
    ("local _ = string.rep('x', 2 ^ 30)", WORK),
    ("local _ = table.create(6e7, 0)", WORK),
    ("table.move({}, 1, 2 ^ 30, 2)", WORK),
    ("string.find(string.rep('a', 300), '.-.-.-.-.-.-.-b')", WORK),
    ("string.gsub(string.rep('a', 4000), '', string.rep('b', 60000))", WORK),
    ("local a, b = string.rep('a', 4e6), string.rep('a', 4e6 + 1) while a < b do end", WORK),
    ("while true do world.spawn({ sprite = 'ball', script = 's' }) end", WORK),
    ("for size = 1000, 8000 do self.shape = { rect = { size, 1000 } } end", WORK),
];

#[test]
fn a_runaway_script_gives_one_error_even_inside_pcall_and_the_world_ticks_on() {
    let server = Server::empty();
    for (runaway, words) in RUNAWAYS {
        let caught = [
            format!("while true do pcall(function() {runaway} end) end"),
            format!("xpcall(function() {runaway} end, function() end)"),
        ];
        for body in std::iter::once(runaway.to_string()).chain(caught) {
            assert_fails(&server, &update_script(&body), 2, words);
            let status = server.status();
            assert_eq!((&status["tick"], &status["object_count"]), (&json!(3), &json!(1)), "{body}");
        }
    }
    assert!(server.process().peak_memory() < 300 << 20);
}

#[test]
fn runaway_scripts_switch_off_no_other_object() {
    let source = update_script("while self.data.hog do end self.x += 1");
    let mut objects = vec![json!({ "script": "s", "data": { "hog": true } }); 200];
    objects.push(json!({ "id": "modest", "script": "s" }));
    let server = serve(&source, objects.into());
    server.step(3);
    assert_eq!(events(&server, "script_error").len(), 200);
    assert_eq!(server.read("objects/modest")["x"], 3);
}

#[test]
fn a_running_world_and_its_neighbour_go_on_after_a_runaway_script() {
    let server = Server::start(&["empty"]);
    let (mut hostile, other) =
        (scene(&update_script("while true do end"), json!([{ "script": "s" }])), server.world("other"));
    hostile["paused"] = json!(false);
    other.put("", hostile).expect(201);
    let before = server.tick();
    wait_until("both tick", || other.tick() > 5 && server.tick() > before + 5);
    assert_eq!(events(&other, "script_error").len(), 1);
}

#[test]
fn garbage_does_not_add_up() {
    let server = serve(
        &update_script("self.x += #string.rep(tostring(world.tick % 10), 1e7 + world.tick) // 1e7"),
        json!([{ "id": "a", "script": "s" }]),
    );
    server.step(30);
    assert_eq!(server.read("objects/a")["x"], 30);
}

#[test]
fn more_objects_than_the_vm_caches_all_run() {
    let server = serve(
        &update_script("self.data.n += 1 self.x = self.data.n"),
        vec![json!({ "script": "s", "data": { "n": 0 } }); 40_000].into(),
    );
    server.step(3);
    assert_eq!(server.read("objects?rect=3,0,1,1&limit=100000")["objects"].as_array().unwrap().len(), 40_000);
}

#[test]
fn the_globals_are_these_and_no_others() {
    let server = Server::empty();
    let names = result_of(
        &server,
        "local names = {} for name in _G do table.insert(names, name) end return table.concat(names, ' ')",
    );
    let expected = "_G _VERSION assert bit32 error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen rawset \
        select setmetatable string table tonumber tostring type typeof unpack utf8 world xpcall";
    assert_eq!(names, expected);
    let hidden = "return { getmetatable(self) == nil, getmetatable(world), getmetatable('').__index == string, string.pack == nil }";
    assert_eq!(result_of(&server, hidden), json!([true, false, true, true]));
}

#[test]
fn globals_are_read_only() {
    let server = Server::empty();
    for body in [
        "score = 1",
        "_G.score = 1",
        "math.pi = 3",
        "world.tick = 0",
        "rawset(world, 'x', 1)",
        "rawset(self, 'x', 1)",
        "getmetatable('').x = 1",
    ] {
        assert_fails(&server, &update_script(body), 2, "read-only");
    }
}

#[test]
fn state_in_a_script_s_own_locals_is_refused() {
    let server = Server::empty();
    for (top, body, words) in [
        ("local count = 0", "count += 1", "self.data"),
        ("local last", "last = self", "self.data"),
        ("local seen = {}", "seen[self.id] = true", "self.data"),
        ("local deep = { list = {} }", "table.insert(deep.list, 1)", "self.data"),
        ("local proxy = setmetatable({}, { __index = { inner = {} } })", "proxy.inner.n = 1", "self.data"),
        ("local step = (function() local n = 0 return function() n += 1 end end)()", "step()", "self.data"),
        ("local add = (function(list) return function() list[1] = 1 end end)({})", "add()", "self.data"),
        ("local word = ('a b'):gmatch('%a')", "word()", "make it in the handler"),
        ("", "script.count = 1", "self.data"),
    ] {
        let source = format!("local script = {{}} {top} function script.update(self) {body} end return script");
        assert_fails(&server, &source, 1, words);
    }
    let fine = "local n = 0 local function add() n += 1 end add() add() return n";
    assert_eq!(result_of(&server, fine), 2);
}
