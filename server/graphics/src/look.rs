//! The values that describe what an object shows: its look, the look's pose, and the style of a text or a shape.

use std::sync::Arc;

#[cfg(feature = "schema")]
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{
    Color, Coord, Length, List, Name, Pair, Points, is_default,
    limits::{LOOK_SIDE, POINTS},
};

use crate::{
    paint::Paint,
    path_data::PathData,
    rect_size::{RectSize, Side},
    rich_text::Text,
    stroke_style::{Cap, Dash},
    tiles::look::Tiles,
    typography::{LetterSpacing, LineCount, LineHeight, Weight},
};

/// What an object shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    /// The sprite of this name.
    Sprite(Name),
    /// A text, laid out and painted by a [`Style`].
    Text(Text),
    /// A shape, painted by a [`Style`].
    Shape(Arc<Shape>),
    /// A tile map.
    Tiles(Arc<Tiles>),
}

/// How a look is placed, rotated, scaled and tinted.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    /// The point of the look, in fractions of its size, that lies at the object's position.
    pub anchor: [Coord; 2],
    /// The centre of rotation, in fractions of the look's size.
    pub pivot: [Coord; 2],
    /// The factor along each axis. A negative factor mirrors.
    pub scale: Pair,
    /// Degrees clockwise.
    pub angle: Coord,
    /// Whether scaling and rotation interpolate, or take the nearest pixel.
    pub smooth: bool,
    /// Multiplies every pixel.
    pub tint: Color,
}

impl Default for Pose {
    #[inline]
    fn default() -> Self {
        Self {
            anchor: [Coord(0.0); 2],
            pivot: [Coord(0.5); 2],
            scale: Pair([1.0; 2]),
            angle: Coord(0.0),
            smooth: true,
            tint: Color::WHITE,
        }
    }
}

/// How a text is laid out, and how a text or a shape is painted.
#[derive(Clone, Debug, PartialEq)]
pub struct Style {
    /// The name of a text's font, or `None` for the built-in font.
    pub font: Option<Name>,
    /// The font size, in pixels.
    pub size: Length,
    /// The paint of a text's glyphs.
    pub color: Paint,
    /// The alignment of a text's lines.
    pub align: Align,
    /// The width at which a text's lines break.
    pub wrap_width: Option<Length>,
    /// How bold a text is, or `None` for the weight of its font.
    pub weight: Option<Weight>,
    /// Whether a text is italic.
    pub italic: bool,
    /// The height of a text's lines, or `None` for what their fonts ask.
    pub line_height: Option<LineHeight>,
    /// The space that is added after each letter.
    pub letter_spacing: LetterSpacing,
    /// The width past which a line ends in an ellipsis.
    pub max_width: Option<Length>,
    /// The number of lines after which a text ends in an ellipsis.
    pub max_lines: Option<LineCount>,
    /// Whether all digits have one width.
    pub tabular_digits: bool,
    /// The space around a text.
    pub padding: Length,
    /// The paint inside a shape, or of the box behind a text.
    pub fill: Option<Paint>,
    /// The paint of the outline of a shape, or of a text's glyphs.
    pub stroke: Option<Paint>,
    /// The width of that outline.
    pub stroke_width: Length,
    /// The dashes of a shape's outline.
    pub dash: Option<Dash>,
    /// The ends of a shape's outline, or `None` for those that suit its dashes.
    pub cap: Option<Cap>,
}

impl Style {
    /// The fill and the stroke that a shape is painted with, or for `None` a trail. With neither it is white, and a
    /// line takes the fill if it has no stroke.
    pub fn shape_paints(&self, shape: Option<&Shape>) -> [Option<&Paint>; 2] {
        static WHITE: Paint = Paint::WHITE;
        match (shape, self.fill.as_ref(), self.stroke.as_ref()) {
            (None | Some(Shape::Line(_)), fill, stroke) => [None, stroke.or(fill).or(Some(&WHITE))],
            (Some(shape), None, None) if shape.is_closed() => [Some(&WHITE), None],
            (_, None, None) => [None, Some(&WHITE)],
            (_, fill, stroke) => [fill, stroke],
        }
    }
}

impl Default for Style {
    #[inline]
    fn default() -> Self {
        Self {
            font: None,
            size: Length(16.0),
            color: Paint::WHITE,
            align: Align::Left,
            wrap_width: None,
            weight: None,
            italic: false,
            line_height: None,
            letter_spacing: LetterSpacing(0.0),
            max_width: None,
            max_lines: None,
            tabular_digits: false,
            padding: Length(0.0),
            fill: None,
            stroke: None,
            stroke_width: Length(1.0),
            dash: None,
            cap: None,
        }
    }
}

/// Where the lines of a text sit in its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Align {
    /// At the left.
    Left,
    /// In the middle.
    Center,
    /// At the right.
    Right,
}

/// A look that is drawn from its geometry.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A rectangle.
    Rect {
        /// The width and height.
        size: [Length; 2],
        /// The radius of the corners.
        radius: Length,
        /// The sides that follow the object's children. The engine works out their `size`.
        fit: [bool; 2],
    },
    /// An ellipse of this width and height.
    Ellipse([Length; 2]),
    /// An open line through these offsets from the object's position.
    Line(LinePoints),
    /// A closed outline through these offsets from the object's position.
    Polygon(Points),
    /// A part of a circle about the object's position.
    Arc(ArcShape),
    /// Lines and curves through offsets from the object's position.
    Path(PathData),
}

/// A line needs two points, unless it is a trail.
type LinePoints = List<[Coord; 2], 0, POINTS>;

