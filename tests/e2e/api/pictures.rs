use image::{Rgba, RgbaImage};
use serde_json::json;
use spritecast_tests::{Server, encode_png, solid_png};

use super::column;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

#[test]
fn a_frame_shows_the_default_view_or_the_one_asked_for() {
    let server = Server::with_scene(json!({"width": 5000, "height": 50, "background": "red"}));
    assert_eq!(server.frame(), RgbaImage::from_pixel(1920, 50, Rgba(RED)));
    let edge = RgbaImage::from_fn(4, 2, |x, _| Rgba(if x < 2 { [0; 4] } else { RED }));
    for (path, media_type) in [("frame.png", "image/png"), ("frame.bmp", "image/bmp")] {
        let reply = server.get(&format!("{path}?view=-2,0,4,2")).expect(200);
        assert_eq!((reply.header("content-type"), &reply.picture()), (Some(media_type), &edge));
    }
    server.put("objects/far", json!({"shape": {"rect": [8, 8]}, "fill": "blue", "x": 4000, "y": 20})).expect(201);
    assert_eq!(server.get("frame.png?view=0,0,20,20&follow=far").picture()[(10, 10)].0, BLUE);
}

#[test]
fn a_sprite_is_uploaded_replaced_read_back_and_deleted() {
    let server = Server::empty();
    let info = server.send("PUT", "sprites/s", solid_png(3, 2, RED)).expect(201).json();
    assert_eq!(info, json!({"name": "s", "width": 3, "height": 2, "frames": 1, "built_in": false}));
    server.put("objects/o", json!({"sprite": "s"})).expect(201);
    server.send("PUT", "sprites/s", solid_png(5, 5, BLUE)).expect(200);
    assert_eq!(server.frame()[(4, 4)].0, BLUE);
    for (query, media_type) in [("", "image/png"), ("?format=bmp", "image/bmp")] {
        let reply = server.get(&format!("sprites/s{query}")).expect(200);
        assert_eq!(
            (reply.header("content-type"), reply.picture()),
            (Some(media_type), RgbaImage::from_pixel(5, 5, Rgba(BLUE)))
        );
    }
    let names = column(&server.read("sprites")["sprites"], "name");
    assert_eq!(names, json!(["s", "ball", "red", "green", "blue", "checker"]));

    server.delete("sprites/s").expect_problem(409, "in use");
    server.delete("objects/o").expect(204);
    server.delete("sprites/s").expect(204);
    server.get("sprites/s").expect(404);
}

#[test]
fn a_sprite_takes_its_options_from_the_query_or_from_json() {
    let server = Server::empty();
    let sheet = encode_png(&RgbaImage::from_fn(4, 2, |x, _| Rgba(if x < 2 { RED } else { BLUE })));
    let info = server.send("PUT", "sprites/a?color_key=%23f00&frame_size=2,2&fps=5", sheet).expect(201).json();
    assert_eq!([&info["width"], &info["frames"]], [2, 2]);
    let picture = server.get("sprites/a").picture();
    assert_eq!([picture[(0, 0)].0, picture[(3, 0)].0], [[0; 4], BLUE]);

    let exported = server.read("scene")["sprites"]["a"].clone();
    assert_eq!(server.put("sprites/b", exported).expect(201).json()["frames"], 2);
    assert_eq!(server.get("sprites/b").picture(), picture);

    server.send("PUT", "sprites/c?width=2&height=1&fill=red", "").expect(201);
    assert_eq!(server.get("sprites/c").picture(), RgbaImage::from_pixel(2, 1, Rgba(RED)));
}

#[test]
fn drawing_stays_on_a_sprite_and_erasing_rubs_out() {
    let server = Server::with_scene(json!({
        "sprites": {"paper": {"width": 10, "height": 10, "fill": "red"}},
        "objects": [{"sprite": "paper"}],
    }));
    let stamps = json!([{"shape": {"rect": [4, 4]}, "fill": "blue"}, {"shape": {"rect": [2, 2]}, "erase": true}]);
    server.post("sprites/paper/draw", stamps).expect(200);
    let frame = server.frame();
    assert_eq!([1, 3, 5].map(|n| frame[(n, n)].0), [BLACK, BLUE, RED]);
}

#[test]
fn a_font_is_uploaded_used_and_deleted() {
    let server = Server::with_scene(json!({"objects": [{"id": "label", "text": "iiii"}]}));
    let width = || server.read("objects/label")["state"]["width"].as_u64().unwrap();
    let narrow = width();
    server.send("PUT", "fonts/mono", dejavu::sans_mono::regular()).expect(201);
    server.patch("objects/label", json!({"font": "mono"})).expect(200);
    assert!(width() > narrow * 3 / 2);
    assert_eq!(server.read("fonts"), json!({"fonts": [{"name": "mono"}]}));

    server.delete("fonts/mono").expect_problem(409, "in use");
    server.delete("objects/label").expect(204);
    server.delete("fonts/mono").expect(204);
}
