//! Rows, columns and fitted rectangles, as requests and scripts see them.

use serde_json::{Value, json};
use spritecast_tests::Http;

use super::{BLUE, CLEAR, RED, transparent_world};

fn rect_of(world: &Http, id: &str) -> Value {
    world.read(&format!("objects/{id}"))["state"]["rect"].clone()
}

fn add_panel(world: &Http) {
    let layout = json!({"direction": "column", "gap": 4, "padding": 10, "align": "end"});
    let objects = json!([
        {"id": "panel", "shape": {"rect": "fit"}, "fill": "blue", "x": 20, "y": 30, "layout": layout},
        {"id": "a", "parent": "panel", "shape": {"rect": [50, 10]}, "fill": "red"},
        {"id": "b", "parent": "panel", "shape": {"rect": [20, 20]}, "fill": "red"},
    ]);
    world.post("objects", objects).expect(201);
}

#[test]
fn a_panel_fits_its_children_when_the_write_is_answered() {
    let server = transparent_world();
    add_panel(&server);
    assert_eq!([rect_of(&server, "panel"), rect_of(&server, "b")], [json!([20, 30, 70, 54]), json!([60, 54, 20, 20])]);
    let frame = server.frame();
    assert_eq!([(59, 54), (60, 54), (89, 83), (90, 83)].map(|(x, y)| frame[(x, y)].0), [BLUE, RED, BLUE, CLEAR]);

    let widened = server.patch("objects/b", json!({"shape": {"rect": [80, 20]}})).expect(200).json();
    assert_eq!(widened["state"]["rect"], json!([30, 54, 80, 20]));
    server.patch("objects/a", json!({"visible": false})).expect(200);
    assert_eq!(rect_of(&server, "panel"), json!([20, 30, 100, 40]));

    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    assert_eq!((copy.hash(), copy.frame()), (server.hash(), server.frame()));
}

#[test]
fn a_row_that_a_script_spawns_is_placed_in_the_same_tick() {
    let server = transparent_world();
    add_panel(&server);
    let source =
        "return { on_spawn = function() world.spawn{ id = 'c', parent = 'panel', shape = { rect = { 6, 6 } } } end }";
    server.send("PUT", "scripts/add", source).expect(201);
    server.post("objects", json!({"script": "add"})).expect(201);
    server.step(1);
    assert_eq!([rect_of(&server, "panel"), rect_of(&server, "c")], [json!([20, 30, 70, 64]), json!([74, 78, 6, 6])]);
}
