//! Compares pictures. Sprites that are neither turned nor scaled must keep their pixels. Other looks may differ at
//! their edges, since they are now rasterised in integers.

use image::RgbaImage;
use serde_json::json;
use spritecast_tests::{Http, difference};

/// Pictures are compared by the means of square blocks with this side.
const BLOCK: u32 = 8;
/// How far the mean of a channel in a block may be off: as much as a line of full contrast that moves out of it.
const TOLERANCE: u32 = 255 / BLOCK + 1;

/// Whether the world shows nothing but sprites that are neither turned nor scaled.
pub fn has_only_plain_sprites(world: &Http) -> bool {
    let page = world.read("objects?limit=100000");
    page["objects"].as_array().expect("a page has objects").iter().all(|object| {
        let is = |field: &str, plain: f64| match &object[field] {
            value if value.is_array() => *value == json!([plain, plain]) || *value == json!([plain as u8, plain as u8]),
            value => value.as_f64().is_none_or(|number| number == plain),
        };
        object["text"].is_null() && object["shape"].is_null() && is("angle", 0.0) && is("spin", 0.0) && is("scale", 1.0)
    })
}

/// Panics unless the pictures are equal.
pub fn expect_equal(what: &str, released: &RgbaImage, present: &RgbaImage) {
    assert_eq!(difference(present, released), None, "the picture of {what}");
}

/// Panics unless the pictures differ at most at the edges of what they show.
pub fn expect_alike(what: &str, released: &RgbaImage, present: &RgbaImage) {
    assert_eq!(released.dimensions(), present.dimensions(), "the size of the picture of {what}");
    let (width, height) = released.dimensions();
    for top in (0..height).step_by(BLOCK as usize) {
        for left in (0..width).step_by(BLOCK as usize) {
            let [old, new] = [released, present].map(|picture| block_means(picture, left, top));
            let is_alike = old.iter().zip(new).all(|(old, new)| old.abs_diff(new) <= TOLERANCE);
            assert!(is_alike, "in the picture of {what}, the block at {left},{top} is {new:?}, and was {old:?}");
        }
    }
}

/// The premultiplied channels' means. Pixels outside the picture count as transparent.
fn block_means(picture: &RgbaImage, left: u32, top: u32) -> [u32; 4] {
    let mut sums = [0; 4];
    for (x, y) in (top..top + BLOCK).flat_map(|y| (left..left + BLOCK).map(move |x| (x, y))) {
        let [red, green, blue, alpha] = picture.get_pixel_checked(x, y).map_or([0; 4], |pixel| pixel.0.map(u32::from));
        for (sum, channel) in sums.iter_mut().zip([red, green, blue, 255]) {
            *sum += channel * alpha;
        }
    }
    sums.map(|sum| sum / (255 * BLOCK * BLOCK))
}
