//! Measures what this node publishes about itself with each renewal of its lease.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_runtime::{WorldRegistry, journal::Storage, limits::cores};

use crate::{limits::RENEWAL_INTERVAL, state::entry::NodeInfo};

pub struct NodeReporter {
    name: Name,
    is_relay: bool,
    worlds: Arc<WorldRegistry>,
    storage: Arc<Storage>,
    last_report_at: Instant,
    /// The time that all worlds together had spent on ticks and commands by the last report.
    last_simulation_time: Duration,
}

impl NodeReporter {
    pub fn new(name: Name, is_relay: bool, worlds: Arc<WorldRegistry>, storage: Arc<Storage>) -> Self {
        Self { name, is_relay, worlds, storage, last_report_at: Instant::now(), last_simulation_time: Duration::ZERO }
    }

    /// The node as it is now, with its load since the last report.
    pub(super) fn report(&mut self) -> NodeInfo {
        let (now, simulation_time) = (Instant::now(), self.storage.simulation_time());
        let period = (now - self.last_report_at).max(RENEWAL_INTERVAL);
        let load = (simulation_time - self.last_simulation_time).div_duration_f32(period) / cores() as f32;
        self.last_report_at = now;
        self.last_simulation_time = simulation_time;
        let budget = self.worlds.budget();
        NodeInfo {
            name: self.name.clone(),
            relay: self.is_relay,
            max_worlds: self.worlds.max_worlds(),
            is_short_of_memory: budget.total() > budget.limit() / 4 * 3,
            viewers: self.worlds.viewer_count(),
            load,
            level: FeatureLevel::LATEST,
        }
    }
}
