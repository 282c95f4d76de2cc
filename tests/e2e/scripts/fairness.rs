//! A script is switched off only for its own fault.

use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

use super::{events, scene, serve, update_script};

fn switched_off(world: &Http) -> Vec<Value> {
    events(world, "script_error").iter().map(|error| error["id"].clone()).collect()
}

#[test]
fn an_object_after_sixty_runaways_has_its_equal_share() {
    let source = update_script("for _ = 1, self.data.loops or math.huge do end self.x += 1");
    let mut objects = vec![json!({ "script": "s" }); 60];
    objects.push(json!({ "id": "modest", "script": "s", "data": { "loops": 1_000 } }));
    objects.push(json!({ "id": "busy", "script": "s", "data": { "loops": 100_000 } }));
    let server = serve(&source, objects.into());
    server.step(2);
    assert_eq!(["modest", "busy"].map(|id| server.read(&format!("objects/{id}"))["x"].clone()), [2, 2]);
    let errors = events(&server, "script_error");
    let mentions_others = |error: &Value| error["message"].as_str().unwrap().contains("other objects with this script");
    assert_eq!((errors.len(), mentions_others(&errors[0]), mentions_others(&errors[59])), (60, false, true));
}

#[test]
fn runaways_take_nothing_from_another_script_or_handler() {
    // This takes most of what one call may have.
    let heavy = "for _ = 1, 1.5e6 do end self.x += 1";
    let source = format!(
        "return {{ on_spawn = function(self) while self.id ~= 'same' do end end, update = function(self) {heavy} end }}"
    );
    let mut objects = vec![json!({ "script": "s" }); 20];
    objects.extend([json!({ "id": "same", "script": "s" }), json!({ "id": "other", "script": "other" })]);
    let mut scene = scene(&source, objects.into());
    scene["scripts"]["other"] = json!({ "source": format!("return {{ on_spawn = function(self) {heavy} end }}") });
    let server = Server::with_scene(scene);
    server.step(1);
    assert_eq!(["same", "other"].map(|id| server.read(&format!("objects/{id}"))["x"].clone()), [1, 1]);
    assert_eq!(switched_off(&server).len(), 20);
}

#[test]
fn a_flood_of_input_is_spread_over_ticks_and_switches_nothing_off() {
    let source = "return { on_key = function(self) local _ = table.create(1e6) self.x += 1 end }";
    let server = serve(source, json!([{ "id": "a", "script": "s" }]));
    for _ in 0..30 {
        server.post("input", json!({ "type": "key", "action": "down", "code": "KeyA" })).expect(200);
    }
    server.step(1);
    assert!(server.read("objects/a")["x"].as_u64().is_some_and(|handled| (1..30).contains(&handled)));
    server.step(9);
    assert_eq!((server.read("objects/a")["x"].clone(), switched_off(&server)), (json!(30), Vec::new()));
}

#[test]
fn a_script_pays_for_the_points_of_dashes_and_paths() {
    let line = "shape = { line = { { 0, 0 }, { 10, 0 } } }";
    for (look, is_stopped) in [
        (format!("{line}, dash = 1"), false),
        (format!("{line}, dash = 0.001"), true),
        ("shape = { path = 'M0 0' .. string.rep('a1 1 0 1 1 1 0a1 1 0 1 1-1 0', 500) }".into(), true),
    ] {
        for call in [format!("world.spawn({{ {look} }})"), format!("world.draw('ball', {{ {look} }})")] {
            let server = serve(&update_script(&format!("for _ = 1, 40 do {call} end")), json!([{ "script": "s" }]));
            server.step(1);
            assert_eq!(switched_off(&server).len(), usize::from(is_stopped), "{call}");
        }
    }
}
