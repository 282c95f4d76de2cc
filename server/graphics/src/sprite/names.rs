//! How objects and specs name a frame or an animation of a sprite.

use std::{borrow::Borrow, fmt, ops::Deref, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IntoDeserializer},
};
use spritecast_values::{Error, Whole, closest, schema};

use crate::limits::LABEL_CHARACTERS;

/// How many names an error lists.
const LISTED_NAMES: usize = 8;

type FrameNumber = Whole<0, 1_000_000_000>;

/// The name of a frame or of an animation. It may hold `/`, as the names in an atlas do. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Label(Arc<str>);

impl Label {
    /// `None` if the text is empty or too long.
    pub(crate) fn new(text: &str) -> Option<Self> {
        (1..=LABEL_CHARACTERS).contains(&text.chars().count()).then(|| Self(text.into()))
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Label {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(from)?).ok_or_else(|| {
            de::Error::custom(format_args!("this name is empty or too long; use 1 to {LABEL_CHARACTERS} characters"))
        })
    }
}

schema!(Label, "Label", |_| {
    "description": "The name of a frame or of an animation.",
    "type": "string",
    "minLength": 1,
    "maxLength": LABEL_CHARACTERS,
});

/// One frame of a sprite.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum FrameRef {
    /// Counted from 0.
    Number(FrameNumber),
    /// As its atlas names it. Digits that name no frame are a number.
    Name(Label),
}

impl FrameRef {
    /// The name, unless this is a number.
    pub fn name(&self) -> Option<&Label> {
        match self {
            Self::Number(_) => None,
            Self::Name(name) => Some(name),
        }
    }
}

impl<'de> Deserialize<'de> for FrameRef {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = FrameRef;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a frame's number or name")
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<FrameRef, E> {
                FrameNumber::deserialize(number.into_deserializer()).map(FrameRef::Number)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<FrameRef, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<FrameRef, E> {
                self.visit_f64(number as f64)
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<FrameRef, E> {
                Label::deserialize(name.into_deserializer()).map(FrameRef::Name)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(FrameRef, "Frame", |generator| {
    "description": "A frame's number, counted from 0, or its name in an atlas.",
    "anyOf": [generator.subschema_for::<FrameNumber>(), generator.subschema_for::<Label>()],
});

/// The numbers of a sprite's frames by their names.
#[derive(Debug, Default)]
pub(super) struct FrameNames(foldhash::HashMap<Box<str>, u32>);

impl FrameNames {
    /// A frame also answers to its name without a file extension, unless that is another frame's name.
    pub fn new<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        let stems = names.clone().map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        let mut numbers = foldhash::HashMap::default();
        for (name, number) in names.zip(0..).chain(stems.zip(0..)) {
            numbers.entry(name.into()).or_insert(number);
        }
        Self(numbers)
    }

    /// The frame's number, which may be past the last. `known` are the names to suggest.
    pub fn find<'a>(&self, frame: &FrameRef, known: impl Iterator<Item = &'a str> + Clone) -> Result<u32, Error> {
        match frame {
            FrameRef::Number(number) => Ok(number.get()),
            FrameRef::Name(name) => self.find_name(name, known),
        }
    }

    pub fn find_name<'a>(&self, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<u32, Error> {
        let number = self.0.get(name).copied().or_else(|| name.trim().parse().ok());
        number.ok_or_else(|| unknown("frame", name, known, "use a number, or give the sprite an atlas"))
    }
}

/// The error for a name that a sprite lacks. `if_none` is the cure if it has no names of this kind at all.
pub(super) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
    if_none: &str,
) -> Error {
    let mut listed: Vec<_> = known.clone().take(LISTED_NAMES + 1).map(|name| format!("{name:?}")).collect();
    if let Some(last) = listed.get_mut(LISTED_NAMES) {
        *last = "…".into();
    }
    let cure = match closest(name, known) {
        Some(near) => format!("did you mean {near:?}?"),
        None if listed.is_empty() => if_none.into(),
        None => format!("use one of {}", listed.join(", ")),
    };
    Error::invalid(format!("the sprite has no {what} {name:?}; {cure}"))
}
