//! Makes the image of one tile as a cell flips it, and the pixels of it that block.

use spritecast_protocol::{Pixel, Pixmap, ViewRect};

use super::{cell::Cell, spec::Outlines};
use crate::{
    formats::pixels::Rows,
    mask::Mask,
    transform::{affine::Affine, canvas, crop, resize::mirror},
};

/// What a cell's flips do to its frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Flip {
    swaps_axes: bool,
    mirrored: [bool; 2],
    /// Clockwise, after the rest.
    degrees: u8,
}

impl Flip {
    pub fn of(cell: Cell, is_hexagonal: bool) -> Self {
        let has = |bit: u32| cell.flips() & bit != 0;
        let degrees = 60 * u8::from(has(Cell::FLIP_DIAGONAL)) + 120 * u8::from(has(Cell::TURN_120));
        Self {
            swaps_axes: !is_hexagonal && has(Cell::FLIP_DIAGONAL),
            mirrored: [has(Cell::FLIP_X), has(Cell::FLIP_Y)],
            degrees: if is_hexagonal { degrees } else { 0 },
        }
    }

    /// The pixels that a frame of this size covers, from the bottom-left of its cell.
    pub fn rect(self, [width, height]: [u32; 2]) -> ViewRect {
        let size @ [width, height] = if self.swaps_axes { [height, width] } else { [width, height] };
        let half = size.map(|side| f64::from(side) / 2.0);
        let [_, reach] = Affine::rotation(self.degrees.into(), [0.0; 2]).bounds([half.map(|half| -half), half]);
        let [x, y] = [0, 1].map(|axis| (reach[axis] - half[axis]).ceil().max(0.0) as i32);
        ViewRect::from_edges(-x, -(height as i32) - y, width as i32 + x, y)
    }

    pub fn apply(self, frame: &Pixmap) -> Pixmap {
        let mut picture = match self.swaps_axes {
            true => generate([frame.height(), frame.width()], |x, y| frame.row(x)[y as usize]),
            false => frame.clone(),
        };
        mirror(&mut picture, self.mirrored);
        if self.degrees == 0 {
            return picture;
        }
        let size = self.rect(picture.size()).size();
        let [from, to] = [picture.size(), size].map(|size| size.map(|side| f64::from(side) / 2.0));
        let back = Affine::rotation(-f64::from(self.degrees), to).translated([from[0] - to[0], from[1] - to[1]]);
        generate(size, |x, y| {
            let [x, y] = back.map([x, y].map(|at| f64::from(at) + 0.5)).map(|at| at.floor() as i32);
            if picture.bounds().contains(x, y) { picture.row(y as u32)[x as usize] } else { Pixel::TRANSPARENT }
        })
    }
}

fn generate(size: [u32; 2], pixel: impl Fn(u32, u32) -> Pixel) -> Pixmap {
    let mut picture = canvas(size);
    (0..size[1]).for_each(|y| (0..).zip(picture.row_mut(y)).for_each(|(x, target)| *target = pixel(x, y)));
    picture
}

/// A picture that is opaque where a pixel's centre lies in one of the polygons.
pub(super) fn fill(outlines: &Outlines, size: [u32; 2]) -> Pixmap {
    let (mut picture, mut crossings) = (canvas(size), Vec::new());
    for (y, polygon) in (0..size[1]).flat_map(|y| outlines.iter().map(move |polygon| (y, polygon))) {
        let level = f64::from(y) + 0.5;
        crossings.clear();
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [[x0, y0], [x1, y1]] = [from, to].map(|point| point.map(|value| value.0));
            crossings.extend(((y0 < level) != (y1 < level)).then(|| x0 + (x1 - x0) * (level - y0) / (y1 - y0)));
        }
        crossings.sort_unstable_by(f64::total_cmp);
        // A centre on an edge is inside on either side, so that a slope and its mirror image are alike.
        for &[left, right] in crossings.as_chunks().0 {
            let [left, right] = [(left - 0.5).ceil(), (right + 0.5).floor()].map(|x| (x as u32).min(size[0]) as usize);
            picture.row_mut(y)[left.min(right)..right].fill(Pixel([u8::MAX; 4]));
        }
    }
    picture
}

/// The pixels of a tile that block.
#[derive(Debug)]
pub(super) struct Obstacle {
    /// Their box, in the tile's image.
    pub rect: ViewRect,
    /// `None` if they fill it.
    pub mask: Option<Mask>,
}

impl Obstacle {
    /// The pixels of a picture that have any alpha.
    pub fn of(picture: &Pixmap) -> Self {
        let (mut rect, mut count) = (ViewRect::EMPTY, 0);
        for y in 0..picture.height() {
            for (x, _) in (0..).zip(picture.row(y)).filter(|(_, pixel)| pixel.alpha() > 0) {
                (rect, count) = (rect.union(ViewRect::new(x, y as i32, 1, 1)), count + 1);
            }
        }
        let draw = |window: ViewRect| crop(picture, window.offset(rect.x(), rect.y()));
        Self { rect, mask: (count != rect.area()).then(|| Mask::from_alpha(rect.size(), draw)) }
    }
}
