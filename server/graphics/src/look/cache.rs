//! Finds looks again, keeps the recent ones, and bounds what they all cost.

use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use spritecast_protocol::ImageId;

use super::{Bitmap, key::Key};
use spritecast_values::{Error, ErrorKind};

use crate::{limits::CACHED_TURNED_BYTES, limits::CACHED_UPRIGHT_BYTES, limits::LOOK_BYTES};

/// The index is not swept for dead entries while it is smaller than this.
const SWEEP_FROM: usize = 1_024;

/// A look's share of its world's memory, given back when the look is dropped.
#[derive(Debug)]
pub(super) struct Charge {
    bytes: usize,
    total: Arc<AtomicUsize>,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Cache {
    /// Every look that is alive, and some that were.
    index: foldhash::HashMap<Key, Weak<Bitmap>>,
    next_sweep: usize,
    /// The bytes of every look that is alive.
    total: Arc<AtomicUsize>,
    /// How far the server lets that rise for now.
    ceiling: Option<usize>,
    /// Apart, so that labels which never repeat do not push out the turns of a sprite, which do.
    upright: Recent<CACHED_UPRIGHT_BYTES>,
    turned: Recent<CACHED_TURNED_BYTES>,
}

impl Cache {
    #[inline]
    pub fn get_or_make(
        &mut self,
        key: Key,
        make: impl FnOnce() -> Result<Bitmap, Error>,
    ) -> Result<Arc<Bitmap>, Error> {
        match self.index.get(&key).and_then(Weak::upgrade) {
            Some(look) => Ok(look),
            None => self.insert(key, make()?),
        }
    }

    fn insert(&mut self, key: Key, mut look: Bitmap) -> Result<Arc<Bitmap>, Error> {
        look.charge = Some(self.charge(look.memory())?);
        let look = Arc::new(look);
        if self.index.len() >= self.next_sweep {
            self.sweep();
        }
        self.index.insert(key, Arc::downgrade(&look));
        match look.is_turned() {
            true => self.turned.keep(&look),
            false => self.upright.keep(&look),
        }
        Ok(look)
    }

    /// The cache gives way first, so a refusal depends only on what objects hold, and a replay meets the same one.
    fn charge(&mut self, bytes: usize) -> Result<Charge, Error> {
        if self.total.load(Relaxed) + bytes > self.ceiling.map_or(LOOK_BYTES, |ceiling| ceiling.min(LOOK_BYTES)) {
            (self.upright, self.turned) = Default::default();
        }
        if self.total.load(Relaxed) + bytes > LOOK_BYTES {
            return Err(Error::limit(format!(
                "the looks of this world are past the limit of {} MiB for looks; use fewer or smaller ones that differ",
                LOOK_BYTES >> 20
            )));
        }
        if self.ceiling.is_some_and(|ceiling| self.total.load(Relaxed) + bytes > ceiling) {
            return Err(Error::new(ErrorKind::Memory, "the server has no memory for this look; try again later"));
        }
        self.total.fetch_add(bytes, Relaxed);
        Ok(Charge { bytes, total: self.total.clone() })
    }

    pub fn limit_growth(&mut self, room: Option<usize>) {
        self.ceiling = room.map(|room| self.total.load(Relaxed).saturating_add(room));
    }

    fn sweep(&mut self) {
        self.index.retain(|_, look| look.strong_count() > 0);
        self.next_sweep = SWEEP_FROM.max(2 * self.index.len());
    }

    pub fn memory(&self) -> usize {
        self.total.load(Relaxed) + self.index.capacity() * size_of::<(Key, Weak<Bitmap>)>()
    }

    pub fn shrink(&mut self) {
        (self.upright, self.turned) = Default::default();
        self.sweep();
        self.index.shrink_to_fit();
    }
}

/// Keeps the newest looks alive, up to `BUDGET` bytes.
#[derive(Default)]
struct Recent<const BUDGET: usize> {
    looks: VecDeque<Arc<Bitmap>>,
    /// How many of them were made from each sprite's image. They keep it alive after the sprite is replaced or painted,
    /// so it counts too, once.
    sources: BTreeMap<ImageId, usize>,
    bytes: usize,
}

impl<const BUDGET: usize> Recent<BUDGET> {
    fn keep(&mut self, look: &Arc<Bitmap>) {
        self.bytes += look.memory();
        if let Some(source) = look.source() {
            let users = self.sources.entry(source.id()).or_default();
            self.bytes += if *users == 0 { source.pixmap().bytes().len() } else { 0 };
            *users += 1;
        }
        self.looks.push_back(look.clone());
        while self.bytes > BUDGET {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) {
        let look = self.looks.pop_front().expect("only looks that are kept are counted");
        self.bytes -= look.memory();
        if let Some(source) = look.source()
            && let Entry::Occupied(mut users) = self.sources.entry(source.id())
        {
            *users.get_mut() -= 1;
            if *users.get() == 0 {
                users.remove();
                self.bytes -= source.pixmap().bytes().len();
            }
        }
    }
}
