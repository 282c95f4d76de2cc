//! All that a running script can read and change of its world. Writes get the same validation as those of requests.

use serde_json::Value as Json;
use spritecast_graphics::{Look, PlacedBitmap, Pose, Sprite};
use spritecast_values::{Coord, Error, ErrorKind, Name};

use super::{
    Handler, HandlerCall, ScriptFailure,
    keys::EarlierKeys,
    spawn::{Caller, PendingSpawn, PendingSpawns},
    tiles::check_unpacked,
};
use crate::{
    model::{
        Cue, Data, EventData, Field, FieldRole, KeyCode, ObjectQuery, ObjectView, Patch, Reason, Record, Rules, Screen,
        ScreenPatch, Stamp, Viewer, memory::name_bytes,
    },
    passes::input::Viewers,
    store::{DataWrite, EventLog, Flags, Objects, Selection, Slot, Store, missing_object},
};

/// A world, as it is lent to a [`ScriptVm`](super::ScriptVm) while handlers run.
pub struct ScriptHost<'a> {
    pub(super) store: &'a mut Store,
    pub(super) events: &'a mut EventLog,
    pub(super) viewers: &'a mut Viewers,
    pub(super) state: &'a mut HostState,
    pub(super) phase: Phase<'a>,
}

/// What lasts from one run of handlers to the next.
pub(super) struct HostState {
    pub rules: Rules,
    pub random_draws: u64,
    /// Whether a handler has run since the last tick began.
    pub has_run: bool,
    /// The work that handlers have done in this tick or command.
    pub work: f64,
    pub pending: PendingSpawns,
    pub keys: EarlierKeys,
    /// The viewer whose input the running handlers have got.
    pub sender: Option<Viewer>,
}

impl HostState {
    pub fn new(rules: Rules) -> Self {
        let (pending, keys) = Default::default();
        Self { rules, random_draws: 0, has_run: false, work: 0.0, pending, keys, sender: None }
    }
}

/// When handlers are running.
#[derive(Clone, Copy)]
pub(super) enum Phase<'a> {
    /// The tick has been counted, but the update pass has not moved or aged anything yet.
    BeforeUpdate,
    AfterCollision,
    /// These objects, in spawn order, are about to be removed.
    Removal(&'a [(Slot, Reason)]),
}

/// An object that a script holds.
#[derive(Clone, Copy)]
pub enum ObjectRef {
    /// An object in the world.
    Stored(Slot),
    /// An object that a script has spawned, and that joins when the tick or the command ends. They count from 0.
    Pending(usize),
}

/// The fields that have a fast setter: [`ScriptHost::set_number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberField {
    X,
    Y,
    Vx,
    Vy,
    Ax,
    Ay,
    Spin,
    Z,
}

impl NumberField {
    fn includes(field: &Field) -> bool {
        use Field::{Ax, Ay, Spin, Vx, Vy, X, Y, Z};
        matches!(field, X(_) | Y(_) | Vx(_) | Vy(_) | Ax(_) | Ay(_) | Spin(_) | Z(_))
    }

    fn with(self, value: Coord) -> Field {
        match self {
            Self::X => Field::X(value),
            Self::Y => Field::Y(value),
            Self::Vx => Field::Vx(value),
            Self::Vy => Field::Vy(value),
            Self::Ax => Field::Ax(value),
            Self::Ay => Field::Ay(value),
            Self::Spin => Field::Spin(value),
            Self::Z => Field::Z(value),
        }
    }
}

/// What a write or a spawn may have cost, for a runtime that meters its scripts. No cache affects these numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteCost {
    /// The pixels of a bitmap that had to be drawn.
    pub pixels: usize,
    /// The bytes of a text that had to be laid out.
    pub text_bytes: usize,
    /// The points of dashes and of a `path` that had to be made.
    pub points: usize,
    /// The children that had to be moved along.
    pub children: usize,
}

