//! The fields that one write gives for one object: a patch, and the operations and stamps that are made of one.

use std::{fmt, marker::PhantomData, sync::LazyLock};

#[cfg(feature = "schema")]
use schemars::{JsonSchema, SchemaGenerator};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed, IgnoredAny},
    ser::SerializeMap,
};
use spritecast_values::{Name, schema};

use super::Field;

/// An object as it is written: only the fields that were given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patch {
    /// The object's id. A spawn without an id gets a generated one.
    pub id: Option<Name>,
    /// No field appears twice.
    pub(crate) fields: Vec<Field>,
}

/// One change to one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    /// What to do.
    pub kind: OpKind,
    /// To which object, and with which fields.
    pub patch: Patch,
}

/// What to do with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OpKind {
    /// Creates it. Its id must be free.
    Spawn,
    /// Creates it, or resets it to these fields.
    Put,
    /// Replaces the named fields.
    Patch,
    /// Patches it, or spawns it if it is absent.
    Upsert,
    /// Terminates it at once.
    Delete,
}

/// A look to paint onto a sprite.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub(crate) erase: bool,
    pub(crate) patch: Patch,
}

/// The keys that may stand beside an object's fields, with the values that have been read for them.
pub(super) trait Extension: Default {
    const KEYS: &[&str];

    fn read_value<'de, A: de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;
}

impl Extension for () {
    const KEYS: &[&str] = &[];

    fn read_value<'de, A: de::MapAccess<'de>>(&mut self, _: &str, _: &mut A) -> Result<(), A::Error> {
        Ok(())
    }
}

impl Extension for Option<OpKind> {
    const KEYS: &[&str] = &["op"];

    fn read_value<'de, A: de::MapAccess<'de>>(&mut self, _: &str, map: &mut A) -> Result<(), A::Error> {
        map.next_value().map(|kind| *self = kind)
    }
}

#[derive(Default)]
struct Erase(Option<bool>);

impl Extension for Erase {
    const KEYS: &[&str] = &["erase"];

    fn read_value<'de, A: de::MapAccess<'de>>(&mut self, _: &str, map: &mut A) -> Result<(), A::Error> {
        map.next_value().map(|erase| self.0 = erase)
    }
}

/// Reads an object's fields, and the keys of `X` among them.
pub(super) fn read_extended<'de, X: Extension, D: Deserializer<'de>>(from: D) -> Result<(Patch, X), D::Error> {
    from.deserialize_map(FieldsVisitor(PhantomData))
}

enum Key {
    Id,
    State,
    Extension(&'static str),
    Field(&'static str),
}

/// Reads a key. It holds the [`Extension::KEYS`].
struct KeySeed(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KeySeed {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Key, D::Error> {
        from.deserialize_str(self)
    }
}

impl de::Visitor<'_> for KeySeed {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Key, E> {
        static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| [&["id"], Field::NAMES].concat());
        match name {
            "id" => Ok(Key::Id),
            "state" => Ok(Key::State),
            _ => {
                let find = |names: &[&'static str]| names.iter().copied().find(|known| *known == name);
                let key = find(self.0).map(Key::Extension).or_else(|| find(Field::NAMES).map(Key::Field));
                key.ok_or_else(|| E::unknown_field(name, &KNOWN))
            }
        }
    }
}

/// Reads the value of the field of this name.
struct FieldSeed(&'static str);

impl<'de> DeserializeSeed<'de> for FieldSeed {
    type Value = Field;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Field, D::Error> {
        Field::parse(self.0, from)
    }
}

struct FieldsVisitor<X>(PhantomData<X>);

impl<'de, X: Extension> de::Visitor<'de> for FieldsVisitor<X> {
    type Value = (Patch, X);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"an object's fields, such as {"sprite": "ball", "x": 100}"#)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut patch, mut extension) = (Patch::default(), X::default());
        while let Some(key) = map.next_key_seed(KeySeed(X::KEYS))? {
            match key {
                Key::Id if patch.id.is_some() => return Err(de::Error::duplicate_field("id")),
                Key::Id => patch.id = map.next_value()?,
                Key::State => drop(map.next_value::<IgnoredAny>()?),
                Key::Extension(key) => extension.read_value(key, &mut map)?,
                Key::Field(name) if patch.fields.iter().any(|field| field.name() == name) => {
                    return Err(de::Error::duplicate_field(name));
                }
                Key::Field(name) => patch.fields.push(map.next_value_seed(FieldSeed(name))?),
            }
        }
        if patch.fields.iter().filter(|field| field.sets_look()).count() > 1 {
            return Err(de::Error::custom("an object has one look; give only one of sprite, text, shape and tiles"));
        }
        Ok((patch, extension))
    }
}

impl<'de> Deserialize<'de> for Patch {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        read_extended(from).map(|(patch, ())| patch)
    }
}

