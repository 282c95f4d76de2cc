//! Reads what has been set on a world's viewers.

use std::collections::BTreeSet;

use spritecast_values::{Error, Name};

use super::World;
use crate::model::{ViewerCamera, ViewerDetails};

impl World {
    /// The viewer of this id, with what has been set on it.
    pub fn viewer(&self, id: &str) -> Result<ViewerDetails, Error> {
        self.viewers.find(id).map(|viewer| self.viewers.details(viewer))
    }

    /// What has been set on the viewer of this id, which need not be present.
    pub fn viewer_camera(&self, id: &str) -> ViewerCamera {
        self.viewers.cameras.get(id)
    }

    /// The ids of the viewers whose camera has changed since the last call.
    pub fn take_changed_cameras(&mut self) -> BTreeSet<Name> {
        self.viewers.cameras.take_changed()
    }
}
