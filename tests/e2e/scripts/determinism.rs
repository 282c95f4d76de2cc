//! No result depends on an address, a clock, the platform, or what the virtual machine has done before.

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::{assert_fails, events, result_of, scene, update_script};

/// Uses random numbers, walks and reshapes data, spawns, collides, fails, and ends others as it leaves.
const BUSY: &str = r#"
local script = {}
function script.on_spawn(self)
    self.data = { zero = 0, trail = {}, counts = {}, born = world.tick }
    self.vx, self.vy = math.random(-90, 90), world.random() * 90
end
function script.update(self)
    local data = self.data
    data.zero = -data.zero
    self.ay = math.atan2(data.zero, -1) * math.sin(self.x) * 2 ^ world.random()
    if math.random(20) == 1 then
        local key = `k{math.random(9)}`
        data.counts[key] = if data.counts[key] then nil else world.tick
    end
    for _, tick in data.counts do self.vx = (self.vx * 3 + tick) % 90 - 45 end
    if math.random(4000) == 1 then self.data.failed = true error("unlucky") end
    if math.random(15) == 1 and #world.find({}) < 40 then
        world.spawn({ script = "s", sprite = "ball", x = self.x, collide = "pixel", edge = "bounce", ttl = 1 })
    end
end
function script.on_collision(self, other)
    table.insert(self.data.trail, other.id)
    if #self.data.trail > 5 then table.remove(self.data.trail, 1) end
