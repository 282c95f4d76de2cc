//! Draws a window of a bitmap's pixels, for collision masks, the pointer and painting on sprites.
//!
//! These results are part of a world's state, so they never change from release to release. A pixel does not depend on
//! the window that it is drawn in. Viewers' pictures are drawn elsewhere, from the display list.

use spritecast_protocol::{Pixmap, ViewRect, display::level_size};
use spritecast_values::limits::LOOK_SIDE;

use super::{Bitmap, Content, Effects};
use crate::{
    sprite::frame::FrameImage,
    transform::{
        affine::Affine,
        resize::{mirror, resize},
        sample::{Filter, Inverse},
    },
    vector::image::{DrawMode, VectorImage},
};

impl Bitmap {
    /// The pixels of `window`, which must lie inside the bitmap, and have a size that a picture may have.
    pub(super) fn draw(&self, mode: DrawMode, window: ViewRect) -> Pixmap {
        let Effects { mirrored, smooth, .. } = self.effects;
        let unmirrored = || {
            let start =
                |axis: usize, start: i32, end: i32| if mirrored[axis] { self.size[axis] as i32 - end } else { start };
            let [x, y] = [start(0, window.x(), window.right()), start(1, window.y(), window.bottom())];
            ViewRect::new(x, y, window.width(), window.height())
        };
        let mut picture = match &self.content {
            Content::Rotated(upright, rotation) => {
                let filter = if smooth && !rotation.is_right_angle() { Filter::Bilinear } else { Filter::Nearest };
                let outlines = (filter == Filter::Bilinear).then(|| rotation.transform());
                return upright.draw_transformed(outlines, (rotation.inverse(), filter), self.size, mode, window);
            }
            Content::InGroup(upright, transform) => {
                let sampling = (Inverse::of(*transform), Filter::Nearest);
                return upright.draw_transformed(smooth.then_some(*transform), sampling, self.size, mode, window);
            }
            Content::Image(frame) => {
                let level = self.source_level(frame);
                resize(
                    &|area| frame.read(level, area),
                    level_size(frame.size(), level),
                    self.size,
                    unmirrored(),
                    smooth,
                )
            }
            Content::Tiles(map) => resize(&|area| map.draw(area), map.size(), self.size, unmirrored(), false),
            Content::Vector(vector, scale) => match vector.pixel_size().filter(|_| !smooth) {
                Some(natural_size) => {
                    let read = |area| vector.draw(Affine::IDENTITY, natural_size, mode, area);
                    resize(&read, natural_size, self.size, unmirrored(), false)
                }
                None => vector.draw(self.vector_transform(vector, *scale), self.size, mode, unmirrored()),
            },
        };
        mirror(&mut picture, mirrored);
        self.tinted(picture, mode)
    }

    /// The level of a frame that is resized. Only a frame too large to read whole is taken from a coarser one.
    fn source_level(&self, frame: &FrameImage) -> u32 {
        let FrameImage::Tiled(pyramid) = frame else { return 0 };
        let is_needlessly_fine = |level: &u32| {
            let (size, next) = (level_size(frame.size(), *level), level_size(frame.size(), level + 1));
            size[0].max(size[1]) > LOOK_SIDE && next[0] >= self.size[0] && next[1] >= self.size[1]
        };
        (0..pyramid.last_level()).take_while(is_needlessly_fine).count() as u32
    }

    /// Draws this upright bitmap into one of `size`. With `outlines`, those of a text or a shape are transformed before
    /// they are rasterised, so that they stay sharp. Otherwise the pixels are sampled.
    fn draw_transformed(
        &self,
        outlines: Option<Affine>,
        (inverse, filter): (Inverse, Filter),
        size: [u32; 2],
        mode: DrawMode,
        window: ViewRect,
    ) -> Pixmap {
        if let (Content::Vector(vector, scale), Some(transform)) = (&self.content, outlines) {
            let upright =
                self.vector_transform(vector, *scale).then(Affine::mirror(self.effects.mirrored, self.upright_size));
            return self.tinted(vector.draw(upright.then(transform), size, mode, window), mode);
        }
        inverse.sample(&|area| self.draw(mode, area), self.size, filter, window)
    }

    /// Maps a vector image's coordinates to the upright bitmap. The points of a line or a polygon stay exactly where
    /// the scale puts them. Other images are stretched to fill the rounded size.
    fn vector_transform(&self, vector: &VectorImage, scale: [f64; 2]) -> Affine {
        match vector.corner {
            Some(_) => Affine::scale(scale)
                .translated([0, 1].map(|axis| self.upright_origin[axis] - f64::from(self.offset[axis]))),
            None => Affine::scale([0, 1].map(|axis| f64::from(self.upright_size[axis]) / vector.size[axis])),
        }
    }

    fn tinted(&self, mut picture: Pixmap, mode: DrawMode) -> Pixmap {
        if mode == DrawMode::Image && !self.effects.tint.is_white() {
            let tint = self.effects.tint.pixel();
            picture.pixels_mut().iter_mut().for_each(|pixel| *pixel = pixel.tinted(tint));
        }
        picture
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, StrDeserializer};
    use spritecast_values::{Color, Coord, Length, Pair, parse};

    use super::*;
    use crate::{BitmapCache, BitmapSource, Pose, Shape, Sprite, Style, Text, transform::crop};

    #[test]
    fn a_pixel_is_the_same_in_every_window() {
        let (mut rng, mut cache) = (fastrand::Rng::with_seed(1), BitmapCache::default());
        let text = parse::<Text, _>(StrDeserializer::<Error>::new("Wavy 🔥😀 0.5")).unwrap();
        let (shape, style) = (
            Shape::Ellipse([Length(31.5), Length(18.0)]),
            Style { stroke: Some(Color::BLACK.into()), ..Style::default() },
        );
        let ball = Sprite::built_in("ball").unwrap();
        for round in 0..300 {
            let source = [
                BitmapSource::Frame(ball, 0),
                BitmapSource::Text(&text, &style, &[]),
                BitmapSource::Shape(&shape, &style),
            ];
            let mut scale = || [1.0, -1.0, 0.4, 2.3][rng.usize(..4)];
            let (scale, angle) = (Pair([scale(), scale()]), Coord([0.0, 90.0, rng.f64() * 360.0][rng.usize(..3)]));
            let pose = Pose { scale, angle, smooth: rng.bool(), ..Pose::default() };
            let mut bitmap = cache.get(source[round % 3], &pose, false).unwrap();
            if rng.u8(..4) == 0 {
                bitmap = cache.in_group(
                    &bitmap,
                    &pose,
                    Affine { x_axis: [0.9, 0.7], y_axis: [-0.2, 1.4], translation: [0.3; 2] },
                    false,
                );
            }
            let [width, height] = bitmap.size;
            let whole = bitmap.draw(DrawMode::Image, ViewRect::new(0, 0, width, height));
            assert!(whole.pixels().iter().any(|pixel| pixel.alpha() > 0), "round {round}");
            let (x, y) = (rng.u32(..width), rng.u32(..height));
            let window = ViewRect::new(x as i32, y as i32, rng.u32(1..=width - x), rng.u32(1..=height - y));
            assert!(bitmap.draw(DrawMode::Image, window) == crop(&whole, window), "round {round}");
        }
    }
}
