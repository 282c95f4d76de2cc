//! Tests of the `spritecast-client` program.

mod headless;
mod input;
mod older_server;
mod proxy;
mod window;
mod zoom;

use std::path::Path;

use image::{Rgba, RgbaImage, imageops};
use serde_json::{Value, json};
use spritecast_tests::{Http, Server, Window, wait_for, wait_until};

const BLACK: Rgba<u8> = Rgba([0, 0, 0, 255]);

fn small_world() -> Server {
    let objects = json!([{"id": "box", "sprite": "checker", "x": 100, "y": 50}, {"text": "Hello", "x": 8, "y": 8}]);
    Server::with_scene(json!({"width": 200, "height": 100, "background": "teal", "objects": objects}))
}

#[track_caller]
fn expect_pixels(window: &Window, expected: &RgbaImage) {
    wait_until("the window to show the picture", || window.pixels() == *expected);
}

/// The frame in the middle of a black window.
fn centered(frame: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    let mut window = RgbaImage::from_pixel(width, height, BLACK);
    imageops::replace(&mut window, frame, ((width - frame.width()) / 2).into(), ((height - frame.height()) / 2).into());
    window
}

/// Waits until a window of this size holds the server's frame for that size. `query` has any further parameters.
#[track_caller]
fn expect_fit(window: &Window, server: &Http, query: &str, width: u32, height: u32) {
    let frame = server.get(&format!("frame.png?fit={width}x{height}{query}")).picture();
    expect_pixels(window, &centered(&frame, width, height));
}

/// Waits for an event of this type and action.
#[track_caller]
fn wait_for_event(server: &Http, kind: &str, action: &str) -> Value {
    let read = || server.read(&format!("events?type={kind}"))["events"].take();
    wait_for(action, || read().as_array()?.iter().find(|event| event["action"] == action).cloned())
}

fn read_image(path: &Path) -> RgbaImage {
    image::open(path).unwrap().into_rgba8()
}

#[track_caller]
fn wait_for_viewers(server: &Http, count: usize) {
    wait_until("viewers", || server.status()["viewer_count"] == count);
}
