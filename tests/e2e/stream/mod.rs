//! The WebSocket stream of pictures.

mod access;
pub(crate) mod cameras;
mod frame_rate;
mod input;
mod malformed;
mod many_viewers;
mod patches;
pub(crate) mod private;
mod sessions;
mod sound;

use fastrand::Rng;
use image::RgbaImage;
use serde_json::{Value, json};
use spritecast_tests::{Http, Server, encode_png};

/// Balls that bounce for ever.
fn busy_world(balls: i32) -> Server {
    let ball = |n: i32| json!({"sprite": "ball", "x": n * 37 % 280, "y": n * 53 % 200, "vx": 90 + n, "vy": 170 - 3 * n, "edge": "bounce"});
    Server::with_scene(json!({"width": 320, "height": 240, "objects": (0..balls).map(ball).collect::<Value>()}))
}

/// Uploads an opaque sprite that no compression shrinks.
fn put_noise(server: &Http, name: &str, [width, height]: [u32; 2], seed: u64) -> RgbaImage {
    let mut rng = Rng::with_seed(seed);
    let mut bytes = Vec::with_capacity(4 * (width * height) as usize);
    (0..width * height).for_each(|_| bytes.extend_from_slice(&(rng.u32(..) | 255 << 24).to_le_bytes()));
    let noise = RgbaImage::from_raw(width, height, bytes).unwrap();
    assert!(server.send("PUT", &format!("sprites/{name}"), encode_png(&noise)).status < 300);
    noise
}
