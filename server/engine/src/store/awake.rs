//! Lists of the objects that each pass has to visit, so that the cost of a tick follows what moves and not what exists.

use super::{Flags, Objects, Slot};

/// The awake objects, and those among them that have certain flags. Each list is in spawn order.
#[derive(Default)]
pub(crate) struct AwakeLists {
    pub all: Vec<Slot>,
    /// [`Flags::NEEDS_FULL_UPDATE`]
    pub complex: Vec<Slot>,
    /// [`Flags::COLLIDES`]
    pub colliders: Vec<Slot>,
    /// [`Flags::BLOCKABLE`]
    pub blockable: Vec<Slot>,
    /// [`Flags::SLIDES`]
    pub characters: Vec<Slot>,
    /// [`Flags::FIXED`]
    pub fixed: Vec<Slot>,
    /// [`Flags::KEEPS_SIZE`] or [`Flags::PARALLAX`]
    pub markers: Vec<Slot>,
    /// [`Flags::HAS_CHILDREN`]
    pub parents: Vec<Slot>,
    /// [`Flags::Z_CHANGED`]
    pub z_changed: Vec<Slot>,
    /// [`Flags::TERMINATING`]
    pub terminating: Vec<Slot>,
    /// The union of the flags of all awake objects.
    pub flags: Flags,
    stale: bool,
}

impl AwakeLists {
    /// Whether so many objects are awake that a scan of every slot is cheaper than following [`Self::all`].
    pub fn is_dense(&self, objects: &Objects) -> bool {
        self.all.len() > objects.slot_count() / 8
    }

    /// Records that some object's flags have changed.
    #[inline]
    pub(super) fn invalidate(&mut self) {
        self.stale = true;
    }

    /// Adds an object that has been spawned or woken.
    #[inline]
    pub(super) fn add(&mut self, slot: Slot) {
        self.all.push(slot);
        self.stale = true;
    }

    /// Rebuilds the lists from the column of flags, if anything has changed.
    pub(super) fn update(&mut self, column: &[Flags]) {
        let Self {
            all,
            complex,
            colliders,
            blockable,
            characters,
            fixed,
            markers,
            parents,
            z_changed,
            terminating,
            flags,
            stale,
        } = self;
        if !std::mem::take(stale) {
            return;
        }
        let mut union = Flags::empty();
        all.retain(|&slot| {
            let own = column[slot as usize];
            let is_awake = own & (Flags::LIVE | Flags::SLEEPING) == Flags::LIVE;
            union |= if is_awake { own } else { Flags::empty() };
            is_awake
        });
        *flags = union;
        // The stable sort takes linear time on a sorted list with a few additions at its end.
        all.sort();
        all.dedup();
        let lists = [
            (complex, Flags::NEEDS_FULL_UPDATE),
            (colliders, Flags::COLLIDES),
            (blockable, Flags::BLOCKABLE),
            (characters, Flags::SLIDES),
            (fixed, Flags::FIXED),
            (markers, Flags::KEEPS_SIZE | Flags::PARALLAX),
            (parents, Flags::HAS_CHILDREN),
            (z_changed, Flags::Z_CHANGED),
            (terminating, Flags::TERMINATING),
        ];
        for (list, flag) in lists {
            list.clear();
            if union.intersects(flag) {
                list.extend(all.iter().filter(|&&slot| column[slot as usize].intersects(flag)));
            }
        }
    }
}
