//! Tests of the `spritecast-client` program.

mod headless;
mod proxy;
mod window;

use std::path::Path;

use image::RgbaImage;
use spritecast_tests::{Http, wait_until};

fn read_image(path: &Path) -> RgbaImage {
    image::open(path).unwrap().into_rgba8()
}

#[track_caller]
fn wait_for_viewers(server: &Http, count: usize) {
    wait_until("viewers", || server.status()["viewer_count"] == count);
}
