//! Pictures at a `zoom` or a `fit`, and the fields that depend on the zoom.

use spritecast_tests::{run, server_command};

use super::*;

/// A transparent scene of 100 by 80 with these objects, and the fixed screen `hud`.
fn scene(objects: Value) -> Value {
    json!({
        "width": 100, "height": 80, "background": "transparent", "screens": { "hud": { "fixed": true } },
        "objects": objects,
    })
}

/// A red box in the world, and a blue one on the fixed screen.
fn two_boxes() -> Value {
    scene(json!([
        { "x": 20, "y": 20, "shape": { "rect": [8, 4] }, "fill": "red" },
        { "x": 4, "y": 4, "shape": { "rect": [4, 4] }, "fill": "blue", "screen": "hud" },
    ]))
}

#[track_caller]
fn frame(server: &Http, query: &str) -> RgbaImage {
    server.get(&format!("frame.png?{query}")).expect(200).picture()
}

/// The `x, y, width, height` around the pixels of exactly this colour, if there are any.
fn bounds(picture: &RgbaImage, color: [u8; 4]) -> Option<[u32; 4]> {
    let (xs, ys): (Vec<u32>, Vec<u32>) =
        picture.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 == color).map(|(x, y, _)| (x, y)).unzip();
    let (left, top) = (*xs.iter().min()?, *ys.iter().min()?);
    Some([left, top, *xs.iter().max()? + 1 - left, *ys.iter().max()? + 1 - top])
}

#[test]
fn zoom_scales_the_world_and_fit_scales_fixed_screens_too() {
    let server = Server::with_scene(two_boxes());
    for (query, size, red, blue) in [
        ("zoom=2", (200, 160), [40, 40, 16, 8], [4, 4, 4, 4]),
        ("zoom=0.5", (50, 40), [10, 10, 4, 2], [4, 4, 4, 4]),
        ("view=10,10,20,20&zoom=3", (60, 60), [30, 30, 24, 12], [4, 4, 4, 4]),
        ("fit=200x400", (200, 160), [40, 40, 16, 8], [8, 8, 8, 8]),
        ("fit=400x40", (50, 40), [10, 10, 4, 2], [2, 2, 2, 2]),
        ("view=10,10,20,20&fit=60x90", (60, 60), [30, 30, 24, 12], [12, 12, 12, 12]),
    ] {
        let picture = frame(&server, query);
        assert_eq!(picture.dimensions(), size, "{query}");
        assert_eq!([bounds(&picture, RED), bounds(&picture, BLUE)], [Some(red), Some(blue)], "{query}");
    }
    assert_eq!(frame(&server, "zoom=0.333").dimensions(), (33, 27));
}

#[test]
fn the_limit_on_size_is_that_of_the_picture() {
    let server = Server::with_scene(json!({
        "width": 12_000, "height": 12_000, "background": "transparent",
        "objects": [{ "x": 11_000, "y": 11_000, "shape": { "rect": [1000, 1000] }, "fill": "red" }],
    }));
    for query in ["fit=120x200", "view=0,0,12000,12000&zoom=0.01"] {
        let picture = frame(&server, query);
        assert_eq!((picture.dimensions(), bounds(&picture, RED)), ((120, 120), Some([110, 110, 10, 10])), "{query}");
    }
    for (query, words) in [
        ("zoom=64&view=0,0,1000,1000", "a lower zoom"),
        ("zoom=0", "from 1/1024 to 64"),
        ("zoom=65", "from 1/1024 to 64"),
        ("zoom=2&fit=10x10", "only one of the two"),
        ("fit=0x10", "limit of a picture"),
        ("fit=10", "is not a size"),
    ] {
        server.get(&format!("frame.png?{query}")).expect_problem(422, words);
    }
}

#[test]
fn an_object_and_its_children_show_only_between_its_zooms() {
    let server = Server::with_scene(scene(json!([
        { "id": "p", "x": 10, "y": 10, "min_zoom": 1, "max_zoom": 2, "shape": { "rect": [4, 4] }, "fill": "red" },
        { "id": "c", "parent": "p", "x": 4, "shape": { "rect": [4, 4] }, "fill": "red" },
    ])));
    for (zoom, red) in [("0.99", None), ("1", Some([10, 10, 8, 4])), ("2", Some([20, 20, 16, 8])), ("2.01", None)] {
        assert_eq!(bounds(&frame(&server, &format!("zoom={zoom}")), RED), red, "{zoom}");
        let picked = server.read(&format!("pick?x=15&y=11&zoom={zoom}"));
        assert_eq!(picked["id"].as_str(), red.map(|_| "c"), "{zoom}");
    }
}

#[test]
fn a_marker_and_its_children_keep_their_size_for_the_eye_and_the_pointer() {
    let server = Server::with_scene(scene(json!([
        { "id": "p", "x": 20, "y": 20, "keep_size": true, "shape": { "rect": [4, 4] }, "fill": "red" },
        { "id": "c", "parent": "p", "x": 4, "shape": { "rect": [4, 4] }, "fill": "red" },
    ])));
    for (zoom, corner, id) in [("0.25", 5, Some("p")), ("0.5", 10, Some("c")), ("1", 20, None), ("4", 80, None)] {
        assert_eq!(bounds(&frame(&server, &format!("zoom={zoom}")), RED), Some([corner, corner, 8, 4]), "{zoom}");
        assert_eq!(server.read(&format!("pick?x=30&y=22&zoom={zoom}"))["id"].as_str(), id, "{zoom}");
    }
}

#[test]
fn render_and_replay_zoom_as_a_server_does() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let mut server = Server::start(&["empty", "--paused", "--data", data.to_str().unwrap()]);
    let mut boxes = two_boxes();
    boxes["paused"] = true.into();
    std::fs::write(folder.path().join("scene.json"), boxes.to_string()).unwrap();
    server.put("/v1/worlds/main", boxes).expect(200);
    let expected = [(["--zoom", "2"], frame(&server, "zoom=2")), (["--fit", "400x40"], frame(&server, "fit=400x40"))];
    server.stop("TERM").expect(0);
    for (flag, picture) in expected {
        for command in [["render", "scene.json"], ["replay", "data"]] {
            run(server_command().args(command).args(flag).args(["--out", "out.png"]).current_dir(&folder)).expect(0);
            let saved = image::open(folder.path().join("out.png")).unwrap().into_rgba8();
            assert_eq!(saved, picture, "{command:?} {flag:?}");
        }
    }
}
