//! What a running script can read and change of its world's viewers.

use spritecast_values::{Error, Name};

use super::ScriptHost;
use crate::model::{FeatureLevel, ViewerDetails, ViewerPatch};

impl ScriptHost<'_> {
    /// The ids of the viewers, in order of arrival.
    pub fn viewer_ids(&mut self) -> Vec<Name> {
        self.store.raise_feature_level(FeatureLevel::V2);
        self.viewers.by_arrival().into_iter().map(|viewer| viewer.id).collect()
    }

    /// The viewer of this id. A handler of input finds the viewer of its event, even if that has left since.
    pub fn viewer(&mut self, id: &Name) -> Result<ViewerDetails, Error> {
        self.store.raise_feature_level(FeatureLevel::V2);
        let sender = || self.state.sender.clone().filter(|sender| sender.id == *id);
        let viewer = self.viewers.find(id).or_else(|missing| sender().ok_or(missing))?;
        Ok(self.viewers.details(viewer))
    }

    /// Changes the fields of a viewer that [`Self::viewer`] finds.
    pub fn patch_viewer(&mut self, id: &Name, patch: ViewerPatch) -> Result<(), Error> {
        self.viewer(id)?;
        self.viewers.patch(id, patch)
    }
}
