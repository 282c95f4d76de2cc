//! The fast paths by which a handler reaches its own object give the same results as the general ones.

use serde_json::json;
use spritecast_tests::Server;

use super::{assert_fails, emitted, scene, serve, update_script};

/// Each `SELF` is the first parameter, or the same object under another name.
const WRITER: &str = r#"
local script = {}
local function write(first, other)
    local alias = first
    SELF.vx += (other.vx - SELF.vx) / 3 + other.data.n
    other.vy -= SELF.vx / 7
    if math.random(3) == 1 then SELF.vy, SELF.vx = 0, -0 end
    if math.random(3) == 1 then SELF.vx, SELF.vy = SELF.vy + 5, world.get(SELF.id).vx end
    if math.random(3) == 1 then SELF.x, other.vx = other.y % 90, SELF.y end
    if math.random(3) == 1 then SELF.data.n += 1 end
    if math.random(9) == 1 then SELF.data.word ..= "a" other.data.n -= 1 end
    if math.random(9) == 1 then SELF.vy = nil end
    world.emit("seen", { SELF.x, SELF.vx, SELF.vy, other.vx, other.vy, SELF.data.n, #SELF.data.word })
end
function script.update(self) write(self, world.find({})[math.random(6)]) end
script.on_collision = write
return script
"#;

#[test]
fn a_run_is_the_same_by_any_name_for_the_object() {
    let runs = ["first", "alias"].map(|name| {
        let object = |at: usize| {
            let data = json!({ "n": at, "word": "w".repeat(at * 300) });
            json!({ "script": "s", "sprite": "checker", "collide": "box", "x": 30 * at, "data": data })
        };
        let server = serve(&WRITER.replace("SELF", name), (0..6).map(object).collect());
        server.step(100);
        (emitted(&server), server.read("objects"))
    });
    assert!(runs[0] == runs[1] && runs[0].0.as_array().unwrap().len() > 620);
}

#[test]
fn later_handlers_see_what_earlier_ones_wrote() {
    let source = "return { on_collision = function(self, other) self.vy += 1 other.vy += 10 end,
        update = function(self) self.vx += 1 for _, other in world.find({}) do other.vx += 10 end end }";
    let object = json!({ "script": "s", "sprite": "checker", "collide": "box" });
    let server = serve(source, vec![object; 3].into());
    server.step(1);
    for object in server.read("objects")["objects"].as_array().unwrap() {
        assert_eq!([&object["vx"], &object["vy"]], [31, 22]);
    }
}

#[test]
fn keys_of_data_that_are_set_by_name_are_kept_as_by_any_other_way() {
    let statements = [
        "a += 1",
        "b = 0 * -1",
        "c = 'word'",
        "c = 3",
        "d = nil",
        "d = 0.5",
        "e += 1",
        "f += 1",
        "g += 1",
        "h += 1",
        "i += 1",
        "j += 1",
        "k -= 1",
    ];
    let body: String = statements.iter().map(|set| format!("if math.random(4) > 1 then DATA.{set} end ")).collect();
    let runs = ["self.data", "(self.data)"].map(|data| {
        let numbers: serde_json::Map<_, _> = ('a'..='k').map(|key| (key.to_string(), json!(1))).collect();
        let source = update_script(&body.replace("DATA", data));
        let few = update_script(&body.split_inclusive("end ").take(2).collect::<String>().replace("DATA", data));
        [source, few].map(|source| {
            let server = serve(&source, vec![json!({ "script": "s", "data": numbers }); 5].into());
            server.step(40);
            (emitted(&server), server.read("objects").to_string())
        })
    });
    assert!(runs[0] == runs[1] && runs[0][1].1.contains(r#""b":0,"#));
}

#[test]
fn every_way_to_change_data_is_kept() {
    let server = Server::empty();
    for (body, expected) in [
        ("table.insert(self.data.list, 3)", json!([2, 1, 3])),
        ("table.remove(self.data.list)", json!([2])),
        ("table.sort(self.data.list)", json!([1, 2])),
        ("table.clear(self.data.list)", json!([])),
        ("table.move({ 7 }, 1, 1, 1, self.data.list)", json!([7, 1])),
        ("rawset(self.data.list, 2, 9)", json!([2, 9])),
        ("self.data.list[1] ^= 3", json!([8, 1])),
        (
            "local function steer(it) it.list = nil it.vx = 1 it.vx += 1 it.list = { it.vx } end steer(self.data)",
            json!([2]),
        ),
        ("self.data.list[1] = 5 error('late')", json!([5, 1])),
    ] {
        server
            .put("", scene(&update_script(body), json!([{ "id": "a", "script": "s", "data": { "list": [2, 1] } }])))
            .expect(200);
        server.step(1);
        assert_eq!(server.read("objects/a")["data"]["list"], expected, "{body}");
    }
}

#[test]
fn a_wrong_velocity_is_refused_and_a_right_one_before_it_stays() {
    let server = Server::empty();
    for (wrong, words) in
        [("self.vx, self.vy = 7, 'up'", "vy: "), ("self.vx *= 1e9", "past the limit"), ("self.vy /= 0", "finite")]
    {
        assert_fails(&server, &update_script(&format!("self.vx = 7\n{wrong}")), 3, words);
        assert_eq!(server.read("objects/a")["vx"], 7);
    }
}