impl WriteCost {
    /// The cost of drawing an object's look.
    fn of_drawing(record: &Record) -> Self {
        let pixels = record.bitmap.as_ref().map_or(0, |bitmap| bitmap.size[0] as usize * bitmap.size[1] as usize);
        let points = record.bitmap.as_ref().map_or(0, |bitmap| bitmap.generated_points());
        match &record.look {
            None => Self { points, ..Self::default() },
            // The bitmap is the sprite's own image.
            Some(Look::Sprite(_)) if *record.pose == Pose::default() => Self::default(),
            Some(Look::Sprite(_) | Look::Shape(_)) => Self { pixels, points, ..Self::default() },
            Some(Look::Tiles(_)) => {
                Self { pixels: record.bitmap.as_ref().map_or(0, |map| map.weight() as usize / 4), ..Self::default() }
            }
            Some(Look::Text(text)) => Self { pixels, text_bytes: text.work(), ..Self::default() },
        }
    }
}

/// A stamp that has been validated and drawn, and is ready for [`ScriptHost::paint`].
pub struct PreparedStamp(PlacedBitmap);

impl PreparedStamp {
    /// The stamp's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.bitmap.size
    }

    /// As [`WriteCost::points`].
    pub fn points(&self) -> usize {
        self.0.bitmap.generated_points()
    }
}

/// Running handlers.
impl ScriptHost<'_> {
    /// The rules that the handlers run under.
    pub fn rules(&self) -> Rules {
        self.state.rules
    }

    /// The work that handlers have done in this tick or command, in the runtime's own unit.
    pub fn work(&self) -> f64 {
        self.state.work
    }

    /// The world's `script_budget`.
    pub fn budget(&self) -> f64 {
        self.store.settings().script_budget.0.get().into()
    }

    /// Sets what [`Self::work`] returns. The engine resets it to 0 after each tick and command.
    pub fn set_work(&mut self, work: f64) {
        self.state.work = work;
    }

    /// Whether an object has a script that has not been switched off.
    #[inline]
    pub fn is_script_enabled(&self, slot: Slot) -> bool {
        self.store.columns().flags(slot).contains(Flags::SCRIPT_ENABLED)
    }

    /// Logs that a call of a handler of `script` has failed, and switches the script off for the object.
    /// `first_spawn` is the index of the first object that the call has spawned, if there is one.
    pub fn report_failure(
        &mut self,
        call: HandlerCall,
        script: &Name,
        failure: ScriptFailure,
        first_spawn: Option<usize>,
    ) {
        let caller = self.caller(call, script);
        let first_spawn = match self.rules() {
            Rules::FIRST => Some(self.state.pending.start_of_latest_from(&caller.id)),
            _ => first_spawn,
        };
        if let Some(first) = first_spawn.filter(|_| failure.is_fatal) {
            self.state.pending.cancel_from(first);
        }
        if call.handler == Handler::Spawn {
            self.store.set_script_started(call.slot, false);
        }
        caller.fail(self.store, self.events, failure);
    }

    fn caller(&self, call: HandlerCall, script: &Name) -> Caller {
        Caller { id: self.store.objects().record(call.slot).id.clone(), script: script.clone() }
    }

    pub(super) fn is_being_removed(&self, slot: Slot) -> bool {
        matches!(self.phase, Phase::Removal(removed) if removed.binary_search_by_key(&slot, |entry| entry.0).is_ok())
    }
}

