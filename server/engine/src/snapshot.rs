//! A world at one moment, to hash, export or store on another thread.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    Error, Font, Sprite, World,
    input::Viewers,
    object::{MAIN, Object},
    script::{Script, ScriptsResume},
    spec::{Coord, LoadedScene, Name, Scene, Screen, Settings},
    update::TweenRun,
};

const RESUME_VERSION: u32 = 1;

/// What a scene needs beside its fields to go on exactly where it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "what an export wrote here; remove it to start the scene afresh")]
pub struct Resume {
    version: Version,
    pub(crate) tick: Count,
    pub(crate) last_id: Count,
    pub(crate) objects: Vec<ResumedObject>,
    /// Indexes into `objects`.
    pub(crate) contacts: Vec<[u32; 2]>,
    /// In order of creation, since many JSON libraries reorder the keys of the scene's own `screens`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) screens: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scripts: Option<ScriptsResume>,
}

/// An id, an age, x, y and z when the last tick began, and what few objects have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResumedObject(
    pub Name,
    pub Count,
    pub [Coord; 3],
    #[serde(default, skip_serializing_if = "Option::is_none")] pub Option<Box<Progress>>,
);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Progress {
    pub clock: Count,
    pub tween: TweenRun,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1..=RESUME_VERSION => Ok(Self(version)),
            _ => Err(format!(
                "this release reads version {RESUME_VERSION}, not {version}; use a newer release, or remove \"resume\" to start the scene afresh"
            )),
        }
    }
}

/// A counter that cannot overflow, and that JavaScript holds exactly.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub(crate) struct Count(pub u64);

impl TryFrom<u64> for Count {
    type Error = &'static str;

    fn try_from(count: u64) -> Result<Self, Self::Error> {
        (count < 1 << 53).then_some(Self(count)).ok_or("no world counts so far; export the scene again")
    }
}

/// All that a server has to store for a world to go on, its viewers' held keys and drags included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(crate) scene: LoadedScene,
    pub(crate) viewers: Viewers,
    pub(crate) seq: u64,
    pub(crate) reported_overload: Option<u64>,
}

/// A copy of a world's state that shares its images.
pub struct Snapshot {
    settings: Settings,
    sprites: BTreeMap<Name, Sprite>,
    fonts: BTreeMap<Name, Font>,
    scripts: BTreeMap<Name, Script>,
    script_state: Option<ScriptsResume>,
    screens: Vec<(Name, Screen)>,
    objects: Vec<Object>,
    contacts: Vec<[u32; 2]>,
    tick: u64,
    last_id: u64,
    viewers: Viewers,
    seq: u64,
    reported_overload: Option<u64>,
}

impl World {
    /// Copies the world's state. The slow work is left to the snapshot's methods.
    pub fn snapshot(&self) -> Snapshot {
        let mut index_of = vec![0; self.objects.records.len()];
        self.objects.slots().zip(0..).for_each(|(slot, index)| index_of[slot as usize] = index);
        let mut objects = Vec::with_capacity(self.objects.count());
        objects.extend(self.objects.slots().map(|slot| self.objects.get(slot)));
        let contacts = self.collisions.contacts.all().into_iter();
        Snapshot {
            settings: self.settings.clone(),
            sprites: self.assets.sprites.clone(),
            fonts: self.assets.fonts.clone(),
            scripts: self.scripts.sources().clone(),
            script_state: ScriptsResume::of(&self.scripts, &objects, &self.viewers),
            screens: self
                .screens
                .list()
                .into_iter()
                .filter(|entry| *entry != (MAIN.clone(), Screen::default()))
                .collect(),
            objects,
            contacts: contacts.map(|contact| contact.slots().map(|slot| index_of[slot as usize])).collect(),
            tick: self.tick,
            last_id: self.last_id,
            viewers: self.viewers.clone(),
            seq: self.events.seq(),
            reported_overload: self.collisions.reported_overload,
        }
    }
}

impl Snapshot {
    /// 32 hexadecimal digits that cover all simulated state, but not `paused`, viewers or event numbers.
    pub fn hash(&self) -> String {
        let (mut hasher, mut json) = (Xxh3::new(), Vec::new());
        let mut feed = |write: &dyn Fn(&mut Vec<u8>) -> serde_json::Result<()>| {
            json.clear();
            write(&mut json).expect("a world's state is plain JSON");
            hasher.update(&json);
        };
        let settings = Settings { paused: false, ..self.settings.clone() };
        let sprites: Vec<_> = self.sprites.iter().map(|(name, sprite)| (name, sprite.id())).collect();
        let fonts: Vec<_> = self.fonts.iter().map(|(name, font)| (name, font.id())).collect();
        let whole = (settings, sprites, fonts, &self.screens, self.tick, self.last_id, &self.contacts);
        feed(&|json| serde_json::to_writer(json, &whole));
        if let Some(state) = &self.script_state {
            feed(&|json| serde_json::to_writer(json, &(&self.scripts, state.simulated())));
        }
        for object in &self.objects {
            feed(&|json| serde_json::to_writer(json, &(object.written(), resumed(object, self.tick))));
        }
        format!("{:032x}", hasher.digest128())
    }

    /// A scene that needs no other file, and loads to the same hash.
    pub fn into_scene(self) -> Result<Scene, Error> {
        self.into_checkpoint().scene.convert(|sprite| sprite.to_spec(), |font| Ok(font.to_spec()))
    }

    /// The form to store, with sprites as decoded pixels.
    pub fn into_checkpoint(self) -> Checkpoint {
        let resume = Resume {
            version: Version(RESUME_VERSION),
            tick: Count(self.tick),
            last_id: Count(self.last_id),
            objects: self.objects.iter().map(|object| resumed(object, self.tick)).collect(),
            contacts: self.contacts,
            screens: self.screens.iter().map(|(name, _)| name.clone()).collect(),
            scripts: self.script_state,
        };
        let scene = Scene {
            sprites: self.sprites,
            fonts: self.fonts,
            scripts: self.scripts.iter().map(|(name, script)| (name.clone(), script.to_spec())).collect(),
            screens: self.screens,
            objects: self.objects.into_iter().map(|object| object.written()).collect(),
            resume: Some(resume),
            ..Scene::from(self.settings)
        };
        Checkpoint { scene, viewers: self.viewers, seq: self.seq, reported_overload: self.reported_overload }
    }
}

fn resumed(Object { previous: [x, y], record, .. }: &Object, tick: u64) -> ResumedObject {
    let (age, clock, tween) = (record.age.at(tick), record.clock(tick), record.extra.tween_run);
    let under_way = clock != age || record.extra.motion.is_some() || tween != TweenRun::default();
    let progress = under_way.then(|| Box::new(Progress { clock: Count(clock as u64), tween }));
    ResumedObject(record.id.clone(), Count(age as u64), [*x, *y, record.previous_z].map(Coord), progress)
}
