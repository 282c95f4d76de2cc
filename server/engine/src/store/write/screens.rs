//! Adds, changes and removes screens, and updates the objects on them.

use spritecast_values::{Error, Name};

use crate::{
    model::{FeatureLevel, Screen, ScreenPatch},
    store::Store,
};

impl Store {
    /// Adds or replaces a screen, and returns whether it is new.
    pub fn put_screen(&mut self, name: Name, screen: Screen) -> Result<bool, Error> {
        let before = self.screens.flag_inputs();
        let is_private = screen.viewers.is_some();
        let created = self.screens.put(name, screen)?;
        if is_private {
            self.raise_feature_level(FeatureLevel::V2);
            self.objects.privacy.epoch += 1;
        }
        self.derive_changed_screens(&before);
        Ok(created)
    }

    pub fn patch_screen(&mut self, name: Name, patch: ScreenPatch) -> Result<(), Error> {
        let screen = self.screens.fields(&name)?;
        self.put_screen(name, patch.applied_to(screen)).map(drop)
    }

    /// Removes a screen, other than `main`, that no object is on.
    pub fn remove_empty_screen(&mut self, index: u16) {
        let mut before = self.screens.flag_inputs();
        before.remove(index.into());
        self.screens.remove(index);
        for screen in self.objects.columns.screen.iter_mut().filter(|screen| **screen > index) {
            *screen -= 1;
        }
        self.derive_changed_screens(&before);
    }

    /// Derives the objects of each screen whose effect on them differs from `before`.
    fn derive_changed_screens(&mut self, before: &[[bool; 4]]) {
        self.objects.privacy.change_all();
        let changed: Vec<_> = before.iter().zip(self.screens.flag_inputs()).map(|(old, new)| *old != new).collect();
        if changed.contains(&true) {
            let is_affected = |&slot: &_| changed[usize::from(self.objects.columns.screen(slot))];
            for slot in self.objects.slots().filter(is_affected).collect::<Vec<_>>() {
                self.derive(slot);
            }
        }
        self.changed = true;
    }
}
