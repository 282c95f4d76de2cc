//! Which release it takes to run a world. Every feature that an earlier release would refuse or misread is marked here.

use std::fmt;

use serde::{Deserialize, Serialize};
use spritecast_graphics::Sprite;

use super::{Command, Field, Input, Object, Patch, limits::LOOK_SIDE};

/// A set of features, which includes those of all lower levels. A server runs only worlds up to the level that it knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FeatureLevel(pub u8);

impl FeatureLevel {
    /// What the first release has.
    pub const V1: Self = Self(1);
    /// What the second release adds.
    pub const V2: Self = Self(2);
    /// The level of this release.
    pub const LATEST: Self = Self::V2;

    /// The level that has this field, whatever its value.
    fn of_field(field: &Field) -> Self {
        match field {
            Field::Group(_) | Field::Subpixel(_) | Field::MinZoom(_) | Field::MaxZoom(_) | Field::KeepSize(_) => {
                Self::V2
            }
            _ => Self::V1,
        }
    }

    /// The level that can hold this sprite.
    pub(crate) fn of_sprite(sprite: &Sprite) -> Self {
        Self::of_size(sprite.page_size())
    }

    /// The level that can hold an image, or draw a look, of this size.
    pub(crate) fn of_size([width, height]: [u32; 2]) -> Self {
        if width.max(height) > LOOK_SIDE { Self::V2 } else { Self::V1 }
    }

    /// The level that a write of these fields takes. A newer field at its default changes nothing, and takes none.
    pub(crate) fn of_write(fields: &[Field]) -> Self {
        let newer = fields.iter().filter(|field| Self::of_field(field) > Self::V1 && !field.is_in(Object::defaults()));
        newer.map(Self::of_field).max().unwrap_or(Self::V1)
    }

    /// Whether this is the level that stored data and messages have if they name none.
    pub fn is_default(&self) -> bool {
        *self == Self::V1
    }
}

impl Default for FeatureLevel {
    fn default() -> Self {
        Self::V1
    }
}

impl fmt::Display for FeatureLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Command {
    /// Leaves out the fields that a release of this level does not know. If the command has left its world at that
    /// level, they were all at their defaults, so it still does the same.
    pub fn omit_fields_above(&mut self, level: FeatureLevel) {
        let omit = |patch: &mut Patch| patch.fields.retain(|field| FeatureLevel::of_field(field) <= level);
        match self {
            Self::Object(op) => omit(&mut op.patch),
            Self::Objects(ops) => ops.iter_mut().for_each(|op| omit(&mut op.patch)),
            Self::Draw(_, stamps) => stamps.iter_mut().for_each(|stamp| omit(&mut stamp.patch)),
            Self::Input(_, input) => input.omit_fields_above(level),
            _ => {}
        }
    }
}

impl Input {
    /// Leaves out the fields that a release of this level does not know. They have no effect on a world of that level.
    pub fn omit_fields_above(&mut self, level: FeatureLevel) {
        if let Self::Pointer { zoom, screen_zoom, .. } = self
            && level < FeatureLevel::V2
        {
            (*zoom, *screen_zoom) = (None, None);
        }
    }
}
