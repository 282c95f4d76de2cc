//! The viewers that are in a world, each with the keys and buttons that it holds. Checkpoints store these types.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spritecast_values::{CollectByInsertion, Error, ErrorKind, Name, is_default};

use super::{cameras::Cameras, pointer::Pointer};
use crate::model::{
    Input, KeyAction, KeyCode, ResumedBot, Viewer, ViewerDetails, ViewerPatch, ViewerRole, limits,
    memory::{name_bytes, tree_bytes},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ViewerState {
    name: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    role: Option<ViewerRole>,
    /// Higher for a viewer who came later.
    #[serde(default)]
    arrival: u64,
    /// The keys that are held down.
    pub keys: BTreeSet<KeyCode>,
    /// The pointer with the id 0.
    pointer: Pointer,
    /// The other pointers that the viewer has used, by their ids.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    more_pointers: BTreeMap<u32, Pointer>,
}

impl ViewerState {
    pub fn viewer(&self, id: &Name) -> Viewer {
        Viewer { id: id.clone(), name: self.name.clone(), role: self.role }
    }

    pub fn pointer_mut(&mut self, id: u32) -> &mut Pointer {
        if id == 0 { &mut self.pointer } else { self.more_pointers.entry(id).or_default() }
    }

    pub fn pointers_mut(&mut self) -> impl Iterator<Item = (u32, &mut Pointer)> {
        [(0, &mut self.pointer)].into_iter().chain(self.more_pointers.iter_mut().map(|(&id, pointer)| (id, pointer)))
    }
}

/// The serialised form is a map from the viewers' ids, without their cameras.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Viewers {
    present: BTreeMap<Name, ViewerState>,
    #[serde(skip)]
    pub cameras: Cameras,
    /// The highest `arrival`, once that has been looked for.
    #[serde(skip)]
    last_arrival: Option<u64>,
}

/// Who is there.
impl Viewers {
    /// The viewers, in order of their ids.
    pub fn list(&self) -> Vec<Viewer> {
        self.present.iter().map(|(id, state)| state.viewer(id)).collect()
    }

    /// The viewers, in order of arrival.
    pub fn by_arrival(&self) -> Vec<Viewer> {
        let mut all: Vec<_> = self.present.iter().collect();
        all.sort_by_key(|(_, state)| state.arrival);
        all.into_iter().map(|(id, state)| state.viewer(id)).collect()
    }

    pub fn find(&self, id: &str) -> Result<Viewer, Error> {
        let missing = || {
            let message = format!("there is no viewer {id:?}; it may have left, so look at the list of viewers");
            Error::new(ErrorKind::NotFound, message)
        };
        self.present.get_key_value(id).map(|(id, state)| state.viewer(id)).ok_or_else(missing)
    }

    pub fn details(&self, viewer: Viewer) -> ViewerDetails {
        ViewerDetails { bot: viewer.is_bot(), camera: self.cameras.get(&viewer.id), viewer }
    }

    /// Changes the camera of a viewer, which need not be present.
    pub fn patch(&mut self, id: &Name, patch: ViewerPatch) -> Result<(), Error> {
        let camera = patch.applied_to(self.cameras.get(id))?;
        self.cameras.set(id, camera, self.present.contains_key(id));
        Ok(())
    }

    pub fn memory(&self) -> usize {
        let held = self.present.iter().map(|(id, state)| {
            let ViewerState { name, keys, more_pointers, role: _, arrival: _, pointer: _ } = state;
            let names = [id].into_iter().chain(name).chain(keys).map(name_bytes).sum::<usize>();
            let pointers = tree_bytes(more_pointers.len(), size_of::<(u32, Pointer)>());
            names + pointers + tree_bytes(keys.len().max(1), size_of::<KeyCode>())
        });
        tree_bytes(self.present.len(), size_of::<(Name, ViewerState)>()) + held.sum::<usize>() + self.cameras.memory()
    }

    pub fn contains(&self, id: &Name) -> bool {
        self.present.contains_key(id)
    }

    /// Adds a viewer, and returns whether it is new. One that is there already takes the role.
    pub(super) fn add(&mut self, viewer: &Viewer) -> Result<bool, Error> {
        if let Some(state) = self.present.get_mut(&viewer.id) {
            state.role = viewer.role;
            return Ok(false);
        } else if self.present.len() >= limits::VIEWERS {
            let message = format!("the world is at its limit of {} viewers; try again later", limits::VIEWERS);
            return Err(Error::limit(message));
        }
        let state = ViewerState { name: viewer.name.clone(), role: viewer.role, ..ViewerState::default() };
        self.insert_last(viewer.id.clone(), state);
        Ok(true)
    }

