//! The key of the bitmap cache: a 128-bit hash of everything that a bitmap depends on.
//!
//! Every struct is destructured here without `..`, so a new field does not compile until it is hashed or ignored by
//! name. A field that the key missed would make two different looks share one bitmap.

use spritecast_values::{Color, Coord, Length, Name};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::{
    look::{ArcShape, Pose, Shape, Style},
    paint::Paint,
    rich_text::{Span, SpanStyle, Text},
    sprite::{Sprite, frame::FrameImage},
    tiles::map::TileMap,
    transform::{affine::Affine, rotation::Rotation},
};

/// What a bitmap is drawn from, apart from its pose.
#[derive(Clone, Copy)]
pub enum BitmapSource<'a> {
    /// A frame of a sprite.
    Frame(&'a Sprite, u32),
    /// A text in a style, and the frame that each of [`Text::sprites`] shows.
    Text(&'a Text, &'a Style, &'a [&'a FrameImage]),
    /// A shape in a style.
    Shape(&'a Shape, &'a Style),
    /// A tile map.
    Tiles(&'a TileMap),
    /// The line of a trail, from old to new, in a style.
    Trail(&'a [[f64; 2]], &'a Style),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

impl Key {
    /// The key of a bitmap before rotation. `fonts_hash` covers all fonts, because a text may fall back on any.
    pub fn upright(source: BitmapSource<'_>, pose: &Pose, has_mask: bool, fonts_hash: u128) -> Self {
        // The pivot and the angle enter the key through `rotated`.
        let Pose { anchor, scale, smooth, tint, pivot: _, angle: _ } = pose;
        let source = match source {
            BitmapSource::Frame(sprite, frame) => Self(sprite.image(frame).id().0),
            BitmapSource::Text(text, style, frames) => {
                frames.iter().fold(Self::of_text(text, style, fonts_hash), |key, frame| key.with_hash(frame.id().0))
            }
            BitmapSource::Shape(shape, style) => Self::of_shape(shape).with_shape_style(style),
            BitmapSource::Trail(points, style) => {
                Self(xxh3_128_with_seed(bytemuck::cast_slice(points), 3)).with_shape_style(style)
            }
            BitmapSource::Tiles(map) => Self(xxh3_128(bytemuck::bytes_of(&map.ids()))),
        };
        let [anchor_x, anchor_y] = anchor.map(|fraction| fraction.0.to_bits());
        let [scale_x, scale_y] = scale.0.map(f64::to_bits);
        let flags = u64::from(*smooth) | u64::from(has_mask) << 1;
        source.with([anchor_x, anchor_y, scale_x, scale_y, flags, color_bits(Some(*tint))])
    }

    /// The key of this upright bitmap after a rotation.
    pub fn rotated(self, rotation: &Rotation) -> Self {
        Self(self.0 ^ xxh3_128(bytemuck::bytes_of(&rotation.key_words())))
    }

    /// The key of this upright bitmap as a member of a group.
    pub fn in_group(self, Affine { x_axis: [a, b], y_axis: [c, d], translation: [x, y] }: Affine) -> Self {
        self.with([a, b, c, d, x, y].map(f64::to_bits))
    }

    /// The key of all of a text but the pixels of its inline sprites.
    pub fn of_letters(text: &Text, style: &Style, frames: &[&FrameImage], pose: &Pose, fonts_hash: u128) -> u128 {
        let key = Self::upright(BitmapSource::Text(text, style, &[]), pose, false, fonts_hash);
        let size = |frame: &&FrameImage| u128::from(bytemuck::cast::<_, u64>(frame.size()));
        frames.iter().map(size).fold(key, Self::with_hash).0
    }

    fn of_text(text: &Text, style: &Style, fonts_hash: u128) -> Self {
        let Style {
            font,
            size,
            color,
            align,
            wrap_width,
            weight,
            italic,
            line_height,
            letter_spacing,
            max_width,
            max_lines,
            tabular_digits,
            padding,
            fill,
            stroke,
            stroke_width,
            dash: _,
            cap: _,
        } = style;
        let start = Self(fonts_hash ^ u128::from(name_bits(font.as_ref())));
        let characters = match text {
            Text::Plain(text) => Self(xxh3_128(text.as_bytes())).with_hash(start.0),
            Text::Spans(spans) => spans.iter().fold(start, Self::with_span),
        };
        let whole_numbers = *align as u64
            | u64::from(*italic) << 2
            | u64::from(*tabular_digits) << 3
            | weight.map_or(0, |weight| u64::from(weight.0)) << 16
            | max_lines.map_or(0, |lines| u64::from(lines.get())) << 32;
        let [wrap_width, max_width] = [*wrap_width, *max_width].map(length_bits);
        let line_height = line_height.map_or(u64::MAX, |height| height.0.to_bits());
        let [size, padding, stroke_width, spacing] =
            [size.0, padding.0, stroke_width.0, letter_spacing.0].map(f64::to_bits);
        characters.with([size, color.hash_word(), whole_numbers, wrap_width, padding, max_width]).with([
            paint_bits(fill.as_ref()),
            paint_bits(stroke.as_ref()),
            stroke_width,
            line_height,
            spacing,
            0,
        ])
    }

    /// Leaves out the name of a sprite, since only its frame matters.
    fn with_span(self, span: &Span) -> Self {
        let SpanStyle { color, size, font, weight, italic } = &span.style;
        let characters = xxh3_128(span.characters().as_bytes());
        let whole_numbers = u64::from(span.sprite().is_some())
            | italic.map_or(2, u64::from) << 1
            | weight.map_or(0, |weight| u64::from(weight.0)) << 16;
        let (low, high) = (characters as u64, (characters >> 64) as u64);
        self.with([low, high, paint_bits(color.as_ref()), length_bits(*size), name_bits(font.as_ref()), whole_numbers])
    }

    fn of_shape(shape: &Shape) -> Self {
        let of_points = |points: &[[Coord; 2]], seed| {
            let numbers: Vec<f64> = points.as_flattened().iter().map(|number| number.0).collect();
            Self(xxh3_128_with_seed(bytemuck::cast_slice(&numbers), seed))
        };
        match shape {
            Shape::Rect { size, radius, fit: _ } => {
                Self(1).with([size[0].0, size[1].0, radius.0, 0.0, 0.0, 0.0].map(f64::to_bits))
            }
            Shape::Ellipse(size) => Self(2).with([size[0].0, size[1].0, 0.0, 0.0, 0.0, 0.0].map(f64::to_bits)),
            Shape::Arc(ArcShape { radius, from, to }) => {
                Self(3).with([radius.0, from.0, to.0, 0.0, 0.0, 0.0].map(f64::to_bits))
            }
            Shape::Polygon(points) => of_points(points, 0),
            Shape::Line(points) => of_points(points, 1),
            Shape::Path(data) => Self(xxh3_128_with_seed(data.text().as_bytes(), 2)),
        }
    }

    fn with_shape_style(self, style: &Style) -> Self {
        // The ignored fields apply only to text.
        let Style {
            fill,
            stroke,
            stroke_width,
            dash,
            cap,
            font: _,
            size: _,
            color: _,
            align: _,
            wrap_width: _,
            weight: _,
            italic: _,
            line_height: _,
            letter_spacing: _,
            max_width: _,
            max_lines: _,
            tabular_digits: _,
            padding: _,
        } = style;
        let dash = dash
            .as_ref()
            .and_then(|dash| dash.pattern())
            .map_or(0, |pattern| xxh3_128(bytemuck::cast_slice(&pattern)) as u64);
        let cap = cap.map_or(u64::MAX, |cap| cap as u64);
        self.with([paint_bits(fill.as_ref()), paint_bits(stroke.as_ref()), stroke_width.0.to_bits(), dash, cap, 0])
    }

    fn with_hash(self, hash: u128) -> Self {
        Self(xxh3_128(bytemuck::bytes_of(&[self.0, hash])))
    }

    /// Hashes six more words into the key.
    fn with(self, [a, b, c, d, e, f]: [u64; 6]) -> Self {
        Self(xxh3_128(bytemuck::bytes_of(&[self.0 as u64, (self.0 >> 64) as u64, a, b, c, d, e, f])))
    }
}

fn paint_bits(paint: Option<&Paint>) -> u64 {
    paint.map_or(u64::MAX, Paint::hash_word)
}

fn color_bits(color: Option<Color>) -> u64 {
    color.map_or(u64::MAX, |color| u32::from_le_bytes(color.rgba()).into())
}

fn length_bits(length: Option<Length>) -> u64 {
    length.map_or(u64::MAX, |length| length.0.to_bits())
}

fn name_bits(name: Option<&Name>) -> u64 {
    name.map_or(0, |name| xxh3_128(name.as_bytes()) as u64)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde::de::value::{Error, StrDeserializer};
    use spritecast_values::{Pair, Whole, parse};

    use super::*;
    use crate::{
        look::Align,
        typography::{LetterSpacing, LineHeight, Weight},
    };

    #[test]
    fn everything_that_changes_an_upright_text_changes_its_key() {
        let text = |text| parse::<Text, _>(StrDeserializer::<Error>::new(text)).unwrap();
        let key = |text: &Text, style: &Style, pose: &Pose, fonts_hash| {
            Key::upright(BitmapSource::Text(text, style, &[]), pose, false, fonts_hash).0
        };
        let (score, style, pose) = (text("score"), Style::default(), Pose::default());
        let styles = [
            Style { font: Some(Name::trusted("title")), ..style.clone() },
            Style { size: Length(20.0), ..style.clone() },
            Style { color: Color::BLACK.into(), ..style.clone() },
            Style { align: Align::Right, ..style.clone() },
            Style { wrap_width: Some(Length(20.0)), ..style.clone() },
            Style { weight: Some(Weight::BOLD), ..style.clone() },
            Style { italic: true, ..style.clone() },
            Style { line_height: Some(LineHeight(2.0)), ..style.clone() },
            Style { letter_spacing: LetterSpacing(2.0), ..style.clone() },
            Style { max_width: Some(Length(20.0)), ..style.clone() },
            Style { max_lines: Some(Whole(1)), ..style.clone() },
            Style { tabular_digits: true, ..style.clone() },
            Style { padding: Length(20.0), ..style.clone() },
            Style { fill: Some(Color::BLACK.into()), ..style.clone() },
            Style { stroke: Some(Color::BLACK.into()), ..style.clone() },
            Style { stroke_width: Length(20.0), ..style.clone() },
        ];
        let poses = [
            Pose { anchor: [Coord(1.0), Coord(0.0)], ..pose },
            Pose { anchor: [Coord(0.0), Coord(1.0)], ..pose },
            Pose { scale: Pair([2.0, 1.0]), ..pose },
            Pose { scale: Pair([1.0, 2.0]), ..pose },
            Pose { smooth: false, ..pose },
            Pose { tint: Color::BLACK, ..pose },
        ];
        let mut keys = vec![key(&score, &style, &pose, 0), key(&score, &style, &pose, 1)];
        keys.push(key(&text("lives"), &style, &pose, 0));
        keys.extend(styles.iter().map(|style| key(&score, style, &pose, 0)));
        keys.extend(poses.iter().map(|pose| key(&score, &style, pose, 0)));
        assert_eq!(BTreeSet::from_iter(&keys).len(), keys.len());
        assert_eq!(key(&text("score"), &style, &pose, 0), keys[0]);
    }
}
