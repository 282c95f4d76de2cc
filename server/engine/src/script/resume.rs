//! What scripts add to a world's state, beside the fields of its objects.

use serde::{Deserialize, Serialize};

use super::{Scripts, limits::QUEUED_INPUTS};
use crate::{
    Reason, World,
    input::{ResumedBot, Viewers},
    object::Object,
    snapshot::Count,
    spec::Name,
};

/// How far an object has come with its script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScriptRun {
    /// `on_spawn` has run to its end, if there is one.
    pub has_started: bool,
    /// A handler has failed.
    pub is_off: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScriptsResume {
    draws: Count,
    started: Vec<Name>,
    off: Vec<Name>,
    /// The objects that a script has marked to terminate.
    ended: Vec<Name>,
    /// These two come from viewers, so no hash covers them.
    inputs: Vec<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bots: Vec<ResumedBot>,
}

impl ScriptsResume {
    /// Nothing, for a world that has never had a script.
    pub fn of(scripts: &Scripts, objects: &[Object], viewers: &Viewers) -> Option<Self> {
        let ids = |wanted: fn(&Object) -> bool| {
            objects.iter().filter(|object| wanted(object)).map(|object| object.record.id.clone()).collect::<Vec<_>>()
        };
        let ended = ids(|object| object.record.terminate && object.record.reason == Reason::Script);
        (!scripts.sources.is_empty() || scripts.draws > 0 || !ended.is_empty()).then(|| Self {
            draws: Count(scripts.draws),
            started: ids(|object| object.record.extra.script_run.has_started),
            off: ids(|object| object.record.extra.script_run.is_off),
            ended,
            inputs: scripts.inputs.iter().cloned().collect(),
            bots: viewers.bots(),
        })
    }

    /// The part that a hash covers.
    pub fn simulated(&self) -> impl Serialize {
        (self.draws, &self.started, &self.off, &self.ended)
    }
}

impl World {
    pub(crate) fn resume_scripts(&mut self, resume: ScriptsResume) {
        self.scripts.draws = resume.draws.0;
        if !self.scripts.sources.is_empty() {
            self.scripts.inputs = resume.inputs.into_iter().take(QUEUED_INPUTS).collect();
            self.viewers = Viewers::of_bots(resume.bots);
        }
        let slots = |ids: Vec<Name>| ids.iter().filter_map(|id| self.objects.find(id)).collect::<Vec<_>>();
        let [started, off, ended] = [resume.started, resume.off, resume.ended].map(slots);
        started.into_iter().for_each(|slot| self.set_started(slot, true));
        ended.into_iter().for_each(|slot| self.objects.record_mut(slot).reason = Reason::Script);
        off.into_iter().for_each(|slot| self.switch_off(slot));
    }
}
