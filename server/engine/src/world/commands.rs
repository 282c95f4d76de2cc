//! Applies a [`Command`] to a world.

use std::collections::BTreeMap;

use spritecast_values::{Error, ErrorKind, Name};

use super::World;
use crate::{
    model::{
        CellBlock, Command, Cue, FeatureLevel, ObjectQuery, Op, OpKind, Outcome, Patch, Reason, Script, SettingsPatch,
        Stamp, limits,
    },
    passes::{
        input::{self, InputTarget, Viewers},
        layout,
        scripts::{self, Handler},
        termination,
    },
    store::{OpError, Slot},
};

impl World {
    /// Applies a command whole, or refuses it and changes nothing.
    pub fn apply(&mut self, command: Command) -> Result<Outcome, Error> {
        // The keys that a replacement releases are no input for the new world's scripts.
        let inputs_after = (!matches!(command, Command::Replace(_))).then(|| self.events.seq());
        let is_repeat = matches!(&command, Command::Input(viewer, input) if self.viewers.is_repeat(viewer, input));
        let feature_level = self.feature_level();
        let outcome = self.execute(command).inspect_err(|_| self.store.reset_feature_level(feature_level))?;
        let has_queued_input = inputs_after
            .is_some_and(|seq| scripts::queue_inputs(&self.store, &self.events, &mut self.scripts, seq, is_repeat));
        scripts::commit_pending_spawns(&mut self.store, &mut self.events, &mut self.scripts);
        layout::run(&mut self.store);
        self.store.compact(&mut self.events);
        self.settle_memory();
        if self.store.take_changed() || has_queued_input {
            self.revision += 1;
            self.is_idle = false;
        }
        Ok(outcome)
    }

    fn execute(&mut self, command: Command) -> Result<Outcome, Error> {
        let done = |()| Outcome::Done;
        let stored = |created| Outcome::Stored { created };
        match command {
            Command::Object(op) => self.apply_op(op),
            Command::Objects(ops) => self.apply_batch(ops, Vec::new()).map(Outcome::Ids),
            Command::ObjectsAndCues(ops, cues) => self.apply_batch(ops, cues).map(Outcome::Ids),
            Command::EditTiles(id, blocks) => self.edit_tiles(id, &blocks).map(done),
            Command::Clear(tag) => Ok(Outcome::Terminated(self.clear(tag))),
            Command::Configure(patch) => self.configure(patch).map(done),
            Command::AddTime(seconds) => {
                self.store.keep_time();
                self.store.add_time(seconds.0);
                Ok(Outcome::Done)
            }
            Command::Replace(scene) => Self::with_tuning(*scene, self.tuning).map(|next| self.replace(next)).map(done),
            Command::PutSprite(name, sprite) => self.store.put_sprite(name, sprite).map(stored),
            Command::DeleteSprite(name) => self.store.delete_sprite(&name).map(done),
            Command::Draw(name, stamps) => self.draw(name, stamps).map(done),
            Command::PutFont(name, font) => self.store.put_font(name, font).map(stored),
            Command::DeleteFont(name) => self.store.delete_font(&name).map(done),
            Command::PutSound(name, sound) => self.store.put_sound(name, sound).map(stored),
            Command::DeleteSound(name) => self.store.delete_sound(&name).map(done),
            Command::PutScript(name, script) => self.put_script(name, script).map(stored),
            Command::DeleteScript(name) => self.delete_script(&name).map(done),
            Command::PutScreen(name, screen) => self.store.put_screen(name, screen).map(stored),
            Command::PatchScreen(name, patch) => self.store.patch_screen(name, patch).map(done),
            Command::DeleteScreen(name) => self.delete_screen(&name).map(done),
            Command::Join(viewer) => {
                let (viewers, mut target) = self.input_parts();
                input::join(viewers, &mut target, &viewer).map(done)
            }
            Command::Leave(id) => {
                let (viewers, mut target) = self.input_parts();
                input::leave(viewers, &mut target, &id);
                Ok(Outcome::Done)
            }
            Command::PatchViewer(id, patch) => {
                self.store.raise_feature_level(FeatureLevel::V2);
                self.viewers.find(&id).and_then(|_| self.viewers.patch(&id, patch)).map(done)
            }
            Command::Input(viewer, input) => {
                self.store.raise_feature_level(input.feature_level());
                let (viewers, mut target) = self.input_parts();
                input::handle(viewers, &mut target, &viewer, input).map(done)
            }
        }
    }

    pub(super) fn input_parts(&mut self) -> (&mut Viewers, InputTarget<'_>) {
        let Self { viewers, store, events, display, tuning, .. } = self;
        (viewers, InputTarget { store, events, display, simd: tuning.simd, rules: tuning.rules })
    }

    fn apply_op(&mut self, op: Op) -> Result<Outcome, Error> {
        let before = self.store.objects().count();
        let slot = self.transact(vec![op]).map_err(|refusal| refusal.error)?[0];
        if !self.store.objects().is_live(slot) {
            return Ok(Outcome::Done);
        }
        Ok(Outcome::Object { object: Box::new(self.store.view(slot)), created: self.store.objects().count() > before })
    }

