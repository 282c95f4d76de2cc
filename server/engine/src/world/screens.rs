//! The stack of screens.

use super::{
    World,
    assets::{check_room, unknown},
};
use crate::{
    Error, ErrorKind, Reason, limits,
    object::MAIN,
    spec::{Name, Screen, ScreenPatch},
};

/// A screen, and what the others make of it.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub name: Name,
    pub screen: Screen,
    /// Its place from the back.
    pub rank: u16,
    /// A visible modal screen is above it.
    pub covered: bool,
}

impl Layer {
    pub fn is_frozen(&self) -> bool {
        self.screen.paused || self.covered
    }
}

/// In order of creation; `main` is the first.
#[derive(Clone, Debug)]
pub(crate) struct Screens(Vec<Layer>);

impl Default for Screens {
    fn default() -> Self {
        Self(vec![Layer { name: MAIN.clone(), screen: Screen::default(), rank: 0, covered: false }])
    }
}

impl Screens {
    #[inline]
    pub fn get(&self, index: u16) -> &Layer {
        &self.0[usize::from(index)]
    }

    pub fn find(&self, name: &str, missing: ErrorKind) -> Result<u16, Error> {
        let index = self.0.iter().position(|layer| *layer.name == *name);
        index
            .map(|index| index as u16)
            .ok_or_else(|| unknown(missing, "screen", name, self.0.iter().map(|layer| &*layer.name)))
    }

    pub fn list(&self) -> Vec<(Name, Screen)> {
        self.0.iter().map(|layer| (layer.name.clone(), layer.screen)).collect()
    }

    /// Whether the screen is new.
    pub fn put(&mut self, name: Name, screen: Screen) -> Result<bool, Error> {
        let known = self.0.iter_mut().find(|layer| layer.name == name).map(|layer| layer.screen = screen).is_some();
        if !known {
            check_room(self.0.len() + 1, limits::SCREENS, "screens")?;
            self.0.push(Layer { name, screen, rank: 0, covered: false });
        }
        self.restack();
        Ok(!known)
    }

    fn restack(&mut self) {
        let mut stack: Vec<_> = self.0.iter_mut().collect();
        stack.sort_by(|a, b| a.screen.z.0.total_cmp(&b.screen.z.0));
        let mut covered = false;
        for (rank, layer) in stack.into_iter().enumerate().rev() {
            (layer.rank, layer.covered) = (rank as u16, covered);
            covered |= layer.screen.modal && layer.screen.visible;
        }
    }
}

impl World {
    pub(super) fn put_screen(&mut self, name: Name, screen: Screen) -> Result<bool, Error> {
        let before = self.screens.clone();
        let created = self.screens.put(name, screen)?;
        self.follow_screens(&before);
        Ok(created)
    }

    pub(crate) fn patch_screen(&mut self, name: Name, patch: ScreenPatch) -> Result<(), Error> {
        let screen = self.screens.get(self.screens.find(&name, ErrorKind::NotFound)?).screen;
        self.put_screen(name, patch.applied_to(screen)).map(drop)
    }

    pub(super) fn delete_screen(&mut self, name: &Name) -> Result<(), Error> {
        let index = self.screens.find(name, ErrorKind::NotFound)?;
        if index == 0 {
            return Err(Error::new(
                ErrorKind::Conflict,
                r#"the screen "main" always exists; hide it with "visible": false"#,
            ));
        }
        // The scripts of those that leave may put others on it.
        loop {
            let on_it =
                self.objects.slots().filter(|&slot| self.objects.bodies.screen[slot as usize] == index).collect();
            if self.remove(on_it, Reason::Screen) == 0 {
                break;
            }
        }
        self.screens.0.remove(index.into());
        self.objects.bodies.screen.iter_mut().filter(|screen| **screen > index).for_each(|screen| *screen -= 1);
        let before = self.screens.clone();
        self.screens.restack();
        self.follow_screens(&before);
        Ok(())
    }

    /// Updates the objects of the screens that differ from what they were.
    fn follow_screens(&mut self, before: &Screens) {
        let effect = |layer: &Layer| (layer.is_frozen(), layer.screen.visible, layer.screen.fixed);
        let changed: Vec<_> =
            before.0.iter().zip(&self.screens.0).map(|(old, new)| effect(old) != effect(new)).collect();
        if changed.contains(&true) {
            let affected: Vec<_> = self
                .objects
                .slots()
                .filter(|&slot| changed[usize::from(self.objects.bodies.screen[slot as usize])])
                .collect();
            affected.into_iter().for_each(|slot| self.derive(slot));
        }
        self.stir();
    }
}
