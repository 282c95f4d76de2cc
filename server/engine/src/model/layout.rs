//! The field `layout`, with which a parent places its children in a row or a column.

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Pair, is_default};

/// Places the visible children one after another, in spawn order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a layout, such as {"direction": "row", "gap": 8}"#)]
#[cfg_attr(feature = "schema", schemars(extend("examples" = [{"direction": "row", "gap": 8, "padding": 12, "align": "center"}])))]
pub struct Layout {
    /// Default `row`.
    pub(crate) direction: Direction,
    /// Pixels between two children.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) gap: Coord,
    /// Pixels between the children and the parent's sides. Default the parent's own `padding`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) padding: Option<Pair>,
    /// Where each child sits across the direction. Default `start`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) align: Alignment,
    /// Where the children sit along the direction, in a parent that has room to spare. Default `start`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) justify: Justification,
}

/// The way in which the children follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    /// From left to right.
    #[default]
    Row,
    /// From the top down.
    Column,
}

/// Where a child sits across a row or a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Alignment {
    /// At the top of a row, or the left of a column.
    #[default]
    Start,
    /// In the middle.
    Center,
    /// At the bottom of a row, or the right of a column.
    End,
    /// The same as `start`.
    Left,
    /// The same as `start`.
    Top,
    /// The same as `end`.
    Right,
    /// The same as `end`.
    Bottom,
}

/// Where children sit along a row or a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Justification {
    /// At the left of a row, or the top of a column.
    #[default]
    Start,
    /// In the middle.
    Center,
    /// At the right of a row, or the bottom of a column.
    End,
    /// The first at the start, the last at the end, and equal gaps between.
    SpaceBetween,
}

impl Direction {
    /// 0 for x, and 1 for y.
    pub fn axis(self) -> usize {
        usize::from(self == Self::Column)
    }
}

impl Alignment {
    /// The fraction of the spare room that comes before a child.
    pub fn fraction(self) -> f64 {
        match self {
            Self::Start | Self::Left | Self::Top => 0.0,
            Self::Center => 0.5,
            Self::End | Self::Right | Self::Bottom => 1.0,
        }
    }
}

impl Justification {
    /// How much of the `spare` room comes before the first of `count` children, and how much between each two.
    pub fn distribute(self, spare: f64, count: usize) -> [f64; 2] {
        match self {
            Self::Center => [spare / 2.0, 0.0],
            Self::End => [spare, 0.0],
            Self::SpaceBetween if count > 1 => [0.0, spare.max(0.0) / (count - 1) as f64],
            Self::Start | Self::SpaceBetween => [0.0; 2],
        }
    }
}
