//! A scene: a whole world in the form in which files, requests and exports hold it.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_audio::SoundSpec;
use spritecast_graphics::{Font, FontSpec, Sprite, SpriteSpec};
use spritecast_values::{
    Error, Name, is_default,
    json::{deserialize_shared, serialize_shared},
};

use super::{
    Background, Field, MapSpec, Navigation, Patch, Resume, Screen, ScriptBudget, ScriptSpec, Settings,
    settings::{Side, TickRate},
};

/// A scene whose sprites and fonts are decoded.
pub type LoadedScene = Scene<Sprite, Font>;

/// A world written down.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(remote = "Self", default, deny_unknown_fields, expecting = "a scene: a world's fields, sprites and objects")]
#[cfg_attr(feature = "schema", schemars(rename = "Scene", extend("examples" = [{"background": "teal", "objects": [{"sprite": "ball", "vx": 60}]}])))]
pub struct Scene<S = SpriteSpec, F = FontSpec> {
    /// Pixels. With `maps`, the default is the width of their picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Side", extend("default" = Settings::default().width)))]
    pub width: Option<Side>,
    /// Pixels. With `maps`, the default is the height of their picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Side", extend("default" = Settings::default().height)))]
    pub height: Option<Side>,
    /// Ticks a second.
    pub tick_rate: TickRate,
    /// What lies behind the objects. With `maps`, the default is the first one's colour, or else transparent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Background", extend("default" = Settings::default().background)))]
    pub background: Option<Background>,
    /// No ticks run, but commands still apply.
    pub paused: bool,
    /// Starts the random numbers of scripts.
    pub seed: i64,
    /// What viewers' gestures do to their views.
    #[serde(skip_serializing_if = "is_default")]
    pub navigation: Navigation,
    /// Work that each handler of each script has in a tick. Default 80,000,000.
    #[serde(skip_serializing_if = "is_default")]
    pub script_budget: ScriptBudget,
    /// Images, by name.
    pub sprites: BTreeMap<Name, S>,
    /// Fonts, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fonts: BTreeMap<Name, F>,
    /// Sounds, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(serialize_with = "serialize_shared", deserialize_with = "deserialize_shared")]
    pub sounds: BTreeMap<Name, SoundSpec>,
    /// Luau scripts, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(serialize_with = "serialize_shared", deserialize_with = "deserialize_shared")]
    pub scripts: BTreeMap<Name, ScriptSpec>,
    /// Layers, by name, in order of creation.
    #[serde(
        serialize_with = "write_in_order",
        deserialize_with = "read_in_order",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Screen>"))]
    pub screens: Vec<(Name, Screen)>,
    /// Maps of the Tiled editor, by name. Their layers and objects come before the scene's own objects.
    #[serde(
        serialize_with = "write_in_order",
        deserialize_with = "read_in_order",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, MapSpec>"))]
    pub maps: Vec<(Name, MapSpec)>,
    /// In spawn order.
    #[serde(deserialize_with = "read_objects")]
    pub objects: Vec<Patch>,
    /// Lets an exported world go on exactly where it was. Its content is not for other programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "serialize_shared", deserialize_with = "deserialize_shared")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<serde_json::Map<String, serde_json::Value>>"))]
    pub resume: Option<Resume>,
}

// These two, and the functions for members, are never inlined, so that rustc shares them among crates.
impl<S: Serialize, F: Serialize> Serialize for Scene<S, F> {
    #[inline(never)]
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        Self::serialize(self, to)
    }
}

impl<'de, S: Deserialize<'de>, F: Deserialize<'de>> Deserialize<'de> for Scene<S, F> {
    #[inline(never)]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize(from)
    }
}

impl<S, F> Default for Scene<S, F> {
    fn default() -> Self {
        Self { width: None, height: None, background: None, ..Self::from(Settings::default()) }
    }
}

impl<S, F> From<Settings> for Scene<S, F> {
    fn from(
        Settings { width, height, tick_rate, background, paused, seed, navigation, script_budget }: Settings,
    ) -> Self {
        Self {
            width: Some(width),
            height: Some(height),
            tick_rate,
            background: Some(background),
            paused,
            seed,
            navigation,
            script_budget,
            sprites: BTreeMap::new(),
            fonts: BTreeMap::new(),
            sounds: BTreeMap::new(),
            scripts: BTreeMap::new(),
            screens: Vec::new(),
            maps: Vec::new(),
            objects: Vec::new(),
            resume: None,
        }
    }
}

impl<S, F> Scene<S, F> {
    pub(crate) fn settings(&self) -> Settings {
        let (Self { tick_rate, paused, seed, navigation, script_budget, .. }, defaults) = (self, Settings::default());
        Settings {
            width: self.width.unwrap_or(defaults.width),
            height: self.height.unwrap_or(defaults.height),
            background: self.background.clone().unwrap_or(defaults.background),
            tick_rate: *tick_rate,
            paused: *paused,
            seed: *seed,
            navigation: *navigation,
            script_budget: *script_budget,
        }
    }

