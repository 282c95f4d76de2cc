//! What `self` and `world` can do.

use serde_json::json;
use spritecast_tests::Server;

use super::{assert_fails, emitted, result_of, scene, serve, update_script};

#[test]
fn a_script_writes_what_a_patch_would() {
    let fields = json!({
        "x": 1.5, "y": 2, "z": 3, "vx": 60, "vy": -60, "ax": 6, "spin": 90, "text": "hi", "color": "teal", "tags": [], "hits": ["b"],
        "anchor": [0.5, 1], "scale": [2, -1], "edge": { "top": "bounce" }, "visible": false, "ttl": 2, "parent": "p",
        "tween": { "to": { "opacity": 0 }, "duration": 1 },
    });
    let source =
        "return { on_spawn = function(self) for name, value in world.get('p').data do self[name] = value end end }";
    let server = serve(
        source,
        json!([{ "id": "p", "data": fields }, { "id": "a", "script": "s", "sprite": "ball" }, { "id": "b" }]),
    );
    server.patch("objects/b", fields).expect(200);
    server.step(10);
    let mut expected = server.read("objects/b");
    (expected["id"], expected["script"]) = (json!("a"), json!("s"));
    assert_eq!(server.read("objects/a"), expected);
}

#[test]
fn a_motion_that_a_script_starts_moves_in_that_tick() {
    let source = "return { on_spawn = function(self) self.motion = { kind = 'path', points = { { 0, 0 }, { 99, 0 } }, speed = 60 } end }";
    let server = serve(source, json!([{ "id": "a", "script": "s" }]));
    server.step(2);
    assert_eq!(server.read("objects/a")["x"], 2);
}

#[test]
fn fields_read_back_at_once_with_their_defaults() {
    let server = Server::empty();
    let defaults =
        "return { self.visible, self.opacity, self.screen, self.anchor, self.sprite == nil, self.script, #self.tags }";
    assert_eq!(result_of(&server, defaults), json!([true, 1, "main", [0, 0], true, "s", 0]));
    let written =
        "self.sprite = 'ball' self.x = 7 self.z = 2 self.scale = 2 self.scale = nil return { self.z, self.state.rect }";
    assert_eq!(result_of(&server, written), json!([2, [7, 0, 40, 40]]));
    assert_eq!(result_of(&server, "self.x = 5 self.x = nil return self.x"), 0);
    assert_eq!(
        result_of(&server, "return { world.get('a') == self, world.get('b') == nil, world.width }"),
        json!([true, true, 800])
    );
}

