//! What a world reports about itself, for its status and for the metrics.

use std::num::NonZeroU64;
use std::time::Duration;

use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};
use spritecast_engine::{
    Snapshot,
    spec::{Name, Navigation, Settings},
};

/// A world's own fields, and how it is doing.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    /// Its name.
    pub name: Name,
    #[serde(flatten)]
    pub settings: Settings,
    /// What viewers' gestures do to their views.
    pub navigation: Navigation,
    /// The last tick that has begun.
    pub tick: u64,
    /// The number of its newest event.
    pub seq: u64,
    /// How many objects it has. Below the role `control`, private ones are not counted.
    pub object_count: usize,
    /// Only with the role `control`, and if it has any: how many of them are private.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_count: Option<usize>,
    /// How many streams are open on it.
    pub viewer_count: usize,
    /// How many objects have a script that has failed.
    pub script_errors: usize,
    /// Only with the role `control`, and if there are any: how many of those are private. Other roles count none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_script_errors: Option<usize>,
    /// Only in the answer of a step in which scripts have failed: how many, even if their objects have left since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_script_errors: Option<NonZeroU64>,
    /// Ticks that were given up because it fell more than 250 ms behind.
    pub late_ticks: u64,
    /// Only in a cluster: the node that owns it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// Only in the list of worlds, for one that has stopped on an internal error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// Only with `?hash=true`. It covers all simulated state, so with private objects it needs the role `control`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl Status {
    /// Leaves out what tells of private objects.
    pub(crate) fn hide_private(&mut self) {
        self.object_count -= self.private_count.take().unwrap_or(0);
        self.script_errors -= self.private_script_errors.take().unwrap_or(0);
    }

    /// The same for a status as JSON, which may come from a node of another release.
    pub(crate) fn hide_private_in(json: Box<RawValue>) -> Box<RawValue> {
        let Ok(Value::Object(mut status)) = serde_json::from_str(json.get()) else { return json };
        if !status.contains_key("private_count") {
            return json;
        }
        for (total, private) in [("object_count", "private_count"), ("script_errors", "private_script_errors")] {
            let private = status.remove(private).and_then(|count| count.as_u64()).unwrap_or(0);
            if let Some(total) = status.get_mut(total) {
                *total = total.as_u64().unwrap_or(0).saturating_sub(private).into();
            }
        }
        to_raw_value(&status).expect("a status is plain JSON")
    }
}

/// A status without its hash. Hashing is slow, so it is done from a snapshot, away from the world's thread.
pub(crate) struct UnhashedStatus {
    pub status: Status,
    /// Present if the caller wants the hash.
    pub snapshot: Option<Box<Snapshot>>,
}

/// The ticks that a world has run on this server, and how long they took together.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickStats {
    pub ticks: u64,
    pub time: Duration,
}

/// The figures of one world in a scrape of the metrics.
#[derive(Clone, Debug)]
pub struct WorldMetrics {
    pub status: Status,
    pub tick_stats: TickStats,
    pub contacts: usize,
    /// The bytes that the world has reserved from the memory budget.
    pub memory: usize,
    /// The world neither ticks nor takes writes until its store answers.
    pub waits_for_store: bool,
}
