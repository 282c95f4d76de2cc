//! The viewers that are in a world, each with the keys and buttons that it holds. Checkpoints store these types.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spritecast_values::{Error, Name};

use super::pointer::Pointer;
use crate::model::{
    Input, KeyAction, KeyCode, ResumedBot, Viewer, limits,
    memory::{name_bytes, tree_bytes},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ViewerState {
    pub name: Option<Name>,
    /// The keys that are held down.
    pub keys: BTreeSet<KeyCode>,
    pub pointer: Pointer,
}

/// By the viewer's id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Viewers(BTreeMap<Name, ViewerState>);

impl Viewers {
    /// The viewers, in order of their ids.
    pub fn list(&self) -> Vec<Viewer> {
        self.0.iter().map(|(id, state)| Viewer { id: id.clone(), name: state.name.clone() }).collect()
    }

    pub fn memory(&self) -> usize {
        let held = self.0.iter().map(|(id, ViewerState { name, keys, pointer: _ })| {
            let names = [id].into_iter().chain(name).chain(keys).map(name_bytes).sum::<usize>();
            names + tree_bytes(keys.len().max(1), size_of::<KeyCode>())
        });
        tree_bytes(self.0.len(), size_of::<(Name, ViewerState)>()) + held.sum::<usize>()
    }

    pub fn contains(&self, id: &Name) -> bool {
        self.0.contains_key(id)
    }

    /// Whether the viewer of this id holds a key down.
    pub fn holds(&self, id: &Name, code: &KeyCode) -> bool {
        self.0.get(id).is_some_and(|state| state.keys.contains(code))
    }

    /// The ids of the viewers that hold a key down.
    pub fn holders(&self, code: &KeyCode) -> impl Iterator<Item = &Name> {
        self.0.iter().filter(|(_, state)| state.keys.contains(code)).map(|(id, _)| id)
    }

    /// Whether an input presses a key that is held already, or releases one that is not.
    pub fn is_repeat(&self, viewer: &Viewer, input: &Input) -> bool {
        matches!(input, Input::Key { action, code } if self.holds(&viewer.id, code) == (*action == KeyAction::Down))
    }

    /// The viewers that are bots, in the form that an export has.
    pub fn bots(&self) -> Vec<ResumedBot> {
        let bots = self.0.iter().filter(|(id, state)| **id == Viewer::bot(state.name.clone()).id);
        bots.map(|(_, state)| ResumedBot(state.name.clone(), state.keys.clone())).collect()
    }

    /// The viewers that have a stream.
    pub fn without_bots(&self) -> Self {
        let others = self.0.iter().filter(|(id, state)| **id != Viewer::bot(state.name.clone()).id);
        Self(others.map(|(id, state)| (id.clone(), state.clone())).collect())
    }

    /// The bots of an export, cut to the limits.
    pub fn from_bots(bots: Vec<ResumedBot>) -> Self {
        let entry = |ResumedBot(name, keys)| {
            let (Viewer { id, name }, keys) = (Viewer::bot(name), keys.into_iter().take(limits::HELD_KEYS).collect());
            (id, ViewerState { name, keys, ..ViewerState::default() })
        };
        Self(bots.into_iter().take(limits::VIEWERS).map(entry).collect())
    }

    /// Adds the viewers of a world that has been replaced, unless their ids are here already.
    pub fn carry_over(&mut self, old: Self) {
        for (id, state) in old.0 {
            self.0.entry(id).or_insert(state);
        }
    }

    /// Adds a viewer, and returns whether it is new.
    pub(super) fn add(&mut self, viewer: &Viewer) -> Result<bool, Error> {
        if self.0.contains_key(&viewer.id) {
            return Ok(false);
        } else if self.0.len() >= limits::VIEWERS {
            let message = format!("the world is at its limit of {} viewers; try again later", limits::VIEWERS);
            return Err(Error::limit(message));
        }
        self.0.insert(viewer.id.clone(), ViewerState { name: viewer.name.clone(), ..ViewerState::default() });
        Ok(true)
    }

    pub(super) fn remove(&mut self, id: &Name) -> Option<ViewerState> {
        self.0.remove(id)
    }

    pub(super) fn state_mut(&mut self, id: &Name) -> &mut ViewerState {
        self.0.entry(id.clone()).or_default()
    }
}
