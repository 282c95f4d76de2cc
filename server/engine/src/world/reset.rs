//! Puts a world back to the scene that it was last loaded from.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_graphics::Reserve;
use spritecast_values::{Error, ErrorKind, Name};

use super::{Tuning, World, initial_scene::InitialScene};
use crate::model::{Command, LoadedScene, Script};

impl World {
    /// As [`World::within`], but the world keeps the scene for [`World::reset`].
    pub fn resettable(mut scene: LoadedScene, tuning: Tuning, reserve: Reserve<'_>) -> Result<Self, Error> {
        let initial = Arc::new(InitialScene::new(&mut scene));
        Ok(Self { initial: Some(initial), ..Self::within(scene, tuning, reserve)? })
    }

    /// Is [replaced](World::replace) by its scene, with another `seed` if one is given. It stays paused or running, and
    /// no viewer holds a key afterwards. On an error nothing changes.
    pub fn reset(&mut self, seed: Option<i64>) -> Result<(), Error> {
        let (scene, compiled) = self.initial_scene(seed)?;
        let (mut next, keeps_vm) = (Self::empty(self.tuning), compiled.is_some());
        // Making a VM would take most of the time.
        if keeps_vm {
            next.scripts.take_vm(&mut self.scripts);
        }
        if let Err(error) = next.load(scene, compiled, &|_| Ok(())) {
            if keeps_vm {
                self.scripts.take_vm(&mut next.scripts);
            }
            return Err(error);
        }
        next.initial = self.initial.take();
        self.replace(next);
        Ok(())
    }

    /// Fails if a command would be refused just after a reset.
    pub fn check_after_reset(&self, command: Command) -> Result<(), Error> {
        let ((scene, compiled), mut trial) = (self.initial_scene(None)?, Self::empty(self.tuning));
        trial.load(scene, compiled, &|_| Ok(()))?;
        trial.apply(command).map(drop)
    }

    /// An estimate of the bytes that a reset takes while both the old and the new objects exist.
    pub fn reset_memory(&self) -> usize {
        self.initial.as_ref().map_or(0, |initial| 2 * initial.unpacked_bytes())
    }

    /// The scene to go back to, and its compiled scripts if the world's VM has just those.
    fn initial_scene(&self, seed: Option<i64>) -> Result<(LoadedScene, Option<BTreeMap<Name, Script>>), Error> {
        let missing = || {
            let message =
                "the world was stored or restored without the scene that it began with; load that again with PUT";
            Error::new(ErrorKind::Conflict, message)
        };
        let mut scene = self.initial.as_ref().ok_or_else(missing)?.scene()?;
        let (settings, present) = (self.store.settings(), self.store.assets().scripts());
        (scene.seed, scene.paused) = (seed.unwrap_or(scene.seed), settings.paused);
        if let Some(resume) = &mut scene.resume {
            resume.forget_viewers();
        }
        let sources = scene.scripts.iter().map(|(name, spec)| (name, spec.source.as_deref()));
        let is_same = scene.settings().size() == settings.size()
            && sources.eq(present.iter().map(|(name, script)| (name, Some(script.source()))));
        Ok((scene, is_same.then(|| present.clone())))
    }
}
