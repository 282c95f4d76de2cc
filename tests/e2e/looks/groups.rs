//! Groups, whose members turn, scale, fade and are clipped as one picture; and `subpixel`.

use super::*;

/// A paused, transparent world of 100 by 80 with these objects.
fn world(objects: Value) -> Server {
    Server::with_scene(json!({
        "width": 100, "height": 80, "tick_rate": 100, "background": "transparent", "objects": objects,
    }))
}

/// The group `g`, a point at 40,30, with the red box `c` of 6 by 4 at 10,0.
fn group_with_a_box() -> Server {
    world(json!([
        { "id": "g", "x": 40, "y": 30, "group": true },
        { "id": "c", "parent": "g", "x": 10, "shape": { "rect": [6, 4] }, "fill": "red" },
    ]))
}

fn rect(server: &Http, id: &str) -> [u32; 4] {
    serde_json::from_value(server.read(&format!("objects/{id}"))["state"]["rect"].take()).unwrap()
}

fn pick(server: &Http, x: u32, y: u32) -> Value {
    server.read(&format!("pick?x={x}&y={y}"))["id"].take()
}

#[test]
fn members_turn_and_scale_with_a_group_and_other_children_do_not() {
    let server = group_with_a_box();
    for (fields, expected) in [
        (json!({ "angle": 0, "scale": 2 }), [60, 30, 12, 8]),
        (json!({ "angle": 0, "scale": [2, 3] }), [60, 30, 12, 12]),
        (json!({ "angle": 0, "scale": [-1, 1] }), [24, 30, 6, 4]),
        (json!({ "angle": 90, "scale": 1 }), [36, 40, 4, 6]),
        (json!({ "angle": 180, "scale": 1 }), [24, 26, 6, 4]),
        (json!({ "angle": 90, "scale": 2 }), [32, 50, 8, 12]),
        (json!({ "angle": 90, "scale": 2, "group": false }), [50, 30, 6, 4]),
    ] {
        server.patch("objects/g", fields.clone()).expect(200);
        let [left, top, width, height] = rect(&server, "c");
        assert_eq!([left, top, width, height], expected, "{fields}");
        for (x, y, pixel) in server.frame().enumerate_pixels() {
            let is_inside = (left..left + width).contains(&x) && (top..top + height).contains(&y);
            assert_eq!(pixel.0, if is_inside { RED } else { CLEAR }, "{fields}: {x},{y}");
        }
    }
}

#[test]
fn members_turn_about_the_pivot_of_the_look_of_their_group() {
    let server = world(json!([
        { "id": "g", "x": 40, "y": 30, "group": true, "angle": 90, "shape": { "rect": [20, 10] }, "fill": "blue" },
        { "id": "c", "parent": "g", "shape": { "rect": [4, 2] }, "fill": "red" },
    ]));
    assert_eq!([rect(&server, "g"), rect(&server, "c")], [[45, 25, 10, 20], [53, 25, 2, 4]]);
    assert_eq!(server.frame()[(53, 25)].0, RED);
    server.patch("objects/g", json!({ "pivot": [0, 0] })).expect(200);
    assert_eq!([rect(&server, "g"), rect(&server, "c")], [[30, 30, 10, 20], [38, 30, 2, 4]]);
    assert_eq!(server.frame()[(38, 30)].0, RED);
}

#[test]
fn a_group_fades_as_one_picture() {
    let server = world(json!([
        { "id": "g", "x": 40, "y": 30, "group": true, "opacity": 0.5 },
        { "parent": "g", "shape": { "rect": [10, 10] }, "fill": "red" },
        { "parent": "g", "x": 5, "shape": { "rect": [10, 10] }, "fill": "blue" },
    ]));
    let row = || {
        let frame = server.frame();
        [42, 47, 52].map(|x| frame[(x, 35)].0)
    };
    assert_eq!(row(), [[255, 0, 0, 128], [0, 0, 255, 128], [0, 0, 255, 128]]);
    server.patch("objects/g", json!({ "group": false })).expect(200);
    assert_eq!(row(), [[255, 0, 0, 128], [85, 0, 170, 192], [0, 0, 255, 128]]);
}

#[test]
fn a_group_clips_the_picture_and_the_pointer_to_its_shape() {
    let server = world(json!([
        { "id": "g", "x": 40, "y": 30, "group": true, "clip": true, "shape": { "ellipse": [20, 20] }, "fill": "blue" },
        { "id": "c", "parent": "g", "x": -20, "y": -20, "shape": { "rect": [60, 60] }, "fill": "red" },
    ]));
    let at = |x: u32, y: u32| (server.frame()[(x, y)].0, pick(&server, x, y));
    assert_eq!(at(50, 40), (RED, json!("c")));
    assert_eq!(at(40, 30), (CLEAR, Value::Null));
    server.patch("objects/g", json!({ "group": false })).expect(200);
    assert_eq!(at(40, 30), (RED, json!("c")));
}

