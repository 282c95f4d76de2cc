//! The second layer: holds a world's objects, assets, screens and contacts, and is the only code that changes them.
//!
//! Other layers read through shared references. They write through the methods of [`Store`] in `write/`, each of which
//! leaves the derived data (flags, boxes, bitmaps, indexes) correct, and records the change for those that keep caches:
//!
//! | record | consumer |
//! |---|---|
//! | [`Store::with_awake_lists`] | every pass, to visit only the objects that concern it |
//! | [`Objects::sleep_epoch`] | collision and display, which each keep a grid of the sleeping objects |
//! | [`Objects::privacy`] | the display, which keeps an index of the private objects by viewer |
//! | [`Store::take_changed_huds`] | the display, which keeps each viewer's layer while that is an unchanged HUD |
//! | [`Contacts::changes`] | the event log, and scripts' collision handlers |
//! | [`Store::take_written`] | scripts, which cache each object's handler and `data` |
//! | the columns' log of moves | the indexes of places and of neighbours, which queries use |
//! | [`Store::take_stale_layouts`] | the layout pass |
//! | [`Store::take_changed`] | the world, to tell when it is no longer idle |

mod assets;
mod awake;
mod bitmaps;
mod columns;
mod contacts;
mod effects;
mod errors;
mod events;
mod flags;
pub(crate) mod grid;
mod groups;
mod growth;
mod id_index;
mod index;
mod move_log;
mod objects;
mod privacy;
pub(crate) mod radix;
pub(crate) mod scan;
mod screens;
mod serials;
mod small_mask;
mod sounds;
mod write;
mod written;

use std::collections::BTreeMap;

use spritecast_audio::Sound;
use spritecast_graphics::{Font, Sprite};
use spritecast_values::Name;

use self::growth::GrowthMeter;
pub(crate) use self::{
    assets::Assets,
    awake::AwakeLists,
    columns::Columns,
    contacts::{Contact, ContactChange, Contacts, KnownPairs, SortedPairs},
    errors::{check_limit, missing_object},
    events::EventLog,
    flags::Flags,
    groups::{GroupPose, MemberTransform, pixels_between},
    objects::Objects,
    privacy::ChangedHuds,
    screens::Screens,
    serials::Serials,
    small_mask::SmallMask,
    sounds::Sounds,
    write::{DataWrite, Draft, ObjectMut, OpError, SavedMotion, Transaction},
};
pub use self::{
    growth::MemorySource,
    index::{Selection, Selections},
    written::WrittenObjects,
};
use crate::model::{Background, Clock, FeatureLevel, Object, ObjectView, Screen, Script, Settings, Time};

/// An object's index in the store's arrays. An earlier spawned object has a lower slot. Compaction changes slots.
pub type Slot = u32;

/// The simulated state of a world, apart from its events, viewers and script runtime.
pub(crate) struct Store {
    settings: Settings,
    time: Time,
    clock: Clock,
    /// Whether scripts use the clock. Until they do, it is neither hashed nor exported.
    keeps_time: bool,
    assets: Assets,
    sounds: Sounds,
    screens: Screens,
    objects: Objects,
    contacts: Contacts,
    /// The number in the last id that was generated for an object, as in `_17`.
    last_id: u64,
    max_objects: usize,
    feature_level: FeatureLevel,
    growth: GrowthMeter,
    written: WrittenObjects,
    changed: bool,
}

/// A copy of a store's state, without anything that can be derived.
pub(crate) struct StoreSnapshot {
    pub settings: Settings,
    pub tick: u64,
    pub clock: Clock,
    pub keeps_time: bool,
    pub sprites: BTreeMap<Name, Sprite>,
    pub fonts: BTreeMap<Name, Font>,
    pub sounds: BTreeMap<Name, Sound>,
    pub scripts: BTreeMap<Name, Script>,
    /// In order of creation, without `main` if that has its default fields.
    pub screens: Vec<(Name, Screen)>,
    /// In spawn order.
    pub objects: Vec<Object>,
    /// Indexes into `objects`.
    pub contacts: Vec<[u32; 2]>,
    pub last_id: u64,
}

