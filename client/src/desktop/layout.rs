//! Where the picture lies in the window: as large as fits, in the middle, with bars at two sides.

use std::ops::Range;

/// The longest side of a window that the program opens.
pub(super) const LARGEST_WINDOW: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub window: [usize; 2],
    picture: [usize; 2],
    corner: [usize; 2],
    shown: [usize; 2],
}

impl Layout {
    pub fn new(picture: [usize; 2], window: [usize; 2]) -> Self {
        let [picture, window] = [picture, window].map(|size| size.map(|side| side.max(1)));
        let fitted = |axis: usize| (picture[axis] * window[1 - axis] + picture[1 - axis] / 2) / picture[1 - axis];
        let shown = [0, 1].map(|axis| fitted(axis).clamp(1, window[axis]));
        Self { window, picture, corner: [0, 1].map(|axis| (window[axis] - shown[axis]) / 2), shown }
    }

    /// Whether the window shows the picture pixel for pixel, and nothing else.
    pub fn is_plain(&self) -> bool {
        self.window == self.picture
    }

    /// The pixel of the picture that lies `quarters` of the way through a pixel of the window.
    fn source(&self, axis: usize, place: i64, quarters: i64) -> i64 {
        let offset = (place - self.corner[axis] as i64) * 4 + quarters;
        (offset * self.picture[axis] as i64).div_euclid(4 * self.shown[axis] as i64)
    }

    /// The pixel of the picture under a pixel of the window. It may lie outside.
    pub fn to_picture(self, point: [i32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| self.source(axis, point[axis].into(), 2) as i32)
    }

    /// The pixels of the window along one axis that show these of the picture; at least one.
    pub fn to_window(self, axis: usize, from: i32, to: i32) -> Range<usize> {
        let place = |edge: i32| (edge.max(0) as usize * self.shown[axis] / self.picture[axis]).min(self.shown[axis]);
        let start = place(from).min(self.shown[axis] - 1);
        self.corner[axis] + start..self.corner[axis] + place(to).max(start + 1)
    }

    pub fn is_on_picture(&self, point: [i32; 2]) -> bool {
        (0..2).all(|axis| (0..self.picture[axis] as i32).contains(&self.to_picture(point)[axis]))
    }

    /// Paints the whole window. An enlarged picture keeps sharp pixels, and a reduced one is smoothed.
    pub fn paint(&self, picture: &[u32], canvas: &mut Vec<u32>) {
        canvas.clear();
        if self.is_plain() {
            return canvas.extend(picture);
        }
        let is_reduced = self.shown[0] < self.picture[0];
        let samples = |axis: usize| {
            let places = self.corner[axis] as i64..(self.corner[axis] + self.shown[axis]) as i64;
            let quarters = if is_reduced { [1, 3] } else { [2, 2] };
            places.map(move |place| quarters.map(|quarters| self.source(axis, place, quarters) as usize))
        };
        let (columns, width, mut above) = (samples(0).collect::<Vec<_>>(), self.window[0], None);
        canvas.resize(self.corner[1] * width, 0);
        for rows in samples(1) {
            let start = canvas.len();
            if above.replace(rows) == Some(rows) {
                canvas.extend_from_within(start - width..);
                continue;
            }
            let [upper, lower] = rows.map(|row| &picture[row * self.picture[0]..][..self.picture[0]]);
            canvas.resize(start + self.corner[0], 0);
            if is_reduced {
                canvas.extend(columns.iter().map(|&[a, b]| mean(mean(upper[a], upper[b]), mean(lower[a], lower[b]))));
            } else {
                canvas.extend(columns.iter().map(|&[column, _]| upper[column]));
            }
            canvas.resize(start + width, 0);
        }
        canvas.resize(self.window[1] * width, 0);
    }
}

/// The mean of each channel.
fn mean(a: u32, b: u32) -> u32 {
    (a & b) + (((a ^ b) & 0xfefe_fefe) >> 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pointer_is_on_the_pixel_that_is_painted_under_it() {
        let (size, picture, mut canvas) = ([7, 5], (1..=35).collect::<Vec<u32>>(), Vec::new());
        for window in [[7, 5], [14, 10], [40, 11], [9, 30], [23, 17]] {
            let layout = Layout::new(size, window);
            layout.paint(&picture, &mut canvas);
            assert_eq!(canvas.len(), window[0] * window[1]);
            for (index, &painted) in canvas.iter().enumerate() {
                let point = [(index % window[0]) as i32, (index / window[0]) as i32];
                let [x, y] = layout.to_picture(point);
                assert_eq!(painted as i32, if layout.is_on_picture(point) { 1 + x + 7 * y } else { 0 }, "{window:?}");
            }
        }
    }

    #[test]
    fn any_picture_fits_any_window() {
        let (sides, mut canvas) = ([1, 2, 3, 50, 101], Vec::new());
        let sizes = || sides.into_iter().flat_map(|width| sides.map(|height| [width, height]));
        for (size, window) in sizes().flat_map(|size| sizes().chain([[0, 0]]).map(move |window| (size, window))) {
            let layout = Layout::new(size, window);
            layout.paint(&vec![0x01_80ff; size[0] * size[1]], &mut canvas);
            assert_eq!(canvas.iter().filter(|&&pixel| pixel == 0x01_80ff).count(), layout.shown[0] * layout.shown[1]);
            assert!(layout.shown[0] == layout.window[0] || layout.shown[1] == layout.window[1]);
        }
    }
}
