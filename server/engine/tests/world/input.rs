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
    let fields = json!({"viewer": "v1", "name": "ada", "type": "pointer", "action": "down", "button": 0, "buttons": 1, "pointer_id": 0, "modifiers": []});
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

#[test]
fn ten_fingers_drag_ten_objects_at_once() {
    let mut fixture = Fixture::of((0..10).map(|n| square(&n.to_string(), 10, json!({"x": 20 * n, "draggable": true}))));
    for (action, step) in [("down", 0), ("move", 7)] {
        for n in 0..10 {
            fixture.send(json!({"type": "pointer", "action": action, "x": 20 * n, "y": step * n, "pointer_id": n}));
        }
    }
    assert!((0..10).all(|n| fixture.position(&n.to_string()) == [20 * n, 7 * n].map(f64::from)));
    fixture.events();
    let released = fixture.send(json!({"type": "blur"})).events();
    assert!(
        released.len() == 10 && (0..10).all(|n| released[n]["pointer_id"] == n && released[n]["cancelled"] == true)
    );
}

#[test]
fn a_drag_past_any_edge_stops_where_the_object_can_be_grabbed_again() {
    let objects = [
        square("window", 50, json!({"x": 100, "y": 100})),
        square("bar", 20, json!({"parent": "window", "draggable": "parent"})),
        square("frame", 100, json!({"x": 200, "y": 100, "clip": true})),
        square("inner", 30, json!({"parent": "frame", "draggable": true})),
        square("button", 20, json!({"screen": "hud", "draggable": true})),
    ];
    let scene = json!({"width": 400, "height": 300, "screens": {"hud": {"fixed": true}}, "objects": objects});
    for (id, [x, y], moved, least, most) in [
        ("bar", [110, 110], "window", [-4.0; 2], [384.0, 284.0]),
        ("inner", [215, 115], "inner", [-14.0; 2], [84.0; 2]),
        ("button", [10, 10], "button", [-4.0; 2], [984.0, 34.0]),
    ] {
        let mut fixture = Fixture::new(scene.clone());
        fixture.send(json!({"type": "pointer", "action": "down", "x": x, "y": y, "screen_size": [1000, 50]}));
        for (to, expected) in [(-5000, least), (5000, most)] {
            assert_eq!(fixture.pointer("move", to, to)["id"], id);
            assert_eq!(fixture.position(moved), expected, "{id}");
        }
    }
}

#[test]
fn a_flying_object_stays_under_the_pointer_that_holds_it_and_then_flies_on() {
    let mut fixture = Fixture::of([square("rock", 10, json!({"vx": 60, "ay": 600, "draggable": true}))]);
    fixture.pointer("down", 5, 5);
    fixture.pointer("move", 105, 55);
    assert_eq!(fixture.step(30).position("rock"), [100.0, 50.0]);
    fixture.pointer("up", 105, 55);
    assert_eq!((fixture.step(1).position("rock")[0], fixture.velocity("rock")), (101.0, [60.0, 10.0]));
}
