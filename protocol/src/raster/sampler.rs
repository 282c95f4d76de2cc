//! Draws an image, a mosaic or a grid under a transform, by mapping each pixel of the picture back into it.
//!
//! Positions in the image are in texels, the pixels of the level that is sampled, with 32 fraction bits.

use std::sync::Arc;

use super::affine::{Affine, ONE, PIXEL, length};
use super::cache::{Raster, RasterCache};
use super::texels::{Texels, Texture};
use super::work::{DrawError, Work};
use crate::display::{level_size, mip_level};
use crate::geometry::ViewRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// An image of which one pixel of the picture would span more texels than this is left out.
const MAX_STEP: i128 = 4_096 << 32;
/// The weights of the texels that make one pixel add up to this.
const WEIGHT: i64 = 256;
const HALF_WEIGHTS: u64 = 128 * Pixel::LANE_ONES;

/// How one axis of the image follows from the picture's x and y.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TexelAxis {
    /// The position under the centre of the pixel 0,0.
    start: i128,
    /// What a step of one pixel along x and along y adds.
    steps: [i64; 2],
    /// The texels across one pixel.
    pub(crate) footprint: i64,
    /// Where the image ends. That is inside the last texel if halving has rounded the size up.
    pub(crate) end: i64,
    pub(crate) texels: i64,
}

/// How the pixels of the picture are made from texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    /// The texel under the pixel's centre.
    Nearest,
    /// The mean of the texels under the pixel, or between two if it is smaller than one. Only for an unturned image.
    Area,
    /// Interpolation between the four texels round the pixel's centre.
    Bilinear,
}

/// Draws windows of one texture under one transform.
pub(crate) struct Sampler<'a> {
    texture: Texture<'a>,
    pub(crate) level: u32,
    pub(crate) axes: [TexelAxis; 2],
    pub(crate) filter: Filter,
    tint: Pixel,
}

impl TexelAxis {
    /// The position under the centre of a pixel.
    pub(crate) fn at(&self, x: i32, y: i32) -> i64 {
        let position =
            self.start + i128::from(x) * i128::from(self.steps[0]) + i128::from(y) * i128::from(self.steps[1]);
        position.clamp(-(1 << 61), 1 << 61) as i64
    }

    /// How much of a pixel whose centre is at `position` lies inside the image along this axis, from 0 to [`WEIGHT`].
    #[inline(always)]
    pub(crate) fn coverage(&self, position: i64) -> i64 {
        let first = position - self.footprint / 2;
        if first >= 0 && first + self.footprint <= self.end {
            return WEIGHT;
        }
        match (first + self.footprint).min(self.end) - first.max(0) {
            ..=0 => 0,
            inside => (inside * WEIGHT + self.footprint / 2) / self.footprint,
        }
    }

    /// For [`Filter::Area`], appends the weights of the texels of a pixel at `position`, and returns the first texel.
    pub(crate) fn area_weights(&self, position: i64, weights: &mut Vec<u16>) -> i64 {
        let width = self.footprint.clamp(ONE, self.texels * ONE);
        let start = (position - width / 2).clamp(0, self.texels * ONE - width);
        // Differences of rounded cumulative weights add up exactly.
        let cumulative = |texel: i64| ((texel * ONE - start).clamp(0, width) * WEIGHT + width / 2) / width;
        let texels = start / ONE..(start + width + ONE - 1) / ONE;
        weights.extend(texels.map(|texel| (cumulative(texel + 1) - cumulative(texel)) as u16));
        start / ONE
    }
}

/// The alpha of a pixel that has these coverages along the image's two axes.
#[inline(always)]
pub(crate) fn edge_alpha(along_u: i64, along_v: i64) -> u8 {
    ((along_u * along_v * 255 + WEIGHT * WEIGHT / 2) / (WEIGHT * WEIGHT)) as u8
}

impl<'a> Sampler<'a> {
    /// Returns `None` if the transform leaves the image no area to speak of.
    pub(crate) fn new(texture: Texture<'a>, transform: Affine, is_smooth: bool, tint: Pixel) -> Option<Self> {
        let is_filtered = is_smooth || !matches!(texture, Texture::Image(_));
        let level =
            texture.nearest_level(if is_filtered { mip_level(transform.scales().map(i64::unsigned_abs)) } else { 0 });
        let [[a, b], [c, d]] = transform.axes.map(|axis| axis.map(i128::from));
        let determinant = a * d - b * c;
        let axis = |row: [i128; 2], axis: usize| {
            let [x, y] = row.map(|cofactor| (cofactor << (64 - level)).checked_div(determinant));
            let steps = [x?, y?];
            if steps.iter().any(|step| step.abs() > MAX_STEP) {
                return None;
            }
            let centre = transform.translation.map(|shift| i128::from(PIXEL / 2 - shift));
            let start = (steps[0] * centre[0] + steps[1] * centre[1]).div_euclid(PIXEL.into());
            let steps = steps.map(|step| step as i64);
            let (end, texels) =
                (i64::from(texture.size()[axis]) << (32 - level), level_size(texture.size(), level)[axis]);
            Some(TexelAxis { start, steps, footprint: length(steps).max(1), end, texels: texels.into() })
        };
        let filter = match (is_smooth, b, c) {
            (false, ..) => Filter::Nearest,
            (true, 0, 0) => Filter::Area,
            _ => Filter::Bilinear,
        };
        Some(Self { texture, level, axes: [axis([d, -c], 0)?, axis([-b, a], 1)?], filter, tint })
    }

