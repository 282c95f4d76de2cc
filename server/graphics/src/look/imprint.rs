//! Small letters, drawn once and then copied, so that labels which keep changing are cheap.

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{Pixel, Pixmap, ViewRect};
use tiny_skia::{Point, Stroke};

use super::{
    canvas,
    coverage::{Coverage, ink},
    figure::Piece,
};

/// A letter with a longer side is drawn from its outline each time.
const SIDE: f64 = 80.0;

/// How much of each pixel one letter covers.
#[derive(Debug)]
pub(super) struct Imprint {
    /// Placed from the top-left of `size`.
    piece: Piece,
    pen: Option<Stroke>,
    /// That top-left, from the pixel that the letter is set at.
    corner: [i32; 2],
    size: [u32; 2],
    covered: OnceLock<Vec<u8>>,
}

/// An imprint, and the pixel that it is set at.
pub(super) type Placed = (Arc<Imprint>, [i32; 2]);

impl Imprint {
    /// Of an upright piece that lies about 0,0, and a pen with round joins. None if it is large.
    pub fn new(piece: Piece, pen: Option<&Stroke>) -> Option<Arc<Self>> {
        let (bounds, margin) = (piece.outline.bounds(), pen.map_or(0.0, |pen| f64::from(pen.width) / 2.0));
        let [a, b] = [Point::from_xy(bounds.left(), bounds.top()), Point::from_xy(bounds.right(), bounds.bottom())]
            .map(|corner| piece.place.map([corner.x.into(), corner.y.into()]));
        let least = [0, 1].map(|axis| (a[axis].min(b[axis]) - margin).floor());
        let size = [0, 1].map(|axis| (a[axis].max(b[axis]) + margin).floor() + 1.0 - least[axis]);
        size.iter().all(|&side| side <= SIDE).then(|| {
            Arc::new(Self {
                piece: Piece { place: piece.place.moved(least.map(|edge| -edge)), ..piece },
                pen: pen.cloned(),
                corner: least.map(|edge| edge as i32),
                size: size.map(|side| side as u32),
                covered: OnceLock::new(),
            })
        })
    }

    /// The bytes that it holds once it is drawn.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + (self.size[0] * self.size[1]) as usize
    }

    fn covered(&self) -> &[u8] {
        self.covered.get_or_init(|| {
            let (mut picture, mut coverage) = (canvas(self.size), Coverage::new(self.size));
            self.piece.cover(&mut coverage, self.piece.place, self.pen.as_ref());
            coverage.paint(&mut picture, Pixel([u8::MAX; 4]));
            picture.pixels().iter().map(|pixel| pixel.alpha()).collect()
        })
    }
}

/// Paints the letters as one, so that their overlaps do not show.
pub(super) fn print(letters: &[Placed], picture: &mut Pixmap, color: Pixel) {
    let mut covered = vec![0_u8; picture.pixels().len()];
    for (imprint, at) in letters {
        let [left, top] = [0, 1].map(|axis| at[axis].saturating_add(imprint.corner[axis]));
        let area = ViewRect::new(left, top, imprint.size[0], imprint.size[1]).intersection(picture.bounds());
        if area.is_empty() {
            continue;
        }
        let from = imprint.covered().chunks_exact(imprint.size[0] as usize).skip((area.y() - top) as usize);
        let to = covered.chunks_exact_mut(picture.width() as usize).skip(area.y() as usize);
        for (to, from) in to.zip(from) {
            let pairs = to[area.x() as usize..].iter_mut().zip(&from[(area.x() - left) as usize..]);
            pairs.for_each(|(sum, &more)| *sum = sum.saturating_add(more));
        }
    }
    for (pixel, &covered) in picture.pixels_mut().iter_mut().zip(&covered).filter(|(_, covered)| **covered > 0) {
        ink(pixel, color, covered);
    }
}
