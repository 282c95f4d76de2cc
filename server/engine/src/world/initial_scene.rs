//! The scene that a world was last loaded from, which the world keeps so that it can be reset.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};
use spritecast_graphics::{Font, Sprite, Tiles};
use spritecast_values::{Base64, CollectByInsertion, Error, Name, json};

use crate::{
    model::{LoadedScene, Patch, Scene},
    store::Store,
};

/// A scene of up to so many objects is kept unpacked too, once it has been needed.
const UNPACKED_OBJECTS: usize = 10_000;
/// A tile map of up to so many cells is compressed with the rest of the scene.
const SMALL_MAP_CELLS: u64 = 1 << 16;
/// The estimated bytes of an object of an unpacked scene, beyond its text.
const OBJECT_BYTES: usize = 900;

pub(super) struct InitialScene {
    packed: Packed,
    /// The objects that are large tile maps, by their index. They share their cells with the world until those change.
    maps: Vec<(usize, Patch)>,
    sprites: BTreeMap<Name, Sprite>,
    fonts: BTreeMap<Name, Font>,
    unpacked: OnceLock<LoadedScene>,
}

/// A scene without its sprites and fonts, and with an empty object in the place of each large tile map.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Packed {
    /// JSON, compressed with Zstandard.
    bytes: Base64,
    text_bytes: usize,
    object_count: usize,
}

/// The form in a checkpoint. A sprite or a font is `None` if the world still has it under that name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredInitialScene {
    packed: Packed,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    maps: Vec<(usize, Patch)>,
    sprites: BTreeMap<Name, Option<Sprite>>,
    fonts: BTreeMap<Name, Option<Font>>,
}

impl InitialScene {
    /// Leaves `scene` as it is.
    pub fn new(scene: &mut LoadedScene) -> Self {
        let (sprites, fonts) = (std::mem::take(&mut scene.sprites), std::mem::take(&mut scene.fonts));
        let large = scene.objects.iter_mut().enumerate().filter(|(_, object)| large_map(object).is_some());
        let maps: Vec<_> = large.map(|(index, object)| (index, std::mem::take(object))).collect();
        let packed = Packed::new(scene).expect("a scene is plain JSON");
        put_back(&maps, scene);
        (scene.sprites, scene.fonts) = (sprites.clone(), fonts.clone());
        Self { packed, maps, sprites, fonts, unpacked: OnceLock::new() }
    }

    pub fn scene(&self) -> Result<LoadedScene, Error> {
        let mut scene = self.unpacked.get().cloned().map_or_else(|| self.packed.unpack(), Ok)?;
        if self.packed.object_count <= UNPACKED_OBJECTS {
            self.unpacked.get_or_init(|| scene.clone());
        }
        put_back(&self.maps, &mut scene);
        Ok(Scene { sprites: self.sprites.clone(), fonts: self.fonts.clone(), ..scene })
    }

    /// An estimate of the bytes of [`Self::scene`], without its sprites and fonts.
    pub fn unpacked_bytes(&self) -> usize {
        self.packed.text_bytes + OBJECT_BYTES * self.packed.object_count
    }

    /// The bytes that it holds beyond what the world has at present.
    pub fn memory(&self, store: &Store) -> usize {
        let (assets, objects) = (store.assets(), store.objects());
        let own_cells = |object: &Patch| {
            let present = object.id.as_ref().and_then(|id| objects.record(objects.find(id)?).tiles());
            let is_shared =
                |tiles: &Tiles| !tiles.is_packed() && present.is_some_and(|it| it.cells().id() == tiles.cells().id());
            object.tiles().filter(|tiles| !is_shared(tiles)).map_or(0, Tiles::memory)
        };
        let sprites = self.sprites.iter().filter(|(name, sprite)| !has_sprite(assets.sprites(), name, sprite));
        let fonts = self.fonts.iter().filter(|(name, font)| !has_font(assets.fonts(), name, font));
        let unpacked = self.unpacked.get().map_or(0, |_| self.unpacked_bytes());
        let own = sprites.map(|(_, sprite)| sprite.memory()).chain(fonts.map(|(_, font)| font.memory()));
        self.packed.bytes.0.len() + unpacked + own.chain(self.maps.iter().map(|(_, map)| own_cells(map))).sum::<usize>()
    }

    /// `present` is the scene of the same checkpoint.
    pub fn to_stored(&self, present: &LoadedScene) -> StoredInitialScene {
        let sprite = |(name, it): (&Name, &Sprite)| {
            (name.clone(), (!has_sprite(&present.sprites, name, it)).then(|| it.clone()))
        };
        let font =
            |(name, it): (&Name, &Font)| (name.clone(), (!has_font(&present.fonts, name, it)).then(|| it.clone()));
        let (sprites, fonts) = (
            self.sprites.iter().map(sprite).collect_by_insertion(),
            self.fonts.iter().map(font).collect_by_insertion(),
        );
        StoredInitialScene { packed: self.packed.clone(), maps: self.maps.clone(), sprites, fonts }
    }
}

impl StoredInitialScene {
    /// Undoes [`InitialScene::to_stored`].
    pub fn restore(self, present: &LoadedScene) -> Arc<InitialScene> {
        fn fill<T: Clone>(own: BTreeMap<Name, Option<T>>, shared: &BTreeMap<Name, T>) -> BTreeMap<Name, T> {
            own.into_iter()
                .filter_map(|(name, it)| it.or_else(|| shared.get(&name).cloned()).map(|it| (name, it)))
                .collect_by_insertion()
        }
        let (sprites, fonts) = (fill(self.sprites, &present.sprites), fill(self.fonts, &present.fonts));
        Arc::new(InitialScene { packed: self.packed, maps: self.maps, sprites, fonts, unpacked: OnceLock::new() })
    }
}

fn large_map(object: &Patch) -> Option<&Tiles> {
    object.tiles().filter(|tiles| !tiles.is_packed() && tiles.cells().count_all() > SMALL_MAP_CELLS)
}

fn put_back(maps: &[(usize, Patch)], scene: &mut LoadedScene) {
    for &(index, ref map) in maps {
        if let Some(object) = scene.objects.get_mut(index) {
            *object = map.clone();
        }
    }
}

fn has_sprite(sprites: &BTreeMap<Name, Sprite>, name: &Name, sprite: &Sprite) -> bool {
    sprites.get(name).is_some_and(|other| other.is_clone_of(sprite))
}

fn has_font(fonts: &BTreeMap<Name, Font>, name: &Name, font: &Font) -> bool {
    fonts.get(name).is_some_and(|other| other.id() == font.id())
}

impl Packed {
    fn new(scene: &LoadedScene) -> io::Result<Self> {
        let mut text = Counted(zstd::Encoder::new(Vec::new(), 1)?, 0);
        json::write(&mut text, scene)?;
        let Counted(compressor, text_bytes) = text;
        Ok(Self { bytes: Base64(compressor.finish()?.into()), text_bytes, object_count: scene.objects.len() })
    }

    fn unpack(&self) -> Result<LoadedScene, Error> {
        let read = || {
            let text =
                String::from_utf8(zstd::bulk::decompress(&self.bytes.0, self.text_bytes)?).map_err(io::Error::other)?;
            Ok(spritecast_values::json::from_str(&text)?)
        };
        read().map_err(|error: io::Error| {
            Error::invalid(format!("the world's stored scene cannot be read ({error}); load it again with PUT"))
        })
    }
}

/// A writer, and the bytes that it has taken.
struct Counted<W>(W, usize);

impl<W: io::Write> io::Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|taken| self.1 += taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
