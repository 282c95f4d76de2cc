//! Viewers' pointers, keys and drags.

use serde_json::{Value, json};

use crate::fixture::{Fixture, square, with};

impl Fixture {
    fn send(&mut self, input: Value) -> &mut Self {
        self.apply(json!({"input": [{"viewer": "v1", "name": "ada"}, input]}))
    }

    fn pointer(&mut self, action: &str, x: i32, y: i32) -> Value {
        self.send(json!({"type": "pointer", "action": action, "x": x, "y": y})).events().pop().unwrap()
    }
}

#[test]
fn a_pointer_names_the_frontmost_visible_pixel_and_keeps_it_while_held() {
    let mut fixture = Fixture::of([
        square("back", 50, json!({"x": 10, "y": 10})),
        json!({"id": "ball", "sprite": "ball", "x": 10, "y": 10}),
        square("ghost", 50, json!({"visible": false})),
    ]);
    assert_eq!(
        [(11, 11), (30, 30), (70, 70)].map(|(x, y)| fixture.pointer("move", x, y)["id"].take()),
        [json!("back"), json!("ball"), json!(null)]
    );
    let fields = json!({"viewer": "v1", "name": "ada", "type": "pointer", "action": "down", "button": 0, "buttons": 1});
    let place = json!({"seq": 5, "tick": 0, "x": 30, "y": 31, "local": [20, 21], "delta": [0, 0], "id": "ball"});
    assert_eq!(fixture.pointer("down", 30, 31), with(fields, place));
    assert_eq!(
        ["move", "up", "move"].map(|action| fixture.pointer(action, 70, 70)["id"].take()),
        [json!("ball"), json!("ball"), json!(null)]
    );
}

#[test]
fn a_title_bar_drags_its_window_to_the_front() {
    let mut fixture = Fixture::of([
        square("window", 50, json!({"x": 10, "y": 10})),
        square("bar", 10, json!({"parent": "window", "draggable": "parent"})),
        square("other", 50, json!({"x": 200, "z": 3})),
    ]);
    fixture.pointer("down", 12, 13);
    assert_eq!(fixture.pointer("move", 102, 53)["local"], json!([2, 3]));
    fixture.pointer("up", 102, 53);
    fixture.pointer("move", 0, 0);
    assert_eq!(
        (fixture.position("window"), fixture.number("window", "z"), fixture.position("bar")),
        ([100.0, 50.0], 4.0, [0.0; 2])
    );
}

#[test]
fn a_fixed_screen_has_the_coordinates_of_the_view_and_a_modal_one_takes_all_input() {
    let objects = [square("floor", 500, json!({})), square("button", 10, json!({"screen": "hud"}))];
    let mut fixture = Fixture::new(json!({"screens": {"hud": {"fixed": true, "modal": true}}, "objects": objects}));
    let event = fixture
        .send(json!({"type": "pointer", "action": "move", "x": 105, "y": 206, "origin": [100, 200]}))
        .events()
        .remove(1);
    assert_eq!(json!([event["id"], event["x"], event["y"]]), json!(["button", 5, 6]));
    assert_eq!(fixture.pointer("down", 105, 206)["id"], json!(null));
}

#[test]
fn a_viewer_that_leaves_releases_its_keys_and_buttons() {
    let mut fixture = Fixture::of([square("a", 10, json!({}))]);
    fixture.send(json!({"type": "key", "action": "down", "code": "KeyW"})).pointer("down", 1, 1);
    assert_eq!(fixture.apply(json!({"leave": "v1"})).event_lines(), ["key up KeyW", "pointer up a", "left"]);
}
