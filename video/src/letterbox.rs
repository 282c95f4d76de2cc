//! Fits a picture into a video of another size.

use std::borrow::Cow;

use spritecast_protocol::{Pixel, Pixmap, display::halve};

/// The picture at the largest scale that fits `size`, in the middle of a transparent picture of that size. The size
/// has to be one that a picture can have.
pub fn letterbox(picture: &Pixmap, size @ [width, height]: [u32; 2]) -> Cow<'_, Pixmap> {
    let mut source = Cow::Borrowed(picture);
    if [picture.width(), picture.height()] == size {
        return source;
    }
    let scale = (f64::from(width) / f64::from(picture.width())).min(f64::from(height) / f64::from(picture.height()));
    let [inner_width, inner_height] =
        [picture.width(), picture.height()].map(|side| ((f64::from(side) * scale).round() as u32).max(1));
    // Bilinear filtering skips pixels when it shrinks by more than half.
    while source.width() >= 2 * inner_width && source.height() >= 2 * inner_height {
        source = Cow::Owned(halve(&source));
    }
    let mut boxed = Pixmap::new(width, height).expect("the size is that of another picture");
    let (left, top) = ((width - inner_width) / 2, (height - inner_height) / 2);
    let columns: Vec<_> = samples(source.width(), inner_width).collect();
    let mut mixed = Vec::new();
    for (y, (above, below, weight)) in (top..).zip(samples(source.height(), inner_height)) {
        mixed.clear();
        mixed.extend(source.row(above).iter().zip(source.row(below)).map(|(&a, &b)| mix(a, b, weight)));
        for (pixel, &(a, b, weight)) in boxed.row_mut(y)[left as usize..].iter_mut().zip(&columns) {
            *pixel = mix(mixed[a as usize], mixed[b as usize], weight);
        }
    }
    Cow::Owned(boxed)
}

/// For each of `to` pixels along an axis: the two nearest of `from` pixels, and the second one's share of 256.
fn samples(from: u32, to: u32) -> impl Iterator<Item = (u32, u32, u16)> {
    (0..u64::from(to)).map(move |index| {
        let position = ((2 * index + 1) * u64::from(from) * 128 / u64::from(to)).saturating_sub(128);
        let first = (position >> 8) as u32;
        (first, (first + 1).min(from - 1), (position & 0xff) as u16)
    })
}

fn mix(Pixel(a): Pixel, Pixel(b): Pixel, weight: u16) -> Pixel {
    Pixel(std::array::from_fn(|n| ((u16::from(a[n]) * (256 - weight) + u16::from(b[n]) * weight + 128) >> 8) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_keeps_its_proportions_and_lies_in_the_middle() {
        const RED: Pixel = Pixel([255, 0, 0, 255]);
        // The picture's size, and the left, top, right and bottom edge that it gets within 40x20.
        for (size, edges) in [([5, 5], [10, 0, 30, 20]), ([400, 100], [0, 5, 40, 15]), ([1, 999], [19, 0, 20, 20])] {
            let mut picture = Pixmap::new(size[0], size[1]).unwrap();
            picture.pixels_mut().fill(RED);
            for (index, &pixel) in letterbox(&picture, [40, 20]).pixels().iter().enumerate() {
                let is_inside =
                    (edges[0]..edges[2]).contains(&(index % 40)) && (edges[1]..edges[3]).contains(&(index / 40));
                assert_eq!(pixel, if is_inside { RED } else { Pixel::TRANSPARENT }, "{size:?} at {index}");
            }
        }
    }
}