    fn insert_last(&mut self, id: Name, state: ViewerState) {
        let highest = || self.present.values().map(|state| state.arrival).max().unwrap_or(0);
        let arrival = self.last_arrival.unwrap_or_else(highest).saturating_add(1);
        self.last_arrival = Some(arrival);
        self.cameras.viewer_joined(&id);
        self.present.insert(id, ViewerState { arrival, ..state });
    }

    pub(super) fn remove(&mut self, id: &Name) -> Option<ViewerState> {
        self.present.remove(id).inspect(|_| self.cameras.viewer_left(id))
    }

    pub(super) fn state_mut(&mut self, id: &Name) -> &mut ViewerState {
        self.present.entry(id.clone()).or_default()
    }
}

/// What they hold.
impl Viewers {
    /// Whether the viewer of this id holds a key down.
    pub fn holds(&self, id: &Name, code: &KeyCode) -> bool {
        self.present.get(id).is_some_and(|state| state.keys.contains(code))
    }

    /// The ids of the viewers that hold a key down.
    pub fn holders(&self, code: &KeyCode) -> impl Iterator<Item = &Name> {
        self.present.iter().filter(|(_, state)| state.keys.contains(code)).map(|(id, _)| id)
    }

    /// Whether an input presses a key that is held already, or releases one that is not.
    pub fn is_repeat(&self, viewer: &Viewer, input: &Input) -> bool {
        matches!(input, Input::Key { action, code, .. } if self.holds(&viewer.id, code) == (*action == KeyAction::Down))
    }

    /// The ids of the objects that are being dragged.
    pub(super) fn dragged(&self) -> impl Iterator<Item = &Name> {
        let pointers = self.present.values().flat_map(|state| state.more_pointers.values().chain([&state.pointer]));
        pointers.filter_map(Pointer::dragged)
    }
}

/// Exports, and the replacement of a world.
impl Viewers {
    /// The viewers that are bots, in the form that an export has.
    pub fn bots(&self) -> Vec<ResumedBot> {
        let bots = self.present.iter().filter(|(id, state)| state.viewer(id).is_bot());
        bots.map(|(_, state)| ResumedBot(state.name.clone(), state.keys.clone())).collect()
    }

    /// The viewers that have a stream, without their cameras.
    pub fn without_bots(&self) -> Self {
        let others = self.present.iter().filter(|(id, state)| !state.viewer(id).is_bot());
        Self {
            present: others.map(|(id, state)| (id.clone(), state.clone())).collect_by_insertion(),
            ..Self::default()
        }
    }

    /// Adds the viewers of an export, as far as the limit allows.
    pub fn resume(&mut self, viewers: Vec<ViewerDetails>) {
        for ViewerDetails { viewer, camera, bot: _ } in viewers {
            if self.add(&viewer).is_ok() {
                self.cameras.set(&viewer.id, camera, true);
            }
        }
    }

    /// Adds the bots of an export with their keys, as far as the limits allow.
    pub fn resume_bots(&mut self, bots: Vec<ResumedBot>) {
        for ResumedBot(name, keys) in bots {
            let bot = Viewer::bot(name, None);
            if self.contains(&bot.id) || self.add(&bot).is_ok() {
                self.state_mut(&bot.id).keys = keys.into_iter().take(limits::HELD_KEYS).collect_by_insertion();
            }
        }
    }

    /// Adds the viewers of another world, and returns those that were not here already, in order of arrival. Of the
    /// others, a bot stays as it is here, and a viewer with a stream keeps its camera and its place in the order.
    pub fn carry_over(&mut self, old: Self) -> Vec<Viewer> {
        let mut old: Vec<_> = old.present.into_iter().collect();
        old.sort_by_key(|(_, state)| state.arrival);
        let mut added = Vec::new();
        for (id, state) in old {
            let viewer = state.viewer(&id);
            match self.present.get_mut(&id) {
                Some(_) if viewer.is_bot() => {}
                Some(own) => *own = ViewerState { arrival: own.arrival, ..state },
                None => {
                    self.insert_last(id, state);
                    added.push(viewer);
                }
            }
        }
        added
    }
}
