//! Writes the failures of a world's scripts to the server's log.

use std::time::{Duration, Instant};

use spritecast_engine::{EventData, EventQuery, EventType, World, spec::Name};

/// The lines of scripts whose failure one world logs in each [`SCRIPT_ERROR_PERIOD`].
const LOGGED_SCRIPT_ERRORS: usize = 32;
/// How long the same line of a script is not logged again.
const SCRIPT_ERROR_PERIOD: Duration = Duration::from_secs(10);

/// A line of a script that fails for many objects is logged once in each [`SCRIPT_ERROR_PERIOD`].
pub(super) struct ScriptLog {
    /// The number of the last event that has been looked at.
    seq: u64,
    /// How many failures it has seen.
    pub failures: u64,
    /// Each script and line that was logged lately, and when.
    recent: Vec<(Name, u32, Instant)>,
}

impl ScriptLog {
    /// Starts with a world that has just been loaded, and logs how many failures it has brought along.
    pub fn new(name: &Name, world: &World) -> Self {
        let objects = world.script_error_count();
        if objects > 0 {
            tracing::warn!(world = %name, objects, "scripts have failed; GET objects?script_error=true says why");
        }
        Self { seq: world.seq(), failures: 0, recent: Vec::new() }
    }

    /// Has the next failure of a script logged, however recent its last one is.
    pub fn forget(&mut self, script: &Name) {
        self.recent.retain(|(logged, ..)| logged != script);
    }

    /// Logs the failures since the last call.
    pub fn update(&mut self, name: &Name, world: &World) {
        let after = std::mem::replace(&mut self.seq, world.seq());
        if after == self.seq {
            return;
        }
        let query = EventQuery { after, types: vec![EventType::ScriptError], limit: usize::MAX, ..Default::default() };
        for event in world.events(&query).events {
            let EventData::ScriptError { id, script, line, message } = event.data else { continue };
            self.failures += 1;
            self.recent.retain(|(.., at)| at.elapsed() < SCRIPT_ERROR_PERIOD);
            let is_new = !self.recent.iter().any(|logged| (&logged.0, logged.1) == (&script, line));
            if is_new && self.recent.len() < LOGGED_SCRIPT_ERRORS {
                tracing::warn!(world = %name, object = %id, %script, line, error = ?message, "a script has failed");
                self.recent.push((script, line, Instant::now()));
            }
        }
    }
}
