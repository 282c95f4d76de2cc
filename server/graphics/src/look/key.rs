//! What the cache knows a look by.

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::{BitmapSource, turn::Turn};
use spritecast_values::Color;

use crate::{spec::Pose, spec::Shape, spec::Style};

/// The hash of all that a look depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

impl Key {
    /// `fonts` stands for all the fonts of the world, since any may be fallen back on.
    pub fn upright(art: BitmapSource<'_>, pose: &Pose, fonts: u128) -> Self {
        let Pose { anchor, scale, smooth, tint, pivot: _, angle: _ } = pose;
        let art = match art {
            BitmapSource::Frame(sprite, frame) => Self(sprite.image(frame).id().0),
            BitmapSource::Text(text, style) => Self::of_text(text, style, fonts).painted(style),
            BitmapSource::Shape(shape, style) => Self::of_shape(shape).painted(style),
        };
        let [left, top, across, down] = [anchor[0].0, anchor[1].0, scale.0[0], scale.0[1]].map(f64::to_bits);
        art.with([left, top, across, down, u64::from(*smooth), word(Some(*tint))])
    }

    pub fn turned(self, turn: &Turn) -> Self {
        Self(self.0 ^ xxh3_128(bytemuck::bytes_of(&turn.identity())))
    }

    fn with(self, [a, b, c, d, e, f]: [u64; 6]) -> Self {
        Self(xxh3_128(bytemuck::bytes_of(&[self.0 as u64, (self.0 >> 64) as u64, a, b, c, d, e, f])))
    }

    fn of_text(text: &str, style: &Style, fonts: u128) -> Self {
        let Style { font, size, color, align, wrap_width, padding, fill: _, stroke: _, stroke_width: _ } = style;
        let font = xxh3_128(font.as_deref().unwrap_or_default().as_bytes());
        let words = Self(xxh3_128_with_seed(text.as_bytes(), font as u64) ^ fonts);
        let wrap_width = wrap_width.map_or(u64::MAX, |width| width.0.to_bits());
        words.with([size.0.to_bits(), word(Some(*color)), *align as u64, wrap_width, padding.0.to_bits(), 0])
    }

    fn painted(self, style: &Style) -> Self {
        self.with([word(style.fill), word(style.stroke), style.stroke_width.0.to_bits(), 0, 0, 0])
    }

    fn of_shape(shape: &Shape) -> Self {
        match shape {
            Shape::Rect { size, radius } => {
                Self(1).with([size[0].0, size[1].0, radius.0, 0.0, 0.0, 0.0].map(f64::to_bits))
            }
            Shape::Ellipse(size) => Self(2).with([size[0].0, size[1].0, 0.0, 0.0, 0.0, 0.0].map(f64::to_bits)),
            Shape::Line(points) | Shape::Polygon(points) => {
                let numbers: Vec<f64> = points.as_flattened().iter().map(|number| number.0).collect();
                Self(xxh3_128_with_seed(bytemuck::cast_slice(&numbers), matches!(shape, Shape::Line(_)).into()))
            }
        }
    }
}

fn word(color: Option<Color>) -> u64 {
    color.map_or(u64::MAX, |color| u32::from_le_bytes(color.rgba()).into())
}
