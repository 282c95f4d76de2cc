//! Keeps rasterised figures for later frames. A key covers all that the pixels depend on, so the cache never changes one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::work::DrawError;
use crate::image::Image;

/// The memory of an entry beside its image.
const ENTRY_BYTES: usize = 128;
/// How many keys of rasters that were made once are remembered.
const RECENT_KEYS: usize = 1 << 15;

/// When a raster goes into the shared cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Always,
    /// Once it has been made twice. Most texts and lines that change never return, and would only fill the cache.
    OnRepeat,
}

/// The hash of what a raster was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

/// What a key is for, which keeps equal numbers with different meanings apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Window,
    Glyph,
    Level,
    Tiles,
    Cells,
    Composed,
    Natural,
    Group,
    Shadow,
}

impl Key {
    pub(super) fn new(purpose: Purpose, id: u128) -> Self {
        Self(id.wrapping_add(purpose as u128))
    }

    /// The key with up to fourteen more numbers hashed in.
    pub(super) fn with(self, numbers: &[i64]) -> Self {
        let mut words = [0; 16];
        (words[0], words[1]) = (self.0 as i64, (self.0 >> 64) as i64);
        words[2..][..numbers.len()].copy_from_slice(numbers);
        Self(xxh3_128_with_seed(bytemuck::cast_slice(&words[..2 + numbers.len()]), 0))
    }

    pub(super) fn with_id(self, id: u128) -> Self {
        self.with(&[id as i64, (id >> 64) as i64])
    }

    pub(super) fn id(self) -> u128 {
        self.0
    }
}

/// Pixels, and where their top-left lies. `None` stands for nothing visible.
pub(super) type Raster = Option<(Arc<Image>, [i32; 2])>;

fn memory(raster: &Raster) -> usize {
    ENTRY_BYTES + raster.as_ref().map_or(0, |(image, _)| image.memory())
}

/// Recently used rasters, up to a limit in bytes. Clones share them, so one cache can serve all views of a server.
#[derive(Clone)]
pub struct RasterCache(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    by_key: HashMap<Key, Entry>,
    bytes: usize,
    limit: usize,
    clock: u64,
    /// Some bits of recent keys, each at the place that other bits of it give. Empty until it is needed.
    recent_keys: Vec<u32>,
}

struct Entry {
    raster: Raster,
    bytes: usize,
    last_used: u64,
}

impl RasterCache {
    /// An empty cache that holds at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self(Arc::new(Mutex::new(Entries { limit, ..Entries::default() })))
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The cached raster of this key, or else what `make` returns. No lock is held while it runs.
    pub(super) fn get_or(
        &self,
        key: Key,
        make: &mut dyn FnMut() -> Result<Raster, DrawError>,
    ) -> Result<Raster, DrawError> {
        if let Some(raster) = self.lock().get(key) {
            return Ok(raster);
        }
        let raster = make()?;
        self.lock().put(key, raster.clone());
        Ok(raster)
    }
}

impl Entries {
    fn get(&mut self, key: Key) -> Option<Raster> {
        let entry = self.by_key.get_mut(&key)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some(entry.raster.clone())
    }

    /// Notes that the raster of this key was made, and returns whether it was made not long before, too.
    fn is_repeat(&mut self, Key(key): Key) -> bool {
        self.recent_keys.resize(RECENT_KEYS, 0);
        std::mem::replace(&mut self.recent_keys[(key >> 64) as usize % RECENT_KEYS], key as u32) == key as u32
    }

    fn put(&mut self, key: Key, raster: Raster) {
        let bytes = memory(&raster);
        if bytes > self.limit / 4 {
            return;
        }
        self.clock += 1;
        self.bytes += bytes;
        self.bytes -=
            self.by_key.insert(key, Entry { raster, bytes, last_used: self.clock }).map_or(0, |old| old.bytes);
        if self.bytes > self.limit {
            self.evict();
        }
    }

    /// Drops the least recently used entries, down to three quarters of the limit so that evictions are rare.
    fn evict(&mut self) {
        let mut ages: BinaryHeap<_> =
            self.by_key.values().map(|entry| Reverse((entry.last_used, entry.bytes))).collect();
        let mut newest_dropped = 0;
        while self.bytes > self.limit / 4 * 3
            && let Some(Reverse((last_used, bytes))) = ages.pop()
        {
            (self.bytes, newest_dropped) = (self.bytes - bytes, last_used);
        }
        self.by_key.retain(|_, entry| entry.last_used > newest_dropped);
    }
}

/// The rasters that one view's last two frames use. They stay whatever the shared cache evicts.
pub(super) struct LiveRasters {
    shared: RasterCache,
    /// The limit of `shared`.
    limit: usize,
    /// Each raster, and whether `shared` has admitted it.
    current: HashMap<Key, (Raster, bool)>,
    previous: HashMap<Key, (Raster, bool)>,
    /// The bytes in `current`.
    bytes: usize,
}

impl LiveRasters {
    pub(super) fn new(shared: RasterCache) -> Self {
        let limit = shared.lock().limit;
        Self { shared, limit, current: HashMap::default(), previous: HashMap::default(), bytes: 0 }
    }

    /// Whether the frame's rasters take more than the shared cache may, and more than `allowance`.
    pub(super) fn are_too_large(&self, allowance: usize) -> bool {
        self.bytes > self.limit.max(allowance)
    }

    /// The bytes that the frame's rasters hold at present, which is more once a codec has expanded some.
    pub(super) fn memory(&self) -> usize {
        self.current.values().map(|(raster, _)| memory(raster)).sum()
    }

    pub(super) fn start_frame(&mut self) {
        self.end_frame();
        std::mem::swap(&mut self.current, &mut self.previous);
        self.bytes = 0;
    }

    /// Hands the rasters that this frame has not used back to the shared cache, at the size that they have by now.
    pub(super) fn end_frame(&mut self) {
        if !self.previous.is_empty() {
            let mut entries = self.shared.lock();
            for (key, (raster, _)) in self.previous.drain().filter(|(_, (_, is_admitted))| *is_admitted) {
                entries.put(key, raster);
            }
        }
    }

    /// Lets go of what the frame has used so far, because that has been merged into one picture.
    pub(super) fn release(&mut self) {
        self.current.clear();
        self.bytes = 0;
    }

    pub(super) fn get_or(
        &mut self,
        key: Key,
        admission: Admission,
        make: &mut dyn FnMut(&RasterCache) -> Result<Raster, DrawError>,
    ) -> Result<Raster, DrawError> {
        if let Some((raster, _)) = self.current.get(&key) {
            return Ok(raster.clone());
        }
        let known = self.previous.remove(&key).or_else(|| Some((self.shared.lock().get(key)?, true)));
        let (raster, is_admitted) = match known {
            Some(known) => known,
            None => {
                let raster = make(&self.shared)?;
                let mut entries = self.shared.lock();
                let is_admitted = admission == Admission::Always || entries.is_repeat(key);
                if is_admitted {
                    entries.put(key, raster.clone());
                }
                (raster, is_admitted)
            }
        };
        self.bytes += memory(&raster);
        self.current.insert(key, (raster.clone(), is_admitted));
        Ok(raster)
    }
}

impl Drop for LiveRasters {
    fn drop(&mut self) {
        self.start_frame();
        self.end_frame();
    }
}