    /// The texels that `window` is made from.
    fn source_area(&self, window: ViewRect) -> ViewRect {
        let [[left, right], [top, bottom]] = self.axes.map(|axis| {
            let (xs, ys) = ([window.x(), window.right() - 1], [window.y(), window.bottom() - 1]);
            let corners = [axis.at(xs[0], ys[0]), axis.at(xs[1], ys[0]), axis.at(xs[0], ys[1]), axis.at(xs[1], ys[1])];
            let reach = if self.is_copy() { 0 } else { 2 * axis.footprint.max(ONE) };
            let first = (corners.into_iter().fold(i64::MAX, i64::min) - reach) >> 32;
            let last = (corners.into_iter().fold(i64::MIN, i64::max) + reach) >> 32;
            [first.clamp(0, axis.texels - 1) as i32, last.clamp(0, axis.texels - 1) as i32 + 1]
        });
        ViewRect::from_edges(left, top, right, bottom)
    }

    /// Whether each pixel is one texel.
    fn is_copy(&self) -> bool {
        let [u, v] = &self.axes;
        let is_whole = |axis: &TexelAxis| axis.start == (ONE / 2).into() && axis.end == axis.texels * ONE;
        (u.steps, v.steps) == ([ONE, 0], [0, ONE]) && is_whole(u) && is_whole(v)
    }

    /// A hash of the texels that `window` is made from.
    pub(super) fn source_id(&self, window: ViewRect, work: &mut Work) -> Result<u128, DrawError> {
        self.texture.id_of(self.level, self.source_area(window), work)
    }

    /// The pixels of `window`. Those of a turned image are trimmed to what is visible.
    pub(super) fn paint(&self, window: ViewRect, cache: &RasterCache, work: &mut Work) -> Result<Raster, DrawError> {
        let area = self.source_area(window);
        let texels = self.texture.texels(self.level, area, cache, work)?;
        let corner = [window.x(), window.y()];
        let is_white = self.tint == Pixel([255; 4]);
        if self.is_copy() && is_white && (texels.corner, texels.image.size()) == (corner, window.size()) {
            return Ok(Some((texels.image, corner)));
        }
        work.charge(Work::SAMPLE * window.area())?;
        let mut picture = Pixmap::new(window.width(), window.height())?;
        match self.filter {
            Filter::Area => {
                work.charge(area.area())?;
                self.filter_by_area(&texels, area, window, &mut picture);
            }
            Filter::Nearest => self.sample_each(window, &mut picture, |at| self.nearest(&texels, at)),
            Filter::Bilinear => self.sample_each(window, &mut picture, |at| self.bilinear(&texels, at)),
        }
        if !is_white {
            picture.pixels_mut().iter_mut().for_each(|pixel| *pixel = pixel.tinted(self.tint));
        }
        let trimmed = if self.axes[0].steps[1] == 0 { Some((picture, [0; 2])) } else { trim(picture) };
        Ok(trimmed.map(|(picture, [x, y])| (Arc::new(Image::new(picture)), [corner[0] + x, corner[1] + y])))
    }

    /// Sets each pixel that may touch the image to what `sample` returns for its position.
    #[inline(always)]
    fn sample_each(&self, window: ViewRect, picture: &mut Pixmap, sample: impl Fn([i64; 2]) -> Pixel) {
        let [u, v] = &self.axes;
        for y in 0..window.height() {
            let start = [u, v].map(|axis| axis.at(window.x(), window.y() + y as i32));
            let (mut first, mut end) = (0, i64::from(window.width()));
            for (axis, start) in [u, v].into_iter().zip(start).filter(|(axis, _)| axis.steps[0] != 0) {
                let [a, b] = [-axis.footprint, axis.end + axis.footprint].map(|edge| (edge - start) / axis.steps[0]);
                (first, end) = (first.max(a.min(b) - 1), end.min(a.max(b) + 2));
            }
            if first >= end {
                continue;
            }
            let mut at = [start[0] + first * u.steps[0], start[1] + first * v.steps[0]];
            for pixel in &mut picture.row_mut(y)[first as usize..end as usize] {
                *pixel = sample(at);
                at = [at[0] + u.steps[0], at[1] + v.steps[0]];
            }
        }
    }

