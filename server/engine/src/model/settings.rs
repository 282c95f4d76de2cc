//! A world's settings: its size, tick rate, background, pause and seed.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use spritecast_values::{Color, Name, Whole, is_default};

use super::{
    Navigation, limits,
    partial::{assign, nullable},
};

pub(super) type Side = Whole<1, { limits::WORLD_SIDE }>;
pub(super) type TickRate = Whole<1, { limits::TICK_RATE }>;

/// A world's own fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Settings {
    /// Pixels.
    pub width: Side,
    /// Pixels.
    pub height: Side,
    /// Ticks a second.
    pub tick_rate: TickRate,
    /// What lies behind the objects.
    pub background: Background,
    /// No ticks run, but commands still apply.
    pub paused: bool,
    /// Starts the random numbers of scripts.
    pub seed: i64,
    /// Left out of the serialised form, on which the hashes of released worlds depend.
    #[serde(skip)]
    pub navigation: Navigation,
    /// Work that each handler of each script has in a tick. Absent at its default, which is 80,000,000.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub script_budget: ScriptBudget,
}

/// The work that each handler of each script has in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct ScriptBudget(pub Whole<1_000_000, 4_000_000_000>);

impl Default for ScriptBudget {
    fn default() -> Self {
        Self(Whole(limits::SCRIPT_BUDGET))
    }
}

impl Settings {
    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        [self.width.get(), self.height.get()]
    }
}

impl Default for Settings {
    fn default() -> Self {
        let background = Background::Color(Color::BLACK);
        Self {
            width: Whole(800),
            height: Whole(600),
            tick_rate: Whole(60),
            background,
            paused: false,
            seed: 0,
            navigation: Navigation::Auto,
            script_budget: ScriptBudget::default(),
        }
    }
}

/// The fields of a world to change. `null` restores a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a world's fields")]
#[cfg_attr(feature = "schema", schemars(extend("examples" = [{"paused": true}])))]
pub struct SettingsPatch {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    width: Option<Option<Side>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    height: Option<Option<Side>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    tick_rate: Option<Option<TickRate>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    background: Option<Option<Background>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    paused: Option<Option<bool>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    seed: Option<Option<i64>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub(super) navigation: Option<Option<Navigation>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub(super) script_budget: Option<Option<ScriptBudget>>,
}

impl SettingsPatch {
    /// A patch that only pauses or resumes.
    pub fn pause(paused: bool) -> Self {
        Self { paused: Some(Some(paused)), ..Self::default() }
    }

    pub(crate) fn applied_to(self, mut settings: Settings) -> Settings {
        let default = Settings::default();
        assign(&mut settings.width, self.width, default.width);
        assign(&mut settings.height, self.height, default.height);
        assign(&mut settings.tick_rate, self.tick_rate, default.tick_rate);
        assign(&mut settings.background, self.background, default.background);
        assign(&mut settings.paused, self.paused, default.paused);
        assign(&mut settings.seed, self.seed, default.seed);
        assign(&mut settings.navigation, self.navigation, default.navigation);
        assign(&mut settings.script_budget, self.script_budget, default.script_budget);
        settings
    }
}

/// A colour, which may be transparent, or a sprite tiled from 0,0.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
pub enum Background {
    /// One colour.
    Color(Color),
    /// A sprite, repeated.
    Tiled {
        /// The sprite's name.
        sprite: Name,
    },
}

impl<'de> Deserialize<'de> for Background {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Tiled {
            sprite: Name,
        }

        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Background;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a colour, or {"sprite": NAME}"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Background, E> {
                text.parse().map(Background::Color).map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Background, A::Error> {
                let Tiled { sprite } = Tiled::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(Background::Tiled { sprite })
            }
        }

        from.deserialize_any(Visitor)
    }
}
