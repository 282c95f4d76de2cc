//! The picture in the window's pixel format. Only the parts that have changed are converted.

use std::collections::VecDeque;

use spritecast_protocol::{Pixmap, ViewRect, WorldRect};

/// A buffer that is more pictures behind than this is converted whole.
const MAX_HISTORY: usize = 8;

/// A decoded picture, and what it shows.
pub(super) struct Frame {
    /// `0x00RRGGBB`, composited over black.
    pub pixels: Vec<u32>,
    /// The picture's width and height.
    pub size: [usize; 2],
    /// Empty until the first view is known.
    pub view: WorldRect,
    pub world_size: [u32; 2],
    pub dirty: Vec<ViewRect>,
    /// The number of the picture that `pixels` holds, from 1.
    number: usize,
}

impl Default for Frame {
    fn default() -> Self {
        Self {
            pixels: Vec::new(),
            size: [0; 2],
            view: WorldRect::EMPTY,
            world_size: [0; 2],
            dirty: Vec::new(),
            number: 0,
        }
    }
}

impl Frame {
    /// Converts a distance in pixels of the picture to pixels of the world.
    pub fn to_world(&self, distance: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| distance[axis] * f64::from(self.view.size()[axis]) / self.size[axis].max(1) as f64)
    }

    fn convert(&mut self, picture: &Pixmap, rect: ViewRect) {
        let columns = rect.x() as usize..rect.right() as usize;
        for y in rect.y() as u32..rect.bottom() as u32 {
            let row = &mut self.pixels[y as usize * self.size[0]..][columns.clone()];
            for (target, pixel) in row.iter_mut().zip(&picture.row(y)[columns.clone()]) {
                *target = u32::from_be_bytes(pixel.0) >> 8;
            }
        }
    }
}

/// Converts a sequence of pictures into buffers that are reused in any order.
#[derive(Default)]
pub(super) struct Converter {
    /// The dirty rectangles of the last pictures, newest first.
    history: VecDeque<Vec<ViewRect>>,
    pictures: usize,
}

impl Converter {
    /// Writes the next picture into `frame`. `dirty` covers all that differs from the picture before.
    pub fn write(&mut self, picture: &Pixmap, dirty: &[ViewRect], frame: &mut Frame) {
        let bounds = picture.bounds();
        self.history.truncate(MAX_HISTORY - 1);
        self.history.push_front(dirty.to_vec());
        self.pictures += 1;
        let (size, behind) = (bounds.size().map(|side| side as usize), self.pictures - frame.number);
        let stale = self.history.iter().take(behind).flatten().map(|rect| rect.intersection(bounds));
        let is_known = frame.size == size && behind <= self.history.len();
        if is_known && stale.clone().map(ViewRect::area).sum::<u64>() < bounds.area() {
            stale.filter(|rect| !rect.is_empty()).for_each(|rect| frame.convert(picture, rect));
        } else {
            frame.size = size;
            frame.pixels.resize(size[0] * size[1], 0);
            frame.convert(picture, bounds);
        }
        frame.number = self.pictures;
        dirty.clone_into(&mut frame.dirty);
    }
}

#[cfg(test)]
mod tests {
    use spritecast_protocol::Pixel;

    use super::*;

    #[test]
    fn a_buffer_of_any_age_gets_the_whole_picture() {
        let (mut converter, mut frames) = (Converter::default(), <[Frame; 3]>::default());
        for width in [9, 14, 9] {
            let mut picture = Pixmap::new(width, 7).unwrap();
            for step in 0..60 {
                let (x, y) = (step * 5 % width, step % 7);
                picture.row_mut(y)[x as usize] = Pixel([step as u8, 2, 3, 255]);
                let dirty = if step == 0 { picture.bounds() } else { ViewRect::new(x as i32, y as i32, 1, 1) };
                let frame = &mut frames[if step % 13 == 0 { 2 } else { usize::from(step % 3 == 0) }];
                converter.write(&picture, &[dirty], frame);
                let expected = picture.pixels().iter().map(|&Pixel([r, g, b, _])| u32::from_be_bytes([0, r, g, b]));
                assert!(frame.pixels.iter().copied().eq(expected), "step {step} at the width {width}");
            }
        }
    }
}