/// A part of a circle about `x`, `y`. Its angles are in degrees, clockwise from straight up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an arc, such as {"radius": 40, "from": 0, "to": 270}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Arc"))]
pub struct ArcShape {
    /// To the middle of the stroke.
    pub radius: Length,
    /// Where it starts. Default 0.
    #[serde(default)]
    pub from: Coord,
    /// Where it ends. Below `from`, it runs anticlockwise. Default 360.
    #[serde(default = "whole_turn")]
    pub to: Coord,
}

fn whole_turn() -> Coord {
    Coord(360.0)
}

impl Shape {
    /// Whether it has an inside, even if that is not filled.
    pub(crate) fn is_closed(&self) -> bool {
        match self {
            Self::Rect { .. } | Self::Ellipse(_) | Self::Polygon(_) => true,
            Self::Line(_) | Self::Arc(_) => false,
            Self::Path(data) => data.is_closed(),
        }
    }

    /// The shape, if it is an arc.
    pub fn arc(&self) -> Option<ArcShape> {
        if let Self::Arc(arc) = self { Some(*arc) } else { None }
    }

    /// The width and height of a rectangle or an ellipse.
    pub fn size(&self) -> Option<[f64; 2]> {
        match self {
            Self::Rect { size, .. } | Self::Ellipse(size) => Some(size.map(Length::get)),
            _ => None,
        }
    }

    /// The same rectangle or ellipse at another size, as far as a side can have it. Other shapes stay as they are.
    #[must_use]
    pub fn resized(&self, new_size: [f64; 2]) -> Self {
        let mut shape = self.clone();
        if let Self::Rect { size, .. } | Self::Ellipse(size) = &mut shape {
            *size = new_size.map(|side| Length(side.clamp(0.0, LOOK_SIDE.into()) + 0.0));
        }
        shape
    }

    /// Whether the width, and the height, follow the object's children.
    #[inline]
    pub fn fitted_sides(&self) -> [bool; 2] {
        if let Self::Rect { fit, .. } = self { *fit } else { [false; 2] }
    }

    /// The bytes that the shape holds, with its points.
    pub fn memory(&self) -> usize {
        match self {
            Self::Rect { .. } | Self::Ellipse(_) | Self::Arc(_) => size_of::<Self>(),
            Self::Line(points) => size_of::<Self>() + size_of_val(&points[..]),
            Self::Polygon(points) => size_of::<Self>() + size_of_val(&points[..]),
            Self::Path(data) => size_of::<Self>() + data.memory(),
        }
    }
}

// A shape as it is written in JSON. The doc comments appear in the OpenAPI description.
/// Exactly one of `rect`, `ellipse`, `line`, `polygon`, `arc` and `path`.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a shape, such as {"rect": [40, 20]}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Shape", extend("examples" = [{"rect": [120, 40], "radius": 8}])))]
struct ShapeFields {
    /// A rectangle's width and height. A side that is `"fit"` takes the size of the object's children.
    #[serde(skip_serializing_if = "is_default")]
    rect: Option<RectSize>,
    /// How round the corners of a `rect` are.
    #[serde(skip_serializing_if = "is_default")]
    radius: Length,
    /// An ellipse's width and height.
    #[serde(skip_serializing_if = "is_default")]
    ellipse: Option<[Length; 2]>,
    /// An open line through at least two offsets from `x`, `y`. That of a `trail` needs none.
    #[serde(skip_serializing_if = "is_default")]
    line: Option<LinePoints>,
    /// A closed outline through offsets from `x`, `y`.
    #[serde(skip_serializing_if = "is_default")]
    polygon: Option<Points>,
    /// A part of a circle. With `fill` it is a sector.
    #[serde(skip_serializing_if = "is_default")]
    arc: Option<ArcShape>,
    /// SVG path data, in offsets from `x`, `y`.
    #[serde(skip_serializing_if = "is_default")]
    path: Option<PathData>,
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut fields = ShapeFields::default();
        match self.clone() {
            Self::Rect { size, radius, fit } => {
                let sides = [0, 1].map(|axis| Side((!fit[axis]).then_some(size[axis])));
                (fields.rect, fields.radius) = (Some(RectSize(sides)), radius);
            }
            Self::Ellipse(size) => fields.ellipse = Some(size),
            Self::Line(points) => fields.line = Some(points),
            Self::Polygon(points) => fields.polygon = Some(points),
            Self::Arc(arc) => fields.arc = Some(arc),
            Self::Path(data) => fields.path = Some(data),
        }
        fields.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let ShapeFields { rect, radius, ellipse, line, polygon, arc, path } = ShapeFields::deserialize(from)?;
        if rect.is_none() && radius.0 > 0.0 {
            return Err(de::Error::custom(match arc {
                Some(_) => "an arc has its radius inside it; move it there",
                None => "only a rect has a radius; leave it out",
            }));
        }
        let rect = rect.map(|RectSize(sides)| {
            let (size, fit) = (sides.map(|side| side.0.unwrap_or_default()), sides.map(|side| side.0.is_none()));
            Self::Rect { size, radius, fit }
        });
        let forms = [
            rect,
            ellipse.map(Self::Ellipse),
            line.map(Self::Line),
            polygon.map(Self::Polygon),
            arc.map(Self::Arc),
            path.map(Self::Path),
        ];
        let mut given = forms.into_iter().flatten();
        given.next().filter(|_| given.next().is_none()).ok_or_else(|| {
            de::Error::custom("a shape has one form; give exactly one of rect, ellipse, line, polygon, arc and path")
        })
    }
}

#[cfg(feature = "schema")]
impl JsonSchema for Shape {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        ShapeFields::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        ShapeFields::json_schema(generator)
    }
}
