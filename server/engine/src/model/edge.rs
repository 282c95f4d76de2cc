//! The field `edge`: what an object does at the edges of the world.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{is_default, schema};

/// What an object does at one edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", schemars(description = "What an object does at an edge of the world."))]
pub enum Edge {
    /// It flies on.
    #[default]
    Pass,
    /// It turns round.
    Bounce,
    /// It comes in on the other side once it is wholly outside.
    Wrap,
    /// It stays at the edge.
    Stop,
    /// It is terminated once it is wholly outside.
    Terminate,
}

/// An [`Edge`] for each side: `[[left, right], [top, bottom]]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edges(pub(crate) [[Edge; 2]; 2]);

/// A rule for each side. A side that is left out is `pass`.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Sides {
    #[serde(skip_serializing_if = "is_default")]
    left: Edge,
    #[serde(skip_serializing_if = "is_default")]
    right: Edge,
    #[serde(skip_serializing_if = "is_default")]
    top: Edge,
    #[serde(skip_serializing_if = "is_default")]
    bottom: Edge,
}

impl Serialize for Edges {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let [[left, right], [top, bottom]] = self.0;
        if self.0 == [[left; 2]; 2] { left.serialize(to) } else { Sides { left, right, top, bottom }.serialize(to) }
    }
}

impl<'de> Deserialize<'de> for Edges {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Edges;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"pass, bounce, wrap, stop or terminate, or one for each side as in {"top": "bounce"}"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Edges, E> {
                Edge::deserialize(de::value::StrDeserializer::new(text)).map(|edge| Edges([[edge; 2]; 2]))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Edges, A::Error> {
                let sides = Sides::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(Edges([[sides.left, sides.right], [sides.top, sides.bottom]]))
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Edges, "Edges", |generator| {
    "anyOf": [generator.subschema_for::<Edge>(), generator.subschema_for::<Sides>()],
});
