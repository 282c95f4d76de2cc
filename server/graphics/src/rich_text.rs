//! The value of an object's `text`: a string, or a list of spans with styles of their own and inline sprites.

use std::{borrow::Cow, fmt, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, value::MapAccessDeserializer},
};
use spritecast_values::{Length, Name, is_default, schema};

use crate::{
    limits::{TEXT_CHARACTERS, TEXT_SPANS},
    paint::Paint,
    typography::Weight,
};

/// An object's text, of at most [`TEXT_CHARACTERS`] characters. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Text {
    /// Characters in the object's style.
    Plain(Arc<str>),
    /// Spans, one after the other.
    Spans(Arc<Vec<Span>>),
}

/// A part of a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub(crate) content: SpanContent,
    pub(crate) style: SpanStyle,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SpanContent {
    Characters(Box<str>),
    Sprite(Name),
}

/// The parts of its object's style that a span replaces.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SpanStyle {
    pub color: Option<Paint>,
    pub size: Option<Length>,
    pub font: Option<Name>,
    pub weight: Option<Weight>,
    pub italic: Option<bool>,
}

impl Text {
    /// The spans, of which a plain text has none.
    pub fn spans(&self) -> &[Span] {
        match self {
            Self::Plain(_) => &[],
            Self::Spans(spans) => spans,
        }
    }

    /// The characters alone, with the name of each sprite between colons.
    pub fn unstyled(&self) -> Cow<'_, str> {
        let of_span = |span: &Span| span.sprite().map_or_else(|| span.characters().into(), |name| format!(":{name}:"));
        match self {
            Self::Plain(text) => Cow::Borrowed(text),
            Self::Spans(spans) => Cow::Owned(spans.iter().map(of_span).collect()),
        }
    }

    /// The names of the inline sprites, in order.
    pub fn sprites(&self) -> impl Iterator<Item = &Name> {
        self.spans().iter().filter_map(Span::sprite)
    }

    /// The names of the fonts that spans choose.
    pub fn fonts(&self) -> impl Iterator<Item = &Name> {
        self.spans().iter().filter_map(Span::font)
    }

    /// What laying the text out costs, in bytes of plain text.
    pub fn work(&self) -> usize {
        const BYTES_PER_SPAN: usize = 16;
        self.byte_len() + BYTES_PER_SPAN * self.spans().len()
    }

    /// The bytes of all the characters, in UTF-8.
    pub(crate) fn byte_len(&self) -> usize {
        match self {
            Self::Plain(text) => text.len(),
            Self::Spans(spans) => spans.iter().map(|span| span.characters().len()).sum(),
        }
    }

    /// The size of each allocation that the text holds.
    pub fn allocations(&self) -> impl Iterator<Item = usize> {
        let own = match self {
            Self::Plain(text) => text.len(),
            Self::Spans(spans) => size_of::<Vec<Span>>() + size_of_val(&spans[..]),
        };
        let of_span = |span: &Span| {
            let SpanStyle { font, color, size: _, weight: _, italic: _ } = &span.style;
            let content = span.sprite().map_or(span.characters().len(), |name| name.len());
            [content, font.as_ref().map_or(0, |name| name.len()), color.as_ref().map_or(0, Paint::memory)]
        };
        std::iter::once(own).chain(self.spans().iter().flat_map(of_span).filter(|&bytes| bytes > 0))
    }
}

impl Span {
    /// The name of the sprite that the span shows.
    pub fn sprite(&self) -> Option<&Name> {
        match &self.content {
            SpanContent::Characters(_) => None,
            SpanContent::Sprite(name) => Some(name),
        }
    }

    /// The name of the font that the span chooses.
    pub fn font(&self) -> Option<&Name> {
        self.style.font.as_ref()
    }

    /// A sprite stands in a text as the object replacement character.
    pub(crate) fn characters(&self) -> &str {
        match &self.content {
            SpanContent::Characters(text) => text,
            SpanContent::Sprite(_) => "\u{fffc}",
        }
    }

    fn plain(text: &str) -> Self {
        Self { content: SpanContent::Characters(text.into()), style: SpanStyle::default() }
    }
}

/// Implements the methods of a visitor that takes a number for the string that writes it.
macro_rules! visit_numbers_as_strings {
    () => {
        fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
            match number.is_finite() {
                // Adding zero turns -0 into 0.
                true => self.visit_str(&(number + 0.0).to_string()),
                false => Err(E::invalid_value(de::Unexpected::Float(number), &self)),
            }
        }
    };
}