#[test]
fn a_member_collides_where_its_group_has_turned_it() {
    let server = group_with_a_box();
    server.patch("objects/c", json!({ "collide": "pixel" })).expect(200);
    let wall = json!({ "x": 37, "y": 42, "shape": { "rect": [2, 2] }, "fill": "blue", "collide": "pixel" });
    server.put("objects/w", wall).expect(201);
    for (angle, contacts) in [(0, json!([])), (90, json!([["c", "w"]])), (0, json!([]))] {
        server.patch("objects/g", json!({ "angle": angle })).expect(200);
        server.step(1);
        assert_eq!(server.read("contacts")["contacts"], contacts, "{angle}");
    }
}

#[test]
fn a_dragged_member_stays_under_the_pointer() {
    let server = group_with_a_box();
    server.patch("objects/g", json!({ "angle": 90, "scale": 2 })).expect(200);
    server.patch("objects/c", json!({ "draggable": true })).expect(200);
    assert_eq!([pick(&server, 35, 55), pick(&server, 52, 31)], [json!("c"), Value::Null]);
    for (action, y) in [("down", 55), ("move", 65), ("up", 65)] {
        server
            .post("input", json!({ "type": "pointer", "action": action, "x": 35, "y": y, "name": "bot" }))
            .expect(200);
        server.step(1);
    }
    assert_eq!(rect(&server, "c"), [32, 60, 8, 12]);
    let member = server.read("objects/c");
    assert_eq!([&member["x"], &member["y"]].map(|number| number.as_f64().unwrap()), [15.0, 0.0]);
}

#[test]
fn subpixel_draws_an_object_and_its_children_between_pixels() {
    let server = world(json!([
        { "id": "p", "x": 10.5, "y": 10, "subpixel": true, "shape": { "rect": [4, 4] }, "fill": "red" },
        { "parent": "p", "x": 10, "shape": { "rect": [4, 4] }, "fill": "red" },
    ]));
    let alphas = || {
        let frame = server.frame();
        [10, 11, 14, 20, 21, 24].map(|x| frame[(x, 11)].0[3])
    };
    assert_eq!(alphas(), [128, 255, 128, 128, 255, 128]);
    server.patch("objects/p", json!({ "subpixel": false })).expect(200);
    assert_eq!(alphas(), [255, 255, 0, 255, 255, 0]);
}

#[test]
fn a_script_reads_and_writes_the_fields_and_an_export_keeps_them() {
    let source = "return { update = function(self)
        self.data.before = { self.group, self.min_zoom == nil }
        self.group, self.subpixel, self.keep_size, self.min_zoom, self.max_zoom = true, true, true, 0.5, 4
        self.data.after = self.max_zoom
    end }";
    let server = Server::with_scene(json!({
        "width": 100, "height": 80, "scripts": { "s": { "source": source } },
        "objects": [
            { "id": "g", "x": 40, "y": 30, "angle": 90, "script": "s" },
            { "id": "c", "parent": "g", "x": 10, "shape": { "rect": [6, 4] }, "fill": "red" },
        ],
    }));
    server.step(1);
    let group = server.read("objects/g");
    let fields = ["group", "subpixel", "keep_size", "min_zoom", "max_zoom"].map(|name| &group[name]);
    assert_eq!(json!(fields), json!([true, true, true, 0.5, 4]));
    assert_eq!(group["data"], json!({ "before": [false, true], "after": 4 }));
    assert_eq!(rect(&server, "c"), [36, 40, 4, 6]);

    let copy = Server::with_scene(server.read("scene"));
    assert_eq!(copy.hash(), server.hash());
    assert_eq!(copy.get("frame.png?zoom=2").picture(), server.get("frame.png?zoom=2").picture());
}

#[test]
fn a_member_that_is_turned_onto_half_a_pixel_is_drawn_in_its_rect() {
    let server = transparent_world();
    let objects = json!([
        { "id": "g", "x": 40, "y": 30, "group": true, "scale": 8 },
        { "id": "c", "parent": "g", "shape": { "rect": [3, 2] }, "fill": "red", "angle": 90 },
    ]);
    server.post("objects", objects).expect(201);
    assert_eq!(server.read("objects/c")["state"]["rect"], json!([44, 26, 16, 24]));
    for (x, y, pixel) in server.frame().enumerate_pixels() {
        assert_eq!(pixel.0, if (44..60).contains(&x) && (26..50).contains(&y) { RED } else { CLEAR }, "{x},{y}");
    }
}
