//! Which objects each pass has to visit, so that a tick costs what moves and not what exists.

use super::{Flags, Slot};

/// Lists of awake objects, each in spawn order once [`Roster::update`] has run.
#[derive(Default)]
pub(crate) struct Roster {
    pub awake: Vec<Slot>,
    pub busy: Vec<Slot>,
    pub colliders: Vec<Slot>,
    pub yielders: Vec<Slot>,
    pub fixed: Vec<Slot>,
    pub parents: Vec<Slot>,
    pub restacked: Vec<Slot>,
    pub doomed: Vec<Slot>,
    /// Every flag that some awake object has.
    pub any: Flags,
    stale: bool,
}

impl Roster {
    /// Call it when an object's flags have changed.
    pub fn invalidate(&mut self) {
        self.stale = true;
    }

    pub fn admit(&mut self, slot: Slot) {
        self.awake.push(slot);
        self.stale = true;
    }

    pub fn update(&mut self, flags: &[Flags]) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        self.any = Flags::empty();
        self.awake.retain(|&slot| {
            let own = flags[slot as usize];
            let awake = own & (Flags::LIVE | Flags::RESTING) == Flags::LIVE;
            self.any |= if awake { own } else { Flags::empty() };
            awake
        });
        // The stable sort is linear on a sorted list with a few newcomers at its end.
        self.awake.sort();
        self.awake.dedup();
        let lists = [
            (&mut self.busy, Flags::BUSY),
            (&mut self.colliders, Flags::COLLIDES),
            (&mut self.yielders, Flags::YIELDS),
            (&mut self.fixed, Flags::FIXED),
            (&mut self.parents, Flags::PARENT),
            (&mut self.restacked, Flags::RESTACKED),
            (&mut self.doomed, Flags::DOOMED),
        ];
        for (list, flag) in lists {
            list.clear();
            if self.any.contains(flag) {
                list.extend(self.awake.iter().filter(|&&slot| flags[slot as usize].contains(flag)));
            }
        }
    }
}
