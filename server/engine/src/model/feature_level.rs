//! Which release it takes to run a world. Every feature that an earlier release would refuse or misread is marked here.

use std::fmt;

use serde::{Deserialize, Serialize};
use spritecast_graphics::{FrameRef, Paint, Shape, Sprite, Text};

use super::{
    Command, Ease, EaseName, Field, Input, Modifiers, Object, OnCollision, Patch, PointerAction, Script, Step,
    limits::LOOK_SIDE,
};

/// The members of scripts' global `world`, and the other calls of scripts, that the first release lacks.
const V2_SCRIPT_CALLS: &[&str] =
    &["play", "time", "viewer", "viewers", "near", "path", "raycast", "require", "teleport"];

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

    /// The level that can read this field with this value.
    fn of_field(field: &Field) -> Self {
        match field {
            Field::Group(_) | Field::Subpixel(_) | Field::MinZoom(_) | Field::MaxZoom(_) | Field::KeepSize(_) => {
                Self::V2
            }
            Field::Layout(_) | Field::Viewers(_) | Field::Dock(_) => Self::V2,
            Field::Tiles(_) | Field::Parallax(_) | Field::ParallaxOrigin(_) => Self::V2,
            Field::Dash(_) | Field::Cap(_) | Field::Shadow(_) | Field::Blend(_) | Field::Trail(_) => Self::V2,
            Field::Color(Paint::Gradient(_))
            | Field::Fill(Some(Paint::Gradient(_)))
            | Field::Stroke(Some(Paint::Gradient(_))) => Self::V2,
            Field::Shape(Some(shape)) if matches!(**shape, Shape::Arc(_) | Shape::Path(_)) => Self::V2,
            Field::OneWay(_) | Field::Hitbox(_) | Field::OnCollision(Some(OnCollision::Slide)) => Self::V2,
            Field::Text(Some(Text::Spans(_))) | Field::Weight(_) | Field::Italic(_) | Field::TabularDigits(_) => {
                Self::V2
            }
            Field::LineHeight(_) | Field::LetterSpacing(_) | Field::MaxWidth(_) | Field::MaxLines(_) => Self::V2,
            Field::Animation(_) | Field::Loop(_) | Field::Notify(_) | Field::Frame(Some(FrameRef::Name(_))) => Self::V2,
            Field::Shape(Some(shape)) if shape.fitted_sides() != [false; 2] => Self::V2,
            Field::Tween(Some(tween)) => tween.0.iter().map(Self::of_tween_step).max().unwrap_or(Self::V1),
            _ => Self::V1,
        }
    }

    fn of_tween_step(step: &Step) -> Self {
        use EaseName::{In, InOut, Linear, Out};
        let is_plain = matches!(step.ease, Ease::Named(Linear | In | Out | InOut)) && step.legs() == Some(1);
        if is_plain && !step.to.changes_look() { Self::V1 } else { Self::V2 }
    }

    /// The level that has all the calls that this script names.
    pub(crate) fn of_script(script: &Script) -> Self {
        if V2_SCRIPT_CALLS.iter().any(|member| script.names_member(member)) { Self::V2 } else { Self::V1 }
    }

    /// The level that can hold this sprite.
    pub(crate) fn of_sprite(sprite: &Sprite) -> Self {
        if sprite.exceeds_first_release() { Self::V2 } else { Self::of_size(sprite.page_size()) }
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
    ///
    /// Input is the exception: a viewer's modifiers and text must not keep a world from that release, although this one
    /// acts on them. If such a thing is left out, the whole input is returned, for [`Self::with_input`].
    pub fn omit_fields_above(&mut self, level: FeatureLevel) -> Option<Box<Input>> {
        let omit = |patch: &mut Patch| patch.fields.retain(|field| FeatureLevel::of_field(field) <= level);
        match self {
            Self::Object(op) => omit(&mut op.patch),
            Self::Objects(ops) | Self::ObjectsAndCues(ops, _) => ops.iter_mut().for_each(|op| omit(&mut op.patch)),
            Self::PatchScreen(_, patch) if level < FeatureLevel::V2 => patch.viewers = None,
            Self::Draw(_, stamps) => stamps.iter_mut().for_each(|stamp| omit(&mut stamp.patch)),
            Self::Configure(patch) if level < FeatureLevel::V2 => {
                (patch.navigation, patch.script_budget) = (None, None)
            }
            Self::Input(viewer, input) if level < FeatureLevel::V2 => {
                let whole = input.has_later_details().then(|| Box::new(input.clone()));
                *self = match input.clone().for_level(level) {
                    Some(known) => Self::Input(viewer.clone(), known),
                    None => Self::Join(viewer.clone()),
                };
                return whole;
            }
            _ => {}
        }
        None
    }

    /// Undoes [`Self::omit_fields_above`], given what that has returned.
    #[must_use]
    pub fn with_input(self, whole: Option<Box<Input>>) -> Self {
        match (self, whole) {
            (Self::Join(viewer) | Self::Input(viewer, _), Some(input)) => Self::Input(viewer, *input),
            (command, _) => command,
        }
    }
}

impl Input {
    /// The input as a release of this level knows it, if it knows such input at all.
    pub fn for_level(mut self, level: FeatureLevel) -> Option<Self> {
        match &mut self {
            _ if level >= FeatureLevel::V2 => {}
            input if input.feature_level() > level => return None,
            Self::Text { .. } => return None,
            Self::Pointer { zoom, screen_zoom, screen_size, pointer_id, modifiers, cancelled, .. } => {
                (*zoom, *screen_zoom, *screen_size, *pointer_id, *modifiers, *cancelled) = Default::default();
            }
            Self::Key { modifiers, .. } => *modifiers = Modifiers::default(),
            Self::Blur {} => {}
        }
        Some(self)
    }

    /// The level that a world has once it has taken this input.
    pub(crate) fn feature_level(&self) -> FeatureLevel {
        match self {
            Self::Pointer { pointer_id: Some(id), .. } if id.get() > 0 => FeatureLevel::V2,
            _ => FeatureLevel::V1,
        }
    }

    /// Whether a world of the first level takes the input differently without what [`Self::for_level`] leaves out.
    fn has_later_details(&self) -> bool {
        match *self {
            Self::Pointer { action, screen_size, modifiers, cancelled, .. } => {
                cancelled || modifiers != Modifiers::default() || action == PointerAction::Down && screen_size.is_some()
            }
            Self::Key { modifiers, .. } => modifiers != Modifiers::default(),
            Self::Text { .. } => true,
            Self::Blur {} => false,
        }
    }
}