/// Reading objects. A method that takes an [`ObjectRef`] fails for a pending object whose spawn has been cancelled.
impl ScriptHost<'_> {
    /// The number of objects in the world, without the pending ones.
    pub fn object_count(&self) -> usize {
        self.store.objects().count()
    }

    /// The slot of the object with this id.
    pub fn find(&self, id: &str) -> Option<Slot> {
        self.store.objects().find(id)
    }

    /// The objects that a query selects, in spawn order.
    pub fn query(&mut self, query: &ObjectQuery) -> Selection {
        self.store.query(query)
    }

    /// An object's id.
    pub fn id(&self, object: ObjectRef) -> Result<&Name, Error> {
        Ok(&self.record(object)?.id)
    }

    /// `x`, `y`, `vx` and `vy` of a stored object. A -0 is returned as 0, since it would not survive an export.
    #[inline]
    pub fn stored_kinematics(&self, slot: Slot) -> [f64; 4] {
        let ([x, y], record) = (self.store.columns().position(slot), self.store.objects().record(slot));
        [x + 0.0, y + 0.0, record.vx.0 + 0.0, record.vy.0 + 0.0]
    }

    /// [`Self::stored_kinematics`] for any object.
    pub fn kinematics(&self, object: ObjectRef) -> Result<[f64; 4], Error> {
        match object {
            ObjectRef::Stored(slot) => Ok(self.stored_kinematics(slot)),
            ObjectRef::Pending(index) => {
                let draft = self.state.pending.get(index)?;
                Ok([draft.x, draft.y, draft.record.vx, draft.record.vy].map(|value| value.0 + 0.0))
            }
        }
    }

    /// The value of one of [`Field::NAMES`], even at its default. Any other name gives the object's `state`.
    pub fn read(&self, object: ObjectRef, name: &str) -> Result<Json, Error> {
        let view = match object {
            ObjectRef::Stored(slot) => {
                let view = self.store.view(slot);
                // An object only grows older in the update pass.
                ObjectView { tick: view.tick - u64::from(matches!(self.phase, Phase::BeforeUpdate)), ..view }
            }
            ObjectRef::Pending(index) => {
                let draft = self.state.pending.get(index)?;
                ObjectView {
                    object: (**draft).clone().abridged(),
                    rect: draft.rect_without_parent(),
                    tick: self.store.tick(),
                }
            }
        };
        Ok(Field::read(name, &view.object).unwrap_or_else(|| {
            let mut state = view.state();
            state.script_error.take_if(|_| self.rules() < Rules::THIRD);
            serde_json::to_value(state).unwrap_or_default()
        }))
    }

    /// An object's `data`, or `None` for the default, which is `{}`.
    pub fn data(&self, object: ObjectRef) -> Result<Option<&Json>, Error> {
        Ok(self.record(object)?.extra.data.0.as_deref())
    }

    pub(super) fn record(&self, object: ObjectRef) -> Result<&Record, Error> {
        match object {
            ObjectRef::Stored(slot) => Ok(self.store.objects().record(slot)),
            ObjectRef::Pending(index) => Ok(&self.state.pending.get(index)?.record),
        }
    }

    /// The slot of an object that is in the world and has not been removed.
    #[inline]
    fn live_slot(&self, object: ObjectRef) -> Option<Slot> {
        match object {
            ObjectRef::Stored(slot) if self.store.objects().is_live(slot) => Some(slot),
            _ => None,
        }
    }
}

