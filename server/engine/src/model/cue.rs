//! A cue: one playing of a sound.

use serde::{Deserialize, Serialize};
use spritecast_values::{Fraction, Name};

use super::ViewerIds;

/// Plays a sound once, with the next frame. It changes nothing in the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a cue, such as {"sound": "ding", "volume": 0.5}"#)]
pub struct Cue {
    /// One of the world's sounds.
    pub sound: Name,
    /// From 0 to 1. Default 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume: Option<Fraction>,
    /// Only these viewers hear it. Default all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub viewers: Option<ViewerIds>,
}
