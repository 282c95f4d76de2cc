//! A copy of a world at one moment, which another thread can hash, export or store.

use std::{collections::BTreeMap, sync::Arc};

use std::io;

use serde::{Deserialize, Serialize};
use spritecast_graphics::Sprite;
use spritecast_values::{
    CollectByInsertion, Error, Name, is_default,
    json::{self, JsonWriter, deserialize_shared, serialize_shared},
};
use xxhash_rust::xxh3::Xxh3;

use super::{
    World,
    initial_scene::{InitialScene, StoredInitialScene},
};
use crate::{
    model::{
        Clock, Count, FeatureLevel, LoadedScene, Navigation, Object, Resume, ResumedObject, ResumedScripts, Scene,
        ScriptError, Settings, Version, ViewerCamera, ViewerDetails,
    },
    passes::{
        input::{Cameras, Viewers},
        scripts::Handler,
    },
    store::{Serials, StoreSnapshot},
};

/// A copy of a world's state. It shares the images with the world, so it is quick to make.
pub struct Snapshot {
    store: StoreSnapshot,
    serials: Serials,
    scripts: Option<ResumedScripts>,
    viewers: Viewers,
    /// Whether a script has `on_viewer`.
    hears_viewers: bool,
    initial: Option<Arc<InitialScene>>,
    seq: u64,
    last_overload_event: Option<u64>,
    feature_level: FeatureLevel,
}

/// All that a server has to store for a world to go on, including its viewers' held keys and drags.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) scene: LoadedScene,
    #[serde(serialize_with = "serialize_shared", deserialize_with = "deserialize_shared")]
    pub(super) viewers: Viewers,
    #[serde(default, skip_serializing_if = "Cameras::is_empty")]
    pub(super) cameras: Cameras,
    /// Taken out of the scene's `resume`, where the first release would refuse them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) script_errors: BTreeMap<Name, ScriptError>,
    /// Without them, the objects are numbered from 1.
    #[serde(default)]
    pub(super) serials: Option<Serials>,
    pub(super) seq: u64,
    #[serde(rename = "reported_overload")]
    pub(super) last_overload_event: Option<u64>,
    #[serde(default, skip_serializing_if = "FeatureLevel::is_default")]
    pub(super) feature_level: FeatureLevel,
    /// The scene has it only once scripts use it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) clock: Clock,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) initial_scene: Option<StoredInitialScene>,
}

/// The viewers of a world that are not bots, with the keys and buttons that they hold. A scene leaves them out.
#[derive(Debug, Serialize, Deserialize)]
pub struct StreamViewers(
    #[serde(serialize_with = "serialize_shared", deserialize_with = "deserialize_shared")] pub(super) Viewers,
);

impl World {
    /// Copies the world's state. The slow work is left to the snapshot's methods.
    pub fn snapshot(&self) -> Snapshot {
        let Self {
            store,
            events,
            viewers,
            scripts,
            collisions,
            initial,
            blocking: _,
            display: _,
            tuning: _,
            revision: _,
            is_idle: _,
        } = self;
        let (store, serials) = (store.snapshot(), store.serials());
        Snapshot {
            scripts: scripts.snapshot(&store, viewers),
            store,
            serials,
            viewers: viewers.clone(),
            hears_viewers: scripts.has_handler(Handler::Viewer),
            initial: initial.clone(),
            seq: events.seq(),
            last_overload_event: collisions.last_overload_event(),
            feature_level: self.feature_level(),
        }
    }
}

impl Snapshot {
    /// See [`World::feature_level`].
    pub fn feature_level(&self) -> FeatureLevel {
        self.feature_level
    }

    /// 32 hexadecimal digits that cover all simulated state, but not `paused`, viewers or the numbers of events.
    pub fn hash(&self) -> String {
        let Self {
            store,
            scripts: script_state,
            serials: _,
            viewers: _,
            hears_viewers: _,
            initial: _,
            seq: _,
            last_overload_event: _,
            feature_level: _,
        } = self;
        let StoreSnapshot {
            settings,
            tick,
            clock,
            keeps_time,
            sprites,
            fonts,
            sounds,
            scripts,
            screens,
            objects,
            contacts,
            last_id,
        } = store;
        let mut hasher = HashWriter(Xxh3::new());
        let mut text = JsonWriter::new(&mut hasher);
        let mut feed = |write: &dyn Fn(&mut JsonWriter<'_>) -> io::Result<()>| {
            write(&mut text).expect("a world's state is plain JSON");
        };
        if settings.navigation != Navigation::Auto {
            feed(&|text| json::append(text, &settings.navigation));
        }
        let settings = Settings { paused: false, ..settings.clone() };
        let sprites: Vec<_> = sprites.iter().map(|(name, sprite)| (name, sprite.id())).collect();
        let fonts: Vec<_> = fonts.iter().map(|(name, font)| (name, font.id())).collect();
        let header = (settings, sprites, fonts, screens, tick, last_id, contacts);
        feed(&|text| json::append(text, &header));
        if let Some(state) = script_state {
            feed(&|text| json::append(text, &(scripts, state.hashed())));
        }
        for (name, sound) in sounds {
            feed(&|text| json::append(text, &(name, sound.id())));
        }
        if *keeps_time {
            feed(&|text| json::append(text, clock));
        }
        for object in objects {
            let cells = object.record.tiles().map(|tiles| tiles.cells().id());
            let patch = if cells.is_some() { object.clone().abridged().to_patch() } else { object.to_patch() };
            feed(&|text| json::append(text, &(&patch, ResumedObject::new(object, *tick))));
            if let Some(id) = cells {
                feed(&|text| json::append(text, &id));
            }
        }
        // That flushes it.
        drop(text);
        format!("{:032x}", hasher.0.digest128())
    }

