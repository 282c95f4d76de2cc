//! Sheets, atlases, and the named animations of objects. The test world ticks every 10 ms.

use base64::{Engine, prelude::BASE64_STANDARD};
use spritecast_tests::{encode_png, run, server_command};

use super::*;

fn crop(picture: &RgbaImage, [x, y, width, height]: [u32; 4]) -> RgbaImage {
    imageops::crop_imm(picture, x, y, width, height).to_image()
}

fn base64_png(picture: &RgbaImage) -> String {
    BASE64_STANDARD.encode(encode_png(picture))
}

#[track_caller]
pub fn frame(server: &Http, frame: impl Into<Value>) -> RgbaImage {
    drawn(server, json!({ "sprite": "s", "frame": frame.into() }))
}

/// Loads the world's export as another world, which has to be the same.
#[track_caller]
pub fn copy_of(server: &Http) -> Http {
    let copy = server.world("copy");
    let reply = copy.put("", server.read("scene"));
    assert!(reply.status < 300, "{}", reply.text());
    assert_eq!(copy.hash(), server.hash());
    copy
}

#[test]
fn spacing_and_margin_place_the_frames_and_a_cut_that_leaves_pixels_over_says_so() {
    let server = transparent_world();
    let sheet = RgbaImage::from_fn(67, 33, |x, y| Rgba([x as u8, y as u8, 9, 255]));
    let put = |query: &str, sheet| server.send("PUT", &format!("sprites/s?{query}"), encode_png(sheet)).json();
    let info = put("frame_size=17,17", &sheet);
    assert_eq!(info["frames"], 3);
    assert!(info["warnings"][0].as_str().unwrap().contains("try frame_size=16,16 with spacing=1"), "{info}");

    let info = put("frame_size=16,16&spacing=1", &sheet);
    assert_eq!((&info["frames"], info.get("warnings")), (&json!(8), None));
    assert_eq!(frame(&server, 6), crop(&sheet, [34, 17, 16, 16]));

    let info = put("frame_size=20,14&spacing=1&margin=2", &sheet);
    assert_eq!((&info["frames"], info.get("warnings")), (&json!(6), None));
    assert_eq!(frame(&copy_of(&server), 5), crop(&sheet, [44, 17, 20, 14]));
    server.post("sprites/s/draw", json!({ "shape": { "rect": [3, 3] }, "fill": "red", "x": 42, "y": 15 })).expect(200);
    let painted = frame(&server, 5);
    assert_eq!([painted[(0, 0)].0, painted[(1, 0)].0], [RED, [45, 17, 9, 255]]);

    assert!(put("frame_size=16,16&frame_count=9", &sheet)["detail"].as_str().unwrap().contains("use at most 8"));
    assert!(put("spacing=1", &sheet)["detail"].as_str().unwrap().contains("give frame_size too"));
    let atlas = server.put("sprites/s", json!({ "frames": {}, "meta": {} })).expect(422).json();
    assert!(atlas["detail"].as_str().unwrap().contains(r#"send it as a sprite's "atlas""#), "{atlas}");
}

/// A world whose sprite `s` has eight frames of one pixel, each with its number as its red, and these options.
fn numbered(options: Value) -> Server {
    let server = transparent_world();
    let sheet = RgbaImage::from_fn(4, 2, |x, y| Rgba([(4 * y + x) as u8, 0, 0, 255]));
    let mut sprite = json!({ "base64": base64_png(&sheet), "frame_size": [1, 1] });
    sprite.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    server.put("sprites/s", sprite).expect(201);
    server
}

/// The red of the top-left pixel now and after each of the next ticks, `count` in all.
pub fn reds(server: &Http, count: usize) -> Vec<u8> {
    let red = |index| {
        server.step(u64::from(index > 0));
        server.get("frame.png?view=0,0,1,1").expect(200).picture()[(0, 0)][0]
    };
    (0..count).map(red).collect()
}

fn arrivals(server: &Http) -> Vec<u64> {
    let events = server.read("events?type=arrived");
    events["events"].as_array().unwrap().iter().map(|event| event["tick"].as_u64().unwrap()).collect()
}

#[test]
fn seven_frames_in_a_grid_of_eight_do_not_blink() {
    let server = numbered(json!({ "frame_count": 7, "fps": 100 }));
    place(&server, json!({ "sprite": "s" }));
    assert_eq!(reds(&server, 9), [0, 1, 2, 3, 4, 5, 6, 0, 1]);
    copy_of(&server);
}

fn character() -> Server {
    numbered(json!({ "fps": 100, "animations": {
        "walk": [1, 2, 3],
        "back": { "from": 7, "to": 5, "fps": 50 },
        "die": { "frames": [4, 5], "durations": [0.01, 0.02], "loop": false },
    } }))
}

#[test]
fn writing_the_animation_that_plays_does_not_restart_it() {
    let server = character();
    place(&server, json!({ "sprite": "s" }));
    server.step(5);
    let patch = |fields| server.patch("objects/o", fields).expect(200);
    patch(json!({ "animation": "walk" }));
    assert_eq!(reds(&server, 5), [1, 2, 3, 1, 2]);
    patch(json!({ "animation": "walk" }));
    assert_eq!(reds(&server, 2), [2, 3]);
    place(&server, json!({ "sprite": "s", "animation": "walk" }));
    patch(json!({ "motion": { "kind": "orbit", "center": [0, 0], "radius": 0, "period": 1 } }));
    assert_eq!(reds(&server, 3), [3, 1, 2]);
    server.patch("", json!({ "tick_rate": 200 })).expect(200);
    assert_eq!(reds(&copy_of(&server), 4), [2, 2, 3, 3]);
    server.patch("", json!({ "tick_rate": 100 })).expect(200);

    patch(json!({ "animation": "back" }));
    assert_eq!(reds(&server, 7), [7, 7, 6, 6, 5, 5, 7]);
    patch(json!({ "frame": 2 }));
    assert_eq!(reds(&server, 3), [2, 2, 2]);
    assert_eq!(patch(json!({ "animation": "back" })).json().get("frame"), None);
    assert_eq!(reds(&server, 3), [7, 7, 6]);
}

#[test]
fn an_animation_that_does_not_loop_holds_its_last_frame_and_notifies_once() {
    let server = character();
    place(&server, json!({ "sprite": "s", "animation": "walk", "loop": false, "notify": true }));
    assert_eq!(reds(&server, 3), [1, 2, 3]);
    let copy = copy_of(&server);
    for world in [&server, &copy] {
        assert_eq!((reds(world, 4), arrivals(world)), (vec![3; 4], vec![3]));
    }
    let ended = server.world("ended");
    ended.put("", server.read("scene")).expect(201);
    assert_eq!((reds(&ended, 3), arrivals(&ended)), (vec![3; 3], vec![]));

    server.patch("objects/o", json!({ "animation": "die", "loop": null })).expect(200);
    assert_eq!((reds(&server, 6), arrivals(&server)), (vec![4, 5, 5, 5, 5, 5], vec![3, 8]));
    server.patch("objects/o", json!({ "animation": "walk" })).expect(200);
    assert_eq!(reds(&server, 5), [1, 2, 3, 1, 2]);
    server.patch("objects/o", json!({ "loop": false })).expect(200);
    assert_eq!((reds(&server, 4), arrivals(&server)), (vec![2, 3, 3, 3], vec![3, 8, 16]));
}

#[test]
fn a_script_chooses_animations_and_hears_of_their_end_also_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().to_str().unwrap();
    let mut server = Server::start(&["empty", "--data", data]);
    let mut scene = character().read("scene");
    scene["scripts"] = json!({ "hero": { "source": r#"
        local hero = {}
        function hero.on_spawn(self) self.frame = 6 end
        function hero.update(self)
            self.animation = if self.data.dead then "walk" else "die"
            assert(self.frame == nil)
        end
        function hero.on_arrived(self) self.data.dead = true end
        return hero"# } });
    scene["objects"] = json!([{ "id": "o", "sprite": "s", "script": "hero", "notify": true }]);
    server.put("", scene).expect(200);
    server.step(1);
    assert_eq!(reds(&server, 2), [4, 5]);
    let hash = server.hash();
    server.restart();
    assert_eq!(server.hash(), hash);
    assert_eq!(reds(&server, 7), [5, 5, 5, 1, 2, 3, 1]);
    assert_eq!(server.read("")["script_errors"], 0);
    server.stop("TERM").expect(0);
    run(server_command().args(["replay", data])).expect(0);
}

#[test]
fn a_wrong_name_is_refused_with_the_right_ones() {
    let server = character();
    let put = |fields| server.put("objects/o", fields);
    put(json!({ "sprite": "s", "animation": "wlak" }))
        .expect_problem(422, r#"animation: the sprite has no animation "wlak"; did you mean "walk"?"#);
    put(json!({ "sprite": "s", "animation": "swim" })).expect_problem(422, r#"use one of "back", "die", "walk""#);
    put(json!({ "sprite": "s", "frame": "idle" })).expect_problem(422, "frame: the sprite has no frame");
    put(json!({ "sprite": "s", "animation": "walk" })).expect(201);
    server.put("sprites/s", json!({ "width": 1, "height": 1 })).expect_problem(422, r#"object "o""#);
    let sheet = |animations| json!({ "width": 2, "height": 1, "frame_size": [1, 1], "animations": animations });
    server
        .put("sprites/t", sheet(json!({ "a": [0, 2] })))
        .expect_problem(422, "animations.a.frames[1]: the sprite has no frame 2");
    server
        .put("sprites/t", sheet(json!({ "a": { "from": 0 } })))
        .expect_problem(422, "give either frames, or from and to");
}

/// A page of 12x9, and the frames in it: one as it is, one trimmed, and one trimmed and turned.
fn page() -> (RgbaImage, [RgbaImage; 3]) {
    let page = pattern(12, 9);
    let padded = |pixels: RgbaImage| {
        let mut frame = RgbaImage::new(8, 7);
        imageops::replace(&mut frame, &pixels, 2, 1);
        frame
    };
    let frames = [
        crop(&page, [0, 0, 4, 3]),
        padded(crop(&page, [4, 0, 3, 5])),
        padded(imageops::rotate270(&crop(&page, [7, 6, 5, 3]))),
    ];
    (page, frames)
}

/// The frames of [`page`], in an order that is not that of their names.
const HASH: &str = r#"{"frames": {
    "hero/z.png": {"frame": {"x": 0, "y": 0, "w": 4, "h": 3}},
    "b.png": {"frame": {"x": 4, "y": 0, "w": 3, "h": 5}, "rotated": false, "trimmed": true,
        "spriteSourceSize": {"x": 2, "y": 1, "w": 3, "h": 5}, "sourceSize": {"w": 8, "h": 7}},
    "a.png": {"frame": {"x": 7, "y": 6, "w": 3, "h": 5}, "rotated": true, "trimmed": true,
        "spriteSourceSize": {"x": 2, "y": 1, "w": 3, "h": 5}, "sourceSize": {"w": 8, "h": 7}}},
    "meta": {"image": "page.png"}}"#;
const XML: &str = r#"<?xml version="1.0" encoding="UTF-8"?><TextureAtlas imagePath="an old name.png">
    <SubTexture name="hero/z.png" x="0" y="0" width="4" height="3"/>
    <SubTexture name="b.png" x="4" y="0" width="3" height="5" frameX="-2" frameY="-1" frameWidth="8" frameHeight="7"/>
    <SubTexture name="a.png" x="7" y="6" width="5" height="3" frameX="-2" frameY="-1" frameWidth="8" frameHeight="7"
        rotated="true"/></TextureAtlas>"#;

#[track_caller]
fn expect_frames_of_page(server: &Http) {
    let (_, frames) = page();
    for ((number, name), expected) in (0..).zip(["hero/z.png", "b", "a.png"]).zip(frames) {
        assert_eq!([frame(server, number), frame(server, name)], [expected.clone(), expected], "{name}");
    }
}

#[test]
fn an_atlas_comes_over_http_as_json_or_as_text() {
    let (server, image) = (transparent_world(), base64_png(&page().0));
    for body in [
        format!(r#"{{"base64": "{image}", "atlas": {HASH}}}"#),
        json!({ "base64": image, "atlas": XML }).to_string(),
        json!({ "atlas": HASH, "files": { "page.png": image } }).to_string(),
        json!({ "atlas": HASH.replace("page.png", &format!("data:image/png;base64,{image}")) }).to_string(),
    ] {
        let info = server.send("PUT", "sprites/s", body).json();
        assert_eq!(info["frame_names"], json!(["hero/z.png", "b.png", "a.png"]), "{info}");
        expect_frames_of_page(&server);
    }
    expect_frames_of_page(&copy_of(&server));
    server.put("objects/o", json!({ "sprite": "s", "frame": "c.png" })).expect_problem(422, "did you mean");

    let put = |sprite| server.put("sprites/t", sprite);
    put(json!({ "atlas": HASH }))
        .expect_problem(422, r#"atlas: it needs "page.png", which is not in the sprite's "files""#);
    put(json!({ "atlas": "Cargo.toml", "base64": image })).expect_problem(422, r#"it needs "Cargo.toml""#);
    put(json!({ "atlas": HASH, "base64": base64_png(&pattern(9, 9)) }))
        .expect_problem(422, r#""a.png" is 5x3 at 7,6, outside the 9x9"#);
    put(json!({ "atlas": &HASH[..90], "base64": image })).expect_problem(422, "cut off");
    put(json!({ "atlas": XML.replace(r#"x="4""#, ""), "base64": image })).expect_problem(422, "line 3: x is missing");
    put(json!({ "atlas": {}, "base64": image })).expect_problem(422, "it has no frames");
}

#[test]
fn a_scene_finds_the_pages_of_its_atlases_beside_them() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("art")).unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let second = json!({ "frames": [{ "filename": "far", "frame": { "x": 1, "y": 2, "w": 19, "h": 2 } }],
        "animations": { "both": ["far", "b.png"] }, "meta": { "image": r"C:\Users\me\second.png" } });
    write("art/0.json", HASH.replace(r#""meta": {"#, r#""meta": {"related_multi_packs": ["1.json"], "#).as_bytes());
    write("art/1.json", &format!("\u{feff}{second}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    write("art/page.xml", XML.as_bytes());
    write("art/page.png", &encode_png(&page().0));
    write("art/second.png", &encode_png(&pattern(20, 4)));
    let scene = folder.path().join("scene.toml");
    for atlas in [r#""art/0.json""#, r#"["art/page.xml", "art/1.json"]"#] {
        write("scene.toml", format!("background = 'transparent'\nsprites.s.atlas = {atlas}").as_bytes());
        let server = Server::start(&[scene.to_str().unwrap(), "--paused"]);
        expect_frames_of_page(&server);
        let far = drawn(&copy_of(&server), json!({ "sprite": "s", "animation": "both" }));
        assert_eq!(far, crop(&pattern(20, 4), [1, 2, 19, 2]));
    }
    write("scene.toml", b"sprites.s = { file = 'art/page.png', frame_size = [5, 5] }");
    assert!(
        run(server_command().arg("check").arg(scene)).expect(0).stderr.contains("sprites.s: frame_size: 2x1 frames")
    );
}

#[test]
fn the_json_of_aseprite_brings_durations_and_tags() {
    let server = transparent_world();
    let frames = [10, 20, 10]
        .into_iter()
        .zip(0..)
        .map(|(duration, x)| json!({ "frame": { "x": x, "y": 0, "w": 1, "h": 1 }, "duration": duration }));
    let tags = json!([
        { "name": "swing", "from": 0, "to": 2, "direction": "pingpong" },
        { "name": "twice", "from": 1, "to": 2, "direction": "reverse", "repeat": "2" },
    ]);
    let atlas = json!({ "frames": frames.collect::<Vec<_>>(), "meta": { "frameTags": tags } });
    let image = base64_png(&RgbaImage::from_fn(3, 1, |x, _| Rgba([x as u8, 0, 0, 255])));
    server.put("sprites/s", json!({ "base64": image, "atlas": atlas, "loop": "file" })).expect(201);
    let copy = copy_of(&server);
    for (animation, expected) in [
        (None, [0, 1, 1, 2, 0, 1, 1, 2]),
        (Some("swing"), [0, 1, 1, 2, 1, 1, 0, 1]),
        (Some("twice"), [2, 1, 1, 2, 1, 1, 1, 1]),
    ] {
        place(&copy, json!({ "sprite": "s", "animation": animation }));
        assert_eq!(reds(&copy, 8), expected, "{animation:?}");
    }
}
