//! What one tick or command was refused because the server was short of memory. A journal stores it for the replay.

use serde::{Deserialize, Serialize};

/// The refusals of one tick or command. The field names are part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shortage {
    /// The calls of scripts that were refused, as ranges `[first, end]` in ascending order, without their ends. The
    /// calls that may take memory count from 0 in each tick or command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<[u32; 2]>,
    /// The lowered limit on the collision pass's work, if the pass reached it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) collision_work: Option<usize>,
}

impl Shortage {
    /// Adds a call that is later than all so far.
    pub(crate) fn add_call(&mut self, call: u32) {
        match self.calls.last_mut() {
            Some([_, end]) if *end == call => *end += 1,
            _ => self.calls.push([call, call + 1]),
        }
    }

    pub(crate) fn has_call(&self, call: u32) -> bool {
        let index = self.calls.partition_point(|&[_, end]| end <= call);
        self.calls.get(index).is_some_and(|&[first, _]| first <= call)
    }
}