    /// The same scene with its sprites and fonts in another form: decoded, or encoded again.
    pub fn convert<S2, F2>(
        self,
        mut sprite: impl FnMut(S) -> Result<S2, Error>,
        mut font: impl FnMut(F) -> Result<F2, Error>,
    ) -> Result<Scene<S2, F2>, Error> {
        let empty = Scene::from(self.settings());
        Ok(Scene {
            sprites: convert_all(self.sprites, &mut sprite).map_err(|error| error.at("sprites"))?,
            fonts: convert_all(self.fonts, &mut font).map_err(|error| error.at("fonts"))?,
            sounds: self.sounds,
            scripts: self.scripts,
            width: self.width,
            height: self.height,
            background: self.background,
            screens: self.screens,
            maps: self.maps,
            objects: self.objects,
            resume: self.resume,
            ..empty
        })
    }
}

/// Converts each value of a map. An error gets the key as its place.
#[inline(never)]
pub(crate) fn convert_all<A, B>(
    all: BTreeMap<Name, A>,
    convert: &mut dyn FnMut(A) -> Result<B, Error>,
) -> Result<BTreeMap<Name, B>, Error> {
    let mut converted = BTreeMap::new();
    for (name, one) in all {
        let one = convert(one).map_err(|error| error.at(&name))?;
        converted.insert(name, one);
    }
    Ok(converted)
}

#[inline(never)]
fn write_in_order<S: Serializer, T: Serialize>(entries: &[(Name, T)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|(name, value)| (name, value)))
}

/// Reads a list that may be very long into as little memory as it can: no object has spare room, and those that name the same
/// sprite or script share that name if it is long.
#[inline(never)]
fn read_objects<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Patch>, D::Error> {
    struct Visitor;

    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Vec<Patch>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a sequence")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let (mut objects, mut names) = (Vec::new(), HashSet::default());
            while let Some(object) = list.next_element()? {
                objects.push(compacted(object, &mut names));
            }
            Ok(objects)
        }
    }

    from.deserialize_seq(Visitor)
}

fn compacted(mut object: Patch, names: &mut HashSet<Name>) -> Patch {
    for field in &mut object.fields {
        if let Field::Sprite(Some(name)) | Field::Script(Some(name)) = field
            && name.is_on_heap()
        {
            match names.get(name) {
                Some(known) => *name = known.clone(),
                None => _ = names.insert(name.clone()),
            }
        }
    }
    // An allocator may keep a block that shrinks by less than half, so the fields move to a new one.
    let mut fields = Vec::with_capacity(object.fields.len());
    fields.append(&mut object.fields);
    Patch { fields, ..object }
}

/// Reads a map as a list, to keep the order of its entries.
#[inline(never)]
fn read_in_order<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<(Name, T)>, D::Error> {
    struct Visitor<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
        type Value = Vec<(Name, T)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("entries by name")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    from.deserialize_map(Visitor(PhantomData))
}

#[cfg(test)]
mod tests {
    use super::Scene;

    #[test]
    fn an_error_names_the_place_the_cause_and_the_cure() {
        for (json, expected) in [
            (r#"{"objects": [{}, {"sprit": 1}]}"#, r#"objects[1].sprit: unknown field; did you mean "sprite"?"#),
            (r#"{"objects": [{"x": "1px"}]}"#, r#"objects[0].x: the string "1px" does not fit here; use a number"#),
            (r#"{"objects": [{"x": 1, "x": 2}]}"#, "objects[0].x: this field is given twice; keep one"),
            (r#"{"objects": [{"anchor": [1]}]}"#, "objects[0].anchor: a list of 1 does not fit here; use a list of 2"),
            (r#"{"objects": [{"collide": "bx"}]}"#, r#"objects[0].collide: unknown value "bx"; did you mean "box"?"#),
            (
                r#"{"objects": [{"motion": {"kind": "wave", "center": 1, "amplitude": "a", "wavelength": 9}}]}"#,
                r#"objects[0].motion.amplitude: the string "a" does not fit here; use a number"#,
            ),
            (
                r#"{"objects": [{"motion": {"center": 1, "kind": "wav"}}]}"#,
                r#"objects[0].motion.kind: unknown value "wav"; did you mean "wave"?"#,
            ),
            (
                r#"{"objects": [{"on_collision": "stp"}]}"#,
                r#"objects[0].on_collision: unknown value "stp"; did you mean "stop"?"#,
            ),
            (r#"{"paused": 1}"#, "paused: 1 does not fit here; use true or false"),
        ] {
            let parsed = spritecast_values::parse::<Scene, _>(&mut serde_json::Deserializer::from_str(json));
            assert_eq!(parsed.unwrap_err().to_string(), expected);
        }
    }
}
