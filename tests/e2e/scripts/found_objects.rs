//! The shortcuts by which a handler reads the objects that it finds give the same results, errors and charges as the general
//! way, which a script takes if it calls `world` by another name.

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::{emitted, events, result_of, run, serve, update_script};

/// `WORLD` is the global, or a local with the same table.
const READER: &str = r#"
local alias, script = world, {}
function script.update(self)
    local seen = {}
    for index, other: Object in WORLD.near(self.x, self.y, math.random(90), if math.random(3) == 1 then "odd" else nil) do
        if math.random(9) == 1 then continue elseif math.random(30) == 1 then break end
        seen[index] = other.x + other.vy + other.data.n + #other.data.word
        if math.random(5) == 1 then other.vx, other.y = other.vy + 1, (other.y + 7) % 200 end
        if math.random(5) == 1 then other.data.n += 1 end
        if math.random(20) == 1 then other.data = { n = other.data.n + 2, word = "new" } end
        if math.random(20) == 1 then other.data.word ..= "a" end
        for _, third in WORLD.find({ tag = "odd" }) do
            local same = WORLD.get(third.id)
            assert(same == third and same.data == third.data and same.data == third["data"] and same.vx == third.vx)
            seen[index] += (function() return same.data.n + third.y end)()
        end
    end
    local changed = WORLD.get("o3")
    changed = { x = changed.x + 1 }
    for _, other in WORLD.near(self.x, self.y, 40) do
        other = changed
        self.data.n += other.x % 2
    end
    local sum = 0
    for _, value in seen do sum += value end
    world.emit("seen", { sum, self.x, self.vx, self.data.n })
end
return script
"#;

fn crowd(count: usize) -> Value {
    let object = |at: usize| {
        let (data, tags) = (json!({ "n": at, "word": "w".repeat(at % 4 * 700) }), &["odd"][..at % 2]);
        json!({ "id": format!("o{at}"), "script": "s", "x": at * 37 % 200, "y": at * 53 % 200, "tags": tags, "data": data })
    };
    (0..count).map(object).collect()
}

#[test]
fn a_run_is_the_same_by_any_name_for_the_world() {
    let runs = ["world", "alias"].map(|name| {
        let server = serve(&READER.replace("WORLD", name), crowd(40));
        server.step(12);
        (emitted(&server), server.read("objects"))
    });
    assert!(runs[0] == runs[1] && runs[0].0.as_array().unwrap().len() == 480);
}

#[test]
fn an_endless_loop_is_stopped_at_the_same_point() {
    let source = "local alias = world return { update = function(self) if self.id ~= 'o0' then return end while true do
        for _, other in WORLD.near(0, 0, 400) do local found = WORLD.get('o7') self.data.n += (other.data.n + found.data.n) % 3 end
        for _, other in WORLD.find({}) do self.data.n += other.x + world.random(2) end
    end end }";
    let runs = ["world", "alias"].map(|name| {
        let server = serve(&source.replace("WORLD", name), crowd(300));
        server.step(1);
        (events(&server, "script_error"), server.read("objects/o0")["data"]["n"].as_f64().unwrap())
    });
    assert!(runs[0] == runs[1] && runs[0].0.len() == 1 && runs[0].1 > 10_000.0, "{runs:?}");
}

#[test]
fn errors_have_the_same_words_and_lines() {
    let server = Server::empty();
    for body in [
        "local none = WORLD.get('none')\nreturn\nnone.x",
        "local none = WORLD.get('none')\nlocal x = none\n.x",
        "local none: Object?\n= WORLD.get(nil)\n\nlocal data = none.data",
        "local bad = WORLD.get({})\nreturn bad.x",
        "for _,\nother in WORLD\n.near(\n0, 0, -1) do\nlocal x = other.x end",
        "for _, other: typeof(2 ^\n2) in WORLD.find({}) do\nother.data.a.b = other.x end",
    ] {
        let [fast, general] = ["world", "alias"].map(|name| {
            let source = format!("local alias = world {}", update_script(&body.replace("WORLD", name)));
            let [error] = &run(&server, &source, 1)[..] else { panic!("{source}") };
            json!([error["type"], error["message"], error["line"]])
        });
        assert!(fast == general && fast[0] == "script_error", "{body}: {fast} and {general}");
    }
}

#[test]
fn a_function_may_have_as_many_locals_as_without_the_shortcuts() {
    let locals: String =
        (0..190).map(|index| format!("local found{index} = world.get('a') sum += found{index}.x + 1 ")).collect();
    assert_eq!(result_of(&Server::empty(), &format!("local sum = 0 {locals} return sum")), 190);
}

#[test]
fn a_local_named_world_is_not_the_world() {
    let body = "local world = { get = function() return { x = 5 } end } local it = world.get('a') return it.x";
    assert_eq!(result_of(&Server::empty(), body), 5);
}

#[test]
fn an_object_that_many_name_is_seen_as_it_is() {
    // The calls take several rounds, of which most change nothing.
    let source = "return { update = function(self)
        local number, prey = tonumber(self.id:sub(2)), world.get('o600')
        if number == 600 then self.vx += 7 end
        if number == 1100 then prey.vy += 60 end
        if number == 1400 then prey:teleport(prey.x + 5, prey.y) end
        if number % 100 == 50 then world.emit('seen', { prey.x, prey.y, prey.vx, prey.vy }) end
    end }";
    let objects = (0..2_000).map(|at| json!({ "id": format!("o{at}"), "script": "s" }));
    let (server, mut expected) = (serve(source, objects.collect()), Vec::new());
    for _ in 0..3 {
        let prey = server.read("objects/o600");
        let [x, y, vx, vy] = ["x", "y", "vx", "vy"].map(|field| prey[field].as_f64().unwrap_or(0.0));
        let after = |number: usize, at: usize, change: f64| if at > number { change } else { 0.0 };
        let seen = |at| [x + after(1_400, at, 5.0), y, vx + after(600, at, 7.0), vy + after(1_100, at, 60.0)];
        expected.extend((50..2_000).step_by(100).map(seen));
        server.step(1);
    }
    let seen: Vec<(String, [f64; 4])> = serde_json::from_value(emitted(&server)).unwrap();
    assert_eq!(seen.into_iter().map(|(_, fields)| fields).collect::<Vec<_>>(), expected);
}

#[test]
fn a_function_may_have_as_many_upvalues_as_it_always_could() {
    let names: Vec<_> = (0..198).map(|at| format!("v{at}")).collect();
    let (declared, summed) = (names.join(", "), names.join(" + "));
    let body = format!(
        "local {declared} = table.unpack(table.create(198, 1)) return (function(t) t.sum = {summed} return t.sum end)({{}})"
    );
    assert_eq!(result_of(&Server::empty(), &body), 198);
}

#[test]
fn a_function_may_take_as_many_registers_as_it_always_could() {
    let names: Vec<_> = (0..170).map(|at| format!("v{at}")).collect();
    let (loops, ends) = ("for _ = 1, self.x + 1 do ".repeat(26), "end ".repeat(26));
    let source = update_script(&format!("local {} = self.x {loops} while true do end {ends}", names.join(", ")));
    let errors = run(&Server::empty(), &source, 1);
    assert!(errors[0]["message"].as_str().unwrap().contains("limit of work"), "{errors:?}");
}
