//! Stamping looks on a sprite, and rubbing them out.

use super::*;

fn canvas(fill: &str) -> Server {
    let server = transparent_world();
    server.put("sprites/canvas", json!({ "width": 320, "height": 200, "fill": fill })).expect(201);
    server
}

#[track_caller]
fn paint(server: &Http, stamps: Value) -> RgbaImage {
    let reply = server.post("sprites/canvas/draw", stamps);
    assert!(reply.status < 300, "{}", reply.text());
    server.get("sprites/canvas").expect(200).picture()
}

#[test]
fn stamps_look_as_the_same_objects_would() {
    let server = canvas("transparent");
    let looks = json!([
        { "sprite": "ball", "x": -15, "y": -10.5 },
        { "sprite": "checker", "x": 310, "y": 190, "angle": 30, "anchor": [0.5, 0.5] },
        { "sprite": "red", "x": 1e9, "y": -1e9 },
        { "text": "Paint", "x": 5, "y": 8, "size": 30, "opacity": 0.5 },
        { "shape": { "line": [[-20, 0], [400, 150]] }, "stroke": "#00ff0080", "stroke_width": 5 },
    ]);
    server.post("objects", looks.clone()).expect(201);
    let expected = server.frame();
    server.delete("objects?all=true").expect(200);
    place(&server, json!({ "sprite": "canvas" }));
    // Stamps are part of the world's state, so they keep the released drawing, whose edges differ a little.
    let painted = paint(&server, looks);
    let difference = largest_difference(&painted, &expected);
    assert!(difference < 96, "{difference}");
    assert!(server.frame() == painted, "its users change at once");
}

#[test]
fn erasing_takes_away_as_much_as_it_would_cover_and_opens_the_mask() {
    let server = canvas("blue");
    let objects =
        json!([{ "sprite": "canvas", "collide": "pixel" }, { "shape": { "rect": [1, 1] }, "collide": "box" }]);
    server.post("objects", objects).expect(201);
    let contacts = || {
        server.step(1);
        server.read("contacts")["contacts"].as_array().unwrap().len()
    };
    assert_eq!(contacts(), 1);
    let dot = json!({ "rect": [1, 1] });
    let stamps = json!([{ "shape": dot, "erase": true }, { "shape": dot, "x": 1, "erase": true, "opacity": 0.2 }]);
    assert_eq!(pixels(&paint(&server, stamps))[..3], [CLEAR, [0, 0, 255, 204], BLUE]);
    assert_eq!(contacts(), 0);
}

#[test]
fn a_wrong_stamp_paints_nothing() {
    let server = canvas("white");
    let hash = server.hash();
    for (stamp, place) in [(json!({ "sprite": "ball", "vx": 1 }), "[1].vx"), (json!({ "sprite": "bal" }), "[1].sprite")]
    {
        server.post("sprites/canvas/draw", json!([{ "sprite": "ball" }, stamp])).expect_problem(422, place);
    }
    assert_eq!(server.hash(), hash);
}