end
function script.on_key(self, event) self.data.key = event.code end
function script.on_terminate(self, reason)
    world.get("first").data.reason = reason
    local all = world.find({})
    if math.random(3) == 1 then all[#all].terminate = true end
end
return script
"#;

fn busy(seed: i64) -> Value {
    let mut scene =
        scene(BUSY, json!([{ "id": "first", "script": "s", "sprite": "ball", "collide": "box", "edge": "bounce" }]));
    scene["seed"] = seed.into();
    scene
}

#[test]
fn an_export_goes_on_with_the_same_hash_from_any_tick() {
    let server = Server::with_scene(busy(7));
    let copy = server.world("copy");
    for round in 0..40 {
        server.post("input", json!({ "type": "key", "action": "up", "code": format!("Key{round}") })).expect(200);
        assert!(copy.put("", server.read("scene")).status < 300);
        for ticks in [1, 1, 18] {
            assert_eq!(copy.hash(), server.hash(), "round {round}");
            server.step(ticks);
            copy.step(ticks);
        }
        assert_eq!(copy.hash(), server.hash(), "round {round}");
    }
    let errors = events(&server, "script_error");
    assert!(!errors.is_empty() && errors.iter().all(|error| error["message"] == "unlucky"), "{errors:?}");
    assert!(events(&server, "terminated").len() > 300, "enough have left for the store to close its gaps");
}

#[test]
fn the_seed_alone_decides_a_run() {
    let hashes = [1, 1, 2].map(|seed| {
        let server = Server::with_scene(busy(seed));
        server.step(200);
        server.read("objects")
    });
    assert!(hashes[0] == hashes[1] && hashes[1] != hashes[2]);
}

#[test]
fn maths_and_random_numbers_have_these_bits() {
    let body = "local x = world.tick + 0.1 return { math.sin(x * 1e9), math.exp(x), x ^ 7.3, math.atan2(x, 3), world.random(), math.random(1e6) }";
    assert_eq!(
        result_of(&Server::empty(), body),
        json!([
            0.5822570278214425,
            3.0041660239464334,
            2.0052411193823754,
            0.3514447940035517,
            0.8833108082136426,
            431528
        ])
    );
}

#[test]
fn tables_are_walked_in_the_order_of_their_keys_and_show_no_address() {
    let server = Server::empty();
    for walk in ["t", "pairs(t)", "next, t", "function(_, key) return next(t, key) end"] {
        let body = format!(
            "local t, keys = {{ z = 1, [true] = 1, a = 1, [10] = 1, [-1] = 1, [self] = 1, m = 1, 1 }}, '' \
             for key in {walk} do keys ..= tostring(key) .. ' ' end return keys"
        );
        assert_eq!(result_of(&server, &body), "-1 1 10 a m z true table ");
    }
    let shown = "return { tostring({}), `{print} {self}`, string.format('%* %f', {}, 0 / 0) }";
    assert_eq!(result_of(&server, shown), json!(["table", "function table", "table nan"]));
    assert_fails(&server, &update_script("for _ in { [{}] = 1, [{}] = 2 } do end"), 2, "no repeatable order");
}

#[test]
fn weak_tables_never_lose_an_entry() {
    let source = "local weak = setmetatable({ {} }, { __mode = 'v' })
        return { update = function(self) local _ = table.create(1e6, 0) self.x = #weak end }";
    let server = Server::with_scene(scene(source, json!([{ "id": "a", "script": "s" }])));
    server.step(10);
    assert_eq!(server.read("objects/a")["x"], 1);
}

#[test]
fn native_code_gives_what_the_interpreter_gives() {
    let body = "local t = world.random() * 9 - 4
        self.vx = math.lerp(self.vx, t % 0.7 - t // 0.3, 0.1) + math.round(t) * math.sign(t) + math.sqrt(t * t + 1)
        self.vy += math.min(t, 0 / 0) + math.max(t, 0 / 0) + math.clamp(t, -1, 1) + bit32.band(t * 1e9, 7) - self.vy * 0.1
        self.data.sum += math.fmod(self.x, 3) + math.deg(t) + math.floor(-t)
        if self.id == '_7' and world.tick == 9 then while true do self.x += 1 end end";
    // A script this long is never compiled to native code.
    let ballast = format!("local ballast = '{}' assert(ballast) ", "x".repeat(60_000));
    let runs = [ballast.as_str(), ""].map(|ballast| {
        let objects = vec![json!({ "script": "s", "data": { "sum": 0 } }); 300];
        let server = Server::with_scene(scene(&(ballast.to_owned() + &update_script(body)), objects.into()));
        server.step(30);
        (server.read("objects"), events(&server, "script_error"))
    });
    assert!(runs[0] == runs[1]);
    assert!(matches!(&runs[0].1[..], [only] if only["id"] == "_7" && only["line"] == 6), "{:?}", runs[0].1);
}

#[test]
fn an_export_keeps_the_keys_that_a_bot_holds() {
    let source = update_script("if world.key_down('KeyA') then self.x += 1 end");
    let server = Server::with_scene(scene(&source, json!([{ "id": "a", "script": "s" }])));
    let (copy, key) = (server.world("copy"), |action| json!({ "type": "key", "action": action, "code": "KeyA" }));
    for (status, x) in [(201, 3), (200, 6)] {
        server.post("input", key("down")).expect(200);
        copy.put("", server.read("scene")).expect(status);
        for world in [&*server, &copy] {
            world.step(3);
            world.post("input", key("up")).expect(200);
            world.step(3);
            assert_eq!(world.read("objects/a")["x"], x);
        }
        assert_eq!(copy.hash(), server.hash());
        assert_eq!(copy.read("viewers"), server.read("viewers"));
    }
}

#[test]
fn a_constant_can_be_the_first_data() {
    let source = "local FIRST = { counts = { 1 } }
        return { on_spawn = function(self) self.data = FIRST self.data.counts[1] += 1 + self.state.age end }";
    let server = Server::with_scene(scene(source, json!([{ "script": "s" }, { "id": "b", "script": "s" }])));
    server.step(1);
    assert_eq!(server.read("objects/b")["data"], json!({ "counts": [2] }));
}

/// Each body runs in a world that keeps its cached `data`, and in one that is loaded again before every tick.
#[test]
fn cached_data_behaves_as_if_it_were_loaded_afresh() {
    let server = Server::empty();
    let copy = server.world("copy");
    for body in [
        "data.n += 1 other.data.n *= 2",
        "data.inner.n += data.n other.data.inner = { n = data.inner.n + 1 }",
        "other.data = { n = data.n + 1, inner = data.inner, list = {} } data.inner.n += 1",
        "self.data = table.clone(data) data.n += 1 self.data.n += 10",
        "data.inner = other.data.inner data.inner.n += 1",
        "data.n += 1 self.tags = { tostring(self.data.n) } data.n += #self.tags[1]",
        "data.n += 1 world.spawn({ data = data }).data.n += 1",
        // The length of a list with a hole depends on how its table has grown.
        "self.y = #data.list data.list.key = 1 data.list.key = nil",
    ] {
        let start = "local data, other = self.data, world.get(if self.id == 'a' then 'b' else 'a')";
        let source = update_script(&format!("{start} self.x = data.n + data.inner.n + other.data.n {body}"));
        let object =
            |id| json!({ "id": id, "script": "s", "data": { "n": 1, "inner": { "n": 1 }, "list": [1, null, 3] } });
        server.put("", scene(&source, json!([object("a"), object("b")]))).expect(200);
        for tick in 1..=4 {
            assert!(copy.put("", server.read("scene")).status < 300);
            server.step(1);
            copy.step(1);
            assert_eq!(server.read("objects"), copy.read("objects"), "{body}, tick {tick}");
        }
    }
    assert_eq!(events(&server, "script_error"), [] as [Value; 0]);
}

/// The figures are those of the first release, whose journals may hold such a tick.
#[test]
fn an_endless_recursion_overflows_the_stack_where_it_always_has() {
    let server = Server::empty();
    for (statement, depth, hash) in [
        ("self.data.n += 1", 19_995, "24cc02dc"),
        ("", 19_995, "3e160416"),
        ("local z = world.random()", 19_992, "a7c75fc8"),
        ("local z = math.random(3)", 19_992, "7055ec9a"),
        ("local o = world.get('b') local z = o.x", 19_995, "8943c8bf"),
        ("local z = world.get('b')", 19_995, "26aebe48"),
        ("local o = world.get('none')", 19_992, "85fb1a5a"),
        ("local o = world.get('b') local z = o.data.n", 19_995, "13aede0d"),
        ("for _, o in world.find({}) do end", 19_992, "14da3afe"),
        ("local z = world.find({})", 19_992, "8f882e29"),
        ("self.x += 1", 19_994, "4a5fa5ef"),
        ("local z = self.opacity", 19_992, "05bbab01"),
    ] {
        let source = format!(
            "local function f(self) self.vx += 1 {} f(self) end return {{ update = f }}",
            statement.replace('\'', "\"")
        );
        let objects = json!([{ "id": "a", "script": "s", "data": { "n": 1 } }, { "id": "b", "data": { "n": 1 } }]);
        server.put("", scene(&source, objects)).expect(200);
        server.step(1);
        assert_eq!(server.read("objects/a")["vx"], depth, "{statement}");
        assert_eq!(server.hash()[..8], *hash, "{statement}");
    }
}
