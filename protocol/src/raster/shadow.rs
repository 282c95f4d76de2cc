//! Blurs the alpha of a figure into its shadow.
//!
//! A wide blur is done on a reduced picture of the figure and then enlarged, so that it costs no more than a narrow one.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::affine::{Affine, ONE, PIXEL};
use super::cache::Raster;
use super::canvas::Canvas;
use super::work::{DrawError, Work};
use crate::geometry::ViewRect;
use crate::pixel::Pixel;

/// The greatest standard deviation in the reduced picture.
const MAX_DEVIATION: i64 = 3 * PIXEL;
/// How often the picture is halved at most. A wider blur is cut down to what that allows.
const MAX_LEVEL: u32 = 12;

/// A blur of one width.
pub(crate) struct Blur {
    /// How often the picture is halved.
    pub(crate) level: u32,
    /// The weights of a pixel and its neighbours in the reduced picture, along one axis. They add up to 256.
    pub(crate) weights: Vec<u16>,
}

impl Blur {
    /// A blur that is close to a Gaussian one with this standard deviation.
    pub(crate) fn new(deviation: i64) -> Self {
        let deviation = deviation.min(MAX_DEVIATION << MAX_LEVEL);
        let level = (0..MAX_LEVEL).take_while(|level| deviation >> level > MAX_DEVIATION).count() as u32;
        // The triweight kernel, whose radius is three standard deviations. That is in sixteenths of a pixel.
        let radius = ((3 * deviation) >> (level + 4)).max(1);
        let reach = (radius - 1) / 16;
        let height = |index: i64| (radius * radius - 256 * index * index).pow(3);
        let total: i64 = (-reach..=reach).map(height).sum();
        // Differences of rounded cumulative weights add up exactly.
        let (mut sum, mut given) = (0, 0);
        let weight = |index| {
            sum += height(index);
            let weight = (sum * 256 + total / 2) / total - given;
            given += weight;
            weight as u16
        };
        Self { level, weights: (-reach..=reach).map(weight).collect() }
    }

    /// How many pixels of the reduced picture the blur reaches to each side.
    pub(crate) fn reach(&self) -> i32 {
        self.weights.len() as i32 / 2
    }

    /// The transform of a figure into the reduced picture.
    pub(crate) fn reduced(&self, transform: Affine) -> Affine {
        transform.then(Affine::scale([ONE >> self.level; 2]))
    }

    /// The pixels of the reduced picture that hold a part of `area`.
    pub(crate) fn reduced_area(&self, area: ViewRect) -> ViewRect {
        let [left, top, right, bottom] =
            [area.x(), area.y(), area.right() - 1, area.bottom() - 1].map(|edge| edge >> self.level);
        ViewRect::from_edges(left, top, right + 1, bottom + 1)
    }

    /// The pixels that the shadow of a figure with these bounds can touch.
    pub(super) fn spread(&self, bounds: ViewRect) -> ViewRect {
        let area = self.reduced_area(bounds).inflated(self.reach() + i32::from(self.level > 0));
        let [left, top, right, bottom] =
            [area.x(), area.y(), area.right(), area.bottom()].map(|edge| edge << self.level);
        ViewRect::from_edges(left, top, right, bottom)
    }

    /// The pixels of the reduced picture that `window` of the shadow is made from.
    pub(super) fn source_area(&self, window: ViewRect) -> ViewRect {
        self.reduced_area(window).inflated(self.reach() + 1)
    }

    /// Where the centre of a row or a column lies in the reduced picture: the pixel before it, and the weight of the next.
    #[inline(always)]
    pub(crate) fn neighbours(&self, coordinate: i32) -> (i32, u16) {
        let position = (((2 * i64::from(coordinate) + 1) << 7) >> self.level) - 128;
        ((position >> 8) as i32, position as u16 & 255)
    }

    /// The pixels of `window` of the shadow. `figure` is a part of [`Self::source_area`], and the rest is transparent.
    pub(super) fn paint(
        &self,
        figure: Raster,
        color: Pixel,
        window: ViewRect,
        work: &mut Work,
    ) -> Result<Raster, DrawError> {
        let (Some((image, [left, top])), area) = (figure, self.source_area(window)) else { return Ok(None) };
        work.charge(Work::SHADE * area.area() + Work::SAMPLE * window.area())?;
        let (stride, source) = (area.width() as usize, image.pixmap());
        let mut alphas = vec![0; area.area() as usize];
        for y in 0..source.height() {
            let row = &mut alphas[(top - area.y() + y as i32) as usize * stride + (left - area.x()) as usize..];
            row.iter_mut().zip(source.row(y)).for_each(|(alpha, pixel)| *alpha = pixel.alpha().into());
        }
        // Each pass leaves its result where the first of its inputs was.
        convolve(&mut alphas, stride, &self.weights);
        convolve(&mut alphas, 1, &self.weights);
        let corner = [area.x() + self.reach(), area.y() + self.reach()];

        let colors: Vec<Pixel> = (0..=255).map(|alpha| color.faded(alpha)).collect();
        let (mut canvas, mut row) = (Canvas::default(), Vec::new());
        canvas.reset(window);
        for y in 0..window.height() as usize {
            let (above, weight) = self.neighbours(window.y() + y as i32);
            row.clear();
            row.extend_from_slice(&alphas[(above - corner[1]) as usize * stride..][..2 * stride]);
            convolve(&mut row, stride, &[256 - weight, weight]);
            for (pixel, x) in canvas.write(y, 0..window.width() as usize).iter_mut().zip(window.x()..) {
                let (before, weight) = self.neighbours(x);
                let at = (before - corner[0]) as usize;
                *pixel = colors[usize::from((row[at] * (256 - weight) + row[at + 1] * weight + 128) >> 8)];
            }
        }
        canvas.cut_out(Pixel([255; 4]))
    }
}

/// Replaces each value by the mean of it and those that follow it `stride` apart, as far as there are enough of them.
fn convolve(values: &mut [u16], stride: usize, weights: &[u16]) {
    dispatch!(Level::new(), simd => convolve_with(simd, values, stride, weights));
}

#[simd]
fn convolve_with<S: Simd>(simd: S, values: &mut [u16], stride: usize, weights: &[u16]) {
    let (count, lanes, mut at) = (values.len() - (weights.len() - 1) * stride, S::u16s::LEN, 0);
    while at + lanes <= count {
        let (mut sum, mut tap) = (S::u16s::splat(simd, 128), 0);
        while tap < weights.len() {
            sum += S::u16s::from_slice(simd, &values[at + tap * stride..][..lanes]) * weights[tap];
            tap += 1;
        }
        (sum >> 8).store_slice(&mut values[at..at + lanes]);
        at += lanes;
    }
    for at in at..count {
        let terms = weights.iter().enumerate().map(|(tap, weight)| values[at + tap * stride] * weight);
        values[at] = (terms.sum::<u16>() + 128) >> 8;
    }
}
