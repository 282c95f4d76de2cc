//! Sprites, text and shapes: from a file or some fields to pixels.

mod animation;
mod aseprite;
mod cache;
mod effects;
mod fonts;
mod formats;
mod geometry;
mod golden;
mod groups;
mod large;
mod layout;
mod paint;
mod photos;
mod refusals;
mod rich_text;
mod sheets;
mod svg;
mod text;
mod tiles;
mod zoom;

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage, imageops};
use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

const CLEAR: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

/// A small paused world in which only objects show.
fn transparent_world() -> Server {
    Server::with_scene(json!({ "width": 320, "height": 200, "tick_rate": 100, "background": "transparent" }))
}

/// An opaque picture in which no two pixels are alike.
fn pattern(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| Rgba([10 + 7 * x as u8, 20 + 9 * y as u8, 200, 255]))
}

/// The largest difference between two pictures of one size, in any premultiplied channel.
fn largest_difference(one: &RgbaImage, other: &RgbaImage) -> u32 {
    assert_eq!(one.dimensions(), other.dimensions());
    let channels = |&Rgba([red, green, blue, alpha]): &Rgba<u8>| {
        [red, green, blue, 255].map(|channel| u32::from(channel) * u32::from(alpha) / 255)
    };
    let pairs = one.pixels().flat_map(channels).zip(other.pixels().flat_map(channels));
    pairs.map(|(one, other)| one.abs_diff(other)).max().unwrap_or(0)
}

fn encode(picture: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    DynamicImage::from(picture.clone()).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn pixels(picture: &RgbaImage) -> Vec<[u8; 4]> {
    picture.pixels().map(|pixel| pixel.0).collect()
}

/// Uploads a file as the sprite `s`, and reads back what it became.
#[track_caller]
fn upload(server: &Http, query: &str, file: impl AsRef<[u8]>) -> RgbaImage {
    let reply = server.send("PUT", &format!("sprites/s{query}"), file);
    assert!(matches!(reply.status, 200 | 201), "{}", reply.text());
    server.get("sprites/s").expect(200).picture()
}

/// Resets the object `o` to these fields, and gives its `rect`.
#[track_caller]
fn place(server: &Http, fields: Value) -> [i64; 4] {
    let reply = server.put("objects/o", fields);
    assert!(matches!(reply.status, 200 | 201), "{}", reply.text());
    serde_json::from_value(reply.json()["state"]["rect"].take()).unwrap()
}

/// Resets the object `o` to these fields at 40,40, and returns the pixels of its `rect`.
#[track_caller]
fn drawn(server: &Http, mut fields: Value) -> RgbaImage {
    (fields["x"], fields["y"]) = (40.into(), 40.into());
    let [x, y, width, height] = place(server, fields).map(|number| number as u32);
    imageops::crop_imm(&server.frame(), x, y, width, height).to_image()
}