/// Writing and spawning objects.
impl ScriptHost<'_> {
    /// Validates and writes one field. `data` is replaced, not merged. A write to a removed object has no effect.
    pub fn write(&mut self, object: ObjectRef, field: Field) -> Result<WriteCost, Error> {
        let draft = match object {
            ObjectRef::Stored(slot) => self.store.draft(slot),
            ObjectRef::Pending(index) => self.state.pending.get(index)?.clone(),
        };
        if let Field::Parent(Some(parent)) = &field {
            self.check_parent(object, parent)?;
        }
        check_unpacked(&field)?;
        let starts_motion = matches!(field, Field::Motion(Some(_)));
        let moves_children = matches!(field, Field::X(_) | Field::Y(_) | Field::Parent(_) | Field::Screen(_));
        let redraws = field.role() == FieldRole::Bitmap && !field.is_in(&draft);
        let was_terminating = draft.record.terminate;
        // The runtime may merge the writes of numbers, so they are no calls that a replay could count.
        let bytes_before = (!NumberField::includes(&field)).then(|| draft.record.heap_bytes() as usize);

        let mut draft = self.store.edit(draft, vec![field], DataWrite::Replace)?;
        if let Some(before) = bytes_before {
            self.store.admit_script_growth(draft.record.heap_bytes() as usize, before)?;
        }
        if draft.record.terminate && !was_terminating {
            draft.set_termination_reason(Reason::Script);
        }
        let mut cost = if redraws { WriteCost::of_drawing(&draft.record) } else { WriteCost::default() };
        if let ObjectRef::Pending(index) = object {
            *self.state.pending.get_mut(index)? = draft;
        } else if let Some(slot) = self.live_slot(object) {
            if starts_motion && matches!(self.phase, Phase::BeforeUpdate) {
                // The update pass of this same tick will read the clock, and must find it one tick on.
                draft.set_clock(1, self.store.tick());
            }
            self.store.commit_draft(slot, draft)?;
            cost.children = if moves_children { self.store.objects().children(slot).count() } else { 0 };
        }
        Ok(cost)
    }

    /// A faster [`Self::write`] for a number that is known to be in range, and not -0. It reports no error.
    #[inline]
    pub fn set_number(&mut self, object: ObjectRef, field: NumberField, value: Coord) {
        let Some(slot) = self.live_slot(object) else {
            let _ = self.write(object, field.with(value));
            return;
        };
        let record = self.store.objects().record(slot);
        match field {
            NumberField::X => self.store.set_coordinate(slot, 0, value),
            NumberField::Y => self.store.set_coordinate(slot, 1, value),
            NumberField::Vx => self.store.set_velocity(slot, [value, record.vy]),
            NumberField::Vy => self.store.set_velocity(slot, [record.vx, value]),
            NumberField::Ax => self.store.set_acceleration(slot, [value, record.extra.ay]),
            NumberField::Ay => self.store.set_acceleration(slot, [record.extra.ax, value]),
            NumberField::Spin => self.store.set_spin(slot, value),
            NumberField::Z => self.store.set_z(slot, value),
        }
    }

    /// [`Self::set_number`] for `vx` and `vy` together.
    #[inline]
    pub fn set_velocity(&mut self, object: ObjectRef, [vx, vy]: [Coord; 2]) {
        if let Some(slot) = self.live_slot(object) {
            self.store.set_velocity(slot, [vx, vy]);
        } else {
            self.set_number(object, NumberField::Vx, vx);
            self.set_number(object, NumberField::Vy, vy);
        }
    }

    /// Replaces the number under an existing top-level key of an object's `data`. The caller vouches that the number
    /// is finite, and that the data stays within its size limit.
    #[inline]
    pub fn set_data_number(&mut self, object: ObjectRef, key: &str, number: f64) {
        match object {
            ObjectRef::Stored(slot) => self.store.set_data_number(slot, key, number),
            ObjectRef::Pending(index) => {
                if let Ok(draft) = self.state.pending.get_mut(index) {
                    draft.set_data_number(key, number);
                }
            }
        }
    }

    /// Validates a new object, and queues it to join the world. Returns its index for [`ObjectRef::Pending`].
    /// If it cannot join after all, that is reported as a failure of `call` at `line` of `script`.
    pub fn queue_spawn(
        &mut self,
        Patch { id, fields }: Patch,
        call: HandlerCall,
        script: &Name,
        line: u32,
    ) -> Result<(usize, WriteCost), Error> {
        let (caller, index) = (self.caller(call, script), self.state.pending.len());
        let pending = if self.rules() == Rules::FIRST { index } else { self.state.pending.ids().len() };
        self.store.check_capacity(pending + 1)?;
        if let Some(id) = id.as_ref().filter(|id| self.is_id_taken(id)) {
            return Err(Error::invalid(format!("the id {id:?} is taken; choose another, or leave it out")).at("id"));
        }
        fields.iter().try_for_each(check_unpacked)?;
        // An id is only generated for a valid object, so the caller's stands in until then.
        let mut draft = self.store.draft_new(caller.id.clone(), fields)?;
        if let Some(parent) = &draft.record.extra.parent {
            self.check_parent(ObjectRef::Pending(index), parent)?;
        }
        let bytes = size_of::<PendingSpawn>() + Objects::SLOT_BYTES + draft.record.heap_bytes() as usize;
        self.store.admit_script_growth(bytes + id.as_ref().map_or(0, name_bytes), 0)?;
        draft.set_id(id.unwrap_or_else(|| self.store.generate_id(self.state.pending.ids())));
        let cost = WriteCost::of_drawing(&draft.record);
        self.state.pending.push(PendingSpawn { draft, caller, line });
        Ok((index, cost))
    }

    /// The id of an object that is about to be removed is free, so that a script can replace the object.
    fn is_id_taken(&self, id: &str) -> bool {
        let stays = |slot| match self.phase {
            Phase::Removal(_) => !self.is_being_removed(slot),
            Phase::BeforeUpdate | Phase::AfterCollision => !self.store.objects().record(slot).terminate,
        };
        self.find(id).is_some_and(stays) || self.state.pending.ids().contains(id)
    }

    /// Checks what only scripts can get wrong about a parent. The store checks the rest.
    fn check_parent(&self, object: ObjectRef, parent: &Name) -> Result<(), Error> {
        let stored = self.find(parent);
        let error = match object {
            ObjectRef::Pending(_) if stored.is_none() && !self.state.pending.ids().contains(parent) => {
                missing_object(ErrorKind::Invalid, parent)
            }
            ObjectRef::Stored(slot)
                if self.is_being_removed(slot) || stored.is_some_and(|parent| self.is_being_removed(parent)) =>
            {
                Error::invalid("an object that is leaving can neither get a parent nor become one; choose another")
            }
            _ => return Ok(()),
        };
        Err(error.at("parent"))
    }
}