    fn apply_batch(&mut self, ops: Vec<Op>, cues: Vec<(usize, Cue)>) -> Result<Vec<Name>, Error> {
        if cues.len() > limits::CUES {
            return Err(Error::limit(format!("the batch is past the limit of {} cues; play fewer", limits::CUES)));
        }
        for (index, cue) in &cues {
            self.store.sounds().check(cue).map_err(|error| error.at(format_args!("[{index}]")))?;
        }
        let slots = self.transact(ops).map_err(|OpError { index, error }| {
            let among_cues = cues.iter().fold(index as usize, |index, (cue, _)| index + usize::from(*cue <= index));
            error.at(format_args!("[{among_cues}]"))
        })?;
        cues.into_iter().for_each(|(_, cue)| self.store.play(cue));
        Ok(slots.into_iter().map(|slot| self.store.objects().record(slot).id.clone()).collect())
    }

    fn edit_tiles(&mut self, id: Name, blocks: &[CellBlock]) -> Result<(), Error> {
        let fields = vec![self.object(&id)?.object.record.edited_tiles(blocks)?];
        self.apply_op(Op { kind: OpKind::Patch, patch: Patch { id: Some(id), fields } }).map(drop)
    }

    /// Applies all the operations or none, and returns the slot that each acted on.
    fn transact(&mut self, ops: Vec<Op>) -> Result<Vec<Slot>, OpError> {
        let (transaction, slots) = self.store.stage(ops)?;
        termination::commit(&mut self.store, &mut self.events, &mut self.scripts, &mut self.viewers, transaction);
        layout::run(&mut self.store);
        Ok(slots)
    }

    /// Removes the objects with this tag, or all objects, and returns how many that were with their descendants.
    fn clear(&mut self, tag: Option<Name>) -> usize {
        let slots = self.store.query(&ObjectQuery { tag, limit: usize::MAX, ..ObjectQuery::default() }).slots;
        self.remove(&slots, Reason::Request)
    }

    fn remove(&mut self, slots: &[Slot], reason: Reason) -> usize {
        termination::remove(&mut self.store, &mut self.events, &mut self.scripts, &mut self.viewers, slots, reason)
    }

    fn delete_screen(&mut self, name: &Name) -> Result<(), Error> {
        let screen = self.store.screens().find_deletable(name)?;
        // The scripts of the removed objects may put others on the screen.
        loop {
            let (objects, columns) = (self.store.objects(), self.store.columns());
            let slots: Vec<_> = objects.slots().filter(|&slot| columns.screen(slot) == screen).collect();
            if self.remove(&slots, Reason::Screen) == 0 {
                self.store.remove_empty_screen(screen);
                return Ok(());
            }
        }
    }

    fn configure(&mut self, patch: SettingsPatch) -> Result<(), Error> {
        let settings = patch.applied_to(self.store.settings().clone());
        self.store.assets().check_background(&settings.background)?;
        if settings.script_budget != self.store.settings().script_budget {
            self.tuning.check_script_budget(settings.script_budget)?;
        }
        if settings.size() != self.store.settings().size() {
            // A script's top level may have read the world's size, so it runs again.
            let scripts = self.store.assets().scripts();
            self.scripts.load(self.tuning.scripts, scripts, settings.size()).map_err(|error| error.at("scripts"))?;
        }
        self.store.set_settings(settings);
        Ok(())
    }

    fn draw(&mut self, sprite: Name, stamps: Vec<Stamp>) -> Result<(), Error> {
        // A missing sprite is reported before a faulty stamp.
        self.store.assets().sprite(&sprite)?;
        let mut prepared = Vec::with_capacity(stamps.len());
        for (index, stamp) in stamps.into_iter().enumerate() {
            prepared.push(self.store.prepare_stamp(stamp).map_err(|error| error.at(format_args!("[{index}]")))?);
        }
        self.store.paint(sprite, &prepared)
    }

    /// Returns whether the name is new.
    fn put_script(&mut self, name: Name, script: Script) -> Result<bool, Error> {
        // A script that was read from a journal has only its source.
        let script = if script.bytecode().is_some() {
            script
        } else {
            self.tuning.scripts.compile(script.source(), &|_| Ok(()))?
        };
        let mut scripts = self.store.assets().scripts().clone();
        let created = scripts.insert(name.clone(), script).is_none();
        self.install_scripts(scripts).map_err(|error| error.at("scripts"))?;
        self.store.enable_script(&name);
        Ok(created)
    }

    fn delete_script(&mut self, name: &Name) -> Result<(), Error> {
        self.store.check_script_deletable(name)?;
        let mut scripts = self.store.assets().scripts().clone();
        scripts.remove(name);
        // The others can fail to load without it only if one requires it.
        self.install_scripts(scripts).map_err(|error| {
            let message =
                format!("the script {name:?} is in use; change or delete its users first. Without it, {error}");
            Error::new(ErrorKind::Conflict, message)
        })
    }

    /// Makes these compiled scripts the world's, or refuses them and changes nothing.
    pub(super) fn install_scripts(&mut self, scripts: BTreeMap<Name, Script>) -> Result<(), Error> {
        self.scripts.load(self.tuning.scripts, &scripts, self.store.settings().size())?;
        self.register_scripts(scripts);
        Ok(())
    }

    /// Tells the store of the scripts that the VM has.
    pub(super) fn register_scripts(&mut self, scripts: BTreeMap<Name, Script>) {
        self.store.set_scripts(scripts);
        if self.scripts.has_handler(Handler::Text) || self.scripts.has_handler(Handler::AnyPointer) {
            self.store.raise_feature_level(FeatureLevel::V2);
        }
    }
}
