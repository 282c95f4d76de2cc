//! Which objects are private, and to whom they are shown.

use foldhash::HashSet;
use spritecast_values::Name;

use super::{Flags, Objects, Slot, Store};
use crate::model::{Clearance, ViewerIds};

/// What the store counts of the objects with [`Flags::PRIVATE`].
#[derive(Default)]
pub(crate) struct Privacy {
    pub count: usize,
    /// Rises whenever those objects, their slots or their viewers may have changed. It is 0 until something is private.
    pub epoch: u64,
    changed: ChangedHuds,
}

/// The private objects on `fixed` screens that have been derived, moved or removed. Those that move by themselves are
/// not listed for that.
#[derive(Default)]
pub(crate) struct ChangedHuds {
    pub slots: HashSet<Slot>,
    /// Whether any may have changed.
    pub all: bool,
}

impl Privacy {
    /// Follows an object that has been derived or removed.
    #[inline]
    pub(super) fn update(&mut self, slot: Slot, old: Flags, new: Flags) {
        let [was_private, is_private] = [old, new].map(|flags| flags.contains(Flags::PRIVATE));
        if was_private || is_private {
            self.count = self.count + usize::from(is_private) - usize::from(was_private);
            self.epoch += 1;
            self.record_move(slot, old | new);
        }
    }

    /// Follows an object with these flags that has been put elsewhere.
    #[inline]
    pub(super) fn record_move(&mut self, slot: Slot, flags: Flags) {
        if flags.contains(Flags::PRIVATE | Flags::FIXED) {
            self.changed.slots.insert(slot);
        }
    }

    /// Follows a change of the screens or of the slots.
    pub(super) fn change_all(&mut self) {
        self.epoch += u64::from(self.count > 0);
        self.changed = ChangedHuds { all: true, ..ChangedHuds::default() };
    }
}

impl Objects {
    pub fn privacy(&self) -> &Privacy {
        &self.privacy
    }

    #[inline]
    pub fn is_private(&self, slot: Slot) -> bool {
        self.columns.flags(slot).contains(Flags::PRIVATE)
    }

    /// The number of private objects whose script has failed.
    pub fn private_script_errors(&self) -> usize {
        if self.privacy.count == 0 || self.script_errors() == 0 {
            return 0;
        }
        let private = self.with_flags(Flags::PRIVATE).into_iter();
        private.filter(|&slot| self.record(slot).extra.script_status.error.is_some()).count()
    }

    /// Whether the object with this id is private, or has gone from a world in which it may have been.
    pub fn may_be_private(&self, id: &str) -> bool {
        self.privacy.epoch > 0 && self.find(id).is_none_or(|slot| self.is_private(slot))
    }

    /// Whether a read with this clearance may tell of an object.
    #[inline]
    pub fn is_readable(&self, slot: Slot, clearance: Clearance) -> bool {
        clearance == Clearance::All || !self.is_private(slot)
    }
}

impl Store {
    /// What has changed since the last call.
    pub fn take_changed_huds(&mut self) -> ChangedHuds {
        std::mem::take(&mut self.objects.privacy.changed)
    }

    /// The `viewers` of an object, of its ancestors and of its screen, innermost first. A viewer has to be in all.
    pub fn viewer_lists(&self, slot: Slot) -> impl Iterator<Item = &ViewerIds> {
        let inherited = self.columns().ancestry(slot).map(|member| &self.objects.record(member).extra.viewers);
        inherited.chain([&self.screens.get(self.columns().screen(slot)).fields.viewers]).flatten()
    }

    /// Whether an object is public, or private and shown to this viewer.
    pub fn is_shown_to(&self, slot: Slot, viewer: Option<&Name>) -> bool {
        !self.objects.is_private(slot) || viewer.is_some_and(|id| self.viewer_lists(slot).all(|ids| ids.contains(id)))
    }
}
