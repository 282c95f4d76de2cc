//! The sprites that every world has. Each is drawn on first use.

use std::sync::OnceLock;

use spritecast_protocol::{Pixel, Pixmap};

use super::{Sprite, frame::FrameImage, playback::Playback};
use crate::transform::canvas;

const SIDE: u32 = 40;
const CHECKER_SQUARE: u32 = 10;

impl Sprite {
    /// The names of the built-in sprites.
    pub const BUILT_IN_NAMES: [&str; 5] = ["ball", "red", "green", "blue", "checker"];

    /// The built-in sprite of this name.
    pub fn built_in(name: &str) -> Option<&'static Self> {
        static SPRITES: [OnceLock<Sprite>; Sprite::BUILT_IN_NAMES.len()] =
            [const { OnceLock::new() }; Sprite::BUILT_IN_NAMES.len()];
        let index = Sprite::BUILT_IN_NAMES.iter().position(|&known| known == name)?;
        Some(SPRITES[index].get_or_init(|| {
            let picture = match name {
                "ball" => draw(|x, y| sphere(x, y, [255.0, 176.0, 32.0])),
                "red" => draw(|x, y| sphere(x, y, [235.0, 40.0, 45.0])),
                "green" => draw(|x, y| sphere(x, y, [40.0, 200.0, 70.0])),
                "blue" => draw(|x, y| sphere(x, y, [40.0, 100.0, 245.0])),
                _ => draw(|x, y| {
                    Pixel([
                        if (x / CHECKER_SQUARE + y / CHECKER_SQUARE).is_multiple_of(2) { 255 } else { 0 },
                        0,
                        0,
                        255,
                    ])
                }),
            };
            Sprite::from_pages(vec![FrameImage::plain(picture)], Playback::default(), Vec::new(), &|_| Ok(()))
                .expect("one still picture is a sprite")
        }))
    }
}

fn draw(pixel: impl Fn(u32, u32) -> Pixel) -> Pixmap {
    let mut picture = canvas([SIDE; 2]);
    for (index, value) in (0..).zip(picture.pixels_mut()) {
        *value = pixel(index % SIDE, index / SIDE);
    }
    picture
}

/// One pixel of a glossy ball that is lit from the top left.
fn sphere(x: u32, y: u32, color: [f64; 3]) -> Pixel {
    let radius = f64::from(SIDE) / 2.0;
    let [x, y] = [x, y].map(|value| (f64::from(value) + 0.5) / radius - 1.0);
    let distance = (x * x + y * y).sqrt();
    let coverage = ((1.0 - distance) * radius + 0.5).clamp(0.0, 1.0);
    let height = (1.0 - distance * distance).max(0.0).sqrt();
    let lit = (-0.36 * x - 0.48 * y + 0.8 * height).max(0.0);
    let gloss = 0.8 * (0..5).fold(lit, |power, _| power * power);
    let [r, g, b] = color.map(|channel| channel * (0.45 + 0.55 * lit) * (1.0 - gloss) + 255.0 * gloss);
    Pixel::from_straight([r, g, b, 255.0 * coverage].map(|channel| channel.round() as u8))
}
