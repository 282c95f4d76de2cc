//! Letterboxes the picture in the window: centres it, scales it if it was drawn for another size, and maps coordinates
//! between the two.

use std::ops::Range;

/// The longest side of a window that the program opens.
pub(super) const MAX_WINDOW_SIDE: usize = 16_384;

/// Where the picture lies in the window. Each pair is x then y, or width then height, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub window: [usize; 2],
    picture: [usize; 2],
    /// The picture's top-left corner in the window.
    origin: [usize; 2],
    /// The picture's size in the window.
    scaled: [usize; 2],
}

impl Layout {
    pub fn new(picture: [usize; 2], window: [usize; 2]) -> Self {
        let [picture, window] = [picture, window].map(|size| size.map(|side| side.max(1)));
        let fitted = |axis: usize| (picture[axis] * window[1 - axis] + picture[1 - axis] / 2) / picture[1 - axis];
        let scaled = [0, 1].map(|axis| fitted(axis).clamp(1, window[axis]));
        Self { window, picture, origin: [0, 1].map(|axis| (window[axis] - scaled[axis]) / 2), scaled }
    }

    /// Whether the window shows the picture pixel for pixel, and nothing else.
    pub fn is_identity(&self) -> bool {
        self.window == self.picture
    }

    /// Along one axis, the picture's pixel under the window coordinate `position + quarters / 4`.
    fn picture_coordinate(&self, axis: usize, position: i64, quarters: i64) -> i64 {
        let offset = (position - self.origin[axis] as i64) * 4 + quarters;
        (offset * self.picture[axis] as i64).div_euclid(4 * self.scaled[axis] as i64)
    }

    /// The pixel of the picture under a pixel of the window. The result may lie outside the picture.
    pub fn to_picture(self, point: [i32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| self.picture_coordinate(axis, point[axis].into(), 2) as i32)
    }

    /// Along one axis, the window's pixels that show the picture's pixels `from..to`. The range is never empty.
    pub fn to_window(self, axis: usize, from: i32, to: i32) -> Range<usize> {
        let position =
            |edge: i32| (edge.max(0) as usize * self.scaled[axis] / self.picture[axis]).min(self.scaled[axis]);
        let start = position(from).min(self.scaled[axis] - 1);
        self.origin[axis] + start..self.origin[axis] + position(to).max(start + 1)
    }

    pub fn is_on_picture(&self, point: [i32; 2]) -> bool {
        (0..2).all(|axis| (0..self.picture[axis] as i32).contains(&self.to_picture(point)[axis]))
    }

    /// Paints the whole window. An enlarged picture keeps sharp pixels, and a reduced one is smoothed.
    pub fn paint(&self, picture: &[u32], buffer: &mut Vec<u32>) {
        buffer.clear();
        if self.is_identity() {
            buffer.extend(picture);
            return;
        }
        let is_reduced = self.scaled[0] < self.picture[0];
        let samples = |axis: usize| {
            let positions = self.origin[axis] as i64..(self.origin[axis] + self.scaled[axis]) as i64;
            let quarters = if is_reduced { [1, 3] } else { [2, 2] };
            positions.map(move |position| {
                quarters.map(|quarters| self.picture_coordinate(axis, position, quarters) as usize)
            })
        };
        let columns: Vec<_> = samples(0).collect();
        let width = self.window[0];
        let mut previous_rows = None;
        buffer.resize(self.origin[1] * width, 0);
        for rows in samples(1) {
            let start = buffer.len();
            if previous_rows.replace(rows) == Some(rows) {
                buffer.extend_from_within(start - width..);
                continue;
            }
            let [upper, lower] = rows.map(|row| &picture[row * self.picture[0]..][..self.picture[0]]);
            buffer.resize(start + self.origin[0], 0);
            if is_reduced {
                buffer.extend(columns.iter().map(|&[a, b]| mean(mean(upper[a], upper[b]), mean(lower[a], lower[b]))));
            } else if self.scaled[0] == self.picture[0] {
                buffer.extend_from_slice(upper);
            } else {
                buffer.extend(columns.iter().map(|&[column, _]| upper[column]));
            }
            buffer.resize(start + width, 0);
        }
        buffer.resize(self.window[1] * width, 0);
    }
}

/// Averages two pixels, channel by channel.
fn mean(a: u32, b: u32) -> u32 {
    (a & b) + (((a ^ b) & 0xfefe_fefe) >> 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pointer_is_on_the_pixel_that_is_painted_under_it() {
        let (size, picture, mut buffer) = ([7, 5], (1..=35).collect::<Vec<u32>>(), Vec::new());
        for window in [[7, 5], [12, 5], [7, 8], [14, 10], [40, 11], [9, 30], [23, 17]] {
            let layout = Layout::new(size, window);
            layout.paint(&picture, &mut buffer);
            assert_eq!(buffer.len(), window[0] * window[1]);
            for (index, &painted) in buffer.iter().enumerate() {
                let point = [(index % window[0]) as i32, (index / window[0]) as i32];
                let [x, y] = layout.to_picture(point);
                assert_eq!(painted as i32, if layout.is_on_picture(point) { 1 + x + 7 * y } else { 0 }, "{window:?}");
            }
        }
    }

    #[test]
    fn any_picture_fits_any_window() {
        let (sides, mut buffer) = ([1, 2, 3, 50, 101], Vec::new());
        let sizes = || sides.into_iter().flat_map(|width| sides.map(|height| [width, height]));
        for (size, window) in sizes().flat_map(|size| sizes().chain([[0, 0]]).map(move |window| (size, window))) {
            let layout = Layout::new(size, window);
            layout.paint(&vec![0x01_80ff; size[0] * size[1]], &mut buffer);
            assert_eq!(buffer.iter().filter(|&&pixel| pixel == 0x01_80ff).count(), layout.scaled[0] * layout.scaled[1]);
            assert!(layout.scaled[0] == layout.window[0] || layout.scaled[1] == layout.window[1]);
        }
    }
}