#[test]
fn a_wrong_write_fails_on_its_line_with_the_words_of_http() {
    let server = Server::empty();
    for (body, words) in [
        ("self.x = 'far'", "x: "),
        ("self.vx = 0 / 0", "not a finite number"),
        ("self.y = 2e9", "past the limit"),
        ("self.sprit = 'ball'", r#"did you mean "sprite"?"#),
        ("self.sprite = 'bal'", r#"did you mean "ball"?"#),
        ("local _ = self.health", "keep your own values in data"),
        ("self.id = 'b'", "only be read"),
        ("self.parent = 'a'", "loop"),
        ("self.anchor[1] = 1", "written whole"),
        ("self.data = { self }", "use its id"),
        ("world.spawn({ id = 'a' })", "is taken"),
        ("world.spawn({ colour = 'red' })", r#"did you mean "color"?"#),
        ("world.spawn({ parent = 'b' })", "no object"),
        ("world.find({ tags = 'x' })", r#"did you mean "tag"?"#),
        ("world.spwan({})", r#"did you mean "spawn"?"#),
        ("world.emit('e', string.rep('x', 20000))", "limit of 16384"),
        ("error({})", "a table"),
    ] {
        assert_fails(&server, &update_script(body), 2, words);
    }
    // A table is checked only when the handler ends.
    for (body, words) in [
        ("self.data.f = { print }", "data.f[1]: a function cannot be kept"),
        ("self.data.me = self.data", "holds itself"),
        ("self.data.mixed = { 1, a = 2 }", "keys must be"),
        ("self.data.long = string.rep('x', 20000)", "limit of 16384"),
    ] {
        assert_fails(&server, &update_script(body), 1, words);
    }
}

#[test]
fn data_is_a_plain_table_that_requests_see_and_change() {
    let body = "local data = self.data data.count += 0.5 if world.tick % 3 == 0 then table.insert(data.list, data.count) end \
        world.get('b').data.seen = data.count";
    let data = json!({ "count": 0, "list": [], "none": null, "empty": [], "long": 9007199254740993_u64 });
    let server = serve(&update_script(body), json!([{ "id": "a", "script": "s", "data": data }, { "id": "b" }]));
    server.step(4);
    server.patch("objects/a", json!({ "data": { "count": 10 } })).expect(200);
    server.step(3);
    let expected = json!({ "count": 11.5, "list": [1.5, 11], "none": null, "empty": [], "long": 9007199254740993_u64 });
    assert_eq!(server.read("objects/a")["data"], expected);
    assert_eq!(server.read("objects/b")["data"], json!({ "seen": 11.5 }));
    assert_eq!(
        result_of(&server, "local own = {} self.data = own own.late = 1 return self.data"),
        json!({ "late": 1 })
    );
    assert_eq!(server.read("objects/a")["data"], json!({ "late": 1 }));
}

#[test]
fn find_gives_objects_in_spawn_order() {
    let body = r#"for _, query in { {}, { tag = "t" }, { rect = { 90, 0, 20, 20 } }, { tag = "t", rect = { 90, 0, 20, 20 } } } do
        local ids = ""
        for _, object in world.find(query) do ids ..= object.id end
        world.emit("found", ids)
    end"#;
    let objects = json!([
        { "id": "a", "script": "s" },
        { "id": "c", "sprite": "ball", "x": 60, "tags": ["t"] },
        { "id": "b", "x": 100 },
        { "id": "d", "sprite": "ball", "x": 110, "tags": ["t"] },
    ]);
    let server = serve(&update_script(body), objects);
    server.step(1);
    assert_eq!(emitted(&server), json!([["found", "acbd"], ["found", "cd"], ["found", "cb"], ["found", "c"]]));
}

#[test]
fn scripts_draw_change_screens_and_see_held_keys() {
    let source = r#"return { on_key = function(self, event)
        world.draw("canvas", { { shape = { rect = { 2, 2 } }, x = 1, fill = "red" } })
        world.screen("menu").visible = false
        print(world.key_down("KeyA"), world.key_down("KeyA", event.viewer), world.key_down("KeyA", "other"), world.key_down("KeyB"))
        print(world.screen("menu").visible, world.screen("none"))
    end }"#;
    let mut scene = scene(source, json!([{ "script": "s", "sprite": "canvas" }]));
    (scene["sprites"], scene["screens"]) =
        (json!({ "canvas": { "width": 4, "height": 4, "fill": "white" } }), json!({ "menu": {} }));
    let server = Server::with_scene(scene);
    server.post("input", json!({ "type": "key", "action": "down", "code": "KeyA" })).expect(200);
    server.step(1);
    assert_eq!(emitted(&server), json!([["print", "true\ttrue\tfalse\tfalse"], ["print", "false\tnil"]]));
    assert_eq!(server.read("screens/menu")["visible"], false);
    let frame = server.frame();
    assert_eq!([frame[(0, 0)].0, frame[(1, 1)].0], [[255; 4], [255, 0, 0, 255]]);
}

#[test]
fn a_top_level_that_reads_the_size_follows_it() {
    let server = serve(
        "local half = world.width / 2 return { update = function(self) self.x = half end }",
        json!([{ "id": "a", "script": "s" }]),
    );
    server.patch("", json!({ "width": 100 })).expect(200);
    server.step(1);
    assert_eq!(server.read("objects/a")["x"], 50);
}

#[test]
fn the_definition_file_has_every_field_of_an_object() {
    let definitions = include_str!("../../../docs/spritecast.d.luau");
    let declared = |name: &str| {
        let body = definitions.split_once(&format!("type {name} = {{")).unwrap().1.split_once("\n}").unwrap().0;
        let is_method = |line: &str| line.contains("(self");
        let fields = body
            .lines()
            .filter(|line| !is_method(line))
            .filter_map(|line| line.split_once(':')?.0.split_whitespace().next_back());
        fields.collect::<std::collections::BTreeSet<_>>()
    };
    let description = Server::empty().read("/openapi.json");
    let described = description["components"]["schemas"]["Object"]["properties"].as_object().unwrap();
    assert_eq!(declared("Object"), described.keys().map(String::as_str).collect());
    assert_eq!(&declared("Object") ^ &declared("Fields"), ["erase", "state"].into());
}
