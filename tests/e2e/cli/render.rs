use std::{fs::File, io::BufReader};

use image::{AnimationDecoder, Frame, Rgba, RgbaImage, codecs::gif::GifDecoder};
use serde_json::{Value, json};
use spritecast_tests::{Server, encode_png};

use super::Folder;

fn boxes(background: &str) -> Value {
    let square =
        |x, vx, fill| json!({"shape": {"rect": [8, 8]}, "fill": fill, "x": x, "y": 4, "vx": vx, "collide": "box"});
    json!({
        "width": 40, "height": 20, "tick_rate": 30, "background": background, "paused": true,
        "objects": [square(0, 60, "red"), square(24, -30, "lime")],
    })
}

fn frames(folder: &Folder) -> Vec<Frame> {
    let file = BufReader::new(File::open(folder.path("out.gif")).unwrap());
    GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap()
}

#[test]
fn render_gives_the_picture_and_the_hash_of_a_server() {
    let (folder, server) = (Folder::new(), Server::with_scene(boxes("navy")));
    folder.write("scene.json", boxes("navy").to_string());
    server.step(7);
    for name in ["out.png", "OUT.BMP"] {
        let summary =
            folder.run(&["render", "scene.json", "--ticks", "7", "--out", name, "--view", "-3,0,30,20"]).expect(0);
        assert_eq!(summary.json(), json!({"tick": 7, "object_count": 2, "contact_count": 1, "hash": server.hash()}));
        assert_eq!(summary.stderr, "");
        let saved = image::open(folder.path(name)).unwrap().into_rgba8();
        assert_eq!(saved, server.get("frame.png?view=-3,0,30,20").picture());
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn a_gif_shows_every_tick_at_the_speed_of_the_world() {
    for background in ["navy", "transparent"] {
        let (folder, server) = (Folder::new(), Server::with_scene(boxes(background)));
        folder.write("scene.json", boxes(background).to_string());
        folder.run(&["render", "scene.json", "--ticks", "9", "--out", "out.gif"]).expect(0);
        let all = frames(&folder);
        assert_eq!(all.iter().map(|frame| frame.delay().numer_denom_ms().0).sum::<u32>(), 300);
        for frame in &all {
            server.step(1);
            assert_eq!(*frame.buffer(), server.frame());
        }
        assert_eq!(server.tick(), 9);

        folder.run(&["render", "scene.json", "--ticks", "9", "--every", "3", "--out", "out.gif"]).expect(0);
        assert!(frames(&folder).iter().map(Frame::buffer).eq([2, 5, 8].map(|index| all[index].buffer())));
    }
}

#[test]
fn a_gif_of_many_colours_stays_near_them() {
    let (folder, rainbow) =
        (Folder::new(), RgbaImage::from_fn(64, 64, |x, y| Rgba([4 * x as u8, 4 * y as u8, 90, 255])));
    folder.write("rainbow.png", encode_png(&rainbow));
    folder.write("scene.toml", "width = 64\nheight = 64\nbackground.sprite = 'r'\nsprites.r.file = 'rainbow.png'");
    folder.run(&["render", "scene.toml", "--out", "out.gif"]).expect(0);
    let [frame] = &frames(&folder)[..] else { panic!("no tick gives one frame") };
    let error: usize = frame.buffer().iter().zip(rainbow.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(error < 4 * rainbow.len(), "{error}");
}

#[test]
fn render_takes_a_seed_writes_the_events_and_fails_with_a_script() {
    let source =
        "return { update = function() world.emit('roll', world.random())\nassert(world.tick < 4, 'too far') end }";
    let scene =
        |seed| json!({"seed": seed, "scripts": {"s": {"source": source}}, "objects": [{"id": "a", "script": "s"}]});
    let (folder, server) = (Folder::new(), Server::with_scene(scene(-7)));
    folder.write("scene.json", scene(1).to_string());
    let render =
        |ticks| folder.run(&["render", "scene.json", "--ticks", ticks, "--seed", "-7", "--events", "events.jsonl"]);
    render("3").expect(0);
    let failed = render("6").expect(1);
    assert!(failed.stderr.contains("s, line 2") && failed.stderr.contains("too far"), "{}", failed.stderr);

    let after = server.status()["seq"].take();
    server.step(6);
    assert_eq!(failed.json()["hash"], server.hash());
    let without_seq = |mut event: Value| event.as_object_mut().unwrap().remove("seq").map(|_| event);
    let lines = std::fs::read_to_string(folder.path("events.jsonl")).unwrap();
    let written: Vec<_> = lines.lines().map(|line| without_seq(serde_json::from_str(line).unwrap())).collect();
    let served = server.read(&format!("events?after={after}"))["events"].take();
    assert_eq!(written.len(), 5);
    assert_eq!(written, served.as_array().unwrap().iter().cloned().map(without_seq).collect::<Vec<_>>());
}

#[test]
fn a_wrong_call_of_render_leaves_the_file_of_events_alone() {
    let folder = Folder::new();
    folder.write("kept.json", "{}");
    for (scene, events, out, words) in [
        ("empty", "kept.json", "a.xyz", "--out"),
        ("./kept.json", "kept.json", "a.png", "this is the scene"),
        ("empty", "a.png", "./a.png", "the same file"),
        ("empty", "-", "a.png", "give a file"),
    ] {
        let refused = folder.run(&["render", scene, "--events", events, "--out", out]).expect(2);
        assert!(refused.stderr.contains(words), "{}", refused.stderr);
        assert_eq!(std::fs::read_to_string(folder.path("kept.json")).unwrap(), "{}");
    }
}