fn check_length<E: de::Error>(characters: usize) -> Result<(), E> {
    if characters <= TEXT_CHARACTERS {
        return Ok(());
    }
    Err(E::custom(format_args!(
        "{characters} characters are past the limit of {TEXT_CHARACTERS} for text; split it among several objects"
    )))
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string, a number, or a list of spans")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
                check_length(text.chars().count()).map(|()| Text::Plain(text.into()))
            }

            visit_numbers_as_strings!();

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Text, A::Error> {
                let mut spans = Vec::<Span>::new();
                while let Some(span) = list.next_element()? {
                    if spans.len() == TEXT_SPANS {
                        return Err(de::Error::custom(format_args!(
                            "the list is past the limit of {TEXT_SPANS} spans for text; split it among several objects"
                        )));
                    }
                    spans.push(span);
                }
                check_length(spans.iter().map(|span| span.characters().chars().count()).sum())?;
                spans.shrink_to_fit();
                Ok(Text::Spans(Arc::new(spans)))
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Text, "Text", |generator| {
    "description": "A string, which is never read as markup; a number; or a list of spans.",
    "anyOf": [
        generator.subschema_for::<Characters>(),
        {
            "type": "array",
            "maxItems": TEXT_SPANS,
            "items": { "anyOf": [generator.subschema_for::<Characters>(), generator.subschema_for::<SpanFields>()] },
        },
    ],
});

/// A string, or a number as it is written.
#[derive(PartialEq, Serialize)]
struct Characters(Box<str>);

impl<'de> Deserialize<'de> for Characters {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Characters;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a number")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Characters, E> {
                Ok(Characters(text.into()))
            }

            visit_numbers_as_strings!();
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Characters, "Characters", |_| {
    "anyOf": [{ "type": "string", "maxLength": TEXT_CHARACTERS }, { "type": "number" }],
});

// A span as it is written in JSON. The doc comments appear in the OpenAPI description.
/// Exactly one of `text` and `sprite`. What a span leaves out, it takes from its object.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Span", extend("examples" = [{"text": "ada", "color": "gold", "weight": 700}, {"sprite": "ball"}])))]
struct SpanFields {
    /// The characters.
    #[serde(skip_serializing_if = "is_default")]
    text: Option<Characters>,
    /// The name of a sprite to show in the line. An animation plays.
    #[serde(skip_serializing_if = "is_default")]
    sprite: Option<Name>,
    /// The colour of the characters.
    #[serde(skip_serializing_if = "is_default")]
    color: Option<Paint>,
    /// The size of the characters, or the height of the sprite, in pixels.
    #[serde(skip_serializing_if = "is_default")]
    size: Option<Length>,
    /// The name of the font.
    #[serde(skip_serializing_if = "is_default")]
    font: Option<Name>,
    /// How bold the characters are.
    #[serde(skip_serializing_if = "is_default")]
    weight: Option<Weight>,
    /// Whether the characters are italic.
    #[serde(skip_serializing_if = "is_default")]
    italic: Option<bool>,
}

impl TryFrom<SpanFields> for Span {
    type Error = &'static str;

    fn try_from(
        SpanFields { text, sprite, color, size, font, weight, italic }: SpanFields,
    ) -> Result<Self, Self::Error> {
        let style = SpanStyle { color, size, font, weight, italic };
        match (text, sprite) {
            (Some(text), None) => Ok(Self { content: SpanContent::Characters(text.0), style }),
            (None, Some(_)) if style != (SpanStyle { size, ..SpanStyle::default() }) => {
                Err("a sprite in a text takes only a size; leave out color, font, weight and italic")
            }
            (None, Some(name)) => Ok(Self { content: SpanContent::Sprite(name), style }),
            _ => Err("a span shows one thing; give exactly one of text and sprite"),
        }
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (text, sprite) = match &self.content {
            SpanContent::Characters(text) if is_default(&self.style) => return text.serialize(to),
            SpanContent::Characters(text) => (Some(Characters(text.clone())), None),
            SpanContent::Sprite(name) => (None, Some(name.clone())),
        };
        let SpanStyle { color, size, font, weight, italic } = self.style.clone();
        SpanFields { text, sprite, color, size, font, weight, italic }.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Span;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a string, or a span such as {"text": "hi", "color": "gold"} or {"sprite": "ball"}"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Span, E> {
                Ok(Span::plain(text))
            }

            visit_numbers_as_strings!();

            fn visit_map<A: de::MapAccess<'de>>(self, fields: A) -> Result<Span, A::Error> {
                SpanFields::deserialize(MapAccessDeserializer::new(fields))?.try_into().map_err(de::Error::custom)
            }
        }

        from.deserialize_any(Visitor)
    }
}
