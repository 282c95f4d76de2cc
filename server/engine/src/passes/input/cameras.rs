//! The cameras that have been set on a world's viewers. That of a viewer who leaves is kept for its return.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use spritecast_values::Name;

use crate::model::{
    ViewerCamera, limits,
    memory::{name_bytes, tree_bytes},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cameras {
    /// By the viewer's id. None is the default.
    by_viewer: BTreeMap<Name, ViewerCamera>,
    /// The viewers in `by_viewer` who have left, the earliest first.
    departed: VecDeque<Name>,
    /// The present viewers whose camera has changed since [`Self::take_changed`].
    #[serde(skip)]
    changed: BTreeSet<Name>,
}

impl Cameras {
    pub fn is_empty(&self) -> bool {
        self.by_viewer.is_empty()
    }

    pub fn memory(&self) -> usize {
        let names = self.by_viewer.iter().flat_map(|(id, camera)| [id].into_iter().chain(&camera.follow));
        tree_bytes(self.by_viewer.len(), size_of::<(Name, ViewerCamera)>())
            + (self.departed.capacity() + 2 * self.changed.len()) * size_of::<Name>()
            + names.map(name_bytes).sum::<usize>()
    }

    pub fn get(&self, id: &str) -> ViewerCamera {
        self.by_viewer.get(id).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, id: &Name, camera: ViewerCamera, is_present: bool) {
        if camera == self.get(id) {
            return;
        } else if camera == ViewerCamera::default() {
            self.by_viewer.remove(id);
        } else {
            self.by_viewer.insert(id.clone(), camera);
        }
        if is_present {
            self.changed.insert(id.clone());
        } else {
            self.viewer_left(id);
        }
    }

    pub fn viewer_joined(&mut self, id: &Name) {
        if self.by_viewer.contains_key(id) {
            self.departed.retain(|other| other != id);
        }
    }

    pub fn viewer_left(&mut self, id: &Name) {
        self.changed.remove(id);
        self.departed.retain(|other| other != id);
        if self.by_viewer.contains_key(id) {
            self.departed.push_back(id.clone());
        }
        if self.departed.len() > limits::KEPT_CAMERAS
            && let Some(earliest) = self.departed.pop_front()
        {
            self.by_viewer.remove(&earliest);
        }
    }

    pub fn take_changed(&mut self) -> BTreeSet<Name> {
        std::mem::take(&mut self.changed)
    }
}
