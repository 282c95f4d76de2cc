//! The stops of a gradient as they are written, and the offsets of those that name none.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IntoDeserializer},
};
use serde_json::Value;
use spritecast_values::{Color, Fraction, schema};

/// A colour, and perhaps how far along its gradient it lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ColorStop {
    pub offset: Option<Fraction>,
    pub color: Color,
}

/// The offset of each stop, by the rules of CSS: the ends default to 0 and 1, no offset is below an earlier one, and the
/// stops without one are spread evenly between their neighbours.
pub(crate) fn resolved_offsets(stops: &[ColorStop]) -> Vec<f64> {
    let mut offsets = vec![stops[0].offset.map_or(0.0, Fraction::get)];
    for (index, stop) in stops.iter().enumerate().skip(1) {
        let Some(offset) = stop.offset.or((index + 1 == stops.len()).then_some(Fraction(1.0))) else { continue };
        let (last, steps) = (offsets[offsets.len() - 1], index + 1 - offsets.len());
        let end = offset.0.max(last);
        offsets.extend((1..steps).map(|step| (last + (end - last) * step as f64 / steps as f64).min(end)));
        offsets.push(end);
    }
    offsets
}

/// A colour, and where it lies.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(inline))]
struct StopFields {
    color: Color,
    #[serde(default, alias = "at", alias = "position")]
    offset: Option<Fraction>,
}

impl Serialize for ColorStop {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.offset {
            Some(offset) => (offset, self.color).serialize(to),
            None => self.color.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for ColorStop {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = ColorStop;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a colour, or an offset and a colour such as [0.3, "teal"]"#)
            }

            /// Also accepts CSS's `teal 30%`.
            fn visit_str<E: de::Error>(self, text: &str) -> Result<ColorStop, E> {
                let parts = text.trim_end().strip_suffix('%').and_then(|rest| rest.rsplit_once(' '));
                let placed = parts.and_then(|(color, percent)| Some((color, percent.parse::<f64>().ok()? / 100.0)));
                let offset =
                    placed.map(|(_, offset)| Fraction::deserialize(IntoDeserializer::<E>::into_deserializer(offset)));
                let color = placed.map_or(text, |(color, _)| color).parse().map_err(E::custom)?;
                Ok(ColorStop { offset: offset.transpose()?, color })
            }

            /// Accepts either order.
            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<ColorStop, A::Error> {
                let [first, second] = <[Value; 2]>::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                let pair = if first.is_string() { [second, first] } else { [first, second] };
                let (offset, color) = Deserialize::deserialize(Value::Array(pair.into())).map_err(de::Error::custom)?;
                Ok(ColorStop { offset: Some(offset), color })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<ColorStop, A::Error> {
                let StopFields { color, offset } =
                    Deserialize::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(ColorStop { offset, color })
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(ColorStop, "ColorStop", |generator| {
    "description": "A colour, or `[offset, colour]` with an offset from 0 to 1.",
    "anyOf": [
        generator.subschema_for::<Color>(),
        {
            "type": "array",
            "items": { "anyOf": [generator.subschema_for::<Fraction>(), generator.subschema_for::<Color>()] },
            "minItems": 2,
            "maxItems": 2,
        },
        generator.subschema_for::<StopFields>(),
    ],
});