impl Store {
    /// A store at tick 0, with the default settings and no objects.
    pub fn new(max_objects: usize) -> Self {
        let settings = Settings::default();
        Self {
            time: Time::new(0, settings.tick_rate.get()),
            settings,
            clock: Clock::default(),
            keeps_time: false,
            assets: Assets::default(),
            sounds: Sounds::default(),
            screens: Screens::default(),
            objects: Objects::default(),
            contacts: Contacts::default(),
            last_id: 0,
            max_objects,
            feature_level: FeatureLevel::V1,
            growth: GrowthMeter::default(),
            written: WrittenObjects::default(),
            changed: false,
        }
    }

    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The level of the newest feature that has been used.
    pub fn feature_level(&self) -> FeatureLevel {
        self.feature_level
    }

    #[inline]
    pub fn time(&self) -> Time {
        self.time
    }

    /// Whether scripts use `world.time`.
    pub fn keeps_time(&self) -> bool {
        self.keeps_time
    }

    /// The last tick that has begun.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.time.tick
    }

    #[inline]
    pub fn assets(&self) -> &Assets {
        &self.assets
    }

    pub fn sounds(&self) -> &Sounds {
        &self.sounds
    }

    #[inline]
    pub fn screens(&self) -> &Screens {
        &self.screens
    }

    #[inline]
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// The dense arrays of the objects.
    #[inline]
    pub fn columns(&self) -> &Columns {
        self.objects.columns()
    }

    #[inline]
    pub fn contacts(&self) -> &Contacts {
        &self.contacts
    }

    /// Brings the lists of awake objects up to date. The store is returned too, read-only for as long as they are used.
    pub fn with_awake_lists(&mut self) -> (&Self, &AwakeLists) {
        self.objects.update_awake_lists();
        (self, &self.objects.awake)
    }

    /// The objects whose fields have been written since the last call, but for those that were only moved. A world without scripts records only compactions.
    pub fn take_written(&mut self) -> WrittenObjects {
        std::mem::take(&mut self.written)
    }

    /// Whether a write since the last call may have changed the picture, or what the next tick does.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    /// Whether the next tick has something to move, animate or remove.
    pub fn is_active(&mut self) -> bool {
        let (store, awake) = self.with_awake_lists();
        awake.flags.intersects(Flags::ACTIVE | Flags::TERMINATING)
            || store.objects.are_trails_changing
            || store.has_animated_background()
    }

    fn has_animated_background(&self) -> bool {
        match &self.settings.background {
            Background::Color(_) => false,
            Background::Tiled { sprite } => self.assets.sprite(sprite).is_ok_and(Sprite::is_animated),
        }
    }

    /// A copy of an object, in the form that readers get.
    pub fn view(&self, slot: Slot) -> ObjectView {
        ObjectView { object: self.objects.get(slot).abridged(), rect: self.columns().rect(slot), tick: self.tick() }
    }

    /// An estimate of the bytes that the store holds.
    pub fn memory(&self) -> usize {
        let Self {
            assets,
            sounds,
            objects,
            contacts,
            screens,
            // These are small.
            settings: _,
            time: _,
            clock: _,
            keeps_time: _,
            last_id: _,
            max_objects: _,
            feature_level: _,
            growth: _,
            written: _,
            changed: _,
        } = self;
        assets.memory() + sounds.memory() + objects.memory() + contacts.memory() + screens.memory()
    }

    pub fn snapshot(&self) -> StoreSnapshot {
        let Self {
            settings,
            time,
            clock,
            keeps_time,
            assets,
            sounds,
            screens,
            objects,
            contacts,
            last_id,
            max_objects: _,
            feature_level: _,
            growth: _,
            written: _,
            changed: _,
        } = self;
        let mut index_of = vec![0; objects.slot_count()];
        let mut copies = Vec::with_capacity(objects.count());
        for slot in objects.slots() {
            index_of[slot as usize] = copies.len() as u32;
            copies.push(objects.get(slot));
        }
        let indexes = |contact: Contact| contact.slots().map(|slot| index_of[slot as usize]);
        let (sprites, fonts, scripts) = assets.snapshot();
        StoreSnapshot {
            settings: settings.clone(),
            tick: time.tick,
            clock: *clock,
            keeps_time: *keeps_time,
            sprites,
            fonts,
            sounds: sounds.all().clone(),
            scripts,
            screens: screens.snapshot(),
            objects: copies,
            contacts: contacts.all().into_iter().map(indexes).collect(),
            last_id: *last_id,
        }
    }
}