/// Time, random numbers, keys, events, sounds, sprites and screens.
impl ScriptHost<'_> {
    /// The last tick that has begun.
    pub fn tick(&self) -> u64 {
        self.store.tick()
    }

    /// The seconds since the scene was loaded.
    pub fn time(&mut self) -> f64 {
        self.store.read_clock()
    }

    /// Counts one random number as drawn. Returns the world's seed, and how many were drawn before.
    pub fn draw_random(&mut self) -> (i64, u64) {
        self.state.random_draws += 1;
        (self.store.settings().seed, self.state.random_draws - 1)
    }

    /// Whether the viewer of this id holds a key down. Without an id, whether any viewer does. In a handler of input,
    /// that is as of its event.
    pub fn is_key_down(&self, code: &KeyCode, viewer: Option<&Name>) -> bool {
        self.state.keys.is_down(self.viewers, code, viewer)
    }

    /// Logs a `script` event, which is private if the object whose handler runs is.
    pub fn emit(&mut self, caller: Slot, name: Name, data: Data) {
        let is_private = self.store.objects().is_private(caller);
        self.events.push_as(self.store.tick(), EventData::Script { name, data: (&data).into() }, is_private);
        self.events.trim(self.store.objects());
    }

    /// Plays a sound with the next frame.
    pub fn play(&mut self, cue: Cue) -> Result<(), Error> {
        self.store.sounds().check(&cue).map(|()| self.store.play(cue))
    }

    /// A sprite, which may be built in.
    pub fn sprite(&self, name: &str) -> Result<&Sprite, Error> {
        self.store.assets().sprite(name)
    }

    /// Validates a stamp, and draws its look.
    pub fn prepare_stamp(&mut self, stamp: Stamp) -> Result<PreparedStamp, Error> {
        let stamp = self.store.prepare_stamp(stamp)?;
        self.store.admit_script_growth(0, 0).map(|()| PreparedStamp(stamp))
    }

    /// The most bytes of a sprite that painting these stamps makes again.
    pub fn paint_cost(&self, sprite: &str, stamps: &[PreparedStamp]) -> Result<usize, Error> {
        let stamps: Vec<_> = stamps.iter().map(|stamp| stamp.0.clone()).collect();
        Ok(spritecast_graphics::paint_cost(self.sprite(sprite)?, &stamps))
    }

    /// Paints stamps onto a sprite, in order.
    pub fn paint(&mut self, sprite: Name, stamps: Vec<PreparedStamp>) -> Result<(), Error> {
        // Painting makes a copy, which then replaces the sprite.
        let copy_bytes = self.paint_cost(&sprite, &stamps)?;
        self.store.admit_script_growth(copy_bytes, 0)?;
        self.store.release_script_growth(copy_bytes);
        self.store.paint(sprite, &stamps.into_iter().map(|stamp| stamp.0).collect::<Vec<_>>())
    }

    /// The number of screens.
    pub fn screen_count(&self) -> usize {
        self.store.screens().count()
    }

    /// The fields of a screen.
    pub fn screen(&self, name: &str) -> Result<Screen, Error> {
        self.store.screens().fields(name)
    }

    /// Changes the fields of a screen.
    pub fn patch_screen(&mut self, name: Name, patch: ScreenPatch) -> Result<(), Error> {
        self.store.patch_screen(name, patch)
    }
}