impl<'de> Deserialize<'de> for Op {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (patch, kind) = read_extended::<Option<OpKind>, D>(from)?;
        Ok(Self { kind: kind.ok_or_else(|| de::Error::missing_field("op"))?, patch })
    }
}

impl<'de> Deserialize<'de> for Stamp {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (patch, Erase(erase)) = read_extended(from)?;
        Ok(Self { erase: erase.unwrap_or(false), patch })
    }
}

impl Patch {
    /// Adds a field, in place of any that has its name.
    pub fn set(&mut self, field: Field) {
        self.fields.retain(|given| given.name() != field.name());
        self.fields.push(field);
    }

    /// The fields that were given, in their order.
    pub fn into_fields(self) -> Vec<Field> {
        self.fields
    }

    /// Serialises the id and the fields as a map, and after them the entry `more`.
    pub(crate) fn serialize_with<S: Serializer>(
        &self,
        more: Option<(&str, impl Serialize)>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        if let Some(id) = &self.id {
            map.serialize_entry("id", id)?;
        }
        self.fields.iter().try_for_each(|field| field.serialize_into(&mut map))?;
        if let Some((key, value)) = more {
            map.serialize_entry(key, &value)?;
        }
        map.end()
    }

    /// The JSON Schemas of the id, of the fields, and of one more `key` whose type is `X`.
    #[cfg(feature = "schema")]
    pub(crate) fn properties<X: JsonSchema>(
        key: &str,
        generator: &mut SchemaGenerator,
    ) -> serde_json::Map<String, serde_json::Value> {
        let mut properties = Field::schemas(generator);
        properties.insert("id".into(), generator.subschema_for::<Option<Name>>().into());
        properties.insert(key.into(), generator.subschema_for::<X>().into());
        properties
            .entry("state")
            .or_insert(serde_json::json!({ "description": "Ignored, so that what was read can be written." }));
        properties
    }
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.serialize_with(None::<(&str, ())>, to)
    }
}

impl Serialize for Op {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.patch.serialize_with(Some(("op", self.kind)), to)
    }
}

impl Serialize for Stamp {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.patch.serialize_with(self.erase.then_some(("erase", true)), to)
    }
}

schema!(Patch, "ObjectFields", |generator| {
    "description": "The fields of an object. `null` restores a default.",
    "type": "object",
    "properties": Patch::properties::<Option<Name>>("id", generator),
    "additionalProperties": false,
    "examples": [{ "sprite": "ball", "x": 100, "y": 80, "vx": 120, "edge": "bounce" }],
});

schema!(Op, "Operation", |generator| {
    "description": "An object's fields, and what to do with them.",
    "type": "object",
    "properties": Patch::properties::<OpKind>("op", generator),
    "required": ["op"],
    "additionalProperties": false,
    "examples": [{ "op": "upsert", "id": "score", "text": "2 : 1" }],
});

schema!(Stamp, "Stamp", |generator| {
    "description": "A look and its place: an object without behaviour. With `erase` it rubs out.",
    "type": "object",
    "properties": Patch::properties::<Option<bool>>("erase", generator),
    "additionalProperties": false,
    "examples": [{ "shape": { "line": [[0, 0], [80, 40]] }, "stroke": "red", "stroke_width": 4 }],
});
