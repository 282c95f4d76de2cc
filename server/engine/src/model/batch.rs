//! The operations of a batch, which change objects or play sounds.

use serde::{Deserialize, Deserializer, de};
use spritecast_values::{Fraction, Name, schema};

use super::{
    Cue, Field, Op, OpKind, Patch,
    patch::{Extension, read_extended},
};

/// One operation of a batch.
#[derive(Clone, Debug, PartialEq)]
pub enum BatchOp {
    Object(Op),
    Play(Cue),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum BatchOpKind {
    Spawn,
    Put,
    Patch,
    Upsert,
    Delete,
    Play,
}

/// The keys of an operation that are no fields of an object.
#[derive(Default)]
struct OwnKeys {
    kind: Option<BatchOpKind>,
    sound: Option<Name>,
    volume: Option<Fraction>,
}

impl Extension for OwnKeys {
    const KEYS: &[&str] = &["op", "sound", "volume"];

    fn read_value<'de, A: de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        match key {
            "op" => self.kind = map.next_value()?,
            "sound" => self.sound = map.next_value()?,
            _ => self.volume = map.next_value()?,
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for BatchOp {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (patch, OwnKeys { kind, sound, volume }) = read_extended(from)?;
        let no_kind = || de::Error::custom(r#"it has no "op"; add one of spawn, put, patch, upsert, delete and play"#);
        let kind = match kind.ok_or_else(no_kind)? {
            BatchOpKind::Play => return cue_of(patch, sound, volume).map(Self::Play).map_err(de::Error::custom),
            _ if sound.is_some() || volume.is_some() => {
                return Err(de::Error::custom(r#"an object has no sound and no volume; give them to "op": "play""#));
            }
            BatchOpKind::Spawn => OpKind::Spawn,
            BatchOpKind::Put => OpKind::Put,
            BatchOpKind::Patch => OpKind::Patch,
            BatchOpKind::Upsert => OpKind::Upsert,
            BatchOpKind::Delete => OpKind::Delete,
        };
        Ok(Self::Object(Op { kind, patch }))
    }
}

fn cue_of(Patch { id, fields }: Patch, sound: Option<Name>, volume: Option<Fraction>) -> Result<Cue, String> {
    let misplaced = |name| format!("play takes only sound, volume and viewers; leave out {name:?}");
    let mut viewers = None;
    for field in fields {
        let Field::Viewers(audience) = field else { return Err(misplaced(field.name())) };
        viewers = audience;
    }
    match (id, sound) {
        (Some(_), _) => Err(misplaced("id")),
        (None, None) => Err(r#"play has no "sound"; name one of the world's sounds"#.into()),
        (None, Some(sound)) => Ok(Cue { sound, volume, viewers }),
    }
}

schema!(BatchOp, "BatchOperation", |generator| {
    "description": "A change to an object, or a sound to play.",
    "anyOf": [generator.subschema_for::<Op>(), ({
        let mut play = Cue::json_schema(generator).to_value();
        play["properties"]["op"] = serde_json::json!({ "const": "play" });
        play["required"] = serde_json::json!(["op", "sound"]);
        play
    })],
});