    /// A scene that needs no other file, and that loads to a world with the same hash.
    pub fn into_scene(self) -> Result<Scene, Error> {
        self.into_scene_within(&|_| Ok(()))
    }

    /// Does as [`Self::into_scene`], and tells `reserve` the bytes of the sprites' files, as they are made and as text.
    pub fn into_scene_within(self, reserve: &dyn Fn(usize) -> Result<(), Error>) -> Result<Scene, Error> {
        /// A file is held as it is, as Base64, and in a text that grows by doubling.
        const COPIES: usize = 5;
        let mut file_bytes = 0;
        let to_spec = |sprite: Sprite| {
            let spec = sprite.to_spec(&|bytes| reserve(file_bytes + bytes))?;
            file_bytes += spec.base64.as_ref().map_or(0, |file| file.0.len());
            Ok(spec)
        };
        let scene = self.into_loaded_scene().convert(to_spec, |font| Ok(font.to_spec()))?;
        reserve(COPIES * file_bytes).map(|()| scene)
    }

    /// The same scene, with its sprites and fonts still to be encoded.
    pub fn into_loaded_scene(self) -> LoadedScene {
        let viewers = self.exported_viewers();
        let Checkpoint { mut scene, script_errors, .. } = self.into_checkpoint();
        if let Some(resume) = &mut scene.resume {
            (resume.viewers, resume.script_errors) = (viewers, script_errors);
        }
        scene
    }

    /// The viewers that have a camera, and those that scripts may know of. In a world of the first level, scripts know
    /// only what `on_viewer` has told them, and the bots are exported with their keys.
    fn exported_viewers(&self) -> Vec<ViewerDetails> {
        let are_listed = self.feature_level > FeatureLevel::V1 && !self.store.scripts.is_empty();
        let is_exported = |details: &ViewerDetails| {
            are_listed || self.hears_viewers && !details.bot || details.camera != ViewerCamera::default()
        };
        self.viewers.by_arrival().into_iter().map(|viewer| self.viewers.details(viewer)).filter(is_exported).collect()
    }

    /// How many objects the world has.
    pub fn object_count(&self) -> usize {
        self.store.objects.len()
    }

    /// The number of the last event.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// What [`World::dismiss`] needs.
    pub fn stream_viewers(&self) -> StreamViewers {
        StreamViewers(self.viewers.without_bots())
    }

    /// The form to store, in which sprites are their decoded pixels.
    pub fn into_checkpoint(self) -> Checkpoint {
        let Self {
            store,
            scripts: script_state,
            serials,
            mut viewers,
            hears_viewers: _,
            initial,
            seq,
            last_overload_event,
            feature_level,
        } = self;
        let StoreSnapshot {
            settings,
            tick,
            clock,
            keeps_time,
            sprites,
            fonts,
            sounds,
            scripts,
            screens,
            objects,
            contacts,
            last_id,
        } = store;
        let error_of = |Object { record, .. }: &Object| {
            Some((record.id.clone(), record.extra.script_status.error.as_deref()?.clone()))
        };
        let (script_errors, cameras) =
            (objects.iter().filter_map(error_of).collect_by_insertion(), std::mem::take(&mut viewers.cameras));
        let resume = Resume {
            script_errors: BTreeMap::new(),
            viewers: Vec::new(),
            version: Version::CURRENT,
            tick: Count(tick),
            last_id: Count(last_id),
            objects: objects.iter().map(|object| ResumedObject::new(object, tick)).collect(),
            contacts,
            screens: screens.iter().map(|(name, _)| name.clone()).collect(),
            scripts: script_state,
            clock: keeps_time.then_some(clock),
        };
        let scene = Scene {
            sprites,
            fonts,
            sounds: sounds.into_iter().map(|(name, sound)| (name, sound.into())).collect_by_insertion(),
            scripts: scripts.into_iter().map(|(name, script)| (name, script.to_spec())).collect_by_insertion(),
            screens,
            objects: objects.into_iter().map(|object| object.to_patch()).collect(),
            resume: Some(resume),
            ..Scene::from(settings)
        };
        Checkpoint {
            initial_scene: initial.map(|initial| initial.to_stored(&scene)),
            scene,
            viewers,
            cameras,
            script_errors,
            serials: Some(serials),
            seq,
            last_overload_event,
            feature_level,
            clock,
        }
    }
}

struct HashWriter(Xxh3);

impl io::Write for HashWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
