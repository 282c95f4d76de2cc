//! Zoom in the client: its flags, a window's real pixels, and the library's methods.

use serde_json::json;
use spritecast_client::{Codec, Error, Options, Update};
use spritecast_tests::{Desktop, Server, Viewer, client_command, run, wait_until};
use tempfile::TempDir;

use super::{centered, expect_fit, expect_pixels, read_image, small_world, wait_for_event};

const CODEC_NAMES: [&str; 3] = ["pixels", "sprites", "vector"];

/// A world with a mark in its far corner, and a label on a fixed screen.
fn marked_world(width: u32, height: u32) -> Server {
    let objects = json!([
        {"id": "far", "sprite": "checker", "x": width - 60, "y": height - 60},
        {"text": "World", "x": 30, "y": 40},
        {"id": "score", "text": "Score", "x": 4, "y": 4, "screen": "hud"},
    ]);
    let screens = json!({"hud": {"fixed": true}});
    Server::with_scene(
        json!({"width": width, "height": height, "background": "teal", "screens": screens, "objects": objects}),
    )
}

#[test]
fn headless_screenshots_equal_the_frame_at_any_scale_in_every_codec() {
    let (server, folder) = (marked_world(2000, 120), TempDir::new().unwrap());
    for (flags, query) in [
        ("", ""),
        ("--zoom 1/3", "zoom=1/3"),
        ("--zoom 2.5 --view -10,5,120,70", "zoom=2.5&view=-10,5,120,70"),
        ("--fit 500x500", "fit=500x500"),
    ] {
        let expected = server.get(&format!("frame.png?{query}")).picture();
        for codec in CODEC_NAMES {
            let flags = format!("--headless --until-tick 0 --stats --screenshot a.png --codec {codec} {flags}");
            let mut client = client_command();
            let stats = run(client.arg(server.url()).args(flags.split_whitespace()).current_dir(&folder)).expect(0);
            assert_eq!((&stats.json()["codec"], stats.stderr.as_str()), (&json!(codec), ""));
            assert!(read_image(&folder.path().join("a.png")) == expected, "{flags}");
        }
    }
    let stderr = run(client_command().args([server.url(), "--headless", "--zoom", "64"])).expect(1).stderr;
    assert!(stderr.contains("lower zoom") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn the_library_changes_the_scale_of_an_open_connection() {
    let server = marked_world(300, 120);
    let codecs: [fn(Options) -> Options; 3] =
        [|options| options.codec(Codec::Pixels), |options| options.codec(Codec::Sprites), Options::vector];
    assert!(!Viewer::with(&server, |options| options).is_vector());
    for codec in codecs {
        let mut viewer = Viewer::with(&server, codec);
        let view = viewer.view();
        viewer.run("a zoom", async |client| {
            for zoom in [0.0, f64::NAN, 64.0] {
                assert!(matches!(client.set_zoom(zoom).await, Err(Error::Options(_))), "{zoom}");
            }
            client.set_zoom(1.5).await
        });
        viewer.until("the frame", |client, update| update == Update::Frame && client.picture().unwrap().width() == 450);
        viewer.expect(&server.get("frame.png?zoom=1.5").picture());
        viewer.run("a size to fit", async |client| client.set_fit(150, 150).await);
        viewer.until("the new zoom", |client, _| client.zoom() == 0.5);
        viewer.expect(&server.get("frame.png?fit=150x150").picture());
        assert_eq!((viewer.view(), viewer.world_size()), (view, [300, 120]));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_resized_window_has_real_pixels_and_a_click_lands_on_its_object() {
    let desktop = Desktop::start();
    for codec in CODEC_NAMES {
        let server = marked_world(300, 120);
        let (client, window) = desktop.client(server.url(), &format!("--codec {codec} --position 0,0"));
        for (width, height) in [(300, 120), (173, 200), (750, 400)] {
            window.xdotool(&format!("windowsize ID {width} {height}"));
            expect_fit(&window, &server, "", width, height);
        }
        server.patch("objects/far", json!({"x": 200})).expect(200);
        expect_fit(&window, &server, "", 750, 400);
        window.focus();
        // The zoom is 2.5, and the bar above the picture has 50 pixels.
        window.point_at(510, 50 + 165);
        desktop.xdotool("mousedown 1");
        let down = wait_for_event(&server, "pointer", "down");
        desktop.xdotool("mouseup 1");
        assert_eq!(json!([down["x"], down["y"], down["id"], down["local"]]), json!([204, 66, "far", [4, 6]]));
        assert_eq!(client.stderr(), "");
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_shows_all_of_a_1440p_or_an_upright_world_unless_its_flags_say_otherwise() {
    let desktop = Desktop::start();
    for ([width, height], flags, view, [window_width, window_height]) in [
        ([2560, 1440], "", "", [1600, 900]),
        ([1080, 1920], "--codec sprites", "", [506, 900]),
        ([2560, 1440], "--scale 0.25", "&view=0,0,1920,1080", [480, 270]),
        ([2560, 1440], "--size 480x300 --follow far", "&view=640,360,1920,1080", [480, 300]),
        ([4097, 200], "--size 960x100", "&view=0,0,1920,200", [960, 100]),
        ([4097, 200], "--fit 800x800", "", [800, 39]),
    ] {
        let server = marked_world(width, height);
        let (_client, window) = desktop.client(server.url(), &format!("--position 0,0 {flags}"));
        let fit = if flags.contains("--fit") { [800, 800] } else { [window_width, window_height] };
        let frame = server.get(&format!("frame.png?fit={}x{}{view}", fit[0], fit[1])).picture();
        expect_pixels(&window, &centered(&frame, window_width, window_height));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_zoomed_window_scrolls_with_the_pointer_and_leaves_fixed_screens_unzoomed() {
    let desktop = Desktop::start();
    for codec in CODEC_NAMES {
        let server = marked_world(300, 120);
        let flags = format!("--codec {codec} --zoom 2 --view 0,0,100,60 --position 0,0");
        let (_client, window) = desktop.client(server.url(), &flags);
        let frame = |zoom, x, y| server.get(&format!("frame.png?zoom={zoom}&view={x},{y},100,60")).picture();
        expect_pixels(&window, &frame(2, 0, 0));
        window.focus();
        window.point_at(150, 100);
        // A press of the middle button causes no event to wait for. A key sent after it does.
        desktop.xdotool("mousedown 2 key z");
        wait_for_event(&server, "key", "up");
        window.point_at(110, 70);
        expect_pixels(&window, &frame(2, 20, 15));
        desktop.xdotool("mouseup 2");
        window.xdotool("windowsize ID 400 240");
        expect_pixels(&window, &frame(4, 20, 15));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn the_screenshot_flag_does_not_depend_on_the_size_of_the_window() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (mut client, window) = desktop.client(server.url(), "--scale 2 --screenshot a.png");
    wait_until("the picture", || *window.pixels().get_pixel(399, 0) == *server.frame().get_pixel(199, 0));
    client.signal("INT");
    client.wait().expect(0);
    assert!(read_image(&desktop.folder().join("a.png")) == server.frame());
}
