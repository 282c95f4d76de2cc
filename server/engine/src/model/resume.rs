//! The `resume` section of an exported scene: the state, beyond the fields, that a world needs to go on exactly.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name, is_default};

use super::{
    AnimationProgress, Clock, InternalState, KeyCode, Object, ScriptError, Surfaces, TrailPoints, TweenProgress,
    ViewerDetails,
};

/// The state of a world that is not in its settings, assets, screens or objects' fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "what an export wrote here; remove it to start the scene afresh")]
pub struct Resume {
    pub(crate) version: Version,
    pub(crate) tick: Count,
    pub(crate) last_id: Count,
    pub(crate) objects: Vec<ResumedObject>,
    /// Indexes into `objects`.
    pub(crate) contacts: Vec<[u32; 2]>,
    /// The screens in order of creation, since many JSON libraries reorder the keys of the scene's own `screens`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) screens: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scripts: Option<ResumedScripts>,
    /// Why scripts are switched off, by the objects' ids.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) script_errors: BTreeMap<Name, ScriptError>,
    /// In order of arrival, the viewers that scripts may know of, and those with a camera.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) viewers: Vec<ViewerDetails>,
    /// Present if scripts use `world.time`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) clock: Option<Clock>,
}

impl Resume {
    /// Leaves out the viewers and bots, and their input.
    pub(crate) fn forget_viewers(&mut self) {
        self.viewers.clear();
        if let Some(scripts) = &mut self.scripts {
            (scripts.inputs, scripts.bots) = Default::default();
        }
    }
}

/// An object's id, its age, its `x`, `y` and `z` when the last tick began, and its progress if it has any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResumedObject(
    pub Name,
    pub Count,
    pub [Coord; 3],
    #[serde(default, skip_serializing_if = "Option::is_none")] pub Option<Box<Progress>>,
);

/// How far an object's motion, animation and tween have run, where its trail lies, and what it rests against.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Progress {
    pub clock: Count,
    pub tween: TweenProgress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trail: Option<Arc<TrailPoints>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub surfaces: Surfaces,
    #[serde(default, skip_serializing_if = "is_default")]
    pub animation: AnimationProgress,
}

impl ResumedObject {
    /// The entry of `object` at the world's `tick`.
    pub fn new(object: &Object, tick: u64) -> Self {
        // `ResumedScripts` saves the last two.
        let InternalState {
            previous: [x, y],
            previous_z,
            age,
            clock_start,
            animation_progress: animation,
            tween_progress,
            trail_points,
            surfaces,
            reason: _,
            script_status: _,
        } = object.internal_state();
        let (age, record) = (age.at(tick), &object.record);
        let has_progress = !is_default(&surfaces)
            || clock_start != 0
            || !is_default(&animation)
            || record.extra.motion.is_some()
            || tween_progress != TweenProgress::default()
            || trail_points.is_some();
        let progress = || {
            Box::new(Progress {
                clock: Count((age - clock_start) as u64),
                tween: tween_progress,
                trail: trail_points,
                surfaces,
                animation,
            })
        };
        Self(record.id.clone(), Count(age as u64), [x, y, previous_z].map(Coord), has_progress.then(progress))
    }
}

/// The state of a world's scripts. It is absent if there are none, and none has drawn a random number or marked an object.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ResumedScripts {
    /// How many random numbers have been drawn.
    pub draws: Count,
    /// The objects whose script has had its `on_spawn`.
    pub started: Vec<Name>,
    /// The objects whose script is switched off.
    #[serde(rename = "off")]
    pub failed: Vec<Name>,
    /// The objects that a script has marked to terminate.
    #[serde(rename = "ended")]
    pub terminating: Vec<Name>,
    /// The input events that wait for the next tick.
    pub inputs: Vec<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bots: Vec<ResumedBot>,
}

impl ResumedScripts {
    /// The part that a world's hash covers. The rest comes from viewers.
    pub fn hashed(&self) -> impl Serialize {
        let Self { draws, started, failed, terminating, inputs: _, bots: _ } = self;
        (draws, started, failed, terminating)
    }
}

/// A bot's name and the keys that it holds. An export has these, since a bot can go on playing in a copy of the world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResumedBot(pub Option<Name>, pub BTreeSet<KeyCode>);

/// A version of this section's format that this release can read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub(crate) struct Version(u32);

impl Version {
    pub const CURRENT: Self = Self(1);
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let Self(current) = Self::CURRENT;
        if !(1..=current).contains(&version) {
            return Err(format!(
                "this release reads version {current}, not {version}; use a newer release, or remove \"resume\" to start the scene afresh"
            ));
        }
        Ok(Self(version))
    }
}

/// A count below 2⁵³, so that counting on cannot overflow and JavaScript holds it exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub(crate) struct Count(pub u64);

impl TryFrom<u64> for Count {
    type Error = &'static str;

    fn try_from(count: u64) -> Result<Self, Self::Error> {
        (count < 1 << 53).then_some(Self(count)).ok_or("no world counts so far; export the scene again")
    }
}