    #[inline(always)]
    fn nearest(&self, texels: &Texels, [u, v]: [i64; 2]) -> Pixel {
        if !(0..self.axes[0].end).contains(&u) || !(0..self.axes[1].end).contains(&v) {
            return Pixel::TRANSPARENT;
        }
        let [x, y] = [(u >> 32) as i32 - texels.corner[0], (v >> 32) as i32 - texels.corner[1]];
        texels.image.pixmap().row(y as u32)[x as usize]
    }

    #[inline(always)]
    fn bilinear(&self, texels: &Texels, [u, v]: [i64; 2]) -> Pixel {
        let coverage = [self.axes[0].coverage(u), self.axes[1].coverage(v)];
        if coverage[0] == 0 || coverage[1] == 0 {
            return Pixel::TRANSPARENT;
        }
        // The two texels round a position, relative to the first that is at hand, and the weight of the second.
        let neighbours = |position: i64, axis: usize| {
            let last = self.axes[axis].texels - 1;
            let position = ((position - ONE / 2 + ONE / 512) >> 24).clamp(0, last * WEIGHT);
            let (first, weight) = ((position >> 8) as usize - texels.corner[axis] as usize, position as u64 & 255);
            (first, first + usize::from(weight > 0), weight)
        };
        let ((left, right, across), (top, bottom, down)) = (neighbours(u, 0), neighbours(v, 1));
        let (pixels, stride) = (texels.image.pixmap().pixels(), texels.image.size()[0] as usize);
        let mix = |a: u64, b: u64, weight: u64| {
            ((a * (WEIGHT as u64 - weight) + b * weight + HALF_WEIGHTS) >> 8) & (255 * Pixel::LANE_ONES)
        };
        let row = |y: usize| mix(pixels[y * stride + left].to_lanes(), pixels[y * stride + right].to_lanes(), across);
        let pixel = Pixel::from_lanes(mix(row(top), row(bottom), down));
        if coverage == [WEIGHT; 2] { pixel } else { pixel.faded(edge_alpha(coverage[0], coverage[1])) }
    }

    /// Filters down the columns of `area`, and then along each row.
    fn filter_by_area(&self, texels: &Texels, area: ViewRect, window: ViewRect, picture: &mut Pixmap) {
        let ([u, v], source) = (&self.axes, texels.image.pixmap());
        let mut weights = Vec::new();
        let column = |x: i32| {
            let (position, start) = (u.at(x, 0), weights.len());
            let first = u.area_weights(position, &mut weights) as usize - area.x() as usize;
            (first, start..weights.len(), u.coverage(position))
        };
        let columns: Vec<_> = (window.x()..window.right()).map(column).collect();
        let (left, width) = ((area.x() - texels.corner[0]) as usize, area.width() as usize);
        let (mut row_weights, mut sums, mut row) = (Vec::new(), vec![0_u16; 4 * width], vec![0_u64; width]);
        for y in 0..window.height() {
            let position = v.at(0, window.y() + y as i32);
            row_weights.clear();
            let first = v.area_weights(position, &mut row_weights) as i32 - texels.corner[1];
            sums.fill(WEIGHT as u16 / 2);
            for (texel_row, &weight) in (first as u32..).zip(&row_weights) {
                let channels: &[u8] = bytemuck::cast_slice(&source.row(texel_row)[left..][..width]);
                sums.iter_mut().zip(channels).for_each(|(sum, &value)| *sum += u16::from(value) * weight);
            }
            for (lanes, sums) in row.iter_mut().zip(sums.as_chunks::<4>().0) {
                *lanes = Pixel(sums.map(|sum| (sum >> 8) as u8)).to_lanes();
            }
            let down = v.coverage(position);
            for (pixel, (first, range, across)) in picture.row_mut(y).iter_mut().zip(&columns) {
                let taps = row[*first..].iter().zip(&weights[range.clone()]);
                let sum = taps.fold(HALF_WEIGHTS, |sum, (lanes, &weight)| sum + lanes * u64::from(weight));
                *pixel = Pixel::from_lanes(sum >> 8);
                if [*across, down] != [WEIGHT; 2] {
                    *pixel = pixel.faded(edge_alpha(*across, down));
                }
            }
        }
    }
}

/// Cuts the transparent border off a picture, and returns the rest with its offset.
fn trim(picture: Pixmap) -> Option<(Pixmap, [i32; 2])> {
    let mut visible = ViewRect::EMPTY;
    for y in 0..picture.height() {
        let row = picture.row_words(y);
        if let Some((left, last)) = row.iter().position(|&word| word != 0).zip(row.iter().rposition(|&word| word != 0))
        {
            visible = visible.union(ViewRect::from_edges(left as i32, y as i32, last as i32 + 1, y as i32 + 1));
        }
    }
    if visible == picture.bounds() {
        return Some((picture, [0; 2]));
    }
    let mut part = Pixmap::new(visible.width(), visible.height()).ok()?;
    for y in 0..visible.height() {
        let row = &picture.row(visible.y() as u32 + y)[visible.x() as usize..visible.right() as usize];
        part.row_mut(y).copy_from_slice(row);
    }
    Some((part, [visible.x(), visible.y()]))
}
